"""Pages that repeat their own body. Scripture and songs repeat themselves by design, and are left whole."""

from collections import Counter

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
_BODY = 0.6  # the share of a page's own text that must come again
_WHOLE_BODY = 0.9  # the same for Classical text and for verse, in one unbroken copy
_LONGEST_VERSE, _LONGEST_SUNG_LINE = 11, 24  # syllables between shads, and in a line of its own
_OPENING = 60  # code points by which two copies are known to be of one passage


def repeats_in(texts: Texts, atoms: Atoms, is_modern: Array, wanted: Array) -> Edits:
    """For each text that repeats its body, the stretches to cut: whole shad units, of which each is a copy."""
    words = with_figures(texts.codes, atoms)  # rows of a table that differ in their figures are no copies
    keys, bounds = shingles(words)
    sizes = np.diff(bounds)
    candidates = np.flatnonzero(wanted & (is_modern | (sizes < _LONGEST_SCRIPTURE)) & (sizes > _SHORTEST_COPY))
    edits = {}
    for text in candidates[_repeats_itself(keys, bounds, candidates, is_modern)].tolist():
        copied, _, longest = _copies(keys[bounds[text] : bounds[text + 1]])
        spans, is_verse = _units_to_cut(texts, atoms, text, copied)
        whole = slices(texts.codes, texts.bounds[[text]], texts.bounds[[text + 1]])[0].as_py()
        if is_verse and (len(spans) > 1 or longest < _WHOLE_BODY * np.count_nonzero(~copied)):
            continue
        if spans := _but_refrains(whole, spans):
            edits[text] = [passage(whole, start, end, "repeat") for start, end in spans]
    return edits


def _but_refrains(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A passage that comes back more than once, with new words before it each time, is the writer's own."""
    openings = [text[start : min(end, start + _OPENING)].strip() for start, end in spans]
    returns = Counter(openings)
    return [span for span, opening in zip(spans, openings, strict=True) if returns[opening] == 1]


@kernel
def _copies(keys: Array) -> tuple[Array, int, int]:
    """Which syllables lie in a long copy of earlier text; how many others are so copied; and the longest copy."""
    size = 1
    while size < 2 * len(keys):
        size *= 2
    firsts = np.full(size, -1, np.int32)
    copied, source = np.zeros(len(keys) + QUOTATION - 1, np.bool_), np.zeros(len(keys) + QUOTATION - 1, np.bool_)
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
def _repeats_itself(keys: Array, bounds: Array, texts: Array, is_modern: Array) -> Array:
    verdicts = np.empty(len(texts), np.bool_)
    for number, text in enumerate(texts):
        copied, sources, longest = _copies(keys[bounds[text] : bounds[text + 1]])
        own = len(copied) - copied.sum()
        verdicts[number] = sources >= _BODY * own if is_modern[text] else longest >= _WHOLE_BODY * own
    return verdicts


def _units_to_cut(texts: Texts, atoms: Atoms, text: int, copied: Array) -> tuple[list[tuple[int, int]], bool]:
    """The stretches of whole shad units that are copies, and whether they are verse."""
    first, limit = atoms.bounds[text : text + 2]
    own = Atoms(np.array([0, limit - first]), *(column[first:limit] for column in atoms[1:]))
    units, is_word = unit_bounds(texts.codes, own), own.kind <= IDEOGRAPH
    original = np.zeros(len(is_word), bool)
    original[is_word] = ~copied
    words = np.add.reduceat(is_word, units[:-1], dtype=np.int64)
    has_words = words > 0
    cut = has_words & ~np.logical_or.reduceat(original, units[:-1])
    # A unit of only signs goes where the units on both sides of it go.
    before = np.maximum.accumulate(np.arange(len(cut)) * has_words)
    after = np.minimum.accumulate(np.where(has_words, np.arange(len(cut)), len(cut))[::-1])[::-1]
    edges = np.flatnonzero(np.diff(cut[before] & np.append(cut, False)[after], prepend=False, append=False))
    starts = np.append(own.start[units[:-1]], texts.bounds[text + 1]) - texts.bounds[text]
    opens_line = own.gap[units[:-1]] == PARAGRAPH
    is_line = opens_line & np.append(opens_line[1:], True)
    is_short = words <= np.where(is_line, _LONGEST_SUNG_LINE, _LONGEST_VERSE)
    is_verse = bool(4 * np.count_nonzero(cut & is_short) > 3 * np.count_nonzero(cut))
    return [(start, end) for start, end in starts[edges].reshape(-1, 2).tolist()], is_verse
