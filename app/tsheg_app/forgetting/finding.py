"""From the names of pages to all that must be remembered of them, and their copies in any build or stored work."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg_pipelines.clean.batch import EXCERPT
from tsheg_pipelines.takedown import NAMES, OPENING, REASON, TEXT, Memory, is_broken, parts_of, without_escapes
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import ARROW, PARQUET, column_names, read_shard
from tsheg_schemas.storage.store import Blob, Store, checksum_of
from tsheg_schemas.tables import conform, nulls

_COLUMNS = [*NAMES, "source", "reason", "detail"]
RECORDS = pa.schema(dict.fromkeys([*_COLUMNS, "place"], pa.string()) | dict.fromkeys(["line", "row"], pa.int64()))
_TEXTS = pa.schema({"text": pa.string(), "is_excerpt": pa.bool_()})
_COPIES = ["duplicate", "near_duplicate"]  # their `detail` is the id of the one that was kept
_START = 12  # code points that, with its file and line, tell a record from one that lay there on another day


class Inventory:
    """The tables in an output folder's builds and stored work.

    A file that several builds share is listed once. A damaged build cannot be searched.
    """

    def __init__(self, output: Output) -> None:
        builds = output.builds()
        self.builds = {name: build for name, build in builds.items() if build.is_whole()}
        self.damaged = sorted(builds.keys() - self.builds.keys())
        files = {
            checksum: build.folder / name
            for build in self.builds.values()
            for name, checksum in build.manifest().checksums.items()
        }
        self.documents, self.rejected = (
            [path for path in files.values() if path.parent.name == table] for table in ("documents", "rejected")
        )
        self.blobs = dict(_tables(output.store))
        self.stored = [
            output.store.path(blob)
            for blob, columns in self.blobs.items()
            if {"doc_id", "source", "text"} <= columns and "reason" not in columns and checksum_of(blob) not in files
        ]


def _tables(store: Store) -> Iterator[tuple[Blob, set[str]]]:
    """Work is known by its columns, since any release may have stored it."""
    for blob in store.blobs.names():
        if blob.endswith((PARQUET, ARROW)) and store.holds(blob):
            with suppress(pa.ArrowInvalid):
                yield blob, set(column_names(store.path(blob)))


def records_in(path: Path) -> pa.Table:
    """With the same columns from any table, and no text. Those that were forgotten earlier are left out."""
    rows = read_shard(path, [*_COLUMNS, "line", "text"])
    start = pc.utf8_slice_codeunits(rows["text"].fill_null(""), 0, _START)
    place = pc.binary_join_element_wise(rows["source"], rows["line"].cast(pa.string()), start, "\0")
    table = conform(RECORDS, [nulls(RECORDS, len(rows)), rows], place=place, row=pa.arange(0, len(rows)))
    return table.filter(pc.not_equal(table["reason"].fill_null(""), REASON))


class Found(NamedTuple):
    memory: Memory
    pages: list[dict[str, Any]]  # where each record is, and whether it was `named` or is a copy


def find(names: Memory, inventory: Inventory) -> Found:
    """Only the named pages, and those kept in their place, lend their text. So likeness never runs in chains."""
    records = {path: records_in(path) for path in (*inventory.documents, *inventory.stored)}
    stored = _joined(records[path] for path in inventory.stored)
    rejects = {path: _identified(records_in(path), stored) for path in inventory.rejected}
    dropped = _joined(rows.filter(names.named(rows.select(NAMES))) for rows in rejects.values())
    pages = names | _ids(dropped.filter(pc.field("reason").isin(_COPIES))["detail"])
    lenders = {path: records[path] for path in inventory.documents} | rejects
    lent = [_texts(path, rows.filter(pages.named(rows.select(NAMES)))) for path, rows in lenders.items()]
    texts = pa.concat_tables([_TEXTS.empty_table(), *lent])
    memory = reduce(Memory.__or__, (_scraps(texts["text"], path) for path in rejects), pages | _remembered(texts))

    gone = [rows.filter(memory.among_documents(read_shard(path, [*NAMES, "text"]))) for path, rows in records.items()]
    memory |= _ids(_joined(gone)["doc_id"])
    linked = _joined(rows.filter(memory.named(rows)) for rows in rejects.values())
    alike = [rows.filter(memory.among_rejects(read_shard(path))[rows["row"]]) for path, rows in rejects.items()]
    return Found(memory | _ids(linked["doc_id"]), _listed(_joined([*gone, linked, *alike]), names))


def _joined(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables([RECORDS.empty_table(), *tables])


def _ids(doc_ids: pa.ChunkedArray) -> Memory:
    return Memory.of_names(doc_ids=doc_ids.drop_null().to_pylist())


def _identified(rejects: pa.Table, stored: pa.Table) -> pa.Table:
    """The first release's rejects have no id and no address, but its stored work may."""
    same = stored.take(pc.index_in(rejects["place"], stored["place"]))
    known = {name: pc.coalesce(rejects[name], same[name]) for name in NAMES}
    return pa.table({name: known.get(name, rejects[name]) for name in RECORDS.names})


def _texts(path: Path, records: pa.Table) -> pa.Table:
    """Stored work lends none: it still has its site's footer, in which short pages are all alike."""
    if not len(records):
        return _TEXTS.empty_table()
    rows = read_shard(path, ["text", "whole_text"]).take(records["row"])
    texts = pc.coalesce(*reversed(rows.columns), "")
    is_excerpt = pc.and_(pc.is_valid(records["reason"]), pc.equal(pc.utf8_length(texts), EXCERPT))
    return pa.table([texts, is_excerpt], schema=_TEXTS)


def _remembered(lent: pa.Table) -> Memory:
    texts = lent["text"]
    openings = pc.utf8_slice_codeunits(texts.filter(pc.greater_equal(pc.utf8_length(texts), EXCERPT)), 0, EXCERPT)
    return Memory.of_texts(TEXT, texts.filter(pc.invert(lent["is_excerpt"]))) | Memory.of_texts(OPENING, openings)


def _scraps(pages: pa.ChunkedArray, rejected: Path) -> Memory:
    """A broken line may hold too little of a page to be known by the page's hashes, so it is remembered by its own."""
    rows = read_shard(rejected, ["doc_id", "text"])
    texts = without_escapes(rows["text"].filter(is_broken(rows)))
    return Memory.of_texts(OPENING, texts.filter(parts_of(pages, texts))) if len(texts) else Memory()


def _listed(records: pa.Table, names: Memory) -> list[dict[str, Any]]:
    """Each once, however many builds hold it."""
    records = records.append_column("named", [names.named(records.select(NAMES))])
    rows = records.select(["named", "doc_id", "url", "source", "line"]).to_pylist()
    distinct = {(row["doc_id"], row["url"], *(() if row["url"] else (row["source"], row["line"]))): row for row in rows}
    return sorted(distinct.values(), key=lambda row: (not row["named"], row["source"], row["line"]))
