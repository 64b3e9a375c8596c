"""Change any one setting, and a rebuild gives what a build from nothing gives: tables, vocabulary and BPE."""

import json
import shutil
from operator import attrgetter

import pytest

import tsheg
from samples import NEWS, ROOT, TALE, made_up, write_jsonl
from tsheg.bundle import SHIPPED
from tsheg_schemas.config import setting_names
from tsheg_schemas.settings import Settings

BASE = {"skip": "refine,tag,embeddings", "workers": 1, "bpe_merges": 20, "weights": {"news": 2, "n*": 0}}
# A flag is flipped and a number is nudged unless it is here. Those here must change what is built.
CHANGES = {
    "profile": "classical",
    "words": "words.txt",
    "keep_affixes": True,
    "exclude": ["test.txt"],
    "filters": [f"{ROOT}/examples/my_filters.py:short"],
    "shard_megabytes": 0.01,
    "input.text_field": "body",
    "input.id_field": "page",
    "input.translation_field": "body",
    "clean.mask_contacts": False,
    "clean.min_tibetan_share": 0.99,
    "clean.blocked_sites": ["example.org"],
    "quality.min_syllables": 50,
    "corpus.footer_pages": 0,
    "corpus.near_duplicates": False,
    "learn.max_words": 9,
    "learn.weights": {"n*": 0, "news": 2},
    "learn.bpe_merges": 10,
    "learn.sample_words": 200,
    "learn.tokenizer_pieces": 1000,
    "learn.pin_pieces": ["mine.codes"],
}
HARMLESS = {"models": str(SHIPPED), "skip": "refine,tag,bpe,embeddings", "learn.dimensions": 4, "learn.epochs": 2}
HARMLESS |= {"gpus": 0, "learn.negatives": 4, "quality.max_length_ratio": 3}
VECTORS = {"learn.dimensions", "learn.window", "learn.negatives", "learn.min_count", "learn.epochs"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    texts = [NEWS[0] + " someone@example.org", NEWS[1] + " གསར་འགོད་པ། ཚེ་རིང་།", NEWS[2] + " Reuters", "ཇ་འདུག", TALE]
    texts += [made_up(0, 20), made_up(0, 19)]
    pages = [{"text": text, "body": made_up(page), "page": page, "source": "news"} for page, text in enumerate(texts)]
    write_jsonl(folder / "a.jsonl", [*pages, {"text": NEWS[3], "body": TALE, "url": "https://example.org/a"}])
    (folder / "test.txt").write_text("ཀ། " + NEWS[3], "utf-8")
    (folder / "mine.codes").write_text("#version: 0.2\nཀ ་\n", "utf-8")
    (folder / "words.txt").write_text("ཇ་འདུག", "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("tsheg_pipelines.learn.learner_stages._in_process", lambda learner, given: learner(given))
        patch.setattr("tsheg_app.build.publishing.report_page", lambda *_: "")
        for out, more in {"base": {}, "vectors": {"skip": "refine,tag"}}.items():
            build(out, **more)
        yield folder


def build(out, inputs="a.jsonl", **settings):
    """With the greatest `refresh_share`, only a key can have BPE learned again."""
    made = tsheg.build(inputs, out, force=True, **{"learn.refresh_share": 1, "learn.epochs": 1} | BASE | settings)
    files = {name: checksum for name, checksum in made.manifest.checksums.items() if name != "metrics.prom"}
    exact = {name: checksum for name, checksum in files.items() if not name.endswith((".bin", "vec.txt"))}
    return exact, made.manifest


def changed(name):
    if name in CHANGES | HARMLESS:
        return (CHANGES | HARMLESS)[name]
    value = attrgetter(name)(Settings())
    assert isinstance(value, bool | int | float), f"give {name} a value in CHANGES"
    if isinstance(value, bool):
        return not value
    section, _, key = name.rpartition(".")
    fields = type(getattr(Settings(), section) if section else Settings()).model_fields
    return value + 1 if fields[key].annotation is int else abs(value - 0.01)


@pytest.mark.parametrize(
    "name", [name for name in setting_names(Settings) if not name.startswith(("cluster.", "input.aligned"))]
)
def test_a_rebuild_is_a_fresh_build(folder, tmp_path, name):
    change = {name: changed(name)} | ({"skip": "refine,tag"} if name in VECTORS else {})
    shutil.copytree("vectors" if name in VECTORS else "base", tmp_path / "out", symlinks=True)
    before = json.loads((tmp_path / "out" / "current" / "manifest.json").read_bytes())
    (rebuilt, manifest), (fresh, _) = (build(tmp_path / out, **change) for out in ("out", "fresh"))
    assert rebuilt == fresh
    if name in CHANGES:
        assert not fresh.items() <= before["checksums"].items()
    if name in VECTORS:  # their bytes differ from run to run
        assert [each.words_from for each in manifest.learned.values()] == [before["id"], manifest.id]


def test_so_it_is_once_two_files_are_aligned(folder, tmp_path):
    (sides := [tmp_path / "bo.txt", tmp_path / "en.txt"])[0].write_text(f"{made_up(0)}\n{made_up(1)}", "utf-8")
    sides[1].write_text("One line.\nAnother.")
    runs = [("out", False), ("out", True), ("fresh", True)]
    apart, rebuilt, fresh = (build(tmp_path / out, sides, weights={}, aligned=aligned)[0] for out, aligned in runs)
    assert apart != rebuilt == fresh
