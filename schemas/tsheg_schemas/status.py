"""status.json: how the latest run on an output folder is going, or how it ended."""

from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from tsheg_schemas.storage.output import Output

State = Literal["none", "running", "published", "unchanged", "refused", "failed"]
KILLED = "the run was killed"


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
