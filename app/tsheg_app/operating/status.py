"""status.json and metrics.prom: how the latest run on an output folder is going, or how it ended."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Literal

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from pydantic import BaseModel

from tsheg.errors import RefusedError
from tsheg.layers import LABELLED
from tsheg_app.exits import cause_of, was_stopped
from tsheg_app.progress import Stages
from tsheg_pipelines.read.formats import source_name
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.locations import absolute
from tsheg_schemas.storage.output import TRACEBACK, Output

State = Literal["none", "running", "published", "unchanged", "refused", "failed"]
KILLED = "the run was killed"
SECONDS_BETWEEN_SAVES = 2  # within one stage
HEARTBEAT_SECONDS = 30


class Status(BaseModel):
    state: State = "none"
    started: datetime | None = None
    heartbeat: datetime | None = None
    stage: str | None = None
    stage_number: int = 0  # from 1; both are 0 until the inputs have been surveyed
    stage_count: int = 0
    done: int = 0  # of the stage's tasks
    total: int = 0
    error: str | None = None
    last_success: datetime | None = None
    last_failure: datetime | None = None

    def save(self, output: Output) -> None:
        output.folder.write("status.json", (self.model_dump_json(indent=2) + "\n").encode())


def stored_status(output: Output) -> Status:
    with suppress(ValueError):
        return Status.model_validate_json(output.folder.read("status.json") or b"")
    return Status()


def killed(status: Status) -> Status:
    """What a status means once nobody holds the lock."""
    if status.state != "running":
        return status
    when = status.heartbeat or status.started
    return status.model_copy(update={"state": "failed", "error": KILLED, "last_failure": when})


def read_status(output: Output) -> Status:
    before = stored_status(output)
    if before.state != "running" or output.is_claimed:
        return before
    after = stored_status(output)  # it may have ended, or begun again, in between
    return killed(after) if after.started == before.started else after


def write_metrics(output: Output, status: Status) -> None:
    output.folder.write("metrics.prom", metrics_text(output, output.published_manifest(), status))


def metrics_text(output: Output, manifest: Manifest | None, status: Status) -> bytes:
    """In Prometheus's text format. `corpus` tells several output folders apart in one textfile collector."""
    registry, corpus = CollectorRegistry(), source_name(absolute(output.root))

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"tsheg_{name}", meaning, ["corpus"], registry=registry).labels(corpus).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"tsheg_{name}", meaning, ["corpus", label], registry=registry)
        for key, value in values.items():
            family.labels(corpus, key).set(value)

    def moment(name: str, meaning: str, when: datetime | None) -> None:
        gauge(f"{name}_timestamp_seconds", meaning, when.timestamp() if when else 0)

    gauge("running", "Whether a build is running.", status.state == "running")
    moment("heartbeat", "When a run last showed that it was alive, or 0.", status.heartbeat)
    moment("last_success", "When a run last ended in success, or 0.", status.last_success)
    moment("last_failure", "When a run last ended in failure, or 0.", status.last_failure)
    gauge("last_run_failed", "Whether the latest run failed or was refused.", status.state in ("failed", "refused"))
    if manifest:
        moment("published", "When the published build was made.", manifest.created)
        gauge("input_bytes", "The size of its input files.", sum(each.bytes for each in manifest.inputs))
        gauges("records", "Its records: read, kept and rejected.", "state", manifest.counts.model_dump())
        gauges("rejected_records", "Its rejected records.", "reason", manifest.reasons)
        gauges("documents", "Its documents.", "profile", manifest.profiles)
        kinds = ("sentences", "tokens", *(shape.column for shape in LABELLED))
        totals = {kind: manifest.totals.get(kind, 0) for kind in kinds}
        gauges("annotations", "Its sentences, its tokens, and each layer's spans or links.", "kind", totals)
        gauges("stage_seconds", "How long each of its stages took.", "stage", manifest.timings)
    return generate_latest(registry)


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Tracker:
    """Keeps both files up to date while a run holds the output folder."""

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
        if is_new or time.monotonic() - self._saved > SECONDS_BETWEEN_SAVES:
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
        status.state = "refused" if isinstance(error, RefusedError) else "failed"
        status.last_failure = _now()
        status.error = "it was stopped" if was_stopped(error) else cause_of(error, output.root)[0]
        with suppress(Exception):  # the disk may be full
            tracker.save()
        raise
    status.stage, status.done, status.total, status.last_success = None, 0, 0, _now()
    status.stage_number = status.stage_count = 0
    tracker.save()
