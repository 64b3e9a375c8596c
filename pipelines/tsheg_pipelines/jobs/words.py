"""The text that BPE and vectors learn from: distinct sentences as bare words, weighted by source."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tsheg.compiled import Array
from tsheg.segment.tokens import tokens_in
from tsheg_pipelines.jobs.weights import weighted_rows
from tsheg_pipelines.learn.files import LearningFiles
from tsheg_schemas.output import Workspace
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.shards import atomically, read_shard, write_shard

WORD_COLUMNS = ["index", "start", "text", "token_starts", "token_ends", "duplicate"]
_LONGEST_WORD = 200  # code points; BPE's time grows with the square of a word's length
_BLOCK = 256  # sentences that stay together in the shuffle


def learning_words(sentences: pa.Table, documents: pa.Table, usable: Array, settings: LearnSettings) -> pa.ListArray:
    words = tokens_in(sentences).bare_words()
    usable = usable & (pc.list_value_length(words).to_numpy() <= settings.max_words)
    usable[pc.list_parent_indices(words).filter(pc.greater(pc.utf8_length(words.values), _LONGEST_WORD))] = False
    return words.take(weighted_rows(sentences, documents, settings.weights, usable))


def write_words(shard: str, workspace: Workspace, settings: LearnSettings) -> Iterator[dict[str, int]]:
    sentences = read_shard(workspace.staged("sentences", shard), WORD_COLUMNS)
    documents = read_shard(workspace.staged("documents", shard), ["site", "source"])
    words = learning_words(sentences, documents, np.ones(len(sentences), bool), settings)
    write_lines(words, workspace.temporary("words", shard))
    yield {"learning_sentences": len(words), "learning_words": len(pc.list_flatten(words))}


def write_lines(words: pa.ListArray, part: Path) -> None:
    """Write one part of a learner's text, with its word counts beside it."""
    counts = pc.value_counts(pc.list_flatten(words))
    write_shard(pa.table({"word": counts.field(0), "count": counts.field(1)}), part.with_suffix(".counts"))
    with atomically(part) as path:
        pq.write_table(pa.table({"line": pc.binary_join(words, " ")}), path, _BLOCK, use_dictionary=False)


def gather_words(parts: list[Path], files: LearningFiles) -> Iterator[dict[str, Any]]:
    """Write the vocabulary, and all sentences as one shuffled file, so that no source has the last word."""
    counts = pa.schema({"word": pa.string(), "count": pa.int64()}).empty_table()
    for part in parts:
        both = pa.concat_tables([counts, read_shard(part.with_suffix(".counts"))])
        summed = both.group_by("word").aggregate([("count", "sum")])
        counts = pa.table({"word": summed["word"], "count": summed["count_sum"]})
    with atomically(files.vocabulary) as path, path.open("w", encoding="utf-8", newline="\n") as out:
        for row in counts.sort_by([("count", "descending"), ("word", "ascending")]).to_pylist():
            out.write(f"{row['word']}\t{row['count']}\n")
    _shuffle(parts, files.sentences)
    yield {"vocabulary": len(counts)}


def _shuffle(parts: list[Path], target: Path) -> None:
    footers = {part: pq.read_metadata(part) for part in parts}
    blocks = [(part, block) for part in parts for block in range(footers[part].num_row_groups)]
    random.Random(0).shuffle(blocks)
    with atomically(target) as path, path.open("wb") as out:
        for part, block in blocks:
            with pq.ParquetFile(part, metadata=footers[part]) as file:
                lines = file.read_row_group(block)["line"].cast(pa.binary()).to_pylist()
            out.writelines(line + b"\n" for line in lines)
