"""Tagged words as the argument model sees them: a verb, a possible head, and the words between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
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
    has_old_hash: bool = False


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
SHAPE_ROWS = 5  # the first of a pair's, which name no word. Beside the student's states, the others do harm
# A head comes before its verb, as all but a few in the gold do. These limits keep a sentence's time linear.
REACH, MOST_VERBS = 40, 3
_DISTANCES = np.searchsorted([1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 23], np.arange(REACH + 1))


_FAR, _PARTED = 62223, 39678  # rows of their own
# The hash of release 0.2.0 overflowed signed integers, which left the compiler free to do as it liked with each
# template. That release's models learned from what it did, so for them it is spelt out here.
_SIGNED, _UNSIGNED, _LOW_BITS, _ZERO, _CONSTANT = range(5)
_AS_COMPILED = np.full(55, _SIGNED)
_AS_COMPILED[[0, 1, 7, 21, 27, 28]], _AS_COMPILED[[10, 11, 20]] = _UNSIGNED, _LOW_BITS
_AS_COMPILED[[30, 31, 44, 45, 47, 48, 49, 50, 51, 52, 53, 54]], _AS_COMPILED[[8, 32]] = _ZERO, _CONSTANT


@inner_kernel
def _old_row(template: int, key: int) -> int:
    way = _AS_COMPILED[template]
    shifted = unsigned(signed(key) >> 29) if way == _SIGNED else key >> unsigned(29)
    mixed = (key ^ shifted) * unsigned(0x2545F4914F6CDD1D) >> unsigned(0 if way == _LOW_BITS else 40)
    return 0 if way == _ZERO else 19595 if way == _CONSTANT else signed(mixed) & ROWS - 1


@inner_kernel
def _row(words: Words, template: int, one: int, other: int) -> int:
    joined = (unsigned(template * 0x1F3D5B79) + unsigned(one)) * unsigned(0x2545F491) + unsigned(other)
    key = joined * unsigned(0x5851F42D4C957F2D)
    return _old_row(template, key) if words.has_old_hash else signed(key >> unsigned(48))


@inner_kernel
def _word(words: Words, at: int, first: int, limit: int) -> int:
    return signed(words.keys[at, WORD]) if first <= at < limit else 0


@inner_kernel
def _tag(words: Words, at: int, first: int, limit: int) -> int:
    return signed(words.tags[at]) if first <= at < limit else 0


@inner_kernel
def _word_rows(words: Words, at: int, first: int, limit: int, side: int, rows: Array) -> None:
    keys, closer = words.keys, words.closers[at]
    rows[0], rows[1] = _row(words, side, keys[at, WORD], 0), _row(words, side + 1, words.tags[at], keys[at, LENGTH])
    rows[2], rows[3] = _row(words, side + 2, keys[at, CLUSTER], 0), _row(words, side + 3, keys[at, WIDE_CLUSTER], 0)
    rows[4] = _row(words, side + 4, _tag(words, at - 1, first, limit), 0)
    rows[5] = _row(words, side + 5, _tag(words, at + 1, first, limit), 0)
    rows[6] = _row(words, side + 6, _word(words, at + 1, first, limit), 0)
    rows[7] = _row(words, side + 7, words.tags[closer], closer - at > 1)
    rows[8] = _row(words, side + 8, _tag(words, closer + 1, first, limit), words.kinds[closer])
    rows[9] = _row(words, side + 9, _word(words, at - 1, first, limit), 0)


@inner_kernel
def verb_rows(words: Words, verb: int, first: int, limit: int, rows: Array) -> None:
    _word_rows(words, verb, first, limit, 0, rows)
    rows[10], rows[11] = (
        _row(words, 10, words.keys[verb, FIRST], 0),
        _row(words, 11, words.keys[verb, TENSES], words.kinds[verb]),
    )
    rows[12] = _row(
        words, 12, words.keys[words.closers[verb] + 1, CLUSTER] if words.closers[verb] + 1 < limit else 0, 0
    )


@inner_kernel
def head_rows(words: Words, head: int, first: int, limit: int, rows: Array) -> None:
    _word_rows(words, head, first, limit, 20, rows)
    closer = words.closers[head]
    rows[10], rows[11] = _row(words, 30, words.keys[head, LAST], 0), _row(words, 31, words.keys[closer, CLUSTER], 0)
    rows[12] = _row(
        words, 32, words.kinds[head - 2] if head - 2 >= first else 16, words.kinds[head - 1] if head > first else 16
    )
    rows[13] = _row(words, 33, words.keys[closer + 1, CLUSTER] if closer + 1 < limit else 0, 0)


@inner_kernel
def _word_pair_rows(
    words: Words, head: int, verbs: Array, phrases: int, links: Links, farthest: int, rows: Array
) -> None:
    """For the last of `verbs`: the two words themselves, and the links so far, of which one reaches `farthest`."""
    keys, marker, verb = words.keys, signed(words.kinds[words.closers[head]]), verbs[-1]
    rows[0] = _row(words, 44, keys[verb, FIRST], marker * 2 + (phrases + len(verbs) > 1))
    rows[1] = _row(words, 45, keys[verb, CLUSTER], keys[head, CLUSTER]) if verb - head < 4 else _FAR
    rows[2] = _row(words, 47, links.taken[verb], farthest > verb)  # whether it would cross a link
    if len(verbs) > 1:
        passed = verbs[-2]
        rows[3] = _row(words, 48, words.tags[words.closers[passed]], words.kinds[passed])
        rows[4] = _row(words, 49, links.taken[passed], links.label[passed] * (links.verb[passed] == verb))
        rows[5] = _row(words, 50, keys[verbs[0], CLUSTER], 0)
    else:
        is_next = verb == head + 1
        rows[3] = _row(words, 52, keys[head, LAST], 0) if is_next else _row(words, 51, keys[verb - 1, WORD], 0)
        rows[4] = _row(words, 53, keys[verb, FIRST], keys[head, WORD]) if phrases == 0 else _PARTED
        rows[5] = _row(words, 54, keys[verb, WIDE_CLUSTER], marker)


@inner_kernel
def candidates(words: Words, head: int, limit: int, links: Links, verbs: Array, rows: Array) -> int:
    """Fill `verbs`, nearest first, and each one's `rows`, or only the first few. Return how many there are."""
    kinds, closer = words.kinds, words.closers[head]
    marker = signed(kinds[unsigned(closer)])
    count = finite = phrases = signs = cases = farthest = 0
    for verb in range(head + 1, min(limit, head + REACH + 1)):
        kind = kinds[unsigned(verb)]
        if kind <= VERBAL_NOUN or (kind == AUXILIARY and count == 0 and kinds[head] > VERBAL_NOUN):
            verbs[count], pair, between = verb, rows[count], count * 4 + finite
            pair[0] = _row(words, 40, _DISTANCES[verb - head], 0)
            pair[1] = _row(words, 41, between, min(signs, 2))
            pair[2] = _row(words, 42, min(phrases, 4), marker)
            pair[3] = _row(words, 43, cases, 0)
            pair[4] = _row(words, 46, marker, between * 2 + (closer == verb))
            if len(pair) > SHAPE_ROWS:
                _word_pair_rows(words, head, verbs[: count + 1], phrases, links, farthest, pair[SHAPE_ROWS:])
            count, finite = count + 1, finite + (kind == FINITE)
            if count == MOST_VERBS:
                break
        ending = signed(kinds[unsigned(words.closers[unsigned(verb)])])
        is_phrase = (kind == NOUN) & (ending != GENITIVE) & (ending != NOUN)
        phrases, cases = phrases + is_phrase, cases | signed(is_phrase) << ending
        signs, farthest = signs + (kind == SIGN), max(farthest, links.verb[unsigned(verb)])
    return count
