"""A layer with what CONTRIBUTING.md's example lacks: token values, links, entities for spaCy, and a revised column."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ENTRY = """Layer(
    "openings",
    "other_shapes:annotate",
    (
        TokenValues("lengths", "length"),
        Spans("openings", "opening", labels=("FIRST",), brackets="", are_entities=True),
        Links("followers", "follower", labels=("second",)),
    ),
    revises=("xpos",),
),"""


def annotate(batch):
    """Each sentence must have two tokens."""
    tokens, firsts = batch.tokens, batch.tokens.bounds[:-1]
    link = pa.struct({"source": pa.int32(), "target": pa.int32(), "type": pa.string()})
    columns = {
        "lengths": tokens.nested(pa.array(tokens.end - tokens.start).cast(pa.string())),
        "openings": batch.spans(firsts, firsts + 1, type=pa.repeat("FIRST", len(firsts))),
        "followers": pa.array([[{"source": 0, "target": 1, "type": "second"}]] * len(firsts), pa.list_(link)),
    }
    if "xpos" in batch.sentences.column_names:
        is_first = np.isin(np.arange(len(tokens.start)), firsts)
        columns["xpos"] = tokens.nested(
            pc.if_else(is_first, "first", pc.list_flatten(batch.sentences["xpos"]).combine_chunks())
        )
    return columns
