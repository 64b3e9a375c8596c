"""Passages of the public data with their names, which tsheg ships as offsets, with no text.

A passage is found again by its content, so the list holds for any copy of the data, however its markup was removed.
The names are model-labelled, by the guide in the manual's Methods, and no Tibetan speaker has checked them.
"""

import csv
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, LabelledSpan
from tsheg.layers.entities import ENTITIES
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import from_strings

FOLDER = Path(__file__).with_name("data")
NAMES = FOLDER / "names.tsv"
_OPENING = 6  # atoms
_AFFIXED = "+"  # after a name's last atom, if the name ends before that syllable's affix
_AT_ONCE = 5_000_000  # code points


class Passage(NamedTuple):
    """Its offsets count atoms: syllables, numbers, foreign words and signs."""

    profile: str
    opening: int  # a hash of its first atoms
    length: int
    checksum: int  # of all its atoms
    names: str  # such as "3-4+:PLACE 9-12:PERSON"


def read_passages(path: Path) -> list[Passage]:
    with path.open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", restval=""))
    return [
        Passage(row["profile"], int(row["opening"], 16), int(row["length"]), int(row["checksum"], 16), row["names"])
        for row in rows
    ]


def write_passages(path: Path, documents: Iterable[GoldDocument]) -> None:
    lines = ["\t".join(Passage._fields)]
    for document in documents:
        atoms = atoms_of(from_strings([document.text]))
        if len(atoms.key) >= _OPENING:
            names = " ".join(_in_atoms(name, atoms) for name in document.spans.get(ENTITIES.column, ()))
            opening, checksum = _openings(atoms.key)[0], zlib.crc32(atoms.key.data)
            lines.append(f"{document.profile}\t{opening:08x}\t{len(atoms.key)}\t{checksum:08x}\t{names}".rstrip())
    path.write_text("\n".join(lines) + "\n", "utf-8")


def _in_atoms(name: LabelledSpan, atoms: Atoms) -> str:
    first, last = np.searchsorted(atoms.end, name.start, "right"), np.searchsorted(atoms.start, name.end) - 1
    return f"{first}-{last}{_AFFIXED * bool(atoms.cut[last] > 0 and name.end < atoms.body_end[last])}:{name.label}"


def _openings(keys: Array) -> Array:
    """For each atom, a hash of it and of the next few."""
    hashes = np.zeros(max(len(keys) - _OPENING + 1, 0), np.uint32)
    for offset in range(_OPENING):
        hashes = hashes * np.uint32(0x9E3779B1) + keys[offset : offset + len(hashes)].astype(np.uint32)
    return hashes


def find_passages(passages: Sequence[Passage], texts: Iterable[str]) -> list[GoldDocument]:
    """Those that the texts hold, in the order of `passages`, with their names."""
    by_opening = defaultdict(list)
    for number, passage in enumerate(passages):
        by_opening[passage.opening].append(number)
    found: dict[int, GoldDocument] = {}
    for text in _joined(texts):
        atoms = atoms_of(from_strings([text]))
        openings = _openings(atoms.key)
        for first in np.flatnonzero(np.isin(openings, list(by_opening))).tolist():
            for number in by_opening[int(openings[first])]:
                passage = passages[number]
                keys = atoms.key[first : first + passage.length]
                if number not in found and zlib.crc32(keys.data) == passage.checksum:
                    found[number] = _document(passage, text, atoms, first)
    return [found[number] for number in sorted(found)]


def _joined(texts: Iterable[str]) -> Iterator[str]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text)) >= _AT_ONCE:
            yield "\n\n".join(batch)
            batch, size = [], 0
    yield "\n\n".join(batch)


def _document(passage: Passage, text: str, atoms: Atoms, first: int) -> GoldDocument:
    origin, names = int(atoms.start[first]), []
    for name in passage.names.split():
        span, label = name.split(":")
        start, last = (first + int(edge) for edge in span.removesuffix(_AFFIXED).split("-"))
        end = atoms.cut[last] if span.endswith(_AFFIXED) else atoms.body_end[last]
        names.append(LabelledSpan(int(atoms.start[start]) - origin, int(end) - origin, label))
    text = text[origin : atoms.end[first + passage.length - 1]]
    return GoldDocument(f"{passage.checksum:08x}", text, profile=passage.profile, spans={ENTITIES.column: names})
