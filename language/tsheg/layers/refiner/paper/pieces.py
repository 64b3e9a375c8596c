"""BPE pieces of syllables and affixes, as the paper's network reads them, and its seven labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.layers.refiner.units import Units
from tsheg.segmenter.features import may_continue
from tsheg.text.atoms import Atoms
from tsheg.text.codepoints import from_strings, slices
from tsheg.text.keys import join, plain_key, syllable_key

# BPE over syllables and affixes. Each is written as one code point, so that subword-nmt never cuts one.

_FIRST_SYMBOL, _SYMBOLS = 0x20000, 0x77FFD  # two code points each: within a word, and at its end
_LONGEST_MERGED = 24  # symbols; a longer word stays in single ones, which keeps the time linear


class Pieces(NamedTuple):
    """Runs of symbols. Piece `i` has `codes[bounds[i]:bounds[i + 1]]`."""

    codes: Array
    bounds: Array
    start: Array  # in the units' text
    end: Array
    opens_word: Array  # in the baseline's segmentation
    may_join: Array  # whether a word may run on into the next piece

    def texts(self) -> pa.StringArray:
        return slices(self.codes, self.bounds[:-1], self.bounds[1:])

    def keys(self) -> Array:
        return _keys(self.codes, self.bounds)

    def is_subword(self) -> Array:
        return np.asarray(~(self.opens_word & np.append(self.opens_word[1:], True)))


class Merges(NamedTuple):
    pairs: Array  # sorted keys
    ranks: Array


def piece_keys(pieces: list[str]) -> Array:
    return _keys(*from_strings(pieces))


def merges_of(codes: str, count: int) -> Merges:
    """The first `count` merges of a subword-nmt codes file."""
    pairs = [line.replace("</w>", "").split(" ") for line in codes.split("\n")[1:] if line][:count]
    left, right = (piece_keys([pair[side] for pair in pairs]) for side in (0, 1))
    keys = np.array([join(*pair) for pair in zip(left, right, strict=True)], np.int64)
    return Merges(*np.unique(keys, return_index=True))


def pieces_of(units: Units, merges: Merges | None) -> Pieces:
    """The baseline's words cut by `merges`; with none, left whole."""
    opens_word = np.zeros(len(units.texts.codes), bool)
    opens_word[units.token_starts] = True
    codes, start, end, opens, joins = _symbols(units.texts.codes, units.atoms(), opens_word)
    firsts = np.flatnonzero(opens if merges is None else _merge(codes, opens, *merges))
    bounds = np.append(firsts, len(codes))
    return Pieces(codes, bounds, start[firsts], end[bounds[1:] - 1], opens[firsts], joins[bounds[1:] - 1])


@kernel
def _keys(codes: Array, bounds: Array) -> Array:
    keys = np.empty(len(bounds) - 1, np.int64)
    for piece in range(len(keys)):
        keys[piece] = plain_key(codes, bounds[piece], bounds[piece + 1])
    return keys


@kernel
def _symbols(text: Array, atoms: Atoms, opens_word: Array) -> tuple[Array, ...]:
    """Every possible affix is a symbol of its own, whether or not the baseline cut it."""
    size = 3 * len(atoms.key)
    codes, starts, ends = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    joins, count = np.ones(size, np.bool_), 0
    for atom in range(len(atoms.key)):
        start, key = atoms.start[atom], int(atoms.stem[atom])
        cut = atoms.cut[atom]
        while cut:
            codes[count], starts[count], ends[count] = key % _SYMBOLS, start, cut
            count += 1
            start, cut = cut, cut + 1
            while cut < atoms.body_end[atom] and not opens_word[cut]:
                cut += 1
            key = syllable_key(text, start, cut) + 1  # the affix ས is not the word ས
            cut = cut if cut < atoms.body_end[atom] else 0
        codes[count], starts[count], ends[count] = key % _SYMBOLS, start, atoms.end[atom]
        joins[count] = atom + 1 < len(atoms.key) and may_continue(atoms.kind, atoms.gap, atom, atom + 1)
        count += 1
    opens = opens_word[starts[:count]]
    for symbol in range(count):
        codes[symbol] = _FIRST_SYMBOL + 2 * codes[symbol] + (symbol + 1 == count or opens[symbol + 1])
    return codes[:count], starts[:count], ends[:count], opens, joins[:count]


@kernel
def _merge(codes: Array, opens_word: Array, pairs: Array, ranks: Array) -> Array:
    """Which symbols open a piece, once each word's merges are applied in the order that they were learned."""
    opens = np.ones(len(codes) + 1, np.bool_)
    words = np.append(np.flatnonzero(opens_word), len(codes))
    for word in range(len(words) - 1):
        first, limit = words[word], words[word + 1]
        while limit - first <= _LONGEST_MERGED:
            best_rank, best_seam, left, seam = 1 << 30, -1, -1, first
            for end in range(first + 1, limit + 1):
                if not opens[end]:
                    continue
                if left >= 0:
                    pair = join(plain_key(codes, left, seam), plain_key(codes, seam, end))
                    at = np.searchsorted(pairs, pair)
                    if at < len(pairs) and pairs[at] == pair and ranks[at] < best_rank:
                        best_rank, best_seam = ranks[at], seam
                left, seam = seam, end
            if best_seam < 0:
                break
            opens[best_seam] = False
    return opens[:-1]


UNKNOWN = 0
MOST_WORDS = 120
_MOST_PIECES = 4 * MOST_WORDS  # only for a word of absurd length


class Sequences(NamedTuple):
    """Sequence `i` has pieces `bounds[i]` to `bounds[i + 1]`."""

    bounds: Array
    rows: Array
    is_subword: Array

    def padded(self, chosen: Array) -> tuple[Array, Array]:
        """The pieces of some sequences as a [time, sequence] table of indices, and where it is not padding."""
        lengths = self.bounds[chosen + 1] - self.bounds[chosen]
        steps = np.arange(lengths.max())[:, None]
        return self.bounds[chosen] + np.minimum(steps, lengths - 1), steps < lengths


def sequences_of(units: Units, pieces: Pieces, vocabulary: Array) -> Sequences:
    """`vocabulary` holds sorted piece keys. A unit is one sequence, split after every 120 words."""
    keys = pieces.keys()
    at = np.minimum(np.searchsorted(vocabulary, keys), len(vocabulary) - 1)
    firsts = np.searchsorted(pieces.start, units.texts.bounds)
    first = np.repeat(firsts[:-1], np.diff(firsts))
    words = np.cumsum(pieces.opens_word)
    opens = pieces.opens_word & ((words - words[first]) % MOST_WORDS == 0)
    position = np.arange(len(keys))
    opens |= (position - np.maximum.accumulate(position * opens)) % _MOST_PIECES == 0
    rows = np.where(vocabulary[at] == keys, at + 1, UNKNOWN)
    return Sequences(np.append(np.flatnonzero(opens), len(keys)), rows, pieces.is_subword())


def by_length(bounds: Array, most_pieces: int, chosen: Array | None = None) -> Iterator[Array]:
    """Batches of sequences of about one length, each padded to at most `most_pieces`."""
    lengths = np.diff(bounds)
    order = np.arange(len(lengths)) if chosen is None else chosen
    order = order[np.argsort(-lengths[order], kind="stable")]
    while len(order):
        size = max(1, most_pieces // lengths[order[0]])
        yield order[:size]
        order = order[size:]


BEGIN, MIDDLE, END, SINGLE, VIRTUAL_BEGIN, VIRTUAL_MIDDLE, VIRTUAL_END = range(7)
LABELS = 7
CLOSING = np.isin(np.arange(LABELS), [END, SINGLE, VIRTUAL_END])


def labels_of(piece_starts: Array, gold_starts: Array) -> Array:
    """Both are sorted, and begin alike.

    Where pieces cannot form the gold words, the smallest span whose edges agree is a virtual word.
    """
    opens = np.isin(piece_starts, gold_starts)
    closes = np.append(opens[1:], True)
    gold_words = np.diff(np.searchsorted(gold_starts, piece_starts[opens]), append=len(gold_starts))
    virtual = (gold_words > 1)[np.cumsum(opens) - 1]
    real = np.where(closes, np.where(opens, SINGLE, END), np.where(opens, BEGIN, MIDDLE))
    made_up = np.where(closes, VIRTUAL_END, np.where(opens, VIRTUAL_BEGIN, VIRTUAL_MIDDLE))
    return np.where(virtual, made_up, real).astype(np.uint8)


def words_of(piece_starts: Array, piece_ends: Array, closes: Array) -> tuple[Array, Array]:
    """A word ends at each closing piece, and at the end of the input whatever its label."""
    closes = np.append(closes[:-1], True)
    return piece_starts[np.roll(closes, 1)], piece_ends[closes]
