"""Tables as Parquet or as Arrow files, and keys that stand for content."""

import errno
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tsheg.shapes import CODED_STRINGS
from tsheg_schemas.storage.locations import folder_at, is_remote, write_whole

PARQUET, ARROW = ".parquet", ".arrow"

_ARROW_MAGIC = b"ARROW1"
_ROW_GROUP = 16_384
_UNIQUE = {"text", "translation", "metadata", "url", "title"}  # a dictionary would only cost time
_OFFSETS = pa.list_(pa.int32())
_LONG_STEPS = b"long steps"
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
    """For stored work. It is a third larger than Parquet, and twice as quick to write and to read."""
    fields, columns = zip(*map(_packed, table.schema, table.columns), strict=True)
    table, sink = pa.table(list(columns), pa.schema(fields)).combine_chunks(), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(sink, table.schema, options=options) as file:
        file.write_table(table)
    return memoryview(sink.getvalue())


def _packed(field: pa.Field, column: pa.ChunkedArray) -> tuple[pa.Field, pa.Array | pa.ChunkedArray]:
    """Offsets go as the step from each to the next, in a byte. The field lists the few steps that need more."""
    from tsheg.columns import as_coded  # a rerun with nothing changed loads no kernels

    if field.type == CODED_STRINGS:
        return field, as_coded(column)
    if field.type != _OFFSETS or not field.name.startswith("token_") or column.null_count:
        return field, column
    lists = column.combine_chunks()
    offsets, steps = lists.offsets.to_numpy(), np.diff(lists.flatten().to_numpy(), prepend=np.int32(0))
    long = np.flatnonzero((short := steps.astype(np.int8)) != steps)
    lists = pa.ListArray.from_arrays(offsets - offsets[0], short)
    return pa.field(field.name, lists.type, metadata={_LONG_STEPS: np.append(long, steps[long]).tobytes()}), lists


def _unpacked(field: pa.Field, column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if _LONG_STEPS not in (field.metadata or ()):
        return column
    lists, (long, sizes) = column.combine_chunks(), np.frombuffer(field.metadata[_LONG_STEPS], np.int64).reshape(2, -1)
    steps = lists.flatten().to_numpy().astype(np.int32)
    steps[long] = sizes
    return pa.ListArray.from_arrays(lists.offsets, np.cumsum(steps, out=steps))


def write_shard(table: pa.Table, path: Path) -> None:
    write_whole(path, encode(table))


@contextmanager
def open_shard(path: Path, **options: object) -> Iterator[pq.ParquetFile]:
    with folder_at(path.parent).open_for_arrow(path.name) as file:
        yield pq.ParquetFile(file, **options)


def read_shard(path: Path, columns: list[str] | None = None) -> pa.Table:
    """An object is fetched whole, since each range would cost a request."""
    if not is_remote(path):
        with folder_at(path.parent).open_for_arrow(path.name) as file:
            return _read(file, columns)
    if (content := folder_at(path.parent).read(path.name)) is None:
        raise FileNotFoundError(errno.ENOENT, "No such object", str(path))
    return decode(content, columns)


def decode(content: bytes, columns: list[str] | None = None) -> pa.Table:
    return _read(pa.BufferReader(content), columns)


def _read(file: pa.NativeFile, columns: list[str] | None) -> pa.Table:
    """Of `columns`, those that the file has. On one thread, since each worker has one core."""
    if file.read(len(_ARROW_MAGIC)) != _ARROW_MAGIC:
        return pq.ParquetFile(file).read(columns, use_threads=False)
    names = pa.ipc.open_file(file).schema.names
    wanted = [name for name in columns or names if name in names]
    options = pa.ipc.IpcReadOptions(included_fields=list(map(names.index, wanted)), use_threads=False)
    table = pa.ipc.open_file(file, options=options).read_all().select(wanted)
    return pa.table(list(map(_unpacked, table.schema, table.columns)), table.column_names)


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
