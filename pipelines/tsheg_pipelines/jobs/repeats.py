"""Find the rows whose key an earlier row has, across all shards. Only keys are shuffled, never text."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.engine import beam
from tsheg_pipelines.runner import Mailbox, Result
from tsheg_schemas.shards import key_of, read_shard, write_shard

_RANK = ("owner", "tie", "position")
_NO_REPEATS = pa.schema({"row": pa.int64(), "kept": pa.string()}).empty_table()


class Shard(NamedTuple):
    rows: Path
    repeats: Path  # where the answer goes


def document_keys(path: Path) -> pa.Table:
    """Among copies the least `doc_id` is kept. Only records alike in all else are told apart by place."""
    rows = read_shard(path, ["text_key", "doc_id", "metadata", "source", "line"])
    pairs = zip(rows["metadata"].to_pylist(), rows["source"].to_pylist(), strict=True)
    ties = [key_of([metadata.encode()])[:16] + key_of([source.encode()])[:16] for metadata, source in pairs]
    return pa.table({"key": rows["text_key"], "owner": rows["doc_id"], "tie": ties, "position": rows["line"]})


def sentence_keys(path: Path) -> pa.Table:
    rows = read_shard(path, ["sentence_key", "text_key", "index"])
    ties = np.zeros(len(rows), np.int8)
    return pa.table({"key": rows["sentence_key"], "owner": rows["text_key"], "tie": ties, "position": rows["index"]})


def read_repeats(path: Path) -> pa.Table:
    """`row` is each repeat's place in its shard, and `kept` the owner of the row that it repeats."""
    return read_shard(path) if path.exists() else _NO_REPEATS


class FindRepeats(beam.PTransform):
    """Shards in. Rank decides which row comes first, so neither order nor timing can."""

    def __init__(self, keys: Callable[[Path], pa.Table], mailbox: Mailbox) -> None:
        super().__init__()
        self._keys, self._mailbox = keys, mailbox

    def expand(self, shards: beam.PCollection) -> beam.PCollection:
        return (
            shards
            | self._mailbox.step(_bucket_keys, self._keys)
            | "by bucket" >> beam.GroupByKey()
            | self._mailbox.step(_find_repeats)
            | "by shard" >> beam.GroupByKey()
            | self._mailbox.step(_write_repeats)
        )


def _bucket_keys(shard: Shard, keys: Callable[[Path], pa.Table]) -> Iterator[tuple[str, tuple[str, pa.Table]]]:
    table = keys(shard.rows)
    table = table.append_column("row", pa.array(np.arange(len(table))))
    buckets = pc.utf8_slice_codeunits(table["key"], 0, 1)
    for bucket in pc.unique(buckets).to_pylist():
        yield bucket, (str(shard.repeats), table.filter(pc.equal(buckets, bucket)))


def _find_repeats(bucket: tuple[str, Iterable[tuple[str, pa.Table]]]) -> Iterator[tuple[str, pa.Table]]:
    targets, tables = zip(*bucket[1], strict=True)
    origins = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    rows = pa.concat_tables(tables).append_column("origin", pa.array(origins))
    rows = rows.sort_by([(column, "ascending") for column in ("key", *_RANK)])
    is_first = np.append(True, pc.not_equal(rows["key"][1:], rows["key"][:-1]).to_numpy())
    kept = rows["owner"].take(np.flatnonzero(is_first)[np.cumsum(is_first) - 1])
    repeats = pa.table({"row": rows["row"], "kept": kept}).filter(~is_first)
    origins = rows["origin"].to_numpy()[~is_first]
    for origin in np.unique(origins):
        yield targets[origin], repeats.filter(origins == origin)


def _write_repeats(shard: tuple[str, Iterable[pa.Table]]) -> Iterator[Result]:
    repeats = pa.concat_tables(shard[1]).sort_by("row")
    write_shard(repeats, Path(shard[0]))
    yield {"repeats": len(repeats)}
