"""Find each document's footer, among the other documents of its site. A site's endings spread over all parts."""

from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from tsheg_pipelines.clean.footers import cuts_at, endings_of, footers_among, without_footers
from tsheg_pipelines.engine.exchange import Part, Rows, exchange_for
from tsheg_pipelines.engine.hashes import among, distinct
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.stage import CLEANED, CUTS, TAILS, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task


def find_footers(task: Task, runner: Runner) -> list[Shard]:
    tails, pages = task.blobs(TAILS), task.settings.corpus.footer_pages
    if not pages:
        return [Shard()] * len(tails)
    with exchange_for(runner, [4 * size_of(blob) for blob in tails]) as exchange:
        homes = exchange.homes(tails)
        (endings,) = exchange.step(partial(_endings, task.store, pages), homes)
        (footers,) = exchange.step(partial(_footers, pages), endings)
        (saved,) = exchange.step(partial(_save, replace(task, shards=())), homes, footers)
    return list(map(Shard.model_validate, chain(*saved)))


def final_documents(task: Task) -> pa.Table:
    """A shard's cleaned documents without their footers, for a stage that reads `CLEANED` and `CUTS`."""
    return without_footers(task.read(CLEANED), dict(zip(*task.read(CUTS).to_pydict().values(), strict=True)))


def _endings(store: Store, pages: int, part: Part, tails: list[Blob]) -> tuple[Rows]:
    endings = endings_of(pa.concat_tables(store.blobs.each(store.read, tails)), pages)
    return (part.by_key(part.signed(endings), "ending"),)


def _footers(pages: int, part: Part, endings: pa.Table) -> tuple[Rows]:
    found = among(endings["ending"].to_numpy(), footers_among(endings, pages))
    return (part.answers(distinct(endings.select(["ending", "home"]).filter(found))),)


def _save(task: Task, _: Part, tails: list[Blob], footers: pa.Table) -> tuple[list[Shard]]:
    def save(blob: Blob) -> Shard:
        return task.save({CUTS: cuts_at(task.store.read(blob), footers["ending"].to_numpy())})

    return (task.store.blobs.each(save, tails),)


FOOTERS = Stage("footers", find_footers, [TAILS], [CUTS], settings=["corpus.footer_pages"], scope=Scope.CORPUS)
