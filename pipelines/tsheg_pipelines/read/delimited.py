"""CSV and TSV, whether or not the file quotes as it should. The header is the first row that names the text field."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from tsheg_pipelines.read.fields import Fields, spelling
from tsheg_pipelines.read.lines import BARE_RETURN, Line, lines_of, with_bare_returns_marked
from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Records, UnreadableError, decoded
from tsheg_schemas.settings import InputSettings

SEPARATORS = "\t,;|"
_LINES_ABOVE_A_HEADER = 30
_LONGEST_HEADER = 1_000_000
MOST_LINES = 1_000_000  # in one row; a text at the size limit has half as many
_NEVER_CLOSED = "a quote is never closed, so the rest of the file was not read. Is it cut off?"

csv.field_size_limit(LARGEST_RECORD)


class Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    spaced: bool  # a space follows the separator


def read_delimited(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    lines, fields = delimited_lines(decoded(stream)), Fields(source, settings)
    if header := header_of(lines, fields, settings.text_field):
        yield from delimited_records(lines, header, fields)
    fields.check()


def delimited_lines(chunks: Iterable[str], number: int = 1) -> Iterator[Line]:
    return lines_of(with_bare_returns_marked(chunks), number)


def header_of(lines: Iterator[Line], fields: Fields, text_field: str) -> Header | None:
    """If there is none, `fields` is shown the likeliest row."""
    seen: list[tuple[int, list[str]]] = []
    for line in islice(lines, _LINES_ABOVE_A_HEADER):
        headers = {
            separator: next(csv.reader([line.text[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
            for separator in SEPARATORS
        }
        if naming := {key: names for key, names in headers.items() if spelling(names, text_field) in names}:
            separator = max(naming, key=lambda key: len(naming[key]))
            return Header(line.number, naming[separator], separator, f"{separator} " in line.text)
        seen.append((line.number, max(headers.values(), key=len)))
    if seen:
        number, names = next((row for row in seen[:3] if sum(map(bool, row[1])) > 1), seen[0])
        fields.notice(number, dict.fromkeys(names))
    return None


def delimited_records(
    lines: Iterator[Line], head: Header, fields: Fields, cut_short: type[Exception] | None = None
) -> Records:
    """`cut_short` is raised if the lines end within a row."""
    _, header, separator, spaced = head
    firsts = {name.strip(): at for at, name in reversed(list(enumerate(header)))}
    names = [
        name.strip() if firsts[name.strip()] == at or not name.strip() else f"{name}.{at}"
        for at, name in enumerate(header)
    ]
    for first, cells in _rows(lines, separator if len(header) > 1 else "\0", len(header), spaced, cut_short):
        if isinstance(cells, Broken):
            yield cells
            continue
        cells = [cell.replace(BARE_RETURN, "\n") for cell in cells]
        if any(cell.strip() for cell in cells[len(names) :]):
            detail = f"it has {len(cells)} cells and the header {len(names)}; put quotes around text with a separator"
            yield Broken(first, "invalid_csv", detail, separator.join(cells))
        elif "".join(cells).strip() and not _is_header(cells, header):
            yield fields.record(first, {name: cell for name, cell in zip(names, cells, strict=False) if name})


def _is_header(cells: list[str], header: list[str]) -> bool:
    """Files that were joined repeat it."""
    pairs = zip(cells, header, strict=False)
    return len(cells) == len(header) and all(
        cell.strip(" \ufeff").lower() == name.strip().lower() for cell, name in pairs
    )


def _are_rows(lines: list[Line], columns: int) -> bool:
    """Whether lines that quotes would make one row of a TSV file are each a row. Real quoting doubles its quotes."""
    if len(lines) < 2 or lines[-1].number - lines[0].number >= len(lines):
        return False
    tabs = [line.text.count("\t") * (line.text[0] != "\t" and '""' not in line.text) for line in lines]
    return min(tabs) > 0 and min(tabs[0], tabs[-1]) >= columns - 1


def _rows(
    lines: Iterator[Line], separator: str, columns: int, spaced: bool, cut_short: type[Exception] | None
) -> Iterator[tuple[int, list[str] | Broken]]:
    """A quote that is not CSV's own, as in a TSV file that quotes nothing, costs no other row."""
    waiting: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, None):
            blank = "\n" * (line.number - taken[-1].number - 1) if taken else ""
            taken.append(line)
            if line.too_large or len(taken) > MOST_LINES:
                raise csv.Error("field larger than the limit")
            if separator == "\t" and len(taken) == 4 and _are_rows(taken, columns):  # or it would run to the next quote
                raise csv.Error
            yield f"{blank}{line.text}\n"
        if taken and cut_short:
            raise cut_short

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced))
            if separator == "\t" and _are_rows(taken, columns):
                raise csv.Error
        except StopIteration:
            return
        except csv.Error as error:
            first = taken[0]
            if "field larger" in str(error):
                yield first.number, Broken(first.number, "too_large", TOO_LARGE, first.text)
                quotes = sum(line.text.count('"') for line in taken if not line.too_large)
                for line in islice(lines, MOST_LINES * (quotes % 2)):  # the rest of its cell is not rows
                    if line.text.count('"') % 2:
                        break
                else:
                    if quotes % 2 and cut_short:
                        raise cut_short from error
            elif "end of data" in str(error) and separator != "\t":
                raise UnreadableError(_NEVER_CLOSED, line=first.number) from error
            else:
                waiting.extendleft(reversed(taken[1:]))
                yield first.number, first.text.split(separator)
        else:
            yield taken[0].number, cells
