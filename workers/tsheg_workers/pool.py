"""Pools of Ray actors that work through tasks."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from tsheg.errors import TshegError
from tsheg_workers.launcher import local_ray

_RETRIES = 3


def gpu_share(gpus: float, actors: int) -> float:
    """The part of a GPU that each actor asks for, such that all of them fit."""
    return math.floor(1e4 / math.ceil(actors / gpus)) / 1e4 if gpus else 0


class Pools(ExitStack):
    """Starts Ray for the first pool that has work, and stops it on exit."""

    def __init__(self, workers: int) -> None:
        super().__init__()
        self._workers, self._started = workers, False

    def run(self, actor: Callable[..., Any], arguments: Sequence[object], tasks: Sequence[object]) -> Iterator[Any]:
        """Yield `actor(*arguments).run(task)` for each task, in no order.

        A killed actor is started again and its task is run again, so `run` must be safe to repeat.
        Actors whose class says `wants_gpu` share the GPUs, if there are any.
        """
        if not tasks:
            return
        if not self._started:
            self.enter_context(local_ray(self._workers))
            self._started = True
        import ray

        count = min(self._workers, len(tasks))
        gpus = gpu_share(ray.cluster_resources().get("GPU", 0), count) if getattr(actor, "wants_gpu", False) else 0
        remote = ray.remote(num_cpus=1, num_gpus=gpus, max_restarts=_RETRIES, max_task_retries=_RETRIES)(actor)
        actors = [remote.remote(*arguments) for _ in range(count)]
        try:
            yield from ray.util.ActorPool(actors).map_unordered(lambda worker, task: worker.run.remote(task), tasks)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or str(error).strip().split("\n")[0]
            raise TshegError(f"a Ray worker failed: {cause}") from error
        for each in actors:
            ray.kill(each)
