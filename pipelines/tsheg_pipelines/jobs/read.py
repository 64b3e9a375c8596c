"""Read and clean the input files into shards of bounded size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.inputs.formats import read_file, source_name
from tsheg_pipelines.inputs.records import Record
from tsheg_pipelines.inputs.rows import broken_row, record_row
from tsheg_schemas.output import Workspace
from tsheg_schemas.settings import Settings
from tsheg_schemas.shards import checksum, write_shard
from tsheg_schemas.tables import RECORDS, REJECTED

_ROW_OVERHEAD = 500  # bytes that a row costs besides its text


class FileGroup(NamedTuple):
    number: int
    files: list[Path]


def group_files(files: Sequence[Path], settings: Settings) -> list[FileGroup]:
    """Small files share a task. The largest come first, which spreads them over the workers."""
    groups: list[FileGroup] = []
    sizes: list[int] = []
    for file in files:
        size = file.stat().st_size + _ROW_OVERHEAD
        if not groups or sizes[-1] + size > settings.shard_megabytes * 1e6:
            groups.append(FileGroup(len(groups), []))
            sizes.append(0)
        groups[-1].files.append(file)
        sizes[-1] += size
    return sorted(groups, key=lambda group: -sizes[group.number])


def read_and_clean(group: FileGroup, workspace: Workspace, settings: Settings) -> Iterator[dict[str, Any]]:
    records: Counter[Path] = Counter()
    reasons: Counter[str] = Counter()
    shards, sites = [], set()
    for number, (rows, broken) in enumerate(_batches(group.files, settings, records)):
        shard = f"{group.number:05}-{number:05}"
        documents, filtered = clean(pa.Table.from_pylist(rows, RECORDS), settings.clean)
        rejected = pa.concat_tables([pa.Table.from_pylist(broken, REJECTED), filtered]).sort_by("line")
        if len(documents):
            write_shard(documents, workspace.temporary("cleaned", shard))
            shards.append(shard)
            sites.update(documents["site"].unique().drop_null().to_pylist())
        if len(rejected):
            write_shard(rejected, workspace.staged("rejected", shard))
            reasons.update(rejected["reason"].to_pylist())
    inputs = [
        {"path": source_name(file), "bytes": file.stat().st_size, "sha256": checksum(file), "records": records[file]}
        for file in group.files
    ]
    yield {"shards": shards, "inputs": inputs, "reasons": reasons, "sites": sorted(sites)}


def _batches(
    files: Sequence[Path], settings: Settings, records: Counter[Path]
) -> Iterator[tuple[list[dict[str, Any]], list[dict[str, Any]]]]:
    """Rows of readable and of broken records, a shard at a time. Counts each file's in `records`."""
    rows, broken, size = [], [], 0
    for file in files:
        source = source_name(file)
        for record in read_file(file, settings.input):
            records[file] += 1
            if isinstance(record, Record):
                rows.append(row := record_row(record, source))
            else:
                broken.append(row := broken_row(record, source))
            # A Tibetan letter is three bytes.
            size += 3 * len(row["text"]) + 3 * len(row.get("metadata", "")) + _ROW_OVERHEAD
            if size >= settings.shard_megabytes * 1e6:
                yield rows, broken
                rows, broken, size = [], [], 0
    if size:
        yield rows, broken
