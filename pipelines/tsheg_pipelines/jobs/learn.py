"""Give each learner a process of its own: subword-nmt holds the GIL, and fastText cannot be interrupted."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from tsheg.errors import TshegError
from tsheg_pipelines.learn.files import Lesson


def run_learner(lesson: Lesson) -> Iterator[dict[str, Any]]:
    began = time.monotonic()
    command = [sys.executable, "-P", "-m", "tsheg_pipelines.learn"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        assert child.stdin
        assert child.stdout
        child.stdin.write(lesson.model_dump_json().encode() + b"\n")
        child.stdin.flush()
        printed = child.stdout.read()
        if status := child.wait():
            log.seek(0)
            cause = f"signal {-status}" if status < 0 else log.read().decode(errors="replace").strip().split("\n")[-1]
            raise TshegError(f"learning {lesson.learner} failed: {cause}")
    answer = json.loads(printed.splitlines()[-1])
    if "error" in answer:
        raise TshegError(answer["error"])
    yield {"learner": lesson.learner, "note": answer["note"], "seconds": time.monotonic() - began}
