"""The pool of Ray actors that run a build's annotating stages, shard by shard."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from tsheg.errors import PassingError, SettingsError, memory_errors
from tsheg.layers.refiner.presets import gpu_fault
from tsheg_schemas.background import awaited
from tsheg_schemas.faults import explained
from tsheg_schemas.job import Job
from tsheg_schemas.memory import keep_freed_memory
from tsheg_schemas.notices import Waiting, notice
from tsheg_schemas.storage.store import Shard
from tsheg_workers.demand import Demand
from tsheg_workers.launcher import starting_ray


class AnnotatingActor:
    """Its process loads each model once."""

    _has_gpu = False

    def start(self, with_gpu: bool) -> str | None:
        """Why the GPU that it was given cannot be used, if so. It then works on its CPU."""
        keep_freed_memory()
        fault = gpu_fault() if with_gpu else None
        self._has_gpu = with_gpu and not fault
        return fault

    def advance(self, task: tuple[int, Job, Shard, Sequence[Shard]]) -> tuple[int, Shard]:
        number, job, shard, earlier = task
        with memory_errors():
            return number, replace(job, blank=replace(job.blank, gpu=self._has_gpu)).advance(shard, earlier)


class ActorPool(ExitStack):
    """It starts actors when work comes, and its own Ray unless the process has joined a cluster. Exit stops both."""

    def __init__(self, workers: int, on_cluster: bool, actor: type = AnnotatingActor) -> None:
        super().__init__()
        self._workers, self._on_cluster, self._actor = workers, on_cluster, actor
        self._starting: Future[None] | None = None
        self._actors: list[Any] = []

    def start_ray(self) -> None:
        """It returns at once, so other stages can run in the seconds that this takes."""
        if not self._on_cluster and not self._starting:
            self._starting = self.enter_context(starting_ray(self._workers))

    def _await_ray(self) -> None:
        """A start can time out while other stages keep every core busy. It then gets a second try."""
        if self._starting:
            try:
                awaited(self._starting)
            except PassingError:
                self.close()
                self._starting = None
        self.start_ray()
        if self._starting:
            awaited(self._starting)

    def run(self, tasks: Sequence[object], gpus: int | None = 0, gpus_alone: bool = False) -> Iterator[Any]:
        """Yield each task's result, in no order. With None for `gpus`, it takes those that are free.

        The task of an actor that is lost goes to another, so it must be safe to repeat.
        """
        if not tasks:
            return
        self._await_ray()
        self.callback(self.release)
        import ray

        from tsheg_workers.actors import Dispatcher

        if gpus and not self._on_cluster and (seen := int(ray.cluster_resources().get("GPU", 0))) < gpus:
            raise SettingsError(f"--gpus is {gpus}, and Ray sees {seen} on this machine.")
        demand = Demand(gpus, math.inf if self._on_cluster else min(self._workers, len(tasks)), gpus_alone)
        dispatcher = Dispatcher(self._actor, self._actors, demand, tasks)
        waiting = Waiting(ray.available_resources, ray.cluster_resources) if self._on_cluster else None
        try:
            yield from dispatcher.work(waiting)
        except ray.exceptions.RayError as error:
            if not (known := explained(error)):
                raise
            raise known from error
        if gpus and not dispatcher.had_gpu:
            notice("no GPU came in time, so CPUs did all the work")
        self.release(["GPU"])

    def release(self, resources: Sequence[str] = ("CPU", "GPU")) -> None:
        """Give the cluster these back until the next work comes."""
        for actor in [each for each in self._actors if each.resource in resources]:
            import ray

            ray.kill(actor.handle)
            self._actors.remove(actor)
