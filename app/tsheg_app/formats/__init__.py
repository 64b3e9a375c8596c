"""The output formats of `tsheg annotate`. Each turns some documents into bytes, a block of sentences at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from tsheg_app.formats.conllu import as_conllu
from tsheg_app.formats.jsonl import as_jsonl, json_line
from tsheg_app.formats.text import as_text
from tsheg_app.formats.tokens import Annotated

__all__ = ["Annotated", "Writer", "json_line", "writer"]
Writer = Callable[[Annotated], Iterator[bytes | memoryview]]


def writer(name: str, wylie: bool) -> Writer:
    writers: dict[str, Callable[..., Iterator[bytes | memoryview]]] = {
        "text": as_text,
        "jsonl": as_jsonl,
        "conllu": partial(as_conllu, written=Counter()),
    }
    return partial(writers[name], wylie=wylie)
