"""What an export is asked for, and which rows of a shard that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel
from tsheg.segmenter.tokens import with_columns
from tsheg.text.codepoints import from_arrow
from tsheg.text.keys import wide_keys
from tsheg_app.exporting.condition import Condition
from tsheg_app.exporting.splits import IDENTITY, draws_of, lacks_names
from tsheg_pipelines.learn.weights import matches
from tsheg_pipelines.segment.published import document_rows
from tsheg_schemas.storage.shards import open_shard, read_shard


class Shard(NamedTuple):
    """Both tables' files, which keep one order."""

    sentences: Path
    documents: Path

    def columns(self, unit: str) -> list[str]:
        """A sentence has its document's columns too."""
        return columns_in(self.sentences) * (unit == "sentence") + columns_in(self.documents)


def sentence_blocks(shard: Shard, columns: list[str], size: int) -> Iterator[pa.Table]:
    """Each has about `size` bytes of text. With no columns, one has all the rows."""
    with open_shard(shard.sentences) as file:
        text, rows = [leaf.path for leaf in file.schema].index("text"), file.metadata.num_rows
        for group in map(file.metadata.row_group, range(file.num_row_groups if columns else 0)):
            rows = min(rows, size * group.num_rows // group.column(text).total_uncompressed_size + 1)
        columns = [name for name in dict.fromkeys(["index", *columns]) if name in file.schema_arrow.names]
        yield from map(pa.table, file.iter_batches(rows, columns=columns, use_threads=False))


def columns_in(path: Path) -> list[str]:
    with open_shard(path) as file:
        return list(file.schema_arrow.names)


_BLOCK_BYTES = 4_000_000
_SPACE, _NEWLINE = map(ord, " \n")


@dataclass(frozen=True)
class Choice:
    sources: Sequence[str] = ()
    profile: str | None = None
    min_tokens: int = 1
    max_tokens: int | None = None
    with_repeats: bool = False
    dev: float = 0.01
    test: float = 0.01
    unit: str = "sentence"
    where: str | None = None
    translated: bool = False  # only documents that are pairs
    balance: bool = False


class Chosen(NamedTuple):
    rows: Array  # of the unit's table
    keys: Array  # of their texts
    owners: Array  # their rows in `documents`
    tokens: Array  # how many each has
    sentences: Array  # and how many sentences
    documents: pa.Table  # all the shard's, each with its site, profile, date and draw


def chosen(shard: Shard, choice: Choice, condition: Condition | None) -> Chosen:
    named, by_sentence = condition.columns if condition else [], choice.unit == "sentence"
    own = set(columns_in(shard.sentences)) if by_sentence else {"text"}
    needed = {*IDENTITY, "site", "source", "profile", "date", *["translation"] * choice.translated, *set(named) - own}
    documents = read_shard(shard.documents, list(needed))
    if not by_sentence or lacks_names(documents):
        documents = with_columns(documents, read_shard(shard.documents, ["text"]))
    sentences = read_shard(shard.sentences, ["index", "token_count"])
    owners, lengths = document_rows(sentences).to_numpy(), sentences["token_count"].to_numpy()
    sizes = np.ones(len(owners), np.int32)
    if not by_sentence:
        lengths, sizes = (np.bincount(owners, each, len(documents)).astype(np.int32) for each in (lengths, sizes))
        owners = np.arange(len(documents))
    wanted = _wanted(documents, choice)[owners] & (lengths >= choice.min_tokens)
    wanted &= lengths <= (choice.max_tokens or np.inf)
    keys, done = [], 0
    for block in sentence_blocks(shard, ["text", *named], _BLOCK_BYTES) if by_sentence else [documents]:
        here = slice(done, done := done + len(block))
        if condition:
            columns = {name: block[name] if name in own else documents[name].take(owners[here]) for name in named}
            wanted[here] &= condition.holds(columns, len(block))
        keys.append(_keys(*from_arrow(block["text"])))
    rows = np.flatnonzero(wanted)
    described = documents.select(["site", "profile", "date"]).append_column("draw", [draws_of(documents)])
    return Chosen(rows, np.concatenate(keys)[rows], owners[rows], lengths[rows], sizes[rows], described)


def _wanted(documents: pa.Table, choice: Choice) -> Array:
    wanted = np.ones(len(documents), bool)
    if choice.profile:
        wanted &= pc.equal(documents["profile"], choice.profile).to_numpy()
    if choice.sources:
        origins = zip(documents["site"].to_pylist(), documents["source"].to_pylist(), strict=True)
        wanted &= list(starmap(cache(lambda *origin: any(matches(each, *origin) for each in choice.sources)), origins))
    if choice.translated:
        wanted &= documents["translation"].is_valid().to_numpy()
    return wanted


@kernel
def _keys(codes: Array, bounds: Array) -> Array:
    """Texts that differ only in white space are written alike, so they share a key. It overwrites both arrays."""
    count = first = 0
    for text in range(1, len(bounds)):
        for at in range(first, bounds[text]):
            codes[count] = codes[at]
            count += (codes[at] != _SPACE) & (codes[at] != _NEWLINE)
        first, bounds[text] = bounds[text], count
    return wide_keys(codes, bounds)[0]
