"""The commands that show a corpus, take it elsewhere, and get the public data."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tsheg.errors import SettingsError
from tsheg_app.commands.options import BuildId, Folder, Models, ToWylie, Words, named_profile
from tsheg_app.formats import FOR_EXPORT
from tsheg_app.progress import say

ExportFormat = StrEnum("ExportFormat", FOR_EXPORT)  # type: ignore[misc]


class Unit(StrEnum):
    sentence = "sentence"
    document = "document"


def dashboard(
    folder: Folder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8750,
    host: Annotated[str, typer.Option(help="The address to listen on. The dashboard has no login.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, typer.Option(help="A further name that it answers to. Repeatable.")] = None,
    models: Models = None,
    words: Words = None,
) -> None:
    """Browse builds, documents and rejects; search a concordance; annotate pasted text."""
    from tsheg import Annotator
    from tsheg_app.dashboard.server import serve
    from tsheg_app.dashboard.site import Site
    from tsheg_schemas.storage.output import existing_output

    serve(Site(existing_output(folder), Annotator(models, words)), host, port, allow_host or [])


def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="A new folder.")],
    to: Annotated[
        ExportFormat, typer.Option(help="dataset is for Hugging Face, and vertical for CWB.", case_sensitive=False)
    ] = ExportFormat["text"],
    unit: Annotated[Unit, typer.Option(help="What a row is.", case_sensitive=False)] = Unit.sentence,
    where: Annotated[str | None, typer.Option(help='A SQL condition on its columns: "fluency > 0.4".')] = None,
    source: Annotated[list[str] | None, typer.Option(help="A site, a file's name or a pattern. Repeatable.")] = None,
    profile: Annotated[str | None, typer.Option(help="Only documents of this profile.", callback=named_profile)] = None,
    min_tokens: Annotated[int, typer.Option(min=1, help="Leave out shorter rows.")] = 1,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="Leave out longer rows.")] = None,
    with_repeats: Annotated[bool, typer.Option("--with-repeats", help="Keep repeated sentences.")] = False,
    dev: Annotated[float, typer.Option(min=0, max=1, help="The share of documents for dev.")] = 0.01,
    test: Annotated[float, typer.Option(min=0, max=1, help="The share of documents for test.")] = 0.01,
    balance: Annotated[
        bool, typer.Option("--balance", help="Meet those shares in sentences, within each site and profile.")
    ] = False,
    build: BuildId = None,
    to_wylie: ToWylie = False,
    bpe: Annotated[bool, typer.Option("--bpe", help="Cut the Tibetan side of pairs by the build's codes.")] = False,
) -> None:
    """Write a build's sentences, documents or pairs for other tools, split into train, dev and test."""
    from tsheg_app.exporting.choice import Choice
    from tsheg_app.exporting.export import export_build
    from tsheg_app.exporting.splits import SPLITS, contents_table
    from tsheg_schemas.storage.output import build_in

    chosen = build_in(folder, build)
    chosen.manifest()  # refuses a format that this release does not know
    choice = Choice(
        source or [], profile, min_tokens, max_tokens, with_repeats, dev, test, unit, where, balance=balance
    )
    selection = export_build(chosen, to, choice, out, to_wylie, bpe)
    counts = ", ".join(f"{selection.rows[split]:,} {split}" for split in reversed(SPLITS))
    say(f"Wrote {out}: {counts} {'pairs' if to == 'pairs' else f'{unit}s'}", sys.stdout)
    for site, profile_name, *by_split in contents_table(selection.contents):
        numbers = "".join(f"{count:>12}" for count in by_split)
        say(f"{numbers}  {profile_name:<10} {''.join(filter(str.isprintable, site))}", sys.stdout)


def datasets(
    names: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
    out: Annotated[Path | None, typer.Option(help="The data folder. Without it, they are only listed.")] = None,
    mirror: Annotated[str, typer.Option(help="A git server, or a folder of repositories.")] = "https://github.com",
) -> None:
    """Fetch the public corpora and lexicons, and prepare them for build and train."""
    from tsheg_app.public_data.fetch import DATASETS, fetch

    if unknown := [name for name in names or [] if name not in DATASETS]:
        raise SettingsError(f"no dataset is called {unknown[0]!r}. Choose from: {', '.join(DATASETS)}.")
    for name in names or DATASETS:
        dataset = DATASETS[name]
        say(f"{name:<14} {dataset.content}. {dataset.repository} at {dataset.commit}", sys.stdout)
        say(f"{'':<14} Licence: {dataset.licence}", sys.stdout)
        if out:
            say(f"{'':<14} {'Prepared' if fetch(name, dataset, mirror, out) else 'Already'} in {out}", sys.stdout)
    if not out:
        say("Pass --out FOLDER to fetch them.")
