"""Words that keep the same company in raw text: word2vec's vectors, clustered at two grains.

They let the tagger, the predicates and the arguments carry what the gold says of one word over to its like.
"""

import tempfile

import numpy as np

from tsheg.compiled import Array
from tsheg.text.lexicon import table_of

WIDE_CLUSTERS, _CLUSTERS = 64, 1024  # in each, 0 is for a word that has no vector
_FEWEST, _MOST_WORDS = 4, 80_000
_LINE, _ROUNDS = 1000, 12


def cluster_words(keys: Array) -> Array:
    """`keys` are running text. The table gives `cluster * WIDE_CLUSTERS + wide cluster`."""
    from gensim.models import Word2Vec

    distinct, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if counts.max(initial=0) < _FEWEST:
        return table_of({})
    with tempfile.NamedTemporaryFile("w") as text:
        for start in np.random.default_rng(0).permutation(np.arange(0, len(ids), _LINE)):
            text.write(" ".join(map(str, ids[start : start + _LINE].tolist())) + "\n")
        text.flush()
        # One thread, so that it is repeatable. A narrow window favours grammar over topic.
        learned = Word2Vec(
            corpus_file=text.name,
            vector_size=64,
            window=2,
            min_count=_FEWEST,
            sample=0,
            alpha=0.05,
            workers=1,
            epochs=4,
        ).wv
    vectors = _unit(learned.vectors[:_MOST_WORDS])
    vectors = _unit(vectors - vectors.mean(axis=0))
    numbers = (_k_means(vectors, _CLUSTERS - 1) + 1) * WIDE_CLUSTERS + _k_means(vectors, WIDE_CLUSTERS - 1) + 1
    words = distinct[list(map(int, learned.index_to_key[:_MOST_WORDS]))]
    return table_of(dict(zip(words.tolist(), numbers.tolist(), strict=True)))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _k_means(vectors: Array, count: int) -> Array:
    """By cosine. The vectors come commonest first, and common words weigh more, so they get finer clusters."""
    weights = (np.arange(len(vectors)) + 100.0) ** -0.7
    seeds = np.random.default_rng(0).choice(len(vectors), min(count, len(vectors)), False, weights / weights.sum())
    centres = vectors[seeds]
    for _ in range(_ROUNDS):
        nearest = np.concatenate([(part @ centres.T).argmax(axis=1) for part in np.array_split(vectors, 16)])
        centres = centres * 1e-6
        np.add.at(centres, nearest, (vectors * weights[:, None]).astype(np.float32))
        centres = _unit(centres)
    return nearest
