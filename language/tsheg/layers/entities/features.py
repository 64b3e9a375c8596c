"""What the entity CRF reads of each syllable: its neighbours, the words and tags around it, and the gazetteer."""

from collections.abc import Sequence

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
from tsheg.layers.entities import TYPES
from tsheg.layers.entities.gazetteer import CONTINUED, LISTED, LONGEST, NAME_BITS, PART_SHIFT, SURENESS_SHIFT, Names
from tsheg.layers.pos import tagger as pos
from tsheg.layers.pos.tagger import CLUSTER, FIRST, LAST, LENGTH, WIDE_CLUSTER, WORD
from tsheg.layers.pos.upos import by_prefix, tag_keys
from tsheg.learners.chain import Items, Template, items_of, window
from tsheg.segmenter.tokens import Tokens, token_at
from tsheg.text.atoms import Atoms
from tsheg.text.characters import IDEOGRAPH, PUNCTUATION
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of

# Label 0 is outside any name. Each type then has one label for a name's first syllable, and one for its others.
LABELS = 1 + 2 * len(TYPES)
_CARRIES_ON = (np.arange(LABELS + 1) % 2 == 0) & (np.arange(LABELS + 1) > 0)
_TYPE = np.append((np.arange(LABELS) + 1) // 2, 0)
FOLLOWS = ~_CARRIES_ON | (_TYPE[:, None] == _TYPE)
_WORDLIKE, _JOINER, _SIGN = range(3)  # masks. A joiner, such as the dot in a foreign name, can start no name
ALLOWED = np.array([[True] * LABELS, np.arange(LABELS) % 2 == 0, np.arange(LABELS) == 0])

(
    STEM, PLACE, OWN_WORD, TAG, DICTIONARY, OWN_CLUSTER, OWN_WIDE, WORD_FIRST, WORD_LAST,
    LAST_WORD, LAST_TAG, LAST_CLUSTER, NEXT_WORD, NEXT_TAG, NEXT_CLUSTER, RUN_END,
    BEGINS, ENDS, COVERED, AS_PART, PAIR_AS_PART,
) = range(21)  # fmt: skip
NAME_COLUMNS = BEGINS, ENDS, COVERED, PAIR_AS_PART  # those that know particular names
_COLUMNS, _LISTED_CLASSES = 21, pos.LISTED
_NOMINAL = {"n": 1, "n.v": 0, "n.rel": 0, "adj": 1, "num": 1, "skt": 1, "dunno": 1}
_LONGEST_RUN = 6  # words

TEMPLATES: list[Template] = [
    *(window(STEM, offset) for offset in (-2, -1, 0, 1, 2)),
    *(window(STEM, offset, offset + 1) for offset in (-2, -1, 0, 1)),
    *(
        [(column, 0), (PLACE, 0)]
        for column in (OWN_WORD, OWN_CLUSTER, OWN_WIDE, WORD_FIRST, WORD_LAST, LAST_WORD, LAST_CLUSTER, RUN_END)
    ),
    [(TAG, 0), (DICTIONARY, 0), (PLACE, 0)],
    [(LAST_TAG, 0), (TAG, 0), (PLACE, 0)],
    [(NEXT_TAG, 0), (TAG, 0), (PLACE, 0)],
    [(NEXT_WORD, 0), (TAG, 0)],
    window(NEXT_CLUSTER, 0),
    window(BEGINS, 0),
    window(BEGINS, 1),
    window(ENDS, 0),
    window(ENDS, -1),
    [(COVERED, 0), (PLACE, 0)],
    [(COVERED, 0), (TAG, 0)],
    [(AS_PART, 0), (PLACE, 0)],
    window(AS_PART, -1, 0),
    window(AS_PART, 0, 1),
    window(PAIR_AS_PART, -1),
    window(PAIR_AS_PART, -1, 0),
]


def entity_items(tokens: Tokens, atoms: Atoms, words: Items, tags: Array, names: Sequence[str]) -> Items:
    """One sequence for each sentence, as yet without the gazetteer. `tags` are indexes into `names`."""
    is_nominal = by_prefix(names, _NOMINAL, 0)[tags]
    columns, masks = _describe(atoms, tokens, words.columns, tag_keys(names)[tags], is_nominal)
    return items_of(columns, masks, atoms.bounds[:-1], atoms.bounds[1:])


def labels_of(names: Names, count: int) -> Array:
    labels = np.zeros(count, np.uint8)
    inside, owners = names.atoms()
    labels[inside] = 2 + 2 * names.type[owners]
    labels[names.first] -= 1
    return labels


def names_of(labels: Array) -> Names:
    inside = np.flatnonzero(labels > 0)
    opens = labels[inside] % 2 == 1
    return Names(inside[opens], inside[np.roll(opens, -1)], labels[inside[opens]] // 2)


@kernel
def _describe(atoms: Atoms, tokens: Tokens, words: Array, tags: Array, is_nominal: Array) -> tuple[Array, Array]:
    columns, masks = np.zeros((len(atoms.key), _COLUMNS), np.uint32), np.zeros(len(atoms.key), np.uint8)
    # A run of nouns ends in its head, such as "office" or "county", which gives the type of the whole.
    reaches = np.zeros(len(tags), np.uint8)
    for sentence in range(len(tokens.bounds) - 1):
        first, limit = tokens.bounds[sentence], tokens.bounds[sentence + 1]
        for word in range(limit - 2, first - 1, -1):
            this, following = unsigned(word), unsigned(word + 1)
            reaches[this] = min(reaches[following] + 1, _LONGEST_RUN - 1) * (is_nominal[this] & is_nominal[following])
        token = first
        for atom in range(unsigned(atoms.bounds[sentence]), unsigned(atoms.bounds[sentence + 1] * (first < limit))):
            row, start, kind = columns[atom], atoms.start[atom], atoms.kind[atom]
            token = token_at(tokens.end, token, limit, start)
            this, before, after = unsigned(token), unsigned(token - 1), unsigned(token + 1)
            masks[atom] = _WORDLIKE if kind <= IDEOGRAPH else _JOINER if kind == PUNCTUATION else _SIGN
            row[STEM] = atoms.stem[atom]
            row[PLACE] = (tokens.start[this] == start) + 2 * (tokens.end[this] <= atoms.end[atom])
            row[OWN_WORD], row[TAG] = words[this, WORD], tags[this]
            row[DICTIONARY] = (words[this, _LISTED_CLASSES] & 7) + 8 * words[this, LENGTH]
            row[OWN_CLUSTER], row[OWN_WIDE] = words[this, CLUSTER], words[this, WIDE_CLUSTER]
            row[WORD_FIRST], row[WORD_LAST] = words[this, FIRST], words[this, LAST]
            if token > first:
                row[LAST_WORD], row[LAST_TAG] = words[before, WORD], tags[before]
                row[LAST_CLUSTER] = words[before, CLUSTER]
            if token + 1 < limit:
                row[NEXT_WORD], row[NEXT_TAG] = words[after, WORD], tags[after]
                row[NEXT_CLUSTER] = words[after, CLUSTER]
            row[RUN_END] = words[this + reaches[this], LAST] * is_nominal[this]
    return columns, masks


@inner_kernel
def _look_up(columns: Array, gazetteer: Array, first: int, limit: int) -> tuple[int, int]:
    """Mark the runs that start at `first`. Return the length and the entry of the longest that is a likely name."""
    key = length = likely = 0
    for last in range(first, min(first + LONGEST, limit)):
        key = join(key, signed(columns[unsigned(last), STEM]))
        flags = flags_of(gazetteer, key)
        if last - first < 2:
            columns[unsigned(first), unsigned(AS_PART + last - first)] = flags >> PART_SHIFT
        if flags & NAME_BITS:
            columns[first, BEGINS] = entry = flags & NAME_BITS | min(last - first, 3) << 6
            columns[last, ENDS] = columns[last, ENDS] or entry
            if flags >> SURENESS_SHIFT & 3 or flags & LISTED:
                length, likely = last - first + 1, entry
        if last > first and not flags & CONTINUED:
            break
    return length, likely


@kernel
def read_gazetteer(items: Items, gazetteer: Array) -> None:
    """Fill in its columns for these sequences. The longest likely names, taken from the left, cover their syllables."""
    columns = items.columns
    for sequence in range(len(items.starts)):
        free = items.starts[sequence]
        for first in range(items.starts[sequence], items.ends[sequence]):
            length, entry = _look_up(columns, gazetteer, first, items.ends[sequence])
            if length and first >= free:
                free = first + length
                for atom in range(first, free):
                    columns[atom, COVERED] = entry << 2 | (atom == first) << 1 | (atom == free - 1)
