"""The headline measures. A span counts from its first Tibetan letter to its last, and not at all if it has none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise
from typing import TypeVar

from tsheg.annotator import Annotator
from tsheg.document import Document
from tsheg.evaluation.scores import Scores, agreement, letters, touches
from tsheg.gold.documents import GoldDocument, Link, Span
from tsheg.layers.predicates.scoring import judged_predicates
from tsheg.profiles import AUTO

Label = TypeVar("Label")
Comparison = tuple[str, Set[object], Set[object]]  # a measure, what is right, and what was found
_RECALL_ONLY = ("labelled_words", "labelled_words_with_upos", "verb_lemmas")  # other words have no label to judge by
# Where the gold sets' conventions differ, inside a word.
_AFTER_NEGATION = re.compile("^མི?(?=་)")
_BEFORE_GRAMMAR = re.compile("(?=་(?:རྒྱུ|བཞིན|མཁན|ཚོ|དག|རྣམས|ཞིག|ནི|ཡོད|མེད|འདུག|རེད|ཡིན|མི?)(?:་|[སར]?$))")
_BEFORE_CASE = re.compile("(?:[\u0f72\u0f74\u0f7a\u0f7c]|^ང|(?:^|་)[པབམ])(?=[སར]$)")


def headline(
    annotator: Annotator, gold: Sequence[GoldDocument], refine: bool = True, profile: str = AUTO
) -> dict[str, Scores]:
    """Every measure that the gold has labels for."""
    tag = any(each.xpos or each.tagged for each in gold)
    results = annotator.annotate_many((each.text for each in gold), profile=profile, refine=refine, tag=tag)
    has_links = any(each.arguments for each in gold)
    has_predicates = any(each.predicates for each in gold)
    sides: defaultdict[str, tuple[set[object], set[object]]] = defaultdict(lambda: (set(), set()))
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        comparisons = [*_words(document, result), *_labelled_words(document, result)]
        comparisons += _predicates(document, result) if has_predicates else []
        comparisons += [_arguments(document, result)] if has_links else []
        for measure, *pair in comparisons:
            for side, more in zip(sides[measure], pair, strict=True):
                side.update((number, each) for each in more)
    scores = {measure: agreement(*pair) for measure, pair in sides.items()}
    return {
        name: {key: own[key] for key in ("r", "gold")} if name in _RECALL_ONLY else own for name, own in scores.items()
    }


def _by_letters(text: str, rows: Iterable[tuple[int, int, Label]]) -> set[tuple[Span, Label]]:
    return {(span, label) for start, end, label in rows if (span := letters(text, start, end))}


def _spans(labelled: Iterable[tuple[Span, object]]) -> set[Span]:
    return {span for span, _ in labelled}


def _words(gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    if gold.words:
        tags = gold.xpos or [""] * len(gold.words)
        right = _by_letters(gold.text, ((*span, tag) for span, tag in zip(gold.words, tags, strict=True)))
        found = _by_letters(gold.text, ((token.start, token.end, token.xpos) for token in result.tokens))
        yield "words", _spans(right), _spans(found)
        yield "words_neutral", _neutral(gold.text, _spans(right)), _neutral(gold.text, _spans(found))
        if any(tags):
            yield "words_with_xpos", right, found


def _neutral(text: str, words: set[Span]) -> set[Span]:
    pieces = set()
    for start, end in words:
        rules = _AFTER_NEGATION, _BEFORE_GRAMMAR, _BEFORE_CASE
        cuts = {start + cut.end() for rule in rules for cut in rule.finditer(text[start:end])}
        pieces |= {span for edges in pairwise(sorted({start, *cuts, end})) if (span := letters(text, *edges))}
    return pieces


def _labelled_words(gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    if gold.tagged:
        right, found = (
            _by_letters(
                gold.text, ((word.start, word.end, "VERB" if word.upos == "AUX" else word.upos) for word in words)
            )
            for words in (gold.tagged, result.tokens)
        )
        matched = _spans(right) & _spans(found)
        yield "labelled_words", _spans(right), matched
        yield "labelled_words_with_upos", right, found
        names = {span for span, upos in right if upos == "PROPN"}
        yield "names", names, {span for span, upos in found if upos == "PROPN" and span in matched}
        verbs = (word for word in gold.tagged if word.upos in ("VERB", "AUX") and word.lemma)
        right, found = (
            _by_letters(gold.text, ((word.start, word.end, word.lemma) for word in words))
            for words in (verbs, result.tokens)
        )
        yield "verb_lemmas", {lemma for lemma in right if lemma[0] in matched}, found


def _predicates(gold: GoldDocument, result: Document) -> list[Comparison]:
    spans = (letters(gold.text, each.start, each.end) for sentence in result.sentences for each in sentence.predicates)
    judged = judged_predicates(gold, filter(None, spans))
    return [("predicates", *judged["spans"]), ("clause_final_predicates", *judged["clause_final_spans"])]


def _arguments(gold: GoldDocument, result: Document) -> Comparison:
    """A link is right if its role is, and its verb and its head overlap the gold's. Each gold link is matched once."""
    links, found = sorted(gold.arguments), set[object]()
    for sentence in result.sentences:
        near = [link for link in links if touches(link.verb, [(sentence.start, sentence.end)])]
        for argument in sentence.arguments or ():
            verb, head = ((sentence.tokens[at].start, sentence.tokens[at].end) for at in (argument.verb, argument.head))
            alike = (link for link in near if link.role == argument.role and link not in found)
            match = next((link for link in alike if touches(verb, [link.verb]) and touches(head, [link.head])), None)
            found.add(match or ("wrong", Link(verb, head, argument.role)))
    return "arguments", set(gold.arguments), found
