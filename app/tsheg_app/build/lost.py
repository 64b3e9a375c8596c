"""The published documents that a new build lacks. One that was edited, moved or outranked by a copy is not lost."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine.exchange import Part, Rows, exchange_for
from tsheg_pipelines.engine.hashes import among, hashes_of, is_repeated
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Blob, Store

_COLUMNS = ["doc_id", "source", "source_id", "line"]
_ROW_BYTES = 100
_NEW = -1  # in place of a published document's row


def lost_documents(published: Build, store: Store, cleaned: Sequence[Blob], runner: Runner) -> Counter[str]:
    """By the file that they came from."""
    old, lost = published.names("documents"), Counter[str]()
    files = [*((name, True) for name in old), *((blob, False) for blob in cleaned)]
    with exchange_for(runner, [_ROW_BYTES * published.manifest().counts.kept // len(old)] * len(files)) as exchange:
        keys, sources = exchange.step(partial(_identities, published.folder, store), exchange.homes(files))
        (counts,) = exchange.step(_lost, sources, *exchange.step(_unmatched, keys))
    for own in counts:
        lost.update(own)
    return lost


def _identities(build: Path, store: Store, part: Part, files: list[tuple[str, bool]]) -> tuple[Rows, Rows]:
    """A document has two keys: one of its id, and one of its place."""

    def read(file: tuple[str, bool]) -> pa.Table:
        rows = read_shard(build / file[0] if file[1] else store.path(file[0]), _COLUMNS)
        within = pc.coalesce(rows["source_id"], rows["line"].cast(pa.string()))
        place = hashes_of(pc.binary_join_element_wise(rows["source"], within, "\0"))
        keys = {"id": hashes_of(rows["doc_id"]), "place": place, "is_old": np.full(len(rows), file[1])}
        return pa.table(keys | {"source": rows["source"].dictionary_encode()})

    rows = pa.concat_tables(folder_at(build).each(read, files)).combine_chunks()
    places = np.where(rows["is_old"], np.arange(len(rows)), _NEW)
    keys = pa.table({"key": np.concatenate([rows["id"], rows["place"]]), "row": np.tile(places, 2)})
    return part.by_key(part.signed(keys), "key"), part.kept(rows.select(["source"]))


def _unmatched(part: Part, rows: pa.Table) -> tuple[Rows]:
    keys, is_new = rows["key"].to_numpy(), rows["row"].to_numpy() == _NEW
    return (part.answers(rows.select(["row", "home"]).filter(~among(keys, keys[is_new]))),)


def _lost(_: Part, sources: pa.Table, unmatched: pa.Table) -> tuple[Counter[str]]:
    rows = unmatched["row"].to_numpy()
    return (Counter(sources["source"].take(np.unique(rows[is_repeated(rows)])).to_pylist()),)
