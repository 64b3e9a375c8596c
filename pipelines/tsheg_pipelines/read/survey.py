"""What workers find out about a file before it is read: its checksum, and where it can be split."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import IO, Any, NamedTuple

from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.splits import Stretch, UnsplittableError, ends_here, joined
from tsheg_pipelines.read.splitters import splitter_of
from tsheg_pipelines.read.streams import blocks_of
from tsheg_schemas.settings import InputSettings
from tsheg_schemas.storage.shards import key_of

RANGE = 1 << 26
HASHED_WHOLE = 1 << 30  # SHA-256 cannot be shared out, so a larger file gets a checksum of its ranges' checksums
_LONGEST_REACH = 1 << 23


class Range(NamedTuple):
    file: InputFile
    start: int
    end: int
    to_hash: bool
    to_cut: bool


class Survey(NamedTuple):
    """Of a range, or of a whole file."""

    checksum: str
    header: Any = None
    stretches: Sequence[Stretch] = ()


def ranges_of(file: InputFile, megabytes: float) -> list[Range]:
    """An object's ETag stands for its content."""
    to_hash = not file.is_remote and not file.fault
    to_cut = file.bytes > megabytes * 1e6 and splitter_of(file) is not None
    in_ranges = to_hash and file.bytes > HASHED_WHOLE
    starts = range(0, file.bytes, RANGE) if to_cut or in_ranges else ()
    whole = [Range(file, 0, file.bytes, True, False)] if to_hash and not in_ranges else []
    return whole + [Range(file, start, min(start + RANGE, file.bytes), in_ranges, to_cut) for start in starts]


def survey_range(span: Range, settings: InputSettings, megabytes: float) -> Survey:
    with span.file.opened() as file:
        checksum = _checksum(file, span.start, span.end) if span.to_hash else ""
        if not span.to_cut or not (splitter := splitter_of(span.file)):
            return Survey(checksum)
        file.seek(0)
        header = None if span.start else splitter.header(file, settings)
        reach = max(1, min(int(megabytes * 1e6) // 2, _LONGEST_REACH, RANGE))
        try:
            return Survey(checksum, header, list(splitter.stretches(file, span.start, span.end, reach)))
        except UnsplittableError:
            return Survey(checksum)


def _checksum(file: IO[bytes], start: int, end: int) -> str:
    digest = hashlib.sha256()
    for block in blocks_of(file, start, end):
        digest.update(block)
    return digest.hexdigest()


def survey_of(ranges: Sequence[Survey], megabytes: float) -> Survey:
    """A file's, from those of its ranges. It has no stretches if it is to be read whole."""
    checksums = [each.checksum for each in ranges if each.checksum]
    checksum = f"{key_of(map(str.encode, checksums))}-{len(checksums)}" if len(checksums) > 1 else "".join(checksums)
    header = next((each.header for each in ranges if each.header is not None), None)
    found = sorted(Stretch(*stretch) for each in ranges for stretch in each.stretches)
    if header is None or not found or found[0].start or any(one.end != other.start for one, other in pairwise(found)):
        return Survey(checksum)
    stretches = list(map(joined, _runs(found, megabytes)))
    return Survey(checksum, header, stretches) if len(stretches) > 1 else Survey(checksum)


def _runs(stretches: Iterable[Stretch], megabytes: float) -> Iterator[list[Stretch]]:
    """Each fills one shard, if it can."""
    run: list[Stretch] = []
    size = 0
    for stretch in stretches:
        if run and stretch.opens_record:
            is_full = size + stretch.bytes > megabytes * 1e6
            if is_full or ends_here(run[-1].checksum, run[-1].bytes // 2, size, megabytes):
                yield run
                run, size = [], 0
        run.append(stretch)
        size += stretch.bytes
    yield run
