"""Which of several like documents is kept. Only content decides, never timing or order."""

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.text.codepoints import combined
from tsheg_pipelines.dedup.components import components
from tsheg_pipelines.dedup.figures import says_more
from tsheg_pipelines.dedup.sketches import jaccard

# A document that is rejected anyway must not take a copy with it. Then the longest is first, and of one text the latest
# record. Only records that are alike in all else are told apart by their place.
RANK = [
    ("rejected", "ascending"),
    ("length", "descending"),
    ("text_key", "ascending"),
    ("time", "descending"),
    *((name, "ascending") for name in ("doc_id", "tie", "line", "origin", "row")),
]
COMPARED = ["bands", "sample", "figures"]
_MOST_RIVALS = 64  # kept documents that one band is compared with; it keeps the time linear among templates

Lists = tuple[Array, Array]  # all values, and the bounds of each row's


def first_alike(column: pa.ChunkedArray) -> Array:
    """For each row, the first row with its value."""
    codes = combined(column).dictionary_encode().indices.to_numpy()
    return np.asarray(np.unique(codes, return_index=True)[1][codes])


def first_copies(ranked: pa.Table) -> Array:
    """For each row, the first that a chain of equal texts or ids links it with."""
    firsts = np.concatenate([first_alike(ranked["text_key"]), first_alike(ranked["doc_id"])])
    return components(len(ranked), np.tile(np.arange(len(ranked)), 2), firsts)


@kernel
def _list_at(lists: Lists, row: int) -> Array:
    return lists[0][lists[1][row] : lists[1][row + 1]]


@kernel
def _twins(
    rows: Array, bands: Lists, rooms: Array, samples: Lists, figures: Lists, threshold: float
) -> tuple[Array, Array]:
    """Each band has the slots of `kept` from its place in `rooms` to the next."""
    twins, similarities = np.arange(len(rows)), np.zeros(len(rows))
    kept, ends, met = np.empty(rooms[-1], np.int64), rooms[:-1].copy(), np.full(len(rows), -1)
    for rank, row in enumerate(rows):
        for band in _list_at(bands, row):
            for rival in kept[rooms[band] : ends[band]]:
                if met[rival] == rank:
                    continue
                met[rival] = rank
                value = jaccard(_list_at(samples, row), _list_at(samples, rows[rival]), threshold)
                is_closer = value >= threshold and (value, -rival) > (similarities[rank], -twins[rank])
                if is_closer and not says_more(_list_at(figures, row), _list_at(figures, rows[rival]), threshold):
                    twins[rank], similarities[rank] = rival, value
        for band in _list_at(bands, row):
            if twins[rank] == rank and ends[band] < rooms[band + 1]:
                kept[ends[band]] = rank
                ends[band] += 1
    return twins, similarities


def near_twins(prints: pa.Table, rows: Array, threshold: float) -> tuple[Array, Array]:
    """For each of `rows`, which are ranked: the place among them of its twin or itself, and their similarity.

    Twins are kept, so likeness makes no chain.
    """
    bands, samples, figures = (combined(prints[name]) for name in COMPARED)
    codes = bands.values.dictionary_encode().indices.to_numpy()
    rooms = np.append(0, np.cumsum(np.minimum(np.bincount(codes), _MOST_RIVALS)))
    lists = [(each.values.to_numpy(), each.offsets.to_numpy()) for each in (samples, figures)]
    return _twins(rows, (codes, bands.offsets.to_numpy()), rooms, lists[0], lists[1], threshold)
