"""How a build uses cores: the share of each stage's time that holds the GIL, and the time by number of workers."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpus import command_line, files
from measuring import TABLES_ONLY, TSHEG, build, show
from tsheg_app.build.stages import STAGES
from tsheg_schemas.settings import available_cores
from tsheg_schemas.stage import Scope

_SPY = [Path(sys.executable).with_name("py-spy"), "record", "--nonblocking", "--format", "raw", "--rate", "200"]
_IN_THREADS = [stage for stage in STAGES if stage.scope not in (Scope.ACTOR, Scope.LEARNER)]
# What shows in a stack that a stage is running. One across shards hands its file's other functions to the threads.
_MARKS = {
    f"{stage.run.__name__} (" if stage.scope is Scope.SHARD else f"/{Path(stage.run.__code__.co_filename).name}:": stage
    for stage in _IN_THREADS
}
_ONCE = ("<module> (", "load_overload (", "/bundle.py:")  # loading code and models does not grow with the corpus


def _samples(profile: Path) -> Counter[str]:
    counts = Counter[str]()
    for stack, _, count in (line.rpartition(" ") for line in profile.read_text("utf-8").splitlines()):
        if found := [(stack.index(mark), stage.name) for mark, stage in _MARKS.items() if mark in stack]:
            start, name = min(found)
            counts[name] += 0 if any(mark in stack[start:] for mark in _ONCE) else int(count)
    return +counts


def lock_shares(inputs: list[Path], folder: Path) -> None:
    """With one worker, so that no thread waits for another. Actors and learners have processes, and are left out.

    It compares the samples of two profilers, which keep pace with each other only on a quiet machine.
    """
    arguments = [*inputs, "--out", folder / "spied", "--workers", "1", "--skip", "refine,tag,embeddings"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*TSHEG, "build", *arguments], **quiet) as command:
        spies = [
            subprocess.Popen([*_SPY, "--pid", str(command.pid), "--output", folder / name, *options], **quiet)
            for name, options in {"running": [], "holding": ["--gil"]}.items()
        ]
        if any(process.wait() for process in (command, *spies)):
            sys.exit("The build failed, or py-spy may not read other processes here.")
    running, holding = _samples(folder / "running"), _samples(folder / "holding")
    for stage in (each for each in _IN_THREADS if running[each.name]):
        held, share = holding[stage.name] / running[stage.name], running[stage.name] / running.total()
        where = ["in processes on many cores"] * stage.holds_gil
        show(stage.name, f"{held:.1%} holds the GIL", f"{share:.1%} of all", f"{running[stage.name]} samples", *where)


def times_by_cores(inputs: list[Path], folder: Path) -> None:
    cores = sorted(os.sched_getaffinity(0))[: available_cores()]
    for count in sorted({1 << power for power in range(len(cores).bit_length())} | {len(cores)}):
        os.sched_setaffinity(0, cores[:count])
        for name, options in {"Tables": TABLES_ONLY, "Every stage": []}.items():
            seconds = build(*inputs, "--out", out := folder / f"{name} {count}", *options).seconds
            stages = json.loads((out / "current" / "manifest.json").read_bytes())["timings"]
            show(f"{name}, {count} of {len(cores)}", f"{seconds:.1f} s", *(f"{s} {t:.1f}" for s, t in stages.items()))


def main() -> None:
    parser, parts = command_line(__doc__), {"lock": lock_shares, "cores": times_by_cores}
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.only:
            parts[part](files(arguments.data), Path(folder))


if __name__ == "__main__":
    main()
