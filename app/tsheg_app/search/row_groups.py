"""A build's sentences, a Parquet row group at a time, and the matches that any query finds in them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tsheg.errors import InputError
from tsheg.layers import TOKEN_VALUES
from tsheg_app.search.scope import FILTERED_COLUMNS, Document, Scope
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.folder import Entry
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import open_shard, read_shard

Array = NDArray[Any]
Result = TypeVar("Result")

_SMALL = ["doc_id", "index", "start", "duplicate", "token_count"]
_CODED = {name: [f"{name}.list.element"] for name in ("tokens", *(shape.column for shape in TOKEN_VALUES))}
_THREADS = min(len(os.sched_getaffinity(0)), 8)


class Place(NamedTuple):
    sentences: Path
    documents: Path
    footer: pq.FileMetaData
    groups: tuple[int, ...]  # one row group, or all of the shard's


def places_in(build: Build) -> list[Place]:
    return _places(build, tuple(folder_at(build.folder).files().items()))


@lru_cache(maxsize=2)
def _places(build: Build, files: tuple[tuple[str, Entry], ...]) -> list[Place]:
    """They hold until one of the `files` changes, as it does when a page is taken down."""
    with ThreadPoolExecutor(_THREADS) as threads:
        shards = threads.map(places_of, build.shards("sentences"), build.shards("documents"))
        return [place for places in shards for place in places]


def places_of(sentences: Path, documents: Path) -> list[Place]:
    with open_shard(sentences) as file:
        groups = (group for group in range(file.num_row_groups) if file.metadata.row_group(group).num_rows)
        return [Place(sentences, documents, file.metadata, (group,)) for group in groups]


def whole_shards(places: Iterable[Place]) -> list[Place]:
    """A row group may end in the middle of a document, and a shard never does."""
    shards = (list(same) for _, same in groupby(places, lambda place: place.sentences))
    return [same[0]._replace(groups=tuple(group for place in same for group in place.groups)) for same in shards]


class RowGroup:
    """Tokens are numbered through the whole group, and sentence `i` has those from `bounds[i]` to `bounds[i + 1]`.

    Each column is read when it is first asked for.
    """

    def __init__(self, place: Place, scope: Scope) -> None:
        self.place, self._scope = place, scope
        self._read: dict[str, pa.Array] = {}
        self._derived: dict[object, Any] = {}

    def column(self, name: str) -> pa.Array:
        if name not in self._read:
            names, coded = (_SMALL, ["doc_id"]) if name in _SMALL else ([name], _CODED.get(name))
            with open_shard(self.place.sentences, metadata=self.place.footer, read_dictionary=coded) as file:
                # Arrow cannot read lists of coded strings from several row groups at once.
                table = pa.concat_tables(file.read_row_group(at, names, use_threads=False) for at in self.place.groups)
            for each, column in zip(table.column_names, table.columns, strict=True):
                self._read[each] = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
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

    def of_documents(self, columns: list[str]) -> pa.Table:
        """In the order that `owners` counts them. `columns` include `doc_id`."""
        rows = read_shard(self.place.documents, columns)
        return rows.take(pc.index_in(self.column("doc_id").dictionary, rows["doc_id"]))

    @cached_property
    def documents(self) -> list[Document]:
        return list(self.of_documents(FILTERED_COLUMNS).to_pylist())

    def per_sentence(self, test: Callable[[Document], bool]) -> Array:
        return np.asarray(np.array([test(each) for each in self.documents])[self.owners])

    @cached_property
    def counted(self) -> Array:
        """The sentences that are not left out as repeats."""
        return ~flags(self.column("duplicate")) | self._scope.with_repeats

    @cached_property
    def in_scope(self) -> Array:
        return self.per_sentence(self._scope.holds) if self._scope.is_narrowed else np.ones(len(self.owners), bool)

    @cached_property
    def chosen(self) -> Array:
        return np.asarray(self.counted & self.in_scope)

    @cached_property
    def lifts(self) -> Array:
        """Added to the offsets of each sentence, they put the offsets of all documents on one rising scale."""
        return np.asarray(np.cumsum(np.diff(self.owners, prepend=-1) != 0) << 32)

    @cached_property
    def _token_ends(self) -> Array:
        return np.asarray(self.per_token(self.lifts) + self.numbers("token_ends"))

    def tokens_at(self, rows: Array, offsets: Array) -> Array:
        """The token that holds each offset in the document of that sentence, or else the next."""
        return np.searchsorted(self._token_ends, self.lifts[rows] + offsets, "right")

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


class Ranges(NamedTuple):
    """Each has the sentence of the row group that it starts in, a start and an exclusive end."""

    row: Array
    start: Array
    end: Array

    def take(self, which: Array | slice) -> "Ranges":
        return Ranges(self.row[which], self.start[which], self.end[which])


class Query(Protocol):
    """It finds spans in the unit that is cheapest for it, and converts only those that are asked for."""

    notes: list[str]  # on how it was understood
    crosses_sentences: bool

    def find(self, group: RowGroup) -> Ranges:
        """The matches in the chosen sentences, in order."""

    def in_characters(self, group: RowGroup, found: Ranges) -> Ranges:
        """As offsets in their documents."""

    def in_tokens(self, group: RowGroup, found: Ranges) -> Ranges:
        """The tokens that they touch."""

    def plain_forms(self, total: int) -> list[str]:
        """Plain queries that may find what this one, with its `total` of matches, did not."""
