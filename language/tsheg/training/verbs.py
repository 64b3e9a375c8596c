"""The verb forms that end a sentence: the verb table's, less those that gold data shows to be nouns."""

import re
from collections import Counter
from collections.abc import Sequence

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument
from tsheg.text.lexicon import lexicon_of
from tsheg.text.sentences import COMPOUND, FINITE
from tsheg.training.spans import words_of

_LAST_SYLLABLE = re.compile("(?<![\u0f40-\u0fbc])[\u0f40-\u0fbc]+(?=[་༌]?།)")


def train_finite_verbs(stems: Sequence[Sequence[str]], gold: Sequence[GoldDocument]) -> Array:
    verb_ends = [
        {end for (_, end), tag in zip(document.words, document.xpos, strict=False) if tag.startswith("v.")}
        | {end for _, end in document.predicates + document.unsure}
        for document in gold
    ]
    lead: Counter[str] = Counter()  # before a shad: times a verb, less times anything else
    for document, ends in zip(gold, verb_ends, strict=True):
        if ends:
            for last in _LAST_SYLLABLE.finditer(document.text):
                lead[last.group()] += 1 if last.end() in ends or last.end() + 1 in ends else -1
    finite = {form for forms in stems for form in forms if lead[form] >= 0}
    finite |= {form for form, times in lead.items() if times >= 3}
    endings = (word.rstrip("་༌").split("་")[-2:] for word in words_of(gold))
    compounds = {"་".join(pair) for pair in endings if len(pair) == 2 and pair[1] in finite}
    return lexicon_of({FINITE: sorted(finite), COMPOUND: sorted(compounds)})
