"""Gold documents in the flat form that kernels use."""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Array
from tsheg.gold.documents import GoldDocument, Span
from tsheg.text.codepoints import Texts

_PREFIXES = "གདབམའ"


def flat_spans(texts: Texts, spans: Sequence[Sequence[Span]]) -> tuple[Array, Array]:
    """Each text's spans, as starts and ends in `texts.codes`."""
    pairs = np.array([span for text in spans for span in text], np.int32).reshape(-1, 2)
    pairs += np.repeat(texts.bounds[:-1], [len(text) for text in spans])[:, None].astype(np.int32)
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def words_of(gold: Sequence[GoldDocument]) -> list[str]:
    """The distinct words, as a dictionary spells them: a host has the འ that its affix displaced."""
    words = set()
    for document in gold:
        text = document.text
        for start, end in document.words:
            word = text[start:end]
            if "ཀ" <= text[end : end + 1] <= "ཨ":
                last = word.rpartition("་")[2]
                word += "འ" if len(last) == 2 and last[0] in _PREFIXES and "ཀ" <= last[1] <= "ཬ" else ""
            words.add(word)
    return sorted(words)
