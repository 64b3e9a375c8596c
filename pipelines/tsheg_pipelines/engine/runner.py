"""Runs a run's tasks: as Beam pipelines or, if the run is too small to pay for Beam, on this process's threads."""

import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tsheg_schemas.background import finished, started, thread_pool
from tsheg_schemas.settings import ClusterSettings, available_cores
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.store import Shard

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # tasks done, and in all
Keyed = tuple[int, Any]
Results = Generator[list[Keyed], None, None]  # what has newly ended, a few times a second. Closing it stops the rest

_FILES_IN_A_BATCH, _MOST_FILE_BATCHES = 32, 256


class Step(NamedTuple):
    """One transform of a pipeline. What it gives is grouped by key for the next."""

    name: str
    function: Callable[[int, list[Any]], list[Keyed]]  # of a key and all its values
    value_type: Any = Any  # of what it gives


@dataclass(frozen=True)
class Runner:
    """Functions, their arguments and their results must be fit to pickle, and a task must be safe to run twice."""

    workers: int
    scratch: Path
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    label: str = "work"
    progress: Progress = lambda done, total: None
    most_batches: int = 2048  # what a pipeline costs an engine and the driver grows with these, not with its items
    in_driver: bool = False  # without Beam, which is then never imported
    executor: Executor | None = None  # threads or processes that outlive a pipeline, for the embedded runner's tasks

    def each(self, items: Sequence[Item], function: Callable[[Item], Result]) -> list[Result]:
        """`function(item)` for every item, in order."""
        return self._in_batches(items, partial(map, function))

    def each_file(self, items: Sequence[Item], function: Callable[[Item], Result]) -> list[Result]:
        """`each`, for a function that does little but wait for a file."""
        batches = min(max(self.workers, len(items) // _FILES_IN_A_BATCH), _MOST_FILE_BATCHES)
        quietly = replace(self, most_batches=batches, progress=lambda done, total: None)
        return quietly._in_batches(items, partial(folder_at(self.scratch).each, function))

    def _in_batches(self, items: Sequence[Any], function: Callable[[list[Any]], Any]) -> list[Any]:
        """Items are dealt like cards, so batches are alike even where items are sorted by size."""
        count = min(len(items), self.most_batches)
        batches = [list(items[first::count]) for first in range(count)]
        results: list[Any] = [None] * len(items)
        for first, made in enumerate(self.run(batches, [Step(self.label, partial(_batch, function))])):
            results[first::count] = made
        return results

    def run(self, groups: Sequence[list[Any]], steps: Sequence[Step]) -> list[Any]:
        """One pipeline. The groups' places are its first keys, and the last step gives one result for each of them."""
        if not groups:
            return []
        results: dict[int, Any] = {}
        with closing(self._results(groups, steps)) as coming:
            for new in coming:
                results.update(new)
                self.progress(len(results), len(groups))
        return [results[key] for key in range(len(groups))]

    def _results(self, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
        if self.in_driver:
            return _on_threads(groups, steps, self.workers)
        from tsheg_pipelines.engine.beam import embedded
        from tsheg_pipelines.engine.clusters import on_cluster

        return (embedded if self.cluster == ClusterSettings() else on_cluster)(self, groups, steps)

    def cached(
        self, tasks: Sequence[tuple[Cache, str, Item]], function: Callable[[Item], list[Shard]]
    ) -> list[list[Shard]]:
        """A task is a cache, a key and an item. `function` runs on those that have no entry, and writes it."""
        made = self.stored([task[:2] for task in tasks])
        missing = [number for number in range(len(tasks)) if number not in made]
        made.update(zip(missing, self.each([tasks[number][2] for number in missing], function), strict=True))
        return [made[number] for number in range(len(tasks))]

    def stored(self, tasks: Sequence[tuple[Cache, str]]) -> dict[int, list[Shard]]:
        """The shards of those that have an entry, by their places."""
        used = {cache for cache in {task[0] for task in tasks} if cache.was_used()}
        asked = {number: task for number, task in enumerate(tasks) if task[0] in used}
        found = zip(asked, self.each_file(list(asked.values()), _stored_shards), strict=True)
        return {number: shards for number, shards in found if shards is not None}

    @contextmanager
    def scratch_folder(self) -> Iterator[Folder]:
        """One that all tasks see, for as long as it is held."""
        if self.in_driver or self.cluster == ClusterSettings():
            with folder_at(self.scratch).local_scratch() as path:
                yield folder_at(path)
            return
        folder = folder_at(self.scratch / uuid.uuid4().hex)
        yield folder
        started(partial(_remove, folder))  # the cluster would wait for this


def this_process() -> Runner:
    """For a command that only reads a build."""
    return Runner(min(available_cores(), 4), Path(tempfile.gettempdir()), in_driver=True)


def _on_threads(groups: Sequence[list[Any]], steps: Sequence[Step], workers: int) -> Results:
    keyed = dict(enumerate(groups))
    with thread_pool(workers) as threads:
        for step in steps[:-1]:
            calls = [threads.submit(step.function, *group) for group in keyed.items()]
            keyed = defaultdict(list)
            for key, value in chain.from_iterable(finished(calls)):
                keyed[key].append(value)
        yield from finished([threads.submit(steps[-1].function, *group) for group in keyed.items()])


def _batch(function: Callable[[list[Any]], Any], key: int, items: list[Any]) -> list[Keyed]:
    return [(key, list(function(items)))]


def _stored_shards(task: tuple[Cache, str]) -> list[Shard] | None:
    return entry.shards if (entry := task[0].get(task[1])) else None


def _remove(folder: Folder) -> None:
    with suppress(Exception):  # the end of the run removes all its scratch files
        folder.remove()
