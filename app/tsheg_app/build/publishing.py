"""Putting a build's files together under their own names, with its manifest, report and metrics."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from tsheg import __version__
from tsheg.layers import LABELLED
from tsheg_app.build.checks import counts_of
from tsheg_app.build.learning import Learning
from tsheg_app.build.plan import Plan
from tsheg_app.operating.status import Status, Tracker, metrics_text
from tsheg_app.pages.report import report_page
from tsheg_pipelines.clean.shares import cut_totals
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.job import NEW
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.stage import DOCUMENT_IDS, UNUSABLE, SameDocuments
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.locations import folder_at, write_whole
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.store import Blob, Shard, Store, checksum_of, size_of, summed

_NAME = 16  # digits of a checksum


def _table_files(plan: Plan, shards: Sequence[Shard], store: Store) -> dict[str, Blob]:
    """A shard has one name in every table, but for its rejects, which several stages write."""
    blobs = {}
    for table in (each for stage in plan.jobs for each in stage.writes if each.published_in):
        for held in (shard.blobs for shard in shards if table.name in shard.blobs):
            named_by = table if table.published_in == UNUSABLE.published_in else DOCUMENT_IDS
            blobs[f"{table.published_in}/{held.get(named_by.name, held[table.name])[:_NAME]}"] = held[table.name]
    if not any(name.startswith("rejected/") for name in blobs):  # readers expect every table to have a file
        empty = store.put(UNUSABLE.schema.empty_table())
        blobs[f"rejected/{empty[:_NAME]}"] = empty
    return {f"{name}.parquet": blob for name, blob in blobs.items()}


def _share(store: Store, staged: Folder, file: tuple[str, Blob]) -> None:
    staged.share(store.path(file[1]), file[0])


def _totals(plan: Plan, shards: Sequence[Shard]) -> dict[str, int]:
    reused = (stage.reuses.held.name for stage in plan.jobs if isinstance(stage.reuses, SameDocuments))
    return {f"newly_{name}": summed(shards, NEW)[name] for name in reused} | summed(shards, "totals")


def stage_build(
    build_id: str,
    plan: Plan,
    shards: Sequence[Shard],
    learning: Learning,
    output: Output,
    tracker: Tracker,
    forced: str | None,
    from_nothing: bool,
    runner: Runner,
    previous: Build | None,
) -> Manifest:
    """The manifest is written last, because it is what makes the folder a build. `previous` is published and whole."""
    staged, records = output.staging(build_id), summed(shards, "records")
    tables = _table_files(plan, shards, output.store)
    runner.each_file(list(tables.items()), partial(_share, output.store, folder_at(staged)))
    checksums = {name: checksum_of(blob) for name, blob in tables.items()}
    for name, (source, checksum) in learning.files.items():
        folder_at(staged).share(source, name)
        checksums[name] = checksum
    labels: dict[str, Any] = {each.counted_as: dict(summed(shards, each.counted_as).most_common()) for each in LABELLED}
    manifest = Manifest(
        id=build_id,
        previous=output.current_id(),
        forced=forced,
        key=plan.key,
        created=datetime.now(UTC).replace(microsecond=0),
        tsheg_version=__version__,
        bundle=plan.bundle.id,
        counts=counts_of(shards),
        reasons=dict(summed(shards, "reasons").most_common()),
        removed=dict(summed(shards, "removed").most_common()),
        **cut_totals(shards),
        profiles=dict(summed(shards, "profiles").most_common()),
        totals=_totals(plan, shards),
        **labels,
        inputs=[each.model_copy(update={"records": records[source]}) for source, each in plan.inputs.items()],
        skipped_files=[*plan.found.skipped, *summed(shards, "skipped")],
        unread_files={each.partition(" ")[2]: each.partition(" ")[0] for each in summed(shards, "unread")},
        settings=plan.settings.model_dump(mode="json"),
        learned=dict(sorted(learning.learned.items())),
        checksums=dict(sorted(checksums.items())),
        sizes={name: size_of(blob) for name, blob in tables.items()},
        timings=tracker.stages.seconds,
        from_nothing=from_nothing,
    )
    with tracker.stages.run("report"):
        add_report(staged, manifest, output, runner, previous)
    manifest.timings = tracker.stages.seconds
    add_manifest(staged, manifest, output, tracker.status)
    return manifest


def add_report(
    staged: Path, manifest: Manifest, output: Output, runner: Runner | None = None, previous: Build | None = None
) -> None:
    page = report_page(Build(staged, manifest), manifest, output, runner, previous)
    write_whole(staged / "report.html", page.encode())


def add_manifest(staged: Path, manifest: Manifest, output: Output, status: Status) -> None:
    success = status.model_copy(update={"state": "published", "last_success": manifest.created})
    write_whole(staged / "metrics.prom", metrics_text(output, manifest, success))
    manifest.checksums |= {name: str(folder_at(staged).checksum(name)) for name in ("metrics.prom", "report.html")}
    unsized = list(manifest.checksums.keys() - manifest.sizes.keys())
    sizes = zip(unsized, folder_at(staged).each(folder_at(staged).size, unsized), strict=True)
    manifest.sizes = dict(sorted([*manifest.sizes.items(), *((name, size or 0) for name, size in sizes)]))
    Build(staged).write_manifest(manifest)
