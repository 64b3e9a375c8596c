"""A user's test sets, and the documents that overlap them, however those were cut into words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.errors import InputError
from tsheg.text.atoms import SYLLABLE, Atoms, atoms_of
from tsheg.text.characters import ATTACHED, MARK, class_of
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import syllable_key
from tsheg.text.reading import reading_of
from tsheg_pipelines.read.discover import discover
from tsheg_pipelines.read.formats import read_file
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.records import Broken, Record
from tsheg_schemas.settings import InputSettings

_TIBETAN = re.compile("[ཀ-ཬ]")
_ACHUNG, _NGA, _MA, _RA, _SA, _I, _U, _O, _REVERSED_I = map(ord, "འངམརས\u0f72\u0f74\u0f7c\u0f80")
_EMPHASIS = (0x0F35, 0x0F37)


class HeldOut(NamedTuple):
    source: str
    line: int
    text: str
    is_file: bool  # so its lines are the file's


def read_held_out(names: Sequence[str], settings: InputSettings) -> list[HeldOut]:
    """Anything that cannot be read is an error, because passing over it would let that text through."""
    if not names:
        return []
    found, items = discover(names), []
    if found.skipped:
        raise InputError(
            f"{found.skipped[0]}: not a kind of file that tsheg reads. Save the test set as .txt or .jsonl."
        )
    for file in found.files:
        records = _records(file, settings.text_field, wylie=False)
        if settings.wylie and not any(_TIBETAN.search(record.text) for record in records):
            records = _records(file, settings.text_field, wylie=True)
        is_file = ".txt" in file.path.name.lower()
        for record in records:
            if isinstance(record, Broken):
                raise InputError(f"{file.source}, line {record.line}: {record.detail}.")
            items.append(HeldOut(file.source, record.line, record.text, is_file))
    return items


def _records(file: InputFile, text_field: str, wylie: bool) -> list[Record | Broken]:
    """A test set may name its text as the corpus does, or hold only its tokens."""
    errors = []
    for field in dict.fromkeys(["text", text_field, "tokens"]):
        try:
            return list(read_file(file.path, InputSettings(text_field=field, wylie=wylie), file.source))
        except InputError as error:
            errors.append(error)
    raise errors[0]


@inner_kernel
def _host_end(codes: Array, start: int, end: int) -> int:
    """Any final ས, ར or འ goes, an affix or not: tokenizers disagree, and some give a host its འ back."""
    while end > start:
        last = codes[end - 1]
        if last in (_SA, _RA, _ACHUNG) or last in _EMPHASIS or class_of(last) == ATTACHED:
            end -= 1
        elif end - start > 1 and codes[end - 2] == _ACHUNG and last in (_I, _U, _O, _REVERSED_I, _NGA, _MA):
            end -= 2
        else:
            break
    return end


@kernel
def host_keys(codes: Array, atoms: Atoms) -> tuple[Array, Array, Array]:
    """A key for each syllable that is more than an affix, the bounds of each text's keys, and where each stands."""
    keys, places = np.empty(len(atoms.key), np.uint64), np.empty(len(atoms.key), np.int32)
    bounds, count = np.zeros_like(atoms.bounds), 0
    for text in range(len(bounds) - 1):
        for atom in range(atoms.bounds[text], atoms.bounds[text + 1]):
            if atoms.kind[atom] == SYLLABLE:
                start = atoms.start[atom] + (class_of(codes[atoms.start[atom]]) > MARK)  # an honorific
                end = _host_end(codes, start, atoms.body_end[atom])
                if end > start:
                    keys[count], places[count] = syllable_key(codes, start, end), start
                    count += 1
        bounds[text + 1] = count
    return keys[:count], bounds, places[:count]


# A document overlaps if it shares LONGEST syllables in a row with a test item, or all of a shorter item, paragraph
# or line. Fewer than SHORTEST are a set phrase that any text may hold.
SHORTEST, LONGEST = 6, 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def passages(items: Sequence[HeldOut]) -> pa.Table:
    """Sorted keys, with their origins: of each run that counts, and, one greater, of its first SHORTEST syllables."""
    pieces = [piece for split in (_lines, _paragraphs, _whole) for item in items for piece in split(item)]
    texts = reading_of(from_strings(piece.text for piece in pieces)).texts
    syllables, bounds, places = host_keys(texts.codes, atoms_of(texts))
    keys, starts = _passages(syllables, bounds)
    keys, firsts = np.unique(keys, return_index=True)
    starts = starts[firsts]
    owners, breaks = np.searchsorted(bounds, starts, "right") - 1, np.flatnonzero(texts.codes == ord("\n"))
    below = np.searchsorted(breaks, places[starts]) - np.searchsorted(breaks, texts.bounds[owners])
    lines = np.array([(piece.line, piece.is_file) for piece in pieces], np.int64).reshape(-1, 2)[owners]
    sources = pa.array([piece.source for piece in pieces], pa.string()).dictionary_encode()
    return pa.table({"key": keys, "source": sources.take(owners), "line": lines[:, 0] + lines[:, 1] * below})


def overlaps(codes: Array, atoms: Atoms, known: pa.Table) -> dict[int, str]:
    """The test file and line that each text overlaps, by row."""
    syllables, bounds, _ = host_keys(codes, atoms)
    found = _overlapping(syllables, bounds, known["key"].to_numpy())
    rows = np.flatnonzero(found >= 0)
    origins = known.take(found[rows]).to_pylist()
    return {
        row: f"it overlaps {item['source']}, line {item['line']}"
        for row, item in zip(rows.tolist(), origins, strict=True)
    }


def _lines(item: HeldOut) -> Iterator[HeldOut]:
    for below, line in enumerate(item.text.split("\n")):
        yield item._replace(line=item.line + below * item.is_file, text=line)


def _paragraphs(item: HeldOut) -> Iterator[HeldOut]:
    """A file with a token on each line has its sentences so."""
    for is_text, group in groupby(_lines(item), lambda line: bool(line.text.strip())):
        if is_text and len(lines := list(group)) > 1:
            yield lines[0]._replace(text="\n".join(line.text for line in lines))


def _whole(item: HeldOut) -> Iterator[HeldOut]:
    if "\n" in item.text:
        yield item


@kernel
def _passages(syllables: Array, bounds: Array) -> tuple[Array, Array]:
    """The keys, and the syllable at which each one's run starts."""
    keys, starts, count = np.empty(2 * len(syllables), np.uint64), np.empty(2 * len(syllables), np.int64), 0
    for text in range(len(bounds) - 1):
        length = min(bounds[text + 1] - bounds[text], LONGEST)
        for start in range(bounds[text], bounds[text + 1] - length + 1 if length >= SHORTEST else 0):
            key = np.uint64(0)
            for at in range(length):
                key = (key + syllables[start + at]) * _MULTIPLIER
                if at + 1 == SHORTEST:
                    keys[count] = key + np.uint64(1)
            keys[count + 1], starts[count], starts[count + 1] = key, start, start
            count += 2
    return keys[:count], starts[:count]


@kernel
def _place(known: Array, key: np.uint64) -> int:
    at = np.searchsorted(known, key)
    return int(at) if at < len(known) and known[at] == key else -1


@kernel
def _overlapping(syllables: Array, bounds: Array, known: Array) -> Array:
    """For each text, the place in `known` of the first run that it has, or -1."""
    found = np.full(len(bounds) - 1, -1)
    for text in range(len(found)):
        for start in range(bounds[text], bounds[text + 1]):
            key = np.uint64(0)
            for at in range(min(LONGEST, bounds[text + 1] - start)):
                key = (key + syllables[start + at]) * _MULTIPLIER
                if at + 1 == SHORTEST and _place(known, key + np.uint64(1)) < 0:
                    break
                if at + 1 >= SHORTEST and found[text] < 0:
                    found[text] = _place(known, key)
            if found[text] >= 0:
                break
    return found
