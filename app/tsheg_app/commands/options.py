"""Options that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from tsheg.profiles import NAMES, check_profile


def split_options(arguments: Iterable[str]) -> list[str]:
    """`--out=DIR` as two words."""
    return [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]


def named_profile(name: str | None) -> str | None:
    if name is not None:
        check_profile(name := name.lower(), NAMES)
    return name


Config = Annotated[Path | None, typer.Option(help="A TOML file of settings. Options override it.")]
Models = Annotated[Path | None, typer.Option(help="large, or a model bundle's folder. Default: the shipped bundle.")]
Words = Annotated[Path | None, typer.Option(help="Your own names and terms, one a line. Each becomes one token.")]
ToWylie = Annotated[bool, typer.Option("--to-wylie", help="Write words in Extended Wylie.")]
Folder = Annotated[str, typer.Argument(help="The --out of a build.")]
BuildId = Annotated[str | None, typer.Option(help="A build's id. Default: the published one.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Ray = Annotated[str | None, typer.Option(help="A Ray cluster's address. Default: Ray on this machine alone.")]
WordList = Annotated[list[Path] | None, typer.Option(help="A word a line, in the first column.")]
Workers = Annotated[int | None, typer.Option(help="Ray Train workers. Default: 1.")]
Gpus = Annotated[int | None, typer.Option(help="0, or one for each worker. Default: what Ray sees.")]
