"""Matches in the order of the syllables beside them, as a Tibetan dictionary has it."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_app.search.row_groups import Ranges, RowGroup

if TYPE_CHECKING:
    import duckdb

_KEYS = ["first", "second", "third"]  # syllables or signs, outwards from the match


def sort_keys(group: RowGroup, spans: Ranges, side: str) -> dict[str, pa.StringArray]:
    """`spans` count characters."""
    from tsheg.text.atoms import atoms_of  # an unsorted search loads no kernel
    from tsheg.text.codepoints import from_arrow, slices

    origins, is_left = group.lifts + group.numbers("start"), side == "left"
    edges = group.lifts[spans.row] + (spans.start if is_left else spans.end)
    rows = spans.row if is_left else np.searchsorted(origins, edges) - 1
    # Every sentence has at least one syllable or sign, so the keys lie in these.
    near = np.unique((rows[:, None] + np.arange(len(_KEYS) + 1) * (-1 if is_left else 1)).clip(0, len(origins) - 1))
    texts = from_arrow(group.column("text").take(near))
    atoms, edges = atoms_of(texts), texts.bounds[np.searchsorted(near, rows)] + edges - origins[rows]
    owners = np.repeat(group.owners[near], np.diff(atoms.bounds))
    nearest = np.searchsorted(atoms.start, edges) - 1 if is_left else np.searchsorted(atoms.end, edges, "right")
    keys = {}
    for distance, name in enumerate(_KEYS):
        beside = nearest - distance if is_left else nearest + distance
        at = beside.clip(0, len(owners) - 1)
        first, last = atoms.start[at], atoms.end[at]
        first, last = (first, np.minimum(last, edges)) if is_left else (np.maximum(first, edges), last)
        is_there = (at == beside) & (owners[at] == group.owners[rows])
        keys[name] = slices(texts.codes, first, np.where(is_there, last, first))
    return keys


@cache
def _database() -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config={"autoinstall_known_extensions": False, "enable_external_access": False})


def _in_dictionary_order(syllables: pa.Array) -> pa.ChunkedArray:
    with _database().cursor() as cursor:
        ordered = cursor.from_arrow(pa.table({"syllable": syllables})).order("syllable collate bo, syllable")
        return ordered.to_arrow_table()["syllable"]


def first_in_order(tables: list[pa.Table], most: int) -> pa.Table:
    """The tables have the columns of `sort_keys`. Matches with the same keys stay in the order of the build."""
    matches = pa.concat_tables(tables)
    keys = pa.chunked_array([chunk for name in _KEYS for chunk in matches[name].chunks])
    order = _in_dictionary_order(keys.unique()).cast(keys.type)
    ranks = pa.table({name: pc.index_in(matches[name], order) for name in _KEYS})
    return matches.take(pc.sort_indices(ranks, [(name, "ascending") for name in _KEYS])[:most])
