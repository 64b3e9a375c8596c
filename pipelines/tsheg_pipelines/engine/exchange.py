"""Work across all shards, in steps between which rows of keys are shuffled through files.

The corpus is cut into parts of a bounded size. Each is the home of some shards, and also owns the keys that hash to
it. The driver only learns where pieces lie.
"""

import math
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at

# The files of a shuffle. A task writes one, with a piece for each of a bounded number of destinations.

FAN_OUT = 128  # the most pieces in a file
TO = "to_part"  # the column that takes a row through relays

Pieces = Array  # a row for each piece: its file, its first byte, and the byte after its last


class Sent(NamedTuple):
    file: int  # chosen by chance, so a task that runs twice cannot change what another is reading
    first: int  # its rows are for the parts from `first` up to `limit`
    limit: int
    offsets: list[int]  # of the pieces. Before them is one with only the columns


def ranges_of(first: int, limit: int) -> list[int]:
    """The edges of the ranges of parts that a file has a piece for. A range of several needs a relay."""
    width, levels = limit - first, 1
    while FAN_OUT**levels < width:
        levels += 1
    count = min(FAN_OUT, math.ceil(width ** (1 / levels)))
    return [first + width * number // count for number in range(count + 1)]


def send(folder: Folder, rows: pa.Table, first: int, limit: int) -> Sent:
    edges, counts = ranges_of(first, limit), [len(rows)]
    if len(edges) > 2:
        places = np.repeat(np.arange(len(edges) - 1, dtype=np.uint8), np.diff(edges))[rows[TO].to_numpy() - first]
        rows = rows.take(np.argsort(places, kind="stable"))  # NumPy sorts small integers by radix
        counts = np.bincount(places, minlength=len(edges) - 1).tolist()
    sink, offsets = pa.BufferOutputStream(), list[int]()
    for start, end in pairwise(np.cumsum([0, 0, *counts])):
        if end > start or not offsets:
            with pa.ipc.new_stream(sink, rows.schema) as writer:
                writer.write_table(rows[start:end])
        offsets.append(sink.tell())
    folder.jot(str(file := secrets.randbits(63)), memoryview(sink.getvalue()))
    return Sent(file, first, limit, offsets)


def pieces_in(files: list[Sent]) -> dict[tuple[int, int], Pieces]:
    """For each range, of files that are all for the same parts."""
    names, offsets = np.array([each.file for each in files]), np.array([each.offsets for each in files])
    ranges = pairwise(ranges_of(files[0].first, files[0].limit))
    found = {own: np.column_stack([names, offsets[:, at : at + 2]]) for at, own in enumerate(ranges)}
    return {own: pieces[pieces[:, 2] > pieces[:, 1]] for own, pieces in found.items()}


def receive(folder: Folder, pieces: Pieces) -> pa.Table:
    contents = folder.each(lambda piece: folder.read_range(str(piece[0]), *piece[1:]), pieces.tolist())
    return pa.concat_tables(pa.ipc.open_stream(content).read_all() for content in contents).combine_chunks()


def bytes_in(pieces: Pieces) -> int:
    return int((pieces[:, 2] - pieces[:, 1]).sum())


PART_BYTES = 32_000_000
_SHARDS_IN_A_PART = 256  # at most, however few their keys
_FEWEST_PARTS = 4  # if there are as many workers

Item = TypeVar("Item")


class Rows(NamedTuple):
    table: pa.Table
    to: Array | int  # the part that each row goes to, or all do


class Part(NamedTuple):
    number: int
    parts: int

    def by_key(self, table: pa.Table, column: str) -> Rows:
        """The column holds hashes."""
        return Rows(table, table[column].to_numpy() % self.parts)

    def signed(self, table: pa.Table) -> pa.Table:
        """With the column `home`, so that they can be answered."""
        return table.append_column("home", [np.full(len(table), self.number, np.int32)])

    def answers(self, table: pa.Table) -> Rows:
        return Rows(table.drop_columns("home"), table["home"].to_numpy())

    def kept(self, table: pa.Table) -> Rows:
        return Rows(table, self.number)


class Exchange:
    def __init__(self, runner: Runner, folder: Folder, edges: list[int]) -> None:
        self._runner, self._folder, self._edges, self._parts = runner, folder, edges, len(edges) - 1

    def homes(self, items: Sequence[Item]) -> list[list[Item]]:
        """From one item for each shard, those of each part."""
        return [list(items[start:end]) for start, end in pairwise(self._edges)]

    def step(self, function: Callable[..., Sequence[Any]], *inputs: Sequence[Any]) -> list[list[Any]]:
        """Call `function(part, *its inputs)` for each part. Inputs and results have an item for each part.

        A result is `Rows`, which a later step receives as a table in no order, or else what JSON can hold.
        """
        splits = list(enumerate(zip(*inputs, strict=True)))
        results = self._runner.each(splits, partial(_step, function, self._folder, self._parts))
        return [
            self._delivered([value for _, value in own], self._parts) if own[0][0] else [value for _, value in own]
            for own in zip(*results, strict=True)
        ]

    def merged(self, received: Sequence[Pieces]) -> list[Pieces] | None:
        """The input of a single task, if all the rows fit in one."""
        if bytes_in(pieces := np.concatenate(received)) > PART_BYTES:
            return None
        while len(pieces) > FAN_OUT:
            relays = [(own, 0, 1) for own in _in_tasks(pieces)]
            (pieces,) = self._delivered(self._runner.each(relays, partial(_relay, self._folder)), 1)
        return [pieces]

    def _delivered(self, results: list[Any], parts: int) -> list[Pieces]:
        files = [Sent(*each) for each in results]
        received = [np.array([[files[0].file, 0, files[0].offsets[0]]])] * parts  # with no row, the columns
        while files:
            alike, relays = defaultdict(list), []
            for file in files:
                alike[file.first, file.limit].append(file)
            for (first, limit), pieces in (each for own in alike.values() for each in pieces_in(own).items()):
                if len(pieces) and limit - first == 1:
                    received[first] = pieces
                elif len(pieces):
                    relays += [(own, first, limit) for own in _in_tasks(pieces)]
            files = [Sent(*each) for each in self._runner.each(relays, partial(_relay, self._folder))]
        return received


@contextmanager
def exchange_for(runner: Runner, sizes: Sequence[int]) -> Iterator[Exchange]:
    """`sizes` has about how many bytes of keys each shard brings."""
    ends = np.cumsum(np.add(sizes, PART_BYTES / _SHARDS_IN_A_PART))
    parts = max(int(ends[-1] // PART_BYTES) + 1, min(runner.workers, _FEWEST_PARTS))
    edges = np.unique([0, *np.searchsorted(ends, np.arange(1, parts) * ends[-1] / parts, "right"), len(sizes)])
    runner = runner.for_keys(len(sizes), sum(sizes))
    with runner.scratch_folder() as folder:
        yield Exchange(runner, folder, edges.tolist())


def grouped(
    runner: Runner,
    shards: Sequence[Item],
    sizes: Sequence[int],
    keys_of: Callable[[Item], pa.Table],
    gather: Callable[[pa.Table], Any],
) -> list[Any]:
    """The results of `gather` on the rows of all shards, where those with one `key` come in one call."""
    if not shards:
        return []
    with exchange_for(runner, sizes) as exchange:
        rows = exchange.step(partial(_scatter, folder_at(runner.scratch), keys_of), exchange.homes(shards))
        return exchange.step(lambda _, own: (gather(own),), *rows)[0]


def _scatter(place: Folder, keys_of: Callable[[Item], pa.Table], part: Part, shards: list[Item]) -> tuple[Rows]:
    return (part.by_key(pa.concat_tables(place.each(keys_of, shards)), "key"),)


def _in_tasks(pieces: Pieces) -> list[Pieces]:
    return np.array_split(pieces, min(len(pieces), max(bytes_in(pieces) // PART_BYTES, len(pieces) // FAN_OUT) + 1))


def _step(function: Callable[..., Sequence[Any]], folder: Folder, parts: int, split: Any) -> list[tuple[bool, Any]]:
    inputs = (receive(folder, each).drop_columns(TO) if isinstance(each, np.ndarray) else each for each in split[1])
    results = function(Part(split[0], parts), *inputs)
    return [(True, _sent(folder, each, parts)) if isinstance(each, Rows) else (False, each) for each in results]


def _sent(folder: Folder, rows: Rows, parts: int) -> Sent:
    table = rows.table.append_column(TO, [np.full(len(rows.table), rows.to, np.int32)])
    return send(folder, table, *((rows.to, rows.to + 1) if isinstance(rows.to, int) else (0, parts)))


def _relay(folder: Folder, split: tuple[Pieces, int, int]) -> Sent:
    return send(folder, receive(folder, split[0]), *split[1:])
