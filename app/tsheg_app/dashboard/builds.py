"""The pages about builds: their history, each one's report, and the metrics."""

import re
from contextlib import suppress
from functools import lru_cache

from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tsheg.errors import DamagedError
from tsheg_app.dashboard.site import Site, link
from tsheg_app.operating.status import KILLED, metrics_text, read_status
from tsheg_app.pages.report import report_values
from tsheg_app.pages.statistics import SCORES
from tsheg_pipelines.engine.runner import this_process
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.build import MANIFEST, Build
from tsheg_schemas.storage.locations import folder_at

_SHOWN_BUILDS = 60


@lru_cache(maxsize=2 * _SHOWN_BUILDS)
def _outline(build: Build, manifest_size: int | None) -> Manifest:
    """Its manifest without the lists of files, which are nearly all of it."""
    return build.manifest().model_copy(
        update={"inputs": [], "skipped_files": [], "unread_files": {}, "checksums": {}, "sizes": {}}
    )


def _replaced(build: Manifest, builds: list[Manifest]) -> Manifest | None:
    """After a rollback that is not the one before it. A takedown adds digits to an id."""
    return next((each for each in builds if build.previous and each.id.startswith(build.previous)), None)


def _at_stake(error: str) -> dict[str, str]:
    """For a quality limit that a failure names, a link to the published documents that it would drop."""
    limits = (
        (name, re.search(rf"{score.setting} = (\d[\d.]*\d|\d)", error))
        for name, score in SCORES.items()
        if score.setting
    )
    return {limit[0]: link("/documents", score=name, limit=limit[1]) for name, limit in limits if limit}


def history(site: Site) -> str:
    shown, outlines = list(site.output.builds().items())[-_SHOWN_BUILDS:], dict[str, Manifest]()
    current = site.output.current_id()
    for name, build in [*shown, *([(current, site.output.build())] if current else [])]:
        with suppress(DamagedError):
            outlines[name] = _outline(build, folder_at(build.folder).size(MANIFEST))
    builds = [outlines[name] for name in sorted(outlines)]
    drift: dict[str, list[float]] = {
        "Documents": [build.counts.kept for build in builds],
        "Rejected, %": [round(100 * build.counts.rejected / build.counts.read, 1) for build in builds],
        "Tokens per sentence": [
            round(build.totals["tokens"] / max(build.totals["sentences"], 1), 1) for build in builds
        ],
    }
    return site.page(
        "history",
        status=(status := read_status(site.output)),
        at_stake=_at_stake(status.error or "") if current else {},
        killed_error=KILLED,
        published=outlines.get(current or ""),
        builds=builds[::-1],
        replaced={build.id: _replaced(build, builds) for build in builds},
        unreadable=[name for name, _ in shown if name not in outlines],
        damage=site.output.build().damage("size") if current else {},
        drift={name: list(enumerate(values)) for name, values in drift.items()},
        other_build="",
    )


def report(site: Site, name: str) -> str:
    """Drawn anew from the tables, so that its counts lead to their records, whichever release made the build."""
    build = site.output.build(name)
    values = report_values(build, build.manifest(), site.output, served=True, runner=this_process())
    return site.page("report", **values, other_build="")


def metrics(site: Site) -> Response:
    text = metrics_text(site.output, site.output.published_manifest(), read_status(site.output))
    return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
