"""WARC and WET archives. Each captured page is a record; requests and the archive's own notes are not."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Generator
from dataclasses import replace
from typing import IO, Any, NamedTuple

from tsheg_pipelines.read.html import decoded_page, page_record
from tsheg_pipelines.read.records import LARGEST_RECORD, Broken, Cut, Record, Records, UnreadableError, mended
from tsheg_pipelines.read.streams import DAMAGE, zstd
from tsheg_schemas.settings import InputSettings

_BY_MAGIC: dict[bytes, Any] = {b"\x1f\x8b": lambda: zlib.decompressobj(31), b"\x28\xb5": zstd.ZstdDecompressor}
_CUT_SYLLABLE = re.compile("[\u0f40-\u0fbc\ufffd]{1,20}\\Z")
_PAGES = ("response", "resource", "conversion", "revisit", "continuation")
_LONGEST_HEADERS = 1 << 20

logging.getLogger("warcio").setLevel(logging.ERROR)  # it prints each address that has a space


def _capture(number: int, kind: str, url: str, record: Any, http: Any) -> Record | Broken:
    def http_header(name: str) -> str:
        return str((http and http.get_header(name)) or "").strip().lower()

    def broken(reason: str, cause: str) -> Broken:
        return Broken(number, reason, f"{url} {cause}", id=record_id, fields={"url": url})

    header = record.rec_headers.get_header
    record_id, url = header("WARC-Record-ID"), mended(url)[0]
    content_type = (http_header("Content-Type") if http else record.content_type) or "text/html"
    media = content_type.partition(";")[0].strip().lower()
    if kind == "revisit":
        return broken("no_text", "is only noted as unchanged")
    if http and not http.get_statuscode().startswith("2"):
        return broken("http_error", f"answered {http.get_statuscode()[:20]}")
    if media not in ("text/html", "application/xhtml+xml", "text/plain"):
        return broken("no_text", f"is {media}")
    sent = _unchunked(record.raw_stream.read(LARGEST_RECORD + 1), http_header("Transfer-Encoding"))
    if not (unpacked := _unpacked(sent, http_header("Content-Encoding"))):
        return broken("truncated", "was stored with a damaged body")
    (body, is_whole), known = unpacked, {"url": url, "date": header("WARC-Date"), "captured": header("WARC-Date")}
    if cause := header("WARC-Truncated") or (not is_whole and "unspecified"):
        known["truncated"] = cause
    if media != "text/plain" or len(body) > LARGEST_RECORD:
        page = page_record(number, body, content_type, record_id, known)
    else:
        text = decoded_page(body, content_type)
        page = Record(number, text, record_id, known, text.count("\ufffd"))
    return _without_last_syllable(page) if cause and isinstance(page, Record) else page


def _without_last_syllable(page: Record) -> Record:
    """If the crawler may have stopped inside it."""
    if not (last := _CUT_SYLLABLE.search(page.text, len(page.text) - 20)):
        return page
    end = last.start()
    before = [cut for cut in page.cuts if cut.start <= end]
    after = [replace(cut, start=end) for cut in page.cuts if cut.start > end]
    return replace(page, text=page.text[:end], cuts=[*before, Cut("boilerplate", end, last[0], len(last[0])), *after])


def _unchunked(data: bytes, encoding: str) -> bytes:
    from warcio.bufferedreaders import ChunkedDataReader

    if "chunked" not in encoding or len(data) > LARGEST_RECORD:
        return data
    return bytes(ChunkedDataReader(io.BytesIO(data)).read())


def _unpacked(data: bytes, encoding: str) -> tuple[bytes, bool] | None:
    """The body and whether it ends properly, or None if it is damaged. Some crawlers store it unpacked."""
    import brotli

    packed = _BY_MAGIC.get(data[:2])
    try:
        if packed or encoding == "deflate":
            unpacker: Any = packed() if packed else zlib.decompressobj(15 if data[:1] == b"\x78" else -15)
            return unpacker.decompress(data, LARGEST_RECORD + 1), unpacker.eof
        if encoding == "br" and not data.lstrip().startswith(b"<"):
            unpacker = brotli.Decompressor()
            return unpacker.process(data, output_buffer_limit=LARGEST_RECORD + 1), unpacker.is_finished()
    except (brotli.error, *DAMAGE):
        return None if packed else (data, True)
    return data, True


class _Limited(io.RawIOBase):
    """warcio reads a header line of any length, so between records it gets only so many bytes."""

    def __init__(self, stream: Any) -> None:
        self._read = stream.read1
        self.allowance = float(_LONGEST_HEADERS)

    def read(self, size: int = -1) -> bytes:
        try:
            data = bytes(self._read(size))
        except DAMAGE as error:  # warcio would take an EOFError for the archive's proper end
            raise ValueError from error
        self.allowance -= len(data)
        if self.allowance < 0:
            raise ValueError
        return data


class Ending(NamedTuple):
    """Of the last record that was read."""

    number: int
    kind: str | None
    error: Exception | None


def read_warc(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    return warc_records(stream)


def warc_records(stream: Any, number: int = 1) -> Generator[Record | Broken, None, Ending]:
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    limited = _Limited(stream)
    archive = WARCIterator(limited, no_record_parse=True)
    archive.INC_RECORD = ""  # its warning of a wrong length, which it copes with
    page: Record | Broken | None = None  # held until the next record starts, since its checksum lies between them
    kind = None
    while True:
        try:
            limited.allowance = _LONGEST_HEADERS
            record = next(archive, None)
            if page:
                yield page
            if record is None:
                return Ending(number - 1, kind, None)
            page, kind = None, record.rec_type
            page = _page(number, record, archive.loader, limited)
            number += 1
        except (ArchiveLoadFailed, AttributeError, ValueError, *DAMAGE) as error:
            if number == 1 and isinstance(error, ArchiveLoadFailed):
                raise UnreadableError("not a WARC file") from error
            if page and isinstance(error.__cause__, gzip.BadGzipFile) and "gzipped" not in str(error.__cause__):
                number = page.line
            elif page:
                yield page
            # A crawl that was stopped leaves such a file, and no better copy exists.
            yield Broken(number, "truncated", "the archive is cut off or damaged here; the rest of it was not read")
            return Ending(number, kind, error)


def _page(number: int, record: Any, loader: Any, limited: _Limited) -> Record | Broken | None:
    """Reads the record to its end."""
    kind, url = (record.rec_type or "").strip().lower(), record.rec_headers.get_header("WARC-Target-URI") or ""
    is_page = kind in _PAGES and not url.lower().startswith(("metadata:", "dns:", "urn:"))
    # warcio by itself knows the type and the scheme in lower case only.
    http = loader.load_http_headers(kind, url.lower(), record.raw_stream, record.length) if is_page else None
    limited.allowance = float("inf")
    page = _capture(number, kind, url, record, http) if is_page else None
    while record.raw_stream.read(1 << 20):
        pass
    if getattr(record.raw_stream, "limit", True):
        raise ValueError("the archive ends inside this record")
    return page
