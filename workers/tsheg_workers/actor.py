"""The Ray actor that runs a build's annotating stages, shard by shard. Its process loads each model once."""

from collections.abc import Sequence
from dataclasses import replace

from tsheg.errors import memory_errors
from tsheg.layers.refiner.presets import gpu_fault
from tsheg_schemas.job import Job
from tsheg_schemas.storage.store import Shard


class AnnotatingActor:
    _has_gpu = False

    def start(self, with_gpu: bool) -> str | None:
        """Why the GPU that it was given cannot be used, if so. It then works on its CPU."""
        fault = gpu_fault() if with_gpu else None
        self._has_gpu = with_gpu and not fault
        return fault

    def advance(self, task: tuple[int, Job, Shard, Sequence[Shard]]) -> tuple[int, Shard]:
        number, job, shard, earlier = task
        with memory_errors():
            return number, replace(job, blank=replace(job.blank, gpu=self._has_gpu)).advance(shard, earlier)
