"""The tokens of a sentence table, flat: the form in which taggers and word counts read them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel
from tsheg.text.characters import ATTACHED, HONORIFIC, IDEOGRAPH, LETTER, SYMBOL, VISARGA, class_of
from tsheg.text.codepoints import Texts, from_arrow, slices
from tsheg.text.keys import describe_word
from tsheg.text.search_keys import token_keys


class Tokens(NamedTuple):
    """Sentence `i` has tokens `bounds[i]` to `bounds[i + 1]`. Positions index `sentences.codes`."""

    sentences: Texts
    bounds: Array
    start: Array
    end: Array

    def nested(self, values: pa.Array) -> pa.ListArray:
        """One value for each token, as a list for each sentence."""
        return pa.ListArray.from_arrays(self.bounds.astype(np.int32), values)

    def texts(self) -> pa.StringArray:
        return slices(self.sentences.codes, self.start, self.end)

    def kinds(self) -> Array:
        """Each token's character class: LETTER for any Tibetan word."""
        return _kinds(self.sentences.codes, self.start, self.end)

    def keys(self) -> Array:
        """As a dictionary spells them: a host has the འ that its affix displaced."""
        return _keys(*self.sentences, self.bounds, self.start, self.end)

    def bare_words(self) -> pa.ListArray:
        """Each sentence's words, without its punctuation, as their search keys."""
        is_word = self.kinds() <= IDEOGRAPH
        words = token_keys(self.sentences, self.start[is_word], self.end[is_word])
        return pa.ListArray.from_arrays(np.append(0, np.cumsum(is_word))[self.bounds].astype(np.int32), words)


def tokens_in(sentences: pa.Table, texts: Texts | None = None) -> Tokens:
    """Reads `start`, `token_starts` and `token_ends`; and `text`, unless `texts` holds it."""
    texts = texts or from_arrow(sentences["text"])
    counts = pc.list_value_length(sentences["token_starts"]).to_numpy()
    shift = np.repeat((texts.bounds[:-1] - sentences["start"].to_numpy()).astype(np.int32), counts)
    start, end = (pc.list_flatten(sentences[name]).to_numpy() + shift for name in ("token_starts", "token_ends"))
    return Tokens(texts, np.append(0, np.cumsum(counts, dtype=np.int64)), start, end)


def with_edges(sentences: pa.Table, texts: Texts, starts: Array, ends: Array) -> pa.Table:
    """The table with other tokens. `texts` are its sentences, and the edges are positions in them."""
    bounds = np.searchsorted(starts, texts.bounds).astype(np.int32)
    shift = np.repeat(sentences["start"].to_numpy() - texts.bounds[:-1], np.diff(bounds))
    edges = {"token_starts": starts, "token_ends": ends}
    columns = {name: pa.ListArray.from_arrays(bounds, (edges[name] + shift).astype(np.int32)) for name in edges}
    return with_columns(sentences, pa.table(columns))


def with_columns(table: pa.Table, newer: pa.Table) -> pa.Table:
    return pa.table({name: each[name] for each in (table, newer) for name in each.column_names})


@kernel
def _keys(codes: Array, text_bounds: Array, bounds: Array, starts: Array, ends: Array) -> Array:
    keys = np.empty(len(starts), np.int64)
    for text in range(len(bounds) - 1):
        for token in range(bounds[text], bounds[text + 1]):
            keys[token] = describe_word(codes, starts[token], ends[token], text_bounds[text + 1])[0]
    return keys


@kernel
def _kinds(codes: Array, starts: Array, ends: Array) -> Array:
    kinds = np.empty(len(starts), np.uint8)
    for token in range(len(starts)):
        at = starts[token]
        while at + 1 < ends[token] and class_of(codes[at]) == ATTACHED:
            at += 1
        kind = class_of(codes[at])
        honoured = at + 1 < ends[token] and class_of(codes[at + 1]) == LETTER
        if kind == ATTACHED or (kind == HONORIFIC and not honoured):
            kind = SYMBOL
        elif kind <= VISARGA or honoured:
            kind = LETTER
        kinds[token] = kind
    return kinds
