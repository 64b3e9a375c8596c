"""Scores against gold data, from raw text.

In the headline measures a span counts from its first Tibetan letter to its last, and not at all if it has none.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any

from tsheg.annotator import Annotator
from tsheg.document import Document
from tsheg.gold.documents import GoldDocument, Link, Span
from tsheg.gold.sets import Gold
from tsheg.layers import LAYERS, Layer
from tsheg.profiles import AUTO, NAMES
from tsheg.scores import Comparison, Scores, agreement, bakeoff, bare, letters, pooled, touches
from tsheg.segmenter.features import SEEN
from tsheg.shapes import Links, Spans
from tsheg.text.codepoints import from_strings
from tsheg.text.keys import describe_word
from tsheg.text.lexicon import flags_of

# Where the gold sets' conventions differ, inside a word.
_AFTER_NEGATION = re.compile("^མི?(?=་)")
_BEFORE_GRAMMAR = re.compile("(?=་(?:རྒྱུ|བཞིན|མཁན|ཚོ|དག|རྣམས|ཞིག|ནི|ཡོད|མེད|འདུག|རེད|ཡིན|མི?)(?:་|[སར]?$))")
_BEFORE_CASE = re.compile("(?:[\u0f72\u0f74\u0f7a\u0f7c]|^ང|(?:^|་)[པབམ])(?=[སར]$)")


def evaluate(annotator: Annotator, gold: Gold, refine: bool = True) -> dict[str, dict[str, Any]]:
    """The headline measures of each set, and then each profile's and each layer's own."""
    scores: dict[str, dict[str, Any]] = {
        "headline": {
            name: headline(annotator, documents, refine, name if name in gold.by_profile else AUTO)
            for name, documents in gold.scored_sets().items()
            if documents
        }
    }
    scores |= {name: evaluate_words(annotator, gold.words(name), name, refine) for name in filter(gold.words, NAMES)}
    for layer in LAYERS:
        scores |= resolve_name(layer.details)(annotator, gold, refine) if layer.details else {}
    return scores


def headline(
    annotator: Annotator, gold: Sequence[GoldDocument], refine: bool = True, profile: str = AUTO
) -> dict[str, Scores]:
    """Every measure that the gold has labels for."""
    tag = any(each.xpos or each.tagged or each.spans or each.links for each in gold)
    results = list(annotator.annotate_many((each.text for each in gold), profile=profile, refine=refine, tag=tag))
    scores = pooled(_words, gold, results)
    for layer in LAYERS:
        scores |= resolve_name(layer.score)(gold, results) if layer.score else _by_shape(layer, gold, results)
    return scores


def _by_shape(layer: Layer, gold: Sequence[GoldDocument], results: Sequence[Document]) -> dict[str, Scores]:
    scores: dict[str, Scores] = {}
    for shape in layer.writes:
        if isinstance(shape, Spans) and any(each.spans.get(shape.column) for each in gold):
            scores |= pooled(partial(_spans, shape), gold, results)
        if isinstance(shape, Links) and any(each.links.get(shape.column) for each in gold):
            scores |= pooled(partial(_links, shape), gold, results)
    return scores


def _spans(shape: Spans, gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    """A span is right if its edges and its label are. One that touches an unsure one is not judged."""
    spans = gold.spans.get(shape.column, [])
    unsure = [span[:2] for span in spans if span.is_unsure]
    found = (
        (span.start, span.end, "" if shape.label_by_rule else getattr(span, shape.label))
        for sentence in result.sentences
        for span in shape.of(sentence)
        if not touches((span.start, span.end), unsure)
    )
    right = (span[:3] for span in spans if not span.is_unsure)

    def trimmed(spans: Iterable[tuple[int, int, str]]) -> set[tuple[Span, str]]:
        """A number or a foreign name has no Tibetan letter, and counts all the same."""
        return {(letters(gold.text, *span[:2]) or bare(gold.text, *span[:2]), span[2]) for span in spans}

    yield shape.column, trimmed(right), trimmed(found)


def _links(shape: Links, gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    """A link is right if its label is, and both its words overlap the gold's. Each gold link is matched once."""
    right, found = sorted(gold.links.get(shape.column, ())), set[object]()
    for sentence in result.sentences:
        near = [link for link in right if touches(link.source, [(sentence.start, sentence.end)])]
        for item in shape.of(sentence):
            tokens = (sentence.tokens[getattr(item, index)] for index in shape.token_indexes)
            (source, target), label = ((token.start, token.end) for token in tokens), getattr(item, shape.label)
            alike = (link for link in near if link.label == label and link not in found)
            matches = (link for link in alike if touches(source, [link.source]) and touches(target, [link.target]))
            found.add(next(matches, ("wrong", Link(source, target, label))))
    yield shape.column, set(right), found


def _words(gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    if gold.words:
        right = {span for word in gold.words if (span := letters(gold.text, *word))}
        found = {span for token in result.tokens if (span := letters(gold.text, token.start, token.end))}
        yield "words", right, found
        yield "words_neutral", _neutral(gold.text, right), _neutral(gold.text, found)


def _neutral(text: str, words: set[Span]) -> set[Span]:
    pieces = set()
    for start, end in words:
        rules = _AFTER_NEGATION, _BEFORE_GRAMMAR, _BEFORE_CASE
        cuts = {start + cut.end() for rule in rules for cut in rule.finditer(text[start:end])}
        pieces |= {span for edges in pairwise(sorted({start, *cuts, end})) if (span := letters(text, *edges))}
    return pieces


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
