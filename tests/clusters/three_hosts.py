"""The same rows embedded, on Dask, and on three Ray nodes that share only an S3 server, one killed in each stage.

usage: PYTHONPATH=tests python -m clusters.three_hosts INPUT.jsonl, with an input of about 2 MB
"""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

from builds import COMMAND, Published
from clusters.dask_cluster import two_workers
from clusters.hosts import HEAD, NAMESPACES, SWITCH, Host, make_switch
from processes import named
from s3_server import make_bucket, seaweed
from servers import listening

SHARDS = 24
TASKS = ("ray::AnnotatingActor.advance", "ray::dask:")


def task_on(host):
    processes = host.process.children(recursive=True)
    return next((task for task in TASKS if named(processes, task)), None)


def with_kills(command, workers, numbers):
    """Kill the first worker node that is seen at work in each stage, and start another, as an autoscaler would."""
    run, ended, killed = subprocess.Popen(command, stderr=subprocess.PIPE, text=True), [], {}

    def follow():
        for line in run.stderr:
            has_ended = line.endswith(" s\n")
            loss = f"   {killed[len(ended)]}" if has_ended and len(ended) in killed else ""
            print(f"  {line.rstrip()}{loss}", flush=True)
            ended.extend([line] * has_ended)

    (follower := threading.Thread(target=follow)).start()
    while run.poll() is None:
        stage = len(ended)
        if stage not in killed and (victim := next(filter(task_on, workers), None)):
            killed[stage] = f"{victim.address} was killed in {task_on(victim) or 'a task'}"
            victim.process.kill()
            workers[workers.index(victim)] = Host(next(numbers))
        time.sleep(0.02)
    follower.join()
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)


def main(file, folder):
    make_switch(folder)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), TMPDIR="/tmp")
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # no driver looks for an outward address
    with seaweed(folder, SWITCH):
        bucket = make_bucket()
        (bucket / "crawl.jsonl").write_bytes(file.read_bytes())
        settings = f"shard_megabytes = {file.stat().st_size / SHARDS / 1e6}\n[learn]\nepochs = 1\nbpe_merges = 2000"

        def build(name, *options, on=()):
            print(name, flush=True)
            # The settings come on standard input, since the hosts share no folder.
            fed = ["sh", "-c", 'echo "$0" | "$@" --config /dev/stdin > /dev/null', settings]
            return [*on, *fed, *COMMAND, "build", str(bucket / "crawl.jsonl"), "--out", str(bucket / name), *options]

        def compare(name):
            embedded, other, codes = Published(bucket / "embedded"), Published(bucket / name), "models/bpe.codes"
            assert other.tables == embedded.tables
            assert other.manifest["checksums"][codes] == embedded.manifest["checksums"][codes]
            counts = "{:,} documents, {:,} sentences and {:,} rejects".format(*map(len, embedded.tables))
            print(f"The same {counts}, and the same BPE codes", flush=True)

        subprocess.run(build("embedded"), check=True)
        with two_workers() as dask:
            subprocess.run(build("dask", "--beam", dask.address), check=True)
        compare("dask")
        head, numbers = Host(2), count(3)
        listening(10001, HEAD)
        workers = [Host(next(numbers)) for _ in range(2)]
        with_kills(build("ray", "--ray", f"{HEAD}:6379", on=head.enter), workers, numbers)
        compare("ray")
        subprocess.run(build("outside", "--ray", f"ray://{HEAD}:10001"), check=True)
        compare("outside")


if __name__ == "__main__":
    if os.getpid() != 1:  # everything that it starts ends with it
        os.environ["PYTHONPATH"] = f"{Path(__file__).parents[1]}:{os.environ['PYTHONPATH']}"
        os.execvp(
            "unshare", ["unshare", "--map-root-user", *NAMESPACES, sys.executable, "-m", __spec__.name, sys.argv[1]]
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(sys.argv[1]), Path(scratch))
