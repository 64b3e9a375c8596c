"""The command line. Each command imports its own machinery, so that `--help` and `annotate` start fast."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from tsheg import __version__
from tsheg_app.commands.corpus import dashboard, datasets, export
from tsheg_app.commands.experiments import experiment
from tsheg_app.commands.large import large
from tsheg_app.commands.models import evaluate, train
from tsheg_app.commands.operate import diff, forget, prune, rollback, status, submit, verify
from tsheg_app.commands.pieces import decode, encode
from tsheg_app.commands.search import find, search
from tsheg_app.commands.text import BuildCommand, annotate, build
from tsheg_app.exits import STOPPED, cause_of, listen_for_stops, was_stopped
from tsheg_app.progress import say
from tsheg_schemas.background import SWITCH_SECONDS
from tsheg_schemas.memory import keep_freed_memory

app = typer.Typer(
    help="Turn raw Tibetan text into a clean corpus with words, parts of speech and predicates.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=BuildCommand)(build)
for command in (
    annotate,
    encode,
    decode,
    search,
    find,
    dashboard,
    export,
    status,
    verify,
    diff,
    rollback,
    prune,
    forget,
):
    app.command()(command)
app.command(context_settings={"allow_interspersed_args": False})(submit)
for later_command in (datasets, train, evaluate):
    app.command()(later_command)
app.add_typer(large, name="large")
app.add_typer(experiment, name="experiment")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tsheg {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Typer takes the options that come before a command from here."""


def main() -> None:
    gc.set_threshold(100_000)  # each full collection walks all of Beam and Numba, and stops every thread
    atexit.register(gc.freeze)  # and shutting down would run several
    sys.setswitchinterval(SWITCH_SECONDS)
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Tibetan file name must not fail a finished build
        sys.stdout.reconfigure(errors="backslashreplace")
    listen_for_stops()
    try:
        app()
    except BaseException as error:
        if isinstance(error, SystemExit) and not (error.code and was_stopped(error)):
            raise
        message, exit_status = _ending(error)
    with suppress(OSError):
        say(message)
        sys.stdout.flush()
    # Beam's threads may still be in a kernel, where Python's own shutdown would crash or wait.
    os._exit(exit_status)


def _ending(error: BaseException) -> tuple[str, int]:
    if was_stopped(error):
        return "stopped", STOPPED
    cause, exit_status = cause_of(error)
    return f"error: {cause}", exit_status
