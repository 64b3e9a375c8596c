"""Runs Beam jobs in this process, on threads, with no socket open.

Jobs keep to what every runner does alike: Create, FlatMap, GroupByKey and one sink. Their results
and failures come back as small files, which also show how far a job has come.
"""

import json
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tsheg import errors
from tsheg_pipelines.engine import FnApiRunner, PipelineOptions, beam
from tsheg_schemas.shards import atomically

Result = dict[str, Any]
Progress = Callable[[int, int], None]  # results so far, and in all


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def step(self, function: Callable[..., Iterable[Any]], *arguments: object) -> beam.PTransform:
        """A FlatMap that reports a failure instead of logging a traceback, and idles once any step failed."""
        return function.__name__ >> beam.FlatMap(_guarded, function, self, arguments)

    def post(self, result: Result) -> None:
        with atomically(self.folder / f"{uuid.uuid4().hex}.json") as path:
            path.write_text(json.dumps(result))


def _guarded(element: Any, function: Callable[..., Iterable[Any]], mailbox: Mailbox, arguments: Any) -> Iterator[Any]:
    failure = mailbox.folder / "failure"
    if failure.exists() or not mailbox.folder.exists():
        return
    try:
        yield from function(element, *arguments)
    except errors.TshegError as error:
        with atomically(failure) as path:
            path.write_text(json.dumps([type(error).__name__, str(error)]))


def _system_fault(error: BaseException | None) -> errors.OutputError | None:
    """Beam wraps what a step raises. A full disk cannot be reported through a file, so it arrives this way."""
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return errors.OutputError(f"the work could not be written: {error.strerror or error}.") if error else None


@dataclass(frozen=True)
class Runner:
    workers: int
    scratch: Path

    def run(self, splits: Sequence[Any], job: Callable[[Mailbox], beam.PTransform], progress: Progress) -> list[Result]:
        """Run `job` over `splits`, and return what it emits, in no order."""
        mailbox = Mailbox(Path(tempfile.mkdtemp(prefix="results-", dir=self.scratch)))
        finished: Future[None] = Future()
        # On a thread of its own, so that this one can show progress and answer Ctrl-C.
        threading.Thread(target=self._execute, args=(splits, job, mailbox, finished), daemon=True).start()
        while not wait([finished], 0.2).done:
            progress(len(list(mailbox.folder.glob("*.json"))), len(splits))
        if (failure := mailbox.folder / "failure").exists():
            kind, message = json.loads(failure.read_text())
            raise getattr(errors, kind)(message)
        finished.result()
        return [json.loads(path.read_text()) for path in mailbox.folder.glob("*.json")]

    def each(
        self, splits: Sequence[Any], function: Callable[..., Iterable[Result]], *arguments: object, progress: Progress
    ) -> list[Result]:
        """The simplest job: `function` on every split."""
        return self.run(splits, lambda mailbox: mailbox.step(function, *arguments), progress)

    def _execute(
        self, splits: Sequence[Any], job: Callable[[Mailbox], beam.PTransform], mailbox: Mailbox, finished: Future[None]
    ) -> None:
        options = PipelineOptions([], direct_num_workers=self.workers, direct_running_mode="in_memory")
        try:
            # Named outright, because DirectRunner would first try to download another runner.
            with beam.Pipeline(FnApiRunner(), options) as pipeline:
                _ = pipeline | beam.Create(splits) | job(mailbox) | "post" >> beam.Map(mailbox.post)
        except BaseException as error:
            finished.set_exception(_system_fault(error) or error)
        else:
            finished.set_result(None)
