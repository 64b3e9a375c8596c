"""Finished tasks, kept between runs. Builds, training and experiments all rerun and resume through this.

A cache entry is named by all that went into a task, and holds the shards that the task made. It is written as soon as
the task ends. One that is damaged, or whose blobs are, counts as missing, so the task is done again.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from pydantic import BaseModel

from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import key_of
from tsheg_schemas.storage.store import Blob, Shard, Store

_BLOB = re.compile(rb'"([0-9a-f]{64}-\d+\.\w+)"')


class CacheEntry(BaseModel, frozen=True):
    shards: list[Shard]

    @property
    def blobs(self) -> list[Blob]:
        return list({blob for shard in self.shards for blob in shard.blobs.values()})


def sealed(key: str, body: bytes) -> bytes:
    """With a first line that shows if it is damaged, or was written under another key."""
    return key_of([key.encode(), body]).encode() + b"\n" + body


def unsealed(key: str, content: bytes | None) -> bytes | None:
    body = (content or b"").partition(b"\n")[2]
    return body if content == sealed(key, body) else None


def entries_of(store: Store) -> Folder:
    return folder_at(store.folder / "cache")


def blobs_named(store: Store, entry: str) -> list[Blob]:
    return [blob.decode() for blob in _BLOB.findall(entries_of(store).read(entry) or b"")]


@dataclass(frozen=True)
class Cache:
    """The entries of one kind of task. `key` stands for what all its tasks share: code, settings and models."""

    store: Store
    name: str
    key: str

    @property
    def folder(self) -> str:
        return f"{self.name}/{self.key}"

    def file(self, task: str) -> str:
        return f"{self.folder}/{task}"

    def put(self, task: str, entry: CacheEntry) -> None:
        entries_of(self.store).write_scratch(self.file(task), sealed(self.file(task), entry.model_dump_json().encode()))

    def get(self, task: str) -> CacheEntry | None:
        entry = self.read(task)
        return entry if entry and all(self.store.blobs.each(self.store.holds, entry.blobs)) else None

    def kept(self, task: str, make: Callable[[], Shard]) -> Shard:
        """For a task that makes one shard: its entry, or else what `make` gives, which becomes its entry."""
        if not (entry := self.get(task)):
            self.put(task, entry := CacheEntry(shards=[make()]))
        return entry.shards[0]

    def was_used(self) -> bool:
        return self.key in entries_of(self.store).names(self.name)

    def read(self, task: str) -> CacheEntry | None:
        """Its blobs are not checked."""
        body = unsealed(self.file(task), entries_of(self.store).read(self.file(task)))
        return CacheEntry.model_validate_json(body) if body else None


def keep_only(store: Store, blobs: Collection[str]) -> None:
    """Delete every other blob, each entry that names one or names none, and whatever else lies in the store."""
    entries, folder = entries_of(store), folder_at(store.folder)
    for name in entries.files():
        named = blobs_named(store, name)
        if not named or any(blob not in blobs for blob in named):
            entries.remove(name)
    for blob in store.blobs.files().keys() - set(blobs):
        store.blobs.remove(blob)
    for name in set(folder.names()) - {"cache", "blobs"}:
        folder.remove(name)
