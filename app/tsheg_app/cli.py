"""The command line. Each command imports its own machinery, so that `--help` and `annotate` start fast."""

import io
import os
import signal
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tsheg.errors import TshegError
from tsheg_app.experiment_commands import experiment
from tsheg_app.model_commands import evaluate, train
from tsheg_app.options import Config, IdField, KeepAffixes, Models, Profile, TextField, Words
from tsheg_app.progress import say

app = typer.Typer(
    help="Turn raw Tibetan text into a clean corpus with words, parts of speech and predicates.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    conllu = "conllu"


@app.command()
def build(
    inputs: Annotated[list[str], typer.Argument(help="Text and JSONL files, folders, or quoted globs.")],
    out: Annotated[Path, typer.Option(help="A new folder, or one that holds earlier builds.")],
    config: Config = None,
    profile: Profile = None,
    models: Models = None,
    skip: Annotated[list[str] | None, typer.Option(help="Any of refine,tag,bpe,embeddings.")] = None,
    workers: Annotated[int | None, typer.Option(help="Default: the cores available.")] = None,
    words: Words = None,
    keep_affixes: KeepAffixes = None,
    text_field: TextField = None,
    id_field: IdField = None,
) -> None:
    """Build a corpus: clean, deduplicate, segment, tag, and learn BPE and word vectors."""
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.settings import Settings

    options = {"profile": profile, "models": models, "skip": skip or None, "workers": workers}
    options |= {"words": words, "keep_affixes": keep_affixes}
    settings = load_settings(Settings, config, options | {"input.text_field": text_field, "input.id_field": id_field})

    from tsheg_app.build import build as run_build
    from tsheg_app.summary import summary

    for line in summary(run_build(inputs, out, settings), out):
        say(line, sys.stdout)


@app.command()
def annotate(
    files: Annotated[list[Path] | None, typer.Argument(help="Text or JSONL. Default: standard input.")] = None,
    to: Annotated[Format, typer.Option(help="The output format.", case_sensitive=False)] = Format.text,
    profile: Profile = None,
    models: Models = None,
    skip: Annotated[list[str] | None, typer.Option(help="Any of refine,tag.")] = None,
    words: Words = None,
    keep_affixes: KeepAffixes = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="A line is a sentence, with spaces between its tokens.")
    ] = False,
    text_field: TextField = None,
    id_field: IdField = None,
) -> None:
    """Print the sentences, words, tags and predicates of some text."""
    from tsheg_app.annotate import STANDARD_INPUT, annotate_files
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.settings import Settings

    options = {"profile": profile, "models": models, "skip": skip or None, "words": words, "keep_affixes": keep_affixes}
    settings = load_settings(Settings, None, options | {"input.text_field": text_field, "input.id_field": id_field})
    annotate_files(files or [STANDARD_INPUT], to, settings, pretokenized)


for command in (train, evaluate):
    app.command()(command)
app.add_typer(experiment, name="experiment")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Tibetan file name must not fail a finished build
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except TshegError as error:
        say(f"error: {error}")
        status = 1
    except OSError as error:
        say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        status = 1
    except SystemExit as stop:
        if not isinstance(stop.code, int) or stop.code <= 2:
            raise
        say("stopped")
        status = stop.code
    with suppress(OSError):
        sys.stdout.flush()
    # Beam's threads may still be in a kernel, where Python's own shutdown would crash or wait.
    os._exit(status)
