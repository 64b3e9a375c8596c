"""Progress on standard error, as a bar on a terminal and plain lines anywhere else; results on standard output."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

_SECONDS_BETWEEN_LINES = 30
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Control characters from a file or its name must not drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(message: str, stream: TextIO | None = None) -> None:
    print(printable(message), file=stream or sys.stderr, flush=True)


def answer(facts: object, lines: Iterable[str], as_json: bool) -> None:
    for line in json.dumps(facts, indent=2).split("\n") if as_json else lines:
        say(line, sys.stdout)


class Stages:
    """Shows each stage as it runs, and keeps its time. `listener` hears its name, its tasks done, and all its tasks."""

    def __init__(self, listener: Callable[[str, int, int], None] = lambda name, done, total: None) -> None:
        self.seconds: dict[str, float] = {}
        self.planned: list[str] = []  # a build's stages, in the order in which they are shown
        self._listener = listener

    @contextmanager
    def run(self, *names: str, shares: Mapping[str, float] | None = None) -> Iterator[Callable[[int, int], None]]:
        """Stages that run together go by the first one's name, and divide the time by their `shares` at the end."""
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

        name = names[0]
        began = last_line = time.monotonic()
        on_terminal = sys.stderr.isatty()
        columns = (SpinnerColumn(), f"{name:<14}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=not on_terminal) as bar:
            task = bar.add_task(name, total=None)

            def advance(done: int, total: int) -> None:
                nonlocal last_line
                bar.update(task, completed=done, total=total or None)
                self._listener(name, done, total)
                if not on_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                    last_line = time.monotonic()
                    say(f"{name:<14} {done} of {total} done")

            advance(0, 0)
            yield advance
        seconds, weights = time.monotonic() - began, {name: (shares or {}).get(name) or 1 for name in names}
        for name, weight in weights.items():
            self.seconds[name] = round(seconds * weight / sum(weights.values()), 2)
            say(f"{name:<14} {self.seconds[name]:7.1f} s")
