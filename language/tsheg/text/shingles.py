"""Keys for runs of syllables, by which texts are compared whatever their punctuation and spacing."""

from collections.abc import Iterable

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import SYLLABLE, Atoms, atoms_of
from tsheg.text.codepoints import from_strings

QUOTATION = 8  # syllables; texts that share so long a run are taken to overlap
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def shingles(atoms: Atoms, length: int = QUOTATION) -> tuple[Array, Array]:
    """A key for each run of `length` syllables. Text `i` has keys `bounds[i]` to `bounds[i + 1]`."""
    return _shingles(atoms.key, atoms.kind, atoms.bounds, length)


def distinct_shingles(texts: Iterable[str]) -> Array:
    return np.unique(shingles(atoms_of(from_strings(texts)))[0])


@kernel
def count_shared(keys: Array, bounds: Array, known: Array) -> Array:
    """For each text, how many of its keys are in the sorted array `known`."""
    counts = np.zeros(len(bounds) - 1, np.int32)
    for text in range(len(counts)):
        for key in keys[bounds[text] : bounds[text + 1]]:
            at = np.searchsorted(known, key)
            counts[text] += at < len(known) and known[at] == key
    return counts


@kernel
def _shingles(keys: Array, kinds: Array, atom_bounds: Array, length: int) -> tuple[Array, Array]:
    out, bounds = np.empty(len(keys), np.uint64), np.zeros(len(atom_bounds), np.int64)
    syllables, oldest = np.empty(len(keys), np.uint64), np.uint64(1)
    for _ in range(length):
        oldest *= _MULTIPLIER
    count = 0
    for text in range(len(atom_bounds) - 1):
        seen, key = 0, np.uint64(0)
        for atom in range(atom_bounds[text], atom_bounds[text + 1]):
            if kinds[atom] == SYLLABLE:
                syllables[seen] = keys[atom]
                key = key * _MULTIPLIER + syllables[seen]
                if seen >= length:
                    key -= syllables[seen - length] * oldest
                seen += 1
                if seen >= length:
                    out[count] = key
                    count += 1
        bounds[text + 1] = count
    return out[:count], bounds
