"""Records in; cleaned documents and rejected rows out."""

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_arrow
from tsheg.text.language import describe_languages
from tsheg_pipelines.clean.filters import FILTERS
from tsheg_pipelines.clean.tidy import tidy
from tsheg_pipelines.inputs.rows import EXCERPT
from tsheg_schemas.settings import CleanSettings
from tsheg_schemas.shards import text_keys
from tsheg_schemas.tables import CLEANED, REJECTED, conform


def clean(records: pa.Table, settings: CleanSettings) -> tuple[pa.Table, pa.Table]:
    text = tidy(records["text"])
    measures = describe_languages(atoms_of(from_arrow(text)), settings.min_tibetan_share)
    documents = conform(CLEANED, [records, measures], text=text, text_key=text_keys(text), length=pc.utf8_length(text))
    documents = documents.append_column("language", measures["language"])
    rejected = []
    for check in FILTERS:
        reason, applies, detail = check(documents)
        dropped = documents.filter(applies)
        details = [detail.format_map(row) for row in dropped.drop_columns("text").to_pylist()]
        rejected.append(rejected_rows(dropped, reason, details))
        documents = documents.filter(pc.invert(applies)) if len(dropped) else documents
    return conform(CLEANED, [documents]), pa.concat_tables(rejected)


def rejected_rows(documents: pa.Table, reason: str, details: list[str] | pa.ChunkedArray) -> pa.Table:
    excerpts = pc.utf8_slice_codeunits(documents["text"], 0, EXCERPT)
    return conform(REJECTED, [documents], reason=[reason] * len(documents), detail=details, text=excerpts)
