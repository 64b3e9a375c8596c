"""The SOAS tags as Universal Dependencies parts of speech."""

import zlib
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

NUMBER, FOREIGN_WORD, PUNCTUATION = "num.card", "dunno", "punc"  # SOAS tags given by rule
PROPER_NOUN, SANSKRIT = "n.prop", "skt"
ASPECT = "cl.aspect"  # modern only: a particle between a verb and its auxiliary

# The longest prefix that matches decides.
_BY_PREFIX = {
    "adj": "ADJ",
    "adv": "ADV",
    "case": "ADP",
    "cl": "PART",
    "cv": "SCONJ",
    "cv.fin": "PART",
    "cv.imp": "PART",
    "cv.ques": "PART",
    "d": "DET",
    "interj": "INTJ",
    "n": "NOUN",
    "n.prop": "PROPN",
    "n.v": "VERB",  # verbal nouns keep their arguments, so UD counts them as verbs
    "n.v.aux": "AUX",
    "n.v.cop": "AUX",
    "neg": "PART",
    "num": "NUM",
    "num.ord": "ADJ",
    "p": "PRON",
    "punc": "PUNCT",
    "v": "VERB",
    "v.aux": "AUX",
    "v.cop": "AUX",
}
WORD_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "PRON", "DET", "NUM", "ADP", "PART", "SCONJ", "INTJ")


def longest_prefix(xpos: str, table: Container[str]) -> str:
    while xpos and xpos not in table:
        xpos = xpos.rpartition(".")[0]
    return xpos


def by_prefix(tags: Sequence[str], table: Mapping[str, int], otherwise: int) -> NDArray[np.uint8]:
    """For each tag, the table's number for its longest prefix."""
    return _by_prefix(tuple(tags), tuple(table.items()), otherwise)


@lru_cache(maxsize=16)  # a short text would spend much of its time here
def _by_prefix(tags: tuple[str, ...], pairs: tuple[tuple[str, int], ...], otherwise: int) -> NDArray[np.uint8]:
    table = dict(pairs)
    return np.array([table.get(longest_prefix(tag, table), otherwise) for tag in tags], np.uint8)


def tag_keys(tags: Sequence[str]) -> NDArray[np.uint32]:
    """By name, so that a model that reads tags can still read a retrained tagger with another tag list."""
    return np.fromiter(map(zlib.crc32, map(str.encode, tags)), np.uint32)


def upos_of(xpos: str, auxiliary: str) -> str:
    upos = _BY_PREFIX.get(longest_prefix(xpos, _BY_PREFIX), "X")
    return auxiliary if upos == "AUX" else upos


def upos_of_tags(tagger: Mapping[str, Any], auxiliary: str) -> list[str]:
    """For each tag in a tagger's arrays."""
    tags = zip(tagger["tags"].tobytes().decode().split(), own_upos_of(tagger), strict=True)
    return [upos_of(tag, auxiliary) if upos == "_" else upos for tag, upos in tags]


def own_upos_of(tagger: Mapping[str, Any]) -> list[str]:
    """For each tag, the UPOS that a user's corrections gave it, or `_`."""
    names: list[str] = tagger.get("own_upos", tagger["tags"]).tobytes().decode().split()
    return names if "own_upos" in tagger else ["_"] * len(names)
