"""Listing, verifying, mending, rolling back and pruning the builds of an output folder."""

from contextlib import suppress
from typing import Any

from tsheg.errors import DamagedError, InputError, OutputError, PassingError
from tsheg_app.operating.status import killed, read_status, stored_status, write_metrics
from tsheg_schemas.storage.build import Build, first_id
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import FORGETTING, MARKER, Output


def verify(builds: list[Build]) -> dict[str, Any]:
    damage = {build.folder.name: build.damage("bytes") for build in builds}
    return {"whole": not any(damage.values()), "builds": damage}


def mend_earlier(output: Output, good: Build) -> None:
    """Builds share files, so damage to one is damage to many. Each gets back those that `good` has too."""
    names = {checksum: name for name, checksum in good.manifest().checksums.items()}
    for build_id, manifest in output.manifests().items():
        for name in (build := output.build(build_id)).damage():
            if same := names.get(manifest.checksums[name]):
                folder_at(build.folder).share(good.folder / same, name)


def overview(output: Output) -> dict[str, Any]:
    """`damaged` goes by manifests and sizes alone, which is quick."""
    _note_a_kill(output)
    builds = [
        each.model_dump(mode="json", include={"id", "created", "counts", "reasons", "totals", "timings"})
        for each in reversed(output.manifests().values())
    ]
    damaged = [name for name, build in reversed(output.builds().items()) if build.damage("size")]
    status = read_status(output).model_dump(mode="json")
    amiss = {"damaged": damaged, "forgetting": output.folder.holds(FORGETTING)}
    return status | {"current": output.current_id(), "builds": builds} | amiss


def _note_a_kill(output: Output) -> None:
    """A run that was killed has left its files saying that it runs."""
    if stored_status(output).state == "running" and not output.is_claimed:
        with suppress(PassingError, OSError), output.folder.lock(MARKER, "a run has begun"):
            (status := killed(stored_status(output))).save(output)
            write_metrics(output, status)


def last_readable(output: Output) -> Build | None:
    """The published build, or if its manifest is damaged, the newest other."""
    if output.published_manifest():
        return output.build()
    return output.build(max(manifests)) if (manifests := output.manifests()) else None


def build_before(output: Output, name: str) -> Build:
    """The build that `name` replaced, or if that is gone, the newest that is older."""
    older = [each for each in output.ids() if each < name]
    if not older:
        raise InputError(f"{output.root}: no build is older than {name}.")
    try:
        previous = output.build(name).manifest().previous
    except (OutputError, InputError):
        previous = None
    return output.build(next((each for each in older if previous and first_id(each) == first_id(previous)), older[-1]))


def roll_back(output: Output, name: str | None) -> dict[str, Any]:
    with output.claimed() as fence:
        if output.folder.holds(FORGETTING):
            raise OutputError(f"{output.root}: a tsheg forget was cut short. Run it again first.")
        current = output.current_id()
        target = output.build(name) if name else build_before(output, output.build().folder.name)
        for file, fault in target.damage().items():
            raise DamagedError(f"{target.folder / file}: {fault}. Name another build.")
        output.point_to(target.folder.name, fence)
        write_metrics(output, killed(stored_status(output)))
    return {"from": current, "to": target.folder.name}


def prune(output: Output, keep: int, dry_run: bool) -> dict[str, Any]:
    """Builds share files by hard link, so deleting one takes nothing from another. The lock keeps runs away."""
    with output.claimed() as fence:
        newest = output.ids()[::-1]
        kept = {*newest[:keep], output.current_id()}
        removed = [name for name in newest if name not in kept]
        if not dry_run:
            for name in removed:
                fence()
                output.delete(name)
    return {"removed": removed, "kept": [name for name in newest if name in kept]}
