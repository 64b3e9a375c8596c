"""Reading one split, and the verdicts that need the outcomes of all a file's splits."""

from collections.abc import Callable, Sequence
from typing import IO, Any, TypeVar, cast

from tsheg.errors import InputError
from tsheg_pipelines.read.fields import Fields
from tsheg_pipelines.read.formats import read_stream
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.records import Broken, Records
from tsheg_pipelines.read.splits.formats import Splitter, splitter_of
from tsheg_pipelines.read.splits.split import MiscutError, Split, Stretch, UnsplittableError, rejoined
from tsheg_pipelines.read.streams import Window
from tsheg_schemas.settings import InputSettings
from tsheg_schemas.storage.store import Shard

Made = TypeVar("Made")
_MISCUT, _UNSPLITTABLE, _MISSING = "miscut", "unsplittable", "missing_fields"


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
            own: Any = whole if splitter.lead is None else Window(whole, max(0, start - splitter.lead), end)
            for record in read_stream(own, file.source, settings, reader, is_split=True):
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
