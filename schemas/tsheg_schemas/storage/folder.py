"""A folder, wherever it lies. `locations.folder_at` gives the right kind for a path.

A file appears whole or not at all, so a task can be killed or run twice. Only absence is an answer: every other fault
is raised, because a timeout taken for a missing file would have good work deleted.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Fence = Callable[[], None]  # raises if the lock is no longer held
ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)
REQUESTS_AT_ONCE = 32
Item = TypeVar("Item")
Result = TypeVar("Result")


class Entry(NamedTuple):
    size: int
    version: str  # changes when the file is written to


@dataclass(frozen=True)
class Folder(ABC):
    """Names are paths from the folder, and the empty name is the folder itself."""

    path: Path

    @property
    def filesystem(self) -> Any:
        """The fsspec file system that a library needs to reach these files, if it needs one."""
        return None

    def open_for_arrow(self, name: str) -> Any:
        return self.open(name)

    def read(self, name: str) -> bytes | None:
        with suppress(*ABSENT), self.open(name) as file:
            return bytes(file.read())
        return None

    def read_range(self, name: str, start: int, end: int) -> bytes:
        with self.open(name) as file:
            file.seek(start)
            return bytes(file.read(end - start))

    def write_scratch(self, name: str, content: bytes | memoryview) -> None:
        """`write`, without waiting for the disk, for a file that is made again if a power cut damages it."""
        self.write(name, content)

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """For a function that asks for files here. Several run at once where an answer takes time."""
        if isinstance(self.path, Path) or len(items) < 2:
            return list(map(function, items))
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
            return list(threads.map(function, items))

    def checksum(self, name: str) -> str | None:
        """SHA-256, which the place may know without a reading."""
        return self.digest(name)

    def digest(self, name: str) -> str | None:
        """SHA-256 of the bytes as they are read now."""
        with suppress(*ABSENT), self.open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def holds(self, name: str) -> bool:
        return self.size(name) is not None

    @abstractmethod
    def open(self, name: str) -> Any:
        """For reading."""

    @abstractmethod
    def size(self, name: str) -> int | None: ...

    @abstractmethod
    def names(self, below: str = "") -> list[str]:
        """Files and folders one level down, in order."""

    @abstractmethod
    def files(self, below: str = "") -> dict[str, Entry]:
        """Files at any depth, by their paths from `below`."""

    @abstractmethod
    def write(self, name: str, content: bytes | memoryview) -> None: ...

    @abstractmethod
    def move_in(self, file: Path, name: str) -> None:
        """Take a file from a disk. The caller has no more use for it."""

    @abstractmethod
    def share(self, source: Path, name: str) -> None:
        """Give a file that lies in the same kind of place a further name, as cheaply as the place allows."""

    @abstractmethod
    def remove(self, name: str = "") -> None:
        """A file, or a folder with all that it holds."""

    @abstractmethod
    def local_scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder on a disk, as near as can be."""

    @abstractmethod
    def staging(self, name: str, scratch: Path) -> Path:
        """Where to put together a folder that `settle` then makes `name`."""

    @abstractmethod
    def settle(self, staged: Path, name: str) -> None: ...

    def can_link(self, name: str) -> bool:
        """Whether `link` would replace nothing but a link."""
        return True

    @abstractmethod
    def link(self, name: str, target: str) -> None:
        """Point a symbolic link anew in one step, where there are such things."""

    @abstractmethod
    def lock(self, name: str, busy: str) -> AbstractContextManager[Fence]:
        """Keep other writers out. `busy` is the message for a lock that another holds. A dead holder's frees itself."""

    @abstractmethod
    def is_locked(self, name: str) -> bool: ...
