"""Steps as a Beam pipeline, and Beam's embedded runner.

A pipeline keeps to what every runner does alike: Create, FlatMap, GroupByKey and one sink.
"""

import logging
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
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

# It warns that threads add no speed. They do here: kernels and Arrow release the GIL.
# Its errors reach the driver as exceptions.
logging.getLogger("apache_beam").setLevel(logging.CRITICAL)

__all__ = ["FnApiRunner", "PipelineOptions", "apply_steps", "beam", "embedded"]

_THREADS_TO_A_WORKER = 4


def apply_steps(pipeline: beam.Pipeline, groups: Sequence[list[Any]], steps: Sequence[Step]) -> beam.PCollection:
    # As bytes, since engines walk through an element several times, to find its type, its hash and its size.
    packed = [(key, pickle.dumps(values)) for key, values in enumerate(groups)]
    keyed = pipeline | beam.Create(packed) | beam.Map(_unpacked)
    for number, step in enumerate(steps):
        label = f"{number + 1}. {step.name}"
        if number:
            keyed |= f"group for {label}" >> beam.GroupByKey()
        transform = beam.FlatMap(partial(_apply, step.function))
        keyed |= label >> transform.with_output_types(tuple[int, step.value_type])  # type: ignore[name-defined]
    return keyed


def _unpacked(group: tuple[int, bytes]) -> tuple[int, Iterable[Any]]:
    return group[0], pickle.loads(group[1])


def _apply(function: Callable[[int, list[Any]], list[Keyed]], group: tuple[int, Iterable[Any]]) -> list[Keyed]:
    return function(group[0], list(group[1]))


def embedded(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    """On threads, since Beam's other modes open ports on every interface, with no authentication.

    Beam deals elements to its threads beforehand, which would leave cores idle at the end. So it has more threads
    than there are workers, and they queue for a pool.
    """
    results: list[Future[list[Keyed]]] = [Future() for _ in groups]
    failures: SimpleQueue[Exception] = SimpleQueue()

    def in_pool(function: Callable[..., list[Keyed]], key: int, values: list[Any]) -> list[Keyed]:
        call = partial(_in_process, runner.processes, function) if runner.processes else function
        try:
            return pool.submit(call, key, values).result()
        except Exception as error:
            failures.put(error)  # Beam would change its type and its message
            pool.shutdown(wait=False, cancel_futures=True)
            raise

    def run() -> list[Keyed]:
        threads = min(len(groups), _THREADS_TO_A_WORKER * runner.workers)
        options = PipelineOptions([], direct_num_workers=threads, direct_running_mode="in_memory")
        pipeline = beam.Pipeline(FnApiRunner(), options)  # DirectRunner would first try to download another runner
        pooled = [step._replace(function=_Shared(partial(in_pool, step.function))) for step in steps]
        sink = _Shared(lambda result: results[result[0]].set_result([result]))
        _ = apply_steps(pipeline, groups, pooled) | "collect" >> beam.Map(sink)
        try:
            pipeline.run(test_runner_api=False).wait_until_finish()
        except Exception:
            if failures.empty():
                raise
        if not failures.empty():
            raise failures.get()
        return []

    with thread_pool(runner.workers) as pool:
        yield from finished([started(run), *results])


def _in_process(processes: Executor, function: Callable[..., list[Keyed]], *group: object) -> list[Keyed]:
    return processes.submit(_explaining, function, *group).result()


def _explaining(function: Callable[..., list[Keyed]], *group: object) -> list[Keyed]:
    """An error loses its causes on the way to the driver."""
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
