"""A table of sentences as the models read it, and what they make of it put back on the text as it is written."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import tokens_in, with_columns, with_edges
from tsheg.text.codepoints import Texts, combined, from_arrow, to_arrow
from tsheg.text.reading import Reading, reading_of, written_tokens

Move = Callable[[Array, Array], Array]  # offsets, and the row of each


def through_spellings(
    sentences: pa.Table, writes: Iterable[str], annotate: Callable[[pa.Table], pa.Table], usual: bool = False
) -> pa.Table:
    """The table with the columns `writes`, from `annotate` on its usual spelling.

    A column or a field holds offsets if its name ends in `start`, `end`, `starts` or `ends`.
    `usual` says that the text is known to be in that spelling.
    """
    moves_tokens = "token_starts" in (writes := list(writes))
    if usual and not moves_tokens:
        return annotate(sentences)
    texts, origins = from_arrow(sentences["text"]), sentences["start"].to_numpy()
    reading = Reading(texts, texts) if usual else reading_of(texts)

    def mover(move: Callable[[Array], Array], source: Texts, target: Texts) -> Move:
        into, out = ((texts.bounds[:-1] - origins).astype(np.int32) for texts in (source, target))
        return lambda offsets, rows: move(offsets + into[rows]) - out[rows]

    read = sentences
    if reading.differs:
        read = _with_moved(sentences, mover(reading.as_read, reading.written, reading.texts))
        read = with_columns(read, pa.table({"text": to_arrow(reading.texts)}))
    annotated = annotate(read)
    if moves_tokens:
        tokens = tokens_in(annotated, reading.texts)
        starts, ends = written_tokens(reading, tokens.start, tokens.end)
        if not reading.differs and len(starts) == len(tokens.start):
            return annotated
        return with_edges(with_columns(sentences, annotated.select(writes)), texts, starts, ends)
    written = annotated.select(writes)
    if reading.differs:
        written = _with_moved(written, mover(reading.as_written, reading.texts, reading.written))
    return with_columns(sentences, written)


def _with_moved(table: pa.Table, move: Move) -> pa.Table:
    rows = np.arange(len(table))
    names = [field.name for field in table.schema if _holds_offsets(field.name, field.type)]
    return with_columns(table, pa.table({name: _moved(combined(table[name]), name, rows, move) for name in names}))


def _holds_offsets(name: str, kind: pa.DataType) -> bool:
    if pa.types.is_list(kind):
        return _holds_offsets(name, kind.value_type)
    if pa.types.is_struct(kind):
        return any(_holds_offsets(field.name, field.type) for field in kind)
    return name.rpartition("_")[2] in ("start", "end", "starts", "ends")


def _moved(values: pa.Array, name: str, rows: Array, move: Move) -> pa.Array:
    if not _holds_offsets(name, values.type):
        return values
    if pa.types.is_list(values.type):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        inner = _moved(values.flatten(), name, np.repeat(rows, lengths), move)
        offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, inner, mask=values.is_null() if values.null_count else None)
    if pa.types.is_struct(values.type):
        fields = [_moved(values.field(field.name), field.name, rows, move) for field in values.type]
        return pa.StructArray.from_arrays(fields, fields=list(values.type))
    return pa.array(move(values.to_numpy(), rows), values.type)
