"""Which reader and which decompressor a file's name calls for. A file that cannot be read is a broken record."""

import errno
import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from posixpath import splitext
from typing import IO, Any

from tsheg.errors import InputError
from tsheg_pipelines.read.archives import Members, tar_members, zip_members
from tsheg_pipelines.read.books import read_epub, read_markdown, read_office, read_pdf, read_subtitles, read_xml
from tsheg_pipelines.read.delimited import read_delimited
from tsheg_pipelines.read.html import read_html
from tsheg_pipelines.read.json_records import read_json, read_jsonl
from tsheg_pipelines.read.lines import read_plain
from tsheg_pipelines.read.parquet import read_parquet
from tsheg_pipelines.read.records import UNKNOWN_KIND, Broken, Reader, Record, Records, UnreadableError
from tsheg_pipelines.read.streams import DAMAGE, DECOMPRESSORS, BombError, WatchedFile, decompressed, spoils
from tsheg_pipelines.read.tmx import read_tmx
from tsheg_pipelines.read.warc import read_warc
from tsheg_pipelines.read.wylie import record_from_wylie
from tsheg_schemas.settings import InputSettings

READERS: dict[str, Reader] = {
    ".txt": read_plain,
    **dict.fromkeys([".jsonl", ".ndjson"], read_jsonl),
    ".json": read_json,
    **dict.fromkeys([".csv", ".tsv"], read_delimited),
    ".parquet": read_parquet,
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_html),
    **dict.fromkeys([".warc", ".wet"], read_warc),
    **dict.fromkeys([".docx", ".odt", ".rtf", ".doc"], read_office),
    ".epub": read_epub,
    ".pdf": read_pdf,
    **dict.fromkeys([".xml", ".tei"], read_xml),
    **dict.fromkeys([".md", ".markdown"], read_markdown),
    **dict.fromkeys([".srt", ".vtt"], read_subtitles),
    ".hfml": read_plain,
    ".tmx": read_tmx,
}
ARCHIVES: dict[str, Callable[[IO[bytes]], Members]] = {".zip": zip_members, ".tar": tar_members}
KNOWN_KINDS = f"{', '.join([*READERS, *ARCHIVES])}; compressed as {', '.join(DECOMPRESSORS)}"
Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_DEEPEST_ARCHIVE = 4
_BOMB = "it expands beyond all reason; the rest of the file was not read"


def suffixes(name: str) -> tuple[str, str]:
    """Of a file's kind, and of its compression if it has any."""
    stem, last = splitext(name.lower())
    if last in DECOMPRESSORS:
        return splitext(stem)[1], last
    return (".tar", f".{last[2:]}") if last[1:2] == "t" and f".{last[2:]}" in DECOMPRESSORS else (last, "")


def kind_of(name: str | Path) -> str | None:
    """A file's extension, without that of its compression; None if tsheg does not read it."""
    return kind if (kind := suffixes(str(name))[0]) in READERS or kind in ARCHIVES else None


def source_name(path: Path | str) -> str:
    """A path as text. Bytes in it that are not UTF-8 are spelt out."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")


def read_file(path: Path, settings: InputSettings, source: str | None = None, opened: Opener | None = None) -> Records:
    """A file of no known kind is read as text."""
    source = source or source_name(path)
    try:
        with opened() if opened else path.open("rb") as file:
            yield from read_stream(file, source, settings)
    except UnreadableError as error:
        yield Broken(1, error.reason, str(error))
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{source}: {error.strerror or error}.") from error


def read_stream(
    stream: IO[bytes], source: str, settings: InputSettings, reader: Reader | None = None, is_split: bool = False
) -> Records:
    """`source` names the stream in messages. Its end tells the compression, and the kind unless a `reader` is given."""
    file, line = WatchedFile(stream, is_split), 0
    try:
        for count, record in enumerate(_records(io.BufferedReader(file), source, settings, reader=reader)):
            if file.fault:
                break
            yield record if isinstance(record, Broken) else _checked(record, settings)
            line = record.line
            file.check_records(count)
    except BombError:
        yield Broken(line + 1, "compression_bomb", _BOMB)
    except Exception:
        if not file.fault:
            raise
    if file.fault:
        raise file.fault


def _records(
    stream: Any, source: str, settings: InputSettings, depth: int = 0, reader: Reader | None = None
) -> Records:
    (kind, compression), line = suffixes(source), 0
    try:
        stream = decompressed(stream, compression)
        if kind in ARCHIVES and not reader:
            if depth == _DEEPEST_ARCHIVE:
                raise UnreadableError(f"archives lie in each other over {_DEEPEST_ARCHIVE} deep", "too_deep")
            for name, opened in ARCHIVES[kind](stream):
                if not any(is_hidden(part) and part.strip(".") for part in name.split("/")):
                    records = _member_records(opened, f"{source}/{name}", settings, depth + 1)
                    yield from (replace(record, member=f"/{name}{record.member}") for record in records)
            return
        for record in (reader or READERS.get(kind, read_plain))(stream, source, settings):
            line = record.line
            yield record
    except UnreadableError as error:
        yield Broken(error.line or line + 1, error.reason, str(error))
    except DAMAGE as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # such as a full disk; EINVAL is a wild offset
            raise
        yield Broken(line + 1, "unreadable", f"truncated or damaged ({error}). Copy it again", spoils=spoils(error))


def _member_records(opened: Callable[[], IO[bytes]], source: str, settings: InputSettings, depth: int) -> Records:
    try:
        if kind_of(source):
            yield from _records(opened(), source, settings, depth)
        else:
            yield Broken(1, UNKNOWN_KIND, "not a kind of file that tsheg reads")
    except UnreadableError as error:
        yield Broken(1, error.reason, str(error))
    except InputError as error:  # a misnamed field; but a stray table in an archive cannot be moved away
        yield Broken(1, "unreadable", str(error).removeprefix(f"{source}, ").removesuffix("."))


def _checked(record: Record, settings: InputSettings) -> Record | Broken:
    if record.replaced_characters > max(1, settings.max_replaced_share * len(record.text)):
        damage = f"{record.replaced_characters} of {len(record.text)} characters could not be decoded"
        detail = f"{damage}; save the text as UTF-8"
        return Broken(record.line, "bad_encoding", detail, record.text, record.id, record.member, fields=record.fields)
    return record_from_wylie(record) if settings.wylie else record


def is_hidden(name: str) -> bool:
    """Also what Word leaves beside an open document, and macOS in an archive."""
    return name.startswith((".", "~$")) or name == "__MACOSX"
