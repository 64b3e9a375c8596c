"""What the segmenter sees of each syllable: its neighbours, its stem, and the dictionary words that could cover it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
from tsheg.learners.chain import Items, Template, items_of, window
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE
from tsheg.simd import prefetch
from tsheg.text.atoms import SYLLABLE, WRAP, Atoms
from tsheg.text.keys import join
from tsheg.text.lexicon import GENITIVE_SUFFIX, GRAMMAR, first_slot, flags_of, keys_of, lexicon_of_keys

MOST_LISTS = 3
LISTED = (1 << MOST_LISTS) - 1  # one flag for each list
SEEN = 1 << MOST_LISTS  # a word in the training data
CONTINUED = SEEN << 1  # the start of a longer word, so that matching knows when to stop
LONGEST_MATCH = 6  # syllables
_NONE = np.empty(0, np.int64)


def dictionary_of(lists: Sequence[Iterable[str]], seen: Array = _NONE, beginnings: Array = _NONE) -> Array:
    """`seen` are the keys of the training data's words, and `beginnings` those of their first syllables."""
    keys = [_keys(tuple(words)) for words in lists]
    listed = {1 << index: words for index, (words, _) in enumerate(keys)}
    return lexicon_of_keys(
        listed | {SEEN: seen, CONTINUED: np.concatenate([beginnings, *(starts for _, starts in keys)])}
    )


@lru_cache(maxsize=MOST_LISTS)  # each fold of a training run asks for the same lists
def _keys(words: tuple[str, ...]) -> tuple[Array, Array]:
    """The keys of the words, and of their beginnings."""
    starts: set[str] = set()
    for word in words:
        syllables = word.rstrip("་༌").split("་")
        starts.update("་".join(syllables[:count]) for count in range(1, min(len(syllables), LONGEST_MATCH)))
    return keys_of(words), keys_of(starts)


# BEGINS, INSIDE and ENDS hold four flags of the dictionary for each length of word: 2, 3, and 4 or more.
KEY, STEM, AFFIX, ALONE, BEGINS, INSIDE, ENDS = range(7)
_COLUMNS = 7
_AT_ONCE = 1000  # atoms whose words are looked up together

TEMPLATES: list[Template] = [
    *(window(KEY, offset) for offset in (-2, -1, 0, 1, 2)),
    *(window(KEY, offset, offset + 1) for offset in (-2, -1, 0, 1)),
    window(KEY, -1, 1),
    window(KEY, -1, 0, 1),
    window(STEM, 0),
    window(STEM, 1),
    [(KEY, -1), (STEM, 0)],
    [(KEY, 0), (STEM, 1)],
    [(AFFIX, 0), (ALONE, 0), (ENDS, 0)],
    [(AFFIX, 0), (KEY, 1)],
    [(BEGINS, 0), (ENDS, 0), (INSIDE, 0)],
    [(BEGINS, 0), (BEGINS, 1)],
    [(ENDS, -1), (ENDS, 0)],
    [(STEM, 0), (BEGINS, 0)],
    [(STEM, 0), (ENDS, 0)],
]


def syllable_items(codes: Array, atoms: Atoms, starts: Array, ends: Array, dictionary: Array) -> Items:
    """One sequence for each run of atoms `starts[i]:ends[i]`."""
    return items_of(*describe_atoms(codes, atoms, starts, ends, dictionary), starts, ends)


@inner_kernel
def may_continue(kinds: Array, gaps: Array, atom: int, following: int) -> bool:
    """Whether one word may hold an atom and the one that follows it."""
    return bool((kinds[atom] == SYLLABLE) & (kinds[following] == SYLLABLE) & (gaps[following] <= WRAP))


@inner_kernel
def _match(columns: Array, masks: Array, dictionary: Array, firsts: Array, words: Array, count: int) -> None:
    """Mark the dictionary's words that start at `firsts[:count]`. A length at a time, so that the lookups overlap."""
    for reach in range(LONGEST_MATCH):
        shift, going_on = 4 * min(reach - 1, 2), 0
        for place in range(count):
            last, before = unsigned(firsts[place] + reach), words[place] if reach else 0
            prefetch(dictionary, first_slot(dictionary, join(before, signed(columns[last, KEY]))))
            prefetch(dictionary, first_slot(dictionary, join(before, signed(columns[last, STEM]))))
        for place in range(count):
            atom, before = unsigned(firsts[place]), words[place] if reach else 0
            last = atom + unsigned(reach)
            word = join(before, signed(columns[last, KEY]))
            as_written = flags_of(dictionary, word)
            as_host = flags_of(dictionary, join(before, signed(columns[last, STEM]))) * (masks[last] & MAY_CUT != 0)
            whole, host = as_written & (LISTED | SEEN), as_host & (LISTED | SEEN)
            if reach:
                columns[atom, BEGINS] |= (whole | host) << shift
                columns[last, ENDS] |= (whole | host) << shift | (whole != 0) << 12 | (host != 0) << 13
                for inner in range(1, reach):
                    columns[atom + unsigned(inner), INSIDE] |= (whole | host) << shift
            else:
                columns[atom, ALONE] = whole | host << 4
            firsts[unsigned(going_on)], words[unsigned(going_on)] = atom, word
            going_on += (as_written & CONTINUED != 0) & (masks[last] & MAY_CONTINUE != 0)
        count = going_on


@kernel
def describe_atoms(codes: Array, atoms: Atoms, starts: Array, ends: Array, dictionary: Array) -> tuple[Array, Array]:
    """The columns and the masks of `Items`."""
    keys, stems, cuts, kinds = atoms.key, atoms.stem, atoms.cut, atoms.kind
    columns, masks = np.zeros((len(keys), _COLUMNS), np.uint32), np.zeros(len(keys), np.uint8)
    firsts, words, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), 0
    for sequence in range(len(starts)):
        # Products stand in for branches here, which would often be mispredicted.
        for atom in range(unsigned(starts[sequence]), unsigned(ends[sequence])):
            cut, following = unsigned(cuts[atom]), min(atom + unsigned(1), unsigned(ends[sequence] - 1))
            whole = (cut == 0) | (flags_of(GRAMMAR, keys[atom]) & GENITIVE_SUFFIX == 0)
            joins = may_continue(kinds, atoms.gap, atom, following) & (following > atom)
            masks[atom] = MAY_CUT * (cut > 0) | (MAY_END_WHOLE | MAY_CONTINUE * joins) * whole
            columns[atom, KEY], columns[atom, STEM] = keys[atom], stems[atom]
            columns[atom, AFFIX] = (codes[cut] << 16 | codes[unsigned(atoms.body_end[atom] - 1)] & 0xFFFF) * (cut > 0)
            firsts[unsigned(count)], count = atom, count + 1
        if count >= _AT_ONCE or sequence + 1 == len(starts):
            _match(columns, masks, dictionary, firsts, words, count)
            count = 0
    return columns, masks
