"""Beam pipelines on Dask, on Ray, and on any runner that `--beam-option=--runner=NAME` names.

Beam has no runner for Ray. Its Dask runner makes a Dask graph of a pipeline, and Ray has a scheduler for those.
"""

import json
import math
import re
import threading
import time
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import cloudpickle

from tsheg import errors
from tsheg.errors import PassingError, SettingsError
from tsheg_pipelines.engine.beam import PipelineOptions, apply_steps, beam
from tsheg_pipelines.engine.runner import Keyed, Results, Runner, Step
from tsheg_schemas.background import TICK_SECONDS
from tsheg_schemas.faults import check_reachable, explained
from tsheg_schemas.notices import Waiting
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.storage.keys import source_key, source_probe

_DASK = "dask://"
_SECONDS_FOR_A_WORKER = 30
_SHUFFLED_PARTITIONS = 128  # Dask's shuffle takes about 25 tasks for each
_GRAPH_BYTES = 1 << 30  # each of Dask's tasks carries its function, with all that it was given
_RAY_TASK = {"num_cpus": 1, "max_retries": 5, "scheduling_strategy": "SPREAD"}
_CONFIGURING_DASK = threading.Lock()  # the learners' pipeline is made on another thread
_KNOWN_ERROR = re.compile(r"tsheg-error-([0-9a-f]+)")


def on_cluster(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    from tsheg_pipelines.engine.named_runner import on_named_runner

    cluster = runner.cluster
    uses_ray = cluster.ray and not any(flag.startswith("--runner") for flag in cluster.beam_options)
    run = _on_dask if cluster.beam else _on_ray if uses_ray else on_named_runner
    # As bytes, because Ray would hand arrays over read-only, and kernels would be compiled anew for those.
    packed = [step._replace(function=partial(_on_worker, cloudpickle.dumps(step.function))) for step in steps]
    try:
        yield from run(runner, groups, packed)
    except Exception as error:
        if not (found := _KNOWN_ERROR.search(str(error))):
            raise
        kind, message = json.loads(bytes.fromhex(found[1]))
        raise getattr(errors, kind, errors.TshegError)(message) from None


def _on_worker(function: bytes, key: int, values: list[Any]) -> list[Keyed]:
    """Runners reword an error, and some bring back only its text. So one that we can explain is spelt in hex."""
    try:
        results: list[Keyed] = cloudpickle.loads(function)(key, values)
    except Exception as error:
        if not (known := explained(error)):
            raise
        spelt = json.dumps([type(known).__name__, str(known)]).encode().hex()
        raise RuntimeError(f"tsheg-error-{spelt}") from known
    return results


def _dask_bag(groups: Sequence[list[Any]], steps: Sequence[Step], options: PipelineOptions) -> Any:
    """As `DaskRunner.run_pipeline` makes it. That keeps the partitions to itself, and so could show no progress."""
    import dask
    from apache_beam.runners.dask.dask_runner import DaskRunner
    from apache_beam.runners.dask.overrides import dask_overrides

    carried = sum(len(cloudpickle.dumps(step.function)) for step in steps)
    most = min(len(groups) if len(steps) == 1 else _SHUFFLED_PARTITIONS, _GRAPH_BYTES // carried + 1)
    pipeline = beam.Pipeline(DaskRunner(), options)
    apply_steps(pipeline, groups, steps)
    pipeline.replace_all(dask_overrides())
    visitor = DaskRunner.to_dask_bag_visitor({"partition_size": math.ceil(len(groups) / most)})
    with _CONFIGURING_DASK, dask.config.set({"dataframe.shuffle.method": "tasks"}):  # the default needs a shared disk
        pipeline.visit(visitor)
    return list(visitor.bags.values())[-1]


def _on_dask(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    from apache_beam.runners.dask.dask_runner import DaskOptions
    from distributed import Client, as_completed

    options = PipelineOptions([f"--dask_client_address={_scheduler(runner.cluster)}", *runner.cluster.beam_options])
    given = options.view_as(DaskOptions).get_all_options(drop_default=True, current_only=True)
    with Client(**{name: given[name] for name in given.keys() - {"npartitions", "partition_size"}}) as client:
        bag = client.persist(_dask_bag(groups, steps, options))
        ending = as_completed(client.futures_of(bag), loop=client.loop)
        while not ending.is_empty():
            time.sleep(TICK_SECONDS / 10)
            yield [result for partition in client.gather(ending.next_batch(block=False)) for result in partition]


def _on_ray(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    """The process must be connected to Ray. A task holds a CPU only while it runs, so it leaves none idle."""
    import ray
    from ray.util.dask import ray_dask_get

    first = ray.remote(num_cpus=1)(lambda: None).remote()  # it ends as soon as a CPU is had
    bag = _dask_bag(groups, steps, PipelineOptions(runner.cluster.beam_options))
    graph = bag.__dask_optimize__(bag.__dask_graph__(), keys := bag.__dask_keys__())
    pending = list(ray_dask_get(graph, keys, ray_persist=True, ray_remote_args=_RAY_TASK))
    waiting = Waiting(ray.available_resources, ray.cluster_resources)
    try:
        while pending:
            done, pending = ray.wait(pending, num_returns=len(pending), timeout=TICK_SECONDS)
            has_cpu = done or (ray.wait([first], timeout=0)[0] and ray.cluster_resources().get("CPU"))
            waiting.tell(None if has_cpu else "CPU")
            yield [result for partition in ray.get(done) for result in partition]
    finally:
        for task in pending:
            ray.cancel(task)


def _scheduler(cluster: ClusterSettings) -> str:
    if not cluster.beam or not cluster.beam.startswith(_DASK):
        raise SettingsError("--beam takes dask://HOST:PORT. Name another runner with --beam-option=--runner=NAME.")
    return f"tcp://{cluster.beam.removeprefix(_DASK)}"


def check_dask(cluster: ClusterSettings) -> None:
    """Fail now, and clearly, if Dask is needed and cannot do the work."""
    if (cluster.beam or cluster.ray) and not find_spec("distributed"):
        raise SettingsError('--beam and --ray need Dask. In tsheg\'s folder, run: pip install ".[cluster]"')
    if not cluster.beam:
        return
    check_reachable("the Dask scheduler", _scheduler(cluster))
    from distributed import Client

    with Client(_scheduler(cluster), timeout=10) as client:
        try:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            raise PassingError("the Dask cluster has no worker.") from error
        if strays := [worker for worker, key in client.run(source_probe()).items() if key != source_key()]:
            raise SettingsError(f"the Dask worker {strays[0]} has another version of tsheg, or none. Install this one.")
