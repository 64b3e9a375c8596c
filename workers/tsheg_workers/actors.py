"""The actors of one stage, from when they are asked for until they are lost. Only those that have started get work."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import ray

from tsheg.errors import SettingsError, is_out_of_memory
from tsheg_schemas.notices import Waiting, notice
from tsheg_workers.demand import ACTORS_TO_A_GPU, Demand

# As in Ray Data, an actor with a GPU reserves no CPU, so that no other work can keep it off its node.
_RESERVED = {"CPU": {"num_cpus": 1.0}, "GPU": {"num_cpus": 0, "num_gpus": 1 / ACTORS_TO_A_GPU}}
_TRIES = 4
_LOST = (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError, MemoryError)


class Actor(NamedTuple):
    handle: Any
    resource: str


class Dispatcher:
    """Hands a stage's tasks to actors. `actors` are ones to go on with, and the list is kept up to date."""

    def __init__(self, kind: type, actors: list[Actor], demand: Demand, tasks: Sequence[object]) -> None:
        self.had_gpu = False
        self._kind, self._actors, self._demand, self._tasks = ray.remote(kind), actors, demand, tasks
        self._queue, self._idle, self._failures = deque(range(len(tasks))), list[Actor](), Counter[int | None]()
        self._calls: dict[Any, tuple[Actor, int | None]] = {}  # with the task's number, or None for a start
        self._next_look = 0.0
        for actor in actors:
            self._start(actor)

    def work(self, waiting: Waiting | None) -> Iterator[Any]:
        while self._queue or self._is_busy:
            while self._queue and self._idle:
                actor, number = self._idle.pop(), self._queue.popleft()
                self._calls[actor.handle.advance.remote(self._tasks[number])] = actor, number
            if self._queue and time.monotonic() > self._next_look:
                self._ask()
            if waiting:
                waiting.tell("GPU" if self._demand.gpus and not self.had_gpu else None if self._is_busy else "CPU")
            for call in ray.wait(list(self._calls), timeout=1)[0]:
                yield from self._settle(call)

    @property
    def _is_busy(self) -> bool:
        return any(number is not None for _, number in self._calls.values())

    def _starting(self, resource: str) -> list[Any]:
        return [call for call, (actor, number) in self._calls.items() if number is None and actor.resource == resource]

    def _start(self, actor: Actor) -> None:
        self._calls[actor.handle.start.remote(actor.resource == "GPU")] = actor, None

    def _ask(self) -> None:
        free, self._next_look = ray.available_resources(), time.monotonic() + 0.5
        for resource in (each for each in ("GPU", "CPU") if not self._starting(each)):
            held = Counter(actor.resource for actor in self._actors)
            for _ in range(self._demand.more(resource, held, free, len(self._queue))):
                self._actors.append(Actor(self._kind.options(**_RESERVED[resource]).remote(), resource))
                self._start(self._actors[-1])

    def _settle(self, call: Any) -> Iterator[Any]:
        actor, number = self._calls.pop(call)
        try:
            result = ray.get(call)
        except _LOST as error:
            self._lose(actor, number, error)
            return
        self._idle.append(actor)
        if number is not None:
            self._failures[None] = 0
            yield result
        elif result:
            self._without_gpus(f"cannot be used: {result}")
        else:
            self.had_gpu |= actor.resource == "GPU"

    def _without_gpus(self, why: str) -> None:
        if self._demand.gpus:
            raise SettingsError(f"a GPU that Ray gave {why}. Mend that, or pass --gpus 0.")
        if self._demand.gpus is None:
            notice(f"a GPU that Ray gave {why}. CPUs do its work; --gpus 0 leaves GPUs alone")
        self._demand = replace(self._demand, gpus=0)

    def _lose(self, actor: Actor, number: int | None, error: Exception) -> None:
        self._dismiss(actor)
        self._next_look = 0
        if number is not None:
            self._queue.append(number)
        self._failures[number] += number is not None or not self._starting(actor.resource)
        if self._failures[number] >= _TRIES or getattr(error, "actor_init_failed", False):
            raise error
        if is_out_of_memory(error):
            self._shrink(actor)
        while self._idle:  # they may have been on the same node
            self._start(self._idle.pop())

    def _shrink(self, lost: Actor) -> None:
        half = len(self._actors) // 2  # early in a stage, few have started
        for call in self._starting(lost.resource):
            self._dismiss(self._calls.pop(call)[0])
        if lost.resource == "GPU" and not self._demand.gpus_alone:
            self._demand = replace(self._demand, gpus=0)
        else:
            self._demand = replace(self._demand, most=max(1, half, len(self._actors)))
        notice(f"an actor with a {lost.resource} ran out of memory, so fewer such actors go on")

    def _dismiss(self, actor: Actor) -> None:
        self._actors[:] = [each for each in self._actors if each is not actor]
        ray.kill(actor.handle)
