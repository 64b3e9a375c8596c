"""What every refiner takes: shad units, each with the baseline's tokens."""

from typing import NamedTuple, Protocol

import numpy as np

from tsheg.compiled import Array
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import Texts, gather


class Units(NamedTuple):
    texts: Texts  # one for each unit
    token_starts: Array  # positions in `texts.codes`
    token_ends: Array

    def atoms(self) -> Atoms:
        # A break that ended a paragraph also ended its unit, so any that is left is a wrap.
        return atoms_of(self.texts, wrapped=True)


class Refiner(Protocol):
    @property
    def gate(self) -> float:
        """Units whose baseline margin is below this are refined."""

    def refine(self, units: Units) -> tuple[Array, Array]:
        """Where each token starts and ends. A unit's result never depends on the others."""


class UnitsInPlace(NamedTuple):
    """Units and tokens where they stand, as positions in `texts.codes`."""

    texts: Texts
    start: Array
    end: Array
    token_starts: Array
    token_ends: Array

    def for_each_token(self, values: Array) -> Array:
        """Repeat each unit's value for its tokens."""
        return np.repeat(values, np.diff(np.searchsorted(self.token_starts, self.start), append=len(self.token_starts)))

    def cut_out(self, chosen: Array) -> tuple[Units, Array]:
        """The chosen units on their own, and what to add to a position in each to put it back."""
        texts = gather(self.texts.codes, self.start[chosen], self.end[chosen])
        shift = np.zeros(len(chosen), np.int32)
        shift[chosen] = self.start[chosen] - texts.bounds[:-1]
        inside = self.for_each_token(chosen)
        moved = self.for_each_token(shift)[inside]
        return Units(texts, self.token_starts[inside] - moved, self.token_ends[inside] - moved), shift[chosen]
