"""What a build starts: where it listens, and that it ends."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import golden
from builds import Published
from processes import named, run_isolated, run_on_loopback, start, survivors, watch
from samples import CORPUS, made_up, write_jsonl


@pytest.fixture
def building(tmp_path):
    """The arguments of a build that has enough shards to start Ray, and whose learners never end."""
    write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(number)} for number in range(40)])
    (tmp_path / "a.toml").write_text("shard_megabytes = 0.005\n[learn]\nepochs = 1000000\nmin_count = 1")
    return ["build", tmp_path / "a.jsonl", "--out", tmp_path / "out", "--config", tmp_path / "a.toml", "--skip"]


def test_every_socket_is_on_loopback_and_nothing_is_left(tmp_path, building):
    run_on_loopback(start(*building, "bpe,embeddings"))
    assert Published(tmp_path / "out").sentences[0]["upos"]


def test_a_build_needs_only_loopback(tmp_path, building):
    run_isolated(*building, "bpe,embeddings")
    assert Published(tmp_path / "out").sentences[0]["upos"]


def test_a_few_shards_are_annotated_without_ray(tmp_path):
    build = start("build", CORPUS, "--out", tmp_path, "--skip", "bpe,embeddings", "--gpus", 0)
    assert not any(named(processes, "gcs_server") for processes in watch(build, set()))
    assert Published(tmp_path).sentences[0]["upos"]


@pytest.mark.parametrize(
    ("running", "skip", "send"),
    [
        ("gcs_server", "bpe,embeddings", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("ray::AnnotatingActor", "bpe,embeddings", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("ray::AnnotatingActor", "bpe,embeddings", lambda pid: os.kill(pid, signal.SIGTERM)),
        ("tsheg_pipelines.learn", "refine,tag", lambda pid: os.kill(pid, signal.SIGINT)),
    ],
)
def test_stopping_leaves_no_process_and_publishes_nothing(tmp_path, building, running, skip, send):
    build, seen = start(*building, skip), set()
    watching = watch(build, seen)
    assert any(named(processes, running) for processes in watching)
    send(build.pid)
    list(watching)
    assert build.returncode == 130
    assert not survivors(seen)
    assert "Traceback" not in build.stderr.read()
    assert not (tmp_path / "out" / "CURRENT").exists()


@pytest.mark.parametrize("before", ["segment", "refine"], ids=["refining", "tagging"])
def test_a_killed_actor_loses_and_repeats_no_row(tmp_path, building, before):
    build = start(*building, "bpe,embeddings")
    assert any(line.startswith(before) for line in build.stderr)
    watching = watch(build, set())
    next(actor for processes in watching for actor in named(processes, "ray::AnnotatingActor.advance")).kill()
    assert build.wait() == 0, build.stderr.read()
    built = Published(tmp_path / "out")
    assert len(built.sentences) == sum(document["sentence_count"] for document in built.documents)
    assert all(len(row["upos"]) == len(row["tokens"]) for row in built.sentences)


@pytest.fixture
def on_many_cores(tmp_path):
    """The golden build, from a program with no main guard, to which two workers are many."""
    (tmp_path / "program.py").write_text(
        "from tsheg_app import cli\nfrom tsheg_app.build import engines\n"
        "engines.MANY_CORES, engines.available_cores = 2, lambda: 2\ncli.main()"
    )
    command = [sys.executable, tmp_path / "program.py", "build", golden.CORPUS, "--config", golden.SETTINGS]
    command += ["--out", tmp_path / "out", "--workers", "2", "--skip", "refine,tag,bpe,embeddings"]
    return psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_worker_processes_open_no_socket_and_give_the_rows_of_threads(tmp_path, on_many_cores):
    seen, sockets = set(), []
    for processes in watch(on_many_cores, seen):
        for process in named(processes, "LokyProcess"):
            with suppress(psutil.Error):
                sockets += process.net_connections("all")
    assert (on_many_cores.returncode, sockets, survivors(seen)) == (0, [], []), on_many_cores.stderr.read()
    golden.build_golden(tmp_path / "threads", skip="refine,tag,bpe,embeddings", shard_megabytes=16)
    assert Published(tmp_path / "out").tables == Published(tmp_path / "threads").tables


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda build, worker: os.killpg(build.pid, signal.SIGINT), 130),
        (lambda build, worker: worker.kill(), 75),
        (lambda build, worker: build.kill(), -signal.SIGKILL),
    ],
    ids=["Ctrl-C", "a worker is killed", "the driver is killed"],
)
def test_worker_processes_end_with_the_build(on_many_cores, stop, status):
    seen = set()
    watching = watch(on_many_cores, seen)
    stop(on_many_cores, next(worker for processes in watching for worker in named(processes, "LokyProcess")))
    list(watching)
    assert (on_many_cores.returncode, survivors(seen)) == (status, [])
    assert status < 0 or "Traceback" not in on_many_cores.stderr.read()
