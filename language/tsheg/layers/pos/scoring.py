"""How many words have the right tags, from raw text."""

from collections.abc import Iterable, Iterator, Sequence

from tsheg.document import Document, Token
from tsheg.gold.documents import GoldDocument, LabelledWord, Span
from tsheg.scores import Comparison, Scores, by_letters, pooled, recall_of

_RECALL_ONLY = ("labelled_words", "labelled_words_with_upos", "labelled_words_with_class")
_CLASSES = {"VERB": "verb"} | dict.fromkeys(("ADP", "SCONJ", "CCONJ", "PART", "X"), "particle")  # or else nominal


def score_tags(gold: Sequence[GoldDocument], results: Sequence[Document]) -> dict[str, Scores]:
    measures = pooled(_compare, gold, results)
    return {name: recall_of(scores) if name in _RECALL_ONLY else scores for name, scores in measures.items()}


def _compare(gold: GoldDocument, result: Document) -> Iterator[Comparison]:
    if any(gold.xpos):
        yield (
            "words_with_xpos",
            by_letters(gold.text, ((*span, xpos) for span, xpos in zip(gold.words, gold.xpos, strict=True))),
            by_letters(gold.text, ((token.start, token.end, token.xpos) for token in result.tokens)),
        )
    if gold.tagged:
        right, found = _classes(gold.text, gold.tagged), _classes(gold.text, result.tokens)
        labelled = {span for span, _ in right}
        matched = labelled & {span for span, _ in found}
        yield "labelled_words", labelled, matched
        yield "labelled_words_with_upos", right, found
        coarse = ({(span, _CLASSES.get(upos or "", "nominal")) for span, upos in side} for side in (right, found))
        yield "labelled_words_with_class", next(coarse), next(coarse)
        names = {span for span, upos in right if upos == "PROPN"}
        yield "names", names, {span for span, upos in found if upos == "PROPN" and span in matched}


def _classes(text: str, words: Iterable[LabelledWord | Token]) -> set[tuple[Span, str | None]]:
    return by_letters(text, ((word.start, word.end, "VERB" if word.upos == "AUX" else word.upos) for word in words))
