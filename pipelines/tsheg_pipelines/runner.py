"""Runs Beam jobs: in this process, on threads and with no socket open, or on a cluster.

Jobs keep to what every runner does alike: Create, FlatMap, GroupByKey and one sink. Each result comes back as a
small numbered file, so a task may run twice, a task that never ran is noticed, and progress can be counted.
"""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from tsheg import errors
from tsheg_pipelines.engine import beam, run_pipeline
from tsheg_schemas.background import while_running
from tsheg_schemas.faults import explained
from tsheg_schemas.locations import names_in, remove, write_whole
from tsheg_schemas.settings import ClusterSettings
from tsheg_schemas.shards import read_shard, write_shard

Progress = Callable[[int, int], None]  # results so far, and in all
Numbered = tuple[int, Any]
Scatter = Callable[..., Sequence[pa.Table]]  # a split and a number of buckets give a table for each bucket

_BUCKET_BYTES = 16_000_000
_EMBEDDED_BUCKETS = 4  # at a time; this runner holds all of a GroupByKey in memory
_WAITING: dict[str, Iterator[Numbered]] = {}  # by job


@dataclass(frozen=True)
class _Mailbox:
    folder: Path

    def step(self, function: Callable[..., Iterable[Any]], *arguments: object) -> beam.PTransform:
        """A FlatMap that reports a failure instead of logging a traceback, and idles once any step failed."""
        return function.__name__ >> beam.FlatMap(_guarded, function, self, arguments)

    def post(self, numbered: Numbered) -> None:
        number, result = numbered
        if isinstance(result, pa.Table):
            write_shard(result, self.folder / f"{number}.parquet")
        else:
            write_whole(self.folder / f"{number}.json", json.dumps(result).encode())

    def names(self) -> dict[int, str]:
        return {int(name.partition(".")[0]): name for name in names_in(self.folder) if name[0].isdigit()}

    def collect(self, numbers: Iterable[int]) -> list[Any]:
        if (failure := self.folder / "failure").exists():
            kind, message = json.loads(failure.read_bytes())
            raise getattr(errors, kind)(message)
        names = self.names()
        if missing := [number for number in numbers if number not in names]:
            raise errors.PassingError(f"{len(missing)} tasks left no result. Do all workers see {self.folder.parent}?")
        files = (self.folder / name for _, name in sorted(names.items()))
        return [json.loads(file.read_bytes()) if file.suffix == ".json" else read_shard(file) for file in files]


def _guarded(element: Any, function: Callable[..., Iterable[Any]], mailbox: _Mailbox, arguments: Any) -> Iterator[Any]:
    if (mailbox.folder / "failure").exists() or not (mailbox.folder / "open").exists():
        return
    try:
        yield from function(element, *arguments)
    except Exception as error:
        if not (known := explained(error)):
            raise
        write_whole(mailbox.folder / "failure", json.dumps([type(known).__name__, str(known)]).encode())


def _take_turns(job: str) -> Iterator[Numbered]:
    """The embedded runner deals elements out beforehand, which leaves threads idle. So each takes the next split."""
    yield from _WAITING.get(job, ())


def _apply(split: Numbered, function: Callable[..., Any], arguments: Any) -> Iterator[Numbered]:
    yield split[0], function(split[1], *arguments)


def _scatter(split: Numbered, scatter: Scatter, count: int, wanted: range) -> Iterator[Numbered]:
    tables = scatter(split[1], count)
    yield from ((bucket, (split[0], tables[bucket])) for bucket in wanted)


def _gather(bucket: Numbered, gather: Callable[[pa.Table], pa.Table]) -> Iterator[tuple[int, pa.Table]]:
    yield bucket[0], gather(pa.concat_tables(table for _, table in sorted(dict(bucket[1]).items())))


@dataclass(frozen=True)
class Runner:
    workers: int
    scratch: Path
    cluster: ClusterSettings = field(default_factory=ClusterSettings)

    def each(
        self,
        splits: Sequence[Any],
        function: Callable[..., Any],
        *arguments: object,
        progress: Progress,
        costs: Sequence[int] = (),
    ) -> list[Any]:
        """`function(split, *arguments)` for every split, in order. It returns a table, or what JSON can hold."""
        numbered = sorted(enumerate(splits), key=lambda split: -costs[split[0]] if costs else 0)
        return self._run(numbered, lambda box: box.step(_apply, function, arguments), range(len(splits)), progress)

    def shuffle(
        self,
        splits: Sequence[Any],
        scatter: Scatter,
        gather: Callable[[pa.Table], pa.Table],
        size: int,
        progress: Progress,
    ) -> pa.Table:
        """Bring together the rows that `scatter` puts in one bucket. They have about `size` bytes in all."""
        count = max(2, size // _BUCKET_BYTES + 1)
        step = _EMBEDDED_BUCKETS if self._is_embedded else count
        results = []
        for wanted in (range(first, min(first + step, count)) for first in range(0, count, step)):

            def job(box: _Mailbox, wanted: range = wanted) -> beam.PTransform:
                return box.step(_scatter, scatter, count, wanted) | beam.GroupByKey() | box.step(_gather, gather)

            results += self._run(list(enumerate(splits)), job, wanted, progress)
        return pa.concat_tables(results)

    @property
    def _is_embedded(self) -> bool:
        return not (self.cluster.beam or self.cluster.beam_options)

    def _run(
        self, splits: list[Numbered], job: Callable[[_Mailbox], beam.PTransform], numbers: range, progress: Progress
    ) -> list[Any]:
        if not splits:
            return []
        box = _Mailbox(self.scratch / f"results-{uuid.uuid4().hex}")
        write_whole(box.folder / "open", b"")  # it goes when the run ends, and so stops tasks that are still queued
        _WAITING[box.folder.name] = iter(splits)
        threads = beam.Create([box.folder.name] * self.workers) | beam.FlatMap(_take_turns)
        transform = (threads if self._is_embedded else beam.Create(splits)) | job(box) | "post" >> beam.Map(box.post)
        try:
            while_running(
                lambda: run_pipeline(transform, self.workers, self.cluster),
                lambda: progress(len(box.names()), len(numbers)),
            )
            return box.collect(numbers)
        finally:
            del _WAITING[box.folder.name]
            remove(box.folder)


def by_bucket(table: pa.Table, keys: Any, count: int) -> list[pa.Table]:
    """`keys` are a NumPy array of integers, one for each row."""
    buckets = keys % count
    return [table.filter(buckets == bucket) for bucket in range(count)]
