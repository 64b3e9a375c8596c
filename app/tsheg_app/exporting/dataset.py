"""A folder that Hugging Face `datasets` opens, and that can be pushed to its hub."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.layers import LABELLED
from tsheg.shapes import Links, Spans
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.export import Export
from tsheg_app.exporting.selection import Selection
from tsheg_app.exporting.splits import SPLITS, contents_table
from tsheg_pipelines.read.origin import year_of
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.storage.shards import write_shard

_FILE_BYTES = 8_000_000  # of text
_HUB_NAMES = {"train": "train", "dev": "validation", "test": "test"}
_MARKUP = re.compile(r"[|<>&\[\]*`\\\x00-\x1f]")
_CARD = """---
language:
- bo
task_categories:
{tasks}- text-generation
configs:
- config_name: default
  data_files:
{files}
---

# A Tibetan corpus

tsheg {version} made it, as build `{build}`, from {read:,} records, of which it kept {kept:,} documents.

{counts}

{rows}

{masking}

## Sources

These are the {unit}s of each site and profile, and the years of their documents.

{sources}

{years}

## Records that the build rejected

{reasons}

## Rights

The text keeps the rights of its sources, which `site` and `url` name. State a licence here before you publish it.
"""
_SENTENCES = """A row is a sentence, with its words, parts of speech, lemmas and predicates. `tokens`, `upos`, `xpos`
and `lemmas` have an entry for each token. Offsets count code points of the sentence's document, so subtract `start` to
index `text`.{layers}

No document and no sentence is in two splits. {repeats}

**All annotations are model-labelled**, by bundle `{bundle}`, and nobody has checked them. Predicates with `by_rule`
were derived from parts of speech and are unscored."""
_DOCUMENTS = """A row is a whole document: its cleaned `text`, where it came from, and its measures. `metadata` holds
the record's other fields as JSON, `removed` what cleaning took out, and `source` the path of its input file.

No document is in two splits, but a sentence that two documents share may be."""


def export_dataset(export: Export) -> Selection:
    selection, (columns, document_columns, table_of) = Selection(export.build, export.choice), export.records
    for number, portion in enumerate(selection.portions(columns, document_columns, _FILE_BYTES)):
        write_shard(table_of(portion), export.folder / "data" / f"{_HUB_NAMES[portion.split]}-{number:05}.parquet")
    (export.folder / "README.md").write_text(_card(export.build.manifest(), export.choice, selection), "utf-8")
    return selection


def _table(header: list[str], *rows: list[str]) -> str:
    """A site's name comes from the input, and must stay text."""
    lines = ([_MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def _years(dates: pa.ChunkedArray) -> str:
    years = Counter[str]()
    for date, count in zip(*(each.to_pylist() for each in pc.value_counts(dates).flatten()), strict=True):
        years[year_of(date) or "undated"] += count
    return _table(["Year", "Documents"], *([year, f"{count:,}"] for year, count in sorted(years.items())))


def _described(shape: Spans | Links) -> str:
    if isinstance(shape, Spans):
        return f" Each of `{shape.column}` has a `{shape.label}`, a `start` and an `end`."
    ends = f"its `{shape.source}` and its `{shape.target}` word"
    return f" Each of `{shape.column}` has a `{shape.label}`, and the indexes in\n`tokens` of {ends}."


def _card(manifest: Manifest, choice: Choice, selection: Selection) -> str:
    splits = {_HUB_NAMES[split]: split for split in reversed(SPLITS) if selection.rows[split]}
    sizes = ([name, f"{selection.rows[split]:,}", f"{selection.tokens[split]:,}"] for name, split in splits.items())
    reasons = ([reason, f"{count:,}"] for reason, count in manifest.reasons.items())
    masked = manifest.settings["clean"]["mask_contacts"]
    sentences = _SENTENCES.format(
        repeats="A sentence may recur within one." if choice.with_repeats else "Each sentence occurs once.",
        layers="".join(_described(shape) for shape in LABELLED if manifest.labels(shape)),
        bundle=manifest.bundle,
    )
    return _CARD.format(
        tasks="- token-classification\n" if choice.unit == "sentence" else "",
        files="\n".join(f"  - split: {name}\n    path: data/{name}-*.parquet" for name in splits),
        unit=choice.unit,
        counts=_table(["Split", f"{choice.unit.capitalize()}s", "Tokens"], *sizes),
        sources=_table(*contents_table(selection.contents)),
        years=_years(selection.dates),
        reasons=_table(["Reason", "Records"], *reasons) if manifest.reasons else "None was rejected.",
        rows=sentences if choice.unit == "sentence" else _DOCUMENTS,
        masking="E-mail addresses and phone numbers were masked by pattern."
        if masked
        else "Contact details were not masked.",
        version=manifest.tsheg_version,
        build=manifest.id,
        **manifest.counts.model_dump(),
    )
