"""Shad units as the network reads them: a row for each atom that it needs, and an empty row between units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.learners.chain import Items
from tsheg.segmenter.features import ALONE, BEGINS, ENDS, INSIDE, KEY, STEM
from tsheg.text.keys import join

EMPTY, UNKNOWN, HIDDEN, FIRST_ID = range(4)
SYLLABLE_ID, STEM_ID, PAIR_BEFORE, PAIR_AFTER = range(4)
MASK_SHIFT = 46
FLAGS = MASK_SHIFT + 3
EPSILON = 1e-5  # in the norm of a row


class Vocabulary(NamedTuple):
    syllables: Array  # sorted keys
    pairs: Array


class Rows(NamedTuple):
    ids: Array  # int32 [row, 4]
    flags: Array  # int64: the segmenter's dictionary matches, and its mask
    of_atom: Array  # each wanted atom's row


def rows_of(items: Items, vocabulary: Vocabulary, wanted: Array | None = None, reach: int = 0) -> Rows:
    """The rows of the `wanted` atoms, or of all, and of those within `reach` of them. `items` are the segmenter's."""
    return rows_near(items, vocabulary, np.ones(len(items.mask), bool) if wanted is None else wanted, reach)


def commonest(keys: Sequence[Array], fewest: int, most: int) -> Array:
    """Sorted, and never empty."""
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return np.sort(found[order[: max(1, (counts[order] >= fewest).sum())]])


@inner_kernel
def _pair_key(columns: Array, atom: int) -> int:
    return max(1, join(columns[atom, KEY], columns[atom + 1, STEM]) & 0xFFFFFFFF)


@kernel
def pair_keys(items: Items) -> Array:
    """The key of each atom with the next one's stem; 0 at the end of a unit."""
    pairs = np.zeros(len(items.mask), np.uint32)
    for unit in range(len(items.starts)):
        for atom in range(items.starts[unit], items.ends[unit] - 1):
            pairs[atom] = _pair_key(items.columns, atom)
    return pairs


@kernel
def _ids_of(known: Array, keys: Array) -> Array:
    """All the searches are halved together, so that none waits for memory alone, and with no branch to mispredict."""
    at, size = np.zeros(len(keys), np.uint32), len(known)
    while size > 1:
        half = np.uint32(size // 2)
        for search in range(len(keys)):
            at[search] += half * (known[at[search] + half] <= keys[search])
        size -= size // 2
    for search in range(len(keys)):
        at[search] = at[search] + FIRST_ID if known[at[search]] == keys[search] else UNKNOWN
    return at


@kernel
def rows_near(items: Items, vocabulary: Vocabulary, wanted: Array, reach: int) -> Rows:
    columns, most = items.columns, 1
    for unit in range(len(items.starts)):
        most += items.ends[unit] - items.starts[unit] + 1
    # First each id is a place among the keys that are to be looked up, counted from 1.
    ids, flags, of_atom = np.zeros((most, 4), np.int32), np.zeros(most, np.int64), np.empty(most, np.int64)
    syllable_keys, pair_keys = np.empty(2 * most, np.uint32), np.empty(2 * most, np.uint32)
    row, count, syllables, pairs = 1, 0, 0, 0
    for unit in range(len(items.starts)):
        first, limit = items.starts[unit], items.ends[unit]
        done = first
        for centre in range(first, limit):
            if not wanted[centre]:
                continue
            # Stretches that meet here need no row between them, as each ends further out than its wanted atoms see.
            for atom in range(max(done, centre - reach), min(limit, centre + reach + 1)):
                syllable_keys[syllables], syllable_keys[syllables + 1] = columns[atom, KEY], columns[atom, STEM]
                ids[row, SYLLABLE_ID] = syllables + 1
                syllables += 1 + (columns[atom, STEM] != columns[atom, KEY])
                ids[row, STEM_ID] = syllables
                if atom > done:
                    pair_keys[pairs], pairs = _pair_key(columns, atom - 1), pairs + 1
                ids[row, PAIR_BEFORE] = pairs if atom > first else EMPTY
                if atom + 1 < limit:
                    pair_keys[pairs], pairs = _pair_key(columns, atom), pairs + 1
                    ids[row, PAIR_AFTER] = pairs
                flags[row] = np.int64(items.mask[atom]) << MASK_SHIFT | np.int64(columns[atom, ENDS]) << 32
                flags[row] |= columns[atom, INSIDE] << 20 | columns[atom, BEGINS] << 8 | columns[atom, ALONE]
                row, done = row + 1, atom + 1
            of_atom[count], count = row - (done - centre), count + 1
        row += 1
    found = _ids_of(vocabulary.syllables, syllable_keys[:syllables]), _ids_of(vocabulary.pairs, pair_keys[:pairs])
    for at in range(row):
        for column in range(4):
            ids[at, column] = found[int(column >= PAIR_BEFORE)][ids[at, column] - 1] if ids[at, column] else EMPTY
    return Rows(ids[:row], flags[:row], of_atom[:count])
