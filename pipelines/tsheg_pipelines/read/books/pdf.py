"""A PDF's text layer, through PDFium: paragraphs from its printed lines, without running heads and page numbers."""

import re
import threading
from collections import Counter, defaultdict
from itertools import pairwise, takewhile
from statistics import median
from typing import IO, Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tsheg_pipelines.read.books.book import book_record
from tsheg_pipelines.read.books.pdf_lines import Line, TextLayer
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, is_prose, laid_out
from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Records, UnreadableError
from tsheg_pipelines.read.streams import seekable

_MOST_LINES = 2  # at either edge
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b|\s+")
_ONLY_A_NUMBER = re.compile(
    r"[\W_]*(?:(?:page|p|ཤོག་(?:ངོས|གྲངས|ལྷེ)|第)\W*)?(?:\d+|[ivxlc]+)(?:\W+(?:of )?\d+)?[\W_页]*", re.I
)


def _key(line: Line) -> tuple[int, str]:
    return round(line.height), _NUMBER.sub("", line.text)


def without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    downwards = [sorted(lines, key=lambda line: -line.height) for lines in pages]
    edges = [[lines[: _MOST_LINES + 1], lines[: -_MOST_LINES - 2 : -1]] for lines in downwards]
    keys = Counter(key for top, bottom in edges for key in set(map(_key, top + bottom)))
    lines_at, repeats_at = Counter[int](), Counter[int]()
    for (height, _), count in keys.items():
        lines_at[height] += count
        repeats_at[height] += count * (count > 1)
    gaps = [above.height - below.height for lines in downwards for above, below in pairwise(lines)]
    wide = 1.25 * median(gaps or [0])

    def is_fixed(line: Line) -> bool:
        """A refrain may recur at one height too, but there most other pages have other words."""
        return keys[key := _key(line)] > 1 and 2 * repeats_at[key[0]] > lines_at[key[0]]

    def furniture(edge: list[Line]) -> list[Line]:
        run = list(takewhile(is_fixed, edge))
        apart = [at for at, (one, other) in enumerate(pairwise(edge), 1) if abs(one.height - other.height) > wide]
        if len(run) == len(edge):  # the body is alike too, so only a gap can tell
            run = run[: apart[0]] if apart else []
        return run or [line for line in edge[:1] if len(line.text) < 30 and _ONLY_A_NUMBER.fullmatch(line.text)]

    dropped = ([*furniture(top), *furniture(bottom)] for top, bottom in edges)
    return [[line for line in lines if line not in own] for lines, own in zip(pages, dropped, strict=True)]


# Paragraphs from printed lines. A line is wrapped if it reaches its column's margin, and the next simply follows.

_NOTE_MARK = re.compile(r"[\[(༼]?\d|[*†①-⑳]")
_WIDE = 0.55  # of the page; a line of verse is narrower


def text_of_pages(pages: list[list[Line]]) -> str:
    if not (lines := [line for page in pages for line in page]):
        return ""
    size, body, notes = median(line.size for line in lines), [], []
    for page in pages:
        cut = _start_of_notes(page, size)
        body += page[:cut]
        notes += page[cut:]
    text = PARAGRAPH.join(_joined(block) for own in (body, notes) for block in _blocks(own, own is notes))
    return laid_out(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _start_of_notes(page: list[Line], size: float) -> int:
    """Footnotes are small, come last, and start with their number."""
    start = len(page)
    while start > 0 and page[start - 1].size < 0.93 * size:
        start -= 1
    return next((at for at in range(start, len(page)) if start and _NOTE_MARK.match(page[at].text)), len(page))


def _blocks(lines: list[Line], are_notes: bool) -> list[list[Line]]:
    """Runs of lines in which only the last may be short."""
    columns = defaultdict(list)
    for line in lines:
        columns[line.left > 0.48].append(line.right - line.left)
    widths = {column: sorted(own)[len(own) * 9 // 10] for column, own in columns.items()}
    steps = [above.height - below.height for above, below in pairwise(lines) if above.height > below.height]
    # In a text of short paragraphs, most steps are from one to the next.
    step, blocks = sorted(steps)[len(steps) // 4] if steps else 0, [lines[:1]]
    for above, line in pairwise(lines):
        is_open, down = above.text.endswith(("་", "༌")), above.height - line.height
        is_full = above.right - above.left >= (0.7 if is_open else 0.85) * widths[above.left > 0.48]
        is_set_off = down > 1.2 * step * max(1, above.size / max(line.size, 1)) or (
            down > 0 and line.left > above.left + 0.015
        )
        is_new = abs(above.size - line.size) > 0.2 * line.size or (are_notes and _NOTE_MARK.match(line.text))
        if is_full and (is_open or not (is_set_off or is_new)) and down < 2 * step:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return [block for block in blocks if block]


def _joined(block: list[Line]) -> str:
    texts = [line.text for line in block]
    is_wrapped = block[0].right - block[0].left > _WIDE or is_prose(texts)
    return flowed("\n".join(texts)) if is_wrapped else LINE.join(texts)


_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in threads, even for different files


def records_of(stream: IO[bytes]) -> Records:
    with seekable(stream) as file, _ONE_AT_A_TIME:
        try:
            with pdfium.PdfDocument(file) as document:
                pages, pictures = _pages(document)
                about = {name.lower(): document.get_metadata_value(name) for name in ("Title", "Author")}
        except (pdfium.PdfiumError, UnicodeError) as error:
            if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("it is encrypted. Save a copy with no password", "encrypted") from error
            raise UnreadableError("truncated, damaged or not a PDF. Copy it again") from error
    pages = without_furniture(pages)
    if text := text_of_pages(pages):
        yield book_record(text, 1, **about)
    scanned = sum(not pages[number] for number in pictures)
    if not text or 2 * scanned > len(pages):
        share = f"{scanned} of its {len(pages)} pages have" if text else "it has"
        yield Broken(1 + bool(text), "scanned", f"{share} no text layer, as a scan has none. Put it through OCR")


def _pages(document: Any) -> tuple[list[list[Line]], list[int]]:
    """Each page's lines, and the numbers of the pages with a picture and little text."""
    pages, pictures, room = [], [], LARGEST_RECORD // 3
    for number, page in enumerate(document):
        layer = TextLayer(page)
        if (room := room - len(layer.text)) < 0:
            raise UnreadableError(TOO_LARGE, "too_large")
        pages.append(layer.lines())
        if len(pages[-1]) < 4 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
            pictures.append(number)
        page.close()
    return pages, pictures
