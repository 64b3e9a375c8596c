"""What any refiner is trained on top of: a baseline, its output on gold that it never saw, and raw text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from safetensors.numpy import save

from tsheg.bundle import Bundle
from tsheg.compiled import Array, Arrays
from tsheg.gold.documents import GoldDocument
from tsheg.gold.sets import Gold
from tsheg.segmenter.training import train_segmenter
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import Texts, from_arrow
from tsheg.text.reading import reading_of
from tsheg.text.shingles import count_shared, shingles
from tsheg.training.examples import examples_of
from tsheg.training.gold_labels import labelled_words
from tsheg.training.train import train_bundle
from tsheg_pipelines.learn.files import write_lines
from tsheg_pipelines.learn.weights import check_weights, weighted_rows
from tsheg_pipelines.learn.words import WORD_COLUMNS, learning_words, save_words
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.stage import WORD_LINES
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.storage.store import Shard, Store, blobs_of

ARRAYS = "arrays"


def save_arrays(arrays: Arrays, store: Store, name: str = ARRAYS) -> Shard:
    content = save({key: np.ascontiguousarray(array) for key, array in arrays.items()})
    return Shard(blobs={name: store.put_bytes(content, ".safetensors")})


def check_build_weights(build: Path, weights: Mapping[str, float]) -> None:
    origins = pa.concat_tables(read_shard(shard, ["site", "source"]) for shard in Build(build).shards("documents"))
    check_weights(weights, (name for column in origins.columns for name in column.unique().drop_null().to_pylist()))


def _read(shard: Path, columns: list[str], held_out: Array) -> tuple[pa.Table, pa.Table, Array]:
    """A shard of `sentences`, its documents' origins, and which sentences share no shingle with `held_out`."""
    sentences = read_shard(shard, columns)
    documents = read_shard(shard.parent.parent / "documents" / shard.name, ["site", "source"])
    return sentences, documents, count_shared(*shingles(atoms_of(from_arrow(sentences["text"]))), held_out) == 0


def select_raw(shard: Path, store: Store, weights: Mapping[str, float], held_out: Array) -> Shard:
    sentences, documents, usable = _read(shard, ["index", "text", "duplicate"], held_out)
    rows = weighted_rows(sentences, documents, weights, usable)
    counts = {"kept": len(rows), "held_out": len(weighted_rows(sentences, documents, weights, ~usable))}
    blobs = {"text": store.put(pa.table({"text": sentences["text"].take(rows)}))} if len(rows) else {}
    return Shard(blobs=blobs, counts={"sentences": counts})


def select_words(shard: Path, store: Store, settings: LearnSettings, held_out: Array) -> Shard:
    return save_words(learning_words(*_read(shard, WORD_COLUMNS, held_out), settings), store)


def gather_lines(shards: Sequence[Shard], store: Store) -> Shard:
    with folder_at(store.folder / "run").local_scratch() as folder:
        write_lines(blobs_of(shards, WORD_LINES.name), store, folder / "text")
        return Shard(blobs=store.put_files(folder))


def read_raw(shard: Path) -> Texts:
    """In the usual spelling."""
    return reading_of(from_arrow(read_shard(shard)["text"])).texts


def train_baseline(
    base: tuple[Path, str], store: Store, gold: Gold, raw: Sequence[Path], say: Callable[[str], None]
) -> Shard:
    """`base` is a bundle's folder and its id."""
    with folder_at(store.folder / "run").local_scratch() as folder:
        train_bundle(gold, Bundle(base[0]), folder / "bundle", say, list(map(read_raw, raw)))
        return Shard(blobs=store.put_files(folder / "bundle"))


# The baseline's output on gold that it never saw. From its own training output a refiner learns only to copy.

_FOLDS = 5


class Fold(NamedTuple):
    learn_from: list[int]  # places in the gold
    label: list[int]


def plan_folds(taught: Sequence[int], documents: int) -> list[Fold]:
    """`taught` are the documents that the real baseline learned from; it can label the others as it is."""
    size = -(-len(taught) // _FOLDS)
    groups = [list(taught[at : at + size]) for at in range(0, len(taught), size)]
    groups.append(sorted(set(range(documents)) - set(taught)))
    return [Fold(sorted(set(taught) - set(group)), group) for group in groups if group]


def write_fold(
    fold: Fold,
    store: Store,
    gold: Sequence[GoldDocument],
    lists: Sequence[Iterable[str]],
    related: Sequence[GoldDocument],
) -> Shard:
    taught, labelled = (labelled_words([gold[index] for index in indexes]) for indexes in fold)
    baseline = train_segmenter(taught, lists, labelled_words(related) if related else None)
    examples = examples_of(labelled, baseline)
    return save_arrays(examples.arrays(), store)
