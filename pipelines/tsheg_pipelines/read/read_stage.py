"""Read and clean input files into shards of bounded size, and judge whether a file's splits were cut right."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import IO, Any, TypeVar, cast

from tsheg.errors import InputError
from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.read.aligned import aligned_records, tibetan_first
from tsheg_pipelines.read.batches import Batch, Read, batches, map_ahead, without_spoiled
from tsheg_pipelines.read.fields import Fields
from tsheg_pipelines.read.formats import read_stream
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.records import Broken, Records
from tsheg_pipelines.read.splits import (
    FileGroup,
    MiscutError,
    Split,
    Stretch,
    UnsplittableError,
    rejoined,
)
from tsheg_pipelines.read.splitters import Splitter, splitter_of
from tsheg_pipelines.read.streams import Window
from tsheg_pipelines.takedown import FORGOTTEN, screened
from tsheg_schemas.settings import InputSettings, available_cores
from tsheg_schemas.stage import CLEANED, TAILS, UNUSABLE, Scope, Stage
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.task import Task

Made = TypeVar("Made")
_MISCUT, _UNSPLITTABLE, _MISSING = "miscut", "unsplittable", "missing_fields"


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


def read_split(
    file: InputFile, split: Split, settings: InputSettings, use: Callable[[Records], list[Made]]
) -> tuple[list[Made], Shard]:
    """What `use` makes of the split's records, and its outcome, in a form that a cache entry can hold."""
    splitter, (start, end, *_) = cast(Splitter, splitter_of(file)), split.stretch
    missing: dict[str, str] | None = {}  # as for a whole reading, a file that is cut off lacks no field

    def reader(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
        nonlocal missing
        yield from splitter.records(stream, split, fields := Fields(source, settings), settings)
        missing = fields.missing()

    def records() -> Records:
        with file.opened() as whole:
            part: Any = whole if splitter.lead is None else Window(whole, max(0, start - splitter.lead), end)
            for record in read_stream(part, file.source, settings, reader, is_split=True):
                if isinstance(record, Broken) and record.reason == "compression_bomb":
                    raise UnsplittableError
                yield record

    try:
        made = use(records())
    except MiscutError:
        return [], Shard(counts={_MISCUT: {}})
    except UnsplittableError:
        return [], Shard(counts={_UNSPLITTABLE: {}})
    return made, Shard(counts={} if missing is None else {_MISSING: {f"{role} {missing[role]}": 1 for role in missing}})


def to_read_instead(stretches: Sequence[Stretch], outcomes: Sequence[Shard]) -> list[Stretch] | None:
    """None if these splits gave what a whole reading gives. No stretches stand for a whole reading."""
    if any(_UNSPLITTABLE in each.counts for each in outcomes):
        return []
    miscut = {number for number, each in enumerate(outcomes) if _MISCUT in each.counts}
    return rejoined(stretches, miscut) if miscut else None


def check_fields(outcomes: Sequence[Shard]) -> None:
    """A field's name is wrong only if no split of the file had it."""
    lacking = [
        dict(entry.split(" ", 1) for entry in each.counts[_MISSING]) for each in outcomes if _MISSING in each.counts
    ]
    for role, message in lacking[0].items() if lacking else ():
        if all(role in each for each in lacking):
            raise InputError(message)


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
