"""All of a build's cleaning that a document can get without the rest of the corpus."""

import sys
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.loaded import Models
from tsheg_pipelines.clean.documents import clean, rejected_rows
from tsheg_pipelines.clean.footers import footer_cuts, without_footers
from tsheg_pipelines.clean.user_filters import UserFilter, filtered
from tsheg_pipelines.dedup.fingerprints import fingerprints, with_measures
from tsheg_pipelines.read.batches import broken_row, record_row
from tsheg_pipelines.read.fields import Fields
from tsheg_pipelines.read.records import Broken, Record
from tsheg_schemas.settings import InputSettings, Settings
from tsheg_schemas.tables import RECORDS, REJECTED

_OF_A_FILE = ("doc_id", "source", "source_id", "line", "text_key")


def cleaned_alone(
    table: pa.Table, settings: Settings, models: Models, filters: Sequence[UserFilter]
) -> tuple[pa.Table, pa.Table]:
    """The kept and the rejected rows of a table with `id` and `text`, each under its `id`."""
    fields = Fields("a table", InputSettings())
    records = [fields.record(number, row) for number, row in enumerate(table.to_pylist())]
    broken = [broken_row(each, "", settings.clean.mask_contacts) for each in records if isinstance(each, Broken)]
    rows = pa.Table.from_pylist([record_row(each, "") for each in records if isinstance(each, Record)], RECORDS)
    cleaned = clean(rows, settings.clean, models, settings.profile)
    documents = without_footers(cleaned.documents, footer_cuts(cleaned.tails, sys.maxsize))  # only bylines
    measures = fingerprints(documents, settings.clean, settings.quality, models, None)
    documents = with_measures(documents, measures)
    verdicts = filtered(documents.drop_columns("text_key"), measures, filters)
    is_kept = verdicts["reason"].is_null()
    late = rejected_rows(documents.filter(pc.invert(is_kept)), *verdicts.drop_null().to_pydict().values())
    rejected = pa.concat_tables([pa.Table.from_pylist(broken, REJECTED), cleaned.rejected, late]).sort_by("line")

    def under_ids(part: pa.Table) -> pa.Table:
        others = [name for name in part.column_names if name not in _OF_A_FILE]
        return part.select(others).add_column(0, "id", table["id"].take(part["line"]))

    return under_ids(documents.filter(is_kept)), under_ids(rejected)
