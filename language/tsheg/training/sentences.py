"""Labelled text in sentences and tokens, as the taggers will meet it."""

from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array
from tsheg.learners.viterbi import decode
from tsheg.segmenter.labels import tokens_of
from tsheg.segmenter.segmenter import Segmenter
from tsheg.segmenter.tokens import Tokens
from tsheg.segmenter.training import items_with
from tsheg.text.atoms import Atoms
from tsheg.text.codepoints import Texts
from tsheg.text.sentences import sentence_bounds
from tsheg.training.labelled import Labelled


class Sentences(NamedTuple):
    text: Labelled
    atoms: Atoms  # its bounds are the sentences'
    tokens: Tokens

    def tokens_at(self, atoms: Array) -> Array:
        """The token that each atom starts in."""
        return np.searchsorted(self.tokens.start, self.atoms.start[atoms], "right") - 1

    def atoms_at(self, positions: Array) -> Array:
        return np.searchsorted(self.atoms.start, positions, "right") - 1


def in_sentences(text: Labelled, segmenter: Segmenter, finite_verbs: Array, right_words: bool) -> Sentences:
    """With `right_words`, the segmenter chooses only where the cuts are not known."""
    atoms, items = text.atoms(), items_with(text, segmenter.dictionary)
    labels = decode(segmenter.chain, items._replace(mask=text.cuts) if right_words else items)
    starts, ends = tokens_of(text.codes, atoms, labels)
    units = np.append(items.starts, len(labels))
    atoms = atoms._replace(bounds=units[sentence_bounds(text.codes, atoms, units, finite_verbs)])
    edges = np.append(atoms.start[atoms.bounds[:-1]], len(text.codes)).astype(np.int64)
    return Sentences(text, atoms, Tokens(Texts(text.codes, edges), np.searchsorted(starts, edges), starts, ends))
