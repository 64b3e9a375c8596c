"""A build's sentences, a Parquet row group at a time, and the matches that any query finds in them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tsheg.errors import InputError
from tsheg_app.search.scope import Scope
from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import Build
from tsheg_schemas.storage.shards import open_shard, read_shard

# A build's sentences, a Parquet row group at a time. Each column is read when it is first asked for.

Array = NDArray[Any]
Result = TypeVar("Result")

_SMALL = ["doc_id", "index", "start", "duplicate", "token_count"]
_CODED = ["doc_id", *(f"{name}.list.element" for name in ("tokens", "upos", "xpos", "lemmas"))]
_DOCUMENT_COLUMNS = ["doc_id", "site", "source", "url", "title", "date", "profile"]
_THREADS = min(len(os.sched_getaffinity(0)), 8)


class Place(NamedTuple):
    sentences: Path
    documents: Path
    footer: pq.FileMetaData
    group: int


def places_in(build: Build) -> list[Place]:
    return _places(build, tuple(folder_at(build.folder).files().items()))


@lru_cache(maxsize=2)
def _places(build: Build, files: tuple[tuple[str, Entry], ...]) -> list[Place]:
    """They hold until one of the `files` changes, as it does when a page is taken down."""

    def of_shard(sentences: Path, documents: Path) -> list[Place]:
        with open_shard(sentences) as file:
            groups = (group for group in range(file.num_row_groups) if file.metadata.row_group(group).num_rows)
            return [Place(sentences, documents, file.metadata, group) for group in groups]

    with ThreadPoolExecutor(_THREADS) as threads:
        shards = threads.map(of_shard, build.shards("sentences"), build.shards("documents"))
        return [place for places in shards for place in places]


class RowGroup:
    """Tokens are numbered through the whole group, and sentence `i` has those from `bounds[i]` to `bounds[i + 1]`."""

    def __init__(self, place: Place, scope: Scope) -> None:
        self.place, self._scope = place, scope
        self._read: dict[str, pa.Array] = {}
        self._derived: dict[object, Any] = {}

    def column(self, name: str) -> pa.Array:
        if name not in self._read:
            with open_shard(self.place.sentences, metadata=self.place.footer, read_dictionary=_CODED) as file:
                table = file.read_row_group(self.place.group, _SMALL if name in _SMALL else [name], use_threads=False)
            for own, column in zip(table.column_names, table.columns, strict=True):
                self._read[own] = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        return self._read[name]

    def derived(self, derive: Callable[["RowGroup"], Result]) -> Result:
        """Worked out once for this row group."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(Result, self._derived[derive])

    def numbers(self, name: str) -> Array:
        """A column of numbers, or of lists of them, flat."""
        column = self.column(name)
        return view(column.flatten() if pa.types.is_list(column.type) else column)

    @cached_property
    def bounds(self) -> Array:
        return np.append(0, np.cumsum(self.numbers("token_count")))

    def rows_of(self, tokens: Array) -> Array:
        return np.searchsorted(self.bounds, tokens, "right") - 1

    @cached_property
    def owners(self) -> Array:
        """Each sentence's place in `documents`."""
        return view(self.column("doc_id").indices)

    @cached_property
    def documents(self) -> list[dict[str, Any]]:
        rows = read_shard(self.place.documents, _DOCUMENT_COLUMNS)
        return list(rows.take(pc.index_in(self.column("doc_id").dictionary, rows["doc_id"])).to_pylist())

    @cached_property
    def counted(self) -> Array:
        """The sentences that are not left out as repeats."""
        return ~flags(self.column("duplicate")) | self._scope.with_repeats

    @cached_property
    def chosen(self) -> Array:
        """Those of them that are in scope."""
        if not self._scope.is_narrowed:
            return self.counted
        return np.asarray(self.counted & np.array([self._scope.holds(each) for each in self.documents])[self.owners])

    def per_token(self, by_sentence: Array) -> Array:
        return np.repeat(by_sentence, self.numbers("token_count"))


def view(numbers: pa.Array) -> Array:
    """Arrow's own `to_numpy` imports pandas, which takes as long as a search."""
    return np.from_dlpack(numbers)


def flags(booleans: pa.Array) -> Array:
    return view(booleans.cast(pa.uint8())).view(bool)


def scan(places: Iterable[Place], scope: Scope, work: Callable[[RowGroup], Result]) -> Iterator[Result]:
    """In order, and only a little ahead of the caller, so that memory does not grow with the corpus."""
    with ThreadPoolExecutor(_THREADS) as threads:
        ahead: deque[Future[Result]] = deque()
        for place in places:
            ahead.append(threads.submit(work, RowGroup(place, scope)))
            if len(ahead) > 2 * _THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


class QueryError(InputError):
    """`place` counts the characters of `query` before the fault."""

    def __init__(self, cause: str, query: str, place: int) -> None:
        before, after = query[max(place - 30, 0) : place], query[place : place + 30]
        super().__init__(f"query, character {place + 1}: {cause}. Here: {before}▶{after}")
        self.cause, self.query, self.place = cause, query, place


class Spans(NamedTuple):
    """Each has a sentence of the row group, a start and an exclusive end."""

    row: Array
    start: Array
    end: Array

    def take(self, which: Array | slice) -> "Spans":
        return Spans(self.row[which], self.start[which], self.end[which])


class Query(Protocol):
    """It finds spans in the unit that is cheapest for it, and converts only those that are asked for."""

    notes: list[str]  # on how it was understood
    columns: set[str]  # those that it asks about

    def find(self, group: RowGroup) -> Spans:
        """The matches in the chosen sentences, in order."""

    def in_characters(self, group: RowGroup, found: Spans) -> Spans:
        """Counted from the start of the sentence."""

    def in_tokens(self, group: RowGroup, found: Spans) -> Spans:
        """The tokens that they touch."""


@cache
def _table(ranges: tuple[str, ...]) -> Array:
    """For each first byte, and then for each character of the Tibetan block."""
    characters = (chr(code) for code in (*range(0x100), *range(0xF00, 0x1000)))
    return np.array([any(each[0] <= character <= each[-1] for each in ranges) for character in characters])


class Utf8:
    """Positions count bytes. Text `i` runs from `edges[i]` to `edges[i + 1]`."""

    def __init__(self, texts: pa.StringArray) -> None:
        _, offsets, data = texts.buffers()
        self.edges = np.frombuffer(offsets, np.int32, len(texts) + 1)
        self._bytes = np.frombuffer(data, np.uint8, self.edges[-1])

    def find(self, character: str) -> Array:
        """The places where it may be, by its last byte: Tibetan letters share the other two."""
        code = character.encode()
        return np.flatnonzero(self._bytes[len(code) - 1 :] == code[-1])

    def holding(self, places: Array, text: str) -> Array:
        """Which of the places, by number, have that text."""
        code, found = text.encode(), None
        for offset in reversed(range(len(code))):
            fits = np.flatnonzero(self._bytes.take(places + offset, mode="clip") == code[offset])
            places, found = places[fits], fits if found is None else found[fits]
            if not len(found):
                break
        return np.arange(len(places)) if found is None else found

    def within(self, places: Array, ranges: tuple[str, ...]) -> Array:
        """Whether the character there lies in one of the ranges of ASCII or Tibetan: a first and a last character."""
        first, second, third = (self._bytes.take(places + offset, mode="clip") for offset in range(3))
        is_tibetan = (first == 0xE0) & (second >> 2 == 0xBC >> 2)
        return np.asarray(
            _table(ranges).take(np.where(is_tibetan, 0x100 + (second << 6 | third & 0x3F).astype(int), first))
        )

    def skip(self, places: Array, characters: str) -> Array:
        """Each place, moved past any run of those characters."""
        places, moving = places.copy(), np.arange(len(places))
        while len(
            moving := moving[self.within(places[moving], tuple(characters)) & (places[moving] < len(self._bytes))]
        ):
            places[moving] += np.where(self._bytes[places[moving]] < 0x80, 1, 3)
        return places

    @cached_property
    def _leads(self) -> tuple[Array, Array]:
        """A bit for each byte that starts a character, in words of 64, and how many stand before each word."""
        bits = np.packbits(self._bytes.view(np.int8) >= -0x40, bitorder="little")
        words = np.append(bits, np.zeros(8 - len(bits) % 8, np.uint8)).view("<u8")
        return words, np.append(0, np.cumsum(np.bitwise_count(words), dtype=np.int64))

    def characters_before(self, places: Array) -> Array:
        words, before = self._leads
        below = (np.uint64(1) << (places & 63).astype(np.uint64)) - np.uint64(1)
        return np.asarray(before[places >> 6] + np.bitwise_count(words[places >> 6] & below))
