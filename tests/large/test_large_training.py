"""`tsheg large`, at a toy size, under Ray Train."""

import json
import shutil

import pytest

from builds import command, run_build, tsheg
from gold_files import write_gold
from samples import CORPUS, NEWS
from tsheg import Annotator
from tsheg.bundle import Bundle
from tsheg_app.public_data.layout import PERSONS, GoldPaths

TOY = """
cores = 1
shape = {pieces = 500, width = 64, layers = 1, inner = 32}
pretrain = {epochs = 2, steps = 5, windows = 2, rate = 0.01}
fine_tune = {epochs = 1, steps = 40, windows = 2, rate = 0.003, head_rate = 0.01}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a build, settings, and data in the layout of `tsheg datasets`."""
    folder = tmp_path_factory.mktemp("large")
    gold, data = write_gold(folder), folder / "data"
    sets = {"nanhai": "nanhai", "soas": "soas", "lim": "lim", "headlines": "lim", "soas-links": "lim"}
    for name, source in sets.items():
        for split in ("train", "dev", "test", "extra"):
            shutil.copytree(gold / source, data / name / split)
    paths = GoldPaths.fetched(data, "train")
    texts = dict.fromkeys([*paths.word_lists, data / PERSONS], "བླ་མ\nསྒྲོལ་མ\n")
    texts |= {paths.verbs: "གསུང,གསུངས,གསུང,གསུངས\n", paths.silver[0]: "1\tཆོས\t_\tNOUN\t_\t_\t_\t_\t_\t_\n"}
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    run_build([CORPUS], folder / "corpus")
    (folder / "toy.toml").write_text(TOY)
    return folder


def test_a_network_is_pretrained_fine_tuned_and_used(folder):
    given = "corpus", "--data", "data", "--config", "toy.toml"
    pretrained = tsheg("large", "pretrain", *given, "--out", "pretrained", cwd=folder)
    assert "epoch 2 of 2" in pretrained.stderr, pretrained.stderr
    tuned = tsheg("large", "fine-tune", *given, "--from", "pretrained", "--out", "tuned", cwd=folder)
    assert tuned.returncode == 0, tuned.stderr

    first, second = json.loads((folder / "tuned" / "bundle.json").read_bytes())["parts"]["network"]["runs"]
    assert (first["pretrain"]["steps"], second["fine_tune"]["steps"]) == (5, 40)
    annotator = Annotator(folder / "tuned")
    assert annotator.bundle.checksums["network"] != Bundle(folder / "pretrained").checksums["network"]
    assert "".join(token.text for token in annotator.annotate(NEWS[0]).tokens) == "".join(NEWS[0].split())
    (sentence,) = annotator.annotate("ཁོ་འགྲོ་གི་འདུག").sentences
    assert [(each.head, each.verb, each.role) for each in sentence.arguments] == [(0, 1, "arg1")]


def test_gold_with_other_tags_than_the_networks_is_refused(folder):
    result = command("large", "fine-tune", folder / "corpus", "--data", folder / "data", "--out", folder / "other")
    assert "its SOAS tags are not those that the network was made with" in str(result.exception)
