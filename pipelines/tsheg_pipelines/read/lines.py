"""Decoded text as lines and paragraphs, and a text file as one document."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

from tsheg_pipelines.read.records import TOO_LARGE, Broken, Pieces, Record, Records, decoded, mended
from tsheg_schemas.settings import InputSettings

BARE_RETURN = "\ufdd1"  # a noncharacter
_BREAK, _BARE_RETURN = re.compile("\r{0,2}\n|\r"), re.compile("\r(?!\r?\n)")


class Line(NamedTuple):
    number: int
    text: str
    too_large: bool
    ended: bool  # by a line break


def lines_of(chunks: Iterable[str], number: int = 1) -> Iterator[Line]:
    """Empty lines are counted, but not yielded. `number` is that of the first."""
    newlines, pieces = io.IncrementalNewlineDecoder(None, translate=True), Pieces()
    for chunk in chunks:
        text, at = newlines.decode(chunk), 0
        while (end := text.find("\n", at)) >= 0:
            if at:  # it lies within this chunk, so it is not too large
                line = Line(number, text[at:end], False, True)
            else:
                pieces.add(text[:end])
                line, pieces = Line(number, *pieces.text(), True), Pieces()
            if line.text:
                yield line
            at = len(text) - len(text[end:].lstrip("\n")) if text.startswith("\n" * 64, end) else end + 1
            number += at - end
        pieces.add(text[at:])
    if (line := Line(number, *pieces.text(), bool(newlines.decode("", final=True)))).text:
        yield line


def with_bare_returns_marked(chunks: Iterable[str]) -> Iterator[str]:
    """A lone CR ends lines only in a file whose first line it ends. Elsewhere it came with a cell's text."""
    first_break, rest = None, ""
    for chunk in chunks:
        text = rest + chunk
        cut = max(len(text.rstrip("\r")), len(text) - 2)  # the next chunk may start with LF
        text, rest = text[:cut], text[cut:]
        first_break = first_break or _BREAK.search(text)
        yield (
            _BARE_RETURN.sub(BARE_RETURN, text).replace("\r", "")
            if first_break and first_break.group() != "\r"
            else text
        )
    yield rest


def read_plain(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    pieces = Pieces()
    for chunk in decoded(stream):
        pieces.add(chunk)
        if pieces.overflowed:
            break
    text, too_large = pieces.text()
    if too_large:
        yield Broken(1, "too_large", f"{TOO_LARGE}; split the file, or use JSONL", text)
    else:
        text, replaced = mended(text)
        yield Record(1, text, replaced_characters=replaced)


# Lines and paragraphs, for formats that mark their own. A blank line is never taken for a wrap.

PARAGRAPH, LINE = "\u2029", "\u2028"  # real breaks, among white space that means nothing

_WRAP = re.compile("\n(?:(?<=[་༌]\n)|(?<= །\n)|(?=[ \t]*+[་༌\u0f71-\u0fbc]))[ \t\n]*")
_BLANK_LINES = re.compile("\n\n+")
_INNER_SHAD = re.compile("[\u0f40-\u0fbc][་༌]?[།-༑༔][ \xa0་།-༑]*+[\u0f40-\u0f6c]")


def flowed(text: str) -> str:
    """Each line break joined: with a space, unless it lies within a run of syllables."""
    if "\n" in text:
        text = _WRAP.sub("", text.replace("་ \n", "་\n")).replace("\n", " ")
    return text


def is_prose(lines: list[str]) -> bool:
    """Whether lines were wrapped at a margin. Then many hold a shad before their end, as lines of verse do not."""
    return 3 * sum(bool(_INNER_SHAD.search(line)) for line in lines) >= len(lines)


def paragraphs_of(text: str) -> list[str]:
    """With no white space at the ends of their lines."""
    blocks = list(filter(None, map(str.strip, text.replace(LINE, "\n").split(PARAGRAPH))))
    for at, block in enumerate(blocks):
        if "\n" in block:
            blocks[at] = _BLANK_LINES.sub(PARAGRAPH, "\n".join(map(str.strip, block.split("\n"))))
    return [paragraph for block in blocks for paragraph in block.split(PARAGRAPH)]


def laid_out(text: str) -> str:
    """Later steps take a break after a tsheg for a wrap. So if any line ends in one, blank lines part all verse."""
    paragraphs = paragraphs_of(text)
    broken = {at: paragraph.split("\n") for at, paragraph in enumerate(paragraphs) if "\n" in paragraph}
    if broken and any(line.endswith(("་", "༌")) for line in chain(paragraphs[:-1], *broken.values())):
        for at, lines in broken.items():
            paragraphs[at] = paragraphs[at] if is_prose(lines) else "\n\n".join(lines)
    return "\n\n".join(paragraphs)


_SCRIPTS = {
    "sup": dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True)),
    "sub": dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True)),
}


def scripted(text: str, kind: str) -> str:
    """A superscript or a subscript as plain text, such that 10³ is not 103."""
    signs, body = _SCRIPTS[kind], text.strip()
    if all(each in signs for each in body):
        return "".join(signs.get(each, each) for each in text)
    return text.replace(body, {"sup": "^", "sub": "_"}[kind] + body) if body.lstrip("-−")[:1].isdigit() else text
