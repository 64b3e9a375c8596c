"""The pages that were taken down, as hashes, and keeping them out of a build before any of their text is stored."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tsheg.compiled import Array, kernel
from tsheg.errors import DamagedError
from tsheg.text.codepoints import combined, from_arrow
from tsheg_pipelines.clean.documents import Cleaned
from tsheg_pipelines.read.json_records import unescaped
from tsheg_pipelines.read.origin import bare_url, domains_of
from tsheg_schemas.stage import Request, Resource
from tsheg_schemas.storage.output import FORGOTTEN_PAGES, Output
from tsheg_schemas.storage.shards import key_of
from tsheg_schemas.tables import REJECTED

REASON = "forgotten"
URL, SITE, DOC_ID, TEXT, OPENING = "url", "site", "doc_id", "text", "opening"  # a reject holds only a text's opening
NAMES = ["doc_id", "url", "site", "source_id"]  # the columns by which a record is named
SCHEMA = pa.schema({"kind": pa.string(), "key": pa.string(), "runs": pa.int64(), "sample": pa.list_(pa.uint32())})
_URL = re.compile(r"https?://([\w.-]+)[^\s\"'<>]*", re.IGNORECASE)

# These hashes are stored for good, so they never change, and owe nothing to the rules that deduplication follows.
_RUN, _SAMPLE = 5, 128  # words in a run; hashes kept of a page
_SHARE = 0.75  # of a page's runs, which a copy has
_FRAME = 200  # words that another site may put around a page
_MOST_PAGES = 64  # that one hash stands for; it keeps the time linear among templates
_PRIME, _MULTIPLIER = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)


def stored_memory(output: Output) -> pa.Table | None:
    if (content := output.folder.read(FORGOTTEN_PAGES)) is None:
        return None
    try:
        return pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read().cast(SCHEMA)
    except (OSError, ValueError) as error:
        raise DamagedError(
            f"{output.root / FORGOTTEN_PAGES}: is damaged, so forgotten pages could come back. "
            "Restore it, or delete it and run each tsheg forget again."
        ) from error


def _hashed(name: str) -> str:
    return key_of([name.encode(errors="backslashreplace")])


class Memory:
    def __init__(self, rows: pa.Table | None = None) -> None:
        self.rows = SCHEMA.empty_table() if rows is None else rows

    def save(self, output: Output) -> None:
        pq.write_table(self.rows, sink := pa.BufferOutputStream(), write_page_checksum=True)
        output.folder.write(FORGOTTEN_PAGES, memoryview(sink.getvalue()))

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
    def _texts(self) -> "Likeness":
        return Likeness(self._of(TEXT))

    @cached_property
    def _excerpts(self) -> "Likeness":
        return Likeness(self._of(TEXT, OPENING))

    def _of(self, *kinds: str) -> pa.Table:
        return self.rows.filter(pc.is_in(self.rows["kind"], pa.array(kinds)))

    def named(self, rows: pa.Table) -> Array:
        """Which records have a forgotten id, address or site, or were dropped as copies of one that has."""
        urls, sites, ids = (self._keys[kind] for kind in (URL, SITE, DOC_ID))
        tests: dict[str, Callable[[str], bool]] = {
            **dict.fromkeys(["doc_id", "detail"], ids.__contains__),
            "url": lambda url: bool(urls) and _hashed(bare_url(url)) in urls,
            "source_id": lambda name: "/" in name and tests["url"](name),  # many crawls use the address as the id
            "site": lambda site: bool(sites) and not sites.isdisjoint(map(_hashed, domains_of(site))),
        }
        found = np.zeros(len(rows), bool)
        for column in tests.keys() & set(rows.column_names):
            found |= np.array([bool(value and tests[column](value)) for value in rows[column].to_pylist()], bool)
        return found

    def among_documents(self, rows: pa.Table) -> Array:
        return np.asarray(self.named(rows) | self._texts.copies(rows["text"]))

    def among_rejects(self, rows: pa.Table) -> Array:
        found = self.named(rows) | self._named_in_text(rows) | self._excerpts.copies(without_escapes(rows["text"]))
        if "whole_text" in rows.column_names:
            found |= self._excerpts.copies(rows["whole_text"].fill_null(""))
        return np.asarray(found)

    def _named_in_text(self, rejects: pa.Table) -> Array:
        """A line that was too broken to have fields may still spell a forgotten address."""
        broken = np.flatnonzero(is_broken(rejects))
        texts = zip(broken, without_escapes(rejects["text"].take(broken)).to_pylist(), strict=True)
        urls = [(row, url) for row, text in texts for url in _URL.finditer(text)]
        named = self.named(pa.Table.from_pylist([{"url": url[0], "site": url[1]} for _, url in urls]))
        return np.isin(np.arange(len(rejects)), [row for row, _ in compress(urls, named)])


def is_broken(rejects: pa.Table) -> Array:
    """Which never became a record. The first release gave no reject an id, so any of its rejects may be such."""
    return rejects["doc_id"].is_null().to_numpy() if "doc_id" in rejects.column_names else np.ones(len(rejects), bool)


def without_escapes(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A line of JSON that could not be parsed still has its escapes."""
    return pa.chunked_array([list(map(unescaped, texts.fill_null("").to_pylist()))], pa.string())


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


def sketches(texts: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Each text's number of `runs`, and a `sample`: their smallest hashes."""
    hashes, bounds = _run_hashes(*from_arrow(texts))
    samples = [np.unique(of_text)[:_SAMPLE] for of_text in np.split(hashes, bounds[1:])[:-1]]
    return pa.table({"runs": np.diff(bounds), "sample": pa.array(samples, pa.list_(pa.uint32()))})


def parts_of(pages: pa.ChunkedArray, texts: pa.ChunkedArray) -> Array:
    """Whether most of each text's Tibetan is found in the pages."""
    (known, _), (hashes, bounds) = (
        _run_hashes(*from_arrow(pc.replace_substring_regex(each, "[^ༀ-࿿]+", " "))) for each in (pages, texts)
    )
    found = np.concatenate([[0], np.cumsum(np.isin(hashes, known))])
    return np.asarray(2 * np.diff(found[bounds]) > np.diff(bounds))


class Likeness:
    """Knows a page's copies by a few hashes of its runs of words."""

    def __init__(self, pages: pa.Table) -> None:
        """`pages` come from `sketches`."""
        samples, runs = combined(pages["sample"]), pages["runs"].to_numpy()
        hashes, owners = samples.flatten().to_numpy(), pc.list_parent_indices(samples).to_numpy()
        order = np.argsort(hashes, kind="stable")
        order = order[np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order]) < _MOST_PAGES]
        self._hashes, self._pages = hashes[order], owners[order]
        # A page that has little left is much like those that have its other hashes.
        left = np.maximum(np.bincount(self._pages, minlength=len(pages)), pc.list_value_length(samples).to_numpy() / 4)
        # A far longer text that holds a page is another work, and no copy.
        self._needed, self._longest = _SHARE * left, 1.25 * runs + np.minimum(3 * runs, _FRAME)
        self._maybe = np.zeros(1 << 22, bool)
        self._maybe[self._hashes % len(self._maybe)] = True

    def copies(self, texts: pa.Array | pa.ChunkedArray) -> Array:
        """Whether each text is a copy of one of the pages."""
        found = np.zeros(len(texts), bool)
        if not len(self._hashes) or not len(texts):
            return found
        hashes, bounds = _run_hashes(*from_arrow(texts))
        places = np.flatnonzero(self._maybe[hashes & (len(self._maybe) - 1)])
        distinct = np.unique((np.searchsorted(bounds, places, "right") - 1) << 32 | hashes[places])
        candidates = distinct.astype(np.uint32)
        first = np.searchsorted(self._hashes, candidates)
        counts = np.searchsorted(self._hashes, candidates, "right") - first
        entries = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        pairs, shared = np.unique(np.repeat(distinct >> 32, counts) << 32 | self._pages[entries], return_counts=True)
        rows, pages = pairs >> 32, pairs & 0xFFFFFFFF
        found[rows[(shared >= self._needed[pages]) & (np.diff(bounds)[rows] <= self._longest[pages])]] = True
        return found


@kernel
def _in_word(code: int) -> bool:
    """Letters and digits of any script, near enough."""
    if 0x0F00 <= code <= 0x0FFF:
        return 0x0F40 <= code <= 0x0FBC or 0x0F20 <= code <= 0x0F29
    return 0x30 <= code <= 0x39 or 0x61 <= code | 0x20 <= 0x7A or (code >= 0xC0 and not 0x2000 <= code <= 0x303F)


@kernel
def _run_hashes(codes: Array, edges: Array) -> tuple[Array, Array]:
    """Text `i` has hashes `bounds[i]` to `bounds[i + 1]`. One of fewer words than a run has one, for them all."""
    hashes, bounds = np.empty(len(codes) // 2 + len(edges), np.uint32), np.zeros(len(edges), np.int64)
    recent, count = np.zeros(_RUN, np.uint64), 0
    for text in range(len(edges) - 1):
        recent[:], word, words = 0, np.uint64(0), 0
        for at in range(edges[text], edges[text + 1] + 1):
            if at < edges[text + 1] and _in_word(codes[at]):
                word = (word + np.uint64(codes[at])) * _PRIME
            elif word:
                key = np.uint64(0)
                for place in range(_RUN):
                    recent[place] = recent[place + 1] if place + 1 < _RUN else word
                    key = (key ^ key >> np.uint64(29) ^ recent[place]) * _MULTIPLIER
                word, words = np.uint64(0), words + 1
                count += words == 1 or words > _RUN
                hashes[count - 1] = key >> np.uint64(32)
        bounds[text + 1] = count
    return hashes[:count], bounds
