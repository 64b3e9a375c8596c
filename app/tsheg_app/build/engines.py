"""Which engines a run uses. Whether it is too small to pay for any is decided here, once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from tsheg.layers.refiner.presets import COMPACT, require_gpu
from tsheg_app.build.plan import Plan
from tsheg_app.build.reading import text_bytes
from tsheg_app.operating.status import Status
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.read.read_stage import READ
from tsheg_schemas.notices import notice
from tsheg_schemas.settings import ClusterSettings, Settings, available_cores
from tsheg_schemas.stage import Stage
from tsheg_schemas.storage.output import Output
from tsheg_workers.annotating import network_device

SMALL_RUN = 4  # shards, which take less time than starting Beam and Ray
_MENDING = 0.25  # of a new shard's work; most of a changed one is only copied
MANY_CORES = 4  # with fewer, starting processes takes as long as they save


@contextmanager
def connected(settings: Settings, output: Output) -> Iterator[Runner]:
    """On the cluster that the settings name, which must be fit for the work, or else in this process."""
    cluster = settings.cluster
    if cluster == ClusterSettings():
        yield Runner(settings.workers, output.scratch, in_driver=True)
        return
    from tsheg_pipelines.engine.clusters import check_dask
    from tsheg_workers.joining import joined

    check_dask(cluster)
    with joined(cluster.ray) if cluster.ray else nullcontext():  # one connection serves Beam's tasks and the actors
        yield Runner(settings.workers, output.scratch, cluster)


def for_stages(runner: Runner, plan: Plan, status: Status) -> Runner:
    """On one machine, a run stays in this process if it is small. Any other goes to Beam, and its models to Ray."""
    if plan.settings.gpus and not runner.cluster.ray:
        require_gpu()
    if any(network_device(job) and not gpus_for(stage, plan) for stage, job in plan.jobs.items()):
        from tsheg.large.devices import time_on_cpu

        shards = _shards_of_work(plan, status)
        cores = max(1, min(plan.settings.workers, round(shards)))
        notice(time_on_cpu(shards * plan.settings.shard_megabytes * 1e6, cores))
    is_small = runner.in_driver and not _may_use_gpu(plan) and _shards_of_work(plan, status) <= SMALL_RUN
    return replace(runner, in_driver=is_small)


def gains_from_processes(runner: Runner) -> bool:
    """More workers than cores are for waiting on a distant store, which threads do as well."""
    is_embedded = not runner.in_driver and runner.cluster == ClusterSettings()
    return is_embedded and MANY_CORES <= runner.workers <= available_cores()


def gpus_for(stage: Stage, plan: Plan) -> int | None:
    """None for those that are free. The compact refiner is as fast without one, so it gets one only on request."""
    if network_device(plan.jobs[stage]):
        from tsheg.large.devices import gpus_to_use

        return gpus_to_use(plan.settings.gpus, on_cluster=bool(plan.settings.cluster.ray))
    if not stage.wants_gpu or (plan.settings.gpus is None and set(plan.bundle.presets.values()) <= {COMPACT}):
        return 0
    return plan.settings.gpus


def _may_use_gpu(plan: Plan) -> bool:
    wanted = {gpus_for(stage, plan) for stage in plan.jobs}
    return any(wanted) or bool(None in wanted and Path("/dev/nvidiactl").exists() and find_spec("torch"))


def _shards_of_work(plan: Plan, status: Status) -> float:
    """A guess. All the input counts if a stage has new code or settings, or if the last run left work undone."""
    has_failed = status.last_failure and (not status.last_success or status.last_failure >= status.last_success)
    if has_failed or not all(job.cache.was_used() for job in plan.jobs.values()):
        size: float = text_bytes(plan)
    else:
        size = _MENDING * text_bytes(plan, unread_by=plan.jobs[READ])
    return size / (plan.settings.shard_megabytes * 1e6)
