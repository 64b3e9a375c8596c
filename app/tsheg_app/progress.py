"""Progress on standard error: a bar on a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 30


def say(message: str, stream: TextIO | None = None) -> None:
    """Control characters from a file or its name must not drive the terminal."""
    shown = "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else repr(c)[1:-1] for c in message)
    print(shown, file=stream or sys.stderr, flush=True)


class Stages:
    """Shows each stage as it runs, and keeps its time."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def run(self, name: str) -> Iterator[Callable[[int, int], None]]:
        began = last_line = time.monotonic()
        on_terminal = sys.stderr.isatty()
        columns = (SpinnerColumn(), f"{name:<14}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=not on_terminal) as bar:
            task = bar.add_task(name, total=None)

            def advance(done: int, total: int) -> None:
                nonlocal last_line
                bar.update(task, completed=done, total=total)
                if not on_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                    last_line = time.monotonic()
                    say(f"{name:<14} {done} of {total} done")

            yield advance
        self.seconds[name] = round(time.monotonic() - began, 2)
        say(f"{name:<14} {self.seconds[name]:7.1f} s")
