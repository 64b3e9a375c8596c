"""Pages that repeat their own body. Scripture and songs repeat themselves by design, and are left whole."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import PARAGRAPH, Atoms
from tsheg.text.characters import IDEOGRAPH
from tsheg.text.codepoints import Texts, slices
from tsheg.text.shingles import QUOTATION, shingles
from tsheg.text.units import unit_bounds
from tsheg_pipelines.clean.cuts import Edits, passage
from tsheg_pipelines.dedup.figures import with_figures

_SHORTEST_COPY = 24  # syllables in a row
_LONGEST_SCRIPTURE = 20_000  # syllables; a longer Classical text is no web page
_BODY = 0.6  # the share of a modern web page's own text that must come again
_WHOLE_BODY = 0.9  # the same for all other text, and for verse
_LONGEST_VERSE, _LONGEST_SUNG_LINE = 11, 24  # syllables between shads, and in a line of its own


class _Copy(NamedTuple):
    start: int
    end: int
    is_verse: bool
    is_song: bool  # verse that is set out in lines


def repeats_in(texts: Texts, atoms: Atoms, is_modern: Array, is_web_page: Array, wanted: Array) -> Edits:
    """For each text that repeats its body, the one stretch of whole shad units that holds the copies."""
    words = with_figures(texts.codes, atoms)  # rows of a table that differ in their figures are no copies
    keys, bounds = shingles(words)
    sizes = np.diff(bounds)
    rows = np.flatnonzero(
        wanted & (is_modern | (is_web_page & (sizes < _LONGEST_SCRIPTURE))) & (sizes > _SHORTEST_COPY)
    )
    shares = _copied_shares(keys, bounds, rows, is_modern)
    repeats = shares >= np.where((is_modern & is_web_page)[rows], _BODY, _WHOLE_BODY)
    edits = {}
    for row, share in zip(rows[repeats].tolist(), shares[repeats], strict=True):
        copied = _copied(keys[bounds[row] : bounds[row + 1]])[0]
        copy = _copy_of_the_body(texts, atoms, row, copied)
        if copy and (share >= _WHOLE_BODY or not copy.is_verse) and (is_web_page[row] or not copy.is_song):
            text = slices(texts.codes, texts.bounds[[row]], texts.bounds[[row + 1]])[0].as_py()
            edits[row] = [passage(text, copy.start, copy.end, "repeat")]
    return edits


@kernel
def _copied(keys: Array) -> tuple[Array, int, int]:
    """Which syllables lie in a long copy of earlier text; how many others are so copied; and the longest copy."""
    size = 1
    while size < 2 * len(keys):
        size *= 2
    firsts, copied = np.full(size, -1, np.int32), np.zeros(len(keys) + QUOTATION - 1, np.bool_)
    source = np.zeros_like(copied)
    longest = at = 0
    while at < len(keys):
        slot = np.int64(keys[at] * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(33)) & (size - 1)
        while firsts[slot] >= 0 and keys[firsts[slot]] != keys[at]:
            slot = (slot + 1) & (size - 1)
        earlier, run = firsts[slot], 0
        if earlier < 0:
            firsts[slot] = at
        else:
            while at + run < len(keys) and keys[earlier + run] == keys[at + run]:
                run += 1
        length = run + QUOTATION - 1
        # A short period is a chant or a rule, not a body.
        if length >= _SHORTEST_COPY and at - earlier >= _SHORTEST_COPY:
            copied[at : at + length] = source[earlier : earlier + length] = True
            longest = max(longest, length)
        at += max(run, 1)
    return copied, int(np.count_nonzero(source & ~copied)), longest


@kernel
def _copied_shares(keys: Array, bounds: Array, rows: Array, is_modern: Array) -> Array:
    """How much of each text's own words comes again. Scripture has many formulas, so there only one copy counts."""
    shares = np.empty(len(rows))
    for number, row in enumerate(rows):
        copied, sources, longest = _copied(keys[bounds[row] : bounds[row + 1]])
        shares[number] = (sources if is_modern[row] else longest) / (len(copied) - copied.sum())
    return shares


def _copy_of_the_body(texts: Texts, atoms: Atoms, row: int, copied: Array) -> _Copy | None:
    """Shorter copies are quotations, and one that comes back again after new words is a refrain."""
    first, limit = atoms.bounds[row : row + 2]
    page = Atoms(np.array([0, limit - first]), *(column[first:limit] for column in atoms[1:]))
    units, is_word = unit_bounds(texts.codes, page), page.kind <= IDEOGRAPH
    is_new = np.zeros(len(is_word), bool)
    is_new[is_word] = ~copied
    words = np.add.reduceat(is_word, units[:-1], dtype=np.int64)
    is_copy = (words > 0) & ~np.logical_or.reduceat(is_new, units[:-1])
    # A unit of only signs goes where the units on both sides of it go.
    numbers = np.arange(len(words))
    before = np.maximum.accumulate(numbers * (words > 0))
    after = np.minimum.accumulate(np.where(words > 0, numbers, len(words))[::-1])[::-1]
    edges = np.flatnonzero(np.diff(is_copy[before] & np.append(is_copy, False)[after], prepend=False, append=False))
    bodies = [slice(*run) for run in edges.reshape(-1, 2) if 2 * words[slice(*run)].sum() >= is_new.sum()]
    if len(bodies) != 1 or _is_a_prayer(words[bodies[0]], is_new.sum()):
        return None
    (body,), opens_line = bodies, page.gap[units[:-1]] == PARAGRAPH
    is_sung = (opens_line & np.append(opens_line[1:], True) & (words <= _LONGEST_SUNG_LINE))[body]
    is_verse = is_sung | (words[body] <= _LONGEST_VERSE)
    starts = np.append(page.start[units[:-1]], texts.bounds[row + 1]) - texts.bounds[row]
    return _Copy(int(starts[body.start]), int(starts[body.stop]), is_verse.mean() > 0.75, is_sung.mean() > 0.75)


def _is_a_prayer(lines: Array, first_time: int) -> bool:
    """It is in metre, and said three times or more. `lines` gives the syllables in each line of the copies."""
    in_metre = np.bincount(lines[lines > 0]).max() > 0.75 * np.count_nonzero(lines)
    return bool(in_metre and lines.sum() > 1.5 * first_time)
