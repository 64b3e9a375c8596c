"""Tables as Parquet or as Arrow files, and keys that stand for content."""

import errno
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tsheg_schemas.storage.locations import folder_at, is_remote, write_whole

PARQUET, ARROW = ".parquet", ".arrow"
CODED_STRINGS = pa.list_(pa.dictionary(pa.int32(), pa.string()))

_ROW_GROUP = 16_384
_UNIQUE = {"text", "translation", "metadata", "url", "title"}  # a dictionary would only cost time
_HASHES = (pa.uint32(), pa.uint64())  # which do not compress


def _leaves(name: str, kind: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    if pa.types.is_list(kind):
        yield from _leaves(f"{name}.list.element", kind.value_type)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{name}.{field.name}", field.type)
    else:
        yield name, kind.value_type if pa.types.is_dictionary(kind) else kind


def encode(table: pa.Table, row_group: int = _ROW_GROUP) -> memoryview:
    """The same rows give the same bytes, however the table was put together."""
    leaves = dict(leaf for field in table.schema for leaf in _leaves(field.name, field.type))
    offsets = [name for name, kind in leaves.items() if kind == pa.int32()]
    sink = pa.BufferOutputStream()
    pq.write_table(
        table.combine_chunks(),
        sink,
        compression={name: "none" if kind in _HASHES else "zstd" for name, kind in leaves.items()},
        row_group_size=row_group,
        use_dictionary=[name for name, kind in leaves.items() if kind == pa.string() and name not in _UNIQUE],
        column_encoding=dict.fromkeys(offsets, "DELTA_BINARY_PACKED"),
        write_statistics=[name for name in table.column_names if name not in _UNIQUE],
        store_schema=CODED_STRINGS not in table.schema.types,  # readers are to get plain strings
    )
    return memoryview(sink.getvalue())


def encode_arrow(table: pa.Table) -> memoryview:
    """Lists of strings are stored, and read back, as `CODED_STRINGS`. Parquet need not hash those again."""
    columns = [_coded(column) if column.type == pa.list_(pa.string()) else column for column in table.columns]
    table, sink = pa.table(columns, table.column_names).combine_chunks(), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(sink, table.schema, options=options) as file:
        file.write_table(table)
    return memoryview(sink.getvalue())


def _coded(lists: pa.ChunkedArray) -> pa.ListArray:
    import pyarrow.compute as pc  # which a rerun with nothing changed does without

    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0))).astype(np.int32)
    values = pc.list_flatten(lists).dictionary_encode().combine_chunks()
    return pa.ListArray.from_arrays(offsets, values, mask=lists.is_null().combine_chunks())


def write_shard(table: pa.Table, path: Path) -> None:
    write_whole(path, encode(table))


@contextmanager
def open_shard(path: Path, **options: object) -> Iterator[pq.ParquetFile]:
    with folder_at(path.parent).open_for_arrow(path.name) as file:
        yield pq.ParquetFile(file, **options)


def read_shard(path: Path, columns: list[str] | None = None) -> pa.Table:
    """An object is fetched whole, since each range would cost a request."""
    if not is_remote(path) and path.suffix != ARROW:
        with open_shard(path) as file:
            return file.read(columns, use_threads=False)  # each worker has one core
    if (content := folder_at(path.parent).read(path.name)) is None:
        raise FileNotFoundError(errno.ENOENT, "No such object", str(path))
    return decode(content, columns)


def decode(content: bytes, columns: list[str] | None = None) -> pa.Table:
    if not content.startswith(b"ARROW1"):
        return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
    names = pa.ipc.open_file(content).schema.names
    fields = [names.index(name) for name in columns or names]
    options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
    return pa.ipc.open_file(content, options=options).read_all().select(columns or names)


def column_names(path: Path) -> list[str]:
    with folder_at(path.parent).open_for_arrow(path.name) as file:
        return list((pa.ipc.open_file(file).schema if path.suffix == ARROW else pq.read_schema(file)).names)


def key_of(parts: Iterable[bytes | memoryview]) -> str:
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
