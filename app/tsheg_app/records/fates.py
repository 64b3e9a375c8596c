"""What happened to a page, and why, in a reader's words: it was kept, merged, rejected, skipped or taken down."""

import sys
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from tsheg.errors import DamagedError, SettingsError
from tsheg_app.records.tables import CLOSEST_FIRST, ORIGIN, Row, Tables, Where, as_given, opened, plain_name
from tsheg_pipelines.read.formats import is_hidden
from tsheg_pipelines.read.origin import bare_url
from tsheg_pipelines.takedown import Memory, stored_memory
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import Output

COPIES = ("duplicate", "near_duplicate")  # their `detail` is the id of the document that was kept

MEANINGS = {
    "invalid_json": "Not a JSON object",
    "invalid_csv": "A row with more cells than the header",
    "no_text": "It has no text",
    "http_error": "The site answered with an error",
    "truncated": "Its archive is cut off or damaged here",
    "unreadable": "Its file is damaged or cannot be opened",
    "scanned": "A scan, with no text layer",
    "encrypted": "It has a password or DRM",
    "old_format": "An old Word file",
    "bad_encoding": "Too much of it could not be decoded",
    "too_large": "Too large to read",
    "too_deep": "Nested too deep to read",
    "compression_bomb": "Its file unpacks to far too much",
    "empty": "Nothing was left after cleaning",
    "not_tibetan": "Too little of it is Tibetan",
    "font_damage": "Garbled by a font",
    "dzongkha": "Dzongkha, not Tibetan",
    "duplicate": "A copy of a kept text",
    "near_duplicate": "A near copy of a kept text",
    "excluded": "It overlaps a test set",
    "forgotten": "Taken down",
    "blocked_site": "Its site is blocked",
    "few_syllables": "Too short",
    "unknown_words": "Too few of its words are known",
    "sanskrit": "Too much Sanskrit",
    "unfinished": "Too few whole sentences",
    "repeated_lines": "Too many repeated lines",
    "not_fluent": "It does not read like running text",
    "furniture": "Date, view-count and share lines",
    "marker": "Folio and line markers",
    "email": "E-mail addresses",
    "phone": "Phone numbers",
    "repeat": "Copies of its own body",
    "footer": "A byline or the site's footer",
    "boilerplate": "Menus, running heads and the like",
    "hidden": "Text that its author hid or deleted",
}


def meaning(reason: str) -> str:
    """A user's own filter gives its own reasons."""
    return MEANINGS.get(reason) or reason.replace("_", " ").capitalize()


_EARLIER_BUILDS = 10
_ORIGIN = ("doc_id", "source", "line", "source_id", "url", "title")
_COLUMNS = {"documents": f"{ORIGIN}, profile, syllable_count", "rejected": f"{ORIGIN}, reason, detail, similarity"}
NOT_FOUND = "No record or file of this build has that in its name or its text, and no recent build had it."


class Fate(NamedTuple):
    fate: str  # kept, merged, rejected, skipped, forgotten or gone
    explanation: str
    build: str
    source: str
    line: int | None = None
    doc_id: str | None = None
    source_id: str | None = None
    url: str | None = None
    title: str | None = None
    reason: str | None = None
    kept_as: str | None = None  # the `doc_id` of the document that has its text


class Fates(NamedTuple):
    totals: dict[str, int]  # of records kept and not kept, and of files
    first: list[Fate]
    is_exact: bool = False  # whether what was typed is the whole of one's name


def _fate(fate: str, explanation: str, build: Build, row: Row, **more: Any) -> Fate:
    return Fate(fate, explanation, build.folder.name, **{name: row[name] for name in _ORIGIN} | more)


def _not_kept(tables: Tables, rows: list[Row]) -> list[Fate]:
    twins = tables.by_id([row["detail"] for row in rows if row["reason"] in COPIES])

    def fate(row: Row) -> Fate:
        why = meaning(row["reason"]) + (f", {row['similarity']:.0%} alike" if row["similarity"] else "")
        if not (twin := twins.get(row["detail"])):
            return _fate("rejected", f"{why}: {row['detail']}", tables.build, row, reason=row["reason"])
        why += f": {twin['url'] or twin['source_id'] or twin['source']}"
        return _fate("merged", why, tables.build, row, reason=row["reason"], kept_as=twin["doc_id"])

    return list(map(fate, rows))


def _is_called(name: str, row: Row) -> bool:
    names = [*(row.get(column) for column in ("url", "source_id", "title", "site")), row["source"]]
    return name in (plain_name(each) for each in [*names, row["source"].rpartition("/")[2]] if each)


def _records(tables: Tables, chosen: dict[str, Where], most: int, name: str = "") -> Fates:
    """`chosen` has a condition for each table. With a `name`, the records that have just that name come first."""
    (kept_total, kept), (rejected_total, rejected) = (
        tables.page(table, columns, chosen[table], 0, most, CLOSEST_FIRST if name else "")
        for table, columns in _COLUMNS.items()
    )
    found = [
        _fate(
            "kept", "{syllable_count:,} syllables, {profile}".format_map(row), tables.build, row, kept_as=row["doc_id"]
        )
        for row in kept
    ]
    found += _not_kept(tables, rejected)
    exact = [_is_called(name, row) for row in (*kept, *rejected)]
    first = [fate for _, fate in sorted(zip(exact, found, strict=True), key=lambda each: not each[0])]
    return Fates(dict(+Counter({"kept": kept_total, "not kept": rejected_total})), first, any(exact))


def _named(tables: Tables, typed: str, most: int) -> Fates:
    manifest = tables.build.manifest()
    name = plain_name(typed := as_given(typed, manifest))
    records = _records(tables, {table: tables.named(table, typed) for table in _COLUMNS}, most, name)
    causes = dict.fromkeys(manifest.skipped_files, "Not a kind of file that tsheg reads")
    causes |= {each.path: "The file has no records" for each in manifest.inputs if not each.records}
    paths = [path for path in causes if name in path.lower() or typed.lower() in path.lower()]
    return Fates(
        records.totals | ({"skipped": len(paths)} if paths else {}),
        records.first + [Fate("skipped", causes[path], manifest.id, path) for path in paths[:most]],
        records.is_exact or any(_is_called(name, {"source": path}) for path in paths),
    )


def _forgotten(output: Output, build: Build, typed: str) -> Fates | None:
    """Only hashes of such pages are kept, so only a whole address, site or id finds one."""
    names = pa.table({"url": [typed], "site": [bare_url(typed).partition("/")[0]], "doc_id": [typed]})
    if not Memory(stored_memory(output)).named(names)[0]:
        return None
    return Fates({"forgotten": 1}, [Fate("forgotten", "It was taken down with tsheg forget", build.folder.name, typed)])


def _earlier(output: Output, now: Tables, typed: str, most: int, only_exact: bool) -> Fates | None:
    """What became of the records that had this name in the last build that had any."""
    ids = [now.build.folder.name, *(each for each in reversed(output.ids()) if each < now.build.folder.name)]
    for next_id, last_id in pairwise(ids[: _EARLIER_BUILDS + 1]):
        with suppress(DamagedError), opened(last := output.build(last_id)) as tables:
            name, rows = plain_name(as_given(typed, last.manifest())), list[Row]()
            for table, columns in _COLUMNS.items():
                rows += tables.page(table, columns, tables.named(table, typed), 0, sys.maxsize // 2)[1]
            if rows := [row for row in rows if not only_exact or _is_called(name, row)]:
                return _moved_or_gone(now, last, next_id, rows, most)
    return None


def _moved_or_gone(now: Tables, last: Build, next_id: str, rows: list[Row], most: int) -> Fates:
    """A record is known again by its `doc_id`, or if it was too broken to have one, by the content of its file."""
    from tsheg_app.operating.changes import input_changes  # it loads Numba

    renamed = dict(input_changes(last.manifest().inputs, now.build.manifest().inputs)["renamed"])
    files = {renamed[row["source"]] for row in rows if not row["doc_id"] and row["source"] in renamed}
    same = Where(
        "doc_id in (select unnest($ids::varchar[])) or (doc_id is null and list_contains($sources::varchar[], source))",
        {"ids": [row["doc_id"] for row in rows], "sources": list(files)},
    )
    moved = _records(now, dict.fromkeys(_COLUMNS, same), len(rows))
    here = {each.doc_id or each.source for each in moved.first}
    gone = [row for row in rows if (row["doc_id"] or renamed.get(row["source"])) not in here]
    day = f"{next_id[:4]}-{next_id[4:6]}-{next_id[6:8]}"
    why = (
        f"It left the input, or changed, by build {next_id} of {day}. The last build to have it was {last.folder.name}"
    )
    found = [_fate("gone", why, last, row, kept_as=None if "reason" in row else row["doc_id"]) for row in gone[:most]]
    found += [each._replace(explanation=f"It has a new name. {each.explanation}") for each in moved.first[:most]]
    return Fates(({"gone": len(gone)} if gone else {}) | moved.totals, found)


def _hidden(build: Build, typed: str) -> Fates | None:
    """Such a file is passed over unseen, so only its name can tell."""
    if not any(is_hidden(part) for part in typed.split("/") if part.strip(".")):
        return None
    why = "Hidden files and folders are not read. Rename it, or give the file itself as an input"
    return Fates({"skipped": 1}, [Fate("skipped", why, build.folder.name, typed)])


def fates(output: Output, build: Build, typed: str, most: int) -> Fates:
    """`typed` is all or part of a record's or a file's name, or else a phrase. At most `most` of each kind are given.

    A page that had just that name is the one meant, though it has gone and other names hold its name.
    """
    if not (typed := typed.strip().encode(errors="replace").decode()):
        raise SettingsError("give an address, a title, an id, a site, a file's name or a phrase.")
    with opened(build) as tables:
        if (named := _named(tables, typed, most)).is_exact:
            return named
        if past := _forgotten(output, build, typed) or _earlier(output, tables, typed, most, bool(named.first)):
            return past
        if named.first:
            return named
        return _hidden(build, typed) or _records(
            tables, {table: tables.quoting(table, typed) for table in _COLUMNS}, most
        )
