"""Drop each shard's duplicates, segment the rest, and write its `documents`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.loaded import Models, shared_models
from tsheg_pipelines.clean.documents import rejected_rows
from tsheg_pipelines.jobs.repeats import read_repeats
from tsheg_schemas.cache import Cache, pack_name
from tsheg_schemas.output import Workspace
from tsheg_schemas.shards import read_shard, text_keys, write_shard
from tsheg_schemas.tables import DOCUMENTS, SEGMENTED, conform


class SegmentTask(NamedTuple):
    shard: str
    donors: list[str]


def segment_documents(documents: pa.Table, models: Models, profile: str) -> pa.Table:
    sentences = models.segment(documents["text"], profile)
    owners = documents["text_key"].take(sentences["document"])
    return conform(SEGMENTED, [sentences], text_key=owners, sentence_key=text_keys(sentences["text"]))


def segment_shard(
    task: SegmentTask, workspace: Workspace, cache: Cache, bundle: tuple[Path, str], profile: str
) -> Iterator[dict[str, Any]]:
    documents = _without_duplicates(task.shard, workspace)
    if not len(documents):
        return
    models = shared_models(*bundle)
    pack = pack_name(documents["text_key"])
    new = cache.fill(
        documents["text_key"],
        task.donors,
        lambda missing: segment_documents(documents.filter(missing), models, profile),
    )
    sentences = read_shard(cache.folder / pack, ["index", "profile"])
    firsts = np.flatnonzero(sentences["index"].to_numpy() == 0)
    documents = conform(
        DOCUMENTS,
        [documents],
        profile=sentences["profile"].take(firsts),
        sentence_count=np.diff(firsts, append=len(sentences)),
    )
    write_shard(documents, workspace.staged("documents", task.shard))
    profiles = Counter(documents["profile"].to_pylist())
    yield {"shard": task.shard, "pack": pack, "profiles": profiles, "newly_segmented": new}


def _without_duplicates(shard: str, workspace: Workspace) -> pa.Table:
    documents = read_shard(workspace.temporary("cleaned", shard))
    repeats = read_repeats(workspace.temporary("repeated-documents", shard))
    if not len(repeats):
        return documents
    rejected = rejected_rows(documents.take(repeats["row"]), "duplicate", repeats["kept"])
    write_shard(rejected, workspace.staged("rejected", f"{shard}-duplicates"))
    return documents.filter(~np.isin(np.arange(len(documents)), repeats["row"]))
