"""What a reader yields: a record, or the reason why one could not be read."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Any

LARGEST_RECORD = 64_000_000  # bytes, once decompressed
TOO_LARGE = f"over the limit of {LARGEST_RECORD // 1_000_000} MB for one record"
_MOST_REPLACED = 0.01

# Bad bytes decode to a lone surrogate, which no good text has. So they are told from a U+FFFD that was really there.
MARK_UNDECODABLE = "tsheg-mark"
codecs.register_error(MARK_UNDECODABLE, lambda error: ("\udc80", getattr(error, "end", 0)))
_UNDECODABLE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    text: str
    id: Any = None  # as the input spells it
    fields: dict[str, Any] = field(default_factory=dict)  # all the others
    replaced_characters: int = 0


@dataclass(frozen=True, slots=True)
class Broken:
    line: int
    reason: str
    detail: str
    text: str
    id: Any = None


def mended(text: str) -> tuple[str, int]:
    """The text with U+FFFD for each undecodable character, and how many there were."""
    return _UNDECODABLE.subn("\ufffd", text)


def unless_damaged(line: int, text: str, own_id: Any = None, fields: dict[str, Any] | None = None) -> Record | Broken:
    text, replaced = mended(text)
    if replaced <= _MOST_REPLACED * len(text):
        return Record(line, text, own_id, fields or {}, replaced)
    detail = f"{replaced} of {len(text)} characters could not be decoded; save the text as UTF-8"
    return Broken(line, "bad_encoding", detail, text, own_id)


class Pieces:
    """A record's text as it arrives. Past the limit, only its start is held."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._bytes = 0

    @property
    def too_large(self) -> bool:
        return self._bytes > LARGEST_RECORD

    def add(self, piece: str) -> None:
        if not self.too_large:
            self._pieces.append(piece)
            self._bytes += len(piece.encode(errors="surrogatepass"))

    def text(self) -> str:
        return "".join(self._pieces[:2] if self.too_large else self._pieces)
