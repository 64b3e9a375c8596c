"""How well the two sides of a translation pair fit. A document with no translation has nulls."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array

_SYLLABLE = r"[\x{0F40}-\x{0FBC}]+"
# Chinese and Japanese put no space between words, so each of their characters counts as one.
_WORD = rf"{_SYLLABLE}|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]|[\pL\pN][\pL\pM\pN'’]*"


def pair_measures(documents: pa.Table) -> pa.Table:
    is_pair = documents["translation"].is_valid().to_numpy()
    ratios, shares = np.zeros((2, len(documents)), np.float32)
    if is_pair.any():
        pairs = documents.select(["text", "translation"]).filter(is_pair)
        tibetan, other = (np.maximum(_count(pairs[side], _WORD), 1) for side in pairs.column_names)
        ratios[is_pair] = np.maximum(tibetan, other) / np.minimum(tibetan, other)
        shares[is_pair] = _count(pairs["translation"], _SYLLABLE) / other
    return pa.table(
        [pa.array(each, mask=~is_pair) for each in (ratios, shares)], ["length_ratio", "untranslated_share"]
    )


def _count(texts: pa.ChunkedArray, pattern: str) -> Array:
    return np.asarray(pc.count_substring_regex(texts, pattern))
