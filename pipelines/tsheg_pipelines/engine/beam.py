"""Steps as a Beam pipeline, and Beam's embedded runner.

A pipeline keeps to what every runner does alike: Create, ParDo, GroupByKey and at most one sink.
"""

import logging
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from tsheg_pipelines.engine.runner import Keyed, Results, Runner, Step
from tsheg_schemas.background import finished, started, thread_pool
from tsheg_schemas.faults import explained

logging.disable(logging.WARNING)  # on import it warns of missing BigQuery clients
try:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
finally:
    logging.disable(logging.NOTSET)

logging.getLogger("apache_beam").setLevel(logging.CRITICAL)  # its errors reach the driver as exceptions

__all__ = ["FnApiRunner", "PipelineOptions", "apply_steps", "beam", "embedded"]

Group = tuple[int, Iterable[Any]]


class _Call(beam.DoFn):
    def __init__(self, function: Callable[[int, list[Any]], Any]) -> None:
        self._function = function

    def process(self, group: Group) -> Iterable[Any]:
        yield from self._function(group[0], list(group[1]))


class _Submit(_Call):
    """Its function returns a future, so all the groups of a bundle are under way at once."""

    def start_bundle(self) -> None:
        self._calls: list[Future[list[Keyed]]] = []

    def process(self, group: Group) -> Iterable[Any]:
        self._calls.append(self._function(group[0], list(group[1])))
        return ()

    def finish_bundle(self) -> Iterable[Any]:
        for call in self._calls:
            yield from map(beam.window.GlobalWindows.windowed_value, call.result())


def apply_steps(
    pipeline: beam.Pipeline, groups: Sequence[list[Any]], steps: Sequence[Step], calling: type[_Call] = _Call
) -> beam.PCollection:
    # As bytes, since engines walk through an element several times, to find its type, its hash and its size.
    packed = [(key, pickle.dumps(values)) for key, values in enumerate(groups)]
    keyed = pipeline | beam.Create(packed, reshuffle=calling is _Call) | beam.Map(_unpacked)
    for number, step in enumerate(steps):
        label, gives = f"{number + 1}. {step.name}", beam.typehints.KV[int, step.value_type]
        if number:
            keyed |= f"group for {label}" >> beam.GroupByKey()
        keyed |= label >> beam.ParDo(calling(step.function)).with_output_types(gives)
    return keyed


def _unpacked(group: tuple[int, bytes]) -> Group:
    return group[0], pickle.loads(group[1])


def embedded(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    """Beam runs on one thread and hands its tasks to a pool, where each worker takes the next as it comes free.

    Beam's own threads have their elements dealt out beforehand, which leaves cores idle at the end. Its processes open
    ports on every interface, with no authentication.
    """
    results: list[Future[list[Keyed]]] = [Future() for _ in groups]

    def task(step: Step, key: int, values: list[Any]) -> list[Keyed]:
        call = partial(_handed_to, runner.executor, step.function) if runner.executor else step.function
        try:
            made = call(key, values)
        except Exception as error:
            results[key].set_exception(error)  # Beam would change its type and its message
            raise
        if step is steps[-1]:
            results[key].set_result(made)
        return made

    def submit(step: Step, key: int, values: list[Any]) -> Future[list[Keyed]]:
        return pool.submit(task, step, key, values)

    def run() -> list[Keyed]:
        # Named outright, because DirectRunner would first try to download another runner.
        pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([]))
        pooled = [step._replace(function=_Shared(partial(submit, step))) for step in steps]
        apply_steps(pipeline, groups, pooled, _Submit)
        pipeline.run(test_runner_api=False).wait_until_finish()
        return []

    with thread_pool(runner.workers) as pool:
        yield from finished([*results, started(run)])


def _handed_to(executor: Executor, function: Callable[..., list[Keyed]], *group: object) -> list[Keyed]:
    return executor.submit(_explaining, function, *group).result()


def _explaining(function: Callable[..., list[Keyed]], *group: object) -> list[Keyed]:
    """An error loses its causes on the way from another process."""
    try:
        return function(*group)
    except Exception as error:
        raise explained(error) or error from None


class _Shared:
    """Beam copies a transform by pickling it. Within this process, the copy of such a function is itself."""

    _by_id: ClassVar["WeakValueDictionary[int, _Shared]"] = WeakValueDictionary()

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._by_id[id(self)] = self

    def __call__(self, *arguments: object) -> Any:
        return self._function(*arguments)

    def __reduce__(self) -> tuple[Callable[[int], "_Shared"], tuple[int]]:
        return _Shared._find, (id(self),)

    @staticmethod
    def _find(identity: int) -> "_Shared":
        return _Shared._by_id[identity]
