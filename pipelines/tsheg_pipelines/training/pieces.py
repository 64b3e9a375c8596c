"""The paper's inputs: raw text as BPE pieces, their fastText vectors, and gold with the seven labels."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file

from tsheg.layers.refiner.paper.pieces import Merges, labels_of, piece_keys, pieces_of, sequences_of
from tsheg.loaded import shared_models
from tsheg.training.examples import baseline_units, examples_from
from tsheg_pipelines.learn.files import VOCABULARY_FILE, word_counts
from tsheg_pipelines.learn.words import save_words
from tsheg_pipelines.training.baseline import read_raw, save_arrays
from tsheg_schemas.storage.store import Shard, Store

_VOCABULARY = 18_559  # the paper's; every other piece is unknown
_LONGEST_WORD = 200  # symbols


def write_piece_lines(
    shard: Path, store: Store, baseline: tuple[Path, str], profile: str, merges: Merges | None
) -> Shard:
    """The baseline's words in a raw shard, cut by `merges`, or whole for BPE to learn from."""
    units, _ = baseline_units(read_raw(shard), shared_models(*baseline).segmenter(profile))
    pieces = pieces_of(units, merges)
    usable = np.diff(pieces.bounds) <= _LONGEST_WORD
    lines = np.searchsorted(pieces.start[usable], units.texts.bounds).astype(np.int32)
    return save_words(pa.ListArray.from_arrays(lines, pieces.texts().filter(usable)), store)


def write_piece_table(learned: Path, store: Store, merges: Merges) -> Shard:
    import fasttext

    model = fasttext.load_model(str(learned / "fasttext.bin"))
    commonest = list(word_counts(learned / VOCABULARY_FILE))[:_VOCABULARY]
    vocabulary, firsts = np.unique(piece_keys(commonest), return_index=True)
    rows = model.get_input_matrix()  # `get_word_vector` would give each the length 1
    vectors = np.array([rows[model.get_subwords(commonest[index])[1]].mean(0) for index in firsts])
    table = {"vocabulary": vocabulary, "vectors": vectors, "merge_pairs": merges.pairs, "merge_ranks": merges.ranks}
    return save_arrays(table, store)


def write_labelled(fold: Path, store: Store, piece_table: Path) -> Shard:
    examples, table = examples_from(load_file(fold)), load_file(piece_table)
    pieces = pieces_of(examples.units, Merges(table["merge_pairs"], table["merge_ranks"]))
    sequences = sequences_of(examples.units, pieces, table["vocabulary"])
    labels = labels_of(pieces.start, examples.gold_starts)
    arrays = {"rows": sequences.rows, "is_subword": sequences.is_subword, "labels": labels}
    return save_arrays(arrays | {"lengths": np.diff(sequences.bounds)}, store)
