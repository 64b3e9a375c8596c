"""A rerun does only what changed, and gives what a build from nothing gives."""

import json
import os
import re
import signal
import tempfile
from itertools import cycle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builds import Published, command, run_build, tsheg
from processes import start
from samples import made_up, write_jsonl
from tsheg.errors import RefusedError

FOOTER = " དྲ་ཚིགས་འདིར་གཟིགས་རོགས།"
texts = st.builds(
    lambda seed, length, footer: made_up(seed, length) + FOOTER * footer,
    st.integers(0, 6),
    st.integers(8, 10),
    st.booleans(),
)
names = st.sampled_from(["a.jsonl", "b.jsonl", "c.jsonl"])
edits = st.one_of(
    st.tuples(st.sampled_from(["write", "prepend"]), names, st.lists(texts, min_size=1, max_size=6)),
    st.tuples(st.just("remove"), names, st.none()),
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.just("set"), st.sampled_from(["keep_affixes"]), st.booleans()),
    st.tuples(st.just("set"), st.just("profile"), st.sampled_from(["auto", "classical"])),
)


def documents(numbers, **fields):
    return [{"id": number, "text": made_up(number)} | fields for number in numbers]


@settings(max_examples=6)
@given(st.lists(st.lists(edits, min_size=1, max_size=3), min_size=2, max_size=3))
def test_any_history_of_edits_ends_where_a_fresh_build_does(history):
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch) / "in", Path(scratch) / "out"
        options = {"shard_megabytes": 0.006, "corpus": {"footer_pages": 3}}
        write_jsonl(folder / "base.jsonl", [{"text": made_up(number, 9) + FOOTER} for number in (0, 1)])
        for step in history:
            for edit, name, value in step:
                path = folder / name
                if edit == "set":
                    options[name] = value
                elif edit in ("write", "prepend"):
                    old = path.read_text() if edit == "prepend" and path.exists() else ""
                    path.write_text(write_jsonl(path, [{"text": text} for text in value]).read_text() + old)
                elif path.exists():
                    path.replace(folder / value) if edit == "rename" else path.unlink()
            rebuilt = run_build([folder], out, force=True, **options)
        assert rebuilt.tables == run_build([folder], Path(scratch) / "fresh", **options).tables


def test_a_footer_that_new_pages_reveal_leaves_the_old_ones_too(tmp_path):
    for name, numbers in {"a": range(5), "b": range(5, 10)}.items():
        write_jsonl(tmp_path / "in" / f"{name}.jsonl", [{"text": made_up(number) + FOOTER} for number in numbers])
        built = run_build([tmp_path / "in"], tmp_path / "out", shard_megabytes=0.01)
        assert [row["text"].endswith(FOOTER) for row in built.documents] == [name == "a"] * numbers.stop


def test_unchanged_shards_are_shared_and_an_unchanged_corpus_is_left_alone(tmp_path):
    def files(built):
        return {path.stat().st_ino for table in ("documents", "sentences") for path in (built.folder / table).iterdir()}

    path, out = write_jsonl(tmp_path / "in" / "a.jsonl", documents(range(20))), tmp_path / "out"
    first = run_build([path.parent], out, shard_megabytes=0.01)
    path.touch()
    assert run_build([path.parent], out, shard_megabytes=0.01, workers=1).folder == first.folder
    write_jsonl(tmp_path / "in" / "b.jsonl", documents([20]))
    second = run_build([path.parent], out, shard_megabytes=0.01)
    assert (files(first) < files(second), second.manifest["totals"]["newly_segmented"]) == (True, 1)
    path.rename(path.with_name("z.jsonl"))
    assert run_build([path.parent], out, shard_megabytes=0.01).manifest["totals"]["newly_segmented"] == 0


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr("tsheg_pipelines.read.input_file.SETTLED_NANOSECONDS", 0)
    (path := tmp_path / "a.txt").write_text("ཇ་འདུག", "utf-8")
    about = path.stat()
    run_build([path], tmp_path / "out")
    path.write_text("ཤ་འདུག", "utf-8")
    os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))
    assert run_build([path], tmp_path / "out").documents[0]["text"] == "ཤ་འདུག"


def test_models_are_learned_again_when_the_corpus_has_moved_or_on_request(tmp_path):
    def words_from(count, **options):
        path = write_jsonl(tmp_path / "a.jsonl", documents(range(count)))
        built = run_build([path], tmp_path / "out", ["refine", "tag", "embeddings"], learn={"bpe_merges": 5}, **options)
        assert built.is_whole()
        return built.manifest["learned"]["bpe"]["words_from"], built.manifest["id"]

    first, _ = words_from(30)
    assert words_from(32)[0] == first
    assert len(set(words_from(34))) == 1  # the drift is counted from the first, not from the last
    assert len(set(words_from(34, relearn=True))) == 1


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (documents(range(7)), "3 of the 10 published documents would be lost. Most were in .*a.jsonl"),
        (documents(range(3, 13)), "3 of the 10"),
        (documents(range(10)) + [{"text": "English"}] * 4, "rose from 0% to 29%, mostly as not_tibetan"),
    ],
)
def test_a_build_that_lost_or_rejected_much_is_not_published(tmp_path, records, cause):
    before = run_build([write_jsonl(tmp_path / "a.jsonl", documents(range(10)))], tmp_path / "out")
    with pytest.raises(RefusedError, match=f"{cause}.*--force"):
        run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out")
    assert Published(tmp_path / "out").folder == before.folder
    forced = run_build([tmp_path / "a.jsonl"], tmp_path / "out", force=True).manifest
    assert (forced["counts"]["read"], bool(re.search(cause, forced["forced"]))) == (len(records), True)


def test_edits_and_copies_lose_nothing(tmp_path):
    run_build([write_jsonl(tmp_path / "a.jsonl", documents(range(10)))], tmp_path / "out")
    changed = [{"id": number, "text": made_up(number + 50)} for number in range(10)]
    assert len(run_build([write_jsonl(tmp_path / "a.jsonl", changed * 2)], tmp_path / "out").documents) == 10


def test_after_kill_9_the_published_build_is_whole_and_the_next_run_resumes(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    write_jsonl(folder / "a.jsonl", documents(range(10)))
    before = run_build([folder], out)
    write_jsonl(folder / "b.jsonl", documents(range(10, 40)))
    for stage in ("read", "segment"):
        run = start("build", folder, "--out", out, "--skip", "refine,tag,bpe,embeddings")
        assert any(line.startswith(stage) for line in run.stderr)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        assert (Published(out).folder, Published(out).is_whole()) == (before.folder, True)
    assert json.loads(command("status", out, "--json").stdout)["error"] == "the run was killed"
    after = run_build([folder], out)
    assert after.manifest["totals"]["newly_segmented"] == 0
    assert after.tables == run_build([folder], tmp_path / "fresh").tables


def test_status_diff_rollback_prune_and_a_dry_run(tmp_path):
    def facts(*arguments):
        result = command(*arguments, "--json")
        assert result.exit_code == 0, result.exception
        return json.loads(result.stdout)

    folder, out, skip = tmp_path / "in", tmp_path / "out", ["--skip", "refine,tag,bpe,embeddings"]
    ids = []
    for name, numbers in {"a": range(5), "b": range(5, 8), "c": [8]}.items():
        write_jsonl(folder / f"{name}.jsonl", documents(numbers))
        ids.append(run_build([folder], out, shard_megabytes=0.01).manifest["id"])
    changes = facts("diff", out)
    assert (changes["documents"], changes["inputs"]["added"]) == (
        {"added": 1, "removed": 0, "unchanged": 8},
        [f"{folder}/c.jsonl"],
    )

    (folder / "a.jsonl").unlink()
    (folder / "b.jsonl").rename(folder / "z.jsonl")
    untouched = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    plan = facts("build", folder, "--out", out, *skip, "--dry-run")
    assert (plan["inputs"]["removed"], plan["inputs"]["renamed"]) == (
        [f"{folder}/a.jsonl"],
        [[f"{folder}/b.jsonl", f"{folder}/z.jsonl"]],
    )
    assert (plan["up_to_date"], plan["settings"]["shard_megabytes"]) == (False, [0.01, 16])
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*")} == untouched
    assert tsheg("build", folder, "--out", out, *skip).returncode == 3
    status = facts("status", out)
    assert (status["state"], status["current"], [build["id"] for build in status["builds"]]) == (
        "refused",
        ids[2],
        ids[::-1],
    )

    assert [facts("rollback", out)["to"] for _ in range(2)] == [ids[1], ids[0]]
    assert (out / "current").resolve().name == ids[0]
    assert facts("prune", out, "--keep", 1) == {"removed": [ids[1]], "kept": [ids[2], ids[0]]}
    assert Published(out).is_whole()
    facts("rollback", out, ids[2])
    assert Published(out).is_whole()


def flipped(content):
    return content[: (middle := len(content) // 3)] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("files", "damages"),
    [
        ("blobs/*", [lambda content: None, lambda content: b"PAR1"]),
        ("blobs/*", [flipped]),
        ("cache/*/*/*", [lambda content: content.replace(b'"sentences":12', b'"sentences":13')]),
    ],
    ids=["deleted or cut short", "of the right size", "a wrong count"],
)
def test_stored_work_that_is_damaged_is_done_again(tmp_path, files, damages):
    first, second = (write_jsonl(tmp_path / f"{number}.jsonl", [{"text": made_up(number)}]) for number in (1, 2))
    run_build([first], tmp_path / "out", shard_megabytes=0.001)
    stored = {file: file.read_bytes() for file in sorted((tmp_path / "out" / "work").glob(files))}
    damaged = {file: damage(stored[file]) for file, damage in zip(stored, cycle(damages))}
    assert damaged != stored
    for file, content in damaged.items():
        file.unlink()  # the published build has its own link
        if content:
            file.write_bytes(content)
    again, fresh = (run_build([first, second], tmp_path / out, shard_megabytes=0.001) for out in ("out", "fresh"))
    assert (again.tables, again.manifest["totals"]["sentences"]) == (fresh.tables, len(fresh.sentences))
