"""Which reader and which decompressor a file's name calls for."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import webencodings

from tsheg.errors import InputError
from tsheg_pipelines.inputs.jsonl import read_jsonl
from tsheg_pipelines.inputs.plain import read_plain
from tsheg_pipelines.inputs.records import MARK_UNDECODABLE, Broken, Record
from tsheg_schemas.settings import InputSettings

Reader = Callable[[Iterable[str], str, InputSettings], Iterator[Record | Broken]]

READERS: dict[str, Reader] = {".txt": read_plain, ".jsonl": read_jsonl, ".ndjson": read_jsonl}
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
}
KNOWN_KINDS = f"{', '.join(READERS)}; each also as {', '.join(DECOMPRESSORS)}"
_CHUNK = 1 << 18


def reader_for(path: Path) -> Reader | None:
    inner = Path(path.stem) if path.suffix.lower() in DECOMPRESSORS else path
    return READERS.get(inner.suffix.lower())


def source_name(path: Path) -> str:
    """A path as text. Bytes in it that are not UTF-8 are spelt out."""
    return bytes(path).decode(errors="backslashreplace")


def read_stream(stream: IO[bytes], source: str, reader: Reader, settings: InputSettings) -> Iterator[Record | Broken]:
    chunks, _ = webencodings.iter_decode(iter(lambda: stream.read(_CHUNK), b""), "utf-8", errors=MARK_UNDECODABLE)
    return reader(chunks, source, settings)


def read_file(path: Path, settings: InputSettings) -> Iterator[Record | Broken]:
    """A file of no known kind is read as text."""
    source, decompress = source_name(path), DECOMPRESSORS.get(path.suffix.lower())
    try:
        with path.open("rb") as file:
            if decompress and not file.peek(1):
                raise EOFError("it is empty")
            stream = decompress(file) if decompress else file
            yield from read_stream(stream, source, reader_for(path) or read_plain, settings)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error}). Copy it again"
        raise InputError(f"{source}: {cause}.") from error
