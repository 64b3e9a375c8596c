"""Character-level BPE codes: the merges that subword-nmt would learn, without its search through every pair for
each.
"""

from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsheg_pipelines.learn.files import LearnerInput, word_counts

Places = NDArray[Any]

_FEWEST = 2  # occurrences of a pair that is merged
_INVERTED = bytes(range(255, -1, -1))


def merges_for(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """The commonest pair of symbols, again and again; of equally common ones, the last in order.

    A pair can only grow rarer. So it waits in a heap with the count that it last had, and is checked at the top.
    """
    words = _Words(counts)
    heap: list[tuple[int, bytes, bytes, int, int, Places]] = []
    order = list(map(_last_first, words.names))

    def offer(count: int, first: int, second: int, places: Places) -> None:
        if count >= _FEWEST:
            heappush(heap, (-count, order[first], order[second], first, second, places))

    changed = np.flatnonzero(words.symbols)
    while True:
        for pair in words.pairs_at(changed):
            offer(*pair)
        while heap:
            *_, first, second, places = heappop(heap)
            left = places[(words.symbols[places] == first) & (words.symbols[words.after[places]] == second)]
            if len(left) == len(places):
                break
            offer(int(words.weights[left].sum()), first, second, left)
        else:
            return
        yield words.names[first], words.names[second]
        changed = words.merge(first, second, places)
        order.append(_last_first(words.names[-1]))


def _last_first(name: str) -> bytes:
    return name.encode().translate(_INVERTED) + b"\xff"


class _Words:
    """All words in a row, with symbol 0 between them. A merged symbol has its first letter's place."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        lengths = np.array([len(word) + 1 for word in counts], np.int64)
        ends = np.cumsum(lengths) - 1
        codes = np.frombuffer(" ".join([*counts, ""]).encode("utf-32-le"), np.int32) * 2
        codes[ends - 1] += 1  # a last letter is another symbol
        codes[ends] = 0
        letters = np.unique(codes)
        self.names = [chr(code // 2) + "</w>" * (code % 2) for code in letters.tolist()]
        self.symbols = np.searchsorted(letters, codes)
        self.weights = np.repeat(np.array(list(counts.values()), np.int64), lengths)
        self.before, self.after = np.arange(len(codes)) - 1, np.arange(len(codes)) + 1

    def pairs_at(self, places: Places) -> Iterator[tuple[int, int, int, Places]]:
        """Each pair that starts at some of `places`: its count, its symbols and those places."""
        places = places[self.symbols[self.after[places]] > 0]
        pairs = self.symbols[places] << 32 | self.symbols[self.after[places]]
        order = pairs.argsort(kind="stable")
        pairs, places = pairs[order], places[order]
        starts = np.flatnonzero(np.diff(pairs, prepend=0))
        counts, edges = np.add.reduceat(self.weights[places], starts).tolist(), [*starts.tolist(), None]
        for number, pair in enumerate(pairs[starts].tolist()):
            yield counts[number], pair >> 32, pair & 0xFFFFFFFF, places[edges[number] : edges[number + 1]]

    def merge(self, first: int, second: int, places: Places) -> Places:
        """Return where the new pairs start."""
        if first == second:  # in a run of one symbol, every other pair is merged
            numbers = np.arange(len(places))
            run_starts = np.maximum.accumulate(numbers * (self.before[places] != np.roll(places, 1)))
            places = places[(numbers - run_starts) % 2 == 0]
        merged, seconds = len(self.names), self.after[places]
        self.names.append(self.names[first] + self.names[second])
        self.symbols[places], self.symbols[seconds] = merged, 0
        self.after[places] = self.after[seconds]
        self.before[self.after[places]] = places
        neighbours = self.symbols[self.before[places]]
        return np.concatenate([self.before[places[(neighbours > 0) & (neighbours != merged)]], places])


def learn_bpe(given: LearnerInput) -> str | None:
    """Write bpe.codes. Return a note if the corpus was too small for all of it."""
    wanted = given.settings.bpe_merges
    lines = [f"{first} {second}\n" for first, second in islice(merges_for(word_counts(given.vocabulary)), wanted)]
    if not (merges := len(lines)):  # subword-nmt could not open such a file
        return "bpe.codes was not written: the corpus is too small, with no pair of letters that occurs twice."
    (given.models / "bpe.codes").write_bytes("".join(["#version: 0.2\n", *lines]).encode())
    return f"bpe.codes has {merges:,} merges: the corpus is too small for {wanted:,}." if merges < wanted else None
