"""Files appear whole or not at all, so a task can be killed or run twice."""

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

_ROW_GROUP = 16_384
_UNIQUE = {"text", "metadata", "sentence_key"}  # a dictionary would only cost time


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it there if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_shard(table: pa.Table, path: Path) -> None:
    offsets = [f"{field.name}.list.element" for field in table.schema if field.type == pa.list_(pa.int32())]
    repeated = [f"{field.name}.list.element" for field in table.schema if field.type == pa.list_(pa.string())]
    repeated += [field.name for field in table.schema if field.type == pa.string() and field.name not in _UNIQUE]
    with atomically(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            row_group_size=_ROW_GROUP,
            use_dictionary=repeated,
            column_encoding=dict.fromkeys(offsets, "DELTA_BINARY_PACKED") or None,
            write_statistics=[name for name in table.column_names if name not in _UNIQUE],
        )


def read_shard(path: Path, columns: list[str] | None = None) -> pa.Table:
    # Each worker has one core, so the reader starts no threads of its own.
    with pq.ParquetFile(path) as file:
        return file.read(columns, use_threads=False)


def key_of(parts: Iterable[bytes]) -> str:
    """128 bits that stand for content."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.hexdigest()[:32]


def text_keys(texts: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    return pa.array([key_of([text]) for text in texts.cast(pa.binary()).to_pylist()], pa.string())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
