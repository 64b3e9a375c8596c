"""Which profile suits a document: a linear classifier over its syllables and syllable pairs, and how it is learned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.gold.documents import GoldDocument
from tsheg.text.atoms import SYLLABLE, Atoms, atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import join
from tsheg.text.reading import reading_of

BUCKETS = 1 << 17


class ProfileChooser(NamedTuple):
    weights: Array  # float32 [bucket]; evidence for classical is positive
    fewest_syllables: Array = np.array([20])  # shorter text is modern. Older bundles learned from no shorter text
    least_evidence: Array = np.zeros(1, np.float32)  # so that a few words that could be either count as modern

    def choose(self, atoms: Atoms) -> Array:
        """0 for each modern text, and 1 for each classical one."""
        return _choose(self, atoms.key, atoms.kind, atoms.bounds)


@kernel
def buckets_of(previous: int, key: int) -> tuple[int, int]:
    return key % BUCKETS, (join(previous, key) >> 12 ^ key >> 8) % BUCKETS


@kernel
def _choose(chooser: ProfileChooser, keys: Array, kinds: Array, bounds: Array) -> Array:
    chosen = np.zeros(len(bounds) - 1, np.uint8)
    for text in range(len(chosen)):
        evidence, syllables, previous = 0.0, 0, 0
        for atom in range(bounds[text], bounds[text + 1]):
            if kinds[atom] == SYLLABLE:
                single, pair = buckets_of(previous, keys[atom])
                evidence += chooser.weights[single] + chooser.weights[pair]
                syllables += 1
            previous = keys[atom]
        chosen[text] = syllables >= chooser.fewest_syllables[0] and evidence > chooser.least_evidence[0]
    return chosen


_PASSAGE = 15  # atoms, at most
_FEWEST_SYLLABLES, _LEAST_EVIDENCE = 2, 1.2
_STEPS_PER_PASSAGE = 4
_RATE = 0.05
# Evidence that each syllable is given. The classical gold is narrative, so commentary and liturgy bring little.
_CLASSICAL_BONUS = 0.06


def train_profile_chooser(modern: Sequence[GoldDocument], classical: Sequence[GoldDocument]) -> ProfileChooser:
    atoms = atoms_of(reading_of(from_strings([document.text for document in (*modern, *classical)])).texts)
    edges = np.array([0, atoms.bounds[len(modern)], atoms.bounds[-1]])
    # The two sides take turns, so that the larger set is not favoured.
    sides = np.arange(_STEPS_PER_PASSAGE * (edges[-1] // _PASSAGE + 1)) % 2
    random = np.random.default_rng(0)
    starts = random.integers(edges[sides], edges[sides + 1])
    ends = np.minimum(starts + random.integers(_PASSAGE // 3, _PASSAGE + 1, len(starts)), edges[sides + 1])
    weights = _learn(atoms.key, atoms.kind, starts, ends, sides)
    bonus = np.float32(_CLASSICAL_BONUS / 2)  # a syllable reads two weights
    return ProfileChooser(weights + bonus, np.array([_FEWEST_SYLLABLES]), np.array([_LEAST_EVIDENCE], np.float32))


@kernel
def _learn(keys: Array, kinds: Array, starts: Array, ends: Array, sides: Array) -> Array:
    weights = np.zeros(BUCKETS, np.float32)
    for step in range(len(starts)):
        buckets, previous = [], 0
        for atom in range(starts[step], ends[step]):
            if kinds[atom] == SYLLABLE:
                single, pair = buckets_of(previous, keys[atom])
                buckets.append(single)
                buckets.append(pair)
            previous = keys[atom]
        evidence = 0.0
        for bucket in buckets:
            evidence += weights[bucket]
        change = _RATE * (1 - step / len(starts)) * (sides[step] - 1 / (1 + np.exp(-evidence)))
        for bucket in buckets:
            weights[bucket] += change
    return weights
