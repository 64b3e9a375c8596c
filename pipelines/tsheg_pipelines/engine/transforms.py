"""The Beam transforms that every pipeline of a build is made of. Their elements are numbered batches of splits.

They keep to what every runner does alike: Create, FlatMap and one sink.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tsheg_pipelines.engine.beam import beam
from tsheg_pipelines.engine.mailbox import Mailbox, Numbered
from tsheg_schemas.faults import explained


def packed(batch: Sequence[Any]) -> bytes:
    """Engines walk through an element several times, to find its type, its hash and its size."""
    return pickle.dumps(batch)


class TakeTurns(beam.PTransform):
    """Create, for the embedded runner. That deals elements out beforehand, which leaves threads idle.

    Here each thread goes through all the batches, and takes those for which it is the first to make a file in `claims`.
    """

    def __init__(self, batches: Sequence[Numbered], threads: int, claims: Path) -> None:
        super().__init__()
        self._batches, self._threads, self._claims = batches, threads, claims

    def expand(self, pipeline: Any) -> Any:
        return pipeline | beam.Create(range(self._threads)) | beam.FlatMap(_claimed, self._batches, self._claims)


class Apply(beam.PTransform):
    """`function(split)` for each split. Beam fuses those that follow one another."""

    def __init__(self, label: str, function: Callable[[Any], Any], mailbox: Mailbox) -> None:
        super().__init__(label)
        self._function, self._mailbox = function, mailbox

    def expand(self, batches: Any) -> Any:
        return batches | "apply" >> beam.FlatMap(_apply, self._function, self._mailbox)


def _apply(batch: Numbered, function: Callable[[Any], Any], mailbox: Mailbox) -> Iterator[Numbered]:
    """It reports a failure instead of logging a traceback, and idles once any task failed."""
    number, splits = batch
    if not mailbox.wants_work:
        return
    try:
        results = list(map(function, pickle.loads(splits) if isinstance(splits, bytes) else splits))
    except Exception as error:
        if not (known := explained(error)):
            raise
        mailbox.fail(known)
    else:
        yield number, results


def _claimed(_: int, batches: Sequence[Numbered], claims: Path) -> Iterator[Numbered]:
    return (batch for batch in batches if _claim(claims / f"claim-{batch[0]}"))


def _claim(file: Path) -> bool:
    with suppress(FileExistsError, FileNotFoundError):  # the folder goes when the run ends
        file.touch(exist_ok=False)
        return True
    return False
