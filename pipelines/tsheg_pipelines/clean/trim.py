"""Cutting off footers, once the whole corpus has shown where they start."""

from collections.abc import Mapping

import pyarrow as pa

from tsheg.text.codepoints import combined
from tsheg_pipelines.clean.batch import removal, replaced
from tsheg_schemas.tables import conform

Cuts = Mapping[int, int]  # where the footer starts, by row


def without_footers(documents: pa.Table, cuts: Cuts) -> pa.Table:
    if not cuts:
        return documents
    text, removed, shorter = combined(documents["text"]), documents["removed"].to_pylist(), {}
    for row, start in cuts.items():
        whole = text[row].as_py()
        shorter[row] = whole[:start].rstrip()
        removed[row].append(removal("footer", len(whole) - start, whole[start:]))
    return conform(documents.schema, [documents], text=replaced(text, shorter), removed=removed)
