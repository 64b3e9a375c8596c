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
Profile = Annotated[str | None, typer.Option(help=f"{', '.join(NAMES)}, or auto (the default): chosen per document.")]
Models = Annotated[Path | None, typer.Option(help="large, or a model bundle's folder. Default: the shipped bundle.")]
Words = Annotated[Path | None, typer.Option(help="Your own names and terms, one a line. Each becomes one token.")]
KeepAffixes = Annotated[bool | None, typer.Option("--keep-affixes", help="Leave འི, ས and the like on their hosts.")]
TextField = Annotated[str | None, typer.Option(help='The field or column that holds the text. Default: "text".')]
IdField = Annotated[str | None, typer.Option(help='The field or column that holds the id. Default: "id".')]
FromWylie = Annotated[bool | None, typer.Option("--from-wylie", help="The input is Extended Wylie.")]
ToWylie = Annotated[bool, typer.Option("--to-wylie", help="Write words in Extended Wylie.")]
Folder = Annotated[str, typer.Argument(help="The --out of a build.")]
BuildId = Annotated[str | None, typer.Option(help="A build's id. Default: the published one.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Ray = Annotated[str | None, typer.Option(help="A Ray cluster's address. Default: Ray on this machine alone.")]
GoldProfile = Annotated[
    str | None, typer.Option(help="Take all the gold words as this profile's.", callback=named_profile)
]
Nanhai = Annotated[list[Path] | None, typer.Option(help="Modern words, in the Nanhai format.")]
Soas = Annotated[list[Path] | None, typer.Option(help="Classical words and tags, in the SOAS format.")]
Lim = Annotated[list[Path] | None, typer.Option(help="Verbs and their links, as BRAT files.")]
SoasLinks = Annotated[list[Path] | None, typer.Option(help="Classical verbs and their links, as BRAT files.")]
Conllu = Annotated[list[Path] | None, typer.Option(help="What annotate --to conllu wrote, as you corrected it.")]
WordList = Annotated[list[Path] | None, typer.Option(help="A word a line, in the first column.")]
Dev = Annotated[list[Path] | None, typer.Option(help="Gold that chooses a refiner's epoch.")]
HoldOut = Annotated[list[Path] | None, typer.Option(help="Text or JSONL that a refiner must not learn from.")]
Workers = Annotated[int | None, typer.Option(help="Ray Train workers. Default: 1.")]
Gpus = Annotated[int | None, typer.Option(help="0, or one for each worker. Default: what Ray sees.")]
