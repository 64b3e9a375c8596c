"""The chosen rows of a whole build, by split, with no text on two sides. Sentences come a block at a time."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.errors import SettingsError
from tsheg.segmenter.tokens import with_columns
from tsheg_app.exporting.choice import Choice, Chosen, Condition, ShardFiles, chosen, sentence_blocks
from tsheg_app.exporting.splits import SPLITS, balanced_sides, groups_of, stable_sides
from tsheg_app.formats.annotated import spaced_sentences
from tsheg_app.formats.strings import BLOCK_BYTES
from tsheg_pipelines.segment.published import document_rows
from tsheg_schemas.storage.build import Build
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

    @property
    def opened(self) -> pa.Table:
        """The documents that start here."""
        rows = self.sentences["document"].filter(self.sentences["opens"])
        return self.documents if len(rows) == len(self.documents) else self.documents.take(rows)


class Selection:
    """What each split holds: `rows` and `tokens` by split, `contents` by site, profile and split, and its `dates`."""

    def __init__(self, build: Build, choice: Choice) -> None:
        if choice.dev + choice.test > 1:
            raise SettingsError("--dev and --test are shares of the corpus, and add up to more than all of it.")
        shards = [ShardFiles(path, path.parent.parent / "documents" / path.name) for path in build.shards("sentences")]
        condition = None if choice.where is None else Condition(choice.where, shards[0].columns(choice.unit))
        found = [chosen(shard, choice, condition) for shard in shards]
        rows = _joined(found)
        if not len(rows.keys):
            raise SettingsError(
                f"no {choice.unit} passes the filters. Check --where, --source, --profile and the lengths."
            )
        groups, names = groups_of(rows.documents, np.bincount(rows.owners, rows.sentences, len(rows.documents)))
        sides = _settled(rows.keys, _claims(rows, groups, choice)[rows.owners], choice)
        by_shard = np.split(sides, np.cumsum([len(each.rows) for each in found[:-1]], dtype=int))
        self.unit, self._shards = choice.unit, list(zip(shards, (each.rows for each in found), by_shard, strict=True))

        self.rows, self.tokens, self.contents = Counter[str](), Counter[str](), Counter[tuple[str, str, str]]()
        for side, split in enumerate(SPLITS):
            if (here := sides == side).any():
                self.rows[split], self.tokens[split] = int(here.sum()), int(rows.tokens[here].sum())
                counts = np.bincount(groups[rows.owners[here]]).tolist()
                self.contents.update({(*names[group], split): count for group, count in enumerate(counts) if count})
        self.dates = rows.documents["date"].take(np.unique(rows.owners[sides != _LEFT_OUT]))

    def portions(
        self, columns: list[str], document_columns: list[str], block_bytes: int = BLOCK_BYTES
    ) -> Iterator[Portion]:
        for shard, rows, sides in self._shards:
            if (sides != _LEFT_OUT).any():
                documents = read_shard(shard.documents, list(dict.fromkeys(["doc_id", *document_columns])))
                places = _places(shard, rows, sides, self.unit)
                for block in sentence_blocks(shard, columns, block_bytes):
                    block, places = with_columns(block, places[: len(block)]), places[len(block) :]
                    for side in np.setdiff1d(block["side"], _LEFT_OUT):
                        yield Portion(SPLITS[side], block.filter(block["side"].to_numpy() == side), documents)


def _joined(shards: list[Chosen]) -> Chosen:
    firsts = np.cumsum([0, *(len(each.documents) for each in shards[:-1])])
    moved = (each._replace(owners=each.owners + first) for each, first in zip(shards, firsts, strict=True))
    *arrays, documents = zip(*moved, strict=True)
    return Chosen._make([*map(np.concatenate, arrays), pa.concat_tables(documents)])


def _claims(rows: Chosen, groups: Array, choice: Choice) -> Array:
    """Each document's side."""
    draws = rows.documents["draw"].to_numpy()
    if not choice.balance:
        return stable_sides(draws, choice.dev, choice.test)
    _, copy_of, copies = np.unique(rows.keys, return_inverse=True, return_counts=True)
    sizes = rows.sentences if choice.with_repeats else rows.sentences / copies[copy_of]  # each is written once
    return balanced_sides(draws, groups, np.bincount(rows.owners, sizes, len(draws)), choice.dev, choice.test)


def _settled(keys: Array, sides: Array, choice: Choice) -> Array:
    """A text belongs to the first side that has it. Documents with one text are pairs, so they move and none goes."""
    order = np.lexsort((sides, keys))
    is_first = np.append(True, keys[order[1:]] != keys[order[:-1]])
    first_sides, settled = sides[order[is_first]][np.cumsum(is_first) - 1], np.empty_like(sides)
    kept = True if choice.unit == "document" else sides[order] == first_sides if choice.with_repeats else is_first
    settled[order] = np.where(kept, first_sides, _LEFT_OUT)
    return settled


def _places(shard: ShardFiles, rows: Array, sides: Array, unit: str) -> pa.Table:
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
