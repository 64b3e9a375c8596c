"""The records of a task as rows, a shard at a time."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from tsheg_pipelines.clean.batch import EXCERPT
from tsheg_pipelines.clean.contacts import without_contacts
from tsheg_pipelines.read.fields import as_json
from tsheg_pipelines.read.formats import read_file
from tsheg_pipelines.read.input_file import InputFile
from tsheg_pipelines.read.origin import as_text, origin_of
from tsheg_pipelines.read.records import FILE_REASONS, UNKNOWN_KIND, Broken, Record, Records, mended
from tsheg_pipelines.read.splits import ROW_OVERHEAD, FileGroup, ends_here
from tsheg_schemas.settings import InputSettings
from tsheg_schemas.storage.folder import REQUESTS_AT_ONCE
from tsheg_schemas.storage.shards import key_of
from tsheg_schemas.tables import RECORDS, REJECTED

Item = TypeVar("Item")
Result = TypeVar("Result")
Read = Callable[[InputFile], Records]
Row = dict[str, Any]
Counts = defaultdict[str, Counter[str]]
_TEXT = RECORDS.get_field_index("text")
_PADDING = bytes(64)  # as Arrow's own buffers have


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Unlike an executor's own `map`, it takes an item only when a thread is free for it."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) == threads:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def record_row(record: Record, source: str) -> dict[str, Any]:
    source_id, text = as_text(record.id), record.text.encode()
    return {
        "doc_id": key_of(
            [(source_id or "").encode(), text, *([record.translation.encode()] if record.translation else [])]
        ),
        "source": source + record.member,
        "source_id": source_id,
        **origin_of(record),
        "text": text,
        "translation": record.translation,
        "metadata": as_json(record.fields),
        "line": record.line,
        "replaced_characters": record.replaced_characters,
        "removed": [
            (cut.kind, 1 if cut.kind == "marker" else cut.count, cut.text and mended(cut.text)[0], cut.start, cut.label)
            for cut in record.cuts
        ],
    }


def broken_row(broken: Broken, source: str, mask_contacts: bool) -> dict[str, Any]:
    source_id, detail, text = as_text(broken.id), mended(broken.detail)[0], mended(broken.text[: 2 * EXCERPT])[0]
    origin = origin_of(Record(broken.line, "", fields=broken.fields))
    if mask_contacts:  # before the cut, which could leave half an address
        detail, text = without_contacts(detail, bare_too=False)[0], without_contacts(text)[0]
        origin = {name: each and without_contacts(each, bare_too=name == "title")[0] for name, each in origin.items()}
    place = {"source": source + broken.member, "line": broken.line, "source_id": source_id}
    return place | origin | {"reason": broken.reason, "detail": detail, "text": text[:EXCERPT].encode()}


class _SpoiledError(Exception):
    pass


def without_spoiled(task: Callable[[Read], Result], settings: InputSettings) -> Result:
    """No record is kept of a file that fails its checksum. `task` reads files with the function that it is given.

    Checking first would decompress every file twice, so the rare task that meets such a file starts again.
    """

    def records(file: InputFile) -> Records:
        return read_file(file.path, settings, file.source, file.opened)

    def until_spoiled(file: InputFile) -> Records:
        last = ""
        for record in records(file):
            if _spoils(record) and last.startswith(f"{record.member}/"):
                raise _SpoiledError
            last = f"{record.member}/"
            yield record

    def only_sound(file: InputFile) -> Records:
        spoiled = tuple(f"{record.member}/" for record in records(file) if _spoils(record))
        return (record for record in records(file) if _spoils(record) or not f"{record.member}/".startswith(spoiled))

    try:
        return task(until_spoiled)
    except _SpoiledError:
        return task(only_sound)


def _spoils(record: Record | Broken) -> bool:
    return isinstance(record, Broken) and record.spoils


class Batch(NamedTuple):
    records: pa.Table
    broken: pa.Table
    counts: Counts  # what each file gave


def batches(group: FileGroup, read: Read, mask_contacts: bool) -> Iterator[Batch]:
    rows: list[Row] = []
    broken: list[Row] = []
    counts: Counts = defaultdict(Counter)
    size, most = 0, group.megabytes * 1e6
    for file in _ready(group.files):
        for record in read(file):
            if not isinstance(record, Broken):
                rows.append(row := record_row(record, file.source))
            elif record.reason == UNKNOWN_KIND:
                counts["skipped"][file.source + record.member] += 1
                continue
            else:
                broken.append(row := broken_row(record, file.source, mask_contacts))
                if record.reason in FILE_REASONS:
                    counts["unread"][f"{record.reason} {row['source']}"] += 1
            counts["records"][file.source] += 1
            if record.member:
                counts["members"][file.source + record.member] += 1
            size += (row_size := len(row["text"]) + 3 * len(row.get("metadata", "")) + ROW_OVERHEAD)
            # Content has already said where a split ends.
            if size >= most if group.split else ends_here(row.get("doc_id", ""), row_size, size, group.megabytes):
                yield _batch(rows, broken, counts)
                counts, size = defaultdict(Counter), 0
    if counts:
        yield _batch(rows, broken, counts)


def _ready(files: list[InputFile]) -> Iterator[InputFile]:
    """Files that share a task are small, so objects among them are fetched several at once."""
    threads = REQUESTS_AT_ONCE if len(files) > 1 and any(file.is_remote for file in files) else 1
    return map_ahead(lambda file: file.fetched() if file.is_remote and threads > 1 else file, files, threads)


def _batch(rows: list[Row], broken: list[Row], counts: Counts) -> Batch:
    """The lists are emptied, so that no text is held twice."""
    texts = _strings([row["text"] for row in rows])
    records = pa.Table.from_pylist(rows, RECORDS.remove(_TEXT)).add_column(_TEXT, RECORDS.field(_TEXT), texts)
    batch = Batch(records, pa.Table.from_pylist(broken, REJECTED), counts)
    rows.clear()
    broken.clear()
    return batch


def _strings(encoded: list[bytes]) -> pa.Array:
    """Arrow would copy and check them with the GIL held. A large join releases it, and Python's UTF-8 is sound."""
    offsets = pa.array(accumulate(map(len, encoded), initial=0), pa.int32())
    return pa.StringArray.from_buffers(len(encoded), offsets.buffers()[1], pa.py_buffer(b"".join([*encoded, _PADDING])))
