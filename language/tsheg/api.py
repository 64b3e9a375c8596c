"""The functions that `import tsheg` offers. They use the shipped models."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.annotator import Annotator
from tsheg.compiled import Array
from tsheg.document import Document
from tsheg.errors import checked_text
from tsheg.loaded import Models
from tsheg.profiles import AUTO, NAMES
from tsheg.segmenter.labels import tokens_of
from tsheg.text import normalize as normalization
from tsheg.text import search_keys
from tsheg.text import search_terms as terms
from tsheg.text.atoms import SYLLABLE, atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.reading import Reading, reading_of, written_tokens
from tsheg.text.units import unit_bounds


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
    starts, ends = _word_edges(_shipped().models, text, profile)
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _word_edges(models: Models, text: str, profile: str) -> tuple[Array, Array]:
    """Where the tokens that `annotate` would give start and end. The models must refine at once.

    They come straight from the arrays, since a table would cost a short text more than the models do.
    """
    reading = models.read(from_strings([checked_text(text)]))
    codes, atoms = reading.texts.codes, atoms_of(reading.texts)
    profile = NAMES[models.choose_profiles(atoms, profile)[0]]
    units, labels = unit_bounds(codes, atoms, reading.through_spellings), np.empty(len(atoms.key), np.uint8)
    models.refining_segmenter(profile).label(codes, atoms, units[:-1], units[1:], labels)
    return written_tokens(reading, *tokens_of(codes, atoms, labels))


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
    return [text[start:end] for start, end in zip(reading.as_written(starts), reading.as_written(ends), strict=True)]


def search_key(word: str) -> str:
    """What `Token.key` is for a word, however it is written."""
    return search_keys.search_key(checked_text(word, "the word"))


def search_terms(text: str) -> list[str]:
    """Terms for a search index. A query's terms are among those of every text that holds it."""
    return terms.search_terms(checked_text(text))


def normalize(text: str) -> str:
    """NFC, with marks in order, doubled vowel signs merged, and one kind of tsheg."""
    return str(normalization.normalize(pa.array([checked_text(text)], pa.string()))[0].as_py())
