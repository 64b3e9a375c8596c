"""Corrections to where words are cut."""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.corrections.sentences import Corrected
from tsheg.gold.documents import Span
from tsheg.layers.refiner.compact.refiner import CompactRefiner
from tsheg.learners.fine_tuning import Targets, fine_tuned_chain
from tsheg.segmenter.features import syllable_items
from tsheg.segmenter.segmenter import segmenter_from
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import Texts, from_strings
from tsheg.text.units import unit_bounds
from tsheg.training.labelled import flat_spans

_GOES_ON, _ENDS, _HAS_AFFIX = range(3)
_GROUPS = np.repeat(np.eye(3, dtype=bool), 2, axis=1)  # the segmenter's labels come in these pairs


def corrected_segmenter(arrays: Arrays, refiner: Arrays | None, sentences: Sequence[Corrected]) -> Arrays:
    """With a compact `refiner`, a correction is made to outweigh its vote, and never leans on it."""
    segmenter, texts = segmenter_from(arrays), from_strings([each.text for each in sentences])
    atoms = atoms_of(texts)
    units = unit_bounds(texts.codes, atoms)
    chain, items = segmenter.chain, syllable_items(texts.codes, atoms, units[:-1], units[1:], segmenter.dictionary)
    wanted = _choices(texts, atoms, [each.right.words for each in sentences])
    corrected = wanted != _choices(texts, atoms, [each.earlier.words for each in sentences])
    if refiner and corrected.any():
        chain, items = CompactRefiner(refiner, segmenter).with_votes(items)
        votes, inside = items.dense[corrected], _GROUPS[wanted[corrected]]
        votes -= votes.max(axis=1, where=inside, initial=-np.inf, keepdims=True)
        items.dense[corrected] = np.where(inside, votes, np.maximum(votes, 0))
    return arrays | {"weights": fine_tuned_chain(chain, items, Targets(_GROUPS, wanted), corrected)}


def _choices(texts: Texts, atoms: Atoms, words: Sequence[Sequence[Span]]) -> Array:
    """What these words do at the end of each atom."""
    ends = np.zeros(len(texts.codes) + 1, bool)
    ends[flat_spans(texts, words)[1]] = True
    # People may cut before a tsheg as well as after it.
    return np.where(
        ends[atoms.cut] & (atoms.cut > 0), _HAS_AFFIX, np.where(ends[atoms.end] | ends[atoms.body_end], _ENDS, _GOES_ON)
    )
