"""The segmenter's labels: B, M, E and S, and two more for a last syllable that carries an affix."""

import numpy as np

from tsheg.compiled import Array, kernel, unsigned
from tsheg.text.affixes import achung_affix
from tsheg.text.atoms import Atoms

BEGIN, MIDDLE, END, SINGLE, END_AFFIXED, SINGLE_AFFIXED = range(6)
LABELS = 6

# An atom's mask is the sum of what it may do.
MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE = 1, 2, 4
ALLOWED = np.array(
    [np.repeat([mask & MAY_CONTINUE, mask & MAY_END_WHOLE, mask & MAY_CUT], 2) for mask in range(8)], dtype=bool
)

# The extra row and column stand for the edges of the sequence.
_CLOSES = np.array([False, False, True, True, True, True, True])
_OPENS = np.array([True, False, False, True, False, True, True])
FOLLOWS = _CLOSES[:, None] == _OPENS[None, :]


def labels_of(continues: Array, cut: Array) -> Array:
    """Label atoms from whether each one's word goes on, and whether its affix is cut off."""
    opens = ~np.concatenate([[False], continues[:-1]])
    closing = np.where(opens, SINGLE, END) + (END_AFFIXED - END) * cut
    return np.where(continues, np.where(opens, BEGIN, MIDDLE), closing).astype(np.uint8)


def allowed_labels(cuts: Array) -> Array:
    """For a run of atoms' masks, the labels that agree with each one and with the one before it."""
    before = np.append(MAY_END_WHOLE, cuts[:-1])[:, None]
    return np.asarray(ALLOWED[cuts] & (before & np.where(_OPENS[:LABELS], MAY_CUT | MAY_END_WHOLE, MAY_CONTINUE) > 0))


def cuts_of(labels: Array) -> Array:
    """The masks that allow only these labels."""
    return np.take(np.array([MAY_CONTINUE, MAY_END_WHOLE, MAY_CUT], np.uint8), labels // 2)


@kernel
def tokens_of(codes: Array, atoms: Atoms, labels: Array) -> tuple[Array, Array]:
    """Where each token starts and ends."""
    starts, ends = np.empty(3 * len(labels), np.int32), np.empty(3 * len(labels), np.int32)
    count, start, opens = unsigned(0), 0, True
    for atom, label in enumerate(labels):  # it writes first and counts after, since labels cannot be predicted
        start, is_cut, cut = atoms.start[atom] if opens else start, label >= END_AFFIXED, atoms.cut[atom]
        starts[count], ends[count], opens = start, cut, label >= END
        count, start = count + unsigned(is_cut), cut if is_cut else start
        if is_cut & (atoms.body_end[atom] - cut > 2):
            stacked = achung_affix(codes, cut, atoms.body_end[atom])
            if stacked < atoms.body_end[atom]:
                starts[count], ends[count] = start, stacked
                count, start = count + unsigned(1), stacked
        starts[count], ends[count] = start, atoms.end[atom]
        count += unsigned(opens)
    return starts[:count], ends[:count]
