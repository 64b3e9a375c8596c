"""Which documents a build's models learned from, and how far a corpus has moved from them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import grouped
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Blob, Store, size_of

_SHARDS_IN_A_LIST, _LIST_BYTES = 2048, 32_000_000

Sized = tuple[Path, int]  # a table of ids and lengths, and its bytes


def list_documents(ids: Sequence[Blob], store: Store, runner: Runner) -> list[Blob]:
    """Join the shards' ids: into one table, unless the corpus is very large."""
    sizes = np.maximum([size_of(blob) for blob in ids], _LIST_BYTES // _SHARDS_IN_A_LIST)
    groups: dict[int, list[Blob]] = {}
    for blob, start in zip(ids, np.cumsum(sizes) - sizes, strict=True):
        groups.setdefault(start // _LIST_BYTES, []).append(blob)
    return runner.each(list(groups.values()), partial(_joined, store))


def _joined(store: Store, blobs: list[Blob]) -> Blob:
    return store.put(pa.concat_tables(store.blobs.each(store.read, blobs)))


def named_lists(kind: str, lists: Sequence[Blob]) -> dict[str, Blob]:
    return {f"{kind}-documents{f'-{number}' if number else ''}.parquet": blob for number, blob in enumerate(lists)}


def lists_among(files: Sequence[str]) -> list[str]:
    return [name for name in files if "/" not in name]


def moved_share(then: Sequence[Sized], now: Sequence[Sized], runner: Runner) -> float:
    """The text that came or went, as a share of what there was."""
    signed = [(path, -1) for path, _ in then] + [(path, 1) for path, _ in now]
    sizes = [size for _, size in (*then, *now)]
    moved, before = np.sum(grouped(runner, signed, sizes, _signed_lengths, _moved_and_before), axis=0)
    return float(moved / before)


def _signed_lengths(file: tuple[Path, int]) -> pa.Table:
    rows = read_shard(file[0])
    return pa.table({"key": hashes_of(rows["doc_id"]), "length": rows["length"].to_numpy().astype(int) * file[1]})


def _moved_and_before(rows: pa.Table) -> tuple[int, int]:
    sums = rows.group_by("key", use_threads=False).aggregate([("length", "sum")])
    return int(np.abs(sums["length_sum"].to_numpy()).sum()), -int(rows["length"].to_numpy().clip(max=0).sum())
