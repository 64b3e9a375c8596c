"""The audit of each profile's commonest words: their tags, lemmas and edges. It is model-labelled."""

import csv
from typing import NamedTuple

from tsheg.gold.passages import FOLDER

_WHOLE = "whole"


class CommonWord(NamedTuple):
    word: str
    upos: list[str]  # those that it may have, commonest first
    xpos: list[str]  # where those do not follow from `upos`
    lemma: str  # of its use as a verb, where the verb table gives a wrong one
    parts: list[str]  # a phrase's words; or the word itself, if it tends to be left in scraps


def common_words(profile: str) -> list[CommonWord]:
    path = FOLDER / f"words-{profile}.tsv"
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as table:
        return [
            CommonWord(
                row["word"],
                row["upos"].replace(",", " ").split(),
                row["xpos"].replace(",", " ").split(),
                row["lemma"],
                [row["word"]] if row["cut"] == _WHOLE else row["cut"].split(),
            )
            for row in csv.DictReader(table, delimiter="\t", restval="")
        ]
