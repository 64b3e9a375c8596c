"""Where two nearly equal texts differ, in time linear in their length."""

import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsheg.compiled import Array
from tsheg_app.search.concordance import ending, opening

_SYLLABLE = re.compile(r"[^\s་-༔]+")
_RUN = 5  # syllables; those in a run that both texts have are the same
_CONTEXT, _LONGEST = 40, 300  # code points
_SHOWN = 5


class Passage(NamedTuple):
    before: str
    differing: str
    after: str


class Differences(NamedTuple):
    total: int
    first: list[Passage]


def _runs(text: str) -> Array:
    """Both ends are padded, so that the syllables next to them have runs too."""
    keys = np.pad(np.fromiter(map(hash, _SYLLABLE.findall(text)), np.int64), _RUN - 1, constant_values=1)
    return np.asarray(sliding_window_view(keys, _RUN) @ np.int64(1_000_003) ** np.arange(_RUN))


def _only_in(text: str, is_shared: Array, is_cut_off: bool) -> Differences:
    is_own = np.asarray(~sliding_window_view(is_shared, _RUN).any(axis=1)) if len(is_shared) >= _RUN else is_shared[:0]
    edges = np.flatnonzero(np.diff(is_own, prepend=False, append=False)).reshape(-1, 2)
    edges = edges[edges[:, 1] < len(is_own)] if is_cut_off else edges
    syllables = [
        found.span() for found, _ in zip(_SYLLABLE.finditer(text), range(edges[:_SHOWN].max(initial=0)), strict=False)
    ]
    spans = [(syllables[first][0], syllables[last - 1][1]) for first, last in edges[:_SHOWN]]
    return Differences(len(edges), [_passage(text, *span) for span in spans])


def _passage(text: str, start: int, end: int) -> Passage:
    after = opening(text[end:], _CONTEXT) if end - start <= _LONGEST else "…"
    return Passage(ending(text[:start], _CONTEXT), opening(text[start:end], _LONGEST), after)


def differences(one: str, other: str, are_cut_off: bool = False) -> tuple[Differences, Differences]:
    """What only each of them has. If they are cut off, how they end says nothing."""
    ones, others = _runs(one), _runs(other)
    return _only_in(one, np.isin(ones, others), are_cut_off), _only_in(other, np.isin(others, ones), are_cut_off)
