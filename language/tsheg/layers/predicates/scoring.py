"""Exact predicate spans, and the tags and lemmas of the words that BRAT files label."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tsheg.annotator import Annotator
from tsheg.document import Document, Token
from tsheg.gold.documents import GoldDocument, Span
from tsheg.gold.sets import Gold
from tsheg.scores import Comparison, Scores, bare, letters, percent, pooled, touches

# A shad or the end of a line, or the space that stands for a shad after ཀ or ག.
_CLAUSE_END = re.compile("[་༌]?(?:[།-༔\n]|$)|(?<=[ཀག]) |(?<=[ཀག][\u0f72\u0f74\u0f7a\u0f7c]) ")


def score_predicates(gold: Sequence[GoldDocument], results: Sequence[Document]) -> dict[str, Scores]:
    def compare(document: GoldDocument, result: Document) -> Iterator[Comparison]:
        spans = (letters(document.text, *span) for span in _spans_in(result))
        judged = judged_predicates(document, filter(None, spans))
        yield "predicates", *judged["spans"]
        yield "clause_final_predicates", *judged["clause_final_spans"]

    return pooled(compare, gold, results) if any(document.predicates for document in gold) else {}


def _spans_in(result: Document) -> list[Span]:
    return [(each.start, each.end) for sentence in result.sentences for each in sentence.predicates]


def judged_predicates(gold: GoldDocument, spans: Iterable[Span]) -> dict[str, tuple[set[Span], set[Span]]]:
    """The right spans and the found ones, for each measure. A span that touches an unsure one is not judged."""
    right, unsure = {span for each in gold.predicates if (span := letters(gold.text, *each))}, gold.unsure
    found = {span for span in spans if not touches(span, unsure)}
    final = {span for span in right | found if _CLAUSE_END.match(gold.text, span[1])}
    return {"spans": (right, found), "clause_final_spans": (right & final, found & final)}


def predicate_details(annotator: Annotator, gold: Gold, refine: bool) -> dict[str, dict[str, Scores]]:
    """Exact spans from raw text; and the tags and lemmas of the words that the gold labels."""
    if not (documents := gold.predicates):
        return {}

    def compare(document: GoldDocument, result: Document) -> Iterator[Comparison]:
        return ((measure, *pair) for measure, pair in judged_predicates(document, _spans_in(result)).items())

    results = list(annotator.annotate_many((document.text for document in documents), refine=refine))
    scores, words = pooled(compare, documents, results), Counter[str]()
    for document, result in zip(documents, results, strict=True):
        words.update(_judge_words(document, result.tokens))
    for name in ("upos", "lemmas"):
        scores[name] = {
            "accuracy": percent(words[f"{name} right"], words[f"{name} matched"]),
            "from_raw_text": percent(words[f"{name} right"], words[name]),
            "gold": words[name],
        }
    return {"predicates": scores}


def _judge_words(gold: GoldDocument, tokens: Sequence[Token]) -> Iterator[str]:
    """A labelled word is matched if a token has its edges. Punctuation is left out."""
    by_span = {bare(gold.text, token.start, token.end): token for token in tokens}
    for word in gold.tagged:
        token = by_span.get(bare(gold.text, word.start, word.end))
        for name, right in {"upos": word.upos, "lemmas": word.lemma}.items():
            if right and word.upos != "PUNCT":
                yield name
                if token:
                    yield f"{name} matched"
                    yield f"{name} {'right' if right == (token.upos if name == 'upos' else token.lemma) else 'wrong'}"
