"""Word vectors with character n-grams, by fastText; and what all learners of vectors have in common."""

import errno
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsheg.errors import TshegError
from tsheg_pipelines.learn.files import LearnerInput, word_counts
from tsheg_schemas.settings import LearnSettings

_FEWEST_WORDS = 20
_MOST_BUCKETS = 200_000
_WORDS_IN_ALL_EPOCHS, _MOST_EPOCHS = 20_000_000, 20
NEGATIVES = 2


def check_vectors(vectors: NDArray[Any], name: str) -> None:
    bad = int((~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1)).sum())
    if bad:
        raise TshegError(f"{name}: {bad:,} of {len(vectors):,} vectors are NaN or zero, so nothing was published.")


def _frequent_words(counts: dict[str, int], settings: LearnSettings) -> int:
    return sum(count >= settings.min_count for count in counts.values())


def epochs_for(counts: dict[str, int], settings: LearnSettings, fewest: int) -> int:
    """A large corpus gains nothing from the passes that a small one needs."""
    return settings.epochs or min(max(round(_WORDS_IN_ALL_EPOCHS / sum(counts.values())), fewest), _MOST_EPOCHS)


def too_small(name: str, counts: dict[str, int], settings: LearnSettings) -> str | None:
    """A note for the user, if there are too few words to learn from."""
    if _frequent_words(counts, settings) >= _FEWEST_WORDS:
        return None
    return (
        f"{name} was not written: the corpus is too small, with fewer than {_FEWEST_WORDS} words "
        f"that occur {settings.min_count} times."
    )


def learn_fasttext(given: LearnerInput) -> str | None:
    return _fasttext(given, neg=given.settings.negatives or NEGATIVES, maxn=3, t=2e-4)


def learn_piece_vectors(given: LearnerInput) -> str | None:
    """For the paper's refiner, whose figures rest on these settings."""
    return _fasttext(given, neg=5, maxn=4, t=1e-4)


def _fasttext(given: LearnerInput, **options: float) -> str | None:
    import fasttext

    counts, settings = word_counts(given.vocabulary), given.settings
    if note := too_small("fasttext.bin", counts, settings):
        return note
    model = fasttext.train_unsupervised(
        str(given.sentences),
        model="cbow",
        lr=0.15,
        minn=3,
        dim=settings.dimensions,
        ws=settings.window,
        epoch=epochs_for(counts, settings, fewest=1),
        minCount=settings.min_count,
        bucket=min(_MOST_BUCKETS, 20 * _frequent_words(counts, settings)),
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
