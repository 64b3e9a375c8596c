"""`tsheg train --teacher`, on a tiny model-written copy of the public data, with the shipped bundle for a teacher."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from typer.testing import CliRunner

from gold_files import write_gold
from samples import NEWS, TALE, write_jsonl
from tsheg import Annotator
from tsheg.bundle import SHIPPED, Bundle
from tsheg.gold.documents import GoldDocument, LabelledSpan
from tsheg.gold.passages import write_passages
from tsheg.layers.refiner.fitting import Fit, Team
from tsheg_app.cli import app
from tsheg_app.public_data.layout import PERSONS, GoldPaths
from tsheg_app.training.teacher import chosen_passages, raw_build

VISITS = [f"{who}་ཟོ་ཟུ་ཟེར་ཕྱིན་སོང་།" for who in ("ཁོ", "ཁོང", "ང", "མོ", "ཁྱོད", "ཨ་མ")]  # to a made-up place
SETTINGS = """cores = 1
passages = {"news/" = 3, "tale" = 1}
[compact]
from_bundle = true
raw_passes = 0
epochs = 1
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    gold, folder = write_gold(tmp_path_factory.mktemp("gold")), tmp_path_factory.mktemp("data")
    for name, source in {
        "nanhai": "nanhai",
        "soas": "soas",
        "lim": "lim",
        "headlines": "lim",
        "soas-links": "lim",
    }.items():
        for split in ("train", "dev", "test"):
            shutil.copytree(gold / source, folder / name / split)
    shutil.copytree(gold / "nanhai", folder / "nanhai/extra")
    paths = GoldPaths.fetched(folder, "train")
    files = dict.fromkeys((*paths.word_lists, folder / PERSONS), "སྒྲོལ་མ\n")
    files |= {paths.verbs: "གསུང,གསུངས,གསུང,གསུངས\n", paths.silver[0]: "1\tཇ\t_\tNOUN" + "\t_" * 6 + "\n"}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    for name in ("corpus", "raw"):
        (folder / name).mkdir()
    write_jsonl(folder / "corpus/a.jsonl", [{"id": f"news/{number}", "text": text} for number, text in enumerate(NEWS)])
    write_jsonl(folder / "raw/a.jsonl", [{"id": "tale", "text": TALE}, {"id": "visits", "text": " ".join(VISITS)}])
    return folder


def test_one_command_makes_every_layer_and_labels_its_text_only_once(data, tmp_path, monkeypatch):
    def train_here(trainer, *_):  # other tests run the same trainer under Ray Train
        fit = Fit(trainer(torch.device("cpu")), Team())
        return list(fit.run()), fit.best

    def stop(*_):
        raise KeyboardInterrupt

    places = ([LabelledSpan(text.index("ཟོ"), text.index("ར་ཕྱིན"), "PLACE")] for text in VISITS)
    listed = (
        GoldDocument("", text, spans={"entities": names}, profile="modern")
        for text, names in zip(VISITS, places, strict=True)
    )
    write_passages(tmp_path / "names.tsv", listed)
    monkeypatch.setattr("tsheg_app.training.teacher.NAMES", tmp_path / "names.tsv")
    (tmp_path / "a.toml").write_text(SETTINGS)
    words = ["train", "--data", data, "--teacher", SHIPPED, "--config", tmp_path / "a.toml", "--out", tmp_path / "new"]
    with monkeypatch.context() as patch:
        patch.setattr("tsheg_app.training.teacher.train_refiner", stop)
        assert "teacher: labelling" in CliRunner().invoke(app, list(map(str, words))).output

    monkeypatch.setattr("tsheg_app.training.run.train_in_ray", train_here)
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "teacher: labelling" not in result.output
    assert "6 of the 6 labelled passages were found" in result.output
    made_by = json.loads((tmp_path / "new/bundle.json").read_bytes())["made_by"]
    assert (made_by["teacher"], made_by["settings"]["passages"]) == (Bundle().id, {"news/": 3, "tale": 1})
    assert made_by["data"]["lim"] == made_by["data"]["headlines"] != made_by["data"]["soas"]
    annotator = Annotator(tmp_path / "new")
    (sentence,) = annotator.annotate(text := "བུ་ཟོ་ཟུ་ཟེར་ཕྱིན་སོང་།", profile="modern").sentences
    assert [(text[name.start : name.end], name.type) for name in sentence.entities] == [("ཟོ་ཟུ་ཟེ", "PLACE")]
    # The gold has no such word, so its tag comes from the list of common words.
    assert annotator.annotate("ཞོགས་པ", profile="modern", pretokenized=True).tokens[0].upos == "NOUN"


def test_the_teacher_is_given_no_held_out_text(data, tmp_path):
    def chosen(count, unseen):
        return [passage.text for passage in chosen_passages(built, {"news/": count}, unseen)["news/"]]

    built = raw_build(Path(data), tmp_path / "new", Bundle())
    first, *others = chosen(99, [])
    assert chosen(1, []) == [first]
    assert chosen(99, [first]) == others
