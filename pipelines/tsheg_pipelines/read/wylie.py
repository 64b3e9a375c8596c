"""Extended Wylie, to and from Tibetan script, through pyewts."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from string import ascii_letters
from typing import Any

from tsheg_pipelines.read.records import Record, mended

_AS_IT_IS = re.compile(
    r"((?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|https?://\S+|\[[^\[\]\n]{1,2000}\])", re.ASCII
)
_PIECE = re.compile(r"[^\n]{1,2000}[^\n ]{0,50} ?")
_SYLLABLE_LETTERS = ascii_letters + "'+.-~"
_TIBETAN = re.compile("[\u0f00-\u0fff]{1,2000}")


@cache
def _converter() -> Any:
    from pyewts import pyewts

    return pyewts(check=False, check_strict=False)


def from_wylie(text: str) -> str:
    """Addresses stay as they are, so that they can still be found and masked. So does text in square brackets,
    which loses them unless it is a folio's number.
    """
    parts = _AS_IT_IS.split(text)
    parts[::2] = [_PIECE.sub(lambda piece: str(_converter().toUnicode(piece.group())), part) for part in parts[::2]]
    parts[1::2] = [part[1:-1] if part[0] == "[" and not part[1].isdigit() else part for part in parts[1::2]]
    return mended("".join(parts))[0]  # Wylie can escape any code point, a surrogate too


def record_from_wylie(record: Record) -> Record:
    """A cut that stood inside a syllable moves to its start."""
    pieces, cuts, done, length = [], [], 0, 0
    for cut in record.cuts:
        if piece := record.text[done : cut.start].rstrip(_SYLLABLE_LETTERS):
            pieces.append(from_wylie(piece))
            done, length = done + len(piece), length + len(pieces[-1])
        text = from_wylie(cut.text) if cut.text and cut.kind != "marker" else cut.text
        cuts.append(replace(cut, start=length, text=text, count=len(text) if text else cut.count))
    return replace(record, text="".join(pieces) + from_wylie(record.text[done:]), cuts=cuts)


@lru_cache(maxsize=1 << 16)
def to_wylie(word: str) -> str:
    """What is not Tibetan stays as it is."""
    return _TIBETAN.sub(lambda run: str(_converter().toWylie(run.group())), word)
