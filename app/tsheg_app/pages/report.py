"""report.html: one file that needs no network. Each part of the corpus counts its own documents for it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import DamagedError, InputError, OutputError
from tsheg.layers import LABELLED, SPANS
from tsheg.shapes import Links, Spans
from tsheg_app.operating.changes import build_changes, some_of
from tsheg_app.pages import statistics
from tsheg_app.pages.rendering import embedded_font, render
from tsheg_app.pages.statistics import Bar, binned, length_bars, quality_plots, quality_tally
from tsheg_app.records.fates import COPIES, meaning
from tsheg_app.search.attributes import span_tokens, words
from tsheg_app.search.counting import spellings, summed
from tsheg_app.search.narrowing import Narrowing
from tsheg_app.search.queries import exactly
from tsheg_app.search.row_groups import RowGroup, places_of
from tsheg_app.search.scope import Scope, period_of
from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.engine.runner import Runner, this_process
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards, grouped
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.tables import QUALITY

_TOP = 10
_ROW_BYTES, _TEXT_BYTES = 200, 20
_NO_TEXTS = pa.schema({"label": pa.string(), "text": pa.string(), "count": pa.int64()}).empty_table()
_COLUMNS = ["doc_id", "site", "source", "date", "syllable_count", *QUALITY]


def about_documents(build: Build, runner: Runner) -> dict[str, Any]:
    names, kept = build.names("documents"), build.manifest().counts.kept
    sizes = [_ROW_BYTES * kept // len(names)] * len(names)
    tallies = across_shards(runner, names, sizes, partial(_tally, build.folder), last=_commonest)
    tops, counts, years, lengths, quality = map(list, zip(*tallies, strict=True))
    top, others = _top(chain(*tops)), sum(counts) - _TOP
    rest = [Bar(f"{others:,} others", kept - sum(count for _, count in top))] if others > 0 else []
    return {
        "sources": [*_bars(dict(top), "site"), *rest],
        "years": _bars(dict(sorted(sum(map(Counter, years), Counter[str]()).items())), "year"),
        "document_lengths": length_bars(np.sum(lengths, 0), 2, "syllable_count"),
        "quality": quality_plots(build, quality),
    }


def _counts(values: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    return tuple(pc.value_counts(values).flatten())


def _tally(build: Path, partition: Partition[str]) -> Routed:
    names = partition.shards
    tables = folder_at(build).each(lambda name: read_shard(build / name, _COLUMNS), names)
    rows, years = pa.concat_tables(tables), Counter[str]()
    for date, count in zip(*(each.to_pylist() for each in _counts(rows["date"])), strict=True):
        years[period_of(date, "year")] += count
    sources, counts = _counts(pc.coalesce(rows["site"], rows["source"]))
    partition.keep("tallies", (years, binned(rows["syllable_count"].to_numpy(), 2), quality_tally(names, tables)))
    return partition.by_key(pa.table({"key": hashes_of(sources), "source": sources, "count": counts}))


def _commonest(partition: Partition[str], rows: pa.Table) -> tuple[Any, ...]:
    """The commonest of the sources that came here, how many came, and the tallies of this partition's shards."""
    _keys, firsts, numbers = np.unique(rows["key"], return_index=True, return_inverse=True)
    counts = np.bincount(numbers, rows["count"]).astype(int).tolist()
    top = _top(zip(rows["source"].take(firsts).to_pylist(), counts, strict=True))
    return top, len(firsts), *partition.kept("tallies")


def _top(counts: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    return sorted(counts, key=lambda each: (-each[1], each[0]))[:_TOP]


def _bars(counts: Mapping[str, int], field: str, is_explained: bool = False) -> list[Bar]:
    return [Bar(meaning(name) if is_explained else name, count, {field: name}) for name, count in counts.items()]


def _label_bars(manifest: Manifest, shape: Spans | Links) -> list[Bar]:
    """A token may be the target of several links, and then has a line for each."""
    bars = []
    for label, count in manifest.labels(shape).items():
        only = Narrowing("with", shape.attribute, label) if shape.token_indexes else None
        bars.append(Bar(label, count, {"q": exactly(shape.attribute, label), "only": only, "with_repeats": "on"}))
    return bars


def _span_texts(build: Path, column: str, label: str, name: str) -> pa.Table:
    def tally(group: RowGroup) -> pa.Table:
        spans, labels = span_tokens(group, column), group.column(column).flatten().field(label)
        rows = {"label": labels, "text": spellings(group.derived(words), spans), "count": np.ones(len(labels), int)}
        return pa.table(rows).filter(group.chosen[spans.row])

    places = places_of(build / name, build / name.replace("sentences", "documents", 1))
    table = summed(chain([_NO_TEXTS], (tally(RowGroup(place, Scope())) for place in places)), keys=2)
    return table.append_column("key", [hashes_of(table["text"])])


def _commonest_texts(rows: pa.Table) -> pa.Table:
    """The first few of each label."""
    table = summed([rows.select(_NO_TEXTS.column_names)], keys=2).sort_by(
        [("count", "descending"), ("text", "ascending")]
    )
    tops = (table.filter(pc.field("label") == label)[:_TOP] for label in table["label"].unique())
    return pa.concat_tables([_NO_TEXTS, *tops])


def _text_bars(build: Build, manifest: Manifest, shape: Spans, runner: Runner) -> dict[str, list[Bar]]:
    """As in a search, repeated sentences are left out."""
    names, labels = build.names("sentences"), manifest.labels(shape)
    sizes = [_TEXT_BYTES * sum(labels.values()) // len(names)] * len(names)
    tops = grouped(
        runner, names, sizes, partial(_span_texts, build.folder, shape.column, shape.label), _commonest_texts
    )
    bars: dict[str, list[Bar]] = {label: [] for label in labels}
    for row in _commonest_texts(pa.concat_tables(tops)).to_pylist():
        fields = {"q": exactly(shape.attribute, row["label"]), "only": Narrowing("spelt", "word", row["text"])}
        bars[row["label"]].append(Bar(row["text"], row["count"], fields))
    return bars


def _in_words(changes: Mapping[str, Any]) -> Iterator[str]:
    for kind, paths in changes["inputs"].items():
        if names := [" to ".join(path) if kind == "renamed" else path for path in paths]:
            yield f"{len(names):,} input {'file was' if len(names) == 1 else 'files were'} {kind}: {some_of(names)}."
    for name, (old, new) in changes["settings"].items():
        yield f"{name} was {old}, and is now {new}."
    for name, (old, new) in changes["numbers"].items():
        group, _, counted = name.partition(".")
        if group == "reasons":
            yield f"Records rejected as “{meaning(counted)}” went from {old:,} to {new:,}."
        elif name in ("totals.sentences", "totals.tokens"):
            yield f"{counted.capitalize()} went from {old:,} to {new:,}."


def _changes(
    build: Build, manifest: Manifest, output: Output, runner: Runner, previous: Build | None
) -> dict[str, Any] | None:
    with suppress(DamagedError, InputError, OutputError):  # it may be damaged, pruned or of a later release
        if previous := previous or (output.build(manifest.previous).checked() if manifest.previous else None):
            changes = build_changes(previous, build, manifest, runner)
            return changes | {"sentences": list(_in_words(changes))}
    return None


def report_values(
    build: Build, manifest: Manifest, output: Output, served: bool, runner: Runner, previous: Build | None = None
) -> dict[str, Any]:
    """`previous` is the build that this one replaces, if that is known to be whole."""

    def leading_to(path: str, fields: Mapping[str, object] | None) -> str | None:
        """Only the dashboard has the pages that counts lead to."""
        if not served or fields is None:
            return None
        given = {name: str(value) for name, value in {"build": manifest.id, **fields}.items() if value is not None}
        return f"{path}?{urlencode(given)}"

    counts, copies = manifest.counts, sum(manifest.reasons.get(reason, 0) for reason in COPIES)
    counted = (shape for shape in SPANS if shape.counts_texts and manifest.labels(shape))
    return {
        "served": served,
        "leading_to": leading_to,
        "manifest": manifest,
        "megabytes": sum(each.bytes for each in manifest.inputs) / 1e6,
        "changes": _changes(build, manifest, output, runner, previous),
        "funnel": [
            Bar("Records read", counts.read),
            Bar("After filters", counts.kept + copies),
            Bar("After copies", counts.kept, {}),
        ],
        "reasons": _bars(manifest.reasons, "reason", is_explained=True),
        "removed": _bars(manifest.removed, "removed", is_explained=True),
        "cut_kinds": [
            (meaning(kind), share, leading_to("/documents", {"removed": kind}))
            for kind, share in manifest.cut_shares.items()
        ],
        "cut_sites": [
            (site, syllables.cut / syllables.read, leading_to("/documents", {"site": site}))
            for site, syllables in list(manifest.cut_by_site.items())[:_TOP]
        ],
        "profile_bars": _bars(manifest.profiles, "profile"),
        "labels": {shape: _label_bars(manifest, shape) for shape in LABELLED if manifest.labels(shape)},
        "texts": {shape: _text_bars(build, manifest, shape, runner) for shape in counted},
        "rejects": statistics.sample_rejects(build, runner),
        "sentences": statistics.sample_sentences(build),
        **about_documents(build, runner),
        **statistics.about_sentences(build),
    }


def report_page(
    build: Build, manifest: Manifest, output: Output, runner: Runner | None = None, previous: Build | None = None
) -> str:
    values = report_values(build, manifest, output, False, runner or this_process(), previous)
    return render("report", **values, font=embedded_font())
