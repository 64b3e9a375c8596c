"""Two text files whose lines are each other's translations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from posixpath import basename
from typing import IO

from tsheg.errors import InputError
from tsheg_pipelines.read.fields import LANGUAGE_FIELD
from tsheg_pipelines.read.formats import read_stream
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.lines import lines_of
from tsheg_pipelines.read.records import FILE_REASONS, TOO_LARGE, Broken, Record, Records, decoded, mended
from tsheg_pipelines.read.streams import DECOMPRESSORS
from tsheg_schemas.settings import InputSettings

_TIBETAN = re.compile("[ཀ-ཬ]")
_LINES_TO_JUDGE_BY = 200
_END = "\ufdd2"  # a noncharacter


def tibetan_first(files: Sequence[InputFile]) -> list[InputFile]:
    """By their first lines. Where neither has Tibetan letters, as with Wylie, they stay as they were given."""

    def tibetan_lines(file: InputFile) -> int:
        lines = islice(_lines(file, InputSettings()), _LINES_TO_JUDGE_BY)
        return sum(bool(_TIBETAN.search(line.text)) for line in lines)

    return sorted(files, key=tibetan_lines, reverse=True)


def aligned_records(tibetan: InputFile, other: InputFile, settings: InputSettings) -> Records:
    """Blank lines at a file's end do not count against its length."""
    language = _language(other, tibetan)
    lengths, written = [0, 0], [0, 0]  # of each file: all its lines, and those up to the last that is not blank
    for sides in zip_longest(_lines(tibetan, settings), _lines(other, settings.model_copy(update={"wylie": False}))):
        for at, side in enumerate(sides):
            lengths[at] += side is not None
            written[at] = side.line if side and side.text else written[at]
        line, translation = sides
        if line and translation and (line.text or translation.text):
            yield _pair(line, translation, language)
    if lengths[0] != lengths[1] and written[0] != written[1]:
        raise InputError(
            f"{tibetan.source} has {lengths[0]:,} lines and {other.source} has {lengths[1]:,}. "
            "Aligned files need the same number."
        )


def _pair(line: Record | Broken, translation: Record | Broken, language: str) -> Record | Broken:
    if isinstance(line, Broken):
        return line
    if isinstance(translation, Broken):
        return Broken(line.line, translation.reason, f"its translation: {translation.detail}", line.text)
    if not line.text:
        return Broken(line.line, "no_text", "only its translation has text", translation.text)
    return replace(line, translation=translation.text or None, fields={LANGUAGE_FIELD: language})


def _language(file: InputFile, tibetan: InputFile) -> str:
    """The code by which its name differs from the Tibetan file's, as train.en does from train.bo."""
    parts, shared = (re.split(r"[._-]", basename(each.source).lower()) for each in (file, tibetan))
    codes = (part for part in reversed(parts) if re.fullmatch("[a-z]{2,3}", part) and part not in shared)
    return next((code for code in codes if code != "txt" and f".{code}" not in DECOMPRESSORS), "und")


def _lines(file: InputFile, settings: InputSettings) -> Iterator[Record | Broken]:
    """Damage is an error, since the two files could no longer be checked against each other."""
    with file.opened() as stream:
        for line in read_stream(stream, file.source, settings, _every_line):
            if isinstance(line, Broken) and line.reason in FILE_REASONS:
                raise InputError(f"{file.source}, line {line.line}: {line.detail}.")
            yield line


def _every_line(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    """Only a line feed ends a line, as for `wc -l`, unless the file starts with none."""
    chunks, number = decoded(stream), 0
    head = next(chunks, "")
    for_return = "\r" if "\r" in head[:-1] and "\n" not in head else " "
    for line in lines_of(chunk.replace("\r", for_return) for chunk in chain([head], chunks, [_END])):
        yield from (Record(blank, "") for blank in range(number + 1, line.number))
        number, text = line.number, line.text if line.ended else line.text.removesuffix(_END)
        if line.too_large:
            yield Broken(number, "too_large", TOO_LARGE, text)
        elif text:
            text, replaced = mended(text.strip())
            yield Record(number, text, replaced_characters=replaced)
