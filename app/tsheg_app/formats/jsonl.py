"""JSON lines, spelt as `json.dumps` spells them: a document with its sentences, or one of an export's records."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.annotator import AnnotatedTexts
from tsheg.columns import column_in, values_in
from tsheg.layers import LABELLED, TOKEN_VALUES
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.codepoints import combined
from tsheg_app.formats.strings import BLOCK_BYTES, blocks_of, bytes_of, glued, relisted, respelt, spelt
from tsheg_pipelines.read.wylie import to_wylie

if TYPE_CHECKING:  # `annotate` needs none of what an export loads
    from tsheg_app.exporting.export import Export
    from tsheg_app.exporting.selection import Portion, Selection

_ESCAPED = ["\\", '"', *map(chr, range(0x20)), *"\x85\u2028\u2029"]  # the backslash first
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_line(fields: dict[str, Any]) -> str:
    return _dumped(fields) + "\n"


def json_objects(columns: Mapping[str, pa.Array | pa.ChunkedArray], after: str = "") -> pa.StringArray:
    """One for each row."""
    parts: list[Any] = []
    for name, values in columns.items():
        opening, body, closing = _in_parts(combined(values))
        parts[-1:] = [f"{parts[-1] + ', ' if parts else '{'}{_dumped(name)}: {opening}", body, closing]
    return glued(*parts[:-1], parts[-1] + "}" + after)


def _dumped(value: Any) -> str:
    # JSON allows these three raw, but some readers take them for the end of a line.
    text = _ENCODER.encode(value)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _in_parts(values: pa.Array) -> tuple[str, pa.StringArray, str]:
    """What all the values start and end with is kept apart, to be copied only once."""
    opening = closing = ""
    if pa.types.is_string(values.type):
        opening, body, closing = '"', _escaped(values), '"'
    elif pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        body = spelt(values)
    elif pa.types.is_struct(values.type):
        body = json_objects({field.name: values.field(field.name) for field in values.type})
    elif pa.types.is_list(values.type):
        before, items, after = _in_parts(values.flatten())
        body = pc.binary_join(relisted(values, items), f"{after}, {before}")
        opening, closing = f"[{before}", f"{after}]"
        if before and pc.min(pc.list_value_length(values)).as_py() == 0:
            opening, body, closing = "[", pc.binary_join(relisted(values, glued(before, items, after)), ", "), "]"
    else:
        body = pa.array(map(_dumped, values.to_pylist()), pa.string())
    if values.null_count:
        return "", pc.if_else(values.is_valid(), glued(opening, body, closing), "null"), ""
    return opening, body, closing


def _escaped(texts: pa.StringArray) -> pa.StringArray:
    """A character is looked for only if its first byte is there."""
    utf8 = np.frombuffer(bytes_of(texts), np.uint8)
    found = {*np.unique(utf8[utf8 < 0x20]).tolist(), *(byte for byte in b'\\"\xc2\xe2' if byte in utf8)}
    for character in (each for each in _ESCAPED if each.encode()[0] in found):
        texts = pc.replace_substring(texts, character, _dumped(character)[1:-1])
    return texts


def document_lines(names: Sequence[Any], documents: AnnotatedTexts, wylie: bool) -> Iterator[bytes | memoryview]:
    counts = np.bincount(documents.outline["document"].to_numpy(), minlength=len(names)).tolist()
    runs = _runs(documents.blocks, wylie)
    for name, text, language, profile, left in zip(names, *documents[:3], counts, strict=True):
        yield f'{{"id": {_dumped(name)}, "text": "'.encode()
        for at in range(0, len(text), BLOCK_BYTES):
            yield _dumped(text[at : at + BLOCK_BYTES])[1:-1].encode()
        yield f'", "language": "{language}", "profile": "{profile}", "sentences": ['.encode()
        while left:
            left -= len(run := next(runs))
            yield bytes_of(run) if left else bytes_of(run)[: -len(", ")]
        yield b"]}\n"


def _runs(blocks: Iterable[pa.Table], wylie: bool) -> Iterator[pa.StringArray]:
    """Some sentences of one document at a time, each with a comma after it."""
    for block in chain.from_iterable(map(blocks_of, blocks)):
        objects = _objects(block, wylie)
        edges = np.flatnonzero(np.diff(block["document"].to_numpy(), prepend=-1, append=-1)).tolist()
        yield from (objects[first:limit] for first, limit in pairwise(edges))


def _objects(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    tokens = tokens_in(sentences)
    fields = {"text": tokens.texts()}
    fields |= {edge: combined(pc.list_flatten(sentences[f"token_{edge}s"])) for edge in ("start", "end")}
    fields |= {shape.attribute: values_in(sentences, shape, np.diff(tokens.bounds)) for shape in TOKEN_VALUES}
    fields |= {"wylie": respelt(fields["text"], to_wylie)} if wylie else {}
    columns = {
        "start": sentences["start"],
        "end": sentences["end"],
        "tokens": tokens.nested(pa.StructArray.from_arrays(fields.values(), fields.keys())),
    }
    for shape in LABELLED:
        lists = column_in(sentences, shape)
        columns[shape.column] = relisted(lists, lists.flatten()) if shape.empty_when_skipped else lists
    return json_objects(columns, ", ")


def export_jsonl(export: Export) -> Selection:
    records = export.records

    def write(portion: Portion) -> pa.StringArray:
        table = records.table(portion)
        return json_objects({name: table[name] for name in table.column_names}, "\n")

    return export.write(records.columns, records.document_columns, {"jsonl": write})
