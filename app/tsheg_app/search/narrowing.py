"""The lines behind one row of a table. They are chosen by the rule that counted them, so the two cannot disagree."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from tsheg.errors import SettingsError
from tsheg_app.search.association import windows
from tsheg_app.search.attributes import ATTRIBUTES
from tsheg_app.search.counting import spellings
from tsheg_app.search.row_groups import Array, Query, Ranges, RowGroup, flags
from tsheg_app.search.scope import PARTS

_WRITTEN = re.compile(r"(in|spelt|with|near)(?:-(\d{1,3})-(\d{1,3}))?:(\w+):(.*)", re.DOTALL)


class Narrowing(NamedTuple):
    """Of a query's matches it keeps those `in` a part of the corpus, or those `spelt` so.

    Or it gives a match once for each time that it comes `with` a value, or has the value `near` it.
    """

    kind: str
    name: str  # of a part, or of an attribute
    value: str
    window: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        """As it stands in a link."""
        window = "-{}-{}".format(*self.window) if self.kind == "near" else ""
        return f"{self.kind}{window}:{self.name}:{self.value}"

    @property
    def description(self) -> str:
        return {
            "in": f"Only where the {self.name} is",
            "spelt": f"Only the matches whose {self.name} is",
            "with": f"A line for each {self.name} that is",
            "near": "A line for each {} within {} tokens before and {} after that is".format(self.name, *self.window),
        }[self.kind]

    def kept(self, group: RowGroup, found: Ranges) -> Array:
        """The numbers of the matches that it keeps. `found` counts tokens."""
        values = group.derived(ATTRIBUTES[self.name].values)
        if self.kind == "spelt":
            return np.flatnonzero(flags(pc.equal(spellings(values, found), self.value)))
        tokens = np.flatnonzero(flags(pc.equal(values.names, self.value))[values.codes])
        tokens = tokens if values.tokens is None else np.sort(values.tokens[tokens])
        if self.kind == "with":
            holder = np.searchsorted(found.start, tokens, "right") - 1
            return holder[(holder >= 0) & (tokens < found.end[holder])]
        first, limit = windows(group, found, *self.window)
        before, after = np.searchsorted(found.end, tokens, "right") - 1, np.searchsorted(found.start, tokens, "right")
        follows = (before >= 0) & (tokens < limit[before])
        precedes = (after < len(first)) & (tokens >= first.take(after, mode="clip"))
        return np.sort(np.where(follows, before, after)[follows | precedes])


def narrowing_of(written: str) -> Narrowing:
    if found := _WRITTEN.fullmatch(written):
        kind, left, right, name, value = found.groups()
        if name in ((*PARTS, "source") if kind == "in" else ATTRIBUTES):
            return Narrowing(kind, name, value, (int(left or 0), int(right or 0)))
    raise SettingsError(f"{written!r} names no row of a table.")


class Narrowed:
    """A query with some of its matches."""

    def __init__(self, query: Query, narrowings: Sequence[Narrowing]) -> None:
        self._query, self._narrowings = query, narrowings
        self.notes, self.crosses_sentences = query.notes, query.crosses_sentences

    def find(self, group: RowGroup) -> Ranges:
        found = self._query.find(group)
        for narrowing in self._narrowings:
            if len(found.row):
                found = found.take(narrowing.kept(group, self.in_tokens(group, found)))
        return found

    def in_characters(self, group: RowGroup, found: Ranges) -> Ranges:
        return self._query.in_characters(group, found)

    def in_tokens(self, group: RowGroup, found: Ranges) -> Ranges:
        return self._query.in_tokens(group, found)

    def plain_forms(self, total: int) -> list[str]:
        return []
