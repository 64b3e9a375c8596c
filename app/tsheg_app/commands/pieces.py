"""The two filters that stand before and after a trained model."""

import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Annotated

import typer

from tsheg.errors import InputError
from tsheg_app.commands.options import BuildId, Folder, Models, Words, named_profile


class Form(StrEnum):
    bpe = "bpe"
    text = "text"


def encode(
    folder: Folder,
    to: Annotated[Form, typer.Option(help="Pieces or words, as export writes them.", case_sensitive=False)] = Form.bpe,
    profile: Annotated[str | None, typer.Option(help="Default: as in the build.", callback=named_profile)] = None,
    models: Models = None,
    words: Words = None,
    build: BuildId = None,
) -> None:
    """Cut each line of standard input into the build's BPE pieces."""
    from tsheg_app.pieces import Encoder
    from tsheg_schemas.storage.output import build_in

    if damaged := _filter(Encoder(build_in(folder, build), to is Form.bpe, profile, models, words)):
        raise InputError(f"line {damaged} is not UTF-8, and has U+FFFD for its bad bytes. Save the text as UTF-8.")


def decode(folder: Folder, build: BuildId = None) -> None:
    """Turn each line of pieces or words on standard input back into Tibetan text."""
    from tsheg.text.detokenize import detokenize
    from tsheg_schemas.storage.output import build_in

    build_in(folder, build).manifest()
    _filter(detokenize)


def _filter(convert: Callable[[list[str]], list[str]]) -> int | None:
    """Answer every line as soon as it has come. Return the first that had bad bytes."""
    from tsheg_pipelines.read.records import mended

    damaged, done = None, 0
    for block in _whole_lines():
        text, replaced = mended(block)
        if replaced and not damaged:
            damaged = done + text.count("\n", 0, text.index("\ufffd")) + 1
        lines = convert(text.split("\n"))
        sys.stdout.buffer.write("\n".join([*lines, ""]).encode())
        sys.stdout.buffer.flush()
        done += len(lines)
    return damaged


def _whole_lines() -> Iterator[str]:
    from tsheg_pipelines.read.records import decoded

    held: list[str] = []
    for chunk in decoded(sys.stdin.buffer):
        whole, line_break, rest = chunk.rpartition("\n")
        if line_break:
            yield "".join([*held, whole])
            held.clear()
        held.append(rest)
    if last := "".join(held):
        yield last
