"""The columns of every table. docs/tables.md explains the published ones."""

from collections.abc import Iterable

import pyarrow as pa

from tsheg.layers import LAYERS, NETWORK, REFINE, TAG, columns_of, layers_of
from tsheg.shapes import CODED_STRINGS

_OFFSETS = pa.list_(pa.int32())
_STRINGS = pa.list_(pa.string())

CUT = pa.struct(
    {"kind": pa.string(), "count": pa.int32(), "text": pa.string(), "start": pa.int32(), "label": pa.string()}
)

QUALITY = ["known_share", "sanskrit_share", "finished_share", "repeated_line_share", "fluency"]
_OF_PAIRS = ["length_ratio", "untranslated_share"]

_TYPES = {
    **dict.fromkeys(["doc_id", "source", "source_id", "site", "url", "title", "date", "metadata"], pa.string()),
    **dict.fromkeys(["language", "profile", "text", "whole_text", "reason", "detail", "text_key", "tie"], pa.string()),
    "translation": pa.string(),
    "time": pa.timestamp("s"),
    **dict.fromkeys(["index", "start", "end", "length", "replaced_characters"], pa.int32()),
    **dict.fromkeys(["syllable_count", "token_count", "sentence_count"], pa.int32()),
    **dict.fromkeys(
        ["token_starts", "token_ends", "unit_starts", "unit_ends", "unit_margins", "footer_starts"], _OFFSETS
    ),
    **columns_of(LAYERS),
    NETWORK: pa.large_binary(),
    **dict.fromkeys(["similarity", "tibetan_share", "repetition", *QUALITY, *_OF_PAIRS], pa.float32()),
    **dict.fromkeys(["duplicate", "modern"], pa.bool_()),
    **dict.fromkeys(["sentence_key", "sentence_check", "url_key", "id_key"], pa.uint64()),
    **dict.fromkeys(["line", "body_key"], pa.int64()),
    "tokens": _STRINGS,
    "removed": pa.list_(CUT),
    "footer_keys": pa.list_(pa.int64()),
    "bands": pa.list_(pa.uint64()),
    **dict.fromkeys(["sample", "figures"], pa.list_(pa.uint32())),
}


def _schema(names: str) -> pa.Schema:
    return pa.schema({name: _TYPES[name] for name in names.split()})


def _coded(field: pa.Field) -> pa.Field:
    return field.with_type(CODED_STRINGS) if field.type == _STRINGS else field


_ORIGIN = "doc_id source source_id site url title date"
_SPANS = "token_starts token_ends unit_starts unit_ends"
_TAGS = " ".join(columns_of(layers_of(TAG)))
# Of the text that a footer leaves.
MEASURES = ["length", "syllable_count", "tibetan_share", "repetition", *QUALITY, *_OF_PAIRS]
_MEASURES = " ".join(MEASURES)

DOCUMENTS = _schema(
    f"{_ORIGIN} language profile text translation metadata line {_MEASURES} sentence_count replaced_characters removed"
)
SENTENCES = _schema(f"doc_id index start end text tokens {_TAGS} duplicate {_SPANS} token_count")
REJECTED = _schema("source line source_id reason detail text doc_id site url title similarity whole_text")

# Between stages. `text_key` hashes a document's final text.
RECORDS = _schema(f"{_ORIGIN} text translation metadata line replaced_characters removed")
CLEANED = _schema(
    f"{_ORIGIN} text translation metadata line replaced_characters language syllable_count tibetan_share removed"
)
TAILS = _schema("site modern body_key footer_keys footer_starts")
FINGERPRINTS = _schema(f"doc_id text_key tie line {_MEASURES} reason detail bands sample figures time url_key id_key")
SEGMENTED = _schema(f"text_key profile index start end text {_SPANS} unit_margins sentence_key sentence_check")
REFINED = _schema(" ".join(["text_key", *columns_of(layers_of(REFINE)), NETWORK]))
TAGGED = pa.schema(_coded(field) for field in _schema(f"text_key {_TAGS}"))


def nulls(schema: pa.Schema, rows: int) -> pa.Table:
    return pa.table({field.name: pa.nulls(rows, field.type) for field in schema})


def conform(schema: pa.Schema, tables: Iterable[pa.Table], **columns: object) -> pa.Table:
    """A table of `schema`, from `columns` and from whichever of `tables` has each other column."""
    found = {name: table[name] for table in tables for name in table.column_names} | columns
    return pa.table({name: found[name] for name in schema.names}, schema)
