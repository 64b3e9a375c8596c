"""Word lists (one word a line, in the first column) and the verb table (present, past, future, imperative)."""

import re
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.documents import files_in, read_text

TENSES = 4
_SEPARATOR = re.compile("[\t,;]")
_WORD = re.compile("[\u0f00\u0f40-\u0fbc][\u0f00\u0f40-\u0fbc་༌]*")
_OLD_SUFFIX = "༼ད༽"  # the table's sign for a second suffix that is no longer written


def read_words(path: Path) -> list[str]:
    words = {cells[0] for cells in _rows(path) if _WORD.fullmatch(cells[0])}
    if not words:
        raise InputError(f"{path}: no Tibetan word in its first column.")
    return sorted(words)


def read_verbs(path: Path) -> list[list[str]]:
    """The one-syllable forms of each tense."""
    tenses: list[set[str]] = [set() for _ in range(TENSES)]
    for cells in _rows(path):
        for forms, cell in zip(tenses, cells, strict=False):
            forms.update(word for word in _WORD.findall(cell.replace(_OLD_SUFFIX, "")) if "་" not in word)
    if not all(tenses):
        raise InputError(f"{path}: expected four columns of verb stems: present, past, future, imperative.")
    return [sorted(forms) for forms in tenses]


def _rows(path: Path) -> list[list[str]]:
    lines = [line for file in files_in(path, ".txt", ".tsv", ".csv") for line in read_text(file).splitlines()]
    return [[cell.strip().strip('"').rstrip("་༌།") for cell in _SEPARATOR.split(line)] for line in lines]
