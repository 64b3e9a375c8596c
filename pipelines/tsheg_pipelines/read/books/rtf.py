"""RTF, through striprtf. That drops notes and marks cells and links in its own way, so those are settled first."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from tsheg_pipelines.read.books.book import LARGEST_MARKUP, TOO_MUCH_MARKUP, book_record
from tsheg_pipelines.read.lines import laid_out, scripted
from tsheg_pipelines.read.records import CUT_OFF, MARK_UNDECODABLE, Broken, Record, UnreadableError

_GROUP = re.compile(
    r"\{\s*+(?:\\\*\s*+)?\\(fonttbl|title|author|footnote|shptxt|pict|fldinst|(?:head|foot)er[flr]?)(?![a-z])"
    r"|\{(?:\\(?!deleted)[a-z]++-?\d*+\s*+){0,40}+\\(deleted)(?![a-z0])"
)
_BRACE = re.compile(r"[{}]|\\bin(\d{1,10}) ?")
_FONT = re.compile(r"\\f(\d{1,10})\b[^;]{0,200}?\\fcharset(\d{1,3})")
_BREAK = re.compile(r"\\(?:(?:par|cell|nestcell)(?![a-z]) ?|\r?\n)")
_SCRIPT = re.compile(r"(\\(su[pb])(?:er)?(?![a-z])(?:\\[a-z]++-?\d*+|\s){0,40}+)([0-9+-]{1,20})(?=[}\\])")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def rtf_record(content: bytes) -> Record | Broken:
    if len(content) > LARGEST_MARKUP:
        raise UnreadableError(TOO_MUCH_MARKUP, "too_large")
    source = content.decode("latin-1").rstrip("\0\x1a \r\n\t")
    if not source.endswith("}"):
        raise UnreadableError(CUT_OFF)
    body, notes, about, fonts = [], [], {}, ""
    for kind, group in _groups(source[:-1]):
        if kind in ("footnote", "shptxt"):
            notes.append("".join([r"\par{", *(part for inner, part in _groups(group[:-1]) if not inner), "}"]))
        elif kind in ("title", "author"):
            about[kind] = group
        elif kind == "fonttbl":  # striprtf's own search through a large one takes too long
            fonts = "".join(rf"\f{number}\fcharset{charset} a;" for number, charset in _FONT.findall(group))
        elif not kind:
            body.append(group)
    page = re.search(r"\\ansicpg\d{1,5} ?", source[:1000])
    head = rf"{{{page.group() if page else ''}{{\fonttbl{fonts}}}"
    text = _text(head + "{}".join(body)[1:] + "".join(notes) + "}")
    return book_record(laid_out(text), 1, **{name: _text(head + group) for name, group in about.items()})


def _groups(source: str) -> Iterator[tuple[str, str]]:
    """The groups that need care, each by its kind and without its opening, and the stretches between them."""
    masked = source.replace("\\\\", "__").replace(r"\{", "__").replace(r"\}", "__")
    done = 0
    while opening := _GROUP.search(masked, done):
        at, depth = opening.end(), 1
        while depth and (sign := _BRACE.search(masked, at)):
            at, depth = sign.end() + int(sign[1] or 0), depth + (sign[0] == "{") - (sign[0] == "}")
        if depth:
            raise UnreadableError(CUT_OFF)
        yield "", source[done : opening.start()]
        yield opening[1] or opening[2], source[opening.end() : at]
        done = at
    yield "", source[done:]


def _text(source: str) -> str:
    if not source.isascii():  # some programs write UTF-8 as it is
        source = source.encode("latin-1").decode(errors="surrogateescape")
        source = _STRAY_BYTE.sub(lambda byte: rf"\'{ord(byte[0]) - 0xDC00:x}", source)
    source = _BREAK.sub(r"\\par\\par ", source.replace("\\\\", r"\'5c"))
    source = source.replace(r"  \chftn", r" \chftn")  # LibreOffice writes a space before a note's mark
    source = _SCRIPT.sub(lambda found: found[1] + scripted(found[3], found[2]), source)
    try:
        text: str = rtf_to_text(source, errors=MARK_UNDECODABLE)
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise UnreadableError(f"its RTF cannot be read ({error}). Save it as DOCX") from error
    return text.encode("utf-16", "surrogatepass").decode("utf-16", MARK_UNDECODABLE)  # it leaves pairs unjoined
