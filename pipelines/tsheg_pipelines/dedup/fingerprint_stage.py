"""Summarise each document of a shard, without its footer, in keys of a fixed size."""

import pyarrow as pa

from tsheg_pipelines.clean.footer_stage import final_documents
from tsheg_pipelines.clean.quality import MODELS
from tsheg_pipelines.dedup.fingerprints import MEASURED, fingerprints, with_measures
from tsheg_pipelines.dedup.overlap import passages, read_held_out
from tsheg_schemas.stage import CLEANED, CUTS, FINGERPRINTS, Request, Resource, Stage
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.task import Task


def _test_sets(request: Request) -> pa.Table | None:
    items = read_held_out(request.settings.exclude, request.settings.input)
    return passages(items) if items else None


TEST_SETS = Resource("exclude", _test_sets)


def fingerprint_shard(task: Task) -> Shard:
    clean, quality, test_sets = task.settings.clean, task.settings.quality, task.resource(TEST_SETS)
    return task.save({FINGERPRINTS: fingerprints(final_documents(task), clean, quality, task.models, test_sets)})


def measured_documents(task: Task) -> pa.Table:
    """A shard's final documents, for a stage that reads `CLEANED`, `CUTS` and `FINGERPRINTS`."""
    return with_measures(final_documents(task), task.read(FINGERPRINTS, MEASURED))


FINGERPRINT = Stage(
    "fingerprint",
    fingerprint_shard,
    reads=[CLEANED, CUTS],
    writes=[FINGERPRINTS],
    settings=["clean", "quality"],
    models=MODELS,
    resources=[TEST_SETS],
    holds_gil=True,
)
