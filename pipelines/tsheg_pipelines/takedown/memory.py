"""The pages that were taken down, as hashes, and keeping them out of a build before any of their text is stored."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tsheg.compiled import Array
from tsheg.errors import DamagedError
from tsheg_pipelines.clean.documents import Cleaned
from tsheg_pipelines.read.origin import bare_url, domains_of
from tsheg_pipelines.takedown.likeness import Likeness, sketches
from tsheg_schemas.stage import Request, Resource
from tsheg_schemas.storage.output import FORGOTTEN_PAGES, Output
from tsheg_schemas.storage.shards import key_of
from tsheg_schemas.tables import REJECTED

FILE = FORGOTTEN_PAGES
REASON = "forgotten"
URL, SITE, DOC_ID, TEXT, OPENING = "url", "site", "doc_id", "text", "opening"  # a reject holds only a text's opening
NAMES = ["doc_id", "url", "site", "source_id"]  # the columns by which a record is named
SCHEMA = pa.schema({"kind": pa.string(), "key": pa.string(), "runs": pa.int64(), "sample": pa.list_(pa.uint32())})
_URL = re.compile(r"https?://([\w.-]+)[^\s\"'<>]*", re.IGNORECASE)
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])')


def stored_memory(output: Output) -> pa.Table | None:
    if (content := output.folder.read(FILE)) is None:
        return None
    try:
        return pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read().cast(SCHEMA)
    except (OSError, ValueError) as error:
        raise DamagedError(
            f"{output.root / FILE}: is damaged, so forgotten pages could come back. "
            "Restore it, or delete it and run each tsheg forget again."
        ) from error


def _hashed(name: str) -> str:
    return key_of([name.encode(errors="backslashreplace")])


class Memory:
    def __init__(self, rows: pa.Table | None = None) -> None:
        self.rows = SCHEMA.empty_table() if rows is None else rows

    def save(self, output: Output) -> None:
        pq.write_table(self.rows, sink := pa.BufferOutputStream(), write_page_checksum=True)
        output.folder.write(FILE, memoryview(sink.getvalue()))

    def __or__(self, other: "Memory") -> "Memory":
        rows = pa.concat_tables([self.rows, other.rows])
        names = pc.binary_join_element_wise(rows["kind"], rows["key"], " ").to_numpy()
        return Memory(rows.take(np.unique(names, return_index=True)[1]))

    @classmethod
    def of_names(cls, urls: Iterable[str] = (), sites: Iterable[str] = (), doc_ids: Iterable[str] = ()) -> "Memory":
        rows = [{"kind": URL, "key": _hashed(bare_url(url))} for url in urls]
        rows += [{"kind": SITE, "key": _hashed(domains_of(site)[0])} for site in sites]
        rows += [{"kind": DOC_ID, "key": doc_id} for doc_id in doc_ids]
        return cls(pa.Table.from_pylist(rows, SCHEMA))

    @classmethod
    def of_texts(cls, kind: str, texts: pa.ChunkedArray) -> "Memory":
        rows = (found := sketches(texts)).filter(pc.greater(found["runs"], 0))
        keys = [_hashed(repr(row)) for row in rows.to_pylist()]
        return cls(pa.table([[kind] * len(rows), keys, rows["runs"], rows["sample"]], schema=SCHEMA))

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        return {kind: set(self._of(kind)["key"].to_pylist()) for kind in (URL, SITE, DOC_ID)}

    @cached_property
    def _texts(self) -> Likeness:
        return Likeness(self._of(TEXT))

    @cached_property
    def _excerpts(self) -> Likeness:
        return Likeness(self._of(TEXT, OPENING))

    def _of(self, *kinds: str) -> pa.Table:
        return self.rows.filter(pc.is_in(self.rows["kind"], pa.array(kinds)))

    def named(self, rows: pa.Table) -> Array:
        """Which records have a forgotten id, address or site, or were dropped as copies of one that has."""
        urls, sites, ids = (self._keys[kind] for kind in (URL, SITE, DOC_ID))
        tests: dict[str, Callable[[str], bool]] = {
            **dict.fromkeys(["doc_id", "detail"], ids.__contains__),
            "url": lambda url: bool(urls) and _hashed(bare_url(url)) in urls,
            "source_id": lambda own: "/" in own and tests["url"](own),  # many crawls use the address as the id
            "site": lambda site: bool(sites) and not sites.isdisjoint(map(_hashed, domains_of(site))),
        }
        found = np.zeros(len(rows), bool)
        for column in tests.keys() & set(rows.column_names):
            found |= np.array([bool(value and tests[column](value)) for value in rows[column].to_pylist()], bool)
        return found

    def among_documents(self, rows: pa.Table) -> Array:
        return np.asarray(self.named(rows) | self._texts.copies(rows["text"]))

    def among_rejects(self, rows: pa.Table) -> Array:
        found = self.named(rows) | self._named_in_text(rows) | self._excerpts.copies(unescaped(rows["text"]))
        if "whole_text" in rows.column_names:
            found |= self._excerpts.copies(rows["whole_text"].fill_null(""))
        return np.asarray(found)

    def _named_in_text(self, rejects: pa.Table) -> Array:
        """A line that was too broken to have fields may still spell a forgotten address."""
        broken = np.flatnonzero(is_broken(rejects))
        texts = zip(broken, unescaped(rejects["text"].take(broken)).to_pylist(), strict=True)
        urls = [(row, url) for row, text in texts for url in _URL.finditer(text)]
        named = self.named(pa.Table.from_pylist([{"url": url[0], "site": url[1]} for _, url in urls]))
        return np.isin(np.arange(len(rejects)), [row for row, _ in compress(urls, named)])


def is_broken(rejects: pa.Table) -> Array:
    """Which never became a record. The first release gave no reject an id, so any of its rejects may be such."""
    return rejects["doc_id"].is_null().to_numpy() if "doc_id" in rejects.column_names else np.ones(len(rejects), bool)


def unescaped(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A line of JSON that could not be parsed still has its escapes."""
    plain = [_ESCAPE.sub(_escaped_character, text) for text in texts.fill_null("").to_pylist()]
    return pa.chunked_array([plain], pa.string())


def _escaped_character(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()


def blank_rejects(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """All that is told of a forgotten record is where it lies in the input. Even its id may be its address."""
    blank = {"reason": REASON, "detail": "it was taken down with tsheg forget", "text": ""}
    return pa.Table.from_pylist([place | blank for place in rows.select(["source", "line"]).to_pylist()], schema)


def with_blanks(rejected: pa.Table, gone: Array) -> pa.Table:
    return pa.concat_tables([rejected.filter(~gone), blank_rejects(rejected.filter(gone), rejected.schema)])


def _load(request: Request) -> pa.Table | None:
    return stored_memory(request.output)


FORGOTTEN = Resource("forgotten", _load)


def screened(
    records: pa.Table, broken: pa.Table, clean: Callable[[pa.Table], Cleaned], forgotten: pa.Table | None
) -> Cleaned:
    """What `clean` gives, with `broken` among its rejects. Addresses are compared raw, and texts once clean."""
    if forgotten is None:
        cleaned = clean(records)
        return cleaned._replace(rejected=pa.concat_tables([broken, cleaned.rejected]))
    memory = Memory(forgotten)
    named = memory.named(records)
    documents, tails, rejected = clean(records.filter(~named))
    copies, rejected = memory.among_documents(documents), pa.concat_tables([broken, rejected])
    blanks = (blank_rejects(rows, REJECTED) for rows in (records.filter(named), documents.filter(copies)))
    rejected = pa.concat_tables([with_blanks(rejected, memory.among_rejects(rejected)), *blanks])
    return Cleaned(documents.filter(~copies), tails.filter(~copies), rejected)
