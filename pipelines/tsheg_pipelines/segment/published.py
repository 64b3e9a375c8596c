"""Sentences as the models leave them, and as `sentences` holds them."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import column_in
from tsheg.compiled import Array
from tsheg.layers import LABELLED
from tsheg.segmenter.tokens import tokens_in
from tsheg.shapes import CODED_STRINGS
from tsheg_schemas.storage.shards import encode
from tsheg_schemas.tables import SENTENCES, conform, nulls

_FEWEST_ROWS, _GROUP_LENGTH = 256, 400_000  # the second in code points


def encoded_documents(documents: pa.Table) -> memoryview:
    """In small row groups, so that one document is found without reading its whole shard."""
    return encode(documents, max(_FEWEST_ROWS, int(_GROUP_LENGTH / pc.mean(documents["length"]).as_py())))


def document_rows(sentences: pa.Table) -> pa.Array:
    """Each sentence's row in its shard of `documents`: both tables keep one order."""
    return pa.array(np.cumsum(sentences["index"].to_numpy() == 0) - 1)


def published_sentences(rows: pa.Table, doc_ids: pa.ChunkedArray, duplicate: Array) -> pa.Table:
    """`doc_ids` has one for each document that has a sentence. A layer that was skipped gives nulls."""
    tokens, coded = tokens_in(rows), {field.name: field for field in rows.schema if field.type == CODED_STRINGS}
    return conform(
        pa.schema(coded.get(field.name, field) for field in SENTENCES),
        [nulls(SENTENCES, len(rows)), rows],
        doc_id=doc_ids.take(document_rows(rows)),
        tokens=tokens.nested(tokens.texts()),
        token_count=np.diff(tokens.bounds),
        duplicate=duplicate,
    )


def document_counts(documents: pa.Table) -> dict[str, dict[str, int]]:
    kinds = pc.struct_field(pc.list_flatten(documents["removed"]), "kind").to_pylist()
    owned = dict.fromkeys(zip(pc.list_parent_indices(documents["removed"]).to_pylist(), kinds, strict=True))
    return {"profiles": counted(documents["profile"]), "removed": Counter(kind for _, kind in owned)}


def sentence_counts(sentences: pa.Table) -> dict[str, dict[str, int]]:
    """The totals, and how often each label of the spans and links occurs."""
    totals = {
        "shad_units": len(pc.list_flatten(sentences["unit_starts"])),
        "tokens": len(pc.list_flatten(sentences["token_starts"])),
    }
    labels = {}
    for shape in LABELLED:
        items = column_in(sentences, shape).flatten()
        totals[shape.column], labels[shape.counted_as] = len(items), counted(items.field(shape.label))
    return {"totals": totals} | labels


def counted(values: pa.Array | pa.ChunkedArray) -> dict[str, int]:
    counts = pc.value_counts(values)
    return dict(zip(counts.field("values").to_pylist(), counts.field("counts").to_pylist(), strict=True))
