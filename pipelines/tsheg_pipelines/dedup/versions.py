"""Versions of one page: near copies that share a URL or an id. The later is kept, so that a correction gets in."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import combined
from tsheg_pipelines.dedup.components import components
from tsheg_pipelines.dedup.survivors import first_alike
from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.read.origin import bare_url, iso_date

PAGE_KEYS = ["url_key", "id_key"]
# A page keeps its date of publication when it is corrected. These fields of its metadata say when that may have been.
_REVISED = r'(?i)"(?:updated(?:_?at)?|(?:date|last)?[_-]?modified|lastmod|captured|warc-date)": ?(?P<date>"[^"]*|\d+)'


def versions_of(documents: pa.Table) -> pa.Table:
    """Each document's `time`, and hashes of its URL and its id. Any may be null."""
    revised = pc.utf8_ltrim(pc.struct_field(pc.extract_regex(documents["metadata"], _REVISED), "date"), '"')
    urls = pa.array([url and bare_url(url) for url in documents["url"].to_pylist()], pa.string())
    time = pc.max_element_wise(_times_of(documents["date"]), _times_of(revised))
    return pa.table({"time": time, "url_key": _keys_of(urls), "id_key": _keys_of(combined(documents["source_id"]))})


def _times_of(dates: pa.ChunkedArray) -> pa.Array:
    distinct = combined(dates).dictionary_encode()
    return pa.array(map(_time_of, distinct.dictionary.to_pylist()), pa.timestamp("s")).take(distinct.indices)


def _time_of(date: str) -> datetime | None:
    """None unless at least the day is sure."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(date)
        return (time.astimezone(UTC) if time.tzinfo else time).replace(tzinfo=None, microsecond=0)
    with suppress(ValueError):
        return datetime.fromisoformat(iso_date(date) or "")
    return None


def _keys_of(names: pa.Array) -> pa.Array:
    filled = names.fill_null("")
    return pa.array(hashes_of(filled), mask=np.asarray(pc.equal(filled, "")))


def later_versions_first(ranked: pa.Table) -> Array:
    """A new order for the rows, in which the dated versions of one page in a group trade places, the latest first."""
    order, dated = np.arange(len(ranked)), np.flatnonzero(ranked["time"].is_valid())
    rows, places = ranked.take(dated), np.arange(len(dated))
    firsts = []
    for name in PAGE_KEYS:
        pairs = first_alike(rows["group"]) * len(rows) + first_alike(rows[name].fill_null(0))
        firsts.append(np.where(rows[name].is_valid(), first_alike(pa.chunked_array([pairs])), places))
    pages = components(len(rows), np.tile(places, len(firsts)), np.concatenate(firsts))
    order[dated[np.argsort(pages, kind="stable")]] = dated[
        np.lexsort([-rows["time"].cast(pa.int64()).to_numpy(), pages])
    ]
    return order
