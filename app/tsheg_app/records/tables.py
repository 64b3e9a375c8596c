"""Questions about a build's tables, through DuckDB. What a user typed is only ever a bound parameter."""

import glob
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from tsheg_app.search.queries import normalized
from tsheg_app.search.scope import period_of
from tsheg_pipelines.read.origin import bare_url
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import absolute, folder_at
from tsheg_schemas.tables import DOCUMENTS, REJECTED

Row = dict[str, Any]
ORIGIN = "doc_id, source, line, source_id, site, url, title"
_COLUMNS = {"documents": DOCUMENTS.names, "rejected": REJECTED.names}
_NAMES = "[lower(each) for each in [source_id, source, title, site, url, try(url_decode(url))]]"
_FITTING_NAMES = f"[each for each in {_NAMES} if contains(each, $name) or contains(each, $typed)]"
_IS_NAMED = f"(starts_with(doc_id, $name) and length($name) >= 8) or len({_FITTING_NAMES}) > 0"
# A record that could not be read has its address, if anywhere, in its text or its cause.
_IS_CITED = "doc_id is null and regexp_matches($name, '[./]') and contains(lower(detail || ' ' || text), $name)"
CLOSEST_FIRST = (
    f"list_min([[length(split_part(each, '?', 1)), length(each)] for each in {_FITTING_NAMES}]), source, line"
)


class Where(NamedTuple):
    sql: str = "true"
    parameters: dict[str, object] = {}  # noqa: RUF012

    def __and__(self, other: "Where") -> "Where":
        return Where(f"({self.sql}) and ({other.sql})", self.parameters | other.parameters)

    def __or__(self, other: "Where") -> "Where":
        return Where(f"({self.sql}) or ({other.sql})", self.parameters | other.parameters)


def where(sql: str, **parameters: object) -> Where:
    """It holds for every row if one of the parameters was left empty."""
    return Where() if any(value in ("", None) for value in parameters.values()) else Where(sql, parameters)


def plain_name(typed: str) -> str:
    return bare_url(normalized(typed)).lower() or typed


def as_given(typed: str, manifest: Manifest) -> str:
    """A path from the root or from here, spelt as the build was given it. Any other text stays as it is."""
    if not (path := typed.removeprefix("file://")).startswith(("/", "./", "../", "~/")):
        return typed
    files = [*(each.path for each in manifest.inputs), *manifest.skipped_files]
    relative = [f"{file.removeprefix('./').replace('../', '')}/" for file in files if not file.startswith("/")]
    parts = posixpath.normpath(path).split("/")
    for tail in ("/".join(parts[first:]) + "/" for first in range(len(parts))):
        if any(file.startswith(tail) or tail.startswith(file) for file in relative):
            return tail.rstrip("/")
    return "/".join(part for part in parts if part not in ("..", "~")) or typed


def _files(shards: Sequence[Path]) -> list[str]:
    return [glob.escape(str(absolute(shard))) for shard in shards]


class Tables:
    def __init__(self, build: Build, connection: duckdb.DuckDBPyConnection) -> None:
        self.build, self._connection = build, connection

    def rows(self, sql: str, table: str, shards: Sequence[Path] = (), **parameters: object) -> list[Row]:
        """In `sql`, `shards` is the table. A column that an earlier release did not write is null."""
        files = _files(shards or self.build.shards(table))
        source = "read_parquet($files, hive_partitioning = false)"
        described = self._connection.execute(f"describe from {source}", {"files": files}).fetchall()
        absent = set(_COLUMNS.get(table, ())) - {name for name, *_ in described}
        added = ", ".join(["parse_filename(filename) as shard", *(f"null as {name}" for name in absent)])
        sql = sql.replace("from shards", f"from (select *, {added} from {source})")
        result = self._connection.execute(sql, {"files": files} | parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def page(
        self, table: str, columns: str, chosen: Where, start: int, count: int, order: str = ""
    ) -> tuple[int, list[Row]]:
        """How many rows are chosen, and some of them."""
        source, ordered = f"from shards where {chosen.sql}", f"order by {order}" if order else ""
        sql = f"select {columns} {source} {ordered} limit $count offset $start"
        rows = self.rows(sql, table, (), **chosen.parameters, start=start, count=count)
        if len(rows) < count and (rows or not start):
            return start + len(rows), rows
        return self.rows(f"select count(*) as total {source}", table, (), **chosen.parameters)[0]["total"], rows

    def named(self, table: str, typed: str) -> Where:
        """The records with that in their address, title, id, site or file."""
        typed = as_given(typed, self.build.manifest())
        sql = _IS_NAMED if table == "documents" else f"{_IS_NAMED} or ({_IS_CITED})"
        return where(sql, name=plain_name(typed), typed=typed.lower())

    def quoting(self, table: str, typed: str) -> Where:
        text = "text" if table == "documents" else "coalesce(whole_text, text)"
        return where(f"contains({text}, $text)", text=normalized(typed) or typed)

    def of_year(self, year: str) -> Where:
        if not year:
            return Where()
        dates = [
            row["date"] for row in self.rows("select distinct coalesce(date, '') as date from shards", "documents")
        ]
        fitting = [date for date in dates if period_of(date, "year") == year]
        return Where("coalesce(date, '') in (select unnest($dates::varchar[]))", {"dates": fitting})

    def absent_from(self, other: Build) -> Where:
        sql = "doc_id not in (select doc_id from read_parquet($others, hive_partitioning = false))"
        return Where(sql, {"others": _files(other.shards("documents"))})

    def by_id(self, ids: Sequence[str], columns: str = ORIGIN) -> dict[str, Row]:
        """Each document, with the name of its shard."""
        chosen = "from shards where list_contains($ids, doc_id)"
        names = {row["shard"] for row in self.rows(f"select shard {chosen}", "documents", ids=ids)} if ids else ()
        shards = [shard for shard in self.build.shards("documents") if shard.name in names]
        rows = self.rows(f"select {columns}, shard {chosen}", "documents", shards, ids=ids) if shards else []
        return {row["doc_id"]: row for row in rows}

    def sentences(self, document: Row, start: int, end: int) -> list[Row]:
        sql = "select * from shards where doc_id = $id and index >= $start and index < $end order by index"
        shards = [self.build.file(f"sentences/{document['shard']}")]
        return self.rows(sql, "sentences", shards, id=document["doc_id"], start=start, end=end)


@contextmanager
def opened(build: Build, *others: Build) -> Iterator[Tables]:
    """The connection can read these builds and nothing else, and it downloads no extension."""
    with duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    ) as connection:
        if filesystem := folder_at(build.folder).filesystem:
            connection.register_filesystem(filesystem)
        folders = [f"{absolute(each.folder)}/" for each in (build, *others)]
        connection.execute("set temp_directory = ''")
        connection.execute("set allowed_directories = $folders", {"folders": [*folders, *map(glob.escape, folders)]})
        connection.execute("set enable_external_access = false")
        yield Tables(build, connection)
