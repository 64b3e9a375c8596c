"""Actors that refine and tag, shard by shard. Each loads its models once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.loaded import shared_models
from tsheg.segment.tokens import with_columns
from tsheg.segment.user_words import honour
from tsheg_schemas.cache import Cache, pack_in
from tsheg_schemas.shards import read_shard
from tsheg_schemas.tables import REFINED, TAGGED, conform
from tsheg_workers.pool import Pools


class Task(NamedTuple):
    segmented: Path
    refined: Path | None
    donors: list[str]


class PackActor(ABC):
    """Gives its cache a pack for each pack of sentences."""

    def __init__(self, bundle: tuple[Path, str], words: Array | None, cache: Cache) -> None:
        self.bundle, self.words, self.cache = bundle, words, cache

    @abstractmethod
    def annotate(self, sentences: pa.Table) -> pa.Table:
        """One row for each sentence."""

    def run(self, task: Task) -> int:
        sentences = read_shard(task.segmented)
        sentences = with_columns(sentences, read_shard(task.refined)) if task.refined else sentences
        keys = sentences["text_key"].filter(pc.equal(sentences["index"], 0))

        def annotate_missing(missing: object) -> pa.Table:
            return self.annotate(sentences.filter(pc.is_in(sentences["text_key"], keys.filter(missing))))

        return self.cache.fill(keys, task.donors, annotate_missing)


class RefiningActor(PackActor):
    wants_gpu = True

    def annotate(self, sentences: pa.Table) -> pa.Table:
        import ray

        return conform(REFINED, [shared_models(*self.bundle, bool(ray.get_gpu_ids())).refine(sentences)])


class TaggingActor(PackActor):
    def annotate(self, sentences: pa.Table) -> pa.Table:
        sentences = sentences if self.words is None else honour(sentences, self.words)
        return conform(TAGGED, [shared_models(*self.bundle).tag(sentences, self.words)])


def annotate_packs(
    pools: Pools,
    actor: type[PackActor],
    bundle: tuple[Path, str],
    words: Array | None,
    cache: Cache,
    packs: Sequence[Path],
    refined: Cache | None,
    progress: Callable[[int, int], None],
) -> int:
    """Return how many documents were new to `cache`. The actors read their tokens from `refined`, if given."""
    tasks = [
        Task(pack, pack_in(refined, pack), donors)
        for pack, donors in zip(packs, cache.donors(packs), strict=True)
        if not (cache.folder / pack.name).exists()
    ]
    new = 0
    progress(0, len(tasks))
    for done, documents in enumerate(pools.run(actor, (bundle, words, cache), tasks), 1):
        new += documents
        progress(done, len(tasks))
    return new
