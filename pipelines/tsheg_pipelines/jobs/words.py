"""The text that BPE and vectors learn from: distinct sentences as bare words, weighted by source."""

import random
import zlib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tsheg.errors import SettingsError
from tsheg.segment.tokens import tokens_in
from tsheg_pipelines.jobs.assemble import document_rows
from tsheg_pipelines.learn.files import LearningFiles
from tsheg_schemas.output import Workspace
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.shards import atomically, read_shard, write_shard

_LONGEST_WORD = 200  # code points; BPE's time grows with the square of a word's length
_BLOCK = 256  # sentences that stay together in the shuffle


def _matches(pattern: str, site: str | None, source: str) -> bool:
    names = (site or "", source, PurePath(source).name)
    return any(name == pattern or fnmatchcase(name.lower(), pattern.lower()) for name in names)


def check_weights(weights: Mapping[str, float], sites: Iterable[str], sources: Iterable[str]) -> None:
    names = sorted({*sites, *sources})
    for pattern in weights:
        if not any(_matches(pattern, None, name) for name in names):
            raise SettingsError(
                f'learn.weights: "{pattern}" matches no site or file. Some are: {", ".join(names[:6])}.'
            )


def training_sentences(sentences: pa.Table, documents: pa.Table, settings: LearnSettings) -> pa.ListArray:
    """A weight of 2.5 takes a sentence twice, and a third time for half of all sentences."""
    weights = [
        next((weight for pattern, weight in settings.weights.items() if _matches(pattern, site, source)), 1.0)
        for site, source in zip(documents["site"].to_pylist(), documents["source"].to_pylist(), strict=True)
    ]
    weight = np.array(weights)[document_rows(sentences)]
    luck = np.array([zlib.crc32(text) for text in sentences["text"].cast(pa.binary()).to_pylist()]) / 2**32
    words = tokens_in(sentences).bare_words()
    usable = ~sentences["duplicate"].to_numpy() & (pc.list_value_length(words).to_numpy() <= settings.max_words)
    usable &= pc.match_substring_regex(sentences["text"], "[ཀ-ཬ]").to_numpy()
    usable[pc.list_parent_indices(words).filter(pc.greater(pc.utf8_length(words.values), _LONGEST_WORD))] = False
    times = np.where(usable, np.floor(weight + luck), 0).astype(np.int64)
    # Copies are a whole pass apart, not side by side.
    rounds = [np.flatnonzero(times > done) for done in range(max(times.max(), 1))]
    return words.take(np.concatenate(rounds))


def write_words(shard: str, workspace: Workspace, settings: LearnSettings) -> Iterator[dict[str, int]]:
    columns = ["index", "start", "text", "token_starts", "token_ends", "duplicate"]
    sentences = read_shard(workspace.staged("sentences", shard), columns)
    documents = read_shard(workspace.staged("documents", shard), ["site", "source"])
    words = training_sentences(sentences, documents, settings)
    counts = pc.value_counts(pc.list_flatten(words))
    write_shard(pa.table({"word": counts.field(0), "count": counts.field(1)}), workspace.temporary("counts", shard))
    with atomically(workspace.temporary("words", shard)) as path:
        pq.write_table(pa.table({"line": pc.binary_join(words, " ")}), path, _BLOCK, use_dictionary=False)
    yield {"learning_sentences": len(words), "learning_words": len(pc.list_flatten(words))}


def gather_words(shards: list[str], workspace: Workspace, files: LearningFiles) -> Iterator[dict[str, Any]]:
    """Write the vocabulary, and all sentences as one shuffled file, so that no source has the last word."""
    counts = pa.schema({"word": pa.string(), "count": pa.int64()}).empty_table()
    for shard in shards:
        both = pa.concat_tables([counts, read_shard(workspace.temporary("counts", shard))])
        summed = both.group_by("word").aggregate([("count", "sum")])
        counts = pa.table({"word": summed["word"], "count": summed["count_sum"]})
    with atomically(files.vocabulary) as path, path.open("w", encoding="utf-8", newline="\n") as out:
        for row in counts.sort_by([("count", "descending"), ("word", "ascending")]).to_pylist():
            out.write(f"{row['word']}\t{row['count']}\n")
    _shuffle([workspace.temporary("words", shard) for shard in shards], files.sentences)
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
