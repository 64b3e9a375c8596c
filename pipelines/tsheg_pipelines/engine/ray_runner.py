"""A Beam runner for Ray, for the pipelines that a build makes: one Create, and then FlatMaps.

Beam has none. Its Dask runner's graph can run on Ray, but every node then needs Dask, and every task carries the job.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cloudpickle
import ray

from tsheg_pipelines.engine.beam import beam
from tsheg_schemas.notices import Waiting


class RayRunner(beam.runners.PipelineRunner):
    """The process must be connected to Ray. A task holds a CPU only while it runs, so it leaves none idle."""

    def run_pipeline(self, pipeline: Any, options: Any) -> Any:
        create, *transforms = _primitives(pipeline.transforms_stack[0])
        _flat_map(create.values, transforms)
        return beam.runners.runner.PipelineResult(beam.runners.PipelineState.DONE)


def _primitives(applied: Any) -> Iterator[Any]:
    if isinstance(applied.transform, beam.Create | beam.ParDo):
        yield applied.transform
    elif not applied.parts:
        raise NotImplementedError(f"{applied.full_label} cannot run on Ray")
    else:
        for part in applied.parts:
            yield from _primitives(part)


def _flat_map(elements: Iterable[Any], transforms: Sequence[Any]) -> None:
    # As bytes, because Ray would hand arrays over read-only, and kernels would be compiled anew for those.
    steps = ray.put(cloudpickle.dumps([(each.fn, each.args, each.kwargs) for each in transforms]))
    task = ray.remote(num_cpus=1, max_retries=5, scheduling_strategy="SPREAD")(beam_task)
    first = task.remote(steps, [])  # it ends as soon as a CPU is had
    pending = [task.remote(steps, [element]) for element in elements]
    waiting = Waiting(ray.available_resources, ray.cluster_resources)
    while pending:
        done, pending = ray.wait(pending, num_returns=len(pending), timeout=1)
        ray.get(done)
        has_cpu = done or (ray.wait([first], timeout=0)[0] and ray.cluster_resources().get("CPU"))
        waiting.tell(None if has_cpu else "CPU")


def beam_task(steps: bytes, elements: list[Any]) -> None:
    for function, arguments, keywords in cloudpickle.loads(steps):
        elements = [made for element in elements for made in function.process(element, *arguments, **keywords) or ()]
