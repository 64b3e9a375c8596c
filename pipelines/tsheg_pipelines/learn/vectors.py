"""Word vectors: CBOW with character n-grams by fastText, and over whole words by gensim."""

import errno
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tsheg.errors import TshegError
from tsheg_pipelines.learn.files import LearnerInput, as_lines, word_counts
from tsheg_schemas.settings import LearnSettings

_FEWEST_WORDS = 20
_MOST_BUCKETS = 200_000
_WORDS_IN_ALL_EPOCHS, _MOST_EPOCHS = 20_000_000, 20
_ROWS_AT_ONCE = 10_000
# The context is summed. With few negative samples, these do as well as gensim's defaults do with five.
_WORD2VEC = {"alpha": 0.05, "cbow_mean": 0, "sample": 3e-4, "ns_exponent": 0.9}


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
    return _fasttext(given, neg=given.settings.negatives or 3, maxn=3, t=2e-4)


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
    from gensim.models import Word2Vec

    counts, settings = word_counts(given.vocabulary), given.settings
    if _frequent_words(counts, settings) < _FEWEST_WORDS:
        return _too_small("word2vec.txt", given)
    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives or 2,
        epochs=_epochs(counts, settings, fewest=2),
        min_count=settings.min_count,
        workers=given.threads,
        **_WORD2VEC,
    )
    model.build_vocab_from_freq(counts)  # gensim would count the words again, in Python
    model.train(corpus_file=str(given.sentences), total_words=sum(counts.values()), epochs=model.epochs)
    check_vectors(model.wv.vectors, "word2vec.txt")
    _write_as_text(model.wv.index_to_key, model.wv.vectors, given.models / "word2vec.txt")
    return None


def _write_as_text(words: list[str], vectors: NDArray[Any], path: Path) -> None:
    """word2vec's format. gensim's own writer runs Python for each number."""
    columns = [pa.array(words), *map(pa.array, vectors.T)]
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for at in range(0, len(words), _ROWS_AT_ONCE):
            file.write(as_lines([column[at : at + _ROWS_AT_ONCE] for column in columns]))
