"""An input file as it was when it was found, and reading it only while it is still so."""

import builtins
import hashlib
import io
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from tsheg.errors import InputError, PassingError
from tsheg_pipelines.read.formats import source_name
from tsheg_pipelines.read.records import UnreadableError
from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.locations import folder_at, location, object_folder

SETTLED_NANOSECONDS = 2e9  # a file that changed more lately could change again within the same tick of its clock


class InputFile(NamedTuple):
    place: str  # an absolute path, or a URL
    source: str  # its name in the tables
    bytes: int
    version: str  # changes when the file is written to or replaced
    stamp: str = ""  # stands for its content, as far as the system can vouch for that
    fault: str = ""  # why it cannot be opened
    content: builtins.bytes | None = None  # if it was fetched ahead

    @property
    def path(self) -> Path:
        return location(self.place)

    @property
    def is_remote(self) -> bool:
        return not self.place.startswith("/")

    @contextmanager
    def opened(self) -> Iterator[IO[Any]]:
        """The open file itself is checked, so that no swap of names or links can pass another off as this one."""
        if self.fault:
            raise UnreadableError(self.fault)
        if self.content is not None:
            yield io.BytesIO(self.content)
            return
        try:
            with self._open() as file:
                yield file
                now = self._remote_version() if self.is_remote else _version(os.fstat(file.fileno()))
        except (PermissionError, FileNotFoundError) as error:
            raise InputError(f"{self.source}: {error.strerror or error}.") from error
        if now != self.version:
            raise PassingError(f"{self.source}: changed while it was being read. Build again.")

    def fetched(self) -> "InputFile":
        """A small object, in one request if its ETag is the MD5 of its bytes, as most are."""
        with suppress(PermissionError):
            content = folder_at(self.path.parent).read(self.path.name)
            digest = content is not None and hashlib.md5(content, usedforsecurity=False).hexdigest()
            if digest and (digest == self.version or self._remote_version() == self.version):
                return self._replace(content=content)
        return self  # opening it will say what is wrong

    def _remote_version(self) -> str | None:
        return entry.version if (entry := object_at(self.path)) else None

    def _open(self) -> Any:
        return folder_at(self.path.parent).open(self.path.name) if self.is_remote else open(self.place, "rb")  # noqa: PTH123


def _version(about: os.stat_result) -> str:
    """A tool can put the time of writing back, but not the time of change."""
    return f"{about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"


def local_file(path: str, working_folder: str = "") -> InputFile:
    place, source, about = os.path.join(working_folder, path), source_name(path), None  # noqa: PTH118
    with suppress(OSError):
        about = os.stat(path)  # noqa: PTH116
    if not about or not stat.S_ISREG(about.st_mode):
        return InputFile(place, source, 0, "", fault="it is a broken link, or not a regular file")
    if not os.access(path, os.R_OK):
        return InputFile(place, source, 0, "", fault="permission to read it is denied")
    version, is_settled = _version(about), time.time_ns() - about.st_ctime_ns > SETTLED_NANOSECONDS
    return InputFile(place, source, about.st_size, version, f"{about.st_dev} {about.st_ino} {version}" * is_settled)


def remote_file(url: str, entry: Entry) -> InputFile:
    return InputFile(url, url, entry.size, entry.version, entry.version)


def object_at(path: Path) -> Entry | None:
    return head.entry if (head := object_folder(path).head("")) else None
