"""Which of a stage's tasks are still to do, and handing them to an engine."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from tsheg_app.build.stored_work import earlier_work, listed
from tsheg_pipelines.engine.runner import Progress, Runner
from tsheg_schemas.job import Job
from tsheg_schemas.storage.cache import Cache, entries_of
from tsheg_schemas.storage.store import Shard, size_of
from tsheg_workers.annotating import network_device
from tsheg_workers.pool import ActorPool

Pending = tuple[Shard, Sequence[Shard]]  # a shard, and the superseded work that its next stage may use


class Scheduler:
    def __init__(self, runner: Runner) -> None:
        self.used: dict[Cache, list[str]] = {}  # the keys of all this build's tasks
        self._runner = runner

    def in_beam(self, jobs: Sequence[Job], shards: Sequence[Shard], runner: Runner) -> list[Shard]:
        return self._advanced(jobs, shards, lambda pending: enumerate(runner.each(pending, partial(_advance, jobs))))

    def in_actors(
        self, job: Job, shards: Sequence[Shard], pool: ActorPool, gpus: int | None, progress: Progress
    ) -> list[Shard]:
        def run(pending: list[Pending]) -> Iterable[tuple[int, Shard]]:
            tasks = [(number, job, *each) for number, each in enumerate(pending)]
            for done, result in enumerate(pool.run(tasks, gpus, gpus_alone=bool(gpus and network_device(job))), 1):
                progress(done, len(tasks))
                yield result

        if self._runner.cluster.ray and job.cache.was_used():
            pool.release()  # looking through stored work may need the CPUs that its actors hold
        return self._advanced([job], shards, run)

    def across(self, job: Job, shards: Sequence[Shard], runner: Runner) -> list[Shard]:
        taken = list(filter(job.takes, shards))
        self.used[job.cache] = [key := job.key(taken)]
        entry = job.cache.read(key)
        is_done = entry and all(runner.each_file(entry.blobs, job.cache.store.holds))
        made = iter(entry.shards if entry and is_done else job.run(key, taken, runner))
        return [shard | next(made) if job.takes(shard) else shard for shard in shards]

    def learn(self, jobs: Sequence[Job], shards: Sequence[Shard], occasion: str | None, runner: Runner) -> list[Shard]:
        keys = [job.key(shards, occasion) for job in jobs]
        self.used |= {job.cache: [key] for job, key in zip(jobs, keys, strict=True)}
        tasks = [(job.cache, key, (key, number)) for number, (job, key) in enumerate(zip(jobs, keys, strict=True))]
        return [files for (files,) in runner.cached(tasks, partial(_learn, jobs, shards))]

    def _advanced(
        self, jobs: Sequence[Job], shards: Sequence[Shard], run: Callable[[list[Pending]], Iterable[tuple[int, Shard]]]
    ) -> list[Shard]:
        """`run` yields each pending shard's place in its list, and that shard once all the jobs have added to it."""
        first, runner = jobs[0], self._runner
        bare = {  # only what the jobs read travels
            number: read_by(jobs, shard) for number, shard in enumerate(shards) if any(job.takes(shard) for job in jobs)
        }
        keys = {number: first.key([shard]) for number, shard in bare.items() if first.takes(shard)}
        folders = [first.cache.folder] if first.cache.was_used() else []
        stored = set[str]().union(*listed(runner, entries_of(first.cache.store), folders, len(keys)))
        asked = [number for number in bare if number not in keys or keys[number] in stored]
        found = zip(asked, runner.each_file([bare[number] for number in asked], partial(_done, jobs)), strict=True)
        done = {number: shard for number, shard in found if shard}

        waiting = [number for number in bare if number not in done]
        waiting.sort(key=lambda number: -sum(map(size_of, bare[number].blobs.values())))
        unfinished = [bare[number] for number in waiting]
        earlier = earlier_work(first, unfinished, sorted(stored.difference(keys.values())), runner)
        done |= {waiting[place]: shard for place, shard in run(list(zip(unfinished, earlier, strict=True)))}
        self.used |= {first.cache: list(keys.values())} | {job.cache: _keys(job, done.values()) for job in jobs[1:]}
        return [shard | done[number] if number in done else shard for number, shard in enumerate(shards)]


def read_by(jobs: Sequence[Job], shard: Shard) -> Shard:
    """With only the tables that these jobs declare."""
    return Shard(blobs={name: blob for job in jobs for name, blob in job.declared(shard).blobs.items()})


def _advance(jobs: Sequence[Job], pending: Pending) -> Shard:
    shard = jobs[0].advance(*pending)
    for job in jobs[1:]:
        shard = job.advance(shard)
    return shard


def _learn(jobs: Sequence[Job], shards: Sequence[Shard], task: tuple[str, int]) -> list[Shard]:
    return jobs[task[1]].run(task[0], shards)


def _done(jobs: Sequence[Job], shard: Shard | None) -> Shard | None:
    for job in jobs:
        shard = shard and job.done(shard)
    return shard


def _keys(job: Job, shards: Iterable[Shard]) -> list[str]:
    return [job.key([shard]) for shard in shards if job.takes(shard)]
