"""Scores against gold data. Words are scored as in the SIGHAN 2005 bakeoff, punctuation included."""

from collections.abc import Iterable, Sequence, Set

from tsheg.annotator import Annotator
from tsheg.gold.documents import GoldDocument, Span
from tsheg.gold.sets import Gold
from tsheg.segment.dictionary import SEEN
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import describe_word
from tsheg.text.lexicon import flags_of

Scores = dict[str, float | None]  # percentages; None where there was nothing to count


def agreement(right: Set[object], found: Set[object]) -> Scores:
    both = len(right & found)
    return {
        "p": _percent(both, len(found)),
        "r": _percent(both, len(right)),
        "f": _percent(2 * both, len(right) + len(found)),
        "gold": len(right),
    }


def bakeoff(right: Set[object], found: Set[object], unseen: Set[object]) -> Scores:
    """`unseen` are the right words that the training data lacks."""
    return agreement(right, found) | {
        "oov_rate": _percent(len(unseen), len(right)),
        "oov_recall": _percent(len(unseen & found), len(unseen)),
        "iv_recall": _percent(len((right - unseen) & found), len(right - unseen)),
    }


def evaluate(annotator: Annotator, gold: Gold, refine: bool = True) -> dict[str, dict[str, Scores]]:
    profiles = {"modern": gold.modern, "classical": gold.classical}
    scores = {name: evaluate_words(annotator, words, name, refine) for name, words in profiles.items() if words}
    return (
        scores | {"predicates": evaluate_predicates(annotator, gold.predicates, refine)} if gold.predicates else scores
    )


def evaluate_words(annotator: Annotator, gold: Sequence[GoldDocument], profile: str, refine: bool) -> dict[str, Scores]:
    """From raw text. Where the gold has tags, also words with their tags."""
    tagged = any(document.xpos for document in gold)
    dictionary = annotator.bundle.part(profile)["dictionary"]
    right: dict[object, str | None] = {}
    found: dict[object, str | None] = {}
    unseen = set()
    results = annotator.annotate_many((document.text for document in gold), profile=profile, refine=refine, tag=tagged)
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        codes = from_strings([document.text]).codes
        for index, (start, end) in enumerate(document.words):
            word = number, _bare(document.text, start, end)
            right[word] = document.xpos[index] if document.xpos else None
            if not flags_of(dictionary, describe_word(codes, start, end, len(codes))[0]) & SEEN:
                unseen.add(word)
        found |= {(number, _bare(document.text, token.start, token.end)): token.xpos for token in result.tokens}
    scores = {"words": bakeoff(right.keys(), found.keys(), unseen)}
    return scores | {"words_with_xpos": agreement(right.items(), found.items())} if tagged else scores


def evaluate_predicates(annotator: Annotator, gold: Sequence[GoldDocument], refine: bool) -> dict[str, Scores]:
    """Exact spans, from raw text. A span that touches an unsure one is not judged."""
    right, found = set(), set()
    results = annotator.annotate_many((document.text for document in gold), refine=refine)
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        right |= {(number, span) for span in document.predicates}
        spans = [(each.start, each.end) for sentence in result.sentences for each in sentence.predicates]
        found |= {(number, span) for span in spans if not _touches(span, document.unsure)}
    return {"spans": agreement(right, found)}


def _bare(text: str, start: int, end: int) -> Span:
    """The formats disagree on whether a word has its last tsheg."""
    return start, start + max(1, len(text[start:end].rstrip("་༌")))


def _touches(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 2) if whole else None
