"""The predicate paper's word2vec models and CRFs, as Ray tasks. Each leaves a cache entry, so a run can resume."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save

from tsheg.compiled import Array
from tsheg.errors import InputError
from tsheg_app.experiments.predicate_crf import Sample, run_trial
from tsheg_schemas.settings import Section, Weights, available_cores
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.keys import key_for, work_key
from tsheg_schemas.storage.store import Shard, Store
from tsheg_workers.launcher import local_ray

_SETS = ("dev", "test")


class PredicateExperimentSettings(Section):
    cores: int = Field(default_factory=available_cores, ge=1, description="How many tasks run at once.")
    weights: Weights = Field(default={}, description="How often a raw sentence counts, as in a build.")
    epochs: int = Field(default=5, ge=1, description="word2vec's passes over the words.")
    min_count: int = Field(default=5, ge=1, description="Rarer words get a vector of zeros.")


class Embedding(NamedTuple):
    algorithm: str  # CBOW or skip-gram
    dimensions: int
    window: int


class Trial(NamedTuple):
    semantic: bool
    embedding: Embedding | None


def _learn_vectors(
    embedding: Embedding, store: Store, words: Sequence[str], text: Path, min_count: int, epochs: int
) -> Shard:
    """Store a unit vector for each of `words`, or zeros. One thread makes the result repeatable."""
    from gensim.models import Word2Vec

    model = Word2Vec(
        sg=embedding.algorithm != "CBOW",
        vector_size=embedding.dimensions,
        window=embedding.window,
        min_count=min_count,
        workers=1,
    )
    model.build_vocab(corpus_file=str(text))
    if not len(model.wv):
        raise InputError(f"no word occurs {min_count} times in the build. Pass a larger --build.")
    model.train(corpus_file=str(text), total_words=model.corpus_total_words, epochs=epochs)
    rows = np.zeros((len(words), embedding.dimensions), np.float32)
    for row, word in enumerate(words):
        if word in model.wv:
            rows[row] = model.wv.get_vector(word, norm=True)
    return Shard(blobs={"vectors": store.put_bytes(save({"rows": rows}), ".safetensors")})


def _rows_for(table: Array, known: Sequence[str], words: list[str]) -> Array:
    row_of = {word: row for row, word in enumerate(known)}
    return table[[row_of[word] for word in words]]


def _run_trial(
    semantic: bool, store: Store, samples: Sequence[Sample], words: Sequence[str], learned: Shard | None
) -> Shard:
    table = load_file(store.path(learned.blobs["vectors"]))["rows"] if learned else None
    vectors = None if table is None else partial(_rows_for, table, words)
    counts = run_trial(samples[0], samples[1:], semantic, vectors)
    return Shard(
        blobs={"counts": store.put_bytes(save(dict(zip(_SETS, map(np.array, counts), strict=True))), ".safetensors")}
    )


def _vectors(cache: Cache, embedding: Embedding, *arguments: Any) -> Shard:
    return cache.kept(key_for(embedding), lambda: _learn_vectors(embedding, cache.store, *arguments))


def _trial(
    cache: Cache, semantic: bool, samples: Sequence[Sample], words: Sequence[str], learned: Shard | None
) -> Shard:
    key = key_for(semantic, learned and learned.blobs)
    return cache.kept(key, lambda: _run_trial(semantic, cache.store, samples, words, learned))


def run_trials(
    trials: Sequence[Trial],
    samples: Sequence[Sample],
    text: Path,
    store: Store,
    settings: PredicateExperimentSettings,
    progress: Callable[[int, int], None],
) -> dict[Trial, list[Array]]:
    """Train on the first sample, and return each trial's counts on the others."""
    words = sorted({word for sample in samples for word in sample.words})
    learning = text, settings.min_count, settings.epochs
    vectors = Cache(store, "vectors", work_key(words, learning))
    counts = Cache(store, "trials", work_key(samples))
    with local_ray(settings.cores):
        import ray

        shared = ray.put(samples), ray.put(words)
        learned = {
            embedding: embedding and ray.remote(_vectors).remote(vectors, embedding, shared[1], *learning)
            for embedding in dict.fromkeys(trial.embedding for trial in trials)
        }
        results = [
            ray.remote(_trial).remote(counts, each.semantic, *shared, learned[each.embedding]) for each in trials
        ]
        pending = results
        while pending:
            done, pending = ray.wait(pending)
            ray.get(done)
            progress(len(trials) - len(pending), len(trials))
        stored = [load_file(store.path(shard.blobs["counts"])) for shard in ray.get(results)]
    return {trial: [arrays[name] for name in _SETS] for trial, arrays in zip(trials, stored, strict=True)}
