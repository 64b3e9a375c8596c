"""Count the words of all shards, and choose what the learners read: everything, or a sample of a fixed size."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards
from tsheg_pipelines.learn.files import added_up, counts_of, save_vocabulary, stored_counts, words_in
from tsheg_schemas.stage import SAMPLE_LINES, SAMPLE_VOCABULARY, VOCABULARY, WORD_COUNTS, WORD_LINES, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task

_PIECE_BYTES = 16_000_000  # of the sample


class _Counted(NamedTuple):
    vocabulary: Blob
    words: int
    lines: Sequence[Blob | None]  # of a sample, for each shard


def count_words(task: Task, runner: Runner) -> list[Shard]:
    """Both vocabularies go with the first shard."""
    counts, store, most = task.blobs(WORD_COUNTS), task.store, task.settings.learn.sample_words
    if not counts:
        return []

    def count(blobs: Sequence[Blob], first: Callable[[Partition[Blob]], Routed]) -> _Counted:
        saved = across_shards(runner, blobs, list(map(size_of, counts)), first, _add_up, last=partial(_save, store))
        return saved[0]._replace(lines=list(chain.from_iterable(each.lines for each in saved)))

    lines = task.blobs(WORD_LINES)
    whole = sampled = count(counts, partial(_all_counts, store))._replace(lines=lines)
    if whole.words > most:
        sampled = count(lines, partial(_sampled_counts, store, most / whole.words))
    first, *others = (task.save({SAMPLE_LINES: blob} if blob else {}) for blob in sampled.lines)
    vocabularies = {VOCABULARY: whole.vocabulary, SAMPLE_VOCABULARY: sampled.vocabulary}
    return [
        first | task.save(vocabularies, totals={} if sampled is whole else {"sampled_words": sampled.words}),
        *others,
    ]


def _all_counts(store: Store, partition: Partition[Blob]) -> Routed:
    partition.keep("lines", [])
    return _by_word(partition, stored_counts(partition.shards, store))


def _sampled_counts(store: Store, share: float, partition: Partition[Blob]) -> Routed:
    """A sentence is chosen by its hash. The share of several shards is one piece, and goes with the last of them."""
    counts, chosen, pieces = added_up([]), [], list[Blob | None]()
    for blob in partition.shards:
        rows = store.read(blob)
        chosen.append(rows.filter(hashes_of(rows["text"]) < share * 2.0**64))
        pieces.append(None)
        if len(pieces) == len(partition.shards) or sum(each.nbytes for each in chosen) > _PIECE_BYTES:
            rows, chosen = pa.concat_tables(chosen), []
            words = pc.list_flatten(pc.split_pattern(rows["text"].filter(pc.greater(rows["bytes"], 0)), " "))
            counts, pieces[-1] = added_up([counts, counts_of(words)]), store.put(rows)
    partition.keep("lines", pieces)
    return _by_word(partition, counts)


def _by_word(partition: Partition[Blob], counts: pa.Table) -> Routed:
    return Routed(counts, hashes_of(counts["word"]) % partition.count)


def _add_up(_: Partition[Blob], counts: pa.Table) -> Routed:
    return Routed(added_up([counts]), 0)


def _save(store: Store, partition: Partition[Blob], counts: pa.Table) -> _Counted:
    """The first partition has received every word."""
    return _Counted(
        "" if partition.number else save_vocabulary(counts, store), words_in(counts), partition.kept("lines")
    )


COUNT_WORDS = Stage(
    "vocabulary",
    count_words,
    reads=[WORD_COUNTS, WORD_LINES],
    writes=[VOCABULARY, SAMPLE_VOCABULARY, SAMPLE_LINES],
    settings=["learn.sample_words"],
    scope=Scope.CORPUS,
)
