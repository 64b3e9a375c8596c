"""The segmenter's dictionary: word lists, and the words of its own training data."""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Array
from tsheg.text.lexicon import keys_of, lexicon_of_keys

MOST_LISTS = 3
LISTED = (1 << MOST_LISTS) - 1  # one flag for each list
SEEN = 1 << MOST_LISTS  # a word in the training data
CONTINUED = SEEN << 1  # the start of a longer word, so that matching knows when to stop
LONGEST_MATCH = 6  # syllables


def dictionary_of(lists: Sequence[Sequence[str]], seen: Sequence[str]) -> Array:
    keys = {1 << index: keys_of(words) for index, words in enumerate(lists)}
    starts: set[str] = set()
    for word in set(seen).union(*lists):
        syllables = word.rstrip("་༌").split("་")
        starts.update("་".join(syllables[:count]) for count in range(1, min(len(syllables), LONGEST_MATCH)))
    return lexicon_of_keys(keys | {SEEN: np.unique(keys_of(seen)), CONTINUED: keys_of(starts)})
