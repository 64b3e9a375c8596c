"""Whether a text is Tibetan: by its share of Tibetan letters, then by Dzongkha's own grammar words."""

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import FOREIGN, IDEOGRAPH
from tsheg.text.lexicon import DZONGKHA_ONLY, GRAMMAR, TIBETAN_ONLY, flags_of

TIBETAN, DZONGKHA, UNDETERMINED = "bod", "dzo", "und"  # ISO 639-3
LEAST_TIBETAN_SHARE = 0.3

_LANGUAGES = np.array([TIBETAN, DZONGKHA, UNDETERMINED], object)
_SYLLABLES, _TIBETAN_LETTERS, _OTHER_LETTERS, _TIBETAN_WORDS, _DZONGKHA_WORDS = range(5)


def describe_languages(atoms: Atoms, least_share: float = LEAST_TIBETAN_SHARE) -> pa.Table:
    """`language`, `tibetan_share` (of all letters) and `syllable_count` for each text."""
    counts = _count(atoms)
    share = counts[_TIBETAN_LETTERS] / np.maximum(counts[_TIBETAN_LETTERS] + counts[_OTHER_LETTERS], 1)
    dzongkha = counts[_DZONGKHA_WORDS]
    # Mantras have no grammar words of either language, and one stray match must not decide.
    is_dzongkha = (dzongkha > np.maximum(counts[_TIBETAN_WORDS], 1)) & (40 * dzongkha > counts[_SYLLABLES])
    is_other = (share < least_share) | (counts[_SYLLABLES] == 0)
    return pa.table(
        {
            "language": pa.array(_LANGUAGES[np.where(is_other, 2, is_dzongkha)].tolist(), pa.string()),
            "tibetan_share": share.astype(np.float32),
            "syllable_count": counts[_SYLLABLES].astype(np.int32),
        }
    )


@kernel
def _count(atoms: Atoms) -> Array:
    counts = np.zeros((5, len(atoms.bounds) - 1), np.int64)
    for text in range(len(atoms.bounds) - 1):
        first, limit = atoms.bounds[text], atoms.bounds[text + 1]
        kinds, keys = atoms.kind[first:limit], atoms.key[first:limit]
        starts, ends = atoms.start[first:limit], atoms.body_end[first:limit]
        syllables = tibetan_letters = other_letters = tibetan_words = dzongkha_words = 0
        for atom, kind in enumerate(kinds):  # with no branch, as kinds cannot be predicted
            letters, is_syllable = ends[atom] - starts[atom], kind == SYLLABLE
            grammar = flags_of(GRAMMAR, keys[atom]) * is_syllable
            syllables, tibetan_letters = syllables + is_syllable, tibetan_letters + letters * is_syllable
            other_letters += letters * ((kind == FOREIGN) + 3 * (kind == IDEOGRAPH))  # one says as much as a syllable
            tibetan_words += grammar & TIBETAN_ONLY != 0
            dzongkha_words += grammar & DZONGKHA_ONLY != 0
        counts[_SYLLABLES, text], counts[_TIBETAN_LETTERS, text] = syllables, tibetan_letters
        counts[_TIBETAN_WORDS, text], counts[_DZONGKHA_WORDS, text] = tibetan_words, dzongkha_words
        counts[_OTHER_LETTERS, text] = other_letters
    return counts
