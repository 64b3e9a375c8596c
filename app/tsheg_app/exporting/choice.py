"""What an export is asked for, and which rows of a shard that is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel
from tsheg.errors import SettingsError
from tsheg.segmenter.tokens import with_columns
from tsheg.text.codepoints import from_arrow
from tsheg.text.keys import wide_keys
from tsheg_app.exporting.splits import IDENTITY, draws_of, lacks_names
from tsheg_pipelines.learn.weights import matches
from tsheg_pipelines.segment.published import document_rows
from tsheg_schemas.storage.shards import open_shard, read_shard

JUDGED_BYTES = 4_000_000  # of text, at a time
_SPACE, _NEWLINE = map(ord, " \n")
_SANDBOX: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "lock_configuration": True,
}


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


class Condition:
    """`--where`: one SQL condition on a row's own columns. It is handed Arrow tables, and can reach nothing else."""

    def __init__(self, text: str, columns: Sequence[str]) -> None:
        self._text, self._all = re.sub(r"(?i)^\s*where\s", "", text), list(dict.fromkeys(columns))
        self._database = duckdb.connect(config=_SANDBOX)
        (query, nodes), (plain, _) = self._parsed(self._text), self._parsed("true")
        # A shard is judged at a time, so a subquery could not see the whole build anyway.
        if query != plain or any(_reaches_out(node) for node in nodes):
            raise self._error("it must be one condition on a row's own columns")
        named = {name.lower() for node in nodes for name in node.get("column_names", ())}
        self.columns = [name for name in self._all if name in named]

    def holds(self, columns: dict[str, pa.ChunkedArray], rows: int) -> Array:
        """Whether it is true of each row. Null is not true."""
        self._database.register("unit", pa.table(columns | {"_row": np.arange(rows)}))
        try:
            found = self._database.execute(f"select _row from unit where {self._text}").fetchnumpy()["_row"]
        except duckdb.Error as error:
            raise self._error(str(error).splitlines()[0].partition("Error: ")[2]) from error
        return np.isin(np.arange(rows), found)

    def _parsed(self, condition: str) -> tuple[Any, list[dict[str, Any]]]:
        """A query's tree without its condition, and every node of the whole tree."""
        nodes: list[dict[str, Any]] = []

        def noted(node: dict[str, Any]) -> dict[str, Any]:
            nodes.append(node)
            return {name: value for name, value in node.items() if name != "where_clause"}

        ((tree,),) = self._database.execute("select json_serialize_sql(?)", [f"select 1 where {condition}"]).fetchall()
        if (query := json.loads(tree, object_hook=noted))["error"]:
            raise self._error(query["error_message"].splitlines()[0])
        return query, nodes

    def _error(self, cause: str) -> SettingsError:
        cause = cause.replace(" in FROM clause!", "").rstrip(".!")
        return SettingsError(f"--where: {cause}. The columns are: {', '.join(self._all)}.")


def _reaches_out(node: dict[str, Any]) -> bool:
    return node.get("class") in ("SUBQUERY", "STAR") or node.get("function_name", "").lower() == "current_setting"


class ShardFiles(NamedTuple):
    """Both tables' files, which keep one order."""

    sentences: Path
    documents: Path

    def columns(self, unit: str) -> list[str]:
        """A sentence has its document's columns too."""
        return columns_in(self.sentences) * (unit == "sentence") + columns_in(self.documents)


def sentence_blocks(shard: ShardFiles, columns: list[str], size: int) -> Iterator[pa.Table]:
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


class Chosen(NamedTuple):
    rows: Array  # of the unit's table
    keys: Array  # of their texts
    owners: Array  # their rows in `documents`
    tokens: Array  # how many each has
    sentences: Array  # and how many sentences
    documents: pa.Table  # all the shard's, each with its site, profile, date and draw


def chosen(shard: ShardFiles, choice: Choice, condition: Condition | None) -> Chosen:
    named, by_sentence = condition.columns if condition else [], choice.unit == "sentence"
    of_unit = set(columns_in(shard.sentences)) if by_sentence else {"text"}
    needed = {
        *IDENTITY,
        "site",
        "source",
        "profile",
        "date",
        *["translation"] * choice.translated,
        *set(named) - of_unit,
    }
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
    for block in sentence_blocks(shard, ["text", *named], JUDGED_BYTES) if by_sentence else [documents]:
        here = slice(done, done := done + len(block))
        if condition:
            columns = {name: block[name] if name in of_unit else documents[name].take(owners[here]) for name in named}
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
