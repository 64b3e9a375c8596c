"""Blobs: files that are named by their content, and the records that name them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel

from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at, is_remote
from tsheg_schemas.storage.shards import ARROW, PARQUET, checksum, encode, encode_arrow, key_of, read_shard

Blob = str  # SHA-256, a hyphen, the size and a suffix


def checksum_of(blob: Blob) -> str:
    return blob[:64]


def size_of(blob: Blob) -> int:
    return int(blob[65:].partition(".")[0])


class Shard(BaseModel, frozen=True):
    """One piece of the work: its files by name, and what was counted in them."""

    blobs: dict[str, Blob] = {}
    counts: dict[str, dict[str, int]] = {}  # such as rejected records, under "reasons" and then by reason
    notes: list[str] = []

    def __or__(self, other: "Shard") -> "Shard":
        both = {kind: _added([self.counts[kind], other.counts[kind]]) for kind in other.counts if kind in self.counts}
        counts = self.counts | other.counts | both
        return Shard(blobs=self.blobs | other.blobs, counts=counts, notes=self.notes + other.notes)


def blobs_of(shards: Iterable[Shard], name: str) -> list[Blob]:
    return [shard.blobs[name] for shard in shards if name in shard.blobs]


def summed(shards: Iterable[Shard], kind: str) -> Counter[str]:
    return Counter(_added(shard.counts[kind] for shard in shards if kind in shard.counts))


def _added(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    """The driver does this many times for each shard, and a Counter is several times as slow."""
    total: dict[str, int] = {}
    for own in counts:
        for name, count in own.items():
            total[name] = total.get(name, 0) + count
    return total


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def blobs(self) -> Folder:
        return folder_at(self.folder / "blobs")

    def path(self, blob: Blob) -> Path:
        return self.folder / "blobs" / blob

    def read(self, blob: Blob, columns: list[str] | None = None) -> pa.Table:
        return read_shard(self.path(blob), columns)

    def content(self, blob: Blob) -> bytes:
        return self.blobs.read_range(blob, 0, size_of(blob))

    def fetched(self, blobs: list[Blob]) -> dict[Blob, bytes]:
        """Their bytes, asked for all at once. On a disk that would gain nothing, so there are none."""
        return dict(zip(blobs, self.blobs.each(self.content, blobs), strict=True)) if is_remote(self.folder) else {}

    def put(self, table: pa.Table) -> Blob:
        return self.put_bytes(encode(table))

    def put_work(self, table: pa.Table, suffix: str = PARQUET) -> Blob:
        """It does not wait for the disk, since a later run checks whatever it reuses."""
        return self._put(encode_arrow(table) if suffix == ARROW else encode(table), suffix, self.blobs.write_scratch)

    def put_bytes(self, content: bytes | memoryview, suffix: str = PARQUET) -> Blob:
        return self._put(content, suffix, self.blobs.write)

    def _put(self, content: bytes | memoryview, suffix: str, write: Callable[[str, bytes | memoryview], None]) -> Blob:
        blob = f"{hashlib.sha256(content).hexdigest()}-{len(content)}{suffix}"
        if is_remote(self.folder) or not self.holds(blob):  # builds share a file on a disk, so a sound one stays
            write(blob, content)
        return blob

    def put_file(self, file: Path) -> Blob:
        blob = f"{checksum(file)}-{file.stat().st_size}{file.suffix}"
        if not self.holds(blob):
            self.blobs.move_in(file, blob)
        return blob

    def put_files(self, folder: Path) -> dict[str, Blob]:
        return {file.name: self.put_file(file) for file in sorted(folder.iterdir())}

    def as_folder(self, shard: Shard) -> Path:
        """Its files under their own names, for code that wants them side by side."""
        folder = folder_at(self.folder / "folders" / key_of(blob.encode() for blob in shard.blobs.values()))
        for name, blob in shard.blobs.items():
            folder.remove(name)
            folder.share(self.path(blob), name)
        return folder.path

    def holds(self, blob: Blob) -> bool:
        """Whether it is there, and undamaged."""
        return self.blobs.checksum(blob) == checksum_of(blob)
