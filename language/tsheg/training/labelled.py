"""Text with all that is known of it, atom by atom: the one form in which every model is taught.

Each gold set labels only some things, so a label is a set of choices, and a learner may take any of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.gold.documents import Span
from tsheg.learners.chain import Answers
from tsheg.segmenter.features import syllable_items
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import Texts
from tsheg.text.lexicon import lexicon_of
from tsheg.text.units import unit_bounds

ANY_PREDICATE_LABEL, ANY_ENTITY_LABEL = 0b111, 0b1111111


class Labelled(NamedTuple):
    codes: Array
    bounds: Array  # of its texts
    times: Array  # uint8 [atom]: how often it is learned from in each pass
    cuts: Array  # uint8 [atom]: the segmenter's mask, narrowed to what is right
    tags: Array  # uint16 [atom, 2]: rows of `tag_choices`, for its word and for its affix
    predicates: Array  # uint8 [atom]: a bit for each label that it may have
    entities: Array  # likewise
    linked: Array  # bool [atom]: whether `links` is whole here
    links: Array  # int32 [link, 3]: a verb's first atom, a head's last atom, and an index into ROLES

    @property
    def texts(self) -> Texts:
        return Texts(self.codes, self.bounds)

    def atoms(self) -> Atoms:
        return atoms_of(self.texts)

    def repeated(self, times: int) -> "Labelled":
        return self._replace(times=np.full_like(self.times, times))

    def sequences(self, bounds: Array, known: Array) -> Array:
        """The numbers of the runs of atoms in `bounds` that have something `known`, each as often as it counts."""
        teaches = np.diff(np.append(0, np.cumsum(known))[bounds]) > 0
        return np.repeat(np.flatnonzero(teaches), self.times[bounds[:-1][teaches]])


def answers_of(bits: Array, labels: int) -> Answers:
    """`bits` has one for each label that an atom may have."""
    return Answers(bits.astype(np.uint16), np.arange(1 << labels)[:, None] >> np.arange(labels) & 1 > 0)


def labelled_from(arrays: Arrays) -> Labelled:
    return Labelled(*(arrays[field] for field in Labelled._fields))


def unlabelled(texts: Texts) -> Labelled:
    """`texts` are in the usual spelling, as a `Reading` gives them."""
    atoms = atoms_of(texts)
    units, count = unit_bounds(texts.codes, atoms), len(atoms.key)
    return Labelled(
        *texts,
        times=np.ones(count, np.uint8),
        cuts=syllable_items(texts.codes, atoms, units[:-1], units[1:], lexicon_of({})).mask,
        tags=np.zeros((count, 2), np.uint16),
        predicates=np.full(count, ANY_PREDICATE_LABEL, np.uint8),
        entities=np.full(count, ANY_ENTITY_LABEL, np.uint8),
        linked=np.zeros(count, bool),
        links=np.empty((0, 3), np.int32),
    )


def joined(sets: Sequence[Labelled]) -> Labelled:
    codes, atoms = (np.cumsum([0, *(len(getattr(each, field)) for each in sets)]) for field in ("codes", "cuts"))
    shifted = [
        each._replace(bounds=each.bounds[:-1] + code, links=each.links + np.array([atom, atom, 0], np.int32))
        for each, code, atom in zip(sets, codes, atoms, strict=False)
    ]
    whole = Labelled(*map(np.concatenate, zip(*shifted, strict=True)))
    return whole._replace(bounds=np.append(whole.bounds, codes[-1]))


def flat_spans(texts: Texts, spans: Sequence[Sequence[Span]]) -> tuple[Array, Array]:
    """Each text's spans, as starts and ends in `texts.codes`."""
    pairs = np.array([span for text in spans for span in text], np.int32).reshape(-1, 2)
    pairs += np.repeat(texts.bounds[:-1], [len(text) for text in spans])[:, None].astype(np.int32)
    return pairs[:, 0].copy(), pairs[:, 1].copy()
