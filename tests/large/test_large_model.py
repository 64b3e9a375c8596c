"""`--models large`, as users reach it."""

import json
import pickle

import pytest
import spacy

from builds import command, run_build, tsheg
from samples import CORPUS, NEWS
from tsheg import Annotator, bundle
from tsheg.errors import SettingsError
from tsheg.large import devices
from tsheg.large.model import LargeModel
from tsheg_schemas.config import load_settings
from tsheg_schemas.settings import Settings
from tsheg_workers.demand import Demand

TEXT = "སྐུ་ཞབས་བཀྲ་ཤིས་དོན་གྲུབ་ལགས་ཀྱིས་ཞོགས་པ་ལྷ་སར་ཡི་གེ་ཞིག་བཏང་སོང་།"
NAMES = [("བཀྲ་ཤིས་དོན་གྲུབ", "PERSON"), ("ལྷ་ས", "PLACE")]


@pytest.fixture(scope="module")
def large():
    return Annotator("large")


@pytest.fixture
def passes(monkeypatch):
    """The atoms of each pass of the network."""
    counts, scores = [], LargeModel.scores
    monkeypatch.setattr(LargeModel, "scores", lambda *given: counts.append(len(given[2].key)) or scores(*given))
    return counts


def names_in(document):
    return [(document.text[name.start : name.end], name.type) for each in document.sentences for name in each.entities]


def test_one_pass_gives_every_layer(large, passes):
    document = large.annotate(TEXT)
    (sentence,) = document.sentences
    tokens = {token.text: token for token in sentence.tokens}
    assert names_in(document) == NAMES
    assert [tokens[word].upos for word in ("སྐུ་ཞབས་", "ཡི་གེ་", "ལྷ་ས", "ར་", "།")] == "NOUN NOUN PROPN ADP PUNCT".split()
    assert tokens["བཏང་"].lemma == "གཏོང"
    assert [TEXT[each.start : each.end] for each in sentence.predicates] == ["བཏང་སོང"]
    links = {(sentence.tokens[each.verb].text, sentence.tokens[each.head].text) for each in sentence.arguments}
    assert ("བཏང་", "ཡི་གེ་") in links
    assert len(passes) == 1


@pytest.mark.parametrize("options", [{"refine": False}, {"keep_affixes": True}, {"profile": "classical"}])
def test_options_keep_the_names(large, options):
    assert names_in(large.annotate(TEXT, **options))[-1] == NAMES[-1]


def test_given_tokens_and_a_users_class_are_kept(large):
    given = "ཁོ ལྷ་སར ཕྱིན་སོང །"
    assert [token.text for token in large.annotate(given, pretokenized=True).tokens] == given.split()
    tokens = Annotator("large", {"ཡི་གེ་ཞིག": "ADV"}).annotate(TEXT).tokens
    assert ("ཡི་གེ་ཞིག་", "ADV") in [(token.text, token.upos) for token in tokens]


def test_a_text_gets_the_same_labels_among_others_and_odd_text_loses_nothing(large):
    texts = ["", "་", " \n", "\u200b", "abc 12", "ཀ" * 300, "དེའྀ་ཚེ་མྱི་གཤེགསོ།", " ".join(NEWS), "༧ " + TEXT, "་་\n\n་"]
    documents = list(large.annotate_many(texts))
    assert documents == [large.annotate(text) for text in texts]
    for text, document in zip(texts, documents, strict=True):
        assert "".join("".join(token.text for token in document.tokens).split()) == "".join(text.split())
    assert [each.text for each in documents[7].sentences] == [
        each.text for each in Annotator().annotate(texts[7]).sentences
    ]


def test_it_pickles_and_serves_spacy(large):
    assert pickle.loads(pickle.dumps(large)).bundle.id == large.bundle.id != Annotator().bundle.id
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": "tsheg.Tokenizer.v1", "models": "large"}}})
    nlp.add_pipe("tsheg_tagger", config={"models": "large"})
    assert [(name.text.rstrip("་"), name.label_) for name in nlp(TEXT).ents] == NAMES


def test_annotate_says_first_how_long_it_will_take():
    done = tsheg("annotate", "--models", "large", "--to", "jsonl", input=TEXT)
    assert done.stderr.startswith("note: on a CPU, the large model takes about")
    assert [name["type"] for name in json.loads(done.stdout)["sentences"][0]["entities"]] == ["PERSON", "PLACE"]
    assert devices.time_on_cpu(4e9, cores=2).endswith("hours for 4,000.0 MB of text")


def test_a_build_gives_what_annotate_gives_and_keys_it_by_the_device(large, passes, tmp_path, monkeypatch, capsys):
    (source := tmp_path / "news.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in NEWS[:2]))

    def build():
        passes.clear()
        return run_build([source], tmp_path / "out", skip=["bpe", "embeddings"], models="large", workers=1)

    built = build()
    assert len(passes) == 1
    assert "the large model takes about" in capsys.readouterr().err
    build()
    assert not passes
    monkeypatch.setattr(devices, "device_name", lambda gpus: "another")
    build()
    assert passes
    direct = large.annotate_table([document["text"] for document in built.documents]).to_pylist()
    for column in ("tokens", "xpos", "lemmas", "predicates", "arguments", "entities"):
        assert [row[column] for row in built.sentences] == [row[column] for row in direct]


def test_no_cpu_shares_the_work_of_a_gpu():
    demand, held, free = Demand(gpus=1, most=8, gpus_alone=True), {"CPU": 0, "GPU": 0}, {"CPU": 4, "GPU": 1}
    assert (demand.more("CPU", held, free, tasks=9), demand.more("GPU", held, free, tasks=9)) == (0, 4)
    assert (devices.gpus_to_use(None, on_cluster=True), devices.gpus_to_use(2, on_cluster=True)) == (0, 2)


def test_a_settings_file_may_name_it(tmp_path):
    (file := tmp_path / "tsheg.toml").write_text('models = "large"')
    assert "network" in bundle.Bundle(load_settings(Settings, file, {}).models).checksums


def test_missing_torch_and_a_bundle_of_the_same_name_are_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "find_spec", lambda name: None)
    failure = command("build", CORPUS, "--out", tmp_path / "out", "--models", "large").exception
    assert str(failure) == 'the large model needs torch. In tsheg\'s folder, run: pip install ".[large]"'
    monkeypatch.chdir(tmp_path)
    (tmp_path / "large").mkdir()
    (tmp_path / "large" / "bundle.json").touch()
    with pytest.raises(SettingsError, match="names both"):
        Annotator("large")
