import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import ATTACHED, FOREIGN, MARK, class_of
from tsheg.text.runs import spelling_at
from tsheg_pipelines.clean.legacy_fonts import CURE
from tsheg_pipelines.clean.rejection import Documents, Rejection
from tsheg_schemas.settings import CleanSettings

_FEWEST = 4  # impossible syllables; fewer are slips of typing
_TALLEST_STACK = 5


def font_damage(documents: Documents, settings: CleanSettings) -> Rejection:
    """Text from a legacy font or a PDF, in which stacks have become stray glyphs or have lost their base."""
    impossible = _count_impossible(documents.texts.codes, documents.atoms)
    share = impossible / np.maximum(documents.table["syllable_count"].to_numpy(), 1)
    applies = (share > settings.max_impossible_share) & (impossible >= _FEWEST)
    return Rejection("font_damage", applies, lambda row: f"{share[row]:.0%} of its syllables are impossible. {CURE}")


@kernel
def _is_stray_glyph(code: int) -> bool:
    """Plain Latin and Chinese do stand against Tibetan letters in good text."""
    return (
        0xE000 <= code < 0xF900 or code == 0xFFFD or (0xC0 <= code < 0x2000 and class_of(code) in (FOREIGN, ATTACHED))
    )


@inner_kernel
def _is_misspelt(codes: Array, start: int, end: int) -> bool:
    """Impossible in Sanskrit too, so that mantras stay."""
    impossible, vowels, height = class_of(codes[start]) == MARK, 0, 0
    for at in range(start, end):
        code = codes[at]
        vowels = 0 if code < 0x0F71 else vowels + (0x0F72 <= code <= 0x0F7D or code == 0x0F80)
        height = 0 if code < 0x0F71 else height + (code >= 0x0F90)
        impossible |= (vowels > 1) | (height >= _TALLEST_STACK)
    return impossible


@kernel
def _count_impossible(codes: Array, atoms: Atoms) -> Array:
    counts, sound = np.zeros(len(atoms.bounds) - 1, np.int64), np.zeros(1 << 13, np.int64)  # spellings seen before
    for text in range(len(counts)):
        first, limit = atoms.bounds[text], atoms.bounds[text + 1]
        kinds, starts = atoms.kind[first:limit], atoms.start[first:limit]
        body_ends, ends = atoms.body_end[first:limit], atoms.end[first:limit]
        for atom in range(len(kinds)):
            if kinds[atom] != SYLLABLE:
                continue
            start, end, slot = starts[atom], body_ends[atom], atoms.key[first + atom] >> 19
            spelling, spelt = spelling_at(codes, start, len(codes))
            spelling *= spelt == end
            impossible = not (spelling and sound[slot] == spelling) and _is_misspelt(codes, start, end)
            sound[slot] = 0 if impossible else spelling
            if atom and ends[atom - 1] == start:
                impossible |= _is_stray_glyph(codes[start - 1])
            if atom + 1 < len(kinds) and starts[atom + 1] == end:
                impossible |= _is_stray_glyph(codes[end])
            counts[text] += impossible
    return counts
