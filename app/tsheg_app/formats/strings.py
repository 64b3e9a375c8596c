"""Spelling words and putting text together a column at a time, so that Python never runs for each token."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import combined
from tsheg_pipelines.read.wylie import to_wylie

BLOCK_BYTES = 1_000_000  # of text; what is written of it is up to forty times as long
_SYLLABLE = re.compile("[\u0f00-\u0f0a\u0f0d-\u0fff]*[་༌]|[\u0f00-\u0fff]+")
_PIECE = re.compile("(?s).{1,100000}[^་]*+་?")  # whole syllables, and not so many that their list is large


def blocks_of(sentences: pa.Table) -> Iterator[pa.Table]:
    sizes = np.cumsum(pc.binary_length(sentences["text"]).to_numpy()) // BLOCK_BYTES
    edges = np.flatnonzero(np.diff(sizes, prepend=-1, append=-1)).tolist()
    return (sentences[first:limit] for first, limit in pairwise(edges))


def glued(*parts: str | pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """Row by row. A null counts as nothing."""
    return combined(pc.binary_join_element_wise(*parts, "", null_handling="replace"))


def spelt(numbers: Array | pa.Array | pa.ChunkedArray) -> pa.StringArray:
    return combined(pc.cast(numbers, pa.string()))


def where(holds: Array | pa.Array | pa.ChunkedArray, text: str | pa.Array) -> pa.StringArray:
    return combined(pc.if_else(holds, text, ""))


def placed(texts: pa.Array, rows: Array, size: int) -> pa.StringArray:
    """A column with these texts in these rows, and nothing in the others."""
    order = np.zeros(size, np.int32)
    order[rows] = np.arange(1, len(rows) + 1)
    return pa.concat_arrays([pa.array([""]), texts]).take(order)


def listed(texts: pa.Array, rows: Array, size: int, opening: str, closing: str) -> pa.StringArray:
    """The same where a row may have several, which commas part."""
    order = np.argsort(rows, kind="stable")
    edges = np.flatnonzero(np.diff(rows[order], prepend=-1, append=-1)) if len(rows) else np.zeros(1, int)
    lists = pc.binary_join(pa.ListArray.from_arrays(edges.astype(np.int32), texts.take(order)), ",")
    return placed(glued(opening, lists, closing), rows[order[edges[:-1]]], size)


def respelt(texts: pa.Array, spell: Callable[[str], str], keeps_plain: bool = False) -> pa.StringArray:
    """Python sees each distinct text once. With `keeps_plain`, a short one that is all Tibetan stays as it is."""
    distinct = texts.dictionary_encode()
    if not keeps_plain:
        return pa.array(list(map(spell, distinct.dictionary.to_pylist())), pa.string()).take(distinct.indices)
    odd = pc.invert(pc.match_substring_regex(distinct.dictionary, "^[\u0f00-\u0fff]{1,40}$"))
    spellings = respelt(distinct.dictionary.filter(odd), spell)
    return pc.replace_with_mask(distinct.dictionary, odd, spellings).take(distinct.indices)


def relisted(lists: pa.ListArray, values: pa.Array) -> pa.ListArray:
    """The same lists, with these in place of their flattened values."""
    return pa.ListArray.from_arrays(pc.subtract(lists.offsets, lists.offsets[0]), values)


def offsets_of(texts: pa.StringArray) -> Array:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def bytes_of(texts: pa.StringArray) -> memoryview:
    """All of them, end to end."""
    offsets = offsets_of(texts)
    return memoryview(texts.buffers()[2] or b"")[offsets[0] : offsets[-1]]


def respelt_lists(tokens: pa.ChunkedArray, spell: Callable[[str], str]) -> pa.ListArray:
    return relisted(lists := combined(tokens), respelt(lists.flatten(), spell))


def wylie_texts(texts: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    return pa.array((b"".join(_in_wylie(text.as_py())) for text in texts), pa.string())


def _in_wylie(text: str) -> Iterator[bytes]:
    """Each distinct syllable is converted once. A space that stands for a shad is `_`, or it would be a tsheg."""
    for piece in _PIECE.finditer(text):
        spaced = re.sub("(?<=[ཀ-\u0fbc]) ", "_", piece.group())
        yield _SYLLABLE.sub(lambda syllable: to_wylie(syllable.group()), spaced).encode()


@lru_cache(maxsize=1 << 16)
def wylie_word(word: str) -> str:
    """Wylie writes a tsheg as a space, so `_` stands for one inside a word."""
    return "_".join(to_wylie(in_one_piece(word)).split()) or word


def in_one_piece(word: str) -> str:
    """A word may run across a wrapped line."""
    return "".join(word.split())
