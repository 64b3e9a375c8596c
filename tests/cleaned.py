"""Cleaning and fingerprinting in one process, with no build."""

import pyarrow as pa

import tsheg
from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.clean.footers import footer_cuts, without_footers
from tsheg_pipelines.dedup.fingerprints import fingerprints
from tsheg_pipelines.read.batches import record_row
from tsheg_pipelines.read.records import Record
from tsheg_schemas.settings import CleanSettings, QualitySettings
from tsheg_schemas.tables import RECORDS

MODELS = tsheg.Annotator().models


def clean_records(records, profile="auto", **settings):
    rows = [
        record_row(
            Record(1, each["text"], each.get("id"), {k: v for k, v in each.items() if k not in ("text", "id")}), "a"
        )
        for each in records
    ]
    return clean(pa.Table.from_pylist(rows, RECORDS), CleanSettings(**settings), MODELS, profile)


def cleaned(text, profile="auto", fields=None, **settings):
    documents, _, rejected = clean_records([{"text": text, **(fields or {})}], profile, **settings)
    return (documents.to_pylist() or rejected.to_pylist())[0]


def trimmed(records):
    """One site's documents, without their footers."""
    documents, tails, _ = clean_records(records)
    return without_footers(documents, footer_cuts(tails, 8))


def prints_of(records, test_passages=None, models=MODELS, **quality):
    return fingerprints(trimmed(records), CleanSettings(), QualitySettings(**quality), models, test_passages)
