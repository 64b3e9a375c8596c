"""Word lists (one word a line, in the first column) and the verb table (present, past, future, imperative)."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tsheg.errors import InputError
from tsheg.gold.documents import files_in, read_text
from tsheg.layers.pos.upos import WORD_CLASSES

TENSES = 4
_SEPARATOR = re.compile("[\t,;]")
_WORD = re.compile("[\u0f00\u0f40-\u0fbc][\u0f00\u0f40-\u0fbc་༌]*")
_PADDING = re.compile(r"[\ufeff\u200b-\u200f]|(?<=[་༌།])\s+|^\s+|\s+(?=།|$)")
_OLD_SUFFIX = "༼ད༽"  # the table's sign for a second suffix that is no longer written


def read_words(path: Path) -> dict[str, str | None]:
    """A dictionary's words, each with the UPOS in its second column, if any. Other entries are passed over."""
    words: dict[str, str | None] = {}
    for _, cells in _rows(path):
        if _WORD.fullmatch(cells[0]):
            words[cells[0]] = words.get(cells[0]) or _upos_among(cells[1:2])
    if not words:
        raise InputError(f"{path}: no Tibetan word in its first column.")
    return dict(sorted(words.items()))


def read_user_words(path: Path) -> dict[str, str | None]:
    """A user's list. A row's first Tibetan cell is its word, and no word may go unheeded."""
    rows = [(place, cells) for place, cells in _rows(path) if any(map(_WORD.search, cells))]
    if len(rows) == 1 and all(map(_WORD.search, filter(None, rows[0][1]))):  # all on one line
        rows = [(rows[0][0], [cell]) for cell in rows[0][1] if cell]
    words: dict[str, str | None] = {}
    for number, (place, cells) in enumerate(rows):
        entry = next(filter(_WORD.search, cells))
        if word := as_word(entry):
            words[word] = words.get(word) or _upos_among(cells)
        elif number or len(rows) == 1:  # the first may be a title
            raise InputError(f"{place}: {not_a_word(entry)}")
    if not words:
        raise InputError(f"{path}: no Tibetan word in it. Save it as UTF-8 text or CSV, with a word on each line.")
    return words


def as_word(entry: str) -> str | None:
    word = _PADDING.sub("", entry).rstrip("་༌།༎")
    return word if _WORD.fullmatch(word.removeprefix("༧").removeprefix("༸")) else None


def not_a_word(entry: str) -> str:
    return f"{entry[:60]!r} cannot be one word. A word is Tibetan syllables with only tshegs between them."


def read_verbs(path: Path) -> list[list[list[str]]]:
    """For each verb, the one-syllable forms of each tense."""
    verbs = [
        [[word for word in _WORD.findall(cell.replace(_OLD_SUFFIX, "")) if "་" not in word] for cell in cells[:TENSES]]
        for _, cells in _rows(path)
        if len(cells) >= TENSES
    ]
    if not all(forms_by_tense(verbs)):
        raise InputError(f"{path}: expected four columns of verb stems: present, past, future, imperative.")
    return verbs


def forms_by_tense(verbs: Sequence[Sequence[Sequence[str]]]) -> list[list[str]]:
    return [sorted({form for verb in verbs for form in verb[tense]}) for tense in range(TENSES)]


def _upos_among(cells: Sequence[str]) -> str | None:
    return next((cell.upper() for cell in cells if cell.upper() in WORD_CLASSES), None)


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    for file in files_in(path, ".txt", ".tsv", ".csv"):
        for number, line in enumerate(read_text(file).splitlines(), 1):
            yield f"{file}, line {number}", [cell.strip().strip('"').rstrip("་༌།") for cell in _SEPARATOR.split(line)]
