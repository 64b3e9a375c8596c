"""Annotated documents as bytes in one of the formats, a block of sentences at a time."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.annotator import AnnotatedTexts
from tsheg.compiled import Array
from tsheg.segmenter.tokens import with_columns
from tsheg_app.formats import FORMATS
from tsheg_app.formats.strings import blocks_of, bytes_of

Writer = Callable[[Sequence[Any], AnnotatedTexts], Iterator[bytes | memoryview]]  # given the texts' names


def writer(name: str, wylie: bool) -> Writer:
    if function := FORMATS[name].annotate:
        return partial(resolve_name(function), wylie=wylie)
    texts_of, written = resolve_name(FORMATS[name].sentences), Counter[str]()

    def write(names: Sequence[Any], documents: AnnotatedTexts) -> Iterator[bytes | memoryview]:
        places = _places(names, documents.outline, written)
        for block in chain.from_iterable(map(blocks_of, documents.blocks)):
            yield bytes_of(texts_of(with_columns(block, places[: len(block)]), wylie))
            places = places[len(block) :]

    return write


def _places(given: Sequence[Any], sentences: pa.Table, written: Counter[str]) -> pa.Table:
    """`written` counts the sentences so far under each name, so that documents which share one keep their ids apart."""
    before = []
    owners, index = sentences["document"].to_numpy(), sentences["index"].to_numpy()
    names = [unicodedata.normalize("NFC", "_".join(str(name).split()) or "_") for name in given]
    for name, count in zip(names, np.bincount(owners, minlength=len(names)).tolist(), strict=True):
        before.append(written[stem := name.replace("/", "_")])
        written[stem] += count
    places = {
        "name": pa.array(names, pa.string()).take(owners),
        "number": np.array(before, np.int64)[owners] + index + 1,
        "opens": index == 0,
        "spaced": spaced_sentences(sentences),
    }
    return pa.table(places)


def spaced_sentences(sentences: pa.Table) -> Array:
    """Which have white space or their document's end after them. The table has whole documents."""
    starts, ends, index = (sentences[name].to_numpy() for name in ("start", "end", "index"))
    return np.asarray((np.roll(starts, -1) != ends) | (np.roll(index, -1) == 0))
