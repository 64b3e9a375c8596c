"""Join a shard's stored annotations with what depends on the whole corpus, and write its `sentences`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segment.tokens import tokens_in, with_columns
from tsheg.segment.user_words import honour
from tsheg.segment.whole_syllables import with_affixes_kept
from tsheg_schemas.store import Blob, Receipt, Store
from tsheg_schemas.tables import SENTENCES, TAGGED, conform


class AssembleTask(NamedTuple):
    documents: Blob
    segmented: Blob
    refined: Blob | None
    tagged: Blob | None
    repeats: Array


def document_rows(sentences: pa.Table) -> pa.Array:
    """Each sentence's row in its shard of `documents`: both tables keep one order."""
    return pa.array(np.cumsum(sentences["index"].to_numpy() == 0) - 1)


def assemble_shard(task: AssembleTask, store: Store, words: Array | None, keep_affixes: bool) -> Receipt:
    rows = store.read(task.segmented)
    rows = with_columns(rows, store.read(task.refined)) if task.refined else rows
    rows = rows if words is None else honour(rows, words)
    rows = with_columns(rows, store.read(task.tagged)) if task.tagged else rows
    rows = with_affixes_kept(rows) if keep_affixes else rows
    tokens, duplicate = tokens_in(rows), np.zeros(len(rows), bool)
    duplicate[task.repeats] = True
    sentences = conform(
        SENTENCES,
        [pa.table({field.name: pa.nulls(len(rows), field.type) for field in TAGGED}), rows],
        doc_id=store.read(task.documents, ["doc_id"])["doc_id"].take(document_rows(rows)),
        tokens=tokens.nested(tokens.texts()),
        token_count=np.diff(tokens.bounds),
        duplicate=duplicate,
    )
    kinds = pc.value_counts(pc.struct_field(pc.list_flatten(sentences["predicates"]), "kind")).to_pylist()
    totals = {
        "sentences": len(sentences),
        "repeated_sentences": len(task.repeats),
        "shad_units": len(pc.list_flatten(sentences["unit_starts"])),
        "tokens": len(tokens.start),
        "predicates": sum(kind["counts"] for kind in kinds),
    }
    return {
        "sentences": store.put(sentences),
        "totals": totals,
        "kinds": {each["values"]: each["counts"] for each in kinds},
    }
