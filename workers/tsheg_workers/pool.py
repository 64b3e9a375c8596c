"""A pool of Ray actors that works through tasks."""

from collections.abc import Callable, Generator, Sequence
from typing import Any

from tsheg.errors import TshegError
from tsheg_workers.launcher import local_ray

_RETRIES = 3


def run_actors(
    actor: Callable[..., Any], arguments: Sequence[object], tasks: Sequence[object], workers: int
) -> Generator[Any, None, None]:
    """Yield `actor(*arguments).run(task)` for each task, in no order.

    A killed actor is started again and its task is run again, so `run` must be safe to repeat.
    """
    count = min(workers, len(tasks))
    with local_ray(count):
        import ray

        remote = ray.remote(num_cpus=1, max_restarts=_RETRIES, max_task_retries=_RETRIES)(actor)
        pool = ray.util.ActorPool([remote.remote(*arguments) for _ in range(count)])
        try:
            yield from pool.map_unordered(lambda worker, task: worker.run.remote(task), tasks)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or str(error).strip().split("\n")[0]
            raise TshegError(f"a Ray worker failed: {cause}") from error
