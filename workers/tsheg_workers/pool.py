"""A pool of Ray actors that work through tasks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tsheg.errors import SettingsError
from tsheg_schemas.background import on_threads
from tsheg_schemas.faults import explained
from tsheg_schemas.notices import Waiting, notice
from tsheg_workers.launcher import ray_session

# How many actors a pool asks Ray for. It asks for more than can be had, since that is what an autoscaler sees.

ACTORS_TO_A_GPU = 4  # each has a CUDA context of its own, and leaves the GPU idle while it prepares a batch


@dataclass(frozen=True)
class Demand:
    gpus: int | None  # None for those that are free
    most: float  # actors of both kinds

    def more(self, resource: str, held: Mapping[str, int], free: Mapping[str, float], tasks: int) -> int:
        """Once all the actors that were asked for with this resource have started. `held` counts both kinds."""
        if resource == "CPU":
            wanted = max(int(free.get("CPU", 0)), held["CPU"], 1)  # so a full cluster is asked to double
        elif self.gpus is None:
            wanted = int(free.get("GPU", 0) * ACTORS_TO_A_GPU)
        else:
            wanted = self.gpus * ACTORS_TO_A_GPU - held["GPU"]
        return int(max(0, min(wanted, tasks, self.most - sum(held.values()))))


def options_for(resource: str) -> dict[str, float]:
    """As in Ray Data, an actor with a GPU reserves no CPU, so that no other work can keep it off its node."""
    return {"num_cpus": 1} if resource == "CPU" else {"num_cpus": 0, "num_gpus": 1 / ACTORS_TO_A_GPU}


_WORTH_RAY = 4  # shards; up to this much work takes less time than starting Ray and its actors


class Pool(ExitStack):
    """Starts Ray and its actors when enough work comes, and stops them on exit. See `AnnotatingActor` for `actor`."""

    def __init__(self, actor: type, workers: int, address: str | None, gpus: int | None = None) -> None:
        super().__init__()
        self._actor, self._workers, self._address, self._gpus = actor, workers, address, gpus
        self._started, self._actors = False, list[Any]()

    def run(self, tasks: Sequence[object], shards: float, wants_gpu: bool = False) -> Iterator[Any]:
        """Yield each task's result, in no order. `shards` is how many whole shards' work they are.

        The task of an actor that is lost goes to another, so it must be safe to repeat.
        """
        gpus = self._gpus if wants_gpu else 0
        may_have_gpu = gpus or (gpus is None and Path("/dev/nvidiactl").exists() and find_spec("torch"))
        if tasks and (self._address or self._started or may_have_gpu or shards > _WORTH_RAY):
            return self._in_actors(tasks, gpus)
        return on_threads(self._actor().advance, tasks, self._workers)

    def release(self) -> None:
        """Give the cluster its CPUs back until the next work comes."""
        if self._actors:
            self._release("CPU", "GPU")

    def _in_actors(self, tasks: Sequence[object], gpus: int | None) -> Iterator[Any]:
        if not self._started:
            self.enter_context(ray_session(self._workers, self._address))
            self.callback(self._release, "CPU", "GPU")
            self._started = True
        import ray

        from tsheg_workers.crew import Crew

        if gpus and not self._address and (seen := int(ray.cluster_resources().get("GPU", 0))) < gpus:
            raise SettingsError(f"--gpus is {gpus}, and Ray sees {seen} on this machine.")
        demand = Demand(gpus, math.inf if self._address else min(self._workers, len(tasks)))
        crew = Crew(self._actor, self._actors, demand, tasks)
        try:
            yield from crew.work(Waiting(ray.available_resources, ray.cluster_resources) if self._address else None)
        except ray.exceptions.RayError as error:
            if not (known := explained(error)):
                raise
            raise known from error
        if gpus and not crew.had_gpu:
            notice("no GPU came in time, so CPUs did all the work")
        self._release("GPU")

    def _release(self, *resources: str) -> None:
        import ray

        for actor in (each for each in self._actors if each.resource in resources):
            ray.kill(actor.handle)
        self._actors[:] = [each for each in self._actors if each.resource not in resources]
