"""The gazetteer: runs of syllables, and how often labelled text has each as a name or inside one.

Runs are keyed by their syllables' stems, so that a name is found with any affix.
"""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, kernel
from tsheg.layers.entities import TYPES
from tsheg.text.atoms import Atoms
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of, table_of

LONGEST = 14  # syllables
# An entry's low bits describe the run as a whole name: its type, from 1; how surely it is one; and whether it recurs.
NAME_BITS, SURENESS_SHIFT, RECURS, LISTED = 0b111111, 2, 1 << 4, 1 << 5
CONTINUED = 1 << 6  # the start of a longer name
# The bits above describe one syllable, or two, as a part of names: their usual type, how often, and at which edge.
PART_SHIFT = 7
_SURENESS = (0.15, 0.4, 0.75)
_PART_SHARES = (0.01, 0.04, 0.12, 0.3, 0.5, 0.7, 0.87)


class Names(NamedTuple):
    """Runs of atoms, in order."""

    first: Array
    last: Array
    type: Array  # an index into TYPES

    def where(self, chosen: Array) -> "Names":
        return Names(*(each[chosen] for each in self))

    def atoms(self) -> tuple[Array, Array]:
        """Every atom that is inside a name, and the number of that name."""
        lengths = self.last - self.first + 1
        owners = np.repeat(np.arange(len(lengths)), lengths)
        return np.arange(len(owners)) + (self.first - np.cumsum(lengths) + lengths)[owners], owners


@kernel
def _run_keys(stems: Array, firsts: Array, lasts: Array) -> tuple[Array, Array]:
    """Each run's key, and the keys of their beginnings."""
    keys, beginnings, count = np.zeros(len(firsts), np.int64), np.empty((lasts - firsts).sum(), np.int64), 0
    for run in range(len(firsts)):
        for atom in range(firsts[run], lasts[run] + 1):
            keys[run] = join(keys[run], int(stems[atom]))
            if atom < lasts[run]:
                beginnings[count], count = keys[run], count + 1
    return keys, beginnings


@kernel
def _occurrences(stems: Array, gazetteer: Array) -> Array:
    """The key of every run that the gazetteer has, once for each place where it stands."""
    found = []
    for first in range(len(stems)):
        key = 0
        for last in range(first, min(first + LONGEST, len(stems))):
            key = join(key, int(stems[last]))
            flags = flags_of(gazetteer, key)
            if flags & NAME_BITS:
                found.append(key)
            if not flags & CONTINUED:
                break
    return np.array(found)


def _counts_by_type(keys: Array, types: Array) -> tuple[Array, Array, Array]:
    """The distinct keys, the place of each key among them, and their counts [key, type]."""
    distinct, places = np.unique(keys, return_inverse=True)
    counts = np.zeros((len(distinct), len(TYPES)), np.int64)
    np.add.at(counts, (places, types), 1)
    return distinct, places, counts


def _times_among(keys: Array, everywhere: Array) -> Array:
    ordered = np.sort(everywhere)
    return np.asarray(np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys))


def _table(entries: list[tuple[Array, Array | int]]) -> Array:
    flags: dict[int, int] = {}
    for keys, bits in entries:
        for key, each in zip(keys.tolist(), np.broadcast_to(bits, keys.shape).tolist(), strict=True):
            flags[key] = flags.get(key, 0) | each
    return table_of(flags)


def _as_parts(stems: Array, names: Names, counted: Array, length: int) -> tuple[Array, Array]:
    """Entries for the runs of `length` syllables that stand inside names."""
    inside, owners = names.atoms()
    fits = inside + length - 1 <= names.last[owners]
    inside, owners = inside[fits], owners[fits]
    keys, places, counts = _counts_by_type(_run_keys(stems, inside, inside + length - 1)[0], names.type[owners])
    everywhere = np.flatnonzero(counted[: len(stems) - length + 1])
    in_names = counts.sum(axis=1)
    share = in_names / (_times_among(keys, _run_keys(stems, everywhere, everywhere + length - 1)[0]) + 0.5)
    opens = 2 * np.bincount(places, inside == names.first[owners]) > in_names
    closes = 2 * np.bincount(places, inside + length - 1 == names.last[owners]) > in_names
    level = np.searchsorted(_PART_SHARES, share)
    bits = counts.argmax(axis=1) + 1 | level << 2 | opens << 5 | closes << 6
    return keys[level > 0], bits[level > 0] << PART_SHIFT


def gazetteer_of(stems: Array, names: Names, counted: Array, listed: Atoms) -> Array:
    """Only the atoms that are `counted` teach it. Each text of `listed` is a name from a list of people."""
    names = names.where(counted[names.first])
    short = names.where(names.last - names.first < LONGEST)
    keys, beginnings = _run_keys(stems, short.first, short.last)
    keys, _, counts = _counts_by_type(keys, short.type)
    found = _occurrences(stems[counted], _table([(keys, 1), (beginnings, CONTINUED)]))
    as_name = counts.sum(axis=1)
    sureness = np.searchsorted(_SURENESS, as_name / np.maximum(_times_among(keys, found), 1))
    described = counts.argmax(axis=1) + 1 | sureness << SURENESS_SHIFT | (as_name > 2) * RECURS
    listed_keys, listed_beginnings = _run_keys(listed.stem, listed.bounds[:-1], listed.bounds[1:] - 1)
    return _table(
        [
            (keys, described),
            (listed_keys, LISTED),
            (np.append(beginnings, listed_beginnings), CONTINUED),
            *(_as_parts(stems, names, counted, length) for length in (1, 2)),
        ]
    )
