"""Sanskrit in Tibetan letters: syllables that Tibetan cannot spell, and the runs of them that are mantras."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import LETTER, SHAD, class_of

_SIGNS = "ཊཋཌཎཥ\u0f00\u0f71\u0f7b\u0f7d\u0f7e\u0f7f\u0f82\u0f83\u0f85"
# What Tibetan itself writes below each letter.
_STACKS = {
    **{"ཀ": "ཡརལཝ", "ཁ": "ཡརཝ", "ག": "ཡརལཝ", "ཉ": "ཝ", "ཏ": "ར", "ཐ": "ར", "ད": "རཝ", "ན": "ར", "པ": "ཡར", "ཕ": "ཡར"},
    **{"བ": "ཡརལ", "མ": "ཡར", "ཙ": "ཝ", "ཚ": "ཝ", "ཞ": "ཝ", "ཟ": "ལཝ", "ཡ": "ཝ", "ཤ": "ཝ", "ཧ": "རཝཕ"},
    **{"ར": "ཀགངཇཉཏདནབམཙཛལཝ", "ལ": "ཀགངཅཇཏདཔབཧཝ", "ས": "ཀགངཉཏདནཔབམཙརལཝ"},
}
_SUBJOINED, _SHORTHAND_GS = 0x50, ord("ཊ")


def _foreign_pairs() -> Array:
    """By the low bytes of a character and of the next: whether only Sanskrit has the second there."""
    pairs = np.zeros((256, 256), np.bool_)
    pairs[:, 0x90:0xBD] = pairs[:, [ord(sign) & 0xFF for sign in _SIGNS]] = True
    for upper, lowers in _STACKS.items():
        for row in (ord(upper) & 0xFF, ord(upper) + _SUBJOINED & 0xFF):
            pairs[row, [ord(lower) + _SUBJOINED & 0xFF for lower in lowers]] = False
    return pairs.ravel()


_FOREIGN_PAIRS = _foreign_pairs()


@kernel
def sanskrit_shares(codes: Array, atoms: Atoms) -> Array:
    shares = np.zeros(len(atoms.bounds) - 1, np.float32)
    verdicts = np.zeros(1 << 14, np.uint32)  # by key, whose last bit holds the verdict: few syllables are distinct
    for text in range(len(shares)):
        sanskrit = syllables = 0
        for atom in range(atoms.bounds[text], atoms.bounds[text + 1]):
            if atoms.kind[atom] != SYLLABLE:
                continue
            key = atoms.key[atom]
            slot = key >> 18
            if verdicts[slot] >> 1 != key >> 1:
                start, end = atoms.start[atom], atoms.body_end[atom]
                previous, foreign = 0, False
                for at in range(start, end - (end - start > 1 and codes[end - 1] == _SHORTHAND_GS)):
                    foreign |= codes[at] >> 8 == 0x0F and _FOREIGN_PAIRS[previous << 8 | codes[at] & 0xFF]
                    previous = codes[at] & 0xFF
                verdicts[slot] = key >> 1 << 1 | foreign
            sanskrit, syllables = sanskrit + (verdicts[slot] & 1), syllables + 1
        shares[text] = sanskrit / max(syllables, 1)
    return shares


_SHORTEST_MANTRA, _FEWEST_FOREIGN = 4, 2  # syllables
_UNLIKE_TIBETAN = 12  # so many open syllables in a row need no foreign one
_ONLY_TIBETAN = tuple(map(ord, "ཅཆཇཞཟའང"))


@inner_kernel
def _is_open(codes: Array, atoms: Atoms, atom: int) -> bool:
    """Whether it is one stack, with no letter before or after, as Sanskrit's syllables are."""
    if atoms.kind[atom] != SYLLABLE or codes[atoms.start[atom]] in _ONLY_TIBETAN:
        return False
    letters = 0
    for at in range(atoms.start[atom], atoms.body_end[atom]):
        letters += class_of(codes[at]) == LETTER
    return letters == 1


def in_mantras(codes: Array, atoms: Atoms) -> Array:
    """For each atom, whether it lies in a run of syllables that could all be Sanskrit, of which several must be."""
    is_foreign = sanskrit_shares(codes, atoms._replace(bounds=np.arange(len(atoms.key) + 1))) > 0
    return _in_mantras(codes, atoms, is_foreign)


@kernel
def _in_mantras(codes: Array, atoms: Atoms, is_foreign: Array) -> Array:
    inside, first = np.zeros(len(is_foreign), np.bool_), 0
    for atom in range(len(inside) + 1):
        if atom < len(inside) and (is_foreign[atom] or atoms.kind[atom] == SHAD or _is_open(codes, atoms, atom)):
            continue
        syllables, foreign = np.sum(atoms.kind[first:atom] == SYLLABLE), is_foreign[first:atom].sum()
        if syllables >= (_SHORTEST_MANTRA if foreign >= _FEWEST_FOREIGN else _UNLIKE_TIBETAN):
            inside[first:atom] = atoms.kind[first:atom] == SYLLABLE
        first = atom + 1
    return inside
