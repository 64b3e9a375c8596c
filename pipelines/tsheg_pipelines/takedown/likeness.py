"""Knowing a page's copies by a few hashes of its runs of words.

The hashes are stored for good, so they never change, and owe nothing to the text rules that deduplication follows.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel
from tsheg.text.codepoints import combined, from_arrow

_RUN, _SAMPLE = 5, 128  # words in a run; hashes kept of a page
_SHARE = 0.75  # of a page's runs, which a copy has
_FRAME = 200  # words that another site may put around a page
_MOST_PAGES = 64  # that one hash stands for; it keeps the time linear among templates
_PRIME, _MULTIPLIER = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)


def sketches(texts: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Each text's number of `runs`, and a `sample`: their smallest hashes."""
    hashes, bounds = _run_hashes(*from_arrow(texts))
    samples = [np.unique(own)[:_SAMPLE] for own in np.split(hashes, bounds[1:])[:-1]]
    return pa.table({"runs": np.diff(bounds), "sample": pa.array(samples, pa.list_(pa.uint32()))})


def parts_of(pages: pa.ChunkedArray, texts: pa.ChunkedArray) -> Array:
    """Whether most of each text's Tibetan is found in the pages."""
    (known, _), (hashes, bounds) = (
        _run_hashes(*from_arrow(pc.replace_substring_regex(each, "[^ༀ-࿿]+", " "))) for each in (pages, texts)
    )
    found = np.concatenate([[0], np.cumsum(np.isin(hashes, known))])
    return np.asarray(2 * np.diff(found[bounds]) > np.diff(bounds))


class Likeness:
    def __init__(self, pages: pa.Table) -> None:
        """`pages` come from `sketches`."""
        samples, runs = combined(pages["sample"]), pages["runs"].to_numpy()
        hashes, owners = samples.flatten().to_numpy(), pc.list_parent_indices(samples).to_numpy()
        order = np.argsort(hashes, kind="stable")
        order = order[np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order]) < _MOST_PAGES]
        self._hashes, self._pages = hashes[order], owners[order]
        # A page that has little left is much like those that have its other hashes.
        left = np.maximum(np.bincount(self._pages, minlength=len(pages)), pc.list_value_length(samples).to_numpy() / 4)
        # A far longer text that holds a page is another work, and no copy.
        self._needed, self._longest = _SHARE * left, 1.25 * runs + np.minimum(3 * runs, _FRAME)
        self._maybe = np.zeros(1 << 22, bool)
        self._maybe[self._hashes % len(self._maybe)] = True

    def copies(self, texts: pa.Array | pa.ChunkedArray) -> Array:
        """Whether each text is a copy of one of the pages."""
        found = np.zeros(len(texts), bool)
        if not len(self._hashes) or not len(texts):
            return found
        hashes, bounds = _run_hashes(*from_arrow(texts))
        places = np.flatnonzero(self._maybe[hashes & (len(self._maybe) - 1)])
        distinct = np.unique((np.searchsorted(bounds, places, "right") - 1) << 32 | hashes[places])
        own = distinct.astype(np.uint32)
        first = np.searchsorted(self._hashes, own)
        counts = np.searchsorted(self._hashes, own, "right") - first
        entries = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        pairs, shared = np.unique(np.repeat(distinct >> 32, counts) << 32 | self._pages[entries], return_counts=True)
        rows, pages = pairs >> 32, pairs & 0xFFFFFFFF
        found[rows[(shared >= self._needed[pages]) & (np.diff(bounds)[rows] <= self._longest[pages])]] = True
        return found


@kernel
def _in_word(code: int) -> bool:
    """Letters and digits of any script, near enough."""
    if 0x0F00 <= code <= 0x0FFF:
        return 0x0F40 <= code <= 0x0FBC or 0x0F20 <= code <= 0x0F29
    return 0x30 <= code <= 0x39 or 0x61 <= code | 0x20 <= 0x7A or (code >= 0xC0 and not 0x2000 <= code <= 0x303F)


@kernel
def _run_hashes(codes: Array, edges: Array) -> tuple[Array, Array]:
    """Text `i` has hashes `bounds[i]` to `bounds[i + 1]`. One of fewer words than a run has one, for them all."""
    hashes, bounds = np.empty(len(codes) // 2 + len(edges), np.uint32), np.zeros(len(edges), np.int64)
    recent, count = np.zeros(_RUN, np.uint64), 0
    for text in range(len(edges) - 1):
        recent[:], word, words = 0, np.uint64(0), 0
        for at in range(edges[text], edges[text + 1] + 1):
            if at < edges[text + 1] and _in_word(codes[at]):
                word = (word + np.uint64(codes[at])) * _PRIME
            elif word:
                key = np.uint64(0)
                for place in range(_RUN):
                    recent[place] = recent[place + 1] if place + 1 < _RUN else word
                    key = (key ^ key >> np.uint64(29) ^ recent[place]) * _MULTIPLIER
                word, words = np.uint64(0), words + 1
                count += words == 1 or words > _RUN
                hashes[count - 1] = key >> np.uint64(32)
        bounds[text + 1] = count
    return hashes[:count], bounds
