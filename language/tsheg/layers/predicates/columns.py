"""A predicate as Arrow holds it."""

import pyarrow as pa

KINDS = ("verbal", "linking", "existential", "adjectival")
ROLES = ("adverb", "negation", "verb", "adjective", "auxiliary", "aspect", "mood")

_SPAN = {"start": pa.int32(), "end": pa.int32()}
PART = pa.struct({"role": pa.string()} | _SPAN)
PREDICATE = pa.struct(
    _SPAN
    | {"kind": pa.string(), "head": pa.int32(), "headword": pa.string()}
    | {"negated": pa.bool_(), "by_rule": pa.bool_(), "parts": pa.list_(PART)}
)
