"""Integer keys for syllables and words. Spellings that normalise alike share a key."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel, signed, unsigned
from tsheg.text.characters import ATTACHED, HONORIFIC, LETTER, MARK, SPACE, TSHEG, VISARGA, class_of
from tsheg.text.normalize import is_regular, mend

KEY_BITS = 47  # with 16 bits of flags, a lexicon entry fits one int64
_KEY_MASK = (1 << KEY_BITS) - 1
_FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193
_GA, _DA, _BA, _MA, _ACHUNG, _SA, _SHORTHAND_GS, _SEVEN = map(ord, "གདབམའསཊ༧")


@kernel
def _extend(key: int, code: int) -> int:
    return ((key ^ code) * _FNV_PRIME) & 0xFFFFFFFF


@inner_kernel
def plain_key(codes: Array, start: int, end: int) -> int:
    key = _FNV_START
    for position in range(start, end):
        key = _extend(key, codes[position])
    return key


@kernel
def _mended_key(codes: Array, start: int, end: int) -> int:
    visible = np.array([code for code in codes[start:end] if class_of(code) != ATTACHED], np.int32)
    out = np.empty(2 * len(visible) + 1, np.int32)
    count = mend(visible, 0, len(visible), out, 0)
    if count > 1 and out[count - 1] == _SHORTHAND_GS:
        out[count - 1], out[count] = _GA, _SA
        count += 1
    return plain_key(out, 0, count)


@inner_kernel
def syllable_key(codes: Array, start: int, end: int) -> int:
    """The key of the letters in `codes[start:end]`, which hold no tsheg."""
    key, previous, regular = _FNV_START, 0, True
    for position in range(start, end):
        code = codes[position]
        regular &= is_regular(previous, code) & (code >> 8 == 0x0F)
        key, previous = _extend(key, code), code
    return key if regular and previous != _SHORTHAND_GS else _mended_key(codes, start, end)


@inner_kernel
def lost_achung(codes: Array, start: int, end: int) -> bool:
    """Whether a syllable that stands before an affix would end in འ on its own."""
    return end - start == 2 and codes[start] in (_GA, _DA, _BA, _MA, _ACHUNG) and class_of(codes[start + 1]) == LETTER


@inner_kernel
def host_key(codes: Array, start: int, end: int) -> int:
    """The key of a syllable that stands before an affix, with the འ that it lost there."""
    key = syllable_key(codes, start, end)
    return _extend(key, _ACHUNG) if lost_achung(codes, start, end) else key


@kernel
def join(word: int, syllable: int) -> int:
    """The key of a word, one syllable longer. The empty word is 0, so a syllable is its own word."""
    return signed(unsigned(word) * unsigned(0x2545F4914F6CDD1D) + unsigned(syllable)) & _KEY_MASK


@inner_kernel
def describe_word(codes: Array, start: int, end: int, limit: int) -> tuple[int, int, int, int]:
    """A token's key, its first and last syllables' keys, and its syllable count.

    A letter straight after it, before `limit`, makes it the host of an affix.
    """
    if end - start > 1 and class_of(codes[start + 1]) == LETTER:
        start += class_of(codes[start]) == HONORIFIC or codes[start] == _SEVEN
    word = first = last = count = 0
    while start < end:
        stop = start
        while stop < end and class_of(codes[stop]) != TSHEG and class_of(codes[stop]) < SPACE:
            stop += 1
            if class_of(codes[stop - 1]) == VISARGA:
                break
        if stop > start:
            if class_of(codes[start]) > MARK:
                last = plain_key(codes, start, stop)
            elif stop == end < limit and class_of(codes[end]) == LETTER:
                last = host_key(codes, start, stop)
            else:
                last = syllable_key(codes, start, stop)
            word, first, count = join(word, last), first if count else last, count + 1
        start = max(stop, start + 1)
    return word, first, last, count


@kernel
def wide_keys(codes: Array, bounds: Array) -> tuple[Array, Array]:
    """128 bits for each text, exactly as it is written."""
    keys, checks = np.empty(len(bounds) - 1, np.uint64), np.empty(len(bounds) - 1, np.uint64)
    for text in range(len(keys)):
        key, check, last = np.uint64(1), np.uint64(2), bounds[text + 1] - 1
        for at in range(bounds[text], last + 1, 3):  # a code has 21 bits, so three go at a time
            second, third = codes[at + 1] + 1 if at < last else 0, codes[at + 2] + 1 if at + 1 < last else 0
            three = np.uint64(codes[at] + 1 | second << 21 | third << 42)
            key = (key ^ key >> np.uint64(32) ^ three) * np.uint64(0xD6E8FEB86659FD93)
            check = ((check ^ check >> np.uint64(29)) + three) * np.uint64(0x9E3779B97F4A7C15)
        keys[text], checks[text] = key ^ key >> np.uint64(32), check
    return keys, checks


@kernel
def word_keys(codes: Array, bounds: Array) -> Array:
    """The key of each whole text."""
    keys = np.empty(len(bounds) - 1, np.int64)
    for word in range(len(keys)):
        keys[word] = describe_word(codes, bounds[word], bounds[word + 1], 0)[0]
    return keys
