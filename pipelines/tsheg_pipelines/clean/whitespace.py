"""Plain white space, nothing invisible, and hard-wrapped text as paragraphs. No letter is removed."""

import numpy as np

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import LINE_BREAK, MARK, SHAD, SPACE, TSHEG, class_of
from tsheg.text.codepoints import Texts
from tsheg.text.runs import copy_run, past_tibetan
from tsheg.text.wraps import ends_line, shortest_wrapped_line

_SPACE, _NEWLINE = map(ord, " \n")
GAP = "\u2063"  # an invisible separator, which stands where a page's or a line's mark was cut
_GAP = ord(GAP)
_JOINERS = (0x200C, 0x200D)  # they shape emoji and other scripts, but not Tibetan


def tidy(texts: Texts) -> Texts:
    return Texts(*_tidy(*texts))


@kernel
def _is_invisible(code: int, previous: int) -> bool:
    """Controls (C1 ones come from misdecoded quotes), the soft hyphen, zero widths and direction marks."""
    if code >> 8 == 0x0F:
        return False
    if code in _JOINERS:
        return previous >> 8 == 0x0F or previous <= _SPACE
    return (
        code < _SPACE
        or 0x7F <= code <= 0x9F
        or code in (0xAD, 0xFEFF)
        or 0x200B <= code <= 0x200F
        or 0x202A <= code <= 0x202E
        or 0x2060 <= code <= 0x2069
    )


@inner_kernel
def _without_padding(out: Array, first: int, end: int) -> int:
    """Where a line ends, less the extra tshegs that justify it."""
    while end > first + 1 and class_of(out[end - 1]) == class_of(out[end - 2]) == TSHEG:
        end -= 1
    return end


@kernel
def _tidy(codes: Array, bounds: Array) -> tuple[Array, Array]:
    """A run of white space becomes a space, a line break or a blank line; at either end, nothing.

    A mark's own line takes the blank lines around it along, and a mark after a tsheg the spaces.
    """
    out, tidied = np.empty(len(codes), np.int32), np.zeros_like(bounds)
    count = 0
    for text in range(len(bounds) - 1):
        first, at, limit = count, bounds[text], bounds[text + 1]
        breaks, spaced, previous, breaks_before_mark = 0, False, 0, -1
        while at < limit:
            code, kind = codes[at], class_of(codes[at])
            if kind == LINE_BREAK:
                breaks += ends_line(codes, at, limit)
            elif kind == SPACE:
                spaced = True
            elif _is_invisible(code, previous):
                breaks_before_mark = breaks if code == _GAP and breaks_before_mark <= 0 else breaks_before_mark
                code = previous
            else:
                if breaks_before_mark >= 0 and count > first:
                    breaks = 1 if 0 < breaks_before_mark < breaks else breaks
                    spaced &= class_of(out[count - 1]) != TSHEG
                if count > first and (breaks or spaced):
                    count = _without_padding(out, first, count) if breaks else count
                    for _ in range(max(1, min(breaks, 2))):
                        out[count] = _NEWLINE if breaks else _SPACE
                        count += 1
                end = past_tibetan(codes, at + 1, limit, False)
                count, breaks, spaced, breaks_before_mark = copy_run(codes, at, end, out, count), 0, False, -1
                at, code = end - 1, codes[end - 1]
            at, previous = at + 1, code
        tidied[text + 1] = count
    return out[:count], tidied


_SHORTEST_MARKED_LINE = 60  # code points; the first folios of a volume have short lines


@kernel
def _needs_space(codes: Array, at: int) -> bool:
    """Whether the wrap at `at` stands where a space would."""
    before, after = class_of(codes[at - 1]), class_of(codes[at + 1])
    opening_shad = before == SHAD and at > 1 and codes[at - 2] == _SPACE and after != SHAD
    return not (before == TSHEG or after in (TSHEG, MARK) or opening_shad)


@kernel
def unwrapped(codes: Array, bounds: Array, marked: Array) -> tuple[Array, Array]:
    """The texts are tidy. Those that had line markers are known to be wrapped; the rest are judged by their lines."""
    out, new_bounds = np.empty(len(codes) * 3 // 2, np.int32), np.zeros_like(bounds)
    count = 0
    for text in range(len(bounds) - 1):
        line, limit = bounds[text], bounds[text + 1]
        shortest = shortest_wrapped_line(codes, line, limit)
        if marked[text] and shortest > 0:
            shortest = min(shortest, _SHORTEST_MARKED_LINE)
        elif marked[text] and limit - line > _SHORTEST_MARKED_LINE:
            shortest = _SHORTEST_MARKED_LINE
        if shortest <= 0:
            count, line = copy_run(codes, line, limit, out, count), limit
        for at in range(line, limit):
            out[count] = codes[at]
            count += 1
            if codes[at] == _NEWLINE:
                if codes[at - 1] != _NEWLINE and codes[at + 1] != _NEWLINE:
                    if at - line >= shortest:
                        out[count - 1] = _SPACE
                        count -= not _needs_space(codes, at)
                    else:  # a headline, or a paragraph's last line: now no later reader can take it for a wrap
                        out[count] = _NEWLINE
                        count += 1
                line = at + 1
        new_bounds[text + 1] = count
    return out[:count], new_bounds
