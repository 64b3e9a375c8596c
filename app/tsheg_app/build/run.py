"""One run of `tsheg build`. If nothing has changed, it ends without loading the stages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tsheg_app.build.processes import check_stored_work
from tsheg_app.operating.status import tracked
from tsheg_pipelines.read.discover import Discovered, discover
from tsheg_pipelines.read.input_file import local_file
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.keys import installed_files, library_versions
from tsheg_schemas.storage.locations import is_remote, location
from tsheg_schemas.storage.output import FORGETTING, FORGOTTEN_PAGES, Output
from tsheg_schemas.storage.shards import key_of

if TYPE_CHECKING:
    from tsheg_app.build.plan import Plan

_NOTE = "work/last-run"
_MOST_FILES = 256  # a larger build is checked by the workers


class LastRun:
    """A note that joins all that a run began with to the build that it left published."""

    def __init__(self, found: Discovered, output: Output, settings: Settings) -> None:
        self._output, self._circumstances = output, _circumstances(found, output, settings)

    def published(self) -> Manifest | None:
        """If this run would leave the same build published."""
        noted = self._output.folder.read(_NOTE) or b""
        if not self._circumstances or not noted.startswith(self._circumstances):
            return None
        manifest = self._output.published_manifest()
        is_noted = manifest and noted == self._circumstances + manifest.key.encode()
        if manifest and is_noted and len(manifest.checksums) <= _MOST_FILES and self._output.build().is_whole():
            return manifest
        return None

    def note(self, manifest: Manifest) -> None:
        if self._circumstances:
            self._output.folder.write(_NOTE, self._circumstances + manifest.key.encode())


def _circumstances(found: Discovered, output: Output, settings: Settings) -> bytes | None:
    """None if a file changed too lately to vouch for, or if a setting names a resource, which only its stage knows."""
    if settings.models or settings.words or settings.exclude or settings.filters or settings.learn.pin_pieces:
        return None
    files = [*found.files, *(local_file(str(path)) for path in installed_files())]
    if not all(file.stamp or file.fault for file in files):
        return None
    facts = [(file.source, file.bytes, file.stamp, file.fault) for file in files], found.skipped, library_versions()
    forgotten = output.folder.read(FORGOTTEN_PAGES)
    return key_of([repr((facts, settings.model_dump_json(), forgotten)).encode()]).encode()


class Outcome(NamedTuple):
    manifest: Manifest
    is_new: bool


def build(
    inputs: Sequence[str],
    out: Path,
    settings: Settings,
    force: bool = False,
    relearn: bool = False,
    is_command: bool = False,
) -> Outcome:
    """`force` publishes whatever the result, and `relearn` learns BPE and vectors however little has changed.

    Only the command is sure to run the code that lies on the disk, and so may go by the last run's note.
    """
    output = Output(out)
    # A first run that cannot start leaves nothing behind. A later one leaves a record of its failure.
    first_plan = None if output.exists else _plan(discover(inputs, settings.input.aligned), output, settings)
    with output.claimed() as fence, tracked(output) as tracker:
        if output.folder.holds(FORGETTING):
            from tsheg_app.forgetting.forget import finish_forgetting

            finish_forgetting(output, fence)
        found = first_plan.found if first_plan else discover(inputs, settings.input.aligned)
        last_run = LastRun(found, output, settings) if is_command else None
        if last_run and not relearn and (manifest := last_run.published()):
            outcome = Outcome(manifest, False)
        else:
            if not first_plan and not is_remote(out) and settings.workers > 1:
                check_stored_work(output.store)
            plan = first_plan or _plan(found, output, settings)
            from tsheg_app.build.build import publish

            outcome = Outcome(*publish(plan, output, tracker, fence, force, relearn))
            if last_run:
                last_run.note(outcome.manifest)
        tracker.status.state = "published" if outcome.is_new else "unchanged"
        return outcome


def _plan(found: Discovered, output: Output, settings: Settings) -> "Plan":
    """Loading the stages takes longer than all the rest of a run with nothing to do."""
    from tsheg_app.build.plan import make_plan

    return make_plan(found, output, settings)


def record_failure(out: str, error: Exception, dry_run: bool) -> None:
    """For a run that ends before it can start, as on its settings. A folder that is new or in use is left alone."""
    with suppress(Exception):
        if not dry_run and (output := Output(location(out))).exists:
            with output.claimed(), tracked(output):
                raise error


@contextmanager
def failure_recorded(out: str, dry_run: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        record_failure(out, error, dry_run)
        raise
