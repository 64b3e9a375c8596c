"""What a reader yields: a record, or the reason why one could not be read."""

from dataclasses import dataclass, field
from typing import Any

LARGEST_RECORD = 64_000_000  # bytes, once decompressed
TOO_LARGE = f"over the limit of {LARGEST_RECORD // 1_000_000} MB for one record"
_MOST_REPLACED = 0.01


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    text: str
    id: Any = None  # as the input spells it
    fields: dict[str, Any] = field(default_factory=dict)  # all the others


@dataclass(frozen=True, slots=True)
class Broken:
    line: int
    reason: str
    detail: str
    text: str
    id: Any = None


def replaced_characters(text: str) -> int:
    return text.count("\ufffd")


def unless_damaged(record: Record) -> Record | Broken:
    replaced = replaced_characters(record.text)
    if replaced <= _MOST_REPLACED * len(record.text):
        return record
    detail = f"{replaced} of {len(record.text)} characters could not be decoded; save the text as UTF-8"
    return Broken(record.line, "bad_encoding", detail, record.text, record.id)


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
            self._bytes += len(piece.encode())

    def text(self) -> str:
        return "".join(self._pieces[:2] if self.too_large else self._pieces)
