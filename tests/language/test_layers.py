import json
import shutil

import pyarrow as pa
import pytest

import tsheg
from samples import NEWS, TALE
from tsheg.bundle import SHIPPED
from tsheg.errors import SettingsError
from tsheg.layers import LAYERS, Layer, layers_of
from tsheg.segmenter.user_words import with_affixes_kept
from tsheg.shapes import TokenValues


def test_a_skipped_layer_takes_with_it_those_that_read_it():
    assert [layer.name for layer in layers_of(skip=["pos"])] == ["refine"]
    assert "pos" in [layer.name for layer in layers_of(skip=["refine"])]
    (sentence,) = tsheg.annotate("ང་ཡིན།", skip=["lemmas"]).sentences
    assert (sentence.tokens[0].upos, sentence.tokens[0].lemma) == ("PRON", None)
    with pytest.raises(SettingsError, match="no layer is called 'lemma'"):
        tsheg.annotate("ང་ཡིན།", skip=["lemma"])


def test_a_layer_whose_model_is_missing_gives_nulls_for_that_profile(tmp_path):
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle")
    index = json.loads((bundle / "bundle.json").read_bytes())
    del index["parts"]["pos-modern"]
    (bundle / "bundle.json").write_text(json.dumps(index))
    models = tsheg.Annotator(bundle).models
    sentences = pa.concat_tables(
        models.segment(pa.array([text]), profile) for text, profile in ((NEWS[0], "modern"), (TALE, "classical"))
    )
    rows = with_affixes_kept(models.annotate(sentences, LAYERS)).to_pylist()
    assert [rows[0][name] for name in ("upos", "lemmas", "predicates", "arguments")] == [None] * 4
    assert len(rows[-1]["upos"]) == len(rows[-1]["token_starts"])
    assert rows[-1]["predicates"]


def peek(batch):
    return {"seen": pa.array([[*batch.sentences.column_names, *batch.models]] * len(batch.sentences))}


def test_a_layer_is_handed_only_what_it_declares(monkeypatch):
    monkeypatch.setattr(tsheg, "peek", peek, raising=False)
    layer = Layer("peek", "tsheg:peek", (TokenValues("seen", "seen"),), reads=("text",), models=("{pos}",))
    models = tsheg.Annotator().models
    seen = models.annotate(models.segment(pa.array(["ང་ཡིན།"]), "classical"), [layer])["seen"]
    assert seen.to_pylist() == [["text", "pos-classical"]]
