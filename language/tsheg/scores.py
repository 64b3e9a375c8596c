"""Precision, recall and F, and the SIGHAN 2005 scores of words."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from typing import TypeVar

from tsheg.document import Document
from tsheg.gold.documents import GoldDocument, Span

Scores = dict[str, float | None]  # percentages; None where there was nothing to count
Comparison = tuple[str, Set[object], Set[object]]  # a measure, what is right, and what was found
Label = TypeVar("Label")
_LETTER = "[\u0f00\u0f40-\u0fbc]"
_LETTERS = re.compile(f"{_LETTER}(?s:.*{_LETTER})?")


def agreement(right: Set[object], found: Set[object]) -> Scores:
    both = len(right & found)
    return {
        "p": percent(both, len(found)),
        "r": percent(both, len(right)),
        "f": percent(2 * both, len(right) + len(found)),
        "gold": len(right),
    }


def pooled(
    compare: Callable[[GoldDocument, Document], Iterable[Comparison]],
    gold: Sequence[GoldDocument],
    results: Sequence[Document],
) -> dict[str, Scores]:
    """Each measure over all the documents."""
    sides: defaultdict[str, tuple[set[object], set[object]]] = defaultdict(lambda: (set(), set()))
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        for measure, *pair in compare(document, result):
            for side, more in zip(sides[measure], pair, strict=True):
                side.update((number, each) for each in more)
    return {measure: agreement(*pair) for measure, pair in sides.items()}


def recall_of(scores: Scores) -> Scores:
    """For gold that labels only some words, and so cannot judge the others."""
    return {key: scores[key] for key in ("r", "gold")}


def bare(text: str, start: int, end: int) -> Span:
    """The formats disagree on whether a word has its last tsheg."""
    return start, start + max(1, len(text[start:end].rstrip("་༌")))


def letters(text: str, start: int, end: int) -> Span | None:
    """From a span's first Tibetan letter to its last."""
    found = _LETTERS.search(text, start, end)
    return found.span() if found else None


def by_letters(text: str, rows: Iterable[tuple[int, int, Label]]) -> set[tuple[Span, Label]]:
    return {(span, label) for start, end, label in rows if (span := letters(text, start, end))}


def touches(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 2) if whole else None


def bakeoff(right: Set[object], found: Set[object], unseen: Set[object]) -> Scores:
    """`unseen` are the right words that the training data lacks."""
    return agreement(right, found) | {
        "oov_rate": percent(len(unseen), len(right)),
        "oov_recall": percent(len(unseen & found), len(unseen)),
        "iv_recall": percent(len((right - unseen) & found), len(right - unseen)),
    }
