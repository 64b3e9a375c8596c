"""The Python objects for an annotated table. Each is made when it is first read, so unread ones cost nothing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.document import Document, Sentence, Token, lazy
from tsheg.layers import SHAPES
from tsheg.objects import substrings, untracked
from tsheg.shapes import Shape, TokenValues
from tsheg.text.codepoints import combined, from_strings
from tsheg.text.search_keys import token_keys

# An annotation is a field of `Token` or of `Sentence` if that has one of its name, and otherwise an entry of `extra`.
_COLUMNS_BY_ATTRIBUTE = {shape.attribute: shape.column for shape in SHAPES if isinstance(shape, TokenValues)}
_OF_TOKENS = [_COLUMNS_BY_ATTRIBUTE[field] for field in Token.__slots__ if field in _COLUMNS_BY_ATTRIBUTE]
_OF_SENTENCES = {shape.column: shape for shape in SHAPES if shape.column in Sentence.__slots__}
_EXTRA = [shape for shape in SHAPES if shape.column not in (*_OF_TOKENS, *_OF_SENTENCES)]


def _objects_of(shape: Shape, items: list[Any] | None) -> list[Any] | None:
    if isinstance(shape, TokenValues):
        return items
    return None if items is None and not shape.empty_when_skipped else list(map(shape.object_of, items or ()))


def sentence_of(text: str, row: Mapping[str, Any], origin: int = 0) -> Sentence:
    """A row of a sentence table. `text` is its document's, from the offset `origin`."""
    values = (row.get(name) or repeat(None) for name in _OF_TOKENS)
    columns = zip(row["token_starts"], row["token_ends"], *values, strict=False)
    tokens = [Token(text[start - origin : end - origin], start, end, *labels) for start, end, *labels in columns]
    start, end = tokens[0].start, tokens[-1].end
    fields: dict[str, Any] = {name: _objects_of(shape, row.get(name)) for name, shape in _OF_SENTENCES.items()}
    extra = {shape.column: _objects_of(shape, row.get(shape.column)) for shape in _EXTRA}
    return Sentence(text[start - origin : end - origin], start, end, tokens, **fields, extra=extra)


def documents_of(
    texts: Sequence[str], languages: Sequence[str], profiles: Sequence[str], sentences: pa.Table
) -> Iterator[Document]:
    """`sentences` has the rows of all the texts, in order."""
    columns = _Columns(sentences)
    bounds = np.searchsorted(sentences["document"].to_numpy(), np.arange(len(texts) + 1)).tolist()
    for text, language, profile, first, limit in zip(texts, languages, profiles, bounds, bounds[1:], strict=False):
        source = _Text(text, columns, range(first, limit))
        yield lazy(Document, source, 0, text=text, language=language, profile=profile)


class _Columns:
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
        if set(_OF_TOKENS).isdisjoint(self.table.column_names):
            return None
        bounds, starts, _ = self.edges
        labels = []
        for name in _OF_TOKENS:
            values = np.full(len(starts), None, object)
            if name in self.table.column_names:
                column = combined(self.table[name])
                coded = pc.dictionary_encode(column.flatten())
                present = np.repeat(column.is_valid().to_numpy(zero_copy_only=False), np.diff(bounds))
                values[present] = np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]
            labels.append(values.tolist())
        return labels


class _Text:
    """Fills in one document and its sentences."""

    def __init__(self, text: str, columns: _Columns, rows: range) -> None:
        self._text, self._columns, self._rows = text, columns, rows
        self.gave_sentences = False

    def field(self, name: str, row: int) -> object:
        if name == "sentences":
            return self._sentences()
        if name == "tokens":
            return self._tokens(row)
        if name == "extra":
            return {shape.column: _objects_of(shape, self._columns[shape.column][row]) for shape in _EXTRA}
        return _objects_of(_OF_SENTENCES[name], self._columns[name][row])

    def _sentences(self) -> list[Sentence]:
        starts, ends, self.gave_sentences = self._columns["start"], self._columns["end"], True
        return [
            lazy(Sentence, self, row, text=self._text[starts[row] : ends[row]], start=starts[row], end=ends[row])
            for row in self._rows
        ]

    def _tokens(self, row: int) -> list[Token]:
        bounds = self._columns.edges[0]
        origin = bounds[self._rows.start]
        return self.all_tokens[bounds[row] - origin : bounds[row + 1] - origin]

    @cached_property
    def all_tokens(self) -> list[Token]:
        bounds, starts, ends = self._columns.edges
        span = slice(bounds[self._rows.start], bounds[self._rows.stop])
        starts, ends, labels = starts[span], ends[span], self._columns.labels
        tokens, keys = untracked(Token, len(starts)), _Keys(self._text, starts, ends)
        texts = substrings(self._text, starts, ends)
        for token, text, start, end in zip(tokens, texts, starts.tolist(), ends.tolist(), strict=True):
            token.text, token.start, token.end = text, start, end
            token.upos = token.xpos = token.lemma = None
            token._keys = keys
        if labels:
            for token, upos, xpos, lemma in zip(tokens, *(values[span] for values in labels), strict=True):
                token.upos, token.xpos, token.lemma = upos, xpos, lemma
        return tokens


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
