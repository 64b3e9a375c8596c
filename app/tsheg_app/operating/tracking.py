"""Keeping status.json and metrics.prom up to date while a run holds the output folder."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from tsheg.errors import RefusedError
from tsheg_app.operating.bugs import TRACEBACK, reported
from tsheg_app.operating.metrics import write_metrics
from tsheg_app.progress import Stages
from tsheg_app.stopping import was_stopped
from tsheg_schemas.faults import explained
from tsheg_schemas.status import Status, killed, stored_status
from tsheg_schemas.storage.output import Output

_SECONDS_BETWEEN_SAVES = 2
HEARTBEAT_SECONDS = 30


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Tracker:
    def __init__(self, output: Output) -> None:
        before = killed(stored_status(output))
        self.status = Status(
            state="running", started=_now(), last_success=before.last_success, last_failure=before.last_failure
        )
        self.stages, self._output, self._saved = Stages(self._advance), output, 0.0

    def _advance(self, stage: str, done: int, total: int) -> None:
        is_new = (stage, total) != (self.status.stage, self.status.total)
        self.status.stage, self.status.done, self.status.total = stage, done, total
        if stage in (planned := self.stages.planned):
            self.status.stage_number, self.status.stage_count = planned.index(stage) + 1, len(planned)
        if is_new or time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            self.status.heartbeat = _now()
            self.status.save(self._output)
            self._saved = time.monotonic()

    def save(self) -> None:
        self.status.heartbeat = _now()
        self.status.save(self._output)
        write_metrics(self._output, self.status)

    @contextmanager
    def beating(self) -> Iterator[None]:
        """A run that is killed outright cannot say so. Its heartbeat stops, and an alert sees that."""

        def beat() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                with suppress(Exception):  # the run meets the same fault, and reports it
                    self.save()

        ended, heart = threading.Event(), threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            ended.set()
            heart.join()


@contextmanager
def tracked(output: Output) -> Iterator[Tracker]:
    """The caller sets the state of a run that succeeds."""
    tracker = Tracker(output)
    status = tracker.status
    try:
        tracker.save()
        output.folder.remove(TRACEBACK)
        with tracker.beating():
            yield tracker
    except BaseException as error:
        status.state, status.last_failure = "refused" if isinstance(error, RefusedError) else "failed", _now()
        status.error = "it was stopped" if was_stopped(error) else str(explained(error) or reported(error, output.root))
        with suppress(Exception):  # the disk may be full
            tracker.save()
        raise
    status.stage, status.done, status.total, status.last_success = None, 0, 0, _now()
    status.stage_number = status.stage_count = 0
    tracker.save()
