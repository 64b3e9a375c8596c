"""A reader writes what it leaves out into its draft of a text, where it stood. `with_cuts` then parts the two."""

import re
from collections.abc import Callable

import numpy as np

from tsheg.compiled import Array
from tsheg.text.characters import CLASSES, SPACE
from tsheg_pipelines.read.lines import PARAGRAPH, flowed, laid_out
from tsheg_pipelines.read.records import Cut, mended

_OPEN, _SEPARATOR, _CLOSE, NOTE, END_OF_NOTE = "\ufde0\ufde1\ufde2\ufde3\ufde4"  # noncharacters
_NOTE_EDGE = re.compile(f"([{NOTE}{END_OF_NOTE}])")
_FIELD = f"([^{_OPEN}-{_CLOSE}]*+)"
_CUT = re.compile(f"{_OPEN}(boilerplate|marker|hidden){_SEPARATOR}{_FIELD}{_SEPARATOR}{_FIELD}{_CLOSE}")
CUT = re.compile(f"({_OPEN}[^{_OPEN}{_CLOSE}]*+{_CLOSE})")  # any one in a draft


def boilerplate(draft: str) -> str:
    """What a reader sees, and is no part of the text. Cuts within it keep their order."""
    parts = CUT.split(draft)
    texts = (laid_out(flowed(_in_place(part))) for part in parts[::2])
    parts[::2] = [text and _written("boilerplate", text) for text in texts]
    return "".join(parts)


def hidden(draft: str) -> str:
    """What its author hid or deleted. It is only counted, and so is all that lies within it but a page mark."""
    inner = _CUT.findall(draft)
    count = len(_in_place(uncut(draft)).strip()) + sum(len(text) for kind, text, _ in inner if kind != "marker")
    return _written("hidden", "." * count) * bool(count) + "".join(
        _written(*cut) for cut in inner if cut[0] == "marker"
    )


def page_mark(label: str, shown: str = "") -> str:
    """The start of a page or a folio. `shown` is the mark as it is printed, if it is."""
    label, shown = (" ".join(_in_place(uncut(each)).split()) for each in (label, shown))
    return _written("marker", shown, label) if label or shown else ""


def note(draft: str) -> str:
    """A note or a text box. It follows the text, so that it splits no sentence."""
    return f"{NOTE}{draft}{END_OF_NOTE}"


def _in_place(draft: str) -> str:
    return draft.replace(NOTE, PARAGRAPH).replace(END_OF_NOTE, PARAGRAPH)


def _with_notes_last(draft: str) -> str:
    """Each note is given the mark of its page again, so that it is cited by that page."""
    body: list[str] = []
    notes: list[tuple[str, list[str]]] = []
    unclosed, page = [body], ""
    for piece in _NOTE_EDGE.split(draft):
        if piece == NOTE:
            unclosed.append([])
            notes.append((page, unclosed[-1]))
        elif piece == END_OF_NOTE:
            del unclosed[max(1, len(unclosed) - 1) :]
        else:
            unclosed[-1].append(piece)
            page = next((label for _, _, label in reversed(_CUT.findall(piece)) if label), page)
    for label, pieces in notes:
        body += [PARAGRAPH, page_mark(label) if label != page else "", *pieces]
        page = label
    return "".join(body)


def _written(kind: str, text: str, label: str = "") -> str:
    return f"{_OPEN}{kind}{_SEPARATOR}{text}{_SEPARATOR}{label}{_CLOSE}"


def uncut(draft: str) -> str:
    """The text alone."""
    return _CUT.sub("", draft) if _OPEN in draft else draft


def with_cuts(draft: str, layout: Callable[[str], str]) -> tuple[str, list[Cut]]:
    """The text as `layout` gives it, which may change nothing but white space, and the cuts at their places in it."""
    if NOTE in draft:
        draft = _with_notes_last(draft)
    if _OPEN not in draft:
        return layout(draft), []
    parts = _CUT.split(draft)
    kept, kinds = parts[::4], parts[1::4]
    text = layout(whole := "".join(kept))
    starts = _places(whole, text, [len(each) for each in kept[:-1]], [kind == "marker" for kind in kinds])
    cuts: list[Cut] = []
    for start, kind, inner, label in zip(starts, kinds, parts[2::4], parts[3::4], strict=True):
        if kind == "boilerplate" and "ཀ" <= inner[-1:] <= "ྼ":
            inner += "\n"  # or it would join the next syllable when it is put back
        if kind != "hidden":
            cuts.append(Cut(kind, start, mended(inner)[0], len(inner), mended(label)[0] or None))
        elif cuts and (cuts[-1].kind, cuts[-1].start) == (kind, start):
            cuts[-1].count += len(inner)
        else:
            cuts.append(Cut(kind, start, None, len(inner)))
    return text, cuts


def _places(draft: str, text: str, steps: list[int], is_page: list[bool]) -> list[int]:
    """A cut stays with a character that it touches from behind. Any other, and a page mark, goes with the next."""
    places = np.cumsum(steps, dtype=np.int64)
    is_first, is_last = places <= len(draft) - len(draft.lstrip()), places >= len(draft.rstrip())
    if (is_first | is_last).all():  # as headers and footers are, so that a long book need not be searched
        return list(np.where(is_first, 0, len(text)).tolist())
    old, new = _spaces(draft), _spaces(text)
    spaces_before = np.searchsorted(old, places)
    touches = (np.append(-1, old)[spaces_before] != places - 1) & ~np.array(is_page, bool)
    printed = places - spaces_before - touches  # the number of its character, among those that are not white space
    starts = printed + np.searchsorted(new - np.arange(len(new)), printed, side="right") + touches
    return list(np.maximum.accumulate(np.minimum(starts, len(text))).tolist())


def _spaces(text: str) -> Array:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    foreign = np.flatnonzero(codes >> 8 != 0x0F)
    return foreign[CLASSES.take(codes[foreign], mode="clip") >= SPACE]
