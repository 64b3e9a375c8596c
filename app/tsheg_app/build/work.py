"""Running a build's stages in order. Those with no step across shards between them share a pipeline.

A learner has one machine, so learners start as soon as they can, and run beside the other stages.
"""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Generic

from tsheg.loaded import shared_models
from tsheg_app.build.head_start import meanwhile
from tsheg_app.build.plan import Plan
from tsheg_app.build.scheduler import Scheduler, read_by
from tsheg_app.build.stages import in_running_order, needed
from tsheg_app.build.stored_work import sweep
from tsheg_app.progress import Stages
from tsheg_pipelines.engine.runner import Progress, Runner
from tsheg_pipelines.engine.tasks import read_group
from tsheg_pipelines.read.groups import FileGroup, group_files
from tsheg_pipelines.read.splits.reading import check_fields, to_read_instead
from tsheg_pipelines.read.splits.split import splits_of
from tsheg_schemas.background import Result, awaited, started
from tsheg_schemas.job import MILLISECONDS, Job
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.stage import Scope, Stage
from tsheg_schemas.storage.store import Shard, summed
from tsheg_workers.actor import AnnotatingActor
from tsheg_workers.pool import Pool

_SECONDS_TO_STOP = 2


class Beside(Generic[Result]):
    """`work` must report its progress often, since that is where it is stopped."""

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self._counts, self._is_stopped, self._under_way = (0, 0), False, threading.Event()
        self._future = started(lambda: work(self._heard))
        self._future.add_done_callback(lambda _: self._under_way.set())

    def _heard(self, done: int, total: int) -> None:
        if self._is_stopped:
            raise CancelledError
        self._counts = done, total
        self._under_way.set()

    def wait_until_under_way(self) -> None:
        self._under_way.wait()

    def result(self, progress: Progress) -> Result:
        return awaited(self._future, lambda: progress(*self._counts))

    def stop(self) -> None:
        self._is_stopped = True
        wait([self._future], _SECONDS_TO_STOP)


def read_inputs(job: Job, plan: Plan, runner: Runner) -> dict[str, list[Shard]]:
    """The shards of each task, by its key."""
    made: dict[str, list[Shard]] = {}
    surveys = plan.surveys.by_source
    while True:
        groups = {_key(job, plan, group): group for group in _groups(plan)}
        made |= _read(job, plan, {key: group for key, group in groups.items() if key not in made}, runner)
        outcomes = defaultdict(list)
        for key in (key for key, group in groups.items() if group.split):
            outcomes[groups[key].files[0].source].append(made[key][-1])
        instead = {source: to_read_instead(surveys[source].stretches, own) for source, own in outcomes.items()}
        if not (wrong := {source: own for source, own in instead.items() if own is not None}):
            break
        surveys |= {source: surveys[source]._replace(stretches=own) for source, own in wrong.items()}
        plan.surveys.save()
    if len(made) > len(groups):  # a split that began inside a record has stored its lines, even a forgotten page's
        sweep(runner, job.cache.store, {job.cache: groups}, len(made))
    for own in outcomes.values():
        check_fields(own)
    return {key: made[key][:-1] if group.split else made[key] for key, group in groups.items()}


def _groups(plan: Plan) -> list[FileGroup]:
    surveys = plan.surveys.by_source
    splits = {source: splits_of(own.stretches, own.header) for source, own in surveys.items() if own.stretches}
    return group_files(plan.found.files, splits, plan.settings.shard_megabytes)


def _key(job: Job, plan: Plan, group: FileGroup) -> str:
    contents = [(file.source, None if group.split else plan.inputs[file.source].content) for file in group.files]
    return job.key([], (contents, group.split and group.split.content, group.megabytes))


def _read(job: Job, plan: Plan, groups: dict[str, FileGroup], runner: Runner) -> dict[str, list[Shard]]:
    keys = list(groups)
    made = {keys[at]: shards for at, shards in runner.stored([(job.cache, key) for key in keys]).items()}
    left = sorted(groups.keys() - made.keys(), key=lambda key: (-groups[key].bytes, key))  # so that few idle at the end
    size = sum(groups[key].bytes for key in left)
    tasks = [(key, _with_threads(groups[key], size, runner.workers)) for key in left]
    work = sum(max(1, group.bytes / (group.megabytes * 1e6)) for _, group in tasks)
    if (runner := runner.for_rebuild(work, len(groups))).in_driver and tasks and runner.workers > 1:
        names = dict.fromkeys(name for stage in plan.jobs for name in stage.models)
        meanwhile(shared_models(*job.blank.bundle, False).arrays, names)
    results = runner.each(tasks, partial(read_group, job))
    return made | {key: list(map(Shard.model_validate, shards)) for key, shards in zip(left, results, strict=True)}


def _with_threads(group: FileGroup, size: int, workers: int) -> FileGroup:
    """A task that holds much of what is to be read would end last, so it cleans on more threads."""
    return group._replace(threads=1 if group.split else min(workers, math.ceil(2 * workers * group.bytes / size)))


# Running a build's stages in order. Those with no global step between them share a pipeline.


class Work:
    def __init__(self, plan: Plan, runner: Runner, progress: Stages) -> None:
        self.shards: list[Shard] = []
        self.learned: dict[Stage, Shard] = {}
        self._learning: Beside[dict[Stage, Shard]] | None = None
        self.scheduler = Scheduler(runner)
        self._plan, self._runner, self._progress, self._waiting = plan, runner, progress, list(plan.jobs)

    def leave_out(self, stages: Iterable[Stage]) -> None:
        gone = set(stages)
        self._waiting = needed([stage for stage in self._waiting if stage not in gone])

    def run(self, through: Stage | None = None, occasion: str | None = None) -> None:
        """Run the stages up to this one, or all that are left. On a new `occasion`, learners learn again."""
        count = self._waiting.index(through) + 1 if through else len(self._waiting)
        stages, self._waiting, settings = self._waiting[:count], self._waiting[count:], self._plan.settings
        with ExitStack() as stack:
            pool = stack.enter_context(Pool(AnnotatingActor, settings.workers, settings.cluster.ray, settings.gpus))
            steps: dict[Scope, Callable[[list[Job]], None]] = {
                Scope.FILES: self._read,
                Scope.SHARD: self._in_beam,
                Scope.ACTOR: partial(self._in_ray, pool),
                Scope.CORPUS: self._across_shards,
                Scope.LEARNER: partial(self._start_learning, occasion, stack),
            }
            left = in_running_order(stages, settings.workers > 1 or settings.cluster != ClusterSettings())
            for scope, group in groupby(left, lambda stage: stage.scope):
                steps[scope](jobs := [self._plan.jobs[stage] for stage in group])
                if all(stage.scope is not Scope.ACTOR for stage in left[left.index(jobs[-1].stage) + 1 :]):
                    pool.close()
                elif settings.cluster.ray:
                    pool.release()
            self._finish_learning()

    def _read(self, jobs: Sequence[Job]) -> None:
        (job,) = jobs
        with self._progress.run(job.stage.name) as progress:
            made = read_inputs(job, self._plan, replace(self._runner, label=job.stage.name, progress=progress))
        self.scheduler.used[job.cache] = list(made)
        self.shards = [shard for shards in made.values() for shard in shards]

    def _in_beam(self, jobs: Sequence[Job]) -> None:
        # Superseded work is shared out before a pipeline starts, so a stage that reuses it must be the first.
        starts = [number for number, job in enumerate(jobs) if not number or job.stage.reuses]
        for fused in (jobs[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)):
            busy = Counter({job.stage.name: 0 for job in fused})
            with self._progress.run(*busy, shares=busy) as progress:
                self.shards = self.scheduler.in_beam(fused, self.shards, replace(self._runner, progress=progress))
                busy.update(summed(self.shards, MILLISECONDS))

    def _in_ray(self, pool: Pool, jobs: Sequence[Job]) -> None:
        for job in jobs:
            with self._progress.run(job.stage.name) as progress:
                self.shards = self.scheduler.in_ray(job, self.shards, pool, progress)

    def _across_shards(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            with self._progress.run(job.stage.name) as progress:
                runner = replace(self._runner, label=job.stage.name, progress=progress)
                self.shards = self.scheduler.across(job, self.shards, runner)

    def _start_learning(self, occasion: str | None, stack: ExitStack, jobs: Sequence[Job]) -> None:
        def learn(progress: Progress) -> dict[Stage, Shard]:
            runner = replace(self._runner, label="learn", progress=progress)
            return dict(
                zip((job.stage for job in jobs), self.scheduler.learn(jobs, own, occasion, runner), strict=True)
            )

        own = [each for shard in self.shards if (each := read_by(jobs, shard)).blobs]
        self._learning = Beside(learn)
        stack.callback(self._learning.stop)
        if self._plan.settings.cluster.ray:  # actors would else take every CPU first
            self._learning.wait_until_under_way()

    def _finish_learning(self) -> None:
        """The time of `learn` is what the build waited for it."""
        if self._learning:
            with self._progress.run("learn") as progress:
                self.learned, self._learning = self._learning.result(progress), None
            took = summed(self.learned.values(), MILLISECONDS)
            self._progress.seconds |= {f"learn.{name}": round(ms / 1000, 2) for name, ms in took.items()}
