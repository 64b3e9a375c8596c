"""Word vectors: CBOW with character n-grams by fastText, and over whole words by gensim."""

import errno
import os
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tsheg.errors import TshegError
from tsheg_pipelines.learn.files import LearnerInput, as_lines, word_counts
from tsheg_schemas.settings import LearnSettings

_FEWEST_WORDS = 20
_MOST_BUCKETS = 200_000
_WORDS_IN_ALL_EPOCHS, _MOST_EPOCHS = 20_000_000, 20
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 10_000, 1 << 23
_LINE = 1000  # words
_RATES = 0.07, 0.005  # of learning, first and last
_COMMON = 3e-4  # of all words; a word that is commoner is often passed over
_NEGATIVES = 2


def check_vectors(vectors: NDArray[Any], name: str) -> None:
    bad = int((~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1)).sum())
    if bad:
        raise TshegError(f"{name}: {bad:,} of {len(vectors):,} vectors are NaN or zero, so nothing was published.")


def _frequent_words(counts: dict[str, int], settings: LearnSettings) -> int:
    return sum(count >= settings.min_count for count in counts.values())


def _epochs(counts: dict[str, int], settings: LearnSettings, fewest: int) -> int:
    """A large corpus gains nothing from the passes that a small one needs."""
    return settings.epochs or min(max(round(_WORDS_IN_ALL_EPOCHS / sum(counts.values())), fewest), _MOST_EPOCHS)


def _too_small(name: str, given: LearnerInput) -> str:
    return (
        f"{name} was not written: the corpus is too small, with fewer than {_FEWEST_WORDS} words "
        f"that occur {given.settings.min_count} times."
    )


def learn_fasttext(given: LearnerInput) -> str | None:
    return _fasttext(given, neg=given.settings.negatives or _NEGATIVES, maxn=3, t=2e-4)


def learn_piece_vectors(given: LearnerInput) -> str | None:
    """For the paper's refiner, whose figures rest on these settings."""
    return _fasttext(given, neg=5, maxn=4, t=1e-4)


def _fasttext(given: LearnerInput, **options: float) -> str | None:
    import fasttext

    counts, settings = word_counts(given.vocabulary), given.settings
    if (words := _frequent_words(counts, settings)) < _FEWEST_WORDS:
        return _too_small("fasttext.bin", given)
    model = fasttext.train_unsupervised(
        str(given.sentences),
        model="cbow",
        lr=0.15,
        minn=3,
        dim=settings.dimensions,
        ws=settings.window,
        epoch=_epochs(counts, settings, fewest=1),
        minCount=settings.min_count,
        bucket=min(_MOST_BUCKETS, 20 * words),
        thread=given.threads,
        verbose=0,
        **options,
    )
    check_vectors(model.get_input_matrix(), "fasttext.bin")
    model.save_model(str(path := given.models / "fasttext.bin"))
    _check_ending(path, model.get_output_matrix()[-1].tobytes())
    return None


def _check_ending(path: Path, ending: bytes) -> None:
    """fastText does not notice a write that fails."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(ending), 0))
        if file.read() != ending:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def learn_word2vec(given: LearnerInput) -> str | None:
    """gensim spends more time on reading words than on learning, and takes the GIL four times for each line.

    So each epoch is handed to it in long lines, already subsampled, with a short number in place of each word.
    """
    from gensim.models import Word2Vec

    counts, settings = word_counts(given.vocabulary), given.settings
    if _frequent_words(counts, settings) < _FEWEST_WORDS:
        return _too_small("word2vec.txt", given)
    words = [word for word, count in counts.items() if count >= settings.min_count]
    numbers = {f"{place:x}": counts[word] for place, word in enumerate(words)}
    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives or _NEGATIVES,
        min_count=1,
        sample=0,
        cbow_mean=0,  # a summed context does as well with few negative samples as the mean does with five
        workers=given.threads,
    )
    model.build_vocab_from_freq(numbers)
    pieces, random = _places_of(words, given.sentences), np.random.default_rng(0)
    text = given.sentences.with_name("epoch.txt")
    for first_rate, last_rate in pairwise(np.linspace(*_RATES, _epochs(counts, settings, fewest=2) + 1)):
        if lines := _write_epoch(pieces, numbers, random, text):
            model.train(
                corpus_file=str(text),
                epochs=1,
                start_alpha=first_rate,
                end_alpha=last_rate,
                total_words=lines * _LINE,
                total_examples=ceil(lines / given.threads),  # each thread lowers the rate by its own lines
            )
    check_vectors(vectors := model.wv[list(numbers)], "word2vec.txt")
    _write_as_text(words, vectors, given.models / "word2vec.txt")
    return None


def _places_of(words: list[str], sentences: Path) -> list[NDArray[Any]]:
    """The text in pieces, as each word's place in `words`. Other words are left out."""
    pieces, known = [], pa.array(words, pa.binary())
    with sentences.open("rb") as file:
        while piece := file.read(_BYTES_AT_ONCE) + file.readline():
            found = pc.split_pattern(pa.array([piece.replace(b"\n", b" ")]), " ").flatten()
            pieces.append(pc.index_in(found, known).drop_null().to_numpy())
    return pieces


def _write_epoch(pieces: list[NDArray[Any]], numbers: dict[str, int], random: np.random.Generator, path: Path) -> int:
    """Common words are dropped at random, by word2vec's own rule. Returns how many lines there are."""
    rarity = _COMMON * sum(numbers.values()) / np.array(list(numbers.values()), np.float32)
    chances, lines = np.sqrt(rarity) + rarity, 0
    spelled = np.char.ljust(np.array(list(numbers), bytes), max(map(len, numbers)) + 1)
    with path.open("wb") as file:
        for piece in pieces:
            kept = spelled[piece[random.random(len(piece), np.float32) < chances[piece]]]
            for at in range(0, len(kept), _LINE):
                file.write(kept[at : at + _LINE].tobytes() + b"\n")
                lines += 1
    return lines


def _write_as_text(words: list[str], vectors: NDArray[Any], path: Path) -> None:
    """word2vec's format. gensim's own writer runs Python for each number."""
    columns = [pa.array(words), *map(pa.array, vectors.T)]
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for at in range(0, len(words), _ROWS_AT_ONCE):
            file.write(as_lines([column[at : at + _ROWS_AT_ONCE] for column in columns]))
