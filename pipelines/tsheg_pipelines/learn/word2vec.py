"""word2vec's CBOW with negative sampling, over whole words.

gensim's takes four times as long on a narrow window, since it calls BLAS for each row and waits for it from memory.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, inner_kernel
from tsheg.simd import lane_sum, load, plus, prefetch, store, times, times_plus
from tsheg_pipelines.learn.files import LearnerInput, as_lines, word_counts
from tsheg_pipelines.learn.vectors import NEGATIVES, check_vectors, epochs_for, too_small
from tsheg_schemas.settings import LearnSettings

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 10_000, 1 << 23
_RATES = 0.07, 0.005  # of learning, first and last
_COMMON = 3e-4  # of all words; a word that is commoner is often passed over
_NOISE = 1 << 20  # places in the table that negative samples are drawn from
# Threads fight over the commonest words' rows, so another is worth it only for this many words in all epochs.
_WORDS_TO_A_THREAD = 50_000_000
_LANES, _AHEAD = 16, 3  # floats in a cache line; words whose rows are fetched before their turn


class _Network(NamedTuple):
    """Rows are padded to whole cache lines."""

    vectors: Array
    outputs: Array


@inner_kernel
def _add(target: Array, source: Array, factor: float) -> None:
    for at in range(0, len(target), _LANES):
        store(target, at, times_plus(load(source, at, _LANES), factor, load(target, at, _LANES)))


@inner_kernel
def _chance(context: Array, output: Array) -> float:
    sums = times(load(context, 0, _LANES), load(output, 0, _LANES))
    for at in range(_LANES, len(context), _LANES):
        sums = plus(sums, times(load(context, at, _LANES), load(output, at, _LANES)))
    return float(1 / (1 + np.exp(-lane_sum(sums))))


@inner_kernel
def _learn(
    network: _Network, words: Array, reaches: Array, noise: Array, rate: float, scratch: Array, steps: Array
) -> None:
    """Each word is told from its `noise` by the sum of the words in its reach. A mean would need more noise."""
    vectors, outputs = network
    context, error = scratch[0], scratch[1]
    for at, word in enumerate(words):
        ahead, first, limit = min(at + _AHEAD, len(words) - 1), max(at - reaches[at], 0), at + reaches[at] + 1
        for lane in range(0, len(context), _LANES):
            prefetch(vectors[words[min(ahead + 1, len(words) - 1)]], lane)
            prefetch(outputs[words[ahead]], lane)
            for other in noise[ahead]:
                prefetch(outputs[other], lane)
        context[:] = error[:] = 0
        for place, near in enumerate(words[first:limit], first):
            _add(context, vectors[near], place != at)
        steps[0] = rate * (1 - _chance(context, outputs[word]))
        for number, other in enumerate(noise[at], 1):
            steps[number] = -rate * _chance(context, outputs[other]) * (other != word)
        for number, step in enumerate(steps):
            output = outputs[noise[at, number - 1] if number else word]
            _add(error, output, step)
            _add(output, context, step)
        for place, near in enumerate(words[first:limit], first):
            _add(vectors[near], error, (place != at) / max(len(words[first:limit]) - 1, 1))


def _rows(count: int, dimensions: int) -> Array:
    width = -(-dimensions // _LANES) * _LANES
    block = np.zeros((count + 1) * width, np.float32)
    return block[-block.ctypes.data % 64 // 4 :][: count * width].reshape(count, width)


def cbow_vectors(text: Sequence[Array], counts: Array, epochs: int, settings: LearnSettings, threads: int) -> Array:
    """A row for each of `counts`. `text` is in pieces, as the words' places among them."""
    dimensions, negatives = settings.dimensions, settings.negatives or NEGATIVES
    network = _Network(_rows(len(counts), dimensions), _rows(len(counts), dimensions))
    network.vectors[:, :dimensions] = np.random.default_rng(0).uniform(-1, 1, (len(counts), dimensions)) / dimensions
    rarity, weights = (_COMMON * counts.sum() / counts).astype(np.float32), np.cumsum(counts**0.75)
    chances = np.sqrt(rarity) + rarity
    noise = np.searchsorted(weights, (np.arange(_NOISE) + 0.5) * weights[-1] / _NOISE).astype(np.int32)

    def learn(turn: int) -> None:
        draw, piece = np.random.default_rng(turn), text[turn % len(text)]
        words = piece[draw.random(len(piece), np.float32) < chances.take(piece)]
        reaches = draw.integers(settings.window, size=len(words), dtype=np.int32) + 1
        others = noise.take(draw.integers(_NOISE, size=(len(words), negatives), dtype=np.int32))
        rate = np.interp(turn + 0.5, (0, epochs * len(text)), _RATES)
        _learn(network, words, reaches, others, rate, _rows(2, dimensions), np.empty(1 + negatives, np.float32))

    with ThreadPoolExecutor(min(threads, 1 + epochs * int(counts.sum()) // _WORDS_TO_A_THREAD)) as pool:
        list(pool.map(learn, range(epochs * len(text))))
    return network.vectors[:, :dimensions]


def learn_word2vec(given: LearnerInput) -> str | None:
    counts, settings = word_counts(given.vocabulary), given.settings
    if note := too_small("word2vec.txt", counts, settings):
        return note
    kept = {word: count for word, count in counts.items() if count >= settings.min_count}
    text, epochs = list(_places_of(list(kept), given.sentences)), epochs_for(counts, settings, fewest=2)
    vectors = cbow_vectors(text, np.array(list(kept.values())), epochs, settings, given.threads)
    check_vectors(vectors, "word2vec.txt")
    _write_as_text(list(kept), vectors, given.models / "word2vec.txt")
    return None


def _places_of(words: list[str], sentences: Path) -> Iterator[Array]:
    """The text in pieces, as each word's place in `words`. Other words are left out."""
    known = pa.array(words, pa.binary())
    with sentences.open("rb") as file:
        while piece := file.read(_BYTES_AT_ONCE) + file.readline():
            found = pc.split_pattern(pa.array([piece.replace(b"\n", b" ")]), " ").flatten()
            yield pc.index_in(found, known).drop_null().to_numpy()


def _write_as_text(words: list[str], vectors: Array, path: Path) -> None:
    columns = [pa.array(words), *map(pa.array, vectors.T)]
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for at in range(0, len(words), _ROWS_AT_ONCE):
            file.write(as_lines([column[at : at + _ROWS_AT_ONCE] for column in columns]))
