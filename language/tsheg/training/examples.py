"""Gold text beside what the baseline makes of it: what a refiner learns from, and is judged on."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.units import Units, UnitsInPlace
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE, labels_of, tokens_of
from tsheg.segmenter.segmenter import Segmenter
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import Texts
from tsheg.text.units import unit_bounds
from tsheg.training.labelled import Labelled


class Examples(NamedTuple):
    units: Units
    margins: Array
    gold_starts: Array  # positions in the units' text
    open_starts: Array  # where a token may start or not

    def word_f(self, starts: Array, every_token: bool = False) -> float:
        """F over the tokens that start with a Tibetan letter, or as in SIGHAN over all.

        Tokens tile the text, so a word is right if its start and the next are neighbours in the gold.
        """
        codes = self.units.texts.codes
        counts = ((codes >= ord("ཀ")) & (codes <= ord("ཬ"))) | every_token
        gold_starts = np.union1d(self.gold_starts, np.intersect1d(starts, self.open_starts))
        found, right = (np.append(edges, len(codes)) for edges in (starts, gold_starts))
        at = np.searchsorted(right, found)
        agrees = right[at] == found
        both = np.sum(agrees[:-1] & agrees[1:] & (np.diff(at) == 1) & counts[starts])
        return round(float(200 * both / max(counts[starts].sum() + counts[gold_starts].sum(), 1)), 3)

    def gated(self, refined: Array, gate: float) -> Array:
        """Token starts: the refiner's where the baseline is unsure, and the baseline's elsewhere."""
        unsure = np.repeat(self.margins < gate, np.diff(self.units.texts.bounds))
        return np.union1d(refined[unsure[refined]], self.units.token_starts[~unsure[self.units.token_starts]])

    def arrays(self) -> Arrays:
        tokens = {"token_starts": self.units.token_starts, "token_ends": self.units.token_ends}
        return self.units.texts._asdict() | tokens | {name: getattr(self, name) for name in self._fields[1:]}


def examples_from(arrays: Arrays) -> Examples:
    units = Units(Texts(arrays["codes"], arrays["bounds"]), arrays["token_starts"], arrays["token_ends"])
    return Examples(units, arrays["margins"], arrays["gold_starts"], arrays["open_starts"])


def baseline_units(texts: Texts, baseline: Segmenter, labels: Array | None = None) -> tuple[Units, Array]:
    """The texts' shad units with their margins, and with the baseline's tokens or those of `labels`."""
    atoms = atoms_of(texts)
    bounds = unit_bounds(texts.codes, atoms)
    predicted = np.empty(len(atoms.key), np.uint8)
    margins = baseline.label(texts.codes, atoms, bounds[:-1], bounds[1:], predicted)
    token_starts, token_ends = tokens_of(texts.codes, atoms, predicted if labels is None else labels)
    in_place = UnitsInPlace(texts, atoms.start[bounds[:-1]], atoms.end[bounds[1:] - 1], token_starts, token_ends)
    return in_place.cut_out(np.ones(len(margins), bool))[0], margins


def examples_of(gold: Labelled, baseline: Segmenter) -> Examples:
    continues = gold.cuts & MAY_CONTINUE > 0
    fewest = labels_of(continues, gold.cuts & (MAY_CONTINUE | MAY_END_WHOLE) == 0)
    most = labels_of(gold.cuts == MAY_CONTINUE, gold.cuts & MAY_CUT > 0)
    sure, possible = (baseline_units(gold.texts, baseline, labels)[0].token_starts for labels in (fewest, most))
    return Examples(*baseline_units(gold.texts, baseline), sure, np.setdiff1d(possible, sure))
