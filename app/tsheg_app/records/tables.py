"""Questions about a build's tables, through DuckDB. What a user typed is only ever a bound parameter."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from tsheg_app.search.queries import normalized
from tsheg_pipelines.read.origin import bare_url
from tsheg_schemas.storage.locations import absolute, folder_at
from tsheg_schemas.storage.output import Build

Row = dict[str, Any]
_COLUMNS = {"rejected": "doc_id site url title similarity whole_text".split()}
_NAMES = "[lower(each) for each in [source_id, source, title, site, url, try(url_decode(url))]]"
_IS_NAMED = f"""(starts_with(doc_id, $name) and length($name) >= 8
    or len([each for each in {_NAMES} if contains(each, $name) or contains(each, $typed)]) > 0)"""
# A record that could not be read has its address, if anywhere, in its text or its cause.
_IS_CITED = "(doc_id is null and regexp_matches($name, '[./]') and contains(lower(detail || ' ' || text), $name))"
_EXACT_FIRST = f"len([each for each in {_NAMES} if ends_with(rtrim(each, '/'), $name)]) = 0, source, line"
_MENTIONS = f"($typed = '' or {_IS_NAMED} or contains(text, $text))"
_SUMMARY = "doc_id, source, line, source_id, site, url, title, profile, syllable_count"


def plain_name(typed: str) -> str:
    return bare_url(normalized(typed)).lower() or typed


def _names(typed: str) -> dict[str, str]:
    return {"name": plain_name(typed), "typed": typed.lower()}


class Tables:
    def __init__(self, build: Build, connection: duckdb.DuckDBPyConnection) -> None:
        self.build, self._connection = build, connection

    def rows(self, sql: str, table: str, shards: Sequence[Path] = (), **parameters: object) -> list[Row]:
        """In `sql`, `shards` is the table. A column that an earlier release did not write is null."""
        files = [glob.escape(str(absolute(shard))) for shard in shards or self.build.shards(table)]
        source = "read_parquet($files, hive_partitioning = false)"
        present = {
            name for name, *_ in self._connection.execute(f"describe from {source}", {"files": files}).fetchall()
        }
        absent = "".join(f", null::varchar as {name}" for name in _COLUMNS.get(table, ()) if name not in present)
        sql = sql.replace("from shards", f"from (select *, parse_filename(filename) as shard{absent} from {source})")
        result = self._connection.execute(sql, {"files": files} | parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def documents(self, query: str, profile: str, removed: str, start: int, count: int) -> list[Row]:
        sql = f"""select {_SUMMARY}, left(text, 200) as text from shards where $profile in ('', profile)
            and ($removed = '' or list_contains([each.kind for each in removed], $removed)) and {_MENTIONS}
            limit $count offset $start"""
        filters = {"profile": profile, "removed": removed, "text": normalized(query)}
        return self.rows(sql, "documents", (), **_names(query), **filters, start=start, count=count)

    def rejects(self, query: str, reason: str, start: int, count: int) -> list[Row]:
        sql = f"select * from shards where $reason in ('', reason) and ({_MENTIONS} or {_IS_CITED})"
        sql += " limit $count offset $start"
        filters = {"reason": reason, "text": normalized(query)}
        return self.rows(sql, "rejected", (), **_names(query), **filters, start=start, count=count)

    def named(self, table: str, typed: str, count: int) -> list[Row]:
        """The records with that in their address, title, id, site or file. `total` counts them all."""
        columns, condition = _SUMMARY, _IS_NAMED
        if table == "rejected":
            columns, condition = "* exclude (text, whole_text)", f"{_IS_NAMED} or {_IS_CITED}"
        sql = f"select {columns}, count(*) over () as total from shards where {condition} order by {_EXACT_FIRST}"
        return self.rows(f"{sql} limit $count", table, (), **_names(typed), count=count)

    def by_id(self, ids: Sequence[str], columns: str = _SUMMARY) -> dict[str, Row]:
        """Each document, with the name of its shard."""
        chosen = "from shards where list_contains($ids, doc_id)"
        names = {row["shard"] for row in self.rows(f"select shard {chosen}", "documents", ids=ids)} if ids else ()
        shards = [shard for shard in self.build.shards("documents") if shard.name in names]
        rows = self.rows(f"select {columns}, shard {chosen}", "documents", shards, ids=ids) if shards else []
        return {row["doc_id"]: row for row in rows}

    def sentences(self, document: Row, start: int, count: int) -> list[Row]:
        sql = "select * from shards where doc_id = $id and index >= $start and index < $end order by index"
        shards = [self.build.file(f"sentences/{document['shard']}")]
        return self.rows(sql, "sentences", shards, id=document["doc_id"], start=start, end=start + count)


@contextmanager
def opened(build: Build) -> Iterator[Tables]:
    """The connection can read this build and nothing else, and it downloads no extension."""
    with duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    ) as connection:
        if filesystem := folder_at(build.folder).filesystem:
            connection.register_filesystem(filesystem)
        folder = f"{absolute(build.folder)}/"
        connection.execute("set temp_directory = ''")
        connection.execute("set allowed_directories = $folders", {"folders": [folder, glob.escape(folder)]})
        connection.execute("set enable_external_access = false")
        yield Tables(build, connection)
