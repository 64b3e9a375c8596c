"""Apache Beam and its runners, without the log lines that mean nothing to a user."""

import logging
from collections.abc import Sequence
from contextlib import closing
from functools import reduce
from importlib.util import find_spec
from operator import or_
from typing import Any

from tsheg.errors import PassingError, SettingsError
from tsheg_schemas.faults import check_reachable
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.storage.keys import source_key, source_probe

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

__all__ = ["PipelineOptions", "beam", "check_cluster", "run_pipeline", "started"]

_DASK = "dask://"
_SECONDS_FOR_A_WORKER = 30


def run_pipeline(transforms: Sequence[beam.PTransform], workers: int, cluster: ClusterSettings) -> None:
    flags = cluster.beam_options
    if cluster.beam:
        from apache_beam.runners.dask.dask_runner import DaskRunner

        own = [f"--dask_client_address={_scheduler(cluster)}", "--dask_partition_size=1"]
        with closing((result := started(transforms, DaskRunner(), [*own, *flags])).client):
            result.wait_until_finish()
    elif any(flag.startswith("--runner") for flag in flags):
        from tsheg_pipelines.engine.named_runner import run_on_named_runner

        run_on_named_runner(transforms, flags)
    elif cluster.ray:
        from tsheg_pipelines.engine.ray_runner import RayRunner

        started(transforms, RayRunner(), flags).wait_until_finish()
    else:  # named outright, because DirectRunner would first try to download another runner
        own = [f"--direct_num_workers={workers}", "--direct_running_mode=in_memory"]
        started(transforms, FnApiRunner(), [*own, *flags]).wait_until_finish()


def started(transforms: Sequence[beam.PTransform], runner: Any, flags: Sequence[str]) -> Any:
    pipeline = beam.Pipeline(runner, PipelineOptions(list(flags)))
    reduce(or_, transforms, pipeline)
    return pipeline.run(test_runner_api=False)


def _scheduler(cluster: ClusterSettings) -> str:
    if not cluster.beam or not cluster.beam.startswith(_DASK):
        raise SettingsError("--beam takes dask://HOST:PORT. Name another runner with --beam-option=--runner=NAME.")
    return f"tcp://{cluster.beam.removeprefix(_DASK)}"


def check_cluster(cluster: ClusterSettings) -> None:
    """Fail now, and clearly, if Dask cannot do the work."""
    check_reachable("the Dask scheduler", _scheduler(cluster))
    if not find_spec("distributed"):
        raise SettingsError('--beam needs Dask. In tsheg\'s folder, run: pip install ".[cluster]"')
    from distributed import Client

    with Client(_scheduler(cluster), timeout=10) as client:
        try:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            raise PassingError("the Dask cluster has no worker.") from error
        if strays := [worker for worker, key in client.run(source_probe()).items() if key != source_key()]:
            raise SettingsError(f"the Dask worker {strays[0]} has another version of tsheg, or none. Install this one.")
