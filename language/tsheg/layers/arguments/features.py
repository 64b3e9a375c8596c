"""Tagged words as the argument model sees them: a verb, a possible head, and the words between them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.pos.tagger import CLUSTER, FIRST, LAST, LENGTH, TENSES, WIDE_CLUSTER, WORD
from tsheg.layers.pos.upos import by_prefix, tag_keys
from tsheg.learners.chain import Items

# A word's kind. Those up to AUXILIARY may head an argument, and those from AGENTIVE on close a noun phrase.
FINITE, VERBAL_NOUN, NOUN, MODIFIER, AUXILIARY, OTHER, SIGN = range(7)
AGENTIVE, GENITIVE, DATIVE, TERMINATIVE, OTHER_CASE, FOCUS, QUOTATIVE, CONNECTIVE, FINAL = range(7, 16)
_KINDS = {
    "v": FINITE, "n.v": VERBAL_NOUN, "v.aux": AUXILIARY, "n.v.aux": AUXILIARY, "n": NOUN, "p": NOUN, "adv": NOUN,
    "dunno": NOUN, "skt": NOUN, "adj": MODIFIER, "d": MODIFIER, "num": MODIFIER, "p.refl": MODIFIER, "punc": SIGN,
    "case.agn": AGENTIVE, "case.gen": GENITIVE, "case.all": DATIVE, "case.term": TERMINATIVE, "case": OTHER_CASE,
    "cl.focus": FOCUS, "cl.quot": QUOTATIVE, "cv": CONNECTIVE, "cv.fin": FINAL, "cv.ques": FINAL, "cv.imp": FINAL,
}  # fmt: skip
_LONGEST_PHRASE = 5


class Words(NamedTuple):
    """Sentence `i` has words `starts[i]` to `ends[i]`."""

    keys: Array  # the tagger's columns
    tags: Array
    kinds: Array
    closers: Array  # the word after a noun's modifiers, or after a verb's auxiliaries and particles
    starts: Array
    ends: Array


class Links(NamedTuple):
    """The choices so far, for each word."""

    verb: Array  # of which it is an argument, or 0
    label: Array  # its role, from 1
    taken: Array  # a bit for each label that it has given as a verb


def words_of(items: Items, tags: Array, names: Sequence[str]) -> Words:
    kinds = by_prefix(names, _KINDS, OTHER)[tags]
    closers = _closers(kinds, items.starts, items.ends)
    return Words(items.columns, tag_keys(names)[tags], kinds, closers, items.starts, items.ends)


def no_links(words: Words) -> Links:
    return Links._make(np.zeros(len(words.kinds), kind) for kind in (np.int32, np.uint8, np.uint8))


@inner_kernel
def takes_arguments(kind: int) -> bool:
    return kind <= VERBAL_NOUN or kind == AUXILIARY


@inner_kernel
def may_head(kind: int) -> bool:
    return kind <= AUXILIARY


@kernel
def _closers(kinds: Array, starts: Array, ends: Array) -> Array:
    closers = np.zeros(len(kinds), np.int32)
    for sentence in range(len(starts)):
        for word in range(starts[sentence], ends[sentence]):
            last, is_verb = min(ends[sentence] - 1, word + _LONGEST_PHRASE), takes_arguments(kinds[word])
            at = min(word + 1, last)
            while at < last and (kinds[at] == MODIFIER or (is_verb and kinds[at] in (AUXILIARY, OTHER))):
                at += 1
            closers[word] = at
    return closers


@inner_kernel
def link(links: Links, head: int, verb: int, label: int) -> None:
    links.verb[head], links.label[head] = verb, label
    links.taken[verb] |= 1 << label


ROWS = 1 << 16
VERB_ROWS, HEAD_ROWS, PAIR_ROWS = 13, 14, 11
# A head comes before its verb, as all but a few in the gold do. These limits keep a sentence's time linear.
REACH, MOST_VERBS = 40, 3
_DISTANCES = np.searchsorted([1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 23], np.arange(REACH + 1))
_signed = cast(Callable[[Any], int], np.int64)  # Numba takes a sum of signed and unsigned integers for a float


@inner_kernel
def _row(template: int, one: int, other: int) -> int:
    key = ((template * 0x1F3D5B79 + _signed(one)) * 0x2545F491 + _signed(other)) * 0x5851F42D4C957F2D
    return int((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 40 & ROWS - 1)


@inner_kernel
def _word(words: Words, at: int, first: int, limit: int) -> int:
    return _signed(words.keys[at, WORD]) if first <= at < limit else 0


@inner_kernel
def _tag(words: Words, at: int, first: int, limit: int) -> int:
    return _signed(words.tags[at]) if first <= at < limit else 0


@inner_kernel
def _word_rows(words: Words, at: int, first: int, limit: int, side: int, rows: Array) -> None:
    keys, closer = words.keys, words.closers[at]
    rows[0], rows[1] = _row(side, keys[at, WORD], 0), _row(side + 1, words.tags[at], keys[at, LENGTH])
    rows[2], rows[3] = _row(side + 2, keys[at, CLUSTER], 0), _row(side + 3, keys[at, WIDE_CLUSTER], 0)
    rows[4] = _row(side + 4, _tag(words, at - 1, first, limit), 0)
    rows[5] = _row(side + 5, _tag(words, at + 1, first, limit), 0)
    rows[6] = _row(side + 6, _word(words, at + 1, first, limit), 0)
    rows[7] = _row(side + 7, words.tags[closer], closer - at > 1)
    rows[8] = _row(side + 8, _tag(words, closer + 1, first, limit), words.kinds[closer])
    rows[9] = _row(side + 9, _word(words, at - 1, first, limit), 0)


@inner_kernel
def verb_rows(words: Words, verb: int, first: int, limit: int, rows: Array) -> None:
    _word_rows(words, verb, first, limit, 0, rows)
    rows[10], rows[11] = _row(10, words.keys[verb, FIRST], 0), _row(11, words.keys[verb, TENSES], words.kinds[verb])
    rows[12] = _row(12, words.keys[words.closers[verb] + 1, CLUSTER] if words.closers[verb] + 1 < limit else 0, 0)


@inner_kernel
def head_rows(words: Words, head: int, first: int, limit: int, rows: Array) -> None:
    _word_rows(words, head, first, limit, 20, rows)
    closer = words.closers[head]
    rows[10], rows[11] = _row(30, words.keys[head, LAST], 0), _row(31, words.keys[closer, CLUSTER], 0)
    rows[12] = _row(
        32, words.kinds[head - 2] if head - 2 >= first else 16, words.kinds[head - 1] if head > first else 16
    )
    rows[13] = _row(33, words.keys[closer + 1, CLUSTER] if closer + 1 < limit else 0, 0)


@inner_kernel
def candidates(words: Words, head: int, limit: int, links: Links, verbs: Array, rows: Array) -> int:
    """Fill `verbs`, nearest first, and each one's `rows`. Return how many there are."""
    kinds, keys, closer = words.kinds, words.keys, words.closers[head]
    marker = _signed(kinds[closer])
    count = finite = phrases = signs = cases = farthest = 0
    for verb in range(head + 1, min(limit, head + REACH + 1)):
        kind = kinds[verb]
        if kind <= VERBAL_NOUN or (kind == AUXILIARY and count == 0 and kinds[head] > VERBAL_NOUN):
            verbs[count], pair, between = verb, rows[count], count * 4 + finite
            pair[0] = _row(40, _DISTANCES[verb - head], 0)
            pair[1] = _row(41, between, min(signs, 2))
            pair[2] = _row(42, min(phrases, 4), marker)
            pair[3] = _row(43, cases, 0)
            pair[4] = _row(44, keys[verb, FIRST], marker * 2 + (phrases + count > 0))
            pair[5] = _row(45, keys[verb, CLUSTER], keys[head, CLUSTER]) if verb - head < 4 else _row(45, 0, 0)
            pair[6] = _row(46, marker, between * 2 + (closer == verb))
            pair[7] = _row(47, links.taken[verb], farthest > verb)  # whether it would cross a link
            if count:  # the verb that it would pass
                passed = verbs[count - 1]
                pair[8] = _row(48, words.tags[words.closers[passed]], kinds[passed])
                pair[9] = _row(49, links.taken[passed], links.label[passed] * (links.verb[passed] == verb))
                pair[10] = _row(50, keys[verbs[0], CLUSTER], 0)
            else:
                pair[8] = _row(51, keys[verb - 1, WORD], 0) if verb - head > 1 else _row(52, keys[head, LAST], 0)
                pair[9] = _row(53, keys[verb, FIRST], keys[head, WORD]) if phrases == 0 else _row(53, 0, 0)
                pair[10] = _row(54, keys[verb, WIDE_CLUSTER], marker)
            count, finite = count + 1, finite + (kind == FINITE)
            if count == MOST_VERBS:
                break
        elif kind == NOUN and kinds[words.closers[verb]] != GENITIVE and kinds[words.closers[verb]] != NOUN:
            phrases, cases = phrases + 1, cases | 1 << _signed(kinds[words.closers[verb]])
        signs, farthest = signs + (kind == SIGN), max(farthest, links.verb[verb])
    return count
