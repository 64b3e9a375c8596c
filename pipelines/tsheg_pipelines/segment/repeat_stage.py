"""Find the sentences that another has already said, across all shards. Content decides which comes first."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.text.codepoints import combined
from tsheg_pipelines.engine.exchange import Part, Rows, exchange_for
from tsheg_pipelines.engine.hashes import is_repeated, run_starts
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.stage import REPEATS, SEGMENTED, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task

_KEY_SHARE = 3  # a sentence's row in the shuffle is about a third of its stored size
_ORDER = ["sentence_key", "sentence_check", "owner", "index"]


def find_repeats(task: Task, runner: Runner) -> list[Shard]:
    blobs = task.blobs(SEGMENTED)
    with exchange_for(runner, [size_of(blob) // _KEY_SHARE for blob in blobs]) as exchange:
        firsts, flags, lengths = exchange.step(partial(_own_firsts, task.store), exchange.homes(blobs))
        (outranked,) = exchange.step(_outranked, firsts)
        (saved,) = exchange.step(partial(_save, replace(task, shards=())), flags, outranked, lengths)
    return list(map(Shard.model_validate, chain(*saved)))


def _is_repeat(rows: pa.Table) -> Array:
    flags = is_repeated(rows["sentence_key"].to_numpy())
    places = np.flatnonzero(flags)
    columns = [rows[name].to_numpy()[places] for name in _ORDER]
    order = np.lexsort(columns[::-1])
    flags[places[order]] = ~run_starts(columns[0][order], columns[1][order])
    return flags


def _own_firsts(store: Store, part: Part, blobs: list[Blob]) -> tuple[Rows, Rows, list[int]]:
    """A part sends each sentence once, so the commonest crowds no task."""
    tables = store.blobs.each(partial(_keys, store), blobs)
    rows = pa.concat_tables(tables).combine_chunks()
    flags = _is_repeat(rows)
    firsts = part.signed(rows.append_column("row", [np.arange(len(rows), dtype=np.int32)]).filter(~flags))
    return part.by_key(firsts, "sentence_key"), part.kept(pa.table({"flag": flags})), list(map(len, tables))


def _keys(store: Store, blob: Blob) -> pa.Table:
    rows = store.read(blob, ["sentence_key", "sentence_check", "index", "text_key"])
    owners = combined(rows["text_key"]).dictionary_encode()
    ranks = np.array([int(key[:16], 16) for key in owners.dictionary.to_pylist()], np.uint64)
    return rows.drop_columns("text_key").append_column("owner", [ranks[owners.indices.to_numpy()]])


def _outranked(part: Part, firsts: pa.Table) -> tuple[Rows]:
    return (part.answers(firsts.select(["home", "row"]).filter(_is_repeat(firsts))),)


def _save(task: Task, _: Part, known: pa.Table, outranked: pa.Table, lengths: list[int]) -> tuple[list[Shard]]:
    def save(own: Array) -> Shard:
        return task.save({REPEATS: pa.table({"duplicate": own})}, totals={"repeated_sentences": int(own.sum())})

    flags = np.array(known["flag"])
    flags[outranked["row"].to_numpy()] = True
    return (task.store.blobs.each(save, np.split(flags, np.cumsum(lengths)[:-1])),)


FIND_REPEATS = Stage("repeats", find_repeats, reads=[SEGMENTED], writes=[REPEATS], scope=Scope.CORPUS)
