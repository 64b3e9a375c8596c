"""Exact predicate spans, and the tags and lemmas of the words that BRAT files label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tsheg.annotator import Annotator
from tsheg.document import Token
from tsheg.evaluation.scores import Scores, agreement, bare, letters, percent, touches
from tsheg.gold.documents import GoldDocument, Span
from tsheg.gold.sets import Gold

# A shad or the end of a line, or the space that stands for a shad after ཀ or ག.
_CLAUSE_END = re.compile("[་༌]?(?:[།-༔\n]|$)|(?<=[ཀག]) |(?<=[ཀག][\u0f72\u0f74\u0f7a\u0f7c]) ")


def score_predicates(annotator: Annotator, gold: Gold, refine: bool) -> dict[str, dict[str, Scores]]:
    return {"predicates": evaluate_predicates(annotator, gold.predicates, refine)} if gold.predicates else {}


def judged_predicates(gold: GoldDocument, spans: Iterable[Span]) -> dict[str, tuple[set[Span], set[Span]]]:
    """The right spans and the found ones, for each measure. A span that touches an unsure one is not judged."""
    right, found = (
        {span for each in gold.predicates if (span := letters(gold.text, *each))},
        {span for span in spans if not touches(span, gold.unsure)},
    )
    final = {span for span in right | found if _CLAUSE_END.match(gold.text, span[1])}
    return {"spans": (right, found), "clause_final_spans": (right & final, found & final)}


def evaluate_predicates(annotator: Annotator, gold: Sequence[GoldDocument], refine: bool) -> dict[str, Scores]:
    """Exact spans from raw text; and the tags and lemmas of the words that the gold labels."""
    sides: defaultdict[str, tuple[set[object], set[object]]] = defaultdict(lambda: (set(), set()))
    words: Counter[str] = Counter()
    results = annotator.annotate_many((document.text for document in gold), refine=refine)
    for number, (document, result) in enumerate(zip(gold, results, strict=True)):
        spans = [(each.start, each.end) for sentence in result.sentences for each in sentence.predicates]
        for measure, pair in judged_predicates(document, spans).items():
            for side, more in zip(sides[measure], pair, strict=True):
                side.update((number, span) for span in more)
        words.update(_judge_words(document, result.tokens))
    return {measure: agreement(*pair) for measure, pair in sides.items()} | {
        name: {
            "accuracy": percent(words[f"{name} right"], words[f"{name} matched"]),
            "from_raw_text": percent(words[f"{name} right"], words[name]),
            "gold": words[name],
        }
        for name in ("upos", "lemmas")
    }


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
