"""Folders in an object store, and their lock. fsspec's `isfile`, `isdir` and `rm` hide faults, so none is used."""

import errno
import hashlib
import io
import json
import os
import secrets
import tempfile
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from tsheg.errors import PassingError
from tsheg.folders import scratch_folder
from tsheg_schemas.faults import explained
from tsheg_schemas.storage.disk import DiskFolder
from tsheg_schemas.storage.folder import Entry, Fence, Folder

Metadata = dict[str, str]
LEASE_SECONDS = 60
_BLOCK = 1 << 22


class Head(NamedTuple):
    entry: Entry
    metadata: Metadata
    tag: str  # what a conditional write names
    age: float  # seconds since it was written, by the server's clock


class ObjectFolder(Folder):
    metadata_keyword = "metadata"  # as its client spells it

    @property
    def filesystem(self) -> Any:
        return cast(Any, self.path).fs

    def key(self, name: str = "") -> str:
        """With its bucket."""
        return str(cast(Any, self.path / name).path).rstrip("/")

    def address(self, name: str = "") -> tuple[str, str]:
        bucket, _, key = self.key(name).partition("/")
        return bucket, key

    def head(self, name: str) -> Head | None:
        with suppress(FileNotFoundError):
            return self._head(name) if self.address(name)[1] else None
        return None

    def open(self, name: str) -> Any:
        with _faults_named(self.path / name):
            if not (head := self.head(name)):
                raise FileNotFoundError(errno.ENOENT, "No such object", str(self.path / name))
        return io.BufferedReader(_Download(self, name, head.entry.size))

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), _faults_named(self.path / name):
            return self._get(name)
        return None

    def read_range(self, name: str, start: int, end: int) -> bytes:
        with _faults_named(self.path / name):
            return self._get(name, start=start, end=end) if start < end else b""

    def _get(self, name: str, **extent: int) -> bytes:
        """The bytes as they are stored, which a listing counts. A `Content-Encoding` must not be undone."""
        return bytes(self.filesystem.cat_file(self.key(name), **extent))

    def checksum(self, name: str) -> str | None:
        """The server guards an object's bytes, and whoever writes over it drops the checksum that tsheg noted."""
        return (head.metadata.get("sha256") or self.digest(name)) if (head := self.head(name)) else None

    def size(self, name: str) -> int | None:
        return head.entry.size if (head := self.head(name)) else None

    def names(self, below: str = "") -> list[str]:
        top = f"{self.key(below)}/"
        with suppress(FileNotFoundError):
            return sorted({key.removeprefix(top).rstrip("/") for key in self._level(top) if key.startswith(top)} - {""})
        return []

    def names_starting(self, below: str, prefix: str) -> list[str]:
        """In a folder that holds only files."""
        return [key.rpartition("/")[2] for key in self.filesystem.find(self.key(below), prefix=prefix)]

    def _level(self, top: str) -> list[str]:
        return list(self.filesystem.ls(top, detail=False))

    def files(self, below: str = "") -> dict[str, Entry]:
        top = f"{self.key(below)}/"
        found = self._found(below).items()
        return {key.removeprefix(top): entry for key, entry in found if key.startswith(top) and not key.endswith("/")}

    def _found(self, name: str) -> dict[str, Entry]:
        with suppress(FileNotFoundError):
            return self._objects(name)
        return {}

    def write(self, name: str, content: bytes | memoryview) -> None:
        self._put(name, bytes(content), {"sha256": hashlib.sha256(content).hexdigest()})

    def move_in(self, file: Path, name: str) -> None:
        self._put(name, file, {"sha256": str(DiskFolder(file.parent).digest(file.name))})

    def _put(self, name: str, content: bytes | Path, metadata: Metadata) -> None:
        if isinstance(content, Path):
            self.filesystem.put_file(str(content), self.key(name), **{self.metadata_keyword: metadata})
        else:
            self.filesystem.pipe_file(self.key(name), content, **{self.metadata_keyword: metadata})

    def share(self, source: Path, name: str) -> None:
        self.filesystem.cp_file(type(self)(source).key(), self.key(name))

    def remove(self, name: str = "") -> None:
        self._delete(list(self._found(name)))

    def _delete(self, keys: list[str]) -> None:
        def delete(key: str) -> None:
            with suppress(FileNotFoundError):
                self.filesystem.rm_file(key)

        self.each(delete, keys)

    def local_scratch(self) -> AbstractContextManager[Path]:
        return scratch_folder(Path(tempfile.gettempdir()))

    def staging(self, name: str, scratch: Path) -> Path:
        """Objects cannot be renamed, so a folder grows in its own place."""
        return self.path / name

    def settle(self, staged: Path, name: str) -> None:
        """It is in its place already."""

    def link(self, name: str, target: str) -> None:
        """There are no links."""

    def lock(self, name: str, busy: str) -> AbstractContextManager[Fence]:
        return Lease(self, name).held(busy)

    def is_locked(self, name: str) -> bool:
        return Lease(self, name).look().alive

    @abstractmethod
    def write_if(self, name: str, content: bytes, tag: str | None) -> str | None:
        """Write only over the object with this tag, or else only where there is none. Return its new tag, if so."""

    @abstractmethod
    def _head(self, name: str) -> Head: ...

    @abstractmethod
    def _objects(self, name: str) -> dict[str, Entry]:
        """By their keys: the object of this name, or those below it."""


@contextmanager
def _faults_named(url: Path) -> Iterator[None]:
    """Decompressors and parsers report damage as OSError, so a fault of the network is raised as something else."""
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:
        if not (known := explained(error)):
            raise
        raise type(known)(f"{url}: {known}") from error


class _Download(io.RawIOBase):
    """An object as a file, fetched a block at a time."""

    def __init__(self, folder: ObjectFolder, name: str, size: int) -> None:
        self.name, self._fetch, self._size = str(folder.path / name), partial(folder.read_range, name), size
        self._position, self._block_start, self._block = 0, 0, b""

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            end = min(self._position + max(len(buffer), _BLOCK), self._size)
            if len(block := self._fetch(self._position, end)) != end - self._position:
                raise PassingError(f"{self.name}: the server sent other bytes than it listed. Build again.")
            self._block_start, self._block = self._position, block
        piece = memoryview(self._block)[self._position - self._block_start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError(errno.EINVAL, "Seek before the start of the object")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class Holder(NamedTuple):
    tag: str | None
    alive: bool
    token: str | None


def _process_space() -> str:
    """Names the set of processes among which an id means the same."""
    with suppress(OSError):
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    return secrets.token_hex(8)


class Lease:
    """A lock in a store: an object that its holder keeps rewriting. It lapses within a minute of the holder's death.

    Every write is conditional, so only one of two rivals wins.
    """

    def __init__(self, folder: ObjectFolder, name: str) -> None:
        self._folder, self._name, self._url = folder, name, folder.path / name
        self._tag: str | None = None
        self._token, self._writing = secrets.token_hex(8), threading.Lock()

    def look(self) -> Holder:
        """Only the server's clock is read. The tag is read first, so it is never newer than what is said of it."""
        if not (head := self._folder.head(self._name)) or (content := self._folder.read(self._name)) is None:
            return Holder(None, False, None)
        try:
            holder = json.loads(content)
        except ValueError:  # a copy of a folder on a disk has an empty marker
            return Holder(head.tag, False, None)
        dead = holder["pid"] is None or (
            holder["space"] == _process_space() and not Path(f"/proc/{holder['pid']}").exists()
        )
        return Holder(head.tag, not dead and head.age < LEASE_SECONDS, holder.get("token"))

    def _put(self, pid: int | None) -> bool:
        body = {"space": _process_space(), "pid": pid, "token": self._token, "nonce": secrets.token_hex(8)}
        tag = self._folder.write_if(self._name, json.dumps(body).encode(), self._tag)
        self._tag = tag or self._tag
        return bool(tag)

    def _write(self, pid: int | None) -> bool:
        """A write whose answer was lost has moved the tag, so a refusal may be this holder's own doing."""
        with self._writing:
            while not self._put(pid):
                if (holder := self.look()).token != self._token:
                    return False
                if holder.tag == self._tag:
                    raise PassingError(f"{self._url}: the server would not renew the lock.")
                self._tag = holder.tag
        return True

    def _renew(self) -> None:
        if not self._write(os.getpid()):
            raise PassingError(f"{self._url}: another run took the lock while this one was stalled.")

    def _keep(self, released: threading.Event) -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # the fence finds out
                self._renew()

    @contextmanager
    def held(self, busy: str) -> Iterator[Fence]:
        self._tag, alive, _ = self.look()
        if alive or not self._write(os.getpid()):
            raise PassingError(busy)
        released = threading.Event()
        keeper = threading.Thread(target=self._keep, args=(released,), daemon=True)
        keeper.start()
        try:
            yield self._renew
        finally:
            released.set()
            keeper.join()
            with suppress(Exception):  # then it runs out by itself
                self._write(None)
