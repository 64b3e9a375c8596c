"""Decide which documents are dropped as copies, or by a filter. Only keys are shuffled, never text.

A text stands for all its exact copies in a partition. It is known by its hash, and a chance collision only makes a
group larger. The leader of a key is the least text that has it.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import with_columns
from tsheg.text.codepoints import combined
from tsheg_pipelines.dedup.components import roots_of
from tsheg_pipelines.dedup.survivors import COMPARED, RANK, first_alike, first_copies, near_twins
from tsheg_pipelines.dedup.versions import PAGE_KEYS, later_versions_first
from tsheg_pipelines.engine.hashes import among, distinct, hashes_of, is_repeated, looked_up, run_starts
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, to_origins
from tsheg_schemas.settings import CorpusSettings
from tsheg_schemas.stage import FILTERED, FINGERPRINTS, VERDICTS, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task

Shards = Partition[tuple[Blob, Blob]]  # each shard's fingerprints, and the table with its rejects' reasons

_RANKED = ["length", "text_key", "time", "doc_id", "tie", "line"]


def find_duplicates(task: Task, runner: Runner) -> list[Shard]:
    blobs, settings = task.blobs(FINGERPRINTS), task.settings.corpus
    saved = across_shards(
        runner,
        list(zip(blobs, task.blobs(FILTERED) or blobs, strict=True)),
        list(map(size_of, blobs)),
        partial(_offer_keys, task.store, settings.near_duplicates),
        _shared_keys,
        partial(_nominate, task.store, settings.near_duplicates),
        _gather_links,
        _find_roots,
        _join_groups,
        partial(_losers, settings),
        last=partial(_save, replace(task, shards=())),
    )
    return list(chain(*saved))


def _offer_keys(store: Store, near: bool, partition: Shards) -> Routed:
    """Two sites may cut one record unalike, so `doc_id` is a key too."""
    columns = ["text_key", "doc_id", *(["bands"] if near else [])]
    rows = pa.concat_tables(store.blobs.each(lambda shard: store.read(shard[0], columns), partition.shards))
    texts, firsts = hashes_of(rows["text_key"]), np.unique(first_alike(rows["text_key"]))
    records = np.unique(_records(rows), return_index=True)[1]
    keys, owners = [hashes_of(rows["doc_id"])[records], texts[firsts]], [texts[records], texts[firsts]]
    if near:
        bands = combined(rows["bands"]).take(firsts)
        keys.append(bands.flatten().to_numpy())
        owners.append(texts[firsts][pc.list_parent_indices(bands)])
    offers = pa.table({"key": np.concatenate(keys), "text": np.concatenate(owners)})
    return partition.by_key(partition.with_origin(offers))


def _shared_keys(_: Shards, offers: pa.Table) -> Routed:
    """Those of several texts, and a text's own if it came from several partitions."""
    offers = distinct(offers.filter(is_repeated(offers["key"].to_numpy())))
    keys, texts = offers["key"].to_numpy(), offers["text"].to_numpy()
    least, greatest = texts[np.searchsorted(keys, keys)], texts[np.searchsorted(keys, keys, "right") - 1]
    return to_origins(offers.append_column("leader", [least]).filter((least != greatest) | (keys == texts)))


def _nominate(store: Store, near: bool, partition: Shards, shared: pa.Table) -> Routed:
    """The candidates go to their least leaders, and links join a text's leaders. All documents' names stay here."""
    tables = store.blobs.each(lambda shard: _documents(store, *shard, near), partition.shards)
    rows = pa.concat_tables(tables)
    rows = rows.append_column("row", [np.arange(len(rows))]).append_column("rejected", rows["reason"].is_valid())
    rows = partition.with_origin(rows)
    order = pc.sort_indices(rows, RANK).to_numpy()
    best, texts = _best(order, first_alike(rows["text_key"])), hashes_of(rows["text_key"])
    places, has_shared_id = np.arange(len(rows)), among(hashes_of(rows["doc_id"]), shared["key"].to_numpy())
    chosen = (best == places) & among(texts, shared["text"].to_numpy())
    chosen |= (_best(order, _records(rows)) == places) & has_shared_id

    shards = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    names = rows.select(["doc_id", *FILTERED.schema.names])
    partition.keep("names", with_columns(names, pa.table({"best": best, "shard": shards})))

    leaders = distinct(shared.select(["text", "leader"]))
    least = looked_up(leaders["text"].to_numpy(), leaders["text"], leaders["leader"])
    links = pa.table({"child": leaders["leader"], "parent": least}).filter(~run_starts(leaders["text"].to_numpy()))
    partition.keep("links", roots_of(links))  # as few as join the same leaders
    candidates = rows.drop_columns(FILTERED.schema.names).filter(chosen)
    groups = looked_up(texts[chosen], leaders["text"], leaders["leader"])
    return partition.by_key(candidates.append_column("group", [groups]), "group")


def _gather_links(partition: Shards, candidates: pa.Table) -> Routed:
    """Only texts that are alike have links, so one task can follow them all."""
    partition.keep("candidates", candidates)
    return Routed(partition.kept("links"), 0)


def _find_roots(partition: Shards, links: pa.Table) -> Routed:
    return partition.by_key(roots_of(links), "child")


def _join_groups(partition: Shards, roots: pa.Table) -> Routed:
    candidates = partition.kept("candidates")
    groups = looked_up(candidates["group"].to_numpy(), roots["child"], roots["parent"])
    return partition.by_key(with_columns(candidates, pa.table({"group": groups})), "group")


def _documents(store: Store, fingerprints: Blob, reasons: Blob, near: bool) -> pa.Table:
    columns = [*_RANKED, *FILTERED.schema.names, *(COMPARED + PAGE_KEYS if near else [])]
    rows = store.read(fingerprints, columns)
    return rows if reasons == fingerprints else with_columns(rows, store.read(reasons))


def _records(rows: pa.Table) -> Array:
    """A number for each pair of a text and an id."""
    return np.asarray(first_alike(rows["text_key"]) * len(rows) + first_alike(rows["doc_id"]))


def _best(order: Array, kinds: Array) -> Array:
    """For each row, the first of its kind in `order`."""
    _, firsts, numbers = np.unique(kinds[order], return_index=True, return_inverse=True)
    best = np.empty_like(order, np.int64)
    best[order] = order[firsts][numbers]
    return best


def _losers(settings: CorpusSettings, _: Shards, candidates: pa.Table) -> Routed:
    """Each with the document that is kept in its place. A similarity marks a near copy."""
    order = pc.sort_indices(candidates, RANK).to_numpy().astype(np.int64)
    ranked = candidates.select(["text_key", "doc_id", "rejected", "origin", "row"]).take(order)
    places, twin, similarity = np.arange(len(ranked)), np.arange(len(ranked)), np.zeros(len(ranked))
    first = first_copies(ranked)
    if settings.near_duplicates:
        rivals = np.flatnonzero((first == places) & ~ranked["rejected"].to_numpy())
        rivals = rivals[later_versions_first(candidates.select(["group", "time", *PAGE_KEYS]).take(order[rivals]))]
        twins, similarity[rivals] = near_twins(candidates, order[rivals], settings.similarity)
        twin[rivals] = rivals[twins]
    fates = {
        "origin": ranked["origin"],
        "row": ranked["row"],
        "kept": ranked["doc_id"].take(twin[first]),
        "similarity": pa.array(similarity[first].astype(np.float32), mask=twin[first] == first),
    }
    return to_origins(pa.table(fates).filter(twin[first] != places))


def _save(task: Task, partition: Shards, losers: pa.Table) -> list[Shard]:
    """A document shares the fate of the best in its partition that has its text."""
    names = partition.kept("names")
    best, shards, places = names["best"].to_numpy(), names["shard"].to_numpy(), np.arange(len(names))
    fates, is_rejected = losers.take(pc.index_in(best, losers["row"])), names["reason"].is_valid().to_numpy()
    copy = pc.if_else(fates["similarity"].is_valid(), "near_duplicate", "duplicate")
    columns = {
        "row": places - np.searchsorted(shards, shards),
        "reason": pc.coalesce(names["reason"], copy),
        "detail": pc.coalesce(names["detail"], fates["kept"], names["doc_id"].take(best)),
        "similarity": pc.if_else(is_rejected, None, fates["similarity"]),
    }
    dropped = np.flatnonzero(is_rejected | (best != places) | fates["kept"].is_valid().to_numpy())
    verdicts, edges = pa.table(columns).take(dropped), np.searchsorted(shards[dropped], np.arange(shards[-1] + 2))

    def save(rows: pa.Table) -> Shard:
        return task.save({VERDICTS: rows}, reasons=Counter(rows["reason"].to_pylist()))

    return task.store.blobs.each(save, [verdicts[start:end] for start, end in pairwise(edges)])


DEDUPLICATE = Stage(
    "deduplicate",
    find_duplicates,
    reads=[FINGERPRINTS, FILTERED],
    writes=[VERDICTS],
    settings=["corpus.near_duplicates", "corpus.similarity"],
    scope=Scope.CORPUS,
)
