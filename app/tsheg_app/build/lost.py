"""The published documents that a new build lacks. One that was edited, moved or outranked by a copy is not lost."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine.hashes import among, hashes_of, is_repeated
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, to_origins
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Blob, Store

_COLUMNS = ["doc_id", "source", "source_id", "line"]
_ROW_BYTES = 100
_NEW = -1  # in place of a published document's row

File = tuple[str, bool]  # its name, and whether it is the published build's


def lost_documents(published: Build, store: Store, cleaned: Sequence[Blob], runner: Runner) -> Counter[str]:
    """By the file that they came from."""
    old = published.names("documents")
    files = [*((name, True) for name in old), *((blob, False) for blob in cleaned)]
    sizes = [_ROW_BYTES * published.manifest().counts.kept // len(old)] * len(files)
    identities = partial(_identities, published.folder, store)
    return sum(across_shards(runner, files, sizes, identities, _unmatched, last=_lost), Counter[str]())


def _identities(build: Path, store: Store, partition: Partition[File]) -> Routed:
    """A document has two keys: one of its id, and one of its place."""

    def read(file: File) -> pa.Table:
        rows = read_shard(build / file[0] if file[1] else store.path(file[0]), _COLUMNS)
        within = pc.coalesce(rows["source_id"], rows["line"].cast(pa.string()))
        place = hashes_of(pc.binary_join_element_wise(rows["source"], within, "\0"))
        keys = {"id": hashes_of(rows["doc_id"]), "place": place, "is_old": np.full(len(rows), file[1])}
        return pa.table(keys | {"source": rows["source"].dictionary_encode()})

    rows = pa.concat_tables(folder_at(build).each(read, partition.shards)).combine_chunks()
    partition.keep("sources", rows.select(["source"]))
    places = np.where(rows["is_old"], np.arange(len(rows)), _NEW)
    keys = pa.table({"key": np.concatenate([rows["id"], rows["place"]]), "row": np.tile(places, 2)})
    return partition.by_key(partition.with_origin(keys))


def _unmatched(_: Partition[File], rows: pa.Table) -> Routed:
    keys, is_new = rows["key"].to_numpy(), rows["row"].to_numpy() == _NEW
    return to_origins(rows.select(["row", "origin"]).filter(~among(keys, keys[is_new])))


def _lost(partition: Partition[File], unmatched: pa.Table) -> Counter[str]:
    rows = unmatched["row"].to_numpy()
    return Counter(partition.kept("sources")["source"].take(np.unique(rows[is_repeated(rows)])).to_pylist())
