"""The files in a ZIP or tar archive, one at a time. Nothing is unpacked under its own name, and no link is followed."""

import bz2
import copy
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from tsheg_pipelines.read.records import UnreadableError
from tsheg_pipelines.read.streams import expanded, seekable

Members = Iterator[tuple[str, Callable[[], IO[bytes]]]]  # each one's name, and how to open it
_UTF8_NAME, _PASSWORD = 0x800, 0x1
_ZIP_ERRORS = (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, IndexError, OverflowError, struct.error)


@contextmanager
def opened_zip(stream: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with seekable(stream) as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS as error:
            raise UnreadableError(f"truncated, damaged or of another kind ({error}). Copy it again") from error
        with archive:
            yield archive


def member_name(member: zipfile.ZipInfo) -> str:
    """A name that is not marked as UTF-8 may still be: macOS and Linux do not say so. Chinese Windows writes GBK."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME and not name.isascii():
        is_western = all(each.isascii() or "À" <= each <= "ÿ" for each in name)  # as the format's own code page reads
        for encoding in ["utf-8"] if is_western else ["utf-8", "gb18030"]:
            with suppress(UnicodeError):
                name = name.encode("cp437").decode(encoding)
                break
    return name.replace("\\", "/")


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, outer: IO[bytes]) -> IO[bytes]:
    if member.flag_bits & _PASSWORD:
        raise UnreadableError("it is encrypted. Unpack the archive with its password", "encrypted")
    try:
        if member.compress_type != zipfile.ZIP_BZIP2:
            return expanded(archive.open(member), outer)
        packed = copy.copy(member)  # zipfile would expand it without limit, in one step
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC
        return expanded(bz2.open(archive.open(packed)), outer)
    except _ZIP_ERRORS as error:
        raise UnreadableError(f"it cannot be unpacked ({error}). Pack the archive again") from error


def zip_members(stream: IO[bytes]) -> Members:
    with opened_zip(stream) as archive:
        for member in archive.infolist():
            if not (name := member_name(member)).endswith("/") and member.external_attr >> 28 != 0xA:  # a link
                yield name, partial(open_member, archive, member, stream)


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the archive's proper end, which is a block of zeros."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        after_zeros, archive.after_zeros = getattr(archive, "after_zeros", False), False
        try:
            return super().fromtarfile(archive)
        except (tarfile.HeaderError, ValueError, IndexError, RecursionError) as error:
            archive.after_zeros = type(error).__name__ == "EOFHeaderError"
            if archive.after_zeros or (after_zeros and type(error).__name__ == "EmptyHeaderError"):
                raise
            raise EOFError("a header is cut off or wrong") from error


def tar_members(stream: IO[bytes]) -> Members:
    """Archives that were joined are read to the end of the last."""
    options: Any = {"tarinfo": _StrictHeader, "errors": "backslashreplace", "ignore_zeros": True}
    with tarfile.open(fileobj=stream, mode="r|", **options) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if member.isfile():
                yield member.name.removeprefix("./"), partial(expanded, archive.extractfile(member), stream)
