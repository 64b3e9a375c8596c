"""Running the compact refiner: where the perceptron is unsure, the network adds its scores, and Viterbi decides."""

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.compact.forward import Weights, forward
from tsheg.layers.refiner.compact.rows import Rows, Vocabulary, rows_of
from tsheg.layers.refiner.units import Units
from tsheg.learners.chain import Chain, Items, chosen
from tsheg.segmenter.doubts import doubts_of, label_with_votes
from tsheg.segmenter.labels import LABELS, tokens_of
from tsheg.segmenter.segmenter import Segmenter
from tsheg.text.atoms import Atoms

TABLES = ("syllables", "pairs")  # stored as bytes, with one scale each


def weights_from(arrays: Arrays) -> Weights:
    tables = {name: arrays[name] * arrays[f"{name}_scale"] for name in TABLES}
    return Weights(*((arrays | tables)[name].astype(np.float32, copy=False) for name in Weights._fields))


class CompactRefiner:
    def __init__(self, arrays: Arrays, baseline: Segmenter) -> None:
        self.weights = weights_from(arrays)
        self.vocabulary = Vocabulary(arrays["syllable_keys"], arrays["pair_keys"])
        # `vote` is what one unit of the network's score is worth in the perceptron's.
        self.vote, self.gate = float(arrays["vote"][0]), float(arrays["gate"][0])
        # The first release's refiners vote on the whole of an unsure unit.
        self.baseline, self._cut_gate = baseline, self.gate if "only_doubts" in arrays else np.inf

    def refine(self, units: Units) -> tuple[Array, Array]:
        codes, atoms = units.texts.codes, units.atoms()
        labels = np.empty(len(atoms.key), np.uint8)
        self.relabel(self.baseline.items(codes, atoms, atoms.bounds[:-1], atoms.bounds[1:]), labels)
        return tokens_of(codes, atoms, labels)

    def label(self, codes: Array, atoms: Atoms, starts: Array, ends: Array, labels: Array) -> Array:
        """In the baseline's place: its margins, with the labels already refined. This reads the text only once."""
        items = self.baseline.items(codes, atoms, starts, ends)
        penalty = self.baseline.unknown_word_penalty  # the lattice is only for units that are less sure than this
        margins = self.baseline._replace(unknown_word_penalty=penalty * (penalty >= self.gate)).label_items(
            items, labels
        )
        if len(unsure := (margins < self.gate).nonzero()[0]):
            self.relabel(chosen(items, unsure), labels)
        return margins

    def relabel(self, items: Items, labels: Array) -> Array:
        """Set `labels` for these units, and return their new margins."""
        doubts = doubts_of(self.baseline.chain, items, self._cut_gate)
        rows = rows_of(items, self.vocabulary, doubts.doubtful, reach=len(self.weights.narrow))
        votes = self.scores(rows) * np.float32(self.vote)
        return label_with_votes(self.baseline.chain.transitions, items, doubts, votes, labels)

    def scores(self, rows: Rows) -> Array:
        """For each wanted atom and label."""
        return forward(self.weights, rows)

    def with_votes(self, items: Items) -> tuple[Chain, Items]:
        """The baseline with the network's scores, on every atom, as real-valued features."""
        voting = self.baseline.chain._replace(dense_weights=np.eye(LABELS, dtype=np.float32) * np.float32(self.vote))
        return voting, items._replace(dense=self.scores(rows_of(items, self.vocabulary)))
