"""Running the compact refiner: where the perceptron is unsure, the network adds its scores, and Viterbi decides."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays, kernel
from tsheg.layers.refiner.compact.forward import Weights, forward
from tsheg.layers.refiner.compact.rows import Rows, Vocabulary, rows_near, rows_of
from tsheg.layers.refiner.units import Units
from tsheg.learners.chain import Chain, Items
from tsheg.segmenter.doubts import doubts_of, label_with_votes
from tsheg.segmenter.features import describe_atoms
from tsheg.segmenter.labels import LABELS, tokens_of
from tsheg.segmenter.segmenter import Segmenter, label_units
from tsheg.text.atoms import Atoms

TABLES = ("syllables", "pairs")  # stored as bytes, with one scale each


def weights_from(arrays: Arrays) -> Weights:
    tables = {name: arrays[name] * arrays[f"{name}_scale"] for name in TABLES}
    return Weights(*((arrays | tables)[name].astype(np.float32, copy=False) for name in Weights._fields))


class CompactModel(NamedTuple):
    """A refiner and its baseline, as kernels take them."""

    baseline: Segmenter
    weights: Weights
    vocabulary: Vocabulary
    vote: float  # what one unit of the network's score is worth in the perceptron's
    gate: float  # a unit whose margin is below this is refined
    cut_gate: float  # and in it, the cuts that lead by less than this


@kernel
def _relabel(model: CompactModel, items: Items, labels: Array) -> Array:
    doubts = doubts_of(model.baseline.chain, items, model.cut_gate)
    rows = rows_near(items, model.vocabulary, doubts.doubtful, len(model.weights.narrow))
    votes = forward(model.weights, rows) * np.float32(model.vote)
    return label_with_votes(model.baseline.chain.transitions, items, doubts, votes, labels)


@kernel
def label_refined(model: CompactModel, codes: Array, atoms: Atoms, starts: Array, ends: Array, labels: Array) -> Array:
    """In the baseline's place: its margins, with the labels already refined. This reads the text only once."""
    chain, dictionary, penalty = model.baseline  # the lattice is only for units that are less sure than the penalty
    columns, masks = describe_atoms(codes, atoms, starts, ends, dictionary)
    items = Items(columns, np.empty((len(masks), 0), np.float32), masks, starts, ends)
    margins = label_units(chain, items, dictionary, penalty * (penalty >= model.gate), labels)
    unsure = np.flatnonzero(margins < model.gate)
    if len(unsure):
        _relabel(model, Items(columns, items.dense, masks, starts[unsure], ends[unsure]), labels)
    return margins


class CompactRefiner:
    def __init__(self, arrays: Arrays, baseline: Segmenter) -> None:
        vocabulary, self.gate = Vocabulary(arrays["syllable_keys"], arrays["pair_keys"]), float(arrays["gate"][0])
        cut_gate = self.gate if "only_doubts" in arrays else np.inf  # the first release's vote on the whole of a unit
        vote = float(arrays["vote"][0])
        self.model = CompactModel(baseline, weights_from(arrays), vocabulary, vote, self.gate, cut_gate)

    def refine(self, units: Units) -> tuple[Array, Array]:
        codes, atoms = units.texts.codes, units.atoms()
        labels = np.empty(len(atoms.key), np.uint8)
        self.relabel(self.model.baseline.items(codes, atoms, atoms.bounds[:-1], atoms.bounds[1:]), labels)
        return tokens_of(codes, atoms, labels)

    def label(self, codes: Array, atoms: Atoms, starts: Array, ends: Array, labels: Array) -> Array:
        return label_refined(self.model, codes, atoms, starts, ends, labels)

    def relabel(self, items: Items, labels: Array) -> Array:
        """Set `labels` for these units, and return their new margins."""
        return _relabel(self.model, items, labels)

    def scores(self, rows: Rows) -> Array:
        """For each wanted atom and label."""
        return forward(self.model.weights, rows)

    def with_votes(self, items: Items) -> tuple[Chain, Items]:
        """The baseline with the network's scores, on every atom, as real-valued features."""
        votes = np.eye(LABELS, dtype=np.float32) * np.float32(self.model.vote)
        scores = self.scores(rows_of(items, self.model.vocabulary))
        return self.model.baseline.chain._replace(dense_weights=votes), items._replace(dense=scores)
