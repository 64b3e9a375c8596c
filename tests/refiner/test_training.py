"""Training through the command line, with real Beam and Ray Train, on tiny model-labelled gold."""

import json
import random
from contextlib import suppress

import numpy as np
import psutil
import pytest
import torch
from typer.testing import CliRunner

from builds import run_build, tsheg
from processes import run_isolated, run_on_loopback, start, watch
from samples import NEWS, TALE, write_jsonl
from tsheg import Annotator
from tsheg.bundle import Bundle
from tsheg.errors import TshegError
from tsheg.layers.refiner.fitting import Fit, Team
from tsheg.text.shingles import distinct_shingles
from tsheg_app.cli import app
from tsheg_pipelines.training.baseline import plan_folds, select_raw
from tsheg_schemas.storage.store import Store

LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཞཟཡལཤཧ"
SYLLABLES = [letter + vowel for letter in LETTERS for vowel in "\u0f72\u0f74"]
TINY = """cores = 1
[compact]
epochs = {epochs}
student_passes = 1
[paper]
merges = 10
layers = 4
width = 32
batch = 10
epochs = {epochs}
[sweep]
merges = [5]
width = 16
epochs = 1
"""


def sentence(chance):
    """A made-up language in which the first syllable says whether the last two are one word.

    That is too far for the perceptron to see, so only a refiner can learn it.
    """
    joined, middle = chance.random() < 0.5, chance.choices(SYLLABLES[:40], k=2)
    return ["ཨེ" if joined else "ཨོ", *middle, "ཝེ་ཝོ" if joined else "ཝེ ཝོ", "།"]


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("material"), random.Random(0)
    for name, files in {"train": 20, "dev": 3, "test": 3}.items():
        (folder / name).mkdir()
        for number in range(files):
            text = " ".join(word for _ in range(60) for word in sentence(chance))
            (folder / name / f"{number}.txt").write_text(text, "utf-8")
    # In the raw text the two first syllables keep different company, so their vectors start apart.
    raw = [
        "\n\n".join("་".join([first, *chance.choices(company, k=3), "ཝེ་ཝོ།"]) for _ in range(500))
        for first, company in {"ཨེ": SYLLABLES[:20], "ཨོ": SYLLABLES[20:40]}.items()
    ]
    run_build([write_jsonl(folder / "raw.jsonl", [{"text": text} for text in raw])], folder / "corpus")
    return folder


def arguments(material, tmp_path, preset, epochs):
    (tmp_path / "tiny.toml").write_text(TINY.format(epochs=epochs).partition("[sweep]")[0])
    gold = ["--nanhai", material / "train", "--build", material / "corpus", "--config", tmp_path / "tiny.toml"]
    return ["train", "--refiner", preset, *gold, "--out", tmp_path / "bundle"]


def command(*words):
    """In this process, which has torch already."""
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def word_f(material, bundle, *options):
    printed = command("evaluate", "--nanhai", material / "test", "--models", bundle, *options)
    return json.loads(printed)["modern"]["words"]["f"]


def test_the_compact_refiner_learns_what_the_baseline_cannot(material, tmp_path):
    log = run_on_loopback(start(*arguments(material, tmp_path, "compact", 8)))
    assert "2 documents are set aside as dev" in log
    assert word_f(material, tmp_path / "bundle", "--skip", "refine") < 92
    assert word_f(material, tmp_path / "bundle") > 98
    assert Bundle(tmp_path / "bundle").arrays("refiner-modern")["narrow"].shape == (3, 64, 64)
    assert Annotator(tmp_path / "bundle").bundle.presets == {"modern": "compact", "classical": "compact"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bundle", "tiny.toml"]


@pytest.mark.usefixtures("_without_ray")
def test_going_on_from_a_bundle_and_a_worse_refiner_does_not_replace_it(material, tmp_path, monkeypatch):
    training = arguments(material, tmp_path, "compact", 1)
    settings = "relearn_raw = true\ncores = 1\n[compact]\nfrom_bundle = true\nraw_passes = 0\nepochs = 1"
    (tmp_path / "tiny.toml").write_text(settings)
    command(*training)
    first = Bundle(tmp_path / "bundle")
    assert first.checksums["fluency"] != Bundle().checksums["fluency"]
    note, arrays = first.notes["refiner-modern"], first.arrays("refiner-modern")
    assert np.array_equal(arrays["pair_keys"], Bundle().arrays("refiner-modern")["pair_keys"])

    middling = {"modern": ((note["dev_f"] + note["baseline_dev_f"]) / 2, arrays | {"vote": arrays["vote"] / 2})}
    monkeypatch.setattr("tsheg_app.training.refiner.train_compact", lambda *_: middling)
    command(*training[:-1], tmp_path / "again", "--models", tmp_path / "bundle")
    assert Bundle(tmp_path / "again").checksums["refiner-modern"] == first.checksums["refiner-modern"]


def test_the_papers_refiner_resumes_on_two_workers_after_a_kill_and_a_build_uses_it(material, tmp_path):
    (tmp_path := tmp_path / "དཔེ མཛོད").mkdir()  # the workers meet in a file below it
    training = arguments(material, tmp_path, "paper", 8)
    first, seen = start(*training), set()
    assert any(line.startswith("epoch 2 of 8") for line in first.stderr)
    next(watch(first, seen))
    first.kill()
    for process in seen:  # two of Ray's agents would wait a minute before they noticed
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert not (tmp_path / "bundle").exists()

    log = run_isolated(*training, "--workers", 2, "--gpus", 0).stderr
    assert "resuming from" in log
    assert "epoch 1 of" not in log
    assert "epoch 8 of 8" in log, log
    assert word_f(material, tmp_path / "bundle") > word_f(material, tmp_path / "bundle", "--skip", "refine") + 2

    built = run_build(
        [material / "raw.jsonl"], tmp_path / "out", ["tag", "bpe", "embeddings"], models=tmp_path / "bundle"
    )
    documents = Annotator(tmp_path / "bundle").annotate_many((row["text"] for row in built.documents), tag=False)
    assert [token for row in built.sentences for token in row["tokens"]] == [
        t.text for d in documents for t in d.tokens
    ]


@pytest.fixture
def _without_ray(monkeypatch):
    def train_here(trainer, *_):  # other tests run the same trainers under Ray Train
        fit = Fit(trainer(torch.device("cpu")), Team())
        return list(fit.run()), fit.best

    monkeypatch.setattr("tsheg_app.training.run.train_in_ray", train_here)


@pytest.mark.usefixtures("_without_ray")
def test_the_experiment(material, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY.format(epochs=1))
    options = ["--config", tmp_path / "tiny.toml", "--out", tmp_path / "results"]
    printed = command("experiment", "segmentation", "--nanhai", material, "--build", material / "corpus", *options)
    rows = json.loads((tmp_path / "results" / "results.json").read_bytes())["results"]
    assert [row["system"].removesuffix(", tanh") for row in rows] == [
        "baseline",
        "2x16, 5 merges",
        "2x16, 5 merges",
        "4x32, 5 merges",
    ]
    assert all(f"| {row['system']} | {row['dev_f']:.2f} |" in printed for row in rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--refiner", "compact"], "Pass --build DIR."),
        (["--workers", "2"], "need --refiner."),
        (["--out", "gs://bucket/bundle"], "Name a folder on a disk."),
        (["--refiner", "paper", "--build", "train"], "train: holds no build."),
    ],
)
def test_mistakes(material, options, message):
    result = tsheg("train", "--nanhai", "train", "--out", "new", *options, cwd=material)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_no_document_is_labelled_by_a_baseline_that_saw_it():
    folds = plan_folds([1, 4, 5, 6, 8, 9], 12)
    assert sorted(index for fold in folds for index in fold.label) == list(range(12))
    assert all(set(fold.learn_from) == {1, 4, 5, 6, 8, 9} - set(fold.label) for fold in folds)


def test_raw_text_that_overlaps_held_out_text_is_left_out(tmp_path):
    built = run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": NEWS[1]}, {"text": TALE}])], tmp_path / "out")
    held_out = distinct_shingles(["ཀ་" + NEWS[1][40:110].replace("།", "")])
    (shard,) = (built.folder / "sentences").iterdir()
    selected = (store := Store(tmp_path)).read(select_raw(shard, store, {}, held_out).blobs["text"])
    left_out = {row["text"] for row in built.sentences} - set(selected["text"].to_pylist())
    assert left_out == {"འབྲོག་པ་ཚོས་གཡག་དང་ལུག་ཁྱིམ་དུ་ཁྲིད་ཡོང་སོང་།", "ལམ་ཐོག་ཏུ་འཁྱགས་པ་ཡོད་སྟབས། རླངས་འཁོར་འགྲོ་ཐུབ་ཀྱི་མི་འདུག"}


class Drift:
    """A trainer whose dev F peaks in its second epoch."""

    epochs = 4

    def __init__(self, loss=1.0):
        torch.manual_seed(0)
        self.network, self.loss = torch.nn.Linear(3, 1), loss
        self.optimizer = torch.optim.Adadelta(self.network.parameters())

    def train_epoch(self, epoch, team):
        self.optimizer.zero_grad()
        self.network(torch.rand(3)).sum().backward()
        self.optimizer.step()
        return self.loss

    def examine(self, epoch):
        return {"modern": ([90, 95, 93, 95][epoch], {"epoch": np.array([epoch + 1])})}


def test_a_resumed_run_is_the_same_run_and_keeps_the_best_epoch(tmp_path):
    whole, first, second = (Fit(Drift(), Team()) for _ in range(3))
    list(whole.run())
    for _ in zip(range(2), first.run(), strict=False):
        first.save(tmp_path)
    second.load(tmp_path)
    assert [record["epoch"] for record in second.run()] == [3, 4]
    assert torch.equal(second.trainer.network.weight, whole.trainer.network.weight)
    assert second.best["modern"]["epoch"].tolist() == [2]


def test_a_diverging_run_fails():
    with pytest.raises(TshegError, match="diverged in epoch 1"):
        list(Fit(Drift(loss=float("nan")), Team()).run())
