"""The SOAS format: one token a line, `form<TAB>tag -`. A blank line ends a unit, `#` starts a comment."""

import re
from collections.abc import Iterator
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.documents import GoldDocument, files_in, read_text

# A spreadsheet may quote the fields and change the separator. A space separates only after Tibetan.
_TOKEN = re.compile(
    r'("?)(?P<form>\S+?)\1(?:\s*[\t,;]\s*|(?<=[\u0f00-\u0fff]) +)'
    r'"?(?P<tag>[A-Za-z][A-Za-z0-9._]*)(?:~[^\s"]*)?(?:\s+-)?"?[\t,;]*'
)
_UNITS_IN_A_DOCUMENT = 40  # a file is a whole book, too large to hold out or to classify as one


def read_soas(path: Path) -> list[GoldDocument]:
    documents = []
    for file in files_in(path, ".txt", ".tsv"):
        units = list(_units(file))
        for first in range(0, len(units), _UNITS_IN_A_DOCUMENT):
            documents.append(_joined(f"{file.stem}-{first}", units[first : first + _UNITS_IN_A_DOCUMENT]))
    return documents


def _units(file: Path) -> Iterator[list[tuple[str, str]]]:
    unit: list[tuple[str, str]] = []
    for number, line in enumerate([*read_text(file).splitlines(), ""], 1):
        if line.startswith("#") or line.strip() == "-":  # a comment, or a token with no form
            continue
        if token := _TOKEN.fullmatch(line.strip()):
            unit.append((token["form"], token["tag"].lower()))
        elif line.strip(' \t,;"'):
            raise InputError(f"{file}, line {number}: expected a word, a tab and a tag such as n.count.")
        elif unit:
            yield unit
            unit = []


def _joined(name: str, units: list[list[tuple[str, str]]]) -> GoldDocument:
    document = GoldDocument(name, "")
    for unit in units:
        document.text += " " if document.text else ""
        for form, tag in unit:
            document.words.append((len(document.text), len(document.text) + len(form)))
            document.xpos.append(tag)
            document.text += form
    return document
