"""Find the sentences that another has already said, across all shards. Content decides which comes first."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.text.codepoints import combined
from tsheg_pipelines.engine.hashes import is_repeated, run_starts
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, to_origins
from tsheg_schemas.stage import REPEATS, SEGMENTED, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task

_KEY_SHARE = 3  # a sentence's row in the shuffle is about a third of its stored size
_ORDER = ["sentence_key", "sentence_check", "owner", "index"]


def find_repeats(task: Task, runner: Runner) -> list[Shard]:
    blobs = task.blobs(SEGMENTED)
    saved = across_shards(
        runner,
        blobs,
        [size_of(blob) // _KEY_SHARE for blob in blobs],
        partial(_offer_firsts, task.store),
        _outranked,
        last=partial(_save, replace(task, shards=())),
    )
    return list(chain(*saved))


def _is_repeat(rows: pa.Table) -> Array:
    flags = is_repeated(rows["sentence_key"].to_numpy())
    places = np.flatnonzero(flags)
    columns = [rows[name].to_numpy()[places] for name in _ORDER]
    order = np.lexsort(columns[::-1])
    flags[places[order]] = ~run_starts(columns[0][order], columns[1][order])
    return flags


def _offer_firsts(store: Store, partition: Partition[Blob]) -> Routed:
    """A partition sends each sentence once, so the commonest crowds no task."""
    tables = store.blobs.each(partial(_keys, store), partition.shards)
    rows = pa.concat_tables(tables).combine_chunks()
    flags = _is_repeat(rows)
    partition.keep("flags", pa.table({"flag": flags}))
    partition.keep("lengths", list(map(len, tables)))
    firsts = rows.append_column("row", [np.arange(len(rows), dtype=np.int32)]).filter(~flags)
    return partition.by_key(partition.with_origin(firsts), "sentence_key")


def _keys(store: Store, blob: Blob) -> pa.Table:
    rows = store.read(blob, ["sentence_key", "sentence_check", "index", "text_key"])
    owners = combined(rows["text_key"]).dictionary_encode()
    ranks = np.array([int(key[:16], 16) for key in owners.dictionary.to_pylist()], np.uint64)
    return rows.drop_columns("text_key").append_column("owner", [ranks[owners.indices.to_numpy()]])


def _outranked(_: Partition[Blob], firsts: pa.Table) -> Routed:
    return to_origins(firsts.select(["origin", "row"]).filter(_is_repeat(firsts)))


def _save(task: Task, partition: Partition[Blob], outranked: pa.Table) -> list[Shard]:
    def save(flags: Array) -> Shard:
        return task.save({REPEATS: pa.table({"duplicate": flags})}, totals={"repeated_sentences": int(flags.sum())})

    flags = np.array(partition.kept("flags")["flag"])
    flags[outranked["row"].to_numpy()] = True
    return task.store.blobs.each(save, np.split(flags, np.cumsum(partition.kept("lengths"))[:-1]))


FIND_REPEATS = Stage("repeats", find_repeats, reads=[SEGMENTED], writes=[REPEATS], scope=Scope.CORPUS)
