"""What the formats share: what they are given, and how a word is spelt."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from tsheg_pipelines.read.wylie import to_wylie


class Annotated(NamedTuple):
    """Some documents. Each of `sentences` has the number of its `document` among them."""

    names: Sequence[Any]
    texts: Sequence[str]
    languages: Sequence[str]
    profiles: Sequence[str]
    sentences: pa.Table


@lru_cache(maxsize=1 << 16)
def wylie_word(word: str) -> str:
    """Wylie writes a tsheg as a space, so `_` stands for one inside a word."""
    return "_".join(to_wylie(in_one_piece(word)).split()) or word


def in_one_piece(word: str) -> str:
    """A word may run across a wrapped line."""
    return "".join(word.split())
