"""How the input is shared among tasks: large files in splits, and small ones in groups.

Content alone decides where a split, a group or a shard ends, so an edit moves few of them.
"""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any, NamedTuple

from tsheg_pipelines.read.input_file import InputFile
from tsheg_schemas.storage.shards import key_of

ROW_OVERHEAD = 500  # bytes that a row costs besides its text
_FILE_OVERHEAD = 8000  # opening a file takes as long as cleaning this many bytes
LOOK_AROUND = 4096  # bytes that a format may look at on either side of what it is asked about
_SHORTEST_LINE, _HASHED_END = 64, 256


class Stretch(NamedTuple):
    start: int  # in bytes, or in Parquet's row groups
    end: int
    bytes: int
    lines: int  # what `line` counts
    checksum: str
    opens_record: bool = True


class Split(NamedTuple):
    stretch: Stretch
    line: int  # its first
    is_last: bool
    header: Any  # what its reader needs of the file's start

    @property
    def content(self) -> tuple[Any, ...]:
        """All that decides its records. Its place in bytes does not, so an edit above it need not cost it a reading."""
        return self.stretch.checksum, self.stretch.lines, self.stretch.start > 0, self.line, self.is_last, self.header


class MiscutError(Exception):
    """A split ends inside a record."""


class UnsplittableError(Exception):
    """Only a reading from the file's start can tell what becomes of a split's records."""


def joined(stretches: Sequence[Stretch]) -> Stretch:
    size, lines = sum(each.bytes for each in stretches), sum(each.lines for each in stretches)
    checksum = key_of(each.checksum.encode() for each in stretches)
    return Stretch(stretches[0].start, stretches[-1].end, size, lines, checksum, stretches[0].opens_record)


def rejoined(stretches: Sequence[Stretch], miscut: Collection[int]) -> list[Stretch]:
    """Each that is miscut takes in as much again as it has, so that a long record needs few tries."""
    runs: list[list[Stretch]] = []
    wanted = 0
    for number, stretch in enumerate(stretches):
        if wanted > 0:
            runs[-1].append(stretch)
            wanted -= stretch.bytes
        else:
            runs.append([stretch])
            wanted = stretch.bytes * (number in miscut)
    return [joined(run) if len(run) > 1 else run[0] for run in runs]


def splits_of(stretches: Sequence[Stretch], header: Any) -> list[Split]:
    firsts = accumulate((each.lines for each in stretches), initial=1)
    return [Split(each, line, each is stretches[-1], header) for each, line in zip(stretches, firsts, strict=False)]


@dataclass(frozen=True)
class Cutter:
    """What a format knows of bytes `data[start:end]`."""

    next_record: Callable[[bytes, int, int], int | None]  # where one seems to begin, after `start` and by `end`
    count: Callable[[bytes, int, int], int]  # the lines or records that end there

    def __call__(self, file: IO[bytes], start: int, end: int, reach: int) -> Iterator[Stretch]:
        """From the first cut after `start` to the first after `end`, which the next range finds too."""
        file.seek(offset := max(0, start - LOOK_AROUND))
        data = file.read(end + reach + 2 * LOOK_AROUND - offset)
        at, opens_record = self._next_cut(data, start - offset, reach) if start else (0, True)
        last, _ = self._next_cut(data, end - offset, reach)
        while at < last:
            cut, next_opens = self._next_cut(data, at, reach, at if opens_record else None)
            cut = min(cut, last)
            checksum = key_of([memoryview(data)[at:cut]])
            yield Stretch(offset + at, offset + cut, cut - at, self.count(data, at, cut), checksum, opens_record)
            at, opens_record = cut, next_opens

    def _next_cut(self, data: bytes, start: int, reach: int, line: int | None = None) -> tuple[int, bool]:
        """And whether a record seems to begin there. `line` is the start of one, if that is known."""
        if (end := start + reach) >= len(data):
            return len(data), False
        if line is None:
            line = data.find(b"\n", start, end) + 1 or end
        mark = _next_mark(data, line, end - reach // 4, reach // 8)  # the format needs room to look ahead
        for after in (mark, start + reach // 2, start):
            if after is not None and (cut := self.next_record(data, after, end)):
                return cut, True
        return end, False


def _next_mark(data: bytes, line: int, end: int, spacing: int) -> int | None:
    """A line break that its line's hash picks, one in about `spacing` bytes. Packed data has such bytes too."""
    while (found := data.find(b"\n", line + _SHORTEST_LINE, end)) >= 0:
        size = found - line
        if zlib.crc32(data[found - min(size, _HASHED_END) : found], size) * spacing < size << 32:
            return found
        line = found + 1
    return None


class FileGroup(NamedTuple):
    """The input of one task."""

    files: list[InputFile]
    megabytes: float  # the most in one of its shards
    split: Split | None = None  # of its one file
    threads: int = 1  # that clean what it reads

    @property
    def bytes(self) -> int:
        return self.split.stretch.bytes if self.split else sum(file.bytes + _FILE_OVERHEAD for file in self.files)


def ends_here(name: str, item_size: int, size: int, megabytes: float) -> bool:
    most = megabytes * 1e6
    return size >= most or (size >= most / 2 and zlib.crc32(name.encode()) / 2**32 < 4 * item_size / most)


def group_files(files: Sequence[InputFile], splits: Mapping[str, list[Split]], megabytes: float) -> list[FileGroup]:
    """Small files share a task. A large one has its own, or one for each of its `splits`."""
    large = megabytes * 1e6 / 16
    groups = [FileGroup(run, megabytes) for run in _runs((file for file in files if file.bytes < large), megabytes)]
    for file in (file for file in files if file.bytes >= large):
        in_splits = [FileGroup([file], megabytes, split) for split in splits.get(file.source, ())]
        groups += in_splits or [FileGroup([file], megabytes)]
    return groups


def _runs(files: Iterable[InputFile], megabytes: float) -> Iterator[list[InputFile]]:
    run: list[InputFile] = []
    size = 0
    for file in files:
        run.append(file)
        if ends_here(file.source, file.bytes + _FILE_OVERHEAD, size := size + file.bytes + _FILE_OVERHEAD, megabytes):
            yield run
            run, size = [], 0
    if run:
        yield run
