"""A bigram model over syllables and breaks, with backoff, in one table of hashed entries, and how it is learned."""

from collections.abc import Iterable

import numpy as np

from tsheg.compiled import Array, Arrays, inner_kernel, kernel
from tsheg.text.atoms import BLANK, PARAGRAPH, SYLLABLE, Atoms, atoms_of
from tsheg.text.characters import DIGIT, IDEOGRAPH, SHAD, STOP
from tsheg.text.codepoints import from_strings
from tsheg.text.reading import reading_of

NAME = "fluency"
BREAK, _FIGURE = 1, 2  # tokens that are no syllable
ALONE, BACKOFF = 3, 4  # in place of a token: a syllable's cost with no context, and a context's cost of backing off
STEPS_IN_A_BIT = 10
UNSEEN = 20 * STEPS_IN_A_BIT  # the cost of a syllable that the model lacks
SLOT_BITS = 18  # an entry is 24 bits of its hash, and 8 of its cost


def fluency_of(atoms: Atoms, model: Arrays) -> Array:
    """For each text, one less its cost for each syllable, as a share of an unseen syllable's.

    A break costs double, since a menu is common words between unlikely breaks.
    """
    return _fluency(*tokens_of(atoms), model["costs"])


@kernel
def tokens_of(atoms: Atoms) -> tuple[Array, Array]:
    """Each text starts and ends with a break. Quotes, brackets and other signs are passed over."""
    tokens = np.empty(2 * (len(atoms.key) + len(atoms.bounds)), np.uint32)
    bounds, count = np.zeros_like(atoms.bounds), 0
    for text in range(len(bounds) - 1):
        tokens[count], count = BREAK, count + 1
        for atom in range(atoms.bounds[text], atoms.bounds[text + 1]):
            kind, gap = atoms.kind[atom], atoms.gap[atom]
            if gap >= BLANK or kind != SYLLABLE:
                spaced = (
                    gap == BLANK and tokens[count - 1] > BACKOFF and atoms.end[atom - 1] == atoms.body_end[atom - 1]
                )
                if (spaced or gap == PARAGRAPH or kind in (SHAD, STOP)) and tokens[count - 1] != BREAK:
                    tokens[count], count = BREAK, count + 1
            if kind == SYLLABLE:
                tokens[count], count = atoms.key[atom], count + 1
            elif DIGIT <= kind <= IDEOGRAPH and tokens[count - 1] != _FIGURE:
                tokens[count], count = _FIGURE, count + 1
        if tokens[count - 1] != BREAK:
            tokens[count], count = BREAK, count + 1
        bounds[text + 1] = count
    return tokens[:count], bounds


@inner_kernel
def place_of(first: int, second: int) -> tuple[int, int]:
    """An entry's slot, and the bits that confirm it."""
    mixed = (np.uint64(first) << np.uint64(32) | np.uint64(second)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return int(np.int64(mixed >> np.uint64(64 - SLOT_BITS))), int(np.int64(mixed >> np.uint64(16))) & 0xFFFFFF | 1


@inner_kernel
def _cost(costs: Array, first: int, second: int, absent: int) -> int:
    slot, check = place_of(first, second)
    return int(costs[slot] & 0xFF) if costs[slot] >> 8 == check else absent


@kernel
def _fluency(tokens: Array, bounds: Array, costs: Array) -> Array:
    scores = np.zeros(len(bounds) - 1, np.float32)
    for text in range(len(scores)):
        total = syllables = 0
        for at in range(bounds[text] + 1, bounds[text + 1]):
            previous, token = tokens[at - 1], tokens[at]
            cost = _cost(costs, previous, token, -1)
            if cost < 0:
                cost = min(_cost(costs, previous, BACKOFF, 0) + _cost(costs, ALONE, token, UNSEEN), UNSEEN)
            total, syllables = total + cost * (1 + (token == BREAK)), syllables + (token > BACKOFF)
        scores[text] = max(1 - total / (UNSEEN * syllables), 0) if syllables else 0
    return scores


_DISCOUNT = 0.75
_FEWEST = 2  # a pair or a syllable that is seen once may be a slip
_HALF = np.uint64(32)


def train_fluency(batches: Iterable[Iterable[str]]) -> Arrays:
    """One batch of texts is in memory at a time."""
    pairs: Array = np.empty(0, np.uint64)
    counts: Array = np.empty(0)
    for batch in batches:
        tokens = tokens_of(atoms_of(reading_of(from_strings(batch)).texts))[0].astype(np.uint64)
        new, times = np.unique(tokens[:-1] << _HALF | tokens[1:], return_counts=True)
        pairs, where = np.unique(np.concatenate([pairs, new]), return_inverse=True)
        counts = np.bincount(where, np.concatenate([counts, times]))
    vocabulary, where = np.unique([pairs >> _HALF, pairs.astype(np.uint32)], return_inverse=True)
    first, second = where.reshape(2, -1)
    uses, kept = np.bincount(first, counts, len(vocabulary)), counts >= _FEWEST
    alone = uses / uses.sum()
    backoff = np.bincount(first, np.where(kept, _DISCOUNT, counts), len(vocabulary)) / np.maximum(uses, 1)
    chance = (counts - _DISCOUNT) / uses[first] + backoff[first] * alone[second]

    common = uses >= _FEWEST
    known = vocabulary[common]
    entries = [
        (np.full_like(known, ALONE), known, alone[common], uses[common]),
        (known, np.full_like(known, BACKOFF), backoff[common], uses[common]),
        (vocabulary[first[kept]], vocabulary[second[kept]], chance[kept], counts[kept]),
    ]
    firsts, seconds, chances, weights = map(np.concatenate, zip(*entries, strict=True))
    costs = np.minimum(np.round(-np.log2(chances) * STEPS_IN_A_BIT), UNSEEN).astype(np.uint32)
    order = np.argsort(weights, kind="stable")  # of two entries for one slot, the commoner stays
    return {"costs": _table(firsts[order], seconds[order], costs[order])}


@kernel
def _table(firsts: Array, seconds: Array, costs: Array) -> Array:
    table = np.zeros(1 << SLOT_BITS, np.uint32)
    for entry in range(len(costs)):
        slot, check = place_of(firsts[entry], seconds[entry])
        table[slot] = check << 8 | costs[entry]
    return table
