"""Timing work and commands, and printing figures with their spread."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

TSHEG = [sys.executable, "-m", "tsheg_app"]
TABLES_ONLY = ["--skip", "refine,tag,bpe,embeddings"]


class Run(NamedTuple):
    seconds: float
    gigabytes: float  # the peak over all its processes


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time, rounds: int = 5) -> list[float]:
    work()  # compiles, and loads the models
    times = []
    for _ in range(rounds):
        began = clock()
        work()
        times.append(clock() - began)
    return times


def _resident_bytes(root: psutil.Process) -> int:
    """Shared pages count once for each process, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def build(*arguments: object, python: object = sys.executable) -> Run:
    began, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as log:
        command = psutil.Popen([str(python), *TSHEG[1:], "build", *map(str, arguments)], stdout=log, stderr=log)
        while True:
            peak = max(peak, _resident_bytes(command))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                status = command.wait(0.25)
                break
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
    return Run(time.monotonic() - began, peak / 1e9)


def spread(values: Sequence[float], unit: str) -> str:
    """The median, then the least and the greatest."""
    low, middle, high = (f"{float(f'{pick(values):.3g}'):,g}" for pick in (min, statistics.median, max))
    return f"{middle}{unit}" + (f" ({low} to {high})" if len(values) > 1 else "")


def ratio(over: Sequence[float], under: Sequence[float]) -> str:
    """Over every pairing of their rounds."""
    return spread([one / other for one in over for other in under], "x")


def show(name: str, *figures: str) -> None:
    print(f"{name:<26} {', '.join(figures)}", flush=True)
