"""`tsheg annotate`: one process and no engines. Standard input is read in pieces, to answer a pipe at once."""

import codecs
import os
import re
import select
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from tsheg.annotator import Annotator
from tsheg.errors import InputError
from tsheg_app.formats.annotated import Writer
from tsheg_app.progress import say
from tsheg_pipelines.read.formats import kind_of, read_file, read_stream, source_name
from tsheg_pipelines.read.records import LARGEST_RECORD, UNKNOWN_KIND, Broken, Record, Records, decoded
from tsheg_pipelines.read.wylie import from_wylie
from tsheg_schemas.settings import Settings

_PAUSE = 0.25  # seconds
_LONGEST_PIECE = 4_000_000  # bytes; then the next line that ends a paragraph ends the piece
_CHUNK = 1 << 16
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # it has the byte of a line feed inside other characters
_TSHEG = "་".encode()
_LINE_END = re.compile(b"\n")
_PARAGRAPH_END = re.compile(b"(?<!%s)(?<!%s\r)\n" % (_TSHEG, _TSHEG))  # a word may run on from a tsheg


def pieces_of(descriptor: int, by_line: bool) -> Iterator[bytes]:
    """Whole lines: as soon as they come, `by_line`; or else whenever the writer pauses after a paragraph.

    A piece that grows past the limit for a record is the last, and its reader refuses it.
    """
    held, ending, last_end = bytearray(), _LINE_END if by_line else _PARAGRAPH_END, 0
    while len(held) <= LARGEST_RECORD and (chunk := os.read(descriptor, _CHUNK)):
        held += chunk
        if held.startswith(_UTF_16):
            continue
        for found in ending.finditer(held, len(held) - len(chunk)):
            last_end = found.end()
            if last_end > _LONGEST_PIECE and not by_line:
                break
        if last_end and (by_line or last_end > _LONGEST_PIECE or not select.select([descriptor], [], [], _PAUSE)[0]):
            yield bytes(held[:last_end])
            del held[:last_end]
            last_end = 0
    if held:
        yield bytes(held)


STANDARD_INPUT = Path("-")
_Placed = tuple[str, bool, Record | Broken]  # its source, and whether its line is part of its name


class Piping(Enum):
    """When standard input is answered."""

    WHOLE = auto()
    AT_PAUSES = auto()
    BY_LINE = auto()


def annotate_files(
    files: Sequence[Path], write: Writer, settings: Settings, pretokenized: bool, piping: Piping, drop_markup: bool
) -> None:
    """Print every record that can be read. Any that cannot is named, and fails the run at its end."""
    for file in files:
        if file != STANDARD_INPUT and (file.is_dir() or not file.exists()):
            raise InputError(f"{file}: " + ("is a folder. Name its files." if file.is_dir() else "no such file."))
    annotator = Annotator(settings.models, settings.words)
    if annotator.models.has_network:
        from tsheg.large.devices import time_on_cpu

        say(f"note: {time_on_cpu(0 if STANDARD_INPUT in files else sum(file.stat().st_size for file in files))}")
    options = {"profile": settings.profile, "skip": settings.skip, "keep_affixes": settings.keep_affixes}
    names: deque[Any] = deque()
    broken: list[str] = []
    if wylie_words := pretokenized and settings.input.wylie:  # a reader would take the spaces between them for tshegs
        settings = settings.model_copy(update={"input": settings.input.model_copy(update={"wylie": False})})

    def texts(records: Iterable[_Placed]) -> Iterator[str]:
        for source, is_numbered, record in records:
            if isinstance(record, Broken) and record.reason == UNKNOWN_KIND:
                say(f"skipped: {source}: {record.detail}.")
            elif isinstance(record, Broken):
                broken.append(f"{source}, line {record.line}: {record.detail}.")
            else:
                place = f"{source}:{record.line}" if is_numbered else source
                names.append(place if record.id is None else record.id)
                text = from_wylie(record.text, as_words=True) if wylie_words else record.text
                yield _without_markup(text) if drop_markup else text

    for is_standard_input, named in groupby(files, STANDARD_INPUT.__eq__):
        for records in _from_standard_input(settings, piping) if is_standard_input else [_from_files(named, settings)]:
            for batch in annotator.batches(texts(records), pretokenized=pretokenized, **options):
                sys.stdout.buffer.writelines(write([names.popleft() for _ in batch.texts], batch))
            sys.stdout.buffer.flush()
    for message in broken[:-1]:
        say(f"error: {message}")
    if broken:
        raise InputError(broken[-1])


def _from_files(files: Iterable[Path], settings: Settings) -> Iterator[_Placed]:
    for file in files:
        for record in read_file(file, settings.input):
            yield (source := source_name(file) + record.member), kind_of(source) not in (None, ".txt"), record


def _from_standard_input(settings: Settings, piping: Piping) -> Iterator[Iterable[_Placed]]:
    """The records that can be answered without waiting for more."""
    stream, done = sys.stdin.buffer, 0
    is_whole = piping is Piping.WHOLE or (piping is Piping.AT_PAUSES and stream.seekable())
    for piece in [stream] if is_whole else map(BytesIO, pieces_of(stream.fileno(), piping is Piping.BY_LINE)):
        if piping is Piping.BY_LINE:
            lines = [line.rstrip("\r") for line in "".join(decoded(piece)).removesuffix("\n").split("\n")]
            yield [
                ("-", True, replace(record, line=number))
                for number, line in enumerate(lines, done + 1)
                for record in _plain(BytesIO(line.encode(errors="surrogateescape")), settings)
            ]
            done += len(lines)
        else:
            yield [("-", False, record) for record in _plain(piece, settings)]


def _plain(stream: IO[bytes], settings: Settings) -> Records:
    return read_stream(stream, "-", settings.input)


def _without_markup(text: str) -> str:
    from tsheg_pipelines.clean.markers import without_markup

    return without_markup(text)
