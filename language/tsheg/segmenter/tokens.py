"""The tokens of a sentence table, flat: the form in which taggers and word counts read them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, inner_kernel, kernel, unsigned
from tsheg.simd import load
from tsheg.text.characters import ATTACHED, HONORIFIC, IDEOGRAPH, LETTER, SYMBOL, VISARGA, class_of
from tsheg.text.codepoints import Texts, from_arrow, slices
from tsheg.text.keys import describe_word
from tsheg.text.reading import reading_of
from tsheg.text.runs import LANES, low_bytes, within
from tsheg.text.search_keys import hosts_in, keys_in

_MEMO_BITS = 16


class Types(NamedTuple):
    """Tokens that are spelt alike, so that work on a word is done once. A rare spelling may have several types."""

    of_token: Array
    start: Array  # of the first token of each type
    end: Array
    is_host: Array  # whether an affix follows it


class Tokens(NamedTuple):
    """Sentence `i` has tokens `bounds[i]` to `bounds[i + 1]`. Positions index `sentences.codes`."""

    sentences: Texts
    bounds: Array
    start: Array
    end: Array

    def coded(self, codes: Array, names: pa.Array) -> pa.ListArray:
        """For each token, the one of `names` that it has the number of, as a dictionary array for each sentence."""
        return self.nested(pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), names, safe=False))

    def nested(self, values: pa.Array) -> pa.ListArray:
        """One value for each token, as a list for each sentence."""
        return pa.ListArray.from_arrays(self.bounds.astype(np.int32), values)

    def texts(self) -> pa.StringArray:
        return slices(self.sentences.codes, self.start, self.end)

    def kinds(self) -> Array:
        """Each token's character class: LETTER for any Tibetan word."""
        return kinds_of(self.sentences.codes, self.start, self.end)

    def types(self) -> Types:
        hosts = hosts_in(self.sentences, self.start, self.end)
        of_token, firsts = _types(self.sentences.codes, self.start, self.end, hosts)
        return Types(of_token, self.start[firsts], self.end[firsts], hosts[firsts])

    def keys(self) -> Array:
        """As a dictionary spells them: a host has the འ that its affix displaced."""
        return _keys(*self.sentences, self.bounds, self.start, self.end)

    def bare_words(self) -> pa.ListArray:
        """Each sentence's words, without its punctuation, as their search keys."""
        reading, is_word = reading_of(self.sentences), self.kinds() <= IDEOGRAPH
        starts, ends = (reading.as_read(edges[is_word]) for edges in (self.start, self.end))
        types = Tokens(reading.texts, self.bounds, starts, ends).types()
        words = keys_in(reading.texts.codes, *types[1:]).take(types.of_token)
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


@inner_kernel
def token_at(ends: Array, token: int, limit: int, position: int) -> int:
    """The token that holds `position`, from `token` on. It is seldom more than two further, so those take no branch."""
    for _ in range(2):
        token += (token + 1 < limit) & (ends[unsigned(token)] <= position)
    while (token + 1 < limit) & (ends[unsigned(token)] <= position):
        token += 1
    return token


@inner_kernel
def _packed(codes: Array, at: int, length: int) -> int:
    """Up to LANES codes, a byte each; or -1 if one is from outside the Tibetan block."""
    used = (1 << length) - 1
    packed = low_bytes(load(codes, at, LANES)) & (1 << 4 * length << 4 * length) - 1  # one shift could not reach 64
    return int(packed) if within(codes, at, 0x0F01, 0x0FFE) & used == used else -1


@kernel
def _types(codes: Array, starts: Array, ends: Array, hosts: Array) -> tuple[Array, Array]:
    """Each token's type, and each type's first token."""
    of_token, firsts, count = np.empty(len(starts), np.int32), np.empty(len(starts), np.int64), 0
    slots = 1 << _MEMO_BITS if len(starts) > 4000 else 256  # clearing them all would cost a short text most
    memo = np.zeros((slots, 3), np.int64)
    for token in range(len(starts)):
        start, length = starts[token], ends[token] - starts[token]
        head = tail = -1
        if 0 < length < 2 * LANES and start + 2 * LANES <= len(codes):
            head, tail = (
                _packed(codes, start, min(length, LANES)),
                _packed(codes, start + LANES, max(length - LANES, 0)),
            )
        is_packed, tail = (head != -1) & (tail != -1), tail | hosts[token] << 56
        mixed = (unsigned(head) + unsigned(tail) * unsigned(0x2545F4914F6CDD1D)) * unsigned(0x5851F42D4C957F2D)
        known = memo[mixed >> unsigned(64 - _MEMO_BITS) & unsigned(slots - 1)]
        if not (is_packed & (known[0] == head) & (known[1] == tail)):
            known[0], known[1], known[2] = head, tail, count
            firsts[count], count = token, count + 1
        of_token[token] = known[2]
    return of_token, firsts[:count]


@kernel
def _keys(codes: Array, text_bounds: Array, bounds: Array, starts: Array, ends: Array) -> Array:
    keys = np.empty(len(starts), np.int64)
    for text in range(len(bounds) - 1):
        for token in range(bounds[text], bounds[text + 1]):
            keys[token] = describe_word(codes, starts[token], ends[token], text_bounds[text + 1])[0]
    return keys


@kernel
def kinds_of(codes: Array, starts: Array, ends: Array) -> Array:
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
