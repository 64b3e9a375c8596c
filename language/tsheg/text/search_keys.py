"""A token's search key: the same for every way of writing one word.

It is in the usual spelling, in lower case, with no last tsheg or honorific sign, and with the འ that an affix hid.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, inner_kernel, kernel, unsigned
from tsheg.text.characters import ATTACHED, HONORIFIC, LETTER, SPACE, TSHEG, class_of
from tsheg.text.codepoints import Texts, from_arrow, to_arrow
from tsheg.text.keys import lost_achung
from tsheg.text.normalize import is_regular, mend
from tsheg.text.reading import reading_of

_TSHEG, _ACHUNG, _SEVEN = map(ord, "་འ༧")


def search_keys(tokens: pa.Array | pa.ChunkedArray, before_affix: Array | None = None) -> pa.StringArray:
    """One for each string. `before_affix` says of each whether an affix follows it inside its last syllable."""
    texts = reading_of(from_arrow(tokens)).texts
    hosts = np.zeros(len(tokens), bool) if before_affix is None else np.array(before_affix, bool)
    return keys_in(texts.codes, texts.bounds[:-1], texts.bounds[1:], hosts)


def search_key(word: str) -> str:
    """What `Token.key` is for a word, however it is written."""
    return str(search_keys(pa.array([word], pa.string()))[0].as_py())


def keys_in(codes: Array, starts: Array, ends: Array, hosts: Array) -> pa.StringArray:
    """The same for the spans of a text that is in the usual spelling."""
    return pc.utf8_lower(to_arrow(bare_forms(codes, starts, ends, hosts)))


def bare_forms(codes: Array, starts: Array, ends: Array, hosts: Array) -> Texts:
    """Their keys, with the case that they have."""
    return Texts(*_bare_forms(codes, starts.astype(np.int32, copy=False), ends.astype(np.int32, copy=False), hosts))


@kernel
def hosts_in(sentences: Texts, starts: Array, ends: Array) -> Array:
    """Which words have an affix after them. They are in order."""
    hosts, sentence = np.zeros(len(starts), np.bool_), 0
    limit = sentences.bounds[0]
    for word, end in enumerate(ends):
        while limit <= starts[word]:
            sentence, limit = sentence + 1, sentences.bounds[sentence + 1]
        hosts[word] = (end < limit) & (class_of(sentences.codes[unsigned(min(end, limit - 1))]) == LETTER)
    return hosts


@inner_kernel
def syllable_start(codes: Array, first: int, end: int) -> int:
    """Where the last syllable of the bare form `codes[first:end]` starts."""
    while end > first and codes[end - 1] != _TSHEG:
        end -= 1
    return end


@kernel
def _copy_word(codes: Array, start: int, end: int, out: Array, at: int) -> int:
    """Write a word's letters, with one tsheg between syllables, and return the end."""
    first, previous, regular = at, 0, True
    for position in range(start, end):
        code, kind = codes[position], class_of(codes[position])
        if kind == TSHEG:
            previous = _TSHEG
        elif kind != ATTACHED and kind < SPACE:
            if previous == _TSHEG and at > first:
                out[at] = _TSHEG
                at += 1
            regular &= is_regular(previous, code)
            out[at] = previous = code
            at += 1
    return at if regular else mend(out[first:at].copy(), 0, at - first, out, first)


@kernel
def _bare_forms(codes: Array, starts: Array, ends: Array, hosts: Array) -> tuple[Array, Array]:
    out = np.empty(2 * (ends.sum() - starts.sum()) + len(starts), np.int32)
    bounds, at = np.zeros(len(starts) + 1, np.int64), 0
    for word in range(len(starts)):
        start, end, first = starts[word], ends[word], at
        if end - start > 1 and class_of(codes[start + 1]) == LETTER:
            start += class_of(codes[start]) == HONORIFIC or codes[start] == _SEVEN
        at = _copy_word(codes, start, end, out, at)
        if at == first and end > start:  # a tsheg or an invisible sign on its own
            out[at] = codes[start]
            at += 1
        elif hosts[word] and end > start and class_of(codes[end - 1]) == LETTER:
            out[at] = _ACHUNG
            at += lost_achung(out, syllable_start(out, first, at), at)
        bounds[word + 1] = at
    return out[:at], bounds


def token_keys(texts: Texts, starts: Array, ends: Array) -> pa.StringArray:
    reading = reading_of(texts)
    starts, ends = reading.as_read(starts.copy()), reading.as_read(ends.copy())
    return keys_in(reading.texts.codes, starts, ends, hosts_in(reading.texts, starts, ends))
