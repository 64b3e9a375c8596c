"""Documents that overlap a user's test sets."""

from collections.abc import Iterable

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.shingles import shingles

# A document overlaps if it shares LONGEST syllables in a row with a test item, or all of a shorter item or line.
# Fewer than SHORTEST are a set phrase that any text may hold.
SHORTEST, LONGEST = 6, 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def passages(texts: Iterable[str]) -> Array:
    """Sorted keys: of each run that counts as an overlap, and, one greater, of its first SHORTEST syllables."""
    pieces = [piece for text in texts for piece in dict.fromkeys([text, *text.splitlines()])]
    keys, bounds = shingles(atoms_of(from_strings(pieces)), 1)
    return np.unique(_passages(keys, bounds))


def overlapping(atoms: Atoms, known: Array) -> Array:
    return _overlapping(*shingles(atoms, 1), known)


@kernel
def _passages(syllables: Array, bounds: Array) -> Array:
    keys, count = np.empty(2 * len(syllables), np.uint64), 0
    for text in range(len(bounds) - 1):
        length = min(bounds[text + 1] - bounds[text], LONGEST)
        for start in range(bounds[text], bounds[text + 1] - length + 1 if length >= SHORTEST else 0):
            key = np.uint64(0)
            for at in range(length):
                key = (key + syllables[start + at]) * _MULTIPLIER
                if at + 1 == SHORTEST:
                    keys[count] = key + np.uint64(1)
            keys[count + 1] = key
            count += 2
    return keys[:count]


@kernel
def _holds(known: Array, key: np.uint64) -> bool:
    at = np.searchsorted(known, key)
    return bool(at < len(known) and known[at] == key)


@kernel
def _overlapping(syllables: Array, bounds: Array, known: Array) -> Array:
    found = np.zeros(len(bounds) - 1, np.bool_)
    for text in range(len(found)):
        for start in range(bounds[text], bounds[text + 1]):
            key = np.uint64(0)
            for at in range(min(LONGEST, bounds[text + 1] - start)):
                key = (key + syllables[start + at]) * _MULTIPLIER
                if at + 1 == SHORTEST and not _holds(known, key + np.uint64(1)):
                    break
                found[text] |= at + 1 >= SHORTEST and _holds(known, key)
            if found[text]:
                break
    return found
