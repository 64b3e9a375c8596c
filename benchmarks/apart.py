"""Work on a Ray cluster of this machine, where the driver and the tasks have processes of their own.

So the peak memory of each can be told apart, and so can the time in which no task runs. It needs Linux.
"""

import json
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.settings import ClusterSettings, available_cores
from tsheg_workers.launcher import local_ray

Work = Callable[[ClusterSettings], Any]


class Measured(NamedTuple):
    result: Any
    seconds: float
    serial_seconds: float  # outside pipelines, and in them before the first task and after the last
    driver_seconds: float  # of CPU time
    task_seconds: float
    longest_task: tuple[float, str]
    driver_gigabytes: float
    task_gigabytes: float  # the peak of the largest worker process, which runs one task at a time


def _peak_gigabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def _logged(log: Path, label: str, function: Callable[..., Any], *group: Any) -> Any:
    began, result = time.time(), function(*group)
    with log.open("a") as file:
        file.write(json.dumps([began, time.time(), _peak_gigabytes(), label]) + "\n")
    return result


def _measured(work: Work) -> Measured:
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with tempfile.TemporaryDirectory() as folder, local_ray(available_cores()), redirect_stderr(StringIO()):
        import ray

        cluster, run = ClusterSettings(ray=ray.get_runtime_context().gcs_address), Runner.run
        Runner(1, Path(folder), cluster).each([0.2] * 2 * available_cores(), time.sleep)  # starts the workers

        def logging_run(runner: Runner, groups: Any, steps: Any) -> Any:
            log = Path(folder, str(time.time_ns()))
            logged = [step._replace(function=partial(_logged, log, step.name, step.function)) for step in steps]
            return run(runner, groups, logged)

        Runner.run = logging_run
        began, cpu = time.time(), time.process_time()
        result = work(cluster)
        seconds, cpu = time.time() - began, time.process_time() - cpu
        pipelines = [list(map(json.loads, log.read_text().splitlines())) for log in Path(folder).iterdir()]
    covered = sum(max(task[1] for task in own) - min(task[0] for task in own) for own in pipelines)
    tasks = [(end - start, label, peak) for own in pipelines for start, end, peak, label in own]
    busy, largest = sum(task[0] for task in tasks), max(task[2] for task in tasks)
    return Measured(result, seconds, seconds - covered, cpu, busy, max(tasks)[:2], _peak_gigabytes(), largest)


def measured(work: Work) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as driver:
        return driver.submit(_measured, work).result()
