"""A stage as one build runs it. Any worker can run one of its tasks, or find it done."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tsheg_schemas.stage import Scope, Stage
from tsheg_schemas.storage.cache import Cache, CacheEntry
from tsheg_schemas.storage.keys import key_for
from tsheg_schemas.storage.shards import key_of
from tsheg_schemas.storage.store import Blob, Shard, checksum_of
from tsheg_schemas.task import Task

NEW, MILLISECONDS = "new", "milliseconds"  # counts of what this run did, which a later run must not find


@dataclass(frozen=True)
class Job:
    cache: Cache
    blank: Task  # with no shard

    @property
    def stage(self) -> Stage:
        return self.blank.stage

    def takes(self, shard: Shard) -> bool:
        return self.stage.reads[0].name in shard.blobs

    def inputs(self, shard: Shard) -> dict[str, str]:
        return {name: checksum_of(blob) for name, blob in self.blobs(shard).items()}

    def key(self, shards: Sequence[Shard], given: object = None) -> str:
        """`given` is whatever else the task is to be named by."""
        inputs = repr([self.inputs(shard) for shard in shards]).encode()
        return key_of([inputs] if given is None else [inputs, key_for(given).encode()])

    def run(self, key: str, shards: Sequence[Shard], *arguments: object, earlier: Sequence[Shard] = ()) -> list[Shard]:
        began = time.monotonic()
        task = replace(self.blank, shards=[self.declared(shard) for shard in shards], earlier=earlier)
        if self.stage.scope in (Scope.SHARD, Scope.ACTOR) and not earlier:  # with earlier work, less may be read
            task = replace(task, fetched=self.cache.store.fetched(list(task.shards[0].blobs.values())))
        made = self.stage.run(task, *arguments)
        made = [made] if isinstance(made, Shard) else list(made)
        lasting = [_without(shard, NEW) if NEW in shard.counts else shard for shard in made]
        self.cache.put(key, CacheEntry(shards=lasting))
        took = Shard(counts={MILLISECONDS: {self.stage.name: round(1000 * (time.monotonic() - began))}})
        return [first | took for first in made[:1]] + made[1:]

    def done(self, shard: Shard) -> Shard | None:
        """The shard with this stage's tables added, if that takes no work."""
        if not self.takes(shard):
            return shard
        entry = self.cache.get(self.key([shard]))
        return shard | entry.shards[0] if entry else None

    def advance(self, shard: Shard, earlier: Sequence[Shard] = ()) -> Shard:
        return self.done(shard) or shard | self.run(self.key([shard]), [shard], earlier=earlier)[0]

    def declared(self, shard: Shard) -> Shard:
        return Shard(blobs=self.blobs(shard))

    def blobs(self, shard: Shard) -> dict[str, Blob]:
        return {each.name: shard.blobs[each.name] for each in self.stage.reads if each.name in shard.blobs}


def _without(shard: Shard, kind: str) -> Shard:
    return shard.model_copy(update={"counts": {name: each for name, each in shard.counts.items() if name != kind}})
