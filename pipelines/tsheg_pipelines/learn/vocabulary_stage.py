"""Count the words of all shards, and choose what the learners read: everything, or a sample of a fixed size."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine.exchange import Exchange, Part, Rows, exchange_for
from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.learn.files import added_up, counts_of, save_vocabulary, stored_counts, words_in
from tsheg_schemas.stage import SAMPLE_LINES, SAMPLE_VOCABULARY, VOCABULARY, WORD_COUNTS, WORD_LINES, Scope, Stage
from tsheg_schemas.storage.store import Blob, Shard, Store, size_of
from tsheg_schemas.task import Task

_PIECE_BYTES = 16_000_000  # of the sample


def count_words(task: Task, runner: Runner) -> list[Shard]:
    """Both vocabularies go with the first shard."""
    counts, store, most = task.blobs(WORD_COUNTS), task.store, task.settings.learn.sample_words
    lines: Sequence[Blob | None] = task.blobs(WORD_LINES)
    if not counts:
        return []
    with exchange_for(runner, list(map(size_of, counts))) as exchange:
        (own,) = exchange.step(partial(_own_counts, store), exchange.homes(counts))
        whole, words = sampled, _ = _vocabulary(exchange, own, store)
        totals = {}
        if words > most:
            own, pieces = exchange.step(partial(_sample, store, most / words), exchange.homes(lines))
            (sampled, totals["sampled_words"]), lines = _vocabulary(exchange, own, store), list(chain(*pieces))
    first, *others = (task.save({SAMPLE_LINES: blob} if blob else {}) for blob in lines)
    return [first | task.save({VOCABULARY: whole, SAMPLE_VOCABULARY: sampled}, totals=totals), *others]


def _by_word(part: Part, counts: pa.Table) -> Rows:
    return Rows(counts, hashes_of(counts["word"]) % part.parts)


def _own_counts(store: Store, part: Part, blobs: list[Blob]) -> tuple[Rows]:
    return (_by_word(part, stored_counts(blobs, store)),)


def _vocabulary(exchange: Exchange, counts: Sequence[object], store: Store) -> tuple[Blob, int]:
    """Each part adds up the words that hash to it, and the first puts those in one file."""
    (sums,) = exchange.step(_sums, counts)
    files, words = exchange.step(partial(_saved, store), sums)
    return files[0], words[0]


def _sums(_: Part, counts: pa.Table) -> tuple[Rows]:
    return (Rows(added_up([counts]), 0),)


def _saved(store: Store, part: Part, counts: pa.Table) -> tuple[Blob | None, int]:
    return None if part.number else save_vocabulary(counts, store), words_in(counts)


def _sample(store: Store, share: float, part: Part, blobs: list[Blob]) -> tuple[Rows, list[Blob | None]]:
    """A sentence is chosen by its hash. The share of several shards is one piece, and goes with the last of them."""
    counts, chosen, pieces = added_up([]), [], list[Blob | None]()
    for blob in blobs:
        rows = store.read(blob)
        chosen.append(rows.filter(hashes_of(rows["text"]) < share * 2.0**64))
        pieces.append(None)
        if len(pieces) == len(blobs) or sum(each.nbytes for each in chosen) > _PIECE_BYTES:
            rows, chosen = pa.concat_tables(chosen), []
            words = pc.list_flatten(pc.split_pattern(rows["text"].filter(pc.greater(rows["bytes"], 0)), " "))
            counts, pieces[-1] = added_up([counts, counts_of(words)]), store.put(rows)
    return _by_word(part, counts), pieces


COUNT_WORDS = Stage(
    "vocabulary",
    count_words,
    reads=[WORD_COUNTS, WORD_LINES],
    writes=[VOCABULARY, SAMPLE_VOCABULARY, SAMPLE_LINES],
    settings=["learn.sample_words"],
    scope=Scope.CORPUS,
)
