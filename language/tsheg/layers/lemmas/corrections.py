"""Corrections to lemmas: a table of words that is laid over the lemmatizer's output."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tsheg.compiled import Arrays
from tsheg.corrections.sentences import Corrected, tokens_of
from tsheg.layers.lemmas.model import listed_arrays, listed_lemmas, listing_keys
from tsheg.layers.pos.tagger import pos_from


def corrected_lemmas(arrays: Arrays, sentences: Sequence[Corrected]) -> Arrays:
    """A word is listed if most of its uses, as a verb or else as no verb, were given one new lemma."""
    tokens = tokens_of(sentences)
    tagger = pos_from(arrays)
    words = tagger.describe(tokens)
    keys = listing_keys(tagger, words, tagger.tag(words))
    lemmas = [
        (each.right.lemmas.get(word), each.earlier.lemmas.get(word)) for each in sentences for word in each.right.words
    ]
    uses: defaultdict[int, Counter[str]] = defaultdict(Counter)
    new = set()
    for key, (right, earlier) in zip(keys.tolist(), lemmas, strict=True):
        if right:
            uses[key][right] += 1
            new |= {(key, right)} if right != earlier else set()
    listed = {key: lemma for key, lemma in new if 2 * uses[key][lemma] > uses[key].total()}
    return arrays | listed_arrays(listed_lemmas(arrays) | listed) if listed else arrays
