"""The chosen rows of a whole build, by split, with no text on two sides. Sentences come a block at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.errors import SettingsError
from tsheg.segmenter.tokens import with_columns
from tsheg_app.exporting.choice import SPLITS, Choice, Shard, chosen, sentence_blocks
from tsheg_app.exporting.condition import Condition
from tsheg_app.formats.annotated import spaced_sentences
from tsheg_app.formats.strings import BLOCK_BYTES
from tsheg_pipelines.segment.published import document_rows
from tsheg_schemas.storage.output import Build
from tsheg_schemas.storage.shards import read_shard

_LEFT_OUT = len(SPLITS)


class Portion(NamedTuple):
    """Some of a shard's rows, for one split. A document may go on in the next.

    A sentence's `document` is its row in `documents`, and its `number` counts from 1 among those that are chosen there.
    The first of those `opens` it and the last `closes` it. It is `spaced` if it closes it or has white space after it.
    """

    split: str
    sentences: pa.Table
    documents: pa.Table  # all the shard's
    size: int  # in the export's unit

    @property
    def opened(self) -> pa.Table:
        """The documents that start here."""
        rows = self.sentences["document"].filter(self.sentences["opens"])
        return self.documents if len(rows) == len(self.documents) else self.documents.take(rows)


def portions(
    build: Build, choice: Choice, columns: list[str], document_columns: list[str], block_bytes: int = BLOCK_BYTES
) -> Iterator[Portion]:
    if choice.dev + choice.test > 1:
        raise SettingsError("--dev and --test are shares of the documents, and add up to more than all of them.")
    shards = [Shard(path, path.parent.parent / "documents" / path.name) for path in build.shards("sentences")]
    condition = None if choice.where is None else Condition(choice.where, shards[0].columns(choice.unit))
    rows, keys, claims = zip(*(chosen(shard, choice, condition) for shard in shards), strict=True)
    if not sum(map(len, rows)):
        raise SettingsError(f"no {choice.unit} passes the filters. Check --where, --source, --profile and the lengths.")
    settled = _settled(np.concatenate(keys), np.concatenate(claims), choice)
    for shard, own, sides in zip(shards, rows, np.split(settled, np.cumsum(list(map(len, rows)))), strict=False):
        if (sides != _LEFT_OUT).any():
            documents = read_shard(shard.documents, list(dict.fromkeys(["doc_id", *document_columns])))
            places = _places(shard, own, sides, choice.unit)
            for block in sentence_blocks(shard, columns, block_bytes):
                block, places = with_columns(block, places[: len(block)]), places[len(block) :]
                for side in np.setdiff1d(block["side"], _LEFT_OUT):
                    sentences = block.filter(block["side"].to_numpy() == side)
                    size = len(sentences) if choice.unit == "sentence" else pc.sum(sentences["opens"]).as_py()
                    yield Portion(SPLITS[side], sentences, documents, size)


def _settled(keys: Array, sides: Array, choice: Choice) -> Array:
    """A text belongs to the first side that has it. Documents with one text are pairs, so they move and none goes."""
    order = np.lexsort((sides, keys))
    is_first = np.append(True, keys[order[1:]] != keys[order[:-1]])
    homes, settled = sides[order[is_first]][np.cumsum(is_first) - 1], np.empty_like(sides)
    kept = True if choice.unit == "document" else sides[order] == homes if choice.with_repeats else is_first
    settled[order] = np.where(kept, homes, _LEFT_OUT)
    return settled


def _places(shard: Shard, rows: Array, sides: Array, unit: str) -> pa.Table:
    """Each sentence's `side`, and the columns that `Portion` tells of. `rows` are the unit's, and have `sides`."""
    sentences = read_shard(shard.sentences, ["index", "start", "end"])
    owners, side = document_rows(sentences).to_numpy(), np.full(len(sentences), _LEFT_OUT, np.uint8)
    side[rows] = sides
    side = side if unit == "sentence" else side[owners]
    before = np.append(0, np.cumsum(side != _LEFT_OUT))
    bounds = before[np.searchsorted(owners, np.arange(owners[-1] + 2))]
    numbers, closes = before[1:] - bounds[owners], before[1:] == bounds[owners + 1]
    places = {"side": side, "document": owners, "number": numbers, "opens": numbers == 1, "closes": closes}
    return pa.table(places | {"spaced": spaced_sentences(sentences) | closes})
