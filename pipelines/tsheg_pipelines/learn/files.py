"""What a learner is given: text files and word counts, written straight from Arrow's buffers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.stage import WORD_COUNTS
from tsheg_schemas.storage.store import Blob, Store

_BLOCK = 256  # sentences that stay together in the shuffle


def as_lines(columns: Sequence[pa.Array | pa.ChunkedArray], separator: str = " ") -> memoryview:
    """A line for each row, with `separator` between its columns."""
    text = pa.large_string()
    rows = pc.binary_join_element_wise(*(each.cast(text) for each in columns), pa.scalar(separator, text))
    rows = pa.chunked_array([*getattr(rows, "chunks", [rows]), pa.array([""], text)]).combine_chunks()
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), pa.scalar("\n", text))
    return memoryview(joined[0].as_buffer())


def write_lines(blobs: Sequence[Blob], store: Store, target: Path) -> None:
    """All sentences as one shuffled file, so that no source has the last word.

    Few blobs are in memory at a time, but each block of one goes to a place drawn beforehand.
    """

    def block_edges(blob: Blob) -> list[int]:
        ends = np.append(0, np.cumsum(store.read(blob, ["bytes"])["bytes"].to_numpy() + 1))
        return [*ends[:-1:_BLOCK].tolist(), int(ends[-1])]

    def write(number: int) -> None:
        content = as_lines([store.read(blobs[number], ["text"])["text"]])
        with target.open("r+b") as out:
            for place, (start, end) in zip(own_places[number], pairwise(edges[number]), strict=True):
                out.seek(place)
                out.write(content[start:end])

    edges = store.blobs.each(block_edges, blobs)
    sizes = np.array([end - start for own in edges for start, end in pairwise(own)], np.int64)
    order, places = np.random.default_rng(0).permutation(len(sizes)), np.zeros_like(sizes)
    places[order] = np.cumsum(sizes[order]) - sizes[order]
    own_places = np.split(places, np.cumsum([len(own) - 1 for own in edges], dtype=int))
    target.write_bytes(b"")
    store.blobs.each(write, range(len(blobs)))


VOCABULARY_FILE = "vocabulary.tsv"


class LearnerInput(NamedTuple):
    sentences: Path  # a sentence a line, with spaces between its words
    vocabulary: Path  # of those sentences
    models: Path  # the folder for the results
    settings: LearnSettings
    threads: int


Learner = Callable[[LearnerInput], str | None]  # it writes its files, and may return a note for the user


def word_counts(vocabulary: Path) -> dict[str, int]:
    with vocabulary.open(encoding="utf-8", newline="\n") as lines:
        return {word: int(count) for word, count in (line.split("\t") for line in lines)}


_BLOBS_AT_ONCE = 16


def counts_of(words: pa.Array | pa.ChunkedArray) -> pa.Table:
    return pa.table(pc.value_counts(words).flatten(), ["word", "count"]).cast(WORD_COUNTS.schema)


def words_in(counts: pa.Table) -> int:
    return int(pc.sum(counts["count"], min_count=0).as_py())


def added_up(tables: Iterable[pa.Table]) -> pa.Table:
    rows = pa.concat_tables([WORD_COUNTS.schema.empty_table(), *tables])
    sums = rows.group_by("word", use_threads=False).aggregate([("count", "sum")])
    return pa.table({"word": sums["word"], "count": sums["count_sum"]})


def stored_counts(blobs: Sequence[Blob], store: Store) -> pa.Table:
    counts = added_up([])
    for at in range(0, len(blobs), _BLOBS_AT_ONCE):
        counts = added_up([counts, *store.blobs.each(store.read, blobs[at : at + _BLOBS_AT_ONCE])])
    return counts


def save_vocabulary(counts: pa.Table, store: Store) -> Blob:
    rows = counts.sort_by([("count", "descending"), ("word", "ascending")])
    return store.put_bytes(as_lines(rows.columns, "\t"), ".tsv")
