"""The two commands that take text."""

from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from tsheg.errors import SettingsError
from tsheg.profiles import NAMES
from tsheg_app.commands.options import Config, Json, Models, Ray, ToWylie, Words, split_options
from tsheg_app.formats import FOR_ANNOTATE, FORMATS
from tsheg_app.progress import answer

Format = StrEnum("Format", FOR_ANNOTATE)  # type: ignore[misc]
Profile = Annotated[str | None, typer.Option(help=f"{', '.join(NAMES)}, or auto (the default): chosen per document.")]
KeepAffixes = Annotated[bool | None, typer.Option("--keep-affixes", help="Leave འི, ས and the like on their hosts.")]
TextField = Annotated[str | None, typer.Option(help='The field or column that holds the text. Default: "text".')]
IdField = Annotated[str | None, typer.Option(help='The field or column that holds the id. Default: "id".')]
FromWylie = Annotated[bool | None, typer.Option("--from-wylie", help="The input is Extended Wylie.")]


class BuildCommand(TyperCommand):
    """A scheduled build with a mistake in its command line is a failed run, like any other."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = split_options(args)
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if out := dict(pairwise(words)).get("--out"):
                from tsheg_app.build.run import record_failure

                record_failure(out, SettingsError(error.format_message()), "--dry-run" in words)
            raise


def build(
    inputs: Annotated[list[str], typer.Argument(help="Files, folders, quoted globs, or URLs: s3://, gs://, abfs://.")],
    out: Annotated[str, typer.Option(help="A new folder or URL, or one that holds earlier builds.")],
    config: Config = None,
    profile: Profile = None,
    models: Models = None,
    skip: Annotated[list[str] | None, typer.Option(help="Any of refine,tag,bpe,embeddings, or a layer's name.")] = None,
    workers: Annotated[int | None, typer.Option(help="Default: the cores available.")] = None,
    gpus: Annotated[int | None, typer.Option(help="How many to use. Default: any free, if a model gains.")] = None,
    words: Words = None,
    keep_affixes: KeepAffixes = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A test set: a file, folder or quoted glob. Repeatable.")
    ] = None,
    filter: Annotated[list[str] | None, typer.Option(help="Your own filter, as FILE.py:NAME. Repeatable.")] = None,
    text_field: TextField = None,
    id_field: IdField = None,
    translation_field: Annotated[str | None, typer.Option(help="A pair's other field, or TMX language.")] = None,
    aligned: Annotated[bool | None, typer.Option("--aligned", help="The input is two files, aligned by line.")] = None,
    from_wylie: FromWylie = None,
    beam: Annotated[str | None, typer.Option(help="dask://HOST:PORT, to run the Beam jobs on Dask.")] = None,
    beam_option: Annotated[
        list[str] | None, typer.Option(help="A Beam pipeline option to pass on. Repeatable.")
    ] = None,
    ray: Ray = None,
    relearn: Annotated[bool, typer.Option("--relearn", help="Learn BPE and vectors anew.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Publish even if much was lost or rejected.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what has changed, and write nothing.")] = False,
    json: Json = False,
) -> None:
    """Build a corpus: clean, deduplicate, segment, tag, and learn BPE and word vectors."""
    from tsheg_app.build import summary
    from tsheg_app.build.run import build as run_build
    from tsheg_app.build.run import failure_recorded
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.settings import Settings
    from tsheg_schemas.storage.locations import location

    options = {
        **{"profile": profile, "models": models, "skip": skip or None, "workers": workers, "gpus": gpus},
        **{"words": words, "keep_affixes": keep_affixes, "exclude": exclude or None, "filters": filter or None},
        **{"input.text_field": text_field, "input.id_field": id_field, "input.wylie": from_wylie},
        **{"input.translation_field": translation_field, "input.aligned": aligned},
        **{"cluster.beam": beam, "cluster.beam_options": beam_option or None, "cluster.ray": ray},
    }
    with failure_recorded(out, dry_run):
        settings, folder = load_settings(Settings, config, options), location(out)
    if dry_run:
        from tsheg_app.build.build import dry_run as look_ahead

        facts = look_ahead(inputs, folder, settings)
        return answer(facts, summary.of_dry_run(facts), json)
    manifest, is_new = run_build(inputs, folder, settings, force, relearn, is_command=True)
    facts = {"state": "published" if is_new else "unchanged"} | manifest.model_dump(
        mode="json", exclude={"inputs", "checksums", "sizes"}
    )
    return answer(facts, summary.of_build(manifest, folder, is_new), json)


def annotate(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Any kind that build reads. Default: standard input.")
    ] = None,
    to: Annotated[Format, typer.Option(help="The output format.", case_sensitive=False)] = Format["text"],
    profile: Profile = None,
    models: Models = None,
    skip: Annotated[list[str] | None, typer.Option(help="Any of refine,tag, or a layer such as lemmas.")] = None,
    words: Words = None,
    keep_affixes: KeepAffixes = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="A line is a sentence, with spaces between its tokens.")
    ] = False,
    lines: Annotated[bool, typer.Option("--lines", help="Each line of standard input is a document.")] = False,
    text_field: TextField = None,
    id_field: IdField = None,
    from_wylie: FromWylie = None,
    to_wylie: ToWylie = False,
    keep_html: Annotated[bool, typer.Option("--keep-html", help="Leave HTML in a text field as it is.")] = False,
    drop_markup: Annotated[
        bool, typer.Option("--drop-markup", help="Take an e-text's folio numbers and marks out, as a build does.")
    ] = False,
) -> None:
    """Print the sentences, words, tags, predicates and arguments of some text."""
    from tsheg_app.annotate import STANDARD_INPUT, Piping, annotate_files
    from tsheg_app.formats.annotated import writer
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.settings import Settings

    options = {
        **{"profile": profile, "models": models, "skip": skip or None, "words": words, "keep_affixes": keep_affixes},
        **{"input.text_field": text_field, "input.id_field": id_field, "input.wylie": from_wylie},
        "input.html": not keep_html,
    }
    files, settings = files or [STANDARD_INPUT], load_settings(Settings, None, options)
    if lines and set(files) != {STANDARD_INPUT}:
        raise SettingsError("--lines reads standard input. Run: tsheg annotate --lines < FILE")
    piping = Piping.BY_LINE if lines else Piping.WHOLE if FORMATS[to].needs_whole_input else Piping.AT_PAUSES
    annotate_files(files, writer(to, to_wylie), settings, pretokenized, piping, drop_markup)
