"""The figures of a report that come from samples, and what each score means and how it is spread."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.document import Sentence
from tsheg.layers import LABELLED, SHAPES
from tsheg.rows import sentence_of
from tsheg.text.codepoints import combined
from tsheg_pipelines.clean.quality import LIMITS
from tsheg_pipelines.engine.runner import Runner
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.shards import open_shard, read_shard
from tsheg_schemas.tables import QUALITY

_SAMPLED_SHARDS, _SAMPLED_ROWS = 12, 4096
_SAMPLE_REJECTS, _SAMPLE_SENTENCES = 3, 6
_BINS, _SAMPLES, _EXCERPT = 20, 2, 200
_EDGES = [at / _BINS for at in range(1, _BINS)]
_ENDS = {"Lowest": "ascending", "Highest": "descending"}

Sample = dict[str, Any]
Tally = dict[str, Any]


class Score(NamedTuple):
    meaning: str
    setting: str  # that drops the documents beyond a limit, if there is one


_SETTINGS = {column: f"quality.{setting}" for setting, (column, _) in LIMITS.items()}
_SETTINGS["tibetan_share"] = "clean.min_tibetan_share"
SCORES = {
    name: Score(meaning, _SETTINGS.get(name, ""))
    for name, meaning in {
        "syllable_count": "Its length in syllables",
        "known_share": "The share of its words that the dictionary has",
        "sanskrit_share": "The share of its syllables that are spelt as only Sanskrit is",
        "finished_share": "The share of its sentences that end in a final particle or a finite verb",
        "repeated_line_share": "The share of its lines that repeat an earlier one",
        "fluency": "How much it reads like running text. Mantras and other languages score low too",
        "tibetan_share": "The share of its letters that are Tibetan",
        "repetition": "The share of its runs of five syllables that repeat an earlier one",
    }.items()
}


class Bar(NamedTuple):
    label: str
    size: int
    fields: Mapping[str, object] | None = None  # those of the page that lists what it counts


def binned(values: Any, doublings: int = 1) -> list[int]:
    """Each bin starts at a power of two."""
    return list(map(int, np.bincount(np.log2(np.maximum(values, 1)).astype(int) // doublings, minlength=32)))


def length_bars(bins: Any, doublings: int = 1, score: str | None = None) -> list[Bar]:
    filled, bars = np.flatnonzero(bins).tolist(), []
    for at in range(filled[0], filled[-1] + 1):
        least, below = 2 ** (at * doublings) if at else 0, 2 ** ((at + 1) * doublings)
        fields = {"score": score, "least": least, "below": below, "first": "lowest"}
        bars.append(Bar(f"{least:,} to {below - 1:,}", int(bins[at]), fields if score else None))
    return bars


def sample_rejects(build: Build, runner: Runner) -> dict[str, list[dict[str, Any]]]:
    samples: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    names = build.names("rejected")
    for name, reasons in zip(names, runner.each_file(names, partial(_reasons, build.folder)), strict=True):
        if wanted := [reason for reason in reasons if len(samples[reason]) < _SAMPLE_REJECTS]:
            rows = read_shard(build.folder / name)
            for reason in wanted:
                alike = rows.filter(pc.equal(rows["reason"], reason))
                samples[reason] += alike.slice(0, _SAMPLE_REJECTS - len(samples[reason])).to_pylist()
    return samples


def _reasons(build: Path, name: str) -> Any:
    return read_shard(build / name, ["reason"])["reason"].unique().to_pylist()


def _sampled(build: Build, columns: list[str], rows: int) -> list[pa.RecordBatch]:
    """Shards are named by hash, so the first few are as good as any."""

    def first_rows(name: str) -> list[pa.RecordBatch]:
        with open_shard(build.folder / name) as file:
            present = [name for name in columns if name in file.schema_arrow.names]
            return list(islice(file.iter_batches(rows, columns=present, use_threads=False), 1))

    return list(chain(*folder_at(build.folder).each(first_rows, build.names("sentences")[:_SAMPLED_SHARDS])))


def about_sentences(build: Build) -> dict[str, Any]:
    rows = pa.Table.from_batches(_sampled(build, ["tokens", "token_count"], _SAMPLED_ROWS))
    # Sentences are mixed, or the curve would show the order of the sources.
    tokens = combined(pc.list_flatten(rows["tokens"].take(np.random.default_rng(0).permutation(len(rows)))))
    # Codes are given in order of first use, so the greatest so far counts the words so far.
    words = np.maximum.accumulate(pc.utf8_rtrim(tokens, "་").dictionary_encode().indices.to_numpy()) + 1
    steps = np.unique(np.linspace(1, len(words), 60).astype(int))
    growth = [(0, 0), *zip(steps.tolist(), words[steps - 1].tolist(), strict=True)]
    return {
        "sentence_lengths": length_bars(binned(rows["token_count"].to_numpy())),
        "growth": growth,
        "sampled_sentences": len(rows),
    }


def sample_sentences(build: Build) -> list[Sentence]:
    """Of a readable length where there are such, and from different shards."""
    columns = ["start", "text", "token_starts", "token_ends", *(shape.column for shape in SHAPES)]

    def merit(row: dict[str, Any]) -> tuple[bool, int, int]:
        length, layers = len(row["token_starts"]), sum(bool(row.get(shape.column)) for shape in LABELLED)
        return 8 <= length <= 20, layers, -abs(length - 14)

    best = [sorted(batch.to_pylist(), key=merit, reverse=True) for batch in _sampled(build, columns, 48)]
    rows = [ranked[place] for place in range(_SAMPLE_SENTENCES) for ranked in best if place < len(ranked)]
    return [sentence_of(row["text"], row, row["start"]) for row in rows[:_SAMPLE_SENTENCES] if len(row["text"]) < 2000]


def quality_tally(names: list[str], tables: list[pa.Table]) -> dict[str, Tally]:
    """Of some shards of `documents`, for each measure that they all have."""
    rows = pa.concat_tables(tables).append_column("shard", [np.repeat(np.arange(len(tables)), list(map(len, tables)))])
    rows = rows.append_column("row", [np.concatenate([np.arange(len(table)) for table in tables])])
    tallies = {}
    for name in (each for each in QUALITY if each in rows.column_names and not rows[each].null_count):
        values, scored = rows[name].to_numpy(), rows.select(["shard", "row", "doc_id", name])
        ends = (pc.select_k_unstable(scored, _SAMPLES, [(name, way), ("doc_id", way)]) for way in _ENDS.values())
        tallies[name] = {
            "counts": np.bincount(
                np.searchsorted(np.array(_EDGES, np.float32), values, "right"), minlength=_BINS
            ).tolist(),
            "hundredths": np.histogram(values, 101, (-0.005, 1.005))[0].tolist(),
            "samples": [row | {"shard": names[row["shard"]]} for end in ends for row in scored.take(end).to_pylist()],
        }
    return tallies


def quality_plots(build: Build, tallies: list[dict[str, Tally]]) -> list[dict[str, Any]]:
    """A measure that the build lacks has no plot."""
    plots, wanted = [], defaultdict[str, list[Sample]](list)
    for name in (each for each in QUALITY if all(each in tally for tally in tallies)):
        counts, hundredths = (np.sum([tally[name][kind] for tally in tallies], 0) for kind in ("counts", "hundredths"))
        samples = {(row[name], row["doc_id"]): row for tally in tallies for row in tally[name]["samples"]}
        ends = {
            end: [samples[key] for key in sorted(samples, reverse=way == "descending")[:_SAMPLES]]
            for end, way in _ENDS.items()
        }
        for sample in chain(*ends.values()):
            wanted[sample["shard"]].append(sample)
        median = np.searchsorted(np.cumsum(hundredths), hundredths.sum() / 2) / 100
        bars = [
            Bar(f"from {least or 0:.2f}", count, {"score": name, "least": least, "below": below, "first": "lowest"})
            for count, least, below in zip(counts.tolist(), [None, *_EDGES], [*_EDGES, None], strict=True)
        ]
        plots.append({"name": name, "score": SCORES[name], "bars": bars, "median": float(median), "ends": ends})
    folder_at(build.folder).each(lambda shard: _add_excerpts(build.folder / shard, wanted[shard]), list(wanted))
    return plots


def _add_excerpts(shard: Path, samples: list[Sample]) -> None:
    """Only the row groups that hold them are read."""
    with open_shard(shard) as file:
        first = 0
        for group in range(file.num_row_groups):
            size = file.metadata.row_group(group).num_rows
            if inside := [sample for sample in samples if first <= sample["row"] < first + size]:
                rows = file.read_row_group(group, ["source", "source_id", "line", "text"], use_threads=False)
                for sample in inside:
                    sample |= rows.slice(sample["row"] - first, 1).to_pylist()[0]
                    sample["text"] = sample["text"][:_EXCERPT]
            first += size
