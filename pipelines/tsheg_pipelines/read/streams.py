"""What lies between a file and its reader: decompressors, and watching for faults and for growth beyond reason."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from tsheg_pipelines.read.records import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError)
_ZSTD_MAGIC, _WARC_DICTIONARY = b"\x28\xb5\x2f\xfd", b"\x5d\x2a\x4d\x18"
GZIP_MAGIC = b"\x1f\x8b\x08"
_LARGEST_DICTIONARY = 32 << 20
# Real text shrinks at most sixty times, and a record to no less than a byte. A small file does no harm.
_BOMB_RATIO, BOMB_BYTES, _BOMB_RECORDS = 500, 500_000_000, 50_000
_STEP = 1 << 16  # zipfile expands whatever it reads of an LZMA member
_HELD_IN_MEMORY = 32_000_000
_BLOCK = 1 << 22


def open_zstd(stream: Any) -> Any:
    """With any window, as `zstd --long=31` writes, and with the dictionary that a `.warc.zst` may start with."""
    dictionary = None
    if stream.peek(4)[:4] == _WARC_DICTIONARY:
        content = stream.read(min(int.from_bytes(stream.read(8)[4:], "little"), _LARGEST_DICTIONARY))
        if content.startswith(_ZSTD_MAGIC):
            content = zstd.ZstdDecompressor().decompress(content, _LARGEST_DICTIONARY)
        try:
            dictionary = zstd.ZstdDict(content)
        except ValueError as error:
            raise UnreadableError("its compression dictionary is damaged. Copy it again") from error
    return zstd.open(stream, zstd_dict=dictionary, options={zstd.DecompressionParameter.window_log_max: 31})


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": open_zstd,
}


def decompressed(stream: Any, compression: str) -> Any:
    """By its name's suffix, if it has one. A store or a server may have put gzip round any file, whatever its name."""
    if compression and not stream.peek(1):
        raise EOFError("it is empty")
    if compression == ".gz":
        stream, compression = expanded(gzip.open(stream), stream), ""  # noqa: SIM115
    if stream.peek(len(GZIP_MAGIC)).startswith(GZIP_MAGIC):
        stream = expanded(gzip.open(stream), stream)  # noqa: SIM115
    return expanded(DECOMPRESSORS[compression](stream), stream) if compression else stream


def spoils(error: BaseException) -> bool:
    """Whether what was decompressed before the error may be wrong. A cut, or rubbish after the end, spoils nothing."""
    return not isinstance(error, EOFError | tarfile.TarError) and not str(error).startswith(
        ("Not a gzipped file", "Unable to decompress Zstandard data: Unknown frame")
    )


class BombError(Exception):
    pass


class WatchedFile(io.RawIOBase):
    """Libraries hide a failed read, retry it or call it damage. So to them the file ends, and `fault` says why."""

    def __init__(self, file: IO[bytes], is_split: bool = False) -> None:
        """A split gets stricter limits: if every split keeps within those, the whole file keeps within its own."""
        self._file, self._furthest, self._expanded = file, 0, 0
        self._ratio, self._bytes, self._records = (
            (_BOMB_RATIO // 2, 0, 0) if is_split else (_BOMB_RATIO, BOMB_BYTES, _BOMB_RECORDS)
        )
        self.fault: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = 0 if self.fault else self._file.readinto(buffer)  # type: ignore[attr-defined]
        except Exception as error:
            self.fault, size = error, 0
        if size:
            self._furthest = max(self._furthest, self._file.tell() if self.seekable() else self._furthest + size)
        return size

    def expand(self, size: int) -> None:
        """One count serves all that the file holds, however it is nested."""
        self._expanded += size
        if self._expanded > max(self._bytes, self._ratio * self._furthest):
            raise BombError

    def check_records(self, count: int) -> None:
        if self._expanded and count > max(self._records, self._furthest):
            raise BombError


class Expansion(io.RawIOBase):
    """What a decompressor or an archive gives. It counts against the file, and all that precedes damage arrives."""

    def __init__(self, stream: Any, watcher: WatchedFile) -> None:
        self._read, self.watcher = stream.read1, watcher
        self._error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._error:  # a decompressor that is asked again may go on as if nothing were wrong
            raise self._error
        try:
            data = self._read(min(len(buffer), _STEP))
        except Exception as error:
            self._error = error
            raise
        self.watcher.expand(len(data))
        buffer[: len(data)] = data
        return len(data)


class Window(io.RawIOBase):
    """A range of a file's bytes."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._left = file, end - file.seek(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto(memoryview(buffer)[: self._left])  # type: ignore[attr-defined]
        self._left -= size
        return size


def blocks_of(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    left = end - file.seek(start)
    while left > 0 and (block := file.read(min(left, _BLOCK))):
        yield block
        left -= len(block)


def watcher_of(stream: IO[bytes]) -> WatchedFile:
    raw: Any = getattr(stream, "raw", stream)
    return raw if isinstance(raw, WatchedFile) else raw.watcher


def expanded(inner: Any, outer: IO[bytes]) -> IO[bytes]:
    """`inner` is a stream that was unpacked from `outer`."""
    return io.BufferedReader(Expansion(inner, watcher_of(outer)))


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """For formats that are read from their end."""
    if stream.seekable():
        yield stream
        return
    with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        copy.watcher = watcher_of(stream)  # type: ignore[attr-defined]
        yield copy
