"""report.html: one file that needs no network. Each part of the corpus counts its own documents for it."""

from collections import Counter
from collections.abc import Iterable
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
from tsheg.layers.arguments import ARGUMENTS
from tsheg.layers.predicates import PREDICATES
from tsheg_app.operating.changes import build_changes, described
from tsheg_app.pages import statistics
from tsheg_app.pages.rendering import embedded_font, render
from tsheg_app.pages.statistics import binned, named_bins, quality_plots, quality_tally
from tsheg_pipelines.engine.hashes import hashes_of
from tsheg_pipelines.engine.runner import Runner, this_process
from tsheg_pipelines.engine.shuffle import Partition, Routed, across_shards
from tsheg_pipelines.read.origin import year_of
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.output import Output
from tsheg_schemas.storage.shards import read_shard
from tsheg_schemas.tables import QUALITY

_TOP = 10
_ROW_BYTES = 200
_COLUMNS = ["doc_id", "site", "source", "date", "syllable_count", *QUALITY]


def about_documents(build: Build, runner: Runner) -> dict[str, Any]:
    names, kept = build.names("documents"), build.manifest().counts.kept
    sizes = [_ROW_BYTES * kept // len(names)] * len(names)
    tallies = across_shards(runner, names, sizes, partial(_tally, build.folder), last=_commonest)
    tops, counts, years, lengths, quality = map(list, zip(*tallies, strict=True))
    top, others = dict(_top(chain(*tops))), sum(counts) - _TOP
    return {
        "sources": top | ({f"{others:,} others": kept - sum(top.values())} if others > 0 else {}),
        "years": dict(sorted(sum(map(Counter, years), Counter[str]()).items())),
        "document_lengths": named_bins(np.sum(lengths, 0), 2),
        "quality": quality_plots(build, quality),
    }


def _counts(values: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    return tuple(pc.value_counts(values).flatten())


def _tally(build: Path, partition: Partition[str]) -> Routed:
    names = partition.shards
    tables = folder_at(build).each(lambda name: read_shard(build / name, _COLUMNS), names)
    rows, years = pa.concat_tables(tables), Counter[str]()
    for date, count in zip(*(each.to_pylist() for each in _counts(rows["date"])), strict=True):
        years[year_of(date) or "undated"] += count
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


def _links(manifest: Manifest, sources: Iterable[str], served: bool) -> dict[str, dict[str, str]]:
    """Where each count leads: to its records in the dashboard, and in the file to their samples."""

    def to(path: str, field: str, names: Iterable[str], form: str = "{}") -> dict[str, str]:
        fields = {name: urlencode({field: form.format(name), "build": manifest.id}) for name in names}
        return {name: path + fields[name] for name in fields} if served else {}

    samples = {reason: f"#rejected-{number}" for number, reason in enumerate(manifest.reasons, 1)}
    return {
        "funnel": to("/documents?", "q", ["After copies"], ""),
        "reasons": to("/rejects?", "reason", manifest.reasons) or samples,
        "removed": to("/documents?", "removed", manifest.removed),
        "sources": to("/find?", "q", (name for name in sources if not name.endswith(" others"))),
        "profiles": to("/documents?", "profile", manifest.profiles),
        "kinds": to("/concordance?with_repeats=on&", "q", manifest.labels(PREDICATES), '[predicate="{}"]'),
        "roles": to("/concordance?with_repeats=on&", "q", manifest.labels(ARGUMENTS), '[role="{}"]'),
    }


def report_values(
    build: Build, manifest: Manifest, output: Output, served: bool, runner: Runner, previous: Build | None = None
) -> dict[str, Any]:
    """`previous` is the build that this one replaces, if that is known to be whole."""
    changes: list[str] = []
    with suppress(DamagedError, InputError, OutputError):  # it may be damaged, pruned or of a later release
        if previous := previous or (output.build(manifest.previous).checked() if manifest.previous else None):
            changes = list(described(build_changes(previous, build, manifest, runner)))
    documents = about_documents(build, runner)
    return {
        "served": served,
        "links": _links(manifest, documents["sources"], served),
        "manifest": manifest,
        "megabytes": sum(each.bytes for each in manifest.inputs) / 1e6,
        "rejects": statistics.sample_rejects(build, runner),
        "sentences": statistics.sample_sentences(build),
        "changes": changes,
        **documents,
        **statistics.about_sentences(build),
    }


def report_page(
    build: Build, manifest: Manifest, output: Output, runner: Runner | None = None, previous: Build | None = None
) -> str:
    values = report_values(build, manifest, output, False, runner or this_process(), previous)
    return render("report", **values, font=embedded_font())
