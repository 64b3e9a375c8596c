"""Read and clean input files into shards of bounded size."""

from collections import Counter
from functools import partial

from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.read.aligned import aligned_records, tibetan_first
from tsheg_pipelines.read.batches import Batch, Read, batches, map_ahead, without_spoiled
from tsheg_pipelines.read.splits import FileGroup
from tsheg_pipelines.read.splitters import read_split
from tsheg_pipelines.takedown.memory import FORGOTTEN, screened
from tsheg_schemas.settings import available_cores
from tsheg_schemas.stage import CLEANED, TAILS, UNUSABLE, Scope, Stage
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.task import Task


def read_and_clean(task: Task, group: FileGroup) -> list[Shard]:
    """The shards of a split are followed by its outcome."""
    if task.settings.input.aligned:
        tibetan, other = tibetan_first(group.files)
        records = aligned_records(tibetan, other, task.settings.input)
        return _shards(task, group._replace(files=[tibetan]), lambda _: records)
    if not group.split:
        return without_spoiled(partial(_shards, task, group), task.settings.input)
    (file,), settings = group.files, task.settings.input
    shards, outcome = read_split(file, group.split, settings, lambda records: _shards(task, group, lambda _: records))
    return [*shards, outcome]


def _shards(task: Task, group: FileGroup, read: Read) -> list[Shard]:
    threads = min(group.threads, available_cores())
    return list(map_ahead(partial(_cleaned, task), batches(group, read, task.settings.clean.mask_contacts), threads))


def _cleaned(task: Task, batch: Batch) -> Shard:
    cleaning = partial(clean, settings=task.settings.clean, models=task.models, profile=task.settings.profile)
    cleaned = screened(batch.records, batch.broken, cleaning, task.resource(FORGOTTEN))
    rejected = cleaned.rejected.sort_by([("source", "ascending"), ("line", "ascending")])
    return task.save(
        {CLEANED: cleaned.documents, TAILS: cleaned.tails, UNUSABLE: rejected},
        **batch.counts,
        reasons=Counter(rejected["reason"].to_pylist()),
    )


READ = Stage(
    "read",
    read_and_clean,
    writes=[CLEANED, TAILS, UNUSABLE],
    settings=["input", "clean", "profile"],
    models=["profiles"],
    resources=[FORGOTTEN],
    scope=Scope.FILES,
    holds_gil=True,
)
