"""Text as the network reads it: WordPiece pieces, nearly all of them whole syllables, in windows."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from tsheg.compiled import Array
from tsheg.text.atoms import BLANK, PARAGRAPH, SYLLABLE, Atoms, atoms_of
from tsheg.text.codepoints import Texts, from_strings, slices

PADDING, UNKNOWN, HIDDEN = range(3)
WINDOW = 256  # pieces
REACH = 64  # how many pieces after an argument its verb may stand
WORD_LENGTHS = range(2, 6)  # the pieces in a dictionary word that the network is told of
HASH_BASE = 8209

_LEFT_CONTEXT = 32
_MOST_PIECES = 8  # of one atom
_SHAD, _NEW_PARAGRAPH = "།", "¶"
_FOLDED = {
    "[\u0f35\u0f37\u200b-\u200d\ufeff\r]": "",
    "\u0f80": "\u0f72",
    "[0-9༠-༩]+": "0",
    "[A-Za-z]+": "a",
    "[\u4e00-\u9fff]+": "中",
    "\\s*\n\\s*": _NEW_PARAGRAPH,
}


def learn_tokenizer(texts: Iterable[str], size: int) -> Tokenizer:
    """All numbers share one piece, and so do all Latin words and all Chinese ones."""
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    folds = [normalizers.Replace(Regex(pattern), piece) for pattern, piece in _FOLDED.items()]
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), *folds])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex("[་༌\\s]+"), "removed"),
            pre_tokenizers.Split(Regex("[^\u0f00\u0f39\u0f40-\u0f84\u0f86-\u0fbc]"), "isolated"),
        ]
    )
    trainer = trainers.WordPieceTrainer(
        vocab_size=size, special_tokens=["[PAD]", "[UNK]", "[MASK]"], limit_alphabet=260, show_progress=False
    )
    tokenizer.train_from_iterator(chain([f"{_SHAD}\n"], texts), trainer)
    return tokenizer


class Pieces(NamedTuple):
    """Text `i` has the pieces `ids[bounds[i]:bounds[i + 1]]`."""

    ids: Array
    bounds: Array
    anchors: Array  # for each atom, the piece that carries its labels


def ranges(starts: Array, lengths: Array) -> Array:
    """The numbers from each start, as many as its length, in one array."""
    return np.asarray(np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths))


def pieces_of(tokenizer: Tokenizer, codes: Array, atoms: Atoms) -> Pieces:
    """Each distinct spelling is tokenised once. A stray tsheg has no piece, and takes the anchor before it."""
    spelled = slices(codes, atoms.start, atoms.body_end).dictionary_encode()
    encodings = tokenizer.encode_batch_fast(spelled.dictionary.to_pylist())
    spellings, spelling = [each.ids[:_MOST_PIECES] for each in encodings], spelled.indices.to_numpy()
    table = np.fromiter(chain.from_iterable(spellings), np.int64)
    sizes = np.fromiter(map(len, spellings), np.int64)

    opens_text = np.isin(np.arange(len(spelling)), atoms.bounds)
    is_syllable = atoms.kind == SYLLABLE
    # After a syllable with no tsheg, a space stands for a shad.
    lacks_shad = (atoms.gap == BLANK) & is_syllable & np.roll(is_syllable & (atoms.body_end == atoms.end), 1)
    after_break = (lacks_shad | (atoms.gap == PARAGRAPH)) & ~opens_text
    lengths = sizes[spelling]
    counts = np.maximum(lengths + after_break, opens_text)
    ends = np.cumsum(counts)
    firsts = ends - lengths

    ids = np.full(counts.sum(), UNKNOWN, np.int64)
    ids[ranges(firsts, lengths)] = table[ranges((np.cumsum(sizes) - sizes)[spelling], lengths)]
    breaks = np.where(lacks_shad, *tokenizer.encode(f"{_SHAD} {_NEW_PARAGRAPH}").ids)
    ids[firsts[after_break] - 1] = breaks[after_break]
    honoured = is_syllable & (codes[atoms.start] < ord("ཀ"))  # the sign is a piece of its own
    return Pieces(ids, np.append(0, ends)[atoms.bounds], np.minimum(firsts + honoured, ends - 1))


def pieces_in(tokenizer: Tokenizer, texts: Texts) -> Pieces:
    return pieces_of(tokenizer, texts.codes, atoms_of(texts))


def run_hashes(ids: Array, length: int) -> Array:
    """A hash of the `length` pieces that start at each place."""
    hashes = np.zeros(max(len(ids) - length + 1, 0), np.int64)
    for offset in range(length):
        hashes = hashes * HASH_BASE + ids[offset : offset + len(hashes)]
    return hashes


def dictionary_hashes(tokenizer: Tokenizer, words: Iterable[str]) -> Array:
    """In order. A word that ends in an open syllable is also known with each case affix."""
    words = [word.strip("་། ") for word in words]
    hosts = [word for word in words if word.endswith(tuple("\u0f72\u0f7a\u0f7c\u0f74པབམ"))]
    ids, bounds, _ = pieces_in(tokenizer, from_strings(words + [h + a for h in hosts for a in ("འི", "ས", "ར")]))
    hashes = [run_hashes(ids, length)[bounds[:-1][np.diff(bounds) == length]] for length in WORD_LENGTHS]
    return np.unique(np.concatenate([[-1], *hashes]))


class Windows(NamedTuple):
    """Window `i` shows the pieces `start[i]:end[i]`, and labels those from `first[i]` up to the next one's `first`."""

    start: Array
    end: Array
    first: Array


def windows_of(bounds: Array) -> Windows:
    """No window holds two texts. Within a long text they overlap, so that every piece can see its verb."""
    lengths, stride = np.diff(bounds), WINDOW - _LEFT_CONTEXT - REACH
    counts = (1 + -(-np.maximum(lengths - WINDOW, 0) // stride)) * (lengths > 0)
    number, text = ranges(np.zeros_like(counts), counts), np.repeat(np.arange(len(counts)), counts)
    end = np.minimum(bounds[text] + number * stride + WINDOW, bounds[text + 1])
    first = bounds[text] + number * stride + _LEFT_CONTEXT * (number > 0)
    return Windows(np.maximum(end - WINDOW, bounds[text]), end, first)
