"""From a plan to a build: survey the input, make the tables, learn, publish. A dry run only says what changed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tsheg import __version__
from tsheg.errors import RefusedError
from tsheg_app.build.checks import check_kept, check_read, lost_documents, objection
from tsheg_app.build.engines import connected, for_stages
from tsheg_app.build.plan import Plan, make_plan
from tsheg_app.build.stages import share_bundle
from tsheg_app.build.stored_work import sweep
from tsheg_app.operating.changes import how_made, input_changes, value_changes
from tsheg_app.operating.history import last_readable, mend_earlier
from tsheg_app.operating.status import Tracker
from tsheg_pipelines.dedup.duplicate_stage import DEDUPLICATE
from tsheg_pipelines.engine.runner import Runner, this_process
from tsheg_pipelines.read.discover import discover
from tsheg_pipelines.read.read_stage import READ
from tsheg_pipelines.segment.segment_stage import SEGMENT
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import Settings
from tsheg_schemas.stage import CLEANED, Request
from tsheg_schemas.storage.build import new_build_id
from tsheg_schemas.storage.folder import Fence
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.store import blobs_of

LONG_SURVEY = 1 << 27  # bytes, from which it is shown as a stage


def publish(
    plan: Plan, output: Output, tracker: Tracker, fence: Fence, force: bool, relearn: bool
) -> tuple[Manifest, bool]:
    """The published build's manifest, and whether it is new."""
    with connected(plan.settings, output) as runner:
        if not plan.surveys.is_complete:
            is_long = plan.surveys.bytes_left > LONG_SURVEY
            with tracker.stages.run("survey") if is_long else nullcontext(runner.progress) as progress:
                plan.surveys.complete(replace(runner, label="survey", progress=progress))
            plan.surveys.save()
        if not relearn and (manifest := up_to_date(plan, output, runner)):
            return manifest, False
        return _build(plan, output, for_stages(runner, plan, tracker.status), tracker, fence, force, relearn), True


def up_to_date(plan: Plan, output: Output, runner: Runner) -> Manifest | None:
    manifest = output.published_manifest()
    return manifest if manifest and manifest.key == plan.key and output.build().checked(runner.each_file) else None


def _build(
    plan: Plan, output: Output, runner: Runner, tracker: Tracker, fence: Fence, force: bool, relearn: bool
) -> Manifest:
    # Imported here, so that a run with nothing to do loads no engine.
    from tsheg_app.build.learning import Learning
    from tsheg_app.build.publishing import stage_build
    from tsheg_app.build.work import Work

    settings, store, build_id = plan.settings, output.store, new_build_id(datetime.now(UTC))
    share_bundle(Request(settings, plan.bundle, output))
    stored = set(output.folder.names("work"))
    from_nothing = "cache" not in stored
    with Work(plan, runner, tracker.stages) as work:
        work.run(through=READ)
        check_read(work.shards, plan, store, runner)
        work.run(through=DEDUPLICATE)
        check_kept(work.shards, plan)
        overruled = whole = None
        if before := last_readable(output):
            whole, cleaned = before.checked(runner.each_file), blobs_of(work.shards, CLEANED.name)
            lost = lost_documents(whole, store, cleaned, runner) if whole else Counter[str]()
            overruled = objection((whole or before).manifest(), lost, plan, work.shards, store)
        if overruled and not force:
            raise RefusedError(f"not published: {overruled} If that is right, pass --force.")
        work.run(through=SEGMENT)
        learning = Learning(plan, output, work.shards, runner)
        work.leave_out([] if relearn else learning.reuse(whole))
        work.run(occasion=output.current_id() if relearn else None)
    learning.add(work.learned, build_id)
    previous = whole if whole and whole.folder.name == output.current_id() else None
    manifest = stage_build(
        build_id, plan, work.shards, learning, output, tracker, overruled, from_nothing, runner, previous
    )
    output.publish(build_id, fence)
    if manifest.previous and not previous:
        mend_earlier(output, output.build())
    if stored & {"cache", "blobs"}:
        sweep(runner, store, work.scheduler.used, len(work.shards))
    return manifest


def dry_run(inputs: Sequence[str], out: Path, settings: Settings) -> dict[str, Any]:
    """What a build would find changed. Nothing is written."""
    output = Output(out)
    plan = make_plan(discover(inputs, settings.input.aligned), output, settings)
    published = output.published_manifest()
    plan.surveys.complete(this_process(), to_split=False)
    now = settings.model_dump(mode="json") | {"bundle": plan.bundle.id, "tsheg_version": __version__}
    return {
        "published": published and published.id,
        "up_to_date": bool(up_to_date(plan, output, this_process())),
        "files": len(plan.inputs),
        "bytes": sum(each.bytes for each in plan.inputs.values()),
        "skipped_files": plan.found.skipped,
        "inputs": input_changes(published.inputs if published else [], plan.inputs.values()),
        "settings": value_changes(how_made(published), now) if published else {},
    }
