"""The functions that `import tsheg` offers. They use the shipped models."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, cast

import numpy as np
import pyarrow as pa

from tsheg.annotator import Annotator
from tsheg.compiled import Array, kernel
from tsheg.document import Document
from tsheg.errors import checked_text
from tsheg.layers.refiner.compact.refiner import CompactModel, CompactRefiner, label_refined
from tsheg.objects import substrings
from tsheg.profiles import AUTO, NAMES
from tsheg.segmenter.labels import tokens_of
from tsheg.text import normalize as normalization
from tsheg.text import search_keys
from tsheg.text import search_terms as terms
from tsheg.text.atoms import SYLLABLE, Atoms, atoms_of
from tsheg.text.codepoints import Texts, from_strings
from tsheg.text.reading import Reading, moved_tokens, reading_of, with_ordinals_cut
from tsheg.text.units import find_units, unit_bounds


@cache
def _shipped() -> Annotator:
    return Annotator()


def annotate(text: str, **options: Any) -> Document:
    """Sentences, words, tags and predicates. The options are those of `tsheg.annotator.options_of`."""
    return _shipped().annotate(text, **options)


def annotate_many(texts: Iterable[str], **options: Any) -> Iterator[Document]:
    """The same for each text, in order, and much faster than a call for each."""
    return _shipped().annotate_many(texts, **options)


def annotate_table(texts: Iterable[str] | pa.Array | pa.ChunkedArray, **options: Any) -> pa.Table:
    """The same as one Arrow table, with a row for each sentence and no Python object for each token."""
    return _shipped().annotate_table(texts, **options)


def words(text: str, *, profile: str = AUTO, keep_affixes: bool = False) -> list[str]:
    """Every token, punctuation included. A word keeps its last tsheg."""
    if keep_affixes:
        return [token.text for token in annotate(text, profile=profile, tag=False, keep_affixes=True).tokens]
    models = _shipped().models
    reading = models.read(from_strings([checked_text(text)]))
    atoms = atoms_of(reading.texts)
    starts, ends = _word_edges(_compact_model(NAMES[models.choose_profiles(atoms, profile)[0]]), reading.texts, atoms)
    return substrings(text, *(moved_tokens(reading.marks, starts, ends) if reading.differs else (starts, ends)))


@cache
def _compact_model(profile: str) -> CompactModel:
    return cast(CompactRefiner, _shipped().models.refiner(profile)).model


@kernel
def _word_edges(model: CompactModel, texts: Texts, atoms: Atoms) -> tuple[Array, Array]:
    """The tokens that `annotate` would give. For a short text, each call from Python costs as much as its work."""
    units, labels = find_units(texts.codes, atoms, True), np.empty(len(atoms.key), np.uint8)
    label_refined(model, texts.codes, atoms, units[:-1], units[1:], labels)
    return with_ordinals_cut(texts, *tokens_of(texts.codes, atoms, labels))


def sentences(text: str) -> list[str]:
    return [sentence.text for sentence in annotate(text, refine=False, tag=False).sentences]


def shad_units(text: str) -> list[str]:
    reading = reading_of(from_strings([checked_text(text)]))
    atoms = atoms_of(reading.texts)
    units = unit_bounds(reading.texts.codes, atoms)
    return _spans(text, reading, atoms.start[units[:-1]], atoms.end[units[1:] - 1])


def syllables(text: str) -> list[str]:
    """The Tibetan syllables, each with its tsheg."""
    reading = reading_of(from_strings([checked_text(text)]))
    atoms = atoms_of(reading.texts)
    chosen = atoms.kind == SYLLABLE
    return _spans(text, reading, atoms.start[chosen], atoms.end[chosen])


def _spans(text: str, reading: Reading, starts: Array, ends: Array) -> list[str]:
    return substrings(text, reading.as_written(starts), reading.as_written(ends))


def search_key(word: str) -> str:
    """What `Token.key` is for a word, however it is written."""
    return search_keys.search_key(checked_text(word, "the word"))


def search_terms(text: str) -> list[str]:
    """Terms for a search index. A query's terms are among those of every text that holds it."""
    return terms.search_terms(checked_text(text))


def normalize(text: str) -> str:
    """NFC, with marks in order, doubled vowel signs merged, and one kind of tsheg."""
    return str(normalization.normalize(pa.array([checked_text(text)], pa.string()))[0].as_py())
