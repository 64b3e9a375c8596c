import json
import shutil

import pytest
from safetensors.numpy import load_file

from builds import run_build, tsheg
from gold_files import write_gold
from processes import start, watch
from samples import CORPUS
from tsheg import Annotator
from tsheg.bundle import Bundle
from tsheg_pipelines.training.baseline import save_arrays
from tsheg_schemas.storage.cache import Cache, CacheEntry
from tsheg_schemas.storage.keys import key_for
from tsheg_schemas.storage.store import Store


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = write_gold(tmp_path_factory.mktemp("gold"))
    for file in [*folder.glob("*/a.*")]:
        for copy in range(20):
            file.with_stem(f"copy{copy}").write_bytes(file.read_bytes())
    (folder / "verbs.csv").write_text("གསུང,གསུངས,གསུང,གསུངས\n", "utf-8")
    (folder / "words.txt").write_text("སྒྲོལ་མ\n", "utf-8")
    sets = ["--nanhai", "nanhai", "--soas", "soas", "--lim", "lim", "--soas-links", "lim"]
    result = tsheg("train", *sets, "--verbs", "verbs.csv", "--word-list", "words.txt", "--out", "bundle", cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder, sets


def test_a_bundle_learns_its_gold(trained):
    folder, sets = trained
    scores = json.loads(tsheg("evaluate", *sets, "--models", "bundle", cwd=folder).stdout)
    assert scores["classical"]["words_with_xpos"]["f"] == 100
    # All of Nanhai's words but its joined negation, which the other gold cuts.
    text = "བུ་མོ|འི་|མིང་|ལ་|སྒྲོལ་མ་|ཟེར|།|མར་|མི་|འདུག|།"
    tokens = Annotator(folder / "bundle").annotate(text.replace("|", ""), profile="modern").tokens
    assert [token.text for token in tokens] == text.split("|")
    assert scores["headline"]["predicates"]["predicates"]["f"] == 100
    assert scores["predicates"]["spans"]["f"] == scores["predicates"]["lemmas"]["accuracy"] == 100
    assert (scores["classical"]["words"]["oov_rate"], scores["classical"]["words"]["oov_recall"]) == (0, None)
    assert dict(Bundle(folder / "bundle").checksums.items() & Bundle().checksums.items()).keys() == {
        "fluency",
        "entities",
        "student-modern",
        "student-classical",
    }


def test_unseen_words_are_out_of_vocabulary(trained, tmp_path):
    (tmp_path / "new.txt").write_text("ཁོ གཡག ཡིན །", "utf-8")
    scores = json.loads(tsheg("evaluate", "--nanhai", tmp_path, "--models", trained[0] / "bundle").stdout)
    assert scores["modern"]["words"]["oov_rate"] == 25


def test_one_set_retrains_its_own_parts_and_a_build_uses_them(tmp_path):
    (tmp_path / "gold.txt").write_text("ཇ་དང་མར འདུག ། " * 50, "utf-8")
    assert tsheg("train", "--nanhai", tmp_path / "gold.txt", "--out", tmp_path / "bundle").returncode == 0
    shipped, mine = Bundle().checksums, Annotator(tmp_path / "bundle").bundle.checksums
    assert [name for name in shipped if shipped[name] != mine.get(name)] == ["modern", "refiner-modern"]
    assert "refiner-modern" not in mine
    (tmp_path / "a.txt").write_text("ཇ་དང་མར་འདུག", "utf-8")
    for models, first in [(None, "ཇ་"), (tmp_path / "bundle", "ཇ་དང་མར་")]:
        assert run_build([tmp_path / "a.txt"], tmp_path / "out", models=models).sentences[0]["tokens"][0] == first


def test_the_predicate_experiment_resumes_and_gives_ten_rows(trained, tmp_path):
    for name in ("train", "dev", "test"):
        shutil.copytree(trained[0] / "lim", tmp_path / "lim" / name)
    run_build([CORPUS], tmp_path / "corpus")
    (tmp_path / "tiny.toml").write_text("min_count = 1\nepochs = 1")
    command = ["experiment", "predicates", "--lim", tmp_path / "lim", "--build", tmp_path / "corpus"]
    command += ["--config", tmp_path / "tiny.toml", "--out", tmp_path / "results"]
    first = start(*command)
    done = next(files for _ in watch(first, set()) if (files := list(tmp_path.glob("results.*/cache/trials/*/[!.]*"))))
    first.terminate()
    assert first.wait()
    # A finished trial is not run again, so what is put in its place must reach the results.
    cache = Cache(store := Store(done[0].parents[3]), "trials", done[0].parent.name)
    counts = load_file(store.path(cache.get(done[0].name).shards[0].blobs["counts"]))
    none_right = save_arrays({name: each * [1, 1, 0] for name, each in counts.items()}, store, "counts")
    cache.put(key_for(False, None), CacheEntry(shards=[none_right]))

    result = tsheg(*command)
    assert "resuming from" in result.stderr
    rows = json.loads((tmp_path / "results" / "results.json").read_bytes())["rows"]
    assert (len(rows), rows[0]["all"]["f"], max(row["all"]["f"] for row in rows)) == (10, 0, 100)
    assert all(row["all"]["interval"][0] <= row["all"]["f"] <= row["all"]["interval"][1] for row in rows)
    assert "| 10 | Semantic + skip-gram-100 |" in result.stdout


def test_training_never_writes_over_a_folder(trained):
    result = tsheg("train", "--nanhai", "nanhai", "--out", "soas", cwd=trained[0])
    assert (result.returncode, result.stderr) == (1, "error: soas: already exists. Name a new folder.\n")
