"""Folders on a disk."""

import errno
import fcntl
import os
import shutil
import stat
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from tsheg.errors import PassingError
from tsheg_schemas.storage.folder import ABSENT, Entry, Fence, Folder

PARTIAL = ".partial"  # ends the name of a file that is being written


@contextmanager
def atomically(path: Path, durably: bool = True) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it there if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _beside(path)
    try:
        yield scratch
        if durably:
            _sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class DiskFolder(Folder):
    def open(self, name: str) -> Any:
        return (self.path / name).open("rb")

    def open_for_arrow(self, name: str) -> Any:
        """Arrow reads its own files without the GIL."""
        import pyarrow as pa

        return pa.OSFile(str(self.path / name))

    def checksum(self, name: str) -> str | None:
        """A blob and the builds' links to it are one file, which is read once until it changes."""
        with suppress(*ABSENT):
            return _digest(_File(_version((self.path / name).stat()), self, name))
        return None

    def size(self, name: str) -> int | None:
        with suppress(*ABSENT):
            about = (self.path / name).stat()
            return about.st_size if stat.S_ISREG(about.st_mode) else None
        return None

    def names(self, below: str = "") -> list[str]:
        with suppress(*ABSENT):
            return sorted(os.listdir(self.path / below))  # noqa: PTH208, which is five times as slow
        return []

    def files(self, below: str = "") -> dict[str, Entry]:
        found, top = {}, self.path / below
        for parent, _, names in os.walk(top, onerror=_raise_unless_raced):
            for path in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):  # a writer may have renamed it since
                    about = path.stat()
                    found[path.relative_to(top).as_posix()] = Entry(about.st_size, _version(about))
        return found

    def write(self, name: str, content: bytes | memoryview) -> None:
        with atomically(self.path / name) as scratch:
            scratch.write_bytes(content)

    def write_scratch(self, name: str, content: bytes | memoryview) -> None:
        with atomically(self.path / name, durably=False) as scratch:
            scratch.write_bytes(content)

    def move_in(self, file: Path, name: str) -> None:
        with atomically(self.path / name) as scratch:
            shutil.move(file, scratch)

    def share(self, source: Path, name: str) -> None:
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        _sync(source)  # it may have been written as scratch
        try:
            (link := _beside(target)).hardlink_to(source)
            link.replace(target)
            link.unlink(missing_ok=True)  # it stays if the two were one file already
        except OSError:
            with atomically(target) as scratch:
                shutil.copyfile(source, scratch)

    def remove(self, name: str = "") -> None:
        path = self.path / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, onerror=lambda _, where, info: _raise_unless_raced(info[1], where))
        else:
            path.unlink(missing_ok=True)

    @contextmanager
    def local_scratch(self) -> Iterator[Path]:
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def staging(self, name: str, scratch: Path) -> Path:
        return scratch / name

    def settle(self, staged: Path, name: str) -> None:
        target = self.path / name
        target.parent.mkdir(exist_ok=True)
        for folder in (staged, *(path for path in staged.iterdir() if path.is_dir())):
            _sync(folder)
        staged.rename(target)
        _sync(target.parent)

    def can_link(self, name: str) -> bool:
        return (self.path / name).is_symlink() or not (self.path / name).exists()

    def link(self, name: str, target: str) -> None:
        with suppress(PermissionError, NotImplementedError):  # some file systems have no links
            (scratch := _beside(self.path / name)).symlink_to(target)
            scratch.replace(self.path / name)
        _sync(self.path)

    @contextmanager
    def lock(self, name: str, busy: str) -> Iterator[Fence]:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / name).open("ab") as file:
            for _ in range(10):  # `is_locked` takes it for an instant
                if _try_lock(file.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(0.05)
            else:
                raise PassingError(busy)
            yield lambda: None

    def is_locked(self, name: str) -> bool:
        with suppress(FileNotFoundError), (self.path / name).open("rb") as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)
        return False


@dataclass(frozen=True)
class _File:
    version: str
    folder: Folder = field(compare=False)
    name: str = field(compare=False)


@lru_cache(maxsize=1 << 12)
def _digest(file: _File) -> str | None:
    return file.folder.digest(file.name)


def _version(about: os.stat_result) -> str:
    """A tool can put the time of writing back, but not the time of change."""
    return f"{about.st_dev} {about.st_ino} {about.st_size} {about.st_ctime_ns}"


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")


def _raise_unless_raced(error: Any, where: str | None = None) -> None:
    """A task that is being stopped may still add or rename a file."""
    if not isinstance(error, ABSENT) and error.errno != errno.ENOTEMPTY:
        error.filename = where or error.filename  # rmtree's own has only the last part
        raise error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
