"""A text file is one document."""

from collections.abc import Iterable, Iterator

from tsheg_pipelines.inputs.records import TOO_LARGE, Broken, Pieces, Record, unless_damaged
from tsheg_schemas.settings import InputSettings


def read_plain(chunks: Iterable[str], source: str, settings: InputSettings) -> Iterator[Record | Broken]:
    pieces = Pieces()
    for chunk in chunks:
        pieces.add(chunk)
        if pieces.too_large:
            yield Broken(1, "too_large", f"{TOO_LARGE}; split the file, or use JSONL", pieces.text())
            return
    yield unless_damaged(1, pieces.text())
