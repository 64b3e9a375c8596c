"""Runs Beam pipelines: in this process, on threads and with no socket open, or on a cluster."""

import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

from tsheg_pipelines.engine.mailbox import Collector, Mailbox
from tsheg_schemas.background import on_threads, while_running
from tsheg_schemas.settings import ClusterSettings, available_cores
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.store import Shard

Progress = Callable[[int, int], None]  # results so far, and in all

FEW_FILES, _FEW_BYTES = 256, 128_000_000  # of keys; a pipeline for so little would cost more than the work
_FEW_SHARDS = 16
_SHORT_BATCHES = 256
_CHORES_IN_A_BATCH = 32


@dataclass(frozen=True)
class Runner:
    """Beam is imported by the first pipeline, so a run whose work is all stored does not wait for it."""

    workers: int
    scratch: Path
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    label: str = "work"
    progress: Progress = lambda done, total: None
    most_batches: int = 2048  # what a pipeline costs an engine and the driver grows with these, not with its splits
    in_driver: bool = False

    def each(self, splits: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
        """`function(split)` for every split, in order. It returns what JSON can hold, and tables."""
        return self.chain(splits, {self.label: function})

    def chain(self, splits: Sequence[Any], steps: Mapping[str, Callable[[Any], Any]]) -> list[Any]:
        """The same for several labelled functions in one pipeline, each on the result of the one before."""
        if self.in_driver:
            through_all = partial(reduce, lambda split, step: step(split), steps.values())
            return list(on_threads(through_all, splits, self.workers))
        return _in_batches(splits, self.most_batches, partial(self._run, steps, len(splits)))

    def chores(self, splits: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
        """`each`, for a function that does little but wait for files."""
        runner = replace(self.for_keys(len(splits)), progress=lambda done, total: None)
        run = partial(runner.each, function=partial(folder_at(self.scratch).each, function))
        return _in_batches(splits, min(max(self.workers, len(splits) // _CHORES_IN_A_BATCH), _SHORT_BATCHES), run)

    def for_keys(self, files: int, size: int = 0) -> "Runner":
        """For short tasks, which read no text."""
        is_little = files <= FEW_FILES and size <= _FEW_BYTES
        return replace(self, most_batches=_SHORT_BATCHES, in_driver=self.in_driver or is_little)

    def for_rebuild(self, work: float, whole: int) -> "Runner":
        """For this many shards' work, of a stage's `whole`. Mending a few takes less time than loading Beam."""
        is_little = self._is_embedded and work <= min(whole / 2, _FEW_SHARDS)
        return replace(self, in_driver=self.in_driver or is_little)

    def cached(self, tasks: Sequence[tuple[Cache, str, Any]], function: Callable[[Any], Any]) -> list[list[Shard]]:
        """A task is a cache, a key and a split. `function` runs on those that have no entry, and writes it."""
        made = self.stored([task[:2] for task in tasks])
        missing = [number for number in range(len(tasks)) if number not in made]
        made.update(zip(missing, self.each([tasks[each][2] for each in missing], function), strict=True))
        return [list(map(Shard.model_validate, made[number])) for number in range(len(tasks))]

    def stored(self, tasks: Sequence[tuple[Cache, str]]) -> dict[int, list[Shard]]:
        """The shards of those that have an entry, by their places."""
        used = {cache for cache in {task[0] for task in tasks} if cache.was_used()}
        asked = {number: task for number, task in enumerate(tasks) if task[0] in used}
        found = zip(asked, self.chores(list(asked.values()), _stored_shards), strict=True)
        return {number: list(map(Shard.model_validate, own)) for number, own in found if own is not None}

    @contextmanager
    def scratch_folder(self) -> Iterator[Folder]:
        """One that all tasks see, for as long as it is held."""
        if self.in_driver or self._is_embedded:
            with folder_at(self.scratch).local_scratch() as path:
                yield folder_at(path)
            return
        folder = folder_at(self.scratch / uuid.uuid4().hex)
        try:
            yield folder
        except BaseException:
            folder.remove()
            raise
        threading.Thread(target=_remove, args=[folder], daemon=True).start()  # the cluster would wait for this

    @property
    def _is_embedded(self) -> bool:
        """Whether tasks are sure to run in this process. Any further option may move them out of it."""
        return self.cluster == ClusterSettings()

    def _run(self, steps: Mapping[str, Callable[[Any], Any]], splits: int, batches: list[Any]) -> list[Any]:
        from tsheg_pipelines.engine.beam import beam, run_pipeline
        from tsheg_pipelines.engine.transforms import Apply, TakeTurns, packed

        with self.scratch_folder() as folder:
            box, numbered = Mailbox(folder), list(enumerate(map(packed, batches)))
            box.open()
            results = Collector(box, len(batches))
            source = TakeTurns(numbered, self.workers, folder.path) if self._is_embedded else beam.Create(numbered)
            transforms = [source, *(Apply(*step, box) for step in steps.items()), "post" >> beam.Map(box.post)]
            while_running(
                lambda: run_pipeline(transforms, self.workers, self.cluster),
                lambda: self.progress(results.so_far() * splits // len(batches), splits),
            )
            return results.all()


def this_process() -> Runner:
    """For a command that only reads a build."""
    return Runner(min(available_cores(), 4), Path(tempfile.gettempdir()), in_driver=True)


def _remove(folder: Folder) -> None:
    with suppress(Exception):  # the end of the run removes all its scratch files
        folder.remove()


def _in_batches(splits: Sequence[Any], most: int, run: Callable[[list[Any]], list[Any]]) -> list[Any]:
    """They are dealt like cards, so batches are alike even where splits are sorted by size."""
    count, results = min(len(splits), most), [None] * len(splits)
    for first, own in enumerate(run([splits[first::count] for first in range(count)]) if count else ()):
        results[first::count] = own
    return results


def _stored_shards(task: tuple[Cache, str]) -> list[Shard] | None:
    return entry.shards if (entry := task[0].get(task[1])) else None
