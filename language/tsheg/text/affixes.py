"""Where a syllable could be cut into a host and an affix. The segmenter decides whether it is."""

from tsheg.compiled import Array, inner_kernel
from tsheg.text.characters import ATTACHED, LETTER, MARK, class_of

_ACHUNG, _NGA, _MA, _RA, _SA, _I, _O = map(ord, "འངམརས\u0f72\u0f7c")


@inner_kernel
def last_letter(codes: Array, start: int, end: int) -> int:
    """The position of the last base letter in `codes[start:end]`, or `start - 1`."""
    end -= 1
    while end >= start and class_of(codes[end]) != LETTER:
        end -= 1
    return end


@inner_kernel
def achung_affix(codes: Array, start: int, end: int) -> int:
    """Where a final འི, འིས, འོ, འང or འམ starts, or `end` if there is none after a host."""
    last = last_letter(codes, start, end)
    if last <= start:
        return end
    if last + 1 < end and class_of(codes[last + 1]) == MARK:
        return last if codes[last] == _ACHUNG and codes[last + 1] in (_I, _O) else end
    if codes[last] in (_NGA, _MA) and codes[last - 1] == _ACHUNG and last - 1 > start:
        return last - 1
    if codes[last] == _SA and last - 2 > start and codes[last - 2] == _ACHUNG and codes[last - 1] == _I:
        return last - 2
    return end


@inner_kernel
def affix_start(codes: Array, start: int, end: int) -> int:
    """Where the affixes of the syllable `codes[start:end]` would start, or `end` if it can have none."""
    while end > start and class_of(codes[end - 1]) == ATTACHED:
        end -= 1
    cut = achung_affix(codes, start, end)
    if cut < end:
        inner = achung_affix(codes, start, cut)
        return inner if codes[inner] == _ACHUNG and codes[inner + 1] == _I else cut
    if end - start < 2 or codes[end - 1] not in (_SA, _RA):
        return end
    # ས and ར are affixes only on an open syllable: one that ends in its root letter or its vowel.
    is_open = class_of(codes[end - 2]) != LETTER or end - start <= 3 or class_of(codes[end - 3]) == LETTER
    return end - 1 if is_open and class_of(codes[end - 2]) <= MARK else end
