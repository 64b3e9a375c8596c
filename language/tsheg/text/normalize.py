"""One spelling for text that looks the same: NFC, plus the typing slips that NFC leaves."""

import unicodedata

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import CLASSES, MARK, class_of
from tsheg.text.codepoints import Texts, from_arrow, to_arrow
from tsheg.text.runs import copy_run

_BLOCK = 0x0F00
_E, _AI, _O, _AU = map(ord, "\u0f7a\u0f7b\u0f7c\u0f7d")
_TSHEG, _NON_BREAKING_TSHEG = 0x0F0B, 0x0F0C
_IRREGULAR, _ANY_RANK = -1, 100


def _tables() -> tuple[Array, Array, Array]:
    """For each of the Tibetan block: its place on a letter, the first place that it cannot follow, and its parts."""
    characters = [chr(_BLOCK + offset) for offset in range(256)]
    order = sorted({unicodedata.combining(character) for character in characters})
    # Subjoined letters come first (combining class 0), then Unicode's order, then the anusvara.
    ranks = np.array([order.index(unicodedata.combining(character)) for character in characters], np.int8)
    ranks[0x7E] = len(order)
    parts = np.zeros((256, 2), np.int32)
    for offset, character in enumerate(characters):
        decomposed = [ord(part) for part in unicodedata.normalize("NFD", character)]
        parts[offset, : len(decomposed)] = decomposed
    parts[_NON_BREAKING_TSHEG - _BLOCK, 0] = _TSHEG
    ranks[parts[:, 0] != np.arange(_BLOCK, _BLOCK + 256)] = _IRREGULAR
    is_mark = CLASSES[_BLOCK : _BLOCK + 256] == MARK
    ceilings = np.where(ranks != 0, ranks, np.where(is_mark, 1, _ANY_RANK))
    return np.append(ranks, 0).astype(np.int8), np.append(ceilings, _ANY_RANK).astype(np.int8), parts


_RANKS, _CEILINGS, _PARTS = _tables()  # the first two end with an entry for all other characters
_LAST_RANK = int(_RANKS.max())


def normalize(strings: pa.Array) -> pa.StringArray:
    """Normalise each string. Doing it twice changes nothing, and white space is left alone."""
    return normalize_codes(from_arrow(strings))


def normalize_codes(texts: Texts) -> pa.StringArray:
    mended = to_arrow(Texts(*_mend_all(texts.codes, texts.bounds)))
    unusual = np.flatnonzero(_may_compose(texts.codes, texts.bounds))
    plain = mended.take(unusual).to_pylist()
    composed = [unicodedata.normalize("NFC", text) for text in plain]
    if composed == plain:
        return mended
    # NFC can bring two Tibetan marks together across a foreign one, so repeat until both agree.
    order = np.arange(len(mended))
    order[unusual] = len(mended) + np.arange(len(unusual))
    return pa.concat_arrays([mended, normalize(pa.array(composed, pa.string()))]).take(order)


@kernel
def _may_compose(codes: Array, bounds: Array) -> Array:
    """Which texts hold more than Tibetan letters, Latin-1, Chinese and punctuation. `mend` leaves those in NFC."""
    found = np.zeros(len(bounds) - 1, np.bool_)
    for text in range(len(found)):
        unusual = False
        letters = codes[bounds[text] : bounds[text + 1]]
        for at in range(len(letters)):
            code = letters[at]
            tibetan = (code >= _BLOCK) & (code <= 0x0FBC) & (code != 0x0F18) & (code != 0x0F19)
            punctuation = ((code >= 0x2010) & (code < 0x2060)) | ((code > 0x3000) & (code < 0x3020))
            chinese = ((code >= 0x4E00) & (code < 0xA000)) | ((code > 0xFF00) & (code < 0xFF60))
            unusual |= not (tibetan | punctuation | chinese | (code < 0x100))
        found[text] = unusual
    return found


@kernel
def _place(code: int) -> np.uint32:
    return min(np.uint32(code - _BLOCK), np.uint32(256))


@kernel
def rank_of(code: int) -> int:
    """Where a mark belongs on its letter; 0 for letters, negative if it must be rewritten."""
    return int(_RANKS[_place(code)])


@kernel
def is_regular(previous: int, code: int) -> bool:
    """Whether `code` may follow `previous` unchanged."""
    return bool(_CEILINGS[_place(code)] > rank_of(previous))


@kernel
def _sort_marks(marks: Array) -> int:
    """Order one letter's marks in place and merge doubled signs; return how many remain."""
    typed, count = marks.copy(), 0
    for rank in range(_LAST_RANK + 1):
        for code in typed:
            if rank_of(code) != rank:
                continue
            last = marks[count - 1] if count else 0
            if code in (_E, _O) and 0 <= last - code <= 1:  # ཻ and ཽ come next in Unicode
                marks[count - 1] = _AI if code == _E else _AU
            elif rank == 0 or code != last:
                marks[count] = code
                count += 1
    return count


@kernel
def mend(codes: Array, start: int, end: int, out: Array, at: int) -> int:
    """Write `codes[start:end]`, mended, from `out[at]`, and return the end. It may double in length."""
    first_mark, regular, previous = at, True, 0
    for position in range(start, end):
        code = codes[position]
        if class_of(code) != MARK:
            if not regular:
                at = first_mark + _sort_marks(out[first_mark:at])
            first_mark, regular = at + 1, True
        elif not is_regular(previous, code):
            regular = False
        previous = code
        if rank_of(code) == _IRREGULAR:
            out[at] = _PARTS[code & 0xFF, 0]
            previous = _PARTS[code & 0xFF, 1]
            if previous:
                at += 1
                out[at] = previous
        else:
            out[at] = code
        at += 1
    return at if regular else first_mark + _sort_marks(out[first_mark:at])


@inner_kernel
def _first_irregular(codes: Array) -> int:
    previous = 0
    for at in range(len(codes)):
        if not is_regular(previous, codes[at]):
            return at
        previous = codes[at]
    return len(codes)


@kernel
def _mend_all(codes: Array, bounds: Array) -> tuple[Array, Array]:
    """Only a letter that is irregular, or has such a mark, goes through `mend`."""
    out, mended, count = np.empty(2 * len(codes), np.int32), np.zeros_like(bounds), 0
    for text in range(len(bounds) - 1):
        done, limit = bounds[text], bounds[text + 1]
        while done < limit:
            start = done + _first_irregular(codes[done:limit])
            end = min(start + 1, limit)
            while done < start < limit and class_of(codes[start]) == MARK:
                start -= 1
            while end < limit and class_of(codes[end]) == MARK:
                end += 1
            count, done = mend(codes, start, end, out, copy_run(codes, done, start, out, count)), end
        mended[text + 1] = count
    return out[:count], mended
