"""Join a shard's cached annotations with what depends on the whole corpus, and write its `sentences`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segment.tokens import tokens_in, with_columns
from tsheg.segment.user_words import honour
from tsheg.segment.whole_syllables import with_affixes_kept
from tsheg_pipelines.jobs.repeats import read_repeats
from tsheg_schemas.output import Workspace
from tsheg_schemas.shards import read_shard, write_shard
from tsheg_schemas.tables import SENTENCES, TAGGED, conform


class AssembleTask(NamedTuple):
    shard: str
    segmented: Path
    refined: Path | None
    tagged: Path | None


def document_rows(sentences: pa.Table) -> pa.Array:
    """Each sentence's row in its shard of `documents`: both tables keep one order."""
    return pa.array(np.cumsum(sentences["index"].to_numpy() == 0) - 1)


def assemble_shard(
    task: AssembleTask, workspace: Workspace, words: Array | None, keep_affixes: bool
) -> Iterator[dict[str, int]]:
    segmented = read_shard(task.segmented)
    segmented = with_columns(segmented, read_shard(task.refined)) if task.refined else segmented
    segmented = segmented if words is None else honour(segmented, words)
    segmented = with_columns(segmented, read_shard(task.tagged)) if task.tagged else segmented
    segmented = with_affixes_kept(segmented) if keep_affixes else segmented
    untagged = pa.table({field.name: pa.nulls(len(segmented), field.type) for field in TAGGED})
    doc_ids = read_shard(workspace.staged("documents", task.shard), ["doc_id"])["doc_id"]
    repeats = read_repeats(workspace.temporary("repeated-sentences", task.shard))
    tokens = tokens_in(segmented)
    sentences = conform(
        SENTENCES,
        [untagged, segmented],
        doc_id=doc_ids.take(document_rows(segmented)),
        tokens=tokens.nested(tokens.texts()),
        token_count=np.diff(tokens.bounds),
        duplicate=np.isin(np.arange(len(segmented)), repeats["row"]),
    )
    write_shard(sentences, workspace.staged("sentences", task.shard))
    yield {
        "sentences": len(sentences),
        "repeated_sentences": len(repeats),
        "shad_units": len(pc.list_flatten(sentences["unit_starts"])),
        "tokens": len(tokens.start),
        "predicates": len(pc.list_flatten(sentences["predicates"])),
    }
