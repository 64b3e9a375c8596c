"""Whether a text is Tibetan: by its share of Tibetan letters, then by Dzongkha's own grammar words."""

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import FOREIGN, IDEOGRAPH
from tsheg.text.grammar import DZONGKHA_ONLY, GRAMMAR, TIBETAN_ONLY
from tsheg.text.lexicon import flags_of

TIBETAN, DZONGKHA, UNDETERMINED = "bod", "dzo", "und"  # ISO 639-3
LEAST_TIBETAN_SHARE = 0.3

_SYLLABLES, _TIBETAN_LETTERS, _OTHER_LETTERS, _TIBETAN_WORDS, _DZONGKHA_WORDS = range(5)


def describe_languages(atoms: Atoms, least_share: float = LEAST_TIBETAN_SHARE) -> pa.Table:
    """`language`, `tibetan_share` (of all letters) and `syllable_count` for each text."""
    counts = _count(atoms)
    share = counts[_TIBETAN_LETTERS] / np.maximum(counts[_TIBETAN_LETTERS] + counts[_OTHER_LETTERS], 1)
    dzongkha = counts[_DZONGKHA_WORDS]
    # Mantras have no grammar words of either language, and one stray match must not decide.
    is_dzongkha = (dzongkha > np.maximum(counts[_TIBETAN_WORDS], 1)) & (40 * dzongkha > counts[_SYLLABLES])
    is_other = (share < least_share) | (counts[_SYLLABLES] == 0)
    language = np.where(is_other, UNDETERMINED, np.where(is_dzongkha, DZONGKHA, TIBETAN))
    return pa.table(
        {
            "language": pa.array(language.tolist(), pa.string()),
            "tibetan_share": share.astype(np.float32),
            "syllable_count": counts[_SYLLABLES].astype(np.int32),
        }
    )


@kernel
def _count(atoms: Atoms) -> Array:
    counts = np.zeros((5, len(atoms.bounds) - 1), np.int64)
    for text in range(len(atoms.bounds) - 1):
        for atom in range(atoms.bounds[text], atoms.bounds[text + 1]):
            letters = atoms.body_end[atom] - atoms.start[atom]
            if atoms.kind[atom] == SYLLABLE:
                grammar = flags_of(GRAMMAR, atoms.key[atom])
                counts[_SYLLABLES, text] += 1
                counts[_TIBETAN_LETTERS, text] += letters
                counts[_TIBETAN_WORDS, text] += grammar & TIBETAN_ONLY != 0
                counts[_DZONGKHA_WORDS, text] += grammar & DZONGKHA_ONLY != 0
            elif atoms.kind[atom] == FOREIGN:
                counts[_OTHER_LETTERS, text] += letters
            elif atoms.kind[atom] == IDEOGRAPH:  # one says as much as a syllable
                counts[_OTHER_LETTERS, text] += 3 * letters
    return counts
