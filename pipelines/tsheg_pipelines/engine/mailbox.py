"""How results get back from any Beam runner: those of each batch as a small numbered file.

So a task may run twice, a task that never ran is noticed, and progress can be counted.
"""

import json
import time
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pydantic_core import to_jsonable_python

from tsheg import errors
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.shards import decode, encode

Numbered = tuple[int, Any]

_TABLE = "\0table"
_REST = 10  # times as long as a listing took, before the next


@dataclass(frozen=True)
class Mailbox:
    folder: Folder

    def open(self) -> None:
        self.folder.jot("open", b"")  # it goes when a task fails or the run ends, and so stops the tasks still queued

    @property
    def wants_work(self) -> bool:
        return self.folder.read("open") is not None

    def post(self, numbered: Numbered) -> None:
        self.folder.write(str(numbered[0]), json.dumps(numbered[1], default=_plain).encode())

    def fail(self, error: errors.TshegError) -> None:
        self.folder.write("failure", json.dumps([type(error).__name__, str(error)]).encode())
        self.folder.remove("open")


class Collector:
    """It reads results while other tasks run, so that few are left when the last one ends."""

    def __init__(self, mailbox: Mailbox, count: int) -> None:
        self._folder, self._count, self._rests_until = mailbox.folder, count, 0.0
        self._results: dict[str, Any] = {}

    def so_far(self) -> int:
        if time.monotonic() >= self._rests_until:
            self._collect()
        return len(self._results)

    def all(self) -> list[Any]:
        self._collect()
        if failure := self._results.get("failure"):
            raise getattr(errors, failure[0], errors.TshegError)(failure[1])
        if missing := self._count - len(self._results):
            raise errors.PassingError(f"{missing} tasks left no result. Do all workers see {self._folder.path.parent}?")
        return [self._results[str(number)] for number in range(self._count)]

    def _collect(self) -> None:
        began, names = time.monotonic(), self._folder.names()
        self._rests_until = began + _REST * (time.monotonic() - began)
        new = [name for name in names if (name.isdigit() or name == "failure") and name not in self._results]
        for name, content in zip(new, self._folder.each(self._folder.read, new), strict=True):
            if content:
                self._results[name] = json.loads(content, object_hook=_table if b"\\u0000table" in content else None)


def _plain(value: Any) -> Any:
    return {_TABLE: b64encode(encode(value)).decode()} if isinstance(value, pa.Table) else to_jsonable_python(value)


def _table(fields: dict[str, Any]) -> Any:
    return decode(b64decode(fields[_TABLE])) if _TABLE in fields else fields
