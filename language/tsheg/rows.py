"""The Python objects for an annotated table. Each is made when it is first read, so unread ones cost nothing."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.document import Document, Sentence, Token, arguments_of, extra_columns, lazy, predicates_of
from tsheg.text.codepoints import combined, from_strings
from tsheg.text.search_keys import token_keys

Made = TypeVar("Made")


def made_at_once(objects: Iterable[Made]) -> list[Made]:
    """As they piled up, the garbage collector would go over the caller's whole heap again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return list(objects)
    finally:
        if was_collecting:
            gc.enable()


_LABELS = ("upos", "xpos", "lemmas")


def documents_of(
    texts: Sequence[str], languages: Sequence[str], profiles: Sequence[str], sentences: pa.Table
) -> Iterator[Document]:
    """`sentences` has the rows of all the texts, in order."""
    rows = _Rows(sentences)
    bounds = np.searchsorted(sentences["document"].to_numpy(), np.arange(len(texts) + 1)).tolist()
    for text, language, profile, first, limit in zip(texts, languages, profiles, bounds, bounds[1:], strict=False):
        yield lazy(Document, _Text(text, rows, range(first, limit)), 0, text=text, language=language, profile=profile)


class _Rows:
    """A table's columns as Python lists."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._values: dict[str, list[Any]] = {}

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._values:
            present = name in self.table.column_names
            self._values[name] = self.table[name].to_pylist() if present else [None] * len(self.table)
        return self._values[name]

    @cached_property
    def edges(self) -> tuple[list[int], Array, Array]:
        """Where each row's tokens begin among all, and every token's start and end."""
        starts, ends = (combined(self.table[name]) for name in ("token_starts", "token_ends"))
        bounds = starts.offsets.to_numpy()
        return (bounds - bounds[0]).tolist(), starts.flatten().to_numpy(), ends.flatten().to_numpy()

    @cached_property
    def labels(self) -> list[list[str | None]] | None:
        """Every token's UPOS, XPOS and lemma, if there are any. Equal strings are one object."""
        if set(_LABELS).isdisjoint(self.table.column_names):
            return None
        bounds, starts, _ = self.edges
        labels = []
        for name in _LABELS:
            values = np.full(len(starts), None, object)
            if name in self.table.column_names:
                column = combined(self.table[name])
                coded = pc.dictionary_encode(column.flatten())
                present = np.repeat(column.is_valid().to_numpy(zero_copy_only=False), np.diff(bounds))
                values[present] = np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]
            labels.append(values.tolist())
        return labels


class _Text:
    """Fills in one document and its sentences. A method has the name of the field that it gives."""

    def __init__(self, text: str, rows: _Rows, own: range) -> None:
        self._text, self._rows, self._own = text, rows, own
        self.gave_sentences = False

    def sentences(self, _: int) -> list[Sentence]:
        starts, ends, self.gave_sentences = self._rows["start"], self._rows["end"], True
        return [
            lazy(Sentence, self, row, text=self._text[starts[row] : ends[row]], start=starts[row], end=ends[row])
            for row in self._own
        ]

    def tokens(self, row: int) -> list[Token]:
        bounds = self._rows.edges[0]
        origin = bounds[self._own.start]
        return self.all_tokens[bounds[row] - origin : bounds[row + 1] - origin]

    @cached_property
    def all_tokens(self) -> list[Token]:
        bounds, starts, ends = self._rows.edges
        own, text = slice(bounds[self._own.start], bounds[self._own.stop]), self._text
        keys, labels = _Keys(text, starts[own], ends[own]), self._rows.labels
        tokens = made_at_once(map(object.__new__, repeat(Token, own.stop - own.start)))  # __init__ takes twice as long
        for token, start, end in zip(tokens, starts[own].tolist(), ends[own].tolist(), strict=True):
            token.text, token.start, token.end = text[start:end], start, end
            token.upos = token.xpos = token.lemma = None
            token._keys = keys
        if labels:
            for token, upos, xpos, lemma in zip(tokens, *(values[own] for values in labels), strict=True):
                token.upos, token.xpos, token.lemma = upos, xpos, lemma
        return tokens

    def predicates(self, row: int) -> object:
        return predicates_of(self._rows["predicates"][row])

    def arguments(self, row: int) -> object:
        return arguments_of(self._rows["arguments"][row])

    def extra(self, row: int) -> dict[str, Any]:
        return {name: self._rows[name][row] for name in extra_columns()}


class _Keys:
    """The search keys of a document's tokens, by their starts."""

    def __init__(self, text: str, starts: Array, ends: Array) -> None:
        self._text, self._starts, self._ends = text, starts, ends

    def __getitem__(self, start: int) -> str:
        return self._by_start[start]

    @cached_property
    def _by_start(self) -> dict[int, str]:
        keys = token_keys(from_strings([self._text]), self._starts, self._ends)
        return dict(zip(self._starts.tolist(), keys.to_pylist(), strict=True))
