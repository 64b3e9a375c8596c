"""The command line. Each command imports its own machinery, so that `--help` and `annotate` start fast."""

import json
import os
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tsheg.errors import SettingsError, TshegError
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


Profile = Annotated[str | None, typer.Option(help="modern, classical, or auto (the default): chosen per document.")]
Models = Annotated[Path | None, typer.Option(help="A model bundle's folder. Default: the shipped bundle.")]
TextField = Annotated[str | None, typer.Option(help='The JSONL field that holds the text. Default: "text".')]
IdField = Annotated[str | None, typer.Option(help='The JSONL field that holds the id. Default: "id".')]
Nanhai = Annotated[list[Path] | None, typer.Option(help="Modern words, in the Nanhai format.")]
Soas = Annotated[list[Path] | None, typer.Option(help="Classical words and tags, in the SOAS format.")]
Lim = Annotated[list[Path] | None, typer.Option(help="Verbs and their links, as BRAT files.")]


@app.command()
def build(
    inputs: Annotated[list[str], typer.Argument(help="Text and JSONL files, folders, or quoted globs.")],
    out: Annotated[Path, typer.Option(help="A new folder, or one that holds earlier builds.")],
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings. Options override it.")] = None,
    profile: Profile = None,
    models: Models = None,
    skip: Annotated[list[str] | None, typer.Option(help="Any of refine,tag,bpe,embeddings.")] = None,
    workers: Annotated[int | None, typer.Option(help="Default: the cores available.")] = None,
    text_field: TextField = None,
    id_field: IdField = None,
) -> None:
    """Build a corpus: clean, deduplicate, segment, tag, and learn BPE and word vectors."""
    from tsheg_schemas.settings import load_settings

    options = {"profile": profile, "models": models, "skip": skip or None, "workers": workers}
    settings = load_settings(config, options | {"input.text_field": text_field, "input.id_field": id_field})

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
    text_field: TextField = None,
    id_field: IdField = None,
) -> None:
    """Print the sentences, words, tags and predicates of some text."""
    from tsheg_app.annotate import STANDARD_INPUT, annotate_files
    from tsheg_schemas.settings import load_settings

    options = {"profile": profile, "models": models, "skip": skip or None}
    settings = load_settings(None, options | {"input.text_field": text_field, "input.id_field": id_field})
    annotate_files(files or [STANDARD_INPUT], to, settings)


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    nanhai: Nanhai = None,
    nanhai_extra: Annotated[list[Path] | None, typer.Option(help="More Nanhai files, with no hyphens.")] = None,
    soas: Soas = None,
    lim: Lim = None,
    word_list: Annotated[list[Path] | None, typer.Option(help="A word a line, in the first column.")] = None,
    verbs: Annotated[Path | None, typer.Option(help="A CSV of stems: present, past, future, imperative.")] = None,
    models: Annotated[Path | None, typer.Option(help="The bundle that supplies what is not retrained.")] = None,
) -> None:
    """Make a model bundle from gold data. Each option takes a file or a folder, and may be repeated."""
    from tsheg.bundle import Bundle
    from tsheg.gold.sets import read_gold
    from tsheg.training.train import train_bundle

    gold = read_gold(nanhai or [], soas or [], lim or [], nanhai_extra or [], word_list or [], verbs)
    train_bundle(gold, Bundle(models), out, say)
    say(f"Wrote {out}. Use it with --models {out}", sys.stdout)


@app.command()
def evaluate(nanhai: Nanhai = None, soas: Soas = None, lim: Lim = None, models: Models = None) -> None:
    """Score a bundle on gold data, from raw text. Prints percentages as JSON."""
    if not (nanhai or soas or lim):
        raise SettingsError("nothing to score. Pass --nanhai, --soas or --lim.")
    from tsheg.annotator import Annotator
    from tsheg.evaluation import evaluate as score
    from tsheg.gold.sets import read_gold

    print(json.dumps(score(Annotator(models), read_gold(nanhai or [], soas or [], lim or [])), indent=2))


def main() -> None:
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
    # Beam's threads may still be in a kernel, where Python's own shutdown would crash or wait.
    os._exit(status)
