"""Stretches of a file, and the splits that tasks read. Content alone decides where they end, so an edit moves few."""

import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any, NamedTuple

from tsheg_schemas.storage.shards import key_of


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


LOOK_AROUND = 4096  # bytes that a format may look at on either side of what it is asked about
_SHORTEST_LINE, _HASHED_END = 64, 256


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
