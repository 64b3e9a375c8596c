"""Parquet: a row is a record."""

from collections.abc import Generator
from typing import IO, Any

import pyarrow as pa

from tsheg_pipelines.read.fields import Fields, spelling
from tsheg_pipelines.read.records import (
    LARGEST_RECORD,
    MARK_UNDECODABLE,
    TOO_LARGE,
    Broken,
    Record,
    Records,
    UnreadableError,
)
from tsheg_pipelines.read.streams import seekable
from tsheg_schemas.settings import InputSettings

_BATCH_BYTES, _BATCH_ROWS = 8_000_000, 256
PARQUET_DAMAGE = (pa.ArrowException, OSError, ValueError, OverflowError, KeyError)


def read_parquet(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    fields = Fields(source, settings)
    with seekable(stream) as file:
        try:
            yield from parquet_records(file, fields, settings.text_field)
        except PARQUET_DAMAGE as error:
            raise UnreadableError(f"truncated, damaged or not Parquet ({error}). Copy it again") from error
    fields.check()


def text_column(schema: pa.Schema, text_field: str) -> str:
    name = spelling(schema.names, text_field)
    return name if name in schema.names else spelling(schema.names, text_field.partition(".")[0])


def parquet_records(
    stream: IO[bytes], fields: Fields, text_field: str, row_groups: slice = slice(None), number: int = 0
) -> Generator[Record | Broken, None, int]:
    """`number` is that of the row before them. It returns that of the last."""
    import pyarrow.parquet as pq

    schema = pq.read_schema(stream)
    fields.notice(1, dict.fromkeys(schema.names))
    if (name := text_column(schema, text_field)) not in schema.names:
        fields.check()
    # Left as a dictionary, one large text that fills many rows is held once.
    flat = [] if pa.types.is_nested(schema.field(name).type) else [name]
    file = pq.ParquetFile(stream, read_dictionary=flat, buffer_size=1 << 20, pre_buffer=False)
    for index in range(file.num_row_groups)[row_groups]:
        group = file.metadata.row_group(index)
        row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
        if row_bytes > LARGEST_RECORD:
            yield from (Broken(number + row + 1, "too_large", TOO_LARGE) for row in range(group.num_rows))
            number += group.num_rows
            continue
        rows = min(_BATCH_ROWS, _BATCH_BYTES // row_bytes + 1)
        for batch in file.iter_batches(rows, [index], use_threads=False):
            for text, others in zip(batch[name], _others(batch.drop_columns(name)), strict=True):
                number += 1
                value = text.value if isinstance(text, pa.DictionaryScalar) and text.is_valid else text
                content = value.as_buffer() if hasattr(value, "as_buffer") else None
                if content is not None and len(content) > LARGEST_RECORD:
                    yield Broken(number, "too_large", TOO_LARGE)
                else:
                    cell = value.as_py() if content is None else str(content, "utf-8", MARK_UNDECODABLE)
                    yield fields.record(number, {name: cell} | others)
    return number


def _others(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    """Python has no type for every Arrow time, so times go by way of text."""
    columns = [each.cast(pa.string()) if pa.types.is_temporal(each.type) else each for each in batch.columns]
    return list(pa.table(columns, batch.column_names).to_pylist()) if columns else [{}] * len(batch)
