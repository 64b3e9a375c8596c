"""A PDF's text layer, through PDFium: paragraphs from its printed lines, without running heads and page numbers."""

import ctypes
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, takewhile
from statistics import median
from typing import IO, Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from tsheg_pipelines.read.books.book import book_record, with_pairs_joined
from tsheg_pipelines.read.books.pdf_lines import Line, TextLayer
from tsheg_pipelines.read.cuts import boilerplate, note, page_mark
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, is_prose, laid_out
from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Records, UnreadableError
from tsheg_pipelines.read.streams import seekable

_MOST_LINES = 2  # at either edge
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b|\s+")
_HIGHEST_PAGE = 999  # in a book of fewer pages, a higher number is a year
_ONLY_A_NUMBER = re.compile(
    r"[\W_]*(?:(?:page|p|ཤོག་(?:ངོས|གྲངས|ལྷེ)|第)\W*)?(?:\d+|[ivxlc]+)(?:\W+(?:of )?\d+)?[\W_页]*", re.I
)


class Page(NamedTuple):
    head: str  # the cuts before its lines
    lines: list[Line]
    foot: str  # and those after them
    has_picture: bool  # and little text
    middle: float  # a height


def _body_size(pages: list[Page]) -> float:
    return median([line.size for page in pages for line in page.lines] or [0])


def _without_furniture(pages: list[Page]) -> list[Page]:
    """Running heads and page numbers become cuts."""
    highest = max(_HIGHEST_PAGE, 2 * len(pages))

    def without_page_numbers(text: str) -> str:
        return _NUMBER.sub(lambda found: found[0] * (found[0].isdecimal() and float(found[0]) > highest), text)

    def key_of(line: Line) -> tuple[int, str]:
        return round(line.height), without_page_numbers(line.text)

    downwards = [sorted(page.lines, key=lambda line: -line.height) for page in pages]
    edges = [[lines[: _MOST_LINES + 1], lines[: -_MOST_LINES - 2 : -1]] for lines in downwards]
    keys = Counter(key for top, bottom in edges for key in set(map(key_of, top + bottom)))
    lines_at, repeats_at = Counter[int](), Counter[int]()
    for (height, _), count in keys.items():
        lines_at[height] += count
        repeats_at[height] += count * (count > 1)
    gaps = [above.height - below.height for lines in downwards for above, below in pairwise(lines)]
    heading_size = 1.4 * _body_size(pages)
    wide = 1.25 * median(gaps or [0])

    def is_fixed(line: Line) -> bool:
        """A refrain may recur at one height too, but there most other pages have other words."""
        return line.size < heading_size and keys[key := key_of(line)] > 1 and 2 * repeats_at[key[0]] > lines_at[key[0]]

    def furniture(edge: list[Line]) -> list[Line]:
        run = list(takewhile(is_fixed, edge))
        apart = [at for at, (one, other) in enumerate(pairwise(edge), 1) if abs(one.height - other.height) > wide]
        if len(run) == len(edge):  # the body is alike too, so only a gap can tell
            run = run[: apart[0]] if apart else []
        return run or list(filter(is_page_number, edge[:1]))

    def is_page_number(line: Line) -> bool:
        is_number = len(line.text) < 30 and bool(_ONLY_A_NUMBER.fullmatch(line.text))
        return is_number and not any(map(str.isdecimal, without_page_numbers(line.text)))

    def trimmed(page: Page, top: list[Line], bottom: list[Line]) -> Page:
        top = [line for line in top if line.height > page.middle or is_page_number(line)]
        bottom = [line for line in bottom if line.height < page.middle or is_page_number(line)]
        head = "".join(boilerplate(line.draft) for line in page.lines if line in top)
        foot = "".join(boilerplate(line.draft) for line in page.lines if line in bottom and line not in top)
        lines = [line for line in page.lines if line not in top and line not in bottom]
        return page._replace(head=page.head + head, lines=lines, foot=foot + page.foot)

    return [trimmed(page, furniture(top), furniture(bottom)) for page, (top, bottom) in zip(pages, edges, strict=True)]


# Paragraphs from printed lines. A line is wrapped if it reaches its column's margin, and the next simply follows.

_NOTE_MARK = re.compile(r"[\[(༼]?\d|[*†①-⑳]")
_WIDE = 0.55  # of the page; a line of verse is narrower


def _text_and_draft(pages: list[Page]) -> tuple[str, str]:
    """The second has the same characters, with the cuts among them, but is not laid out."""
    size = _body_size(pages)
    body, notes, draft = [], [], []
    for head, lines, foot, *_ in pages:
        end = _start_of_notes(lines, size)
        body += lines[:end]
        notes += lines[end:]
        draft += [head, *(line.draft for line in lines[:end]), foot]
        if lines[end:]:
            draft.append(note("".join(line.draft for line in lines[end:])))
    text = PARAGRAPH.join(_joined(block) for lines in (body, notes) for block in _blocks(lines, lines is notes))
    return laid_out(with_pairs_joined(text)), with_pairs_joined("".join(draft))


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
    widths = {column: sorted(each)[len(each) * 9 // 10] for column, each in columns.items()}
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
                pages = _pages(document)
                about = {name.lower(): document.get_metadata_value(name) for name in ("Title", "Author")}
        except (pdfium.PdfiumError, UnicodeError) as error:
            if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("it is encrypted. Save a copy with no password", "encrypted") from error
            raise UnreadableError("truncated, damaged or not a PDF. Copy it again") from error
    pages = _without_furniture(pages)
    text, draft = _text_and_draft(pages)
    if text:
        yield book_record(draft, about, lambda _: text)
    scanned = sum(page.has_picture and not page.lines for page in pages)
    if not text or 2 * scanned > len(pages):
        share = f"{scanned} of its {len(pages)} pages have" if text else "it has"
        yield Broken(1 + bool(text), "scanned", f"{share} no text layer, as a scan has none. Put it through OCR")


def _pages(document: Any) -> list[Page]:
    pages, room = [], LARGEST_RECORD // 3
    for number, page in enumerate(document):
        layer, comments = TextLayer(page), "".join(map(boilerplate, _comments(page)))
        if (room := room - len(layer.text) - len(comments)) < 0:
            raise UnreadableError(TOO_LARGE, "too_large")
        lines, label = layer.lines(), _string(partial(raw.FPDF_GetPageLabel, document, number))
        has_picture = len(lines) < 4 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        pages.append(Page(page_mark(label.strip() or str(number + 1)), lines, comments, has_picture, layer.middle))
        page.close()
    return pages


def _comments(page: Any) -> Iterator[str]:
    """What is written on the page, or into its form."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        if raw.FPDFAnnot_GetSubtype(annotation) not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            yield from [_string(partial(raw.FPDFAnnot_GetStringValue, annotation, key)) for key in (b"Contents", b"V")]
        raw.FPDFPage_CloseAnnot(annotation)


def _string(fill: Callable[[Any, int], int]) -> str:
    """PDFium first gives a string's size, and then writes it into a buffer."""
    buffer = (ctypes.c_ushort * (fill(None, 0) // 2))()
    fill(buffer, ctypes.sizeof(buffer))
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")
