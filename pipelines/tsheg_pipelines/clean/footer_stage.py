"""Find each document's footer, among the other documents of its site. A site's endings spread over all partitions."""

from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from tsheg_pipelines.clean.footers import cuts_at, endings_of, footers_among, without_footers
from tsheg_pipelines.engine.hashes import among, distinct
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, to_origins
from tsheg_schemas.stage import CLEANED, CUTS, TAILS, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task


def find_footers(task: Task, runner: Runner) -> list[Shard]:
    tails, pages = task.blobs(TAILS), task.settings.corpus.footer_pages
    if not pages:
        return [Shard()] * len(tails)
    saved = across_shards(
        runner,
        tails,
        [4 * size_of(blob) for blob in tails],
        partial(_endings, task.store, pages),
        partial(_footers, pages),
        last=partial(_save, replace(task, shards=())),
    )
    return list(chain(*saved))


def final_documents(task: Task) -> pa.Table:
    """A shard's cleaned documents without their footers, for a stage that reads `CLEANED` and `CUTS`."""
    return without_footers(task.read(CLEANED), dict(zip(*task.read(CUTS).to_pydict().values(), strict=True)))


def _endings(store: Store, pages: int, partition: Partition[Blob]) -> Routed:
    endings = endings_of(pa.concat_tables(store.blobs.each(store.read, partition.shards)), pages)
    return partition.by_key(partition.with_origin(endings), "ending")


def _footers(pages: int, _: Partition[Blob], endings: pa.Table) -> Routed:
    found = among(endings["ending"].to_numpy(), footers_among(endings, pages))
    return to_origins(distinct(endings.select(["ending", "origin"]).filter(found)))


def _save(task: Task, partition: Partition[Blob], footers: pa.Table) -> list[Shard]:
    def save(blob: Blob) -> Shard:
        return task.save({CUTS: cuts_at(task.store.read(blob), footers["ending"].to_numpy())})

    return task.store.blobs.each(save, partition.shards)


FOOTERS = Stage("footers", find_footers, [TAILS], [CUTS], settings=["corpus.footer_pages"], scope=Scope.CORPUS)
