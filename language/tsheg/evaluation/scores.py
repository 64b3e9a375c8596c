"""Precision, recall and F, with bootstrap intervals, and the SIGHAN 2005 scores of words."""

import re
from collections.abc import Iterable, Sequence, Set

import numpy as np

from tsheg.annotator import Annotator
from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.segmenter.features import SEEN
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import describe_word
from tsheg.text.lexicon import flags_of

Scores = dict[str, float | None]  # percentages; None where there was nothing to count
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


def bare(text: str, start: int, end: int) -> Span:
    """The formats disagree on whether a word has its last tsheg."""
    return start, start + max(1, len(text[start:end].rstrip("་༌")))


def letters(text: str, start: int, end: int) -> Span | None:
    """From a span's first Tibetan letter to its last."""
    found = _LETTERS.search(text, start, end)
    return found.span() if found else None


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


def evaluate_words(annotator: Annotator, gold: Sequence[GoldDocument], profile: str, refine: bool) -> dict[str, Scores]:
    """From raw text. Where the gold has tags, also words with their tags."""
    tagged = any(document.xpos for document in gold)
    dictionary = annotator.bundle.arrays(profile)["dictionary"]
    right: dict[object, str | None] = {}
    found: dict[object, str | None] = {}
    unseen = set()
    results = annotator.annotate_many((document.text for document in gold), profile=profile, refine=refine, tag=tagged)
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        codes = from_strings([document.text]).codes
        for index, (start, end) in enumerate(document.words):
            word = number, bare(document.text, start, end)
            right[word] = document.xpos[index] if document.xpos else None
            if not flags_of(dictionary, describe_word(codes, start, end, len(codes))[0]) & SEEN:
                unseen.add(word)
        found |= {(number, bare(document.text, token.start, token.end)): token.xpos for token in result.tokens}
    scores = {"words": bakeoff(right.keys(), found.keys(), unseen)}
    return scores | {"words_with_xpos": agreement(right.items(), found.items())} if tagged else scores


_RESAMPLES = 2000


def f_score(totals: Array) -> Array:
    return np.asarray(200 * totals[..., 2] / np.maximum(totals[..., 0] + totals[..., 1], 1))


def resampled_f(counts: Array) -> Array:
    """Every system gets the same resamples, so differences between them are paired."""
    times = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), _RESAMPLES)
    return f_score(times @ counts)


def interval(values: Array) -> list[float]:
    """The middle 95%."""
    return [round(float(edge), 2) for edge in np.percentile(values, [2.5, 97.5])]
