"""The compact refiner's inputs: labelled syllables from gold and from raw text, and vectors to start from."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tsheg.compiled import Array
from tsheg.gold.sets import Gold
from tsheg.layers.pos.training import TagChoices
from tsheg.layers.refiner.compact.losses import items_in, shard_of
from tsheg.layers.refiner.compact.rows import (
    FIRST_ID,
    PAIR_AFTER,
    SYLLABLE_ID,
    Vocabulary,
    commonest,
    pair_keys,
    rows_of,
)
from tsheg.loaded import shared_models
from tsheg.segmenter.features import KEY, STEM
from tsheg.segmenter.labels import cuts_of
from tsheg.segmenter.training import held_out_items, items_with, teaching_units
from tsheg.training.gold_labels import gold_cuts, labelled_gold
from tsheg.training.labelled import unlabelled
from tsheg_pipelines.training.baseline import read_raw, save_arrays
from tsheg_schemas.storage.store import Shard, Store

_FEWEST_SYLLABLES, _FEWEST_PAIRS = 4, 6  # occurrences that earn a vector
_MOST_SYLLABLES, _MOST_PAIRS = 20_000, 200_000  # so that the bundle stays small however large the build
_LINE = 200  # ids


def write_gold(profile: tuple[int, str], store: Store, gold: Gold, related_number: int) -> Shard:
    """A profile's gold, by its number and name. Nanhai's further texts go with the modern, under `related_number`."""
    (number, name), sets = profile, labelled_gold(gold, TagChoices(gold))
    text, _ = gold_cuts(gold, sets, name)
    items, dictionary = held_out_items(text, gold.word_lists)
    written = save_arrays(shard_of(items, text.cuts, teaching_units(text, items), number), store)
    if name == "modern" and (extra := sets.get("modern_extra")):
        items = items_with(extra, dictionary)
        written |= save_arrays(
            shard_of(items, extra.cuts, teaching_units(extra, items), related_number), store, "extra"
        )
    return written


def write_raw(shard: Path, store: Store, profiles: Sequence[str], baseline: tuple[Path, str]) -> Shard:
    """A shard's syllables with each profile's baseline labels."""
    text, written = unlabelled(read_raw(shard)), Shard()
    for number, profile in enumerate(profiles):
        segmenter, labels = shared_models(*baseline).segmenter(profile), np.empty_like(text.cuts)
        items = items_with(text, segmenter.dictionary)
        segmenter.label_items(items, labels)
        written |= save_arrays(shard_of(items, cuts_of(labels), np.arange(len(items.starts)), number), store, profile)
    return written


def write_vectors(shards: Sequence[Path], store: Store, threads: int) -> Shard:
    """The vocabulary, with word2vec vectors for its syllables and its pairs."""
    texts = [items_in(load_file(shard)) for shard in shards]
    written, stems = ([text.columns[:, column] for text in texts] for column in (KEY, STEM))
    syllables = written + [stem[stem != keys] for stem, keys in zip(stems, written, strict=True)]
    pairs = list(map(pair_keys, texts))
    vocabulary = Vocabulary(
        commonest(syllables, _FEWEST_SYLLABLES, _MOST_SYLLABLES), commonest(pairs, _FEWEST_PAIRS, _MOST_PAIRS)
    )
    ids = np.concatenate([rows_of(text, vocabulary).ids for text in texts])
    arrays = {
        "syllable_keys": vocabulary.syllables,
        "pair_keys": vocabulary.pairs,
        "syllables": _word2vec(ids[:, SYLLABLE_ID], len(vocabulary.syllables), 64, 2, threads, store.folder),
        "pairs": _word2vec(ids[:, PAIR_AFTER], len(vocabulary.pairs), 32, 3, threads, store.folder),
    }
    return save_arrays(arrays, store)


def _word2vec(ids: Array, count: int, size: int, window: int, threads: int, scratch: Path) -> Array:
    """Centred vectors of one length, for the ids from FIRST_ID on."""
    from gensim.models import Word2Vec

    with tempfile.NamedTemporaryFile("w", dir=scratch) as text:
        for start in np.random.default_rng(0).permutation(np.arange(0, len(ids), _LINE)):
            print(*ids[start : start + _LINE].tolist(), file=text)
        text.flush()
        learned = Word2Vec(
            corpus_file=text.name, vector_size=size, window=window, min_count=1, workers=threads, epochs=3
        ).wv
    vectors = np.zeros((count + FIRST_ID, size), np.float32)
    vectors[[int(word) for word in learned.index_to_key]] = learned.vectors
    vectors = vectors[FIRST_ID:] - vectors.mean(axis=0)
    return np.asarray(vectors * (0.4 * size**0.5 / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)))
