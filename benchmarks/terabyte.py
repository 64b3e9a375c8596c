"""The time of a terabyte's tables that does not spread: the driver's, for each shard, pipeline and shuffle."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from apart import Measured, measured
from measuring import show, spread
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import PARTITION_BYTES, across_shards
from tsheg_schemas.settings import ClusterSettings, available_cores

_CORES = 256
_PIPELINES, _SHUFFLES, PARTS = 7, 12, 4096  # the tables group by key 12 times


def size_of(run: Measured) -> tuple[float, int]:
    """A build's gigabytes of input, and its shards."""
    gigabytes = sum(each.bytes for each in run.result.inputs) / 1e9
    return gigabytes, sum(name.startswith("documents/") for name in run.result.checksums)


def _pipeline(folder: Path, cluster: ClusterSettings) -> None:
    runner = Runner(available_cores(), folder, cluster)
    runner.each(range(runner.most_batches), abs)


def _shuffle(folder: Path, parts: int, cluster: ClusterSettings) -> None:
    """Every partition sends a row to every other."""
    across_shards(
        Runner(available_cores(), folder, cluster),
        range(parts),
        [PARTITION_BYTES] * parts,
        lambda partition: partition.by_key(pa.table({"key": np.arange(partition.count)})),
        last=lambda _, rows: len(rows),
    )


def work_out(folder: Path, few: Measured, many: Measured, large: Measured, parts: int) -> None:
    """`few` and `many` are builds of small shards, and `large` is one of ordinary shards.

    A shuffle's tasks are short, so all the driver's time counts there, though some of it overlaps them.
    """
    each = (many.serial_seconds - few.serial_seconds) / (size_of(many)[1] - size_of(few)[1])
    pipeline = measured(partial(_pipeline, folder)).serial_seconds
    shuffle = measured(partial(_shuffle, folder, parts)).driver_seconds
    costs = (
        f"{1000 * each:.2f} ms a shard",
        f"{pipeline:.2f} s a pipeline",
        f"{shuffle:.2f} s a shuffle of {parts} parts",
    )
    show("Serial", f"{few.serial_seconds:.1f} s a build", *costs)
    gigabytes, shards = size_of(large)
    work = large.task_seconds * 1000 / gigabytes / _CORES
    show("A terabyte's tables", spread([work * _CORES / 3600], " core-hours"), f"{work:,.0f} s on {_CORES} cores")
    for megabytes in (16, 64, 128):
        count = shards * 1000 / gigabytes * 16 / megabytes
        serial = few.serial_seconds + each * count + _PIPELINES * pipeline + _SHUFFLES * shuffle
        share = f"{serial / (serial + work):.1%} of the time"
        show(f"  shard_megabytes = {megabytes}", f"{count:,.0f} shards", f"{serial:.0f} s serial", share)
