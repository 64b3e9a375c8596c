"""The columns of every table. docs/tables.md explains the published ones."""

from collections.abc import Iterable

import pyarrow as pa

from tsheg.tag.columns import PREDICATE

_OFFSETS = pa.list_(pa.int32())
_STRINGS = pa.list_(pa.string())

_TYPES = {
    **dict.fromkeys(["doc_id", "source", "source_id", "site", "profile", "text", "metadata"], pa.string()),
    **dict.fromkeys(["reason", "detail", "text_key", "sentence_key"], pa.string()),
    **dict.fromkeys(["index", "start", "end", "length", "replaced_characters"], pa.int32()),
    **dict.fromkeys(["syllable_count", "token_count", "sentence_count"], pa.int32()),
    **dict.fromkeys(["token_starts", "token_ends", "unit_starts", "unit_ends", "unit_margins"], _OFFSETS),
    **dict.fromkeys(["tokens", "upos", "xpos", "lemmas"], _STRINGS),
    "line": pa.int64(),
    "tibetan_share": pa.float32(),
    "predicates": pa.list_(PREDICATE),
    "duplicate": pa.bool_(),
}


def _schema(names: str) -> pa.Schema:
    return pa.schema({name: _TYPES[name] for name in names.split()})


_SPANS = "token_starts token_ends unit_starts unit_ends"
_MEASURES = "line length syllable_count tibetan_share replaced_characters"

DOCUMENTS = _schema(f"doc_id source source_id site profile text metadata {_MEASURES} sentence_count")
SENTENCES = _schema(f"doc_id index start end text tokens upos xpos lemmas predicates duplicate {_SPANS} token_count")
REJECTED = _schema("source line source_id reason detail text")

# Between stages. `text_key` hashes a document's cleaned text.
RECORDS = _schema("doc_id source source_id site text metadata line replaced_characters")
CLEANED = _schema(f"doc_id source source_id site text metadata {_MEASURES} text_key")
SEGMENTED = _schema(f"text_key profile index start end text {_SPANS} unit_margins sentence_key")
REFINED = _schema("text_key token_starts token_ends")
TAGGED = _schema("text_key upos xpos lemmas predicates")


def conform(schema: pa.Schema, tables: Iterable[pa.Table], **columns: object) -> pa.Table:
    """A table of `schema`, from `columns` and from whichever of `tables` has each other column."""
    found = {name: table[name] for table in tables for name in table.column_names} | columns
    return pa.table({name: found[name] for name in schema.names}, schema)
