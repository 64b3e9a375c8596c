"""What a build starts: where it listens, and that it ends."""

import ipaddress
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from builds import COMMAND, Published
from samples import CORPUS, NEWS, write_jsonl


def start(*arguments):
    command = [*COMMAND, "build", *map(str, arguments)]
    return psutil.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True, start_new_session=True)


def watch(build, seen):
    """Yield the build's processes again and again while it runs, and add them to `seen`."""
    while build.poll() is None:
        with suppress(psutil.Error):
            seen.update(processes := build.children(recursive=True))
            yield processes
        time.sleep(0.02)


def named(processes, name):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] * (name in " ".join(process.cmdline()))
    return found


def survivors(processes):
    alive = psutil.wait_procs(processes, timeout=10)[1]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_every_socket_is_on_loopback_and_nothing_is_left(tmp_path):
    build, seen, addresses = start(CORPUS, "--out", tmp_path, "--skip", "bpe,embeddings"), set(), set()
    for processes in watch(build, seen):
        for process in (build, *processes):
            with suppress(psutil.Error):
                addresses |= {end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end}
    assert build.returncode == 0, build.stderr.read()
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses), addresses
    assert not survivors(seen)


def test_a_build_needs_only_loopback(tmp_path):
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run(" ".join(map(repr, [*isolated, "true"])), shell=True, capture_output=True).returncode:
        pytest.skip("needs unshare, ip and network namespaces")
    subprocess.run([*isolated, *COMMAND, "build", CORPUS, "--out", tmp_path, "--skip", "bpe,embeddings"], check=True)
    assert Published(tmp_path).sentences[0]["upos"]


@pytest.mark.parametrize(
    ("running", "skip", "send"),
    [
        ("gcs_server", "bpe,embeddings", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("ray::TaggingActor", "bpe,embeddings", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("ray::TaggingActor", "bpe,embeddings", lambda pid: os.kill(pid, signal.SIGTERM)),
        ("tsheg_pipelines.learn", "tag", lambda pid: os.kill(pid, signal.SIGINT)),
    ],
)
def test_stopping_leaves_no_process_and_publishes_nothing(tmp_path, running, skip, send):
    (tmp_path / "slow.toml").write_text("[learn]\nepochs = 1000000\nmin_count = 1")
    build, seen = start(CORPUS, "--out", tmp_path / "out", "--skip", skip, "--config", tmp_path / "slow.toml"), set()
    watching = watch(build, seen)
    assert any(named(processes, running) for processes in watching)
    send(build.pid)
    list(watching)
    assert build.returncode != 0
    assert not survivors(seen)
    assert "Traceback" not in build.stderr.read()
    assert not (tmp_path / "out" / "CURRENT").exists()


def test_a_killed_actor_loses_and_repeats_no_row(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": f"{number} {NEWS[number % 5]}"} for number in range(40)])
    (tmp_path / "small.toml").write_text("shard_megabytes = 0.005\nskip = 'bpe,embeddings'")
    build = start(tmp_path / "a.jsonl", "--out", tmp_path / "out", "--config", tmp_path / "small.toml")
    watching = watch(build, set())
    next(actor for processes in watching for actor in named(processes, "ray::TaggingActor.run")).kill()
    assert build.wait() == 0, build.stderr.read()
    built = Published(tmp_path / "out")
    assert len(built.sentences) == sum(document["sentence_count"] for document in built.documents)
    assert all(len(row["upos"]) == len(row["tokens"]) for row in built.sentences)
