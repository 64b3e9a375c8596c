"""What holds for every build. That loading a model runs no code is tested with the bundle."""

import json
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builds import Published, run_build
from samples import NEWS, TALE, made_up, rough_text, squeezed, write_jsonl
from tsheg_schemas.storage.shards import checksum

texts = st.sampled_from([*NEWS, TALE, "", "English"]) | rough_text | rough_text.map(lambda text: NEWS[1] + text)
records = st.fixed_dictionaries({"text": texts}, optional={"id": st.integers(0, 3), "page": st.integers(0, 1)})
lines = records.map(json.dumps) | st.sampled_from(["{", "7", r'{"text": "\ud800"}', '{"text": 7}'])
corpora = st.lists(st.lists(lines, min_size=2, max_size=12), min_size=2, max_size=3)


def write_corpus(folder, corpus):
    """Returns each file's lines. Every file gets one good record, so that the build has something to publish."""
    files = {folder / f"{number}.jsonl": [*lines, json.dumps({"text": NEWS[0]})] for number, lines in enumerate(corpus)}
    for path, lines in files.items():
        path.write_text("\n".join(lines) + "\n")
    return files


@settings(max_examples=8)
@given(corpora)
def test_every_record_is_accounted_for_and_every_character_covered(corpus):
    with tempfile.TemporaryDirectory() as folder:
        files = write_corpus(Path(folder), corpus)
        built = run_build(files, Path(folder) / "out", shard_megabytes=0.003)
    places = sorted((row["source"], row["line"]) for row in built.documents + built.rejected)
    assert places == [(str(path), number + 1) for path, lines in files.items() for number in range(len(lines))]
    assert built.manifest["counts"] == {
        "read": len(places),
        "kept": len(built.documents),
        "rejected": len(built.rejected),
    }

    documents = {row["doc_id"]: row for row in built.documents}
    assert len(documents) == len({row["text"] for row in built.documents}) == len(built.documents)
    assert all(row["detail"] in documents for row in built.rejected if row["reason"].endswith("duplicate"))
    for doc_id, group in groupby(built.sentences, lambda row: row["doc_id"]):
        document, sentences = documents.pop(doc_id), list(group)
        assert [row["index"] for row in sentences] == list(range(document["sentence_count"]))
        assert squeezed("".join(row["text"] for row in sentences)) == squeezed(document["text"])
        for row in sentences:
            assert row["text"] == document["text"][row["start"] : row["end"]]
            assert squeezed("".join(row["tokens"])) == squeezed(row["text"])
            spans = zip(row["token_starts"], row["token_ends"], strict=True)
            assert row["tokens"] == [document["text"][start:end] for start, end in spans]
    assert not documents
    firsts = Counter(row["text"] for row in built.sentences if not row["duplicate"])
    assert firsts == Counter({row["text"] for row in built.sentences})


@settings(max_examples=5)
@given(corpora)
def test_rows_do_not_depend_on_workers_shards_or_order(corpus):
    with tempfile.TemporaryDirectory() as folder:
        files = list(write_corpus(Path(folder), corpus))
        one = run_build(files, Path(folder) / "one", workers=1)
        other = run_build(files[::-1], Path(folder) / "other", workers=3, shard_megabytes=0.001)
    assert one.tables == other.tables


def test_the_survivor_does_not_depend_on_where_it_stands(tmp_path):
    copies = [{"id": name, "text": NEWS[0]} for name in "abcd"]
    kept = [
        run_build([write_jsonl(tmp_path / f"{step}.jsonl", copies[::step])], tmp_path / f"out{step}").documents[0]
        for step in (1, -1)
    ]
    assert kept[0]["source_id"] == kept[1]["source_id"]


def test_a_reader_sees_only_whole_builds(tmp_path):
    out, stop, seen, faults = tmp_path / "out", threading.Event(), set(), []

    def read_until_stopped():
        while not stop.wait(0.001):
            try:
                for folder in (out / "builds" / (out / "CURRENT").read_text().strip(), (out / "current").resolve()):
                    manifest = json.loads((folder / "manifest.json").read_bytes())
                    assert {name: checksum(folder / name) for name in manifest["checksums"]} == manifest["checksums"]
                    seen.add(manifest["counts"]["kept"])
            except Exception as fault:
                faults.append(fault)

    reader = threading.Thread(target=read_until_stopped)
    for count in range(1, 5):
        run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in NEWS[:count]])], out)
        if count == 1:
            reader.start()
    stop.set()
    reader.join()
    assert not faults
    assert seen >= {1, 2, 3}


def test_a_build_that_fails_at_its_last_step_leaves_the_one_before(tmp_path, monkeypatch):
    before = run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": NEWS[0]}])], tmp_path / "out")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tsheg_schemas.storage.disk.DiskFolder.settle", full_disk)
    with pytest.raises(OSError, match="No space"):
        run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": NEWS[1]}])], tmp_path / "out")
    assert Published(tmp_path / "out").tables == before.tables
    assert list((tmp_path / "out" / "builds").iterdir()) == [before.folder]


def test_text_in_memory_is_bounded_by_the_shard(tmp_path):
    def text(number):  # long sentences, so that keys weigh little
        return squeezed(made_up(number, 250)).replace("།", "་")

    code = (
        "import sys, tracemalloc, pathlib, pyarrow\n"
        "from tsheg_app.build.run import Settings, build\n"
        "settings = Settings(skip='refine,tag,bpe,embeddings', shard_megabytes=0.3, workers=1, profile='modern')\n"
        "def peak(source, out):\n"
        "    tracemalloc.reset_peak()\n"
        "    build([source], pathlib.Path(out), settings)\n"
        "    return tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory()\n"
        "small, large, out = sys.argv[1:]\n"
        "peak(small, out + '-warm')\n"
        "tracemalloc.start()\n"
        "print(-peak(small, out + '-small') + peak(large, out))"
    )
    small, large = (
        write_jsonl(tmp_path / f"{count}.jsonl", [{"text": text(number)} for number in range(count)])
        for count in (160, 900)  # the report samples a dozen shards, so both have that many
    )
    growth = int(subprocess.check_output([sys.executable, "-c", code, small, large, tmp_path / "out"]))
    assert growth < (large.stat().st_size - small.stat().st_size) / 2
    shards = list((Published(tmp_path / "out").folder / "documents").iterdir())
    assert max(pq.read_table(shard)["text"].nbytes for shard in shards) < 0.3e6 + 40_000
