"""One build. Its files are found through its manifest and checked, so no reader takes a part for the whole."""

import json
import re
import secrets
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from tsheg.errors import DamagedError, InputError, OutputError
from tsheg_schemas.manifest import FORMAT_VERSION, Manifest
from tsheg_schemas.storage.folder import Entry, Folder
from tsheg_schemas.storage.locations import folder_at, write_whole

BUILD_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]+")
MANIFEST = "manifest.json"
_FIRST_ID_LENGTH = 24
_MEND = "Run the same tsheg build again to mend it, or roll back."
_THREADS = 4
Depth = Literal["size", "checksum", "bytes"]  # the last takes no checksum on trust
Each = Callable[[list[Any], Callable[[Any], bool]], list[bool]]


def new_build_id(now: datetime) -> str:
    """Ids sort by time."""
    return f"{now:%Y%m%dT%H%M%SZ}-{now.microsecond:05x}{secrets.token_hex(1)}"


def first_id(build_id: str) -> str:
    """Without the count that `tsheg forget` adds when it revises a build."""
    return build_id[:_FIRST_ID_LENGTH]


def revised_id(build_id: str) -> str:
    return f"{first_id(build_id)}{int(build_id[_FIRST_ID_LENGTH:] or '0', 16) + 1:04x}"


@dataclass(frozen=True)
class Build:
    folder: Path
    draft: Manifest | None = field(default=None, compare=False)  # of a build still being put together, or just checked

    def manifest(self) -> Manifest:
        if self.draft:
            return self.draft
        manifest = _parsed(self.folder / MANIFEST, folder_at(self.folder).read(MANIFEST) or b"")
        return manifest.model_copy(update={name: copy(value) for name, value in manifest})

    def write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.folder / MANIFEST, (manifest.model_dump_json(indent=2) + "\n").encode())

    def names(self, table: str) -> list[str]:
        """A shard of `sentences` is read with the shard of `documents` that has its name, so both are checked."""
        manifest, tables = self.manifest(), {table, "documents"} if table == "sentences" else {table}
        self._check(manifest, names := sorted(name for name in manifest.checksums if name.partition("/")[0] in tables))
        return [name for name in names if name.startswith(f"{table}/")]

    def shards(self, table: str) -> list[Path]:
        return [self.folder / name for name in self.names(table)]

    def file(self, name: str) -> Path:
        return self.files([name])[0]

    def files(self, names: list[str]) -> list[Path]:
        if absent := set(names) - (manifest := self.manifest()).checksums.keys():
            raise InputError(f"{self.folder}: this build has no {min(absent)}.")
        self._check(manifest, names)
        return [self.folder / name for name in names]

    def checked(self, each: Each | None = None) -> "Build | None":
        """If it is whole, the build, to be read with no further check. `each` can spread the checking over workers."""
        with suppress(DamagedError):
            manifest = self.manifest()
            files = [(name, manifest.sizes[name], checksum) for name, checksum in manifest.checksums.items()]
            if all(each(files, partial(_is_sound, folder_at(self.folder)))) if each else self.is_whole():
                return Build(self.folder, manifest)
        return None

    def damage(self, depth: Depth = "checksum") -> dict[str, str]:
        """What is wrong with each file that is not as it was published."""
        try:
            manifest = self.manifest()
        except DamagedError:
            return {MANIFEST: "missing or damaged"}
        return self._faults(manifest, manifest.checksums, depth)

    def is_whole(self) -> bool:
        return not self.damage()

    def _check(self, manifest: Manifest, names: list[str]) -> None:
        if self.draft:
            return
        for name, fault in self._faults(manifest, names).items():
            raise DamagedError(f"{self.folder / name}: {fault}. {_MEND}")

    def _faults(self, manifest: Manifest, names: Collection[str], depth: Depth = "checksum") -> dict[str, str]:
        folder = folder_at(self.folder)
        found = folder.files()

        def fault(name: str) -> str | None:
            if not (entry := found.get(name)):
                return "missing"
            if entry.size != manifest.sizes[name]:
                return f"has {entry.size:,} bytes, and should have {manifest.sizes[name]:,}"
            if depth == "size":
                return None
            checksum = folder.digest(name) if depth == "bytes" else _checksum(self.folder, name, entry)
            return None if checksum == manifest.checksums[name] else "has changed since it was published"

        with ThreadPoolExecutor(_THREADS) as threads:
            return {name: cause for name, cause in zip(names, threads.map(fault, names), strict=True) if cause}


@lru_cache(maxsize=2)
def _parsed(file: Path, content: bytes) -> Manifest:
    """A run asks for one many times, and it lists every input file."""
    try:
        fields = json.loads(content)
        if isinstance(version := fields["format_version"], int) and version > FORMAT_VERSION:
            raise OutputError(f"{file}: format_version {version} is unknown to this release. Upgrade tsheg.")
        manifest = Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"{file}: missing or damaged. {_MEND}") from error
    if manifest.checksums.keys() != manifest.sizes.keys():
        raise DamagedError(f"{file}: its lists of files disagree. {_MEND}")
    return manifest


def _is_sound(folder: Folder, file: tuple[str, int, str]) -> bool:
    name, size, checksum = file
    return folder.size(name) == size and folder.checksum(name) == checksum


@lru_cache(maxsize=1 << 18)
def _checksum(folder: Path, name: str, entry: Entry) -> str | None:
    """A server asks again and again, and reads a file only when `entry` has changed."""
    return folder_at(folder).checksum(name)
