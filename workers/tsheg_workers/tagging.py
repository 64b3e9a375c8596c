"""Tag parts of speech and predicates, shard by shard."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.loaded import shared_models
from tsheg.tag.tagger import Tagger
from tsheg_schemas.cache import Cache
from tsheg_schemas.shards import read_shard
from tsheg_schemas.tables import TAGGED, conform
from tsheg_workers.pool import run_actors


class TagTask(NamedTuple):
    segmented: Path
    donors: list[str]


def tag_sentences(sentences: pa.Table, tagger: Tagger) -> pa.Table:
    return conform(TAGGED, [sentences, tagger.tag(sentences)])


class TaggingActor:
    def __init__(self, bundle: tuple[Path, str], cache: Cache) -> None:
        self._bundle, self._cache = bundle, cache

    def run(self, task: TagTask) -> int:
        tagger = shared_models(*self._bundle).tagger
        sentences = read_shard(task.segmented, ["text_key", "index", "start", "text", "token_starts", "token_ends"])
        keys = sentences["text_key"].filter(pc.equal(sentences["index"], 0))

        def tag(missing: object) -> pa.Table:
            return tag_sentences(sentences.filter(pc.is_in(sentences["text_key"], keys.filter(missing))), tagger)

        return self._cache.fill(keys, task.donors, tag)


def tag_packs(
    packs: Sequence[Path], cache: Cache, bundle: tuple[Path, str], workers: int, progress: Callable[[int, int], None]
) -> int:
    """Give `cache` a pack of tags for each pack of sentences; return how many documents were new to it."""
    tasks = [TagTask(*task) for task in zip(packs, cache.donors(packs), strict=True)]
    tasks = [task for task in tasks if not (cache.folder / task.segmented.name).exists()]
    if not tasks:
        return 0
    new = 0
    progress(0, len(tasks))
    with closing(run_actors(TaggingActor, (bundle, cache), tasks, workers)) as results:
        for done, documents in enumerate(results, 1):
            new += documents
            progress(done, len(tasks))
    return new
