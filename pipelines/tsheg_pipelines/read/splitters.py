"""The kinds of file that can be split among workers.

A survey guesses where records start, counts lines and takes checksums, in ranges of the file that workers share. Each
split is then read by the format's own reader, which also checks the guess at its end. The first split starts where the
file does, so if all end well, all started well. Where one does not, it is joined to the next ones and read again.
"""

import codecs
import hashlib
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq

from tsheg_pipelines.read.delimited import SEPARATORS, Header, delimited_lines, delimited_records, header_of
from tsheg_pipelines.read.fields import Fields
from tsheg_pipelines.read.formats import suffixes
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.json_records import is_json_lines, jsonl_records
from tsheg_pipelines.read.lines import lines_of
from tsheg_pipelines.read.parquet import PARQUET_DAMAGE, parquet_records, text_column
from tsheg_pipelines.read.records import Records, UnreadableError, decoded
from tsheg_pipelines.read.splits import LOOK_AROUND, Cutter, MiscutError, Split, Stretch, UnsplittableError
from tsheg_pipelines.read.streams import GZIP_MAGIC, blocks_of, spoils
from tsheg_pipelines.read.warc import warc_records
from tsheg_schemas.settings import InputSettings
from tsheg_schemas.storage.shards import key_of

_HEAD = 1 << 20
_QUOTES = re.compile(rb'"+')
_SEPARATORS = SEPARATORS.encode()
_MOST_QUOTES = 10_000


# JSONL, CSV and TSV are split between lines.


def _next_line(data: bytes, start: int, end: int) -> int | None:
    return data.find(b"\n", start, end) + 1 or None


def _next_row(data: bytes, start: int, end: int) -> int | None:
    """A line seems to start a row, unless the next quote that is not doubled stands where a cell would end."""
    row = at = _next_line(data, start, end)
    for _ in range(_MOST_QUOTES):
        if not at or (first := data.find(b'"', at, end)) < 0 or not (quotes := _QUOTES.match(data, first, end)):
            break
        if ((at := quotes.end()) - first) % 2:
            if data[at] not in _SEPARATORS + b"\r\n" or data[first - 1] in _SEPARATORS:
                break
            row = at = _next_line(data, at, end)
    return row


def _line_feeds(data: bytes, start: int, end: int) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[start:end] == ord("\n")))  # `count` holds the GIL


def _line_breaks(data: bytes, start: int, end: int) -> int:
    has_returns = data.find(b"\r", start, end) >= 0
    bare_returns = has_returns and data.count(b"\r", start, end) - data.count(b"\r\n", start, end + 1)
    return _line_feeds(data, start, end) + bare_returns


def _utf8_head(file: IO[bytes]) -> bytes:
    head = file.read(_HEAD)
    file.seek(0)
    return b"" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, GZIP_MAGIC)) else head


def _jsonl_header(file: IO[bytes], settings: InputSettings) -> bool | None:
    head = _utf8_head(file).decode("utf-8-sig", "replace")
    return True if head and is_json_lines(head) else None


def _delimited_header(file: IO[bytes], settings: InputSettings) -> list[Any] | None:
    """A file whose lines end in CR is not split."""
    if not re.match(rb"[^\r\n]*+\r{0,2}\n", _utf8_head(file)):
        return None
    header = header_of(delimited_lines(decoded(file)), Fields("", settings), settings.text_field)
    return list(header) if header else None


def _jsonl_split(stream: IO[bytes], split: Split, fields: Fields, settings: InputSettings) -> Records:
    return jsonl_records(lines_of(decoded(stream), _first_line(split)), fields)


def _delimited_split(stream: IO[bytes], split: Split, fields: Fields, settings: InputSettings) -> Records:
    header = Header(*split.header)
    lines = dropwhile(lambda line: line.number <= header.line, delimited_lines(decoded(stream), _first_line(split)))
    return delimited_records(lines, header, fields, cut_short=None if split.is_last else MiscutError)


def _first_line(split: Split) -> int:
    """A split is read from the line feed before it, so that nothing in it passes for a BOM or the first line break."""
    return split.line - (split.stretch.start > 0)


# WARC is split between records.

_VERSION, _GAP = b"WARC/1.", b"\r\n\r\n"
_LAST_KIND = "end-of-split"
_LAST_RECORD = f"WARC/1.0\r\nWARC-Type: {_LAST_KIND}\r\nContent-Length: 0\r\n\r\n".encode()


def _plain_starts(data: bytes, start: int, end: int) -> Iterator[int]:
    at = max(0, start + 1 - len(_GAP))
    while (found := data.find(_GAP + _VERSION, at, end + len(_VERSION))) >= 0:
        yield (at := found + len(_GAP))


def _gzip_starts(data: bytes, start: int, end: int) -> Iterator[int]:
    while (start := data.find(GZIP_MAGIC, start + 1, end + len(GZIP_MAGIC))) >= 0:
        if _is_gzipped_record(data[start : start + LOOK_AROUND]):
            yield start


def _is_gzipped_record(head: bytes) -> bool:
    with suppress(zlib.error):
        return zlib.decompressobj(31).decompress(head, len(_VERSION)) == _VERSION
    return False


def _cutter(starts: Callable[[bytes, int, int], Iterator[int]]) -> Cutter:
    return Cutter(lambda *where: next(starts(*where), None), lambda *where: sum(1 for _ in starts(*where)))


def _warc_header(file: IO[bytes], settings: InputSettings) -> bool | None:
    return file.read(len(_VERSION)) == _VERSION or None


def _gzipped_warc_header(file: IO[bytes], settings: InputSettings) -> bool | None:
    return _is_gzipped_record(file.read(LOOK_AROUND)) or None


class _Followed:
    """A stream, and then one more record. If that is read as one, the next split's first record would have been."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._rest = stream, io.BytesIO(_LAST_RECORD)

    def read1(self, size: int) -> bytes:
        return self._stream.read1(size) or self._rest.read(size)


def _warc_split(stream: IO[bytes], split: Split, fields: Fields, settings: InputSettings) -> Records:
    """Only the last may be cut off. Where damage stops a reading depends on how far a decompressor had got."""
    try:
        ending = yield from warc_records(stream if split.is_last else _Followed(stream), split.line)
    except UnreadableError as error:
        raise UnsplittableError from error
    if split.is_last:
        if ending.error and ending.error.__cause__ and spoils(ending.error.__cause__):
            raise UnsplittableError
    elif ending != (split.line + split.stretch.lines, _LAST_KIND, None):
        raise UnsplittableError


# Parquet is split between row groups.


def _parquet_header(file: IO[bytes], settings: InputSettings) -> str | None:
    """A key for its columns."""
    with suppress(*PARQUET_DAMAGE):
        footer = pq.read_metadata(file)
        schema = footer.schema.to_arrow_schema()
        if text_column(schema, settings.text_field) in schema.names:
            stored = str(footer.schema).partition("\n")[2]  # its first line is an address in memory
            return key_of([stored.encode(), schema.to_string(show_schema_metadata=False).encode()])
    return None


def _row_groups(file: IO[bytes], start: int, end: int, reach: int) -> Iterator[Stretch]:
    """Those that begin in this range of bytes."""
    try:
        footer = pq.read_metadata(file)
        for index in range(footer.num_row_groups):
            group = footer.row_group(index)
            if start <= _first_byte(group.column(0)) < end:
                size = max(group.total_byte_size, 1)
                yield Stretch(index, index + 1, size, group.num_rows, _checksum(file, group))
        if not start:  # so that a row group which no range claims leaves a gap
            yield Stretch(footer.num_row_groups, footer.num_row_groups, 0, 0, "", opens_record=False)
    except (*PARQUET_DAMAGE, IndexError) as error:
        raise UnsplittableError from error


def _first_byte(column: Any) -> int:
    return int(min(filter(None, [column.dictionary_page_offset, column.data_page_offset]), default=0))


def _checksum(file: IO[bytes], group: Any) -> str:
    digest = hashlib.sha256(f"{group.num_rows} {group.total_byte_size}".encode())
    for column in map(group.column, range(group.num_columns)):
        start, size = _first_byte(column), column.total_compressed_size
        digest.update(f"{column.compression} {column.num_values} {size}".encode())
        for block in blocks_of(file, start, start + size):
            digest.update(block)
    return digest.hexdigest()[:32]


def _parquet_split(stream: IO[bytes], split: Split, fields: Fields, settings: InputSettings) -> Records:
    groups = slice(split.stretch.start, split.stretch.end)
    try:
        last = yield from parquet_records(stream, fields, settings.text_field, groups, split.line - 1)
    except PARQUET_DAMAGE as error:
        raise UnsplittableError from error
    if last != split.line - 1 + split.stretch.lines:
        raise UnsplittableError


class Splitter(NamedTuple):
    header: Callable[[IO[bytes], InputSettings], Any]  # what JSON can hold; None if this file must be read whole
    stretches: Callable[[IO[bytes], int, int, int], Iterator[Stretch]]
    records: Callable[[IO[bytes], Split, Fields, InputSettings], Records]
    lead: int | None = 0  # bytes before a split that its reader gets too; None if it seeks in the whole file


_JSONL = Splitter(_jsonl_header, Cutter(_next_line, _line_breaks), _jsonl_split, 1)
_DELIMITED = Splitter(_delimited_header, Cutter(_next_row, _line_feeds), _delimited_split, 1)
_WARC = Splitter(_warc_header, _cutter(_plain_starts), _warc_split)
_GZIPPED_WARC = Splitter(_gzipped_warc_header, _cutter(_gzip_starts), _warc_split)
_SPLITTERS = {
    **dict.fromkeys([".jsonl", ".ndjson"], _JSONL),
    **dict.fromkeys([".csv", ".tsv"], _DELIMITED),
    ".parquet": Splitter(_parquet_header, _row_groups, _parquet_split, None),
    **dict.fromkeys([".warc", ".wet"], _WARC),
    **dict.fromkeys([".warc.gz", ".wet.gz"], _GZIPPED_WARC),
}


def splitter_of(file: InputFile) -> Splitter | None:
    return _SPLITTERS.get("".join(suffixes(file.source)))
