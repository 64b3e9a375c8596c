"""The stages that write a shard's `documents`, as they segment it, and its `sentences`, once those are annotated."""

import numpy as np
import pyarrow as pa

from tsheg.bundle import SEGMENTING
from tsheg.compiled import Array
from tsheg.loaded import Models
from tsheg.segmenter.tokens import with_columns
from tsheg.segmenter.user_words import with_affixes_kept
from tsheg.text.codepoints import from_arrow
from tsheg.text.keys import wide_keys
from tsheg_pipelines.clean.documents import rejected_rows
from tsheg_pipelines.clean.shares import cut_counts
from tsheg_pipelines.dedup.fingerprint_stage import measured_documents
from tsheg_pipelines.segment.published import document_counts, encoded_documents, published_sentences, sentence_counts
from tsheg_schemas.stage import (
    CLEANED,
    CUTS,
    DOCUMENT_IDS,
    DOCUMENTS,
    DROPPED,
    FINGERPRINTS,
    REFINED,
    REPEATS,
    SEGMENTED,
    SENTENCES,
    TAGGED,
    VERDICTS,
    SameDocuments,
    Stage,
)
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.tables import conform
from tsheg_schemas.task import USER_WORDS, Task, filled, refined_sentences, with_user_words


def segment_documents(documents: pa.Table, models: Models, profile: str) -> pa.Table:
    sentences = models.segment(documents["text"], profile)
    keys, checks = wide_keys(*from_arrow(sentences["text"]))
    owners = documents["text_key"].take(sentences["document"])
    return conform(SEGMENTED.schema, [sentences], text_key=owners, sentence_key=keys, sentence_check=checks)


def segment_shard(task: Task) -> Shard:
    """Drop the duplicates, and segment the rest."""
    documents = measured_documents(task)
    rows, *verdicts = task.read(VERDICTS).to_pydict().values()
    dropped = Shard()
    if rows:
        dropped = task.save({DROPPED: rejected_rows(documents.take(rows), *verdicts)})
        documents = documents.filter(~np.isin(np.arange(len(documents)), rows))
    return dropped | _segmented(task, documents) if len(documents) else dropped


def _segmented(task: Task, documents: pa.Table) -> Shard:
    def segment_new(new: Array) -> pa.Table:
        return segment_documents(documents if new.all() else documents.filter(new), task.models, task.settings.profile)

    sentences, new = filled(task, SEGMENTED, documents["text_key"], segment_new)
    firsts = np.flatnonzero(sentences["index"].to_numpy() == 0)
    counts = np.diff(firsts, append=len(sentences))
    documents = conform(DOCUMENTS.schema, [documents], profile=sentences["profile"].take(firsts), sentence_count=counts)
    published = task.store.put_bytes(encoded_documents(documents))
    return task.save(
        {SEGMENTED: sentences, DOCUMENTS: published, DOCUMENT_IDS: documents},
        totals={"sentences": len(sentences)},
        new={SEGMENTED.name: new},
        **document_counts(documents),
        **cut_counts(documents),
    )


SEGMENT = Stage(
    "segment",
    segment_shard,
    reads=[CLEANED, CUTS, FINGERPRINTS, VERDICTS],
    writes=[SEGMENTED, DOCUMENTS, DOCUMENT_IDS, DROPPED],
    settings=["profile"],
    models=SEGMENTING,
    reuses=SameDocuments(FINGERPRINTS, SEGMENTED),
    holds_gil=True,
)


def assemble_shard(task: Task) -> Shard:
    """Join the stored annotations with what depends on the whole corpus."""
    flags = task.read(REPEATS)["duplicate"].to_numpy()
    rows = with_user_words(task, refined_sentences(task))
    rows = with_columns(rows, task.read(TAGGED)) if task.blobs(TAGGED) else rows
    rows = with_affixes_kept(rows) if task.settings.keep_affixes else rows
    sentences = published_sentences(rows, task.read(DOCUMENT_IDS)["doc_id"], flags)
    return task.save({SENTENCES: task.store.put(sentences)}, **sentence_counts(sentences))


ASSEMBLE = Stage(
    "assemble",
    assemble_shard,
    reads=[SEGMENTED, REFINED, TAGGED, DOCUMENT_IDS, REPEATS],
    writes=[SENTENCES],
    settings=["keep_affixes"],
    resources=[USER_WORDS],
)
