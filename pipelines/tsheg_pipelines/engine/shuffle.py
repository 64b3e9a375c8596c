"""A step across all shards, as one pipeline whose transforms pass rows of keys to one another.

The corpus is cut into partitions of a bounded size. Each holds some shards, and also receives the keys that hash to
it. Some runners keep all that they group in memory, so the rows go through files, and Beam groups their references.
"""

import math
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg_pipelines.engine.runner import Item, Keyed, Result, Runner, Step
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at

PARTITION_BYTES = 32_000_000
MOST_DESTINATIONS = 128  # of one task's rows. With more partitions than this, rows pass through a relay
_MOST_SHARDS = 256  # in a partition, however few their keys
_FEWEST_PARTITIONS = 4  # if there are as many workers
_DESTINATION = "destination"  # the column that takes a row through its relay


class Routed(NamedTuple):
    rows: pa.Table
    to: Array | int  # the partition that each row goes to, or that all do


@dataclass(frozen=True, order=True)
class Piece:
    """Where some rows lie."""

    sender: int
    file: str
    start: int
    end: int


@dataclass(frozen=True)
class Partition(Generic[Item]):
    number: int
    count: int
    shards: list[Item]
    folder: Folder
    _kept: dict[str, Any] = field(default_factory=dict)

    def by_key(self, rows: pa.Table, column: str = "key") -> Routed:
        """The column holds hashes."""
        return Routed(rows, rows[column].to_numpy() % self.count)

    def with_origin(self, rows: pa.Table) -> pa.Table:
        """With the column `origin`, by which `to_origins` sends answers back to this partition."""
        return rows.append_column("origin", [np.full(len(rows), self.number, np.int32)])

    def keep(self, name: str, value: object) -> None:
        """For this partition's later transforms. A table waits in a file, and anything else must be small."""
        self._kept[name] = _write(self, [value])[0] if isinstance(value, pa.Table) else value

    def kept(self, name: str) -> Any:
        return _read(self.folder, [value]) if isinstance(value := self._kept[name], Piece) else value


def to_origins(rows: pa.Table) -> Routed:
    return Routed(rows.drop_columns("origin"), rows["origin"].to_numpy())


def across_shards(
    runner: Runner,
    shards: Sequence[Item],
    sizes: Sequence[int],
    first: Callable[[Partition[Item]], Routed],
    *middle: Callable[[Partition[Item], pa.Table], Routed],
    last: Callable[[Partition[Item], pa.Table], Result],
) -> list[Result]:
    """Call each function for every partition, with the rows that the function before sent there.

    `sizes` has about how many bytes of keys each shard brings. Partitions and their results keep the shards' order.
    """
    if not shards:
        return []
    edges = _edges(sizes, runner.workers)
    count, steps = len(edges) - 1, list[Step]()
    senders: list[Callable[..., Routed]] = [first, *middle]
    for function in senders:
        name, has_relay = _name_of(function), count > MOST_DESTINATIONS
        steps.append(Step(name, partial(_send, function, has_relay), Partition | Piece))
        steps += [Step(f"relay {name}", partial(_send, _relay, False), Partition | Piece)] * has_relay
    steps.append(Step(_name_of(last), partial(_finish, last)))
    with runner.scratch_folder() as folder:
        held = (list(shards[start:end]) for start, end in pairwise(edges))
        return runner.run([[Partition(number, count, each, folder)] for number, each in enumerate(held)], steps)


def grouped(
    runner: Runner,
    shards: Sequence[Item],
    sizes: Sequence[int],
    keys_of: Callable[[Item], pa.Table],
    gather: Callable[[pa.Table], Result],
) -> list[Result]:
    """The results of `gather` on the rows of all shards, where those with one `key` come in one call."""
    return across_shards(
        runner, shards, sizes, partial(_scatter, runner.scratch, keys_of), last=partial(_gather, gather)
    )


def _scatter(place: Path, keys_of: Callable[[Item], pa.Table], partition: Partition[Item]) -> Routed:
    return partition.by_key(pa.concat_tables(folder_at(place).each(keys_of, partition.shards)))


def _gather(gather: Callable[[pa.Table], Result], _: Partition[Item], rows: pa.Table) -> Result:
    return gather(rows)


def _edges(sizes: Sequence[int], workers: int) -> list[int]:
    ends = np.cumsum(np.add(sizes, PARTITION_BYTES / _MOST_SHARDS))
    count = max(int(ends[-1] // PARTITION_BYTES) + 1, min(workers, _FEWEST_PARTITIONS))
    inner = np.searchsorted(ends, np.arange(1, count) * ends[-1] / count, "right")
    return sorted({0, *inner.tolist(), len(sizes)})


def _name_of(function: Any) -> str:
    return str(getattr(function, "func", function).__name__.lstrip("_"))


def _received(values: list[Any]) -> tuple[Partition[Any], list[pa.Table]]:
    """A copy of the partition, and its rows unless this is the first transform. Each sender counts once."""
    partition = next(value for value in values if isinstance(value, Partition))
    pieces = sorted({value.sender: value for value in values if isinstance(value, Piece)}.values())
    return replace(partition, _kept=dict(partition._kept)), [_read(partition.folder, pieces)] if pieces else []


def _finish(function: Callable[..., Any], number: int, values: list[Any]) -> list[Keyed]:
    partition, rows = _received(values)
    return [(number, function(partition, *rows))]


def _send(function: Callable[..., Routed], has_relay: bool, number: int, values: list[Any]) -> list[Keyed]:
    """A partition always sends itself a piece, so that it runs next, and knows the columns, even with no row."""
    partition, received = _received(values)
    rows, to = function(partition, *received)
    to = np.full(len(rows), to, np.min_scalar_type(partition.count))  # NumPy sorts small integers by radix
    if has_relay:
        rows, to = rows.append_column(_DESTINATION, [to]), _relays(partition, to)
    counts, rows = np.bincount(to, minlength=partition.count), rows.take(np.argsort(to, kind="stable"))
    ends, receivers = np.cumsum(counts), sorted({number, *np.flatnonzero(counts).tolist()})
    pieces = _write(partition, [rows[ends[each] - counts[each] : ends[each]] for each in receivers])
    return [(number, partition), *zip(receivers, pieces, strict=True)]


def _relays(sender: Partition[Any], to: Array) -> Array:
    """With the partitions set out in a square, a row goes along its sender's line, and then down its column."""
    side = math.isqrt(sender.count - 1) + 1
    return np.asarray((sender.number // side * side + to.astype(int) % side) % sender.count, to.dtype)


def _relay(_: Partition[Any], rows: pa.Table) -> Routed:
    return Routed(rows.drop_columns(_DESTINATION), rows[_DESTINATION].to_numpy())


def _write(sender: Partition[Any], tables: Sequence[pa.Table]) -> list[Piece]:
    """The file's name is chosen by chance, so a task that runs twice cannot change what another is reading."""
    sink, offsets, file = pa.BufferOutputStream(), [0], secrets.token_hex(8)
    for table in tables:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        offsets.append(sink.tell())
    sender.folder.write_scratch(file, memoryview(sink.getvalue()))
    return [Piece(sender.number, file, start, end) for start, end in pairwise(offsets)]


def _read(folder: Folder, pieces: Sequence[Piece]) -> pa.Table:
    contents = folder.each(lambda piece: folder.read_range(piece.file, piece.start, piece.end), pieces)
    return pa.concat_tables(pa.ipc.open_stream(content).read_all() for content in contents).combine_chunks()
