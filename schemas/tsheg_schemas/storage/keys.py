"""The keys under which finished work is stored.

All work is keyed by the whole installation: every file of tsheg, and the version of every library. An upgrade then
does everything again, which is rare, and no change to the code can leave stale rows behind.
"""

import hashlib
import os
import pickle
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import psutil
import pyarrow as pa

from tsheg_schemas.storage.shards import encode, key_of

PACKAGES = ("tsheg", "tsheg_schemas", "tsheg_pipelines", "tsheg_workers", "tsheg_app")
_COMPILED = ("__pycache__", "precompiled")  # these follow from the other files
_CLOCK_ERROR = 2  # seconds by which the system may be wrong about when a process started


class ByContent:
    """For a pickler whose output is only hashed: equal sets and equal tables then give equal bytes."""

    def persistent_id(self, value: object) -> object:
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        return bytes(encode(value)) if isinstance(value, pa.Table) else None


class _Pickler(ByContent, pickle.Pickler):
    pass


def key_for(*values: object) -> str:
    """The same for equal values, in any process. A function stands for its name."""
    digest = hashlib.sha256()
    pickler = _Pickler(SimpleNamespace(write=digest.update), protocol=4)
    pickler.fast = True  # or the bytes would tell whether two equal values are one object
    pickler.dump(values)
    return digest.hexdigest()[:32]


def work_key(*values: object) -> str:
    """Names what this installation makes of the values."""
    return key_for(_installation(), *values)


@cache
def _installation() -> str:
    started = psutil.Process().create_time() + _CLOCK_ERROR
    # A process that is older than its files may still run what they held before, so its work serves no other.
    outdated = any(started < file.stat().st_mtime < time.time() for file in installed_files())
    return key_for(source_key(), library_versions(), outdated and secrets.token_hex(16))


def package_folders() -> list[Path]:
    return [Path(spec.origin).parent for spec in map(find_spec, PACKAGES) if spec and spec.origin]


def installed_files() -> Iterator[Path]:
    """tsheg's code, data and shipped models."""
    for package in package_folders():
        for folder, folders, names in os.walk(package):
            folders[:] = sorted(set(folders).difference(_COMPILED))
            yield from (Path(folder, name) for name in sorted(names))


def library_versions() -> list[str]:
    """Python's, and the names of the installed libraries' records, which hold theirs."""
    versions = {sys.version}
    for folder in map(Path, sys.path):
        if not (folder.parent / "__init__.py").exists():  # Ray adds its own copies of some, once it is imported
            with suppress(OSError):
                versions.update(name for name in os.listdir(folder) if name.endswith("-info"))  # noqa: PTH208
    return sorted(versions)


@cache
def source_key() -> str:
    """Tells whether two machines have the same tsheg."""
    return key_of(file.read_bytes() for file in installed_files())


def source_probe() -> Callable[[], str | None]:
    """A function that gives a worker's `source_key`. It is sent by value, so it also runs where tsheg is missing."""

    def their_source() -> str | None:
        try:
            from tsheg_schemas.storage.keys import source_key as theirs
        except ImportError:
            return None
        return theirs()

    return their_source
