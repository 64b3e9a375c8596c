"""What a reader is given, and what it yields: a record, or the reason why one could not be read."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import webencodings

from tsheg_schemas.settings import InputSettings

LARGEST_RECORD = 64_000_000  # bytes, once decompressed
TOO_LARGE = f"over the limit of {LARGEST_RECORD // 1_000_000} MB for one record"
CUT_OFF = "the file is cut off here. Copy it again"
_CHUNK = 1 << 18
# Reasons that stand for a file or its rest, and the one for an archive's member that is skipped as a folder's file is.
FILE_REASONS = ("unreadable", "truncated", "compression_bomb", "encrypted", "scanned", "old_format")
UNKNOWN_KIND = "unknown_kind"

# Bad bytes decode to a lone surrogate, which no good text has. So they are told from a U+FFFD that was really there.
MARK_UNDECODABLE = "tsheg-mark"
codecs.register_error(MARK_UNDECODABLE, lambda error: ("\udc80", getattr(error, "end", 0)))
UNDECODABLE = "\ufdd0"  # a noncharacter, which stands for them where a library takes no surrogates
_UNDECODABLE = re.compile(f"[\ud800-\udfff{UNDECODABLE}]")


@dataclass(slots=True)
class Cut:
    """Something that a reader left out of a record's text. It becomes an item of `documents.removed`."""

    kind: str  # "boilerplate", "marker" for a page or folio mark, or "hidden" for what its author hid or deleted
    start: int  # where it stood, as an offset in the record's text
    text: str | None  # all of it; None if it is hidden
    count: int  # code points
    label: str | None = None  # a page's or a folio's, such as "7b"


@dataclass(slots=True)  # a frozen one takes five times as long to make
class Record:
    line: int
    text: str
    id: Any = None  # as the input spells it
    fields: dict[str, Any] = field(default_factory=dict)  # all the others
    replaced_characters: int = 0
    member: str = ""  # a slash and its file's name, if it lies in an archive
    siblings: dict[str, Any] = field(default_factory=dict)  # the other fields of the object that holds a nested text
    translation: str | None = None  # the other side, if it is a pair
    cuts: Sequence[Cut] = ()  # in order


@dataclass(frozen=True, slots=True)
class Broken:
    line: int
    reason: str
    detail: str
    text: str = ""
    id: Any = None
    member: str = ""
    spoils: bool = False  # its file failed a checksum, so the records before it may be wrong
    fields: dict[str, Any] = field(default_factory=dict)  # those that could be read, for its address and title


class UnreadableError(Exception):
    """A file, or the rest of it, cannot be read. The message gives the cause and the cure."""

    def __init__(self, detail: str, reason: str = "unreadable", line: int = 0) -> None:
        super().__init__(detail)
        self.reason, self.line = reason, line


Records = Iterator[Record | Broken]
Reader = Callable[[IO[bytes], str, InputSettings], Records]  # a stream, its name for messages, and the settings


def decoded(stream: IO[bytes]) -> Iterator[str]:
    read = getattr(stream, "read1", stream.read)  # unlike `read`, it gives all that there is before a cut
    chunks, _ = webencodings.iter_decode(iter(lambda: read(_CHUNK), b""), "utf-8", errors=MARK_UNDECODABLE)
    yield from chunks


def mended(text: str, replacement: str = "\ufffd") -> tuple[str, int]:
    """The text with U+FFFD for each undecodable character, and how many there were."""
    try:
        text.encode("utf-32")  # far quicker than a search
    except UnicodeEncodeError:
        return _UNDECODABLE.subn(replacement, text)
    return _UNDECODABLE.subn(replacement, text) if UNDECODABLE in text else (text, 0)


class Pieces:
    """A record's text as it arrives. Past the limit, only its start is held."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._characters = 0

    def add(self, piece: str) -> None:
        if self._characters <= LARGEST_RECORD:
            self._pieces.append(piece)
            self._characters += len(piece)

    @property
    def overflowed(self) -> bool:
        return self._characters > LARGEST_RECORD

    def text(self) -> tuple[str, bool]:
        """The text, and whether it is too large."""
        if self._characters > LARGEST_RECORD // 4:
            sizes = (len(piece.encode(errors="surrogatepass")) for piece in self._pieces)
            if self.overflowed or sum(sizes) > LARGEST_RECORD:
                return "".join(self._pieces[:2])[:_CHUNK], True
        self._pieces = ["".join(self._pieces)]  # so that a long text is not held twice
        return self._pieces[0], False
