"""What happened to a page, and why, in a reader's words: it was kept, merged, rejected, skipped or taken down."""

from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from tsheg.errors import DamagedError, SettingsError
from tsheg_app.records.tables import Row, Tables, opened, plain_name
from tsheg_pipelines.read.origin import bare_url
from tsheg_pipelines.takedown.memory import Memory, stored_memory
from tsheg_schemas.storage.output import Build, Output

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
    "font_damage": "Garbled by a legacy font",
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
}


def meaning(reason: str) -> str:
    """A user's own filter gives its own reasons."""
    return MEANINGS.get(reason) or reason.replace("_", " ").capitalize()


_EARLIER_BUILDS = 10
_ORIGIN = ("doc_id", "source", "line", "source_id", "url", "title")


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


def _files(build: Build, typed: str) -> list[Fate]:
    manifest, names = build.manifest(), (plain_name(typed), typed.lower())
    files = dict.fromkeys(manifest.skipped_files, "Not a kind of file that tsheg reads")
    files |= {each.path: "The file has no records" for each in manifest.inputs if not each.records}
    named = (path for path in files if any(name in path.lower() for name in names))
    return [Fate("skipped", files[path], manifest.id, path) for path in named]


def _forgotten(output: Output, build: Build, typed: str) -> Fates | None:
    """Only hashes of such pages are kept, so only a whole address, site or id finds one."""
    names = pa.table({"url": [typed], "site": [bare_url(typed).partition("/")[0]], "doc_id": [typed]})
    if not Memory(stored_memory(output)).named(names)[0]:
        return None
    return Fates({"forgotten": 1}, [Fate("forgotten", "It was taken down with tsheg forget", build.folder.name, typed)])


def _gone(output: Output, build: Build, typed: str, most: int) -> Fates:
    for name in [name for name in reversed(output.ids()) if name < build.folder.name][:_EARLIER_BUILDS]:
        with suppress(DamagedError), opened(output.build(name)) as tables:
            if rows := tables.named("documents", typed, most):
                why = f"It is not in this build's input, or has changed. The last build to have it was {name}"
                fates = [_fate("gone", why, tables.build, row, kept_as=row["doc_id"]) for row in rows]
                return Fates({"gone": rows[0]["total"]}, fates)
    return Fates({}, [])


def fates(output: Output, build: Build, typed: str, most: int) -> Fates:
    """`typed` is all or part of an address, a title, an id, a site or a file's name. At most `most` of each kind."""
    if not (typed := typed.strip().encode(errors="replace").decode()):
        raise SettingsError("give an address, a title, an id, a site or a file's name.")
    with opened(build) as tables:
        kept, rejected = (tables.named(table, typed, most) for table in ("documents", "rejected"))
        found = [
            _fate("kept", "{syllable_count:,} syllables, {profile}".format_map(row), build, row, kept_as=row["doc_id"])
            for row in kept
        ]
        found += _not_kept(tables, rejected) + (files := _files(build, typed))[:most]
    totals = {name: rows[0]["total"] for name, rows in {"kept": kept, "not kept": rejected}.items() if rows}
    totals |= {"skipped": len(files)} if files else {}
    exact = plain_name(typed)
    found.sort(
        key=lambda each: exact not in (plain_name(name or "") for name in (each.url, each.source_id, each.title))
    )
    return Fates(totals, found) if found else _forgotten(output, build, typed) or _gone(output, build, typed, most)
