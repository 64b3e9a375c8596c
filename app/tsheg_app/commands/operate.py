"""The commands that look after builds, and take pages down."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from tsheg.errors import DamagedError, SettingsError
from tsheg_app.commands.options import Folder, Json
from tsheg_app.progress import answer, say

_SHOWN_PAGES = 40


def status(folder: Folder, json: Json = False) -> None:
    """Show the latest run and the builds that are kept."""
    from tsheg_app.operating.history import overview
    from tsheg_schemas.storage.output import existing_output

    facts = overview(existing_output(folder))
    running = f", at {facts['stage']}: {facts['done']} of {facts['total']} done" if facts["state"] == "running" else ""
    lines = [f"Latest run    {facts['state']}{running}" + (f": {facts['error']}" if facts["error"] else "")]
    lines += [f"Last {name}  {facts[f'last_{name}'] or 'never'}" for name in ("success", "failure")]
    lines += ["A tsheg forget has not finished. If it is not running, run it again"] * facts["forgetting"]
    builds = {each["id"]: "{kept:,} kept, {rejected:,} rejected".format(**each["counts"]) for each in facts["builds"]}
    for name, about in sorted((builds | dict.fromkeys(facts["damaged"], "damaged")).items(), reverse=True):
        lines.append(f"{'*' if name == facts['current'] else ' '} {name}  {about}")
    answer(facts, lines, json)


def verify(
    folder: Folder,
    build: Annotated[str | None, typer.Argument(help="A build's id. Default: the published one.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every build that is kept.")] = False,
    json: Json = False,
) -> None:
    """Read every file of a build, and compare it with the manifest."""
    from tsheg_app.operating import history
    from tsheg_schemas.storage.locations import location
    from tsheg_schemas.storage.output import Output, build_in

    output = Output(location(folder))
    named = build_in(output.root, build)
    facts = history.verify(list((output.builds() | {named.folder.name: named}).values()) if every else [named])
    lines = [
        f"{name}  {line}"
        for name, damage in facts["builds"].items()
        for line in [f"{file}: {fault}" for file, fault in damage.items()] or ["whole"]
    ]
    answer(facts, lines, json)
    if not facts["whole"]:
        raise DamagedError(f"{folder}: is damaged. Run the same tsheg build again to mend it, or roll back.")


def diff(
    folder: Folder,
    old: Annotated[str | None, typer.Argument(help="A build's id. Default: the one before NEW.")] = None,
    new: Annotated[str | None, typer.Argument(help="Default: the published build.")] = None,
    json: Json = False,
) -> None:
    """Compare two builds: their documents, inputs, settings and counts."""
    from tsheg_app.operating.changes import build_changes, described
    from tsheg_app.operating.history import build_before
    from tsheg_schemas.storage.locations import location
    from tsheg_schemas.storage.output import Output

    output = Output(location(folder))
    after = output.build(new)
    before = output.build(old) if old else build_before(output, after.folder.name)
    changes = build_changes(before, after, after.manifest())
    answer(changes, [f"From {changes['from']} to {changes['to']}", *described(changes)], json)


def rollback(
    folder: Folder,
    build: Annotated[
        str | None, typer.Argument(help="A build's id. Default: the one before the published one.")
    ] = None,
    json: Json = False,
) -> None:
    """Publish an earlier build again."""
    from tsheg_app.operating.history import roll_back
    from tsheg_schemas.storage.output import existing_output

    moved = roll_back(existing_output(folder), build)
    answer(moved, [f"Published {moved['to']} in place of {moved['from']}"], json)


def prune(
    folder: Folder,
    keep: Annotated[
        int, typer.Option(min=0, help="How many of the newest builds stay, besides the published one.")
    ] = 5,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    json: Json = False,
) -> None:
    """Delete old builds."""
    from tsheg_app.operating import history
    from tsheg_schemas.storage.output import existing_output

    result = history.prune(existing_output(folder), keep, dry_run)
    lines = [f"{'Would remove' if dry_run else 'Removed'} {name}" for name in result["removed"]]
    answer(result, [*lines, f"Kept {', '.join(result['kept']) or 'nothing'}"], json)


def submit(
    ray: Annotated[str, typer.Option(help="The Jobs server, as http://HOST:8265.")],
    command: Annotated[list[str] | None, typer.Argument(help="build or train, with its own arguments.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Print the job's id, and leave it running.")] = False,
    follow: Annotated[str | None, typer.Option(help="Follow this job instead of starting one.")] = None,
    stop: Annotated[str | None, typer.Option(help="Stop this job.")] = None,
) -> None:
    """Run a build or a training on a Ray cluster, follow its log, and end with its exit status."""
    if sum(map(bool, (command, follow, stop))) != 1:
        raise SettingsError("give one of: a command to run, --follow JOB, --stop JOB.")
    from tsheg_app.operating import submit as jobs

    with jobs.connected(ray) as client:
        if stop:
            return say(f"Stopped {stop}" if client.stop_job(stop) else f"{stop} had ended already", sys.stdout)
        job = follow or jobs.submit(client, command or [])
        if detach:
            return say(job, sys.stdout)
        say(f"following {job}. Ctrl-C leaves it running; tsheg submit --stop {job} ends it")
        exit_status = jobs.follow(client, job)
    raise typer.Exit(exit_status)


def forget(
    folder: Folder,
    url: Annotated[list[str] | None, typer.Option(help="A page's address. Repeatable.")] = None,
    site: Annotated[list[str] | None, typer.Option(help="A host, with its subdomains. Repeatable.")] = None,
    doc_id: Annotated[list[str] | None, typer.Option(help="A document's doc_id. Repeatable.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only list what would go.")] = False,
    json: Json = False,
) -> None:
    """Erase pages, their copies and what was learned from them, and keep them out of later builds."""
    from tsheg_app.forgetting import forget as forgetting
    from tsheg_schemas.storage.output import existing_output

    output, names = existing_output(folder), forgetting.names_of(url or [], site or [], doc_id or [])
    facts = forgetting.forget(output, names) if yes else forgetting.preview(output, names)[0]
    answer(facts | {"done": yes}, _forgetting_lines(facts, yes), json)


def _forgetting_lines(facts: dict[str, Any], done: bool) -> Iterator[str]:
    pages, named = facts["pages"], sum(page["named"] for page in facts["pages"])
    for page in pages[:_SHOWN_PAGES]:
        place = f"{page['source']}, line {page['line']}"
        yield "  ".join(filter(None, ["page" if page["named"] else "copy", page["doc_id"], page["url"], place]))
    if len(pages) > _SHOWN_PAGES:
        yield f"and {len(pages) - _SHOWN_PAGES:,} more, which --json lists"
    if not pages:
        yield "No build holds such a page" + ", but models learned from pages that are gone" * bool(facts["builds"])
    yield f"{'Forgot' if done else 'Would forget'}: pages {named:,}, copies {len(pages) - named:,}"
    if facts["builds"]:
        yield f"{'Erased' if done else 'Would erase'} from: {', '.join(facts['builds'])}"
    if facts["damaged"]:
        yield f"{'Deleted' if done else 'Would delete'}, as too damaged to search: {', '.join(facts['damaged'])}"
    if facts["not_searched"]:
        yield f"Not made by a build, and not searched: {', '.join(facts['not_searched'])}"
    yield f"Published {facts['current'] or 'nothing'}" if done else "Pass --yes to do it. It cannot be undone."
