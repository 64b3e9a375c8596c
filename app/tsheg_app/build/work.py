"""Running a build's stages in order. Those with no step across shards between them share a pipeline.

A learner has one machine, so learners start as soon as they can, and run beside the other stages.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Generic

from tsheg_app.build.engines import gains_from_processes, gpus_for
from tsheg_app.build.plan import Plan
from tsheg_app.build.processes import worker_processes
from tsheg_app.build.reading import read_inputs
from tsheg_app.build.scheduler import Scheduler, read_by
from tsheg_app.build.stages import in_running_order, needed
from tsheg_app.progress import Stages
from tsheg_pipelines.clean.user_filters import FILTER
from tsheg_pipelines.engine.runner import Progress, Runner
from tsheg_schemas.background import Result, awaited, started, thread_pool
from tsheg_schemas.job import MILLISECONDS, Job
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.stage import Scope, Stage
from tsheg_schemas.storage.store import Shard, summed
from tsheg_workers.pool import ActorPool

_SECONDS_TO_STOP = 2


class Background(Generic[Result]):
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


class Work(ExitStack):
    """On exit, it stops the processes, learners and actors that it started."""

    def __init__(self, plan: Plan, runner: Runner, progress: Stages) -> None:
        super().__init__()
        self.shards: list[Shard] = []
        self.learned: dict[Stage, Shard] = {}
        self.scheduler = Scheduler(runner)
        self._plan, self._runner, self._progress = plan, runner, progress
        self._learning: Background[dict[Stage, Shard]] | None = None
        # The same threads serve every stage, since the allocator keeps freed memory for each thread that has worked.
        self._threads = self.enter_context(thread_pool(runner.workers))
        self._process_stack = self.enter_context(ExitStack())
        self._processes = None
        if gains_from_processes(runner):
            self._processes = self._process_stack.enter_context(worker_processes(runner.workers))
        self._pool = self.enter_context(ActorPool(runner.workers, bool(runner.cluster.ray)))
        self._waiting = in_running_order(list(plan.jobs), runner.workers > 1 or runner.cluster != ClusterSettings())
        names = [stage.name for stage in self._waiting if stage.scope is not Scope.LEARNER]
        progress.planned = [*names, *["learn"] * (len(names) < len(self._waiting)), "report"]

    def leave_out(self, stages: Iterable[Stage]) -> None:
        gone = set(stages)
        self._waiting = needed([stage for stage in self._waiting if stage not in gone])

    def run(self, through: Stage | None = None, occasion: str | None = None) -> None:
        """Run the stages up to this one, or all that are left. On a new `occasion`, learners learn again."""
        steps: dict[Scope, Callable[[list[Job]], None]] = {
            Scope.FILES: self._read,
            Scope.SHARD: self._in_beam,
            Scope.ACTOR: self._in_beam if self._runner.in_driver else self._in_actors,
            Scope.CORPUS: self._across_shards,
            Scope.LEARNER: partial(self._start_learning, occasion),
        }
        stages = self._waiting[: self._waiting.index(through) + 1 if through else None]
        for scope, group in groupby(stages, lambda stage: stage.scope):
            self._prepare_ray()
            steps[scope](jobs := [self._plan.jobs[stage] for stage in group])
            del self._waiting[: len(jobs)]
            if not any(stage.holds_gil for stage in self._waiting):
                self._process_stack.close()
        self._finish_learning()

    def _prepare_ray(self) -> None:
        """Ray starts while earlier stages run. It changes HOME, so it waits for a user's filters."""
        jobs = [self._plan.jobs[stage] for stage in self._waiting if stage.scope is Scope.ACTOR]
        if not self._runner.in_driver and FILTER not in self._waiting and not all(job.cache.was_used() for job in jobs):
            self._pool.start_ray()

    def _runner_for(self, jobs: Sequence[Job], progress: Progress) -> Runner:
        label = ", ".join(job.stage.name for job in jobs)
        processes = self._processes if all(job.stage.holds_gil for job in jobs) else None
        return replace(self._runner, label=label, progress=progress, executor=processes or self._threads)

    def _read(self, jobs: Sequence[Job]) -> None:
        (job,) = jobs
        with self._progress.run(job.stage.name) as progress:
            made = read_inputs(job, self._plan, self._runner_for(jobs, progress))
        self.scheduler.used[job.cache] = list(made)
        self.shards = [shard for shards in made.values() for shard in shards]

    def _in_beam(self, jobs: Sequence[Job]) -> None:
        # Superseded work is shared out before a pipeline starts, so a stage that reuses it must be the first.
        starts = [number for number, job in enumerate(jobs) if not number or job.stage.reuses]
        for fused in (jobs[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)):
            busy = Counter({job.stage.name: 0 for job in fused})
            with self._progress.run(*busy, shares=busy) as progress:
                self.shards = self.scheduler.in_beam(fused, self.shards, self._runner_for(fused, progress))
                busy.update(summed(self.shards, MILLISECONDS))

    def _in_actors(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            gpus = gpus_for(job.stage, self._plan)
            with self._progress.run(job.stage.name) as progress:
                self.shards = self.scheduler.in_actors(job, self.shards, self._pool, gpus, progress)
        if all(stage.scope is not Scope.ACTOR for stage in self._waiting[len(jobs) :]):
            # Ray takes a second or two to stop, and the next stage need not wait for that.
            self.callback(self.enter_context(ThreadPoolExecutor(1)).submit(self._pool.close).result)
        elif self._runner.cluster.ray:  # Beam's tasks need the CPUs
            self._pool.release()

    def _across_shards(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            with self._progress.run(job.stage.name) as progress:
                self.shards = self.scheduler.across(job, self.shards, self._runner_for([job], progress))

    def _start_learning(self, occasion: str | None, jobs: Sequence[Job]) -> None:
        def learn(progress: Progress) -> dict[Stage, Shard]:
            runner = replace(self._runner_for(jobs, progress), executor=None)  # they would keep the stages waiting
            made = self.scheduler.learn(jobs, shards, occasion, runner)
            return {job.stage: files for job, files in zip(jobs, made, strict=True)}

        shards = [each for shard in self.shards if (each := read_by(jobs, shard)).blobs]
        self._learning = Background(learn)
        self.callback(self._learning.stop)
        if self._plan.settings.cluster.ray:  # actors would else take every CPU first
            self._learning.wait_until_under_way()

    def _finish_learning(self) -> None:
        """The time of `learn` is what the build waited for it."""
        if self._learning:
            with self._progress.run("learn") as progress:
                self.learned, self._learning = self._learning.result(progress), None
            took = summed(self.learned.values(), MILLISECONDS)
            self._progress.seconds |= {f"learn.{name}": round(ms / 1000, 2) for name, ms in took.items()}
