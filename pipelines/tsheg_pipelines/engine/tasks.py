"""What a Beam worker does with one element. An element is plain data, and a job travels once, with the function."""

from collections.abc import Callable, Sequence
from typing import Any

from tsheg_pipelines.read.groups import FileGroup
from tsheg_schemas.job import Job
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.store import Shard

Pending = tuple[Shard, Sequence[Shard]]  # a shard, and the superseded work that its next stage may use


def read_group(job: Job, task: tuple[str, FileGroup]) -> list[Shard]:
    return job.run(task[0], [], task[1])


def advance(job: Job, pending: Pending) -> Pending:
    return job.advance(*pending), ()


def learn(jobs: Sequence[Job], shards: Sequence[Shard], task: tuple[str, int]) -> list[Shard]:
    return jobs[task[1]].run(task[0], shards)


def remember(cache: Cache, function: Callable[..., Shard], arguments: Any, task: tuple[str, Any]) -> list[Shard]:
    return [cache.kept(task[0], lambda: function(task[1], cache.store, *arguments))]
