"""The keys by which rows meet in a shuffle."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.text.codepoints import from_arrow
from tsheg.text.keys import wide_keys


def hashes_of(strings: pa.Array | pa.ChunkedArray) -> Array:
    return wide_keys(*from_arrow(strings))[0]


def among(keys: Array, others: Array) -> Array:
    """Several times as fast as NumPy's `isin`, which sorts both."""
    return np.asarray(pc.is_in(keys, pa.array(others)))


def is_repeated(keys: Array) -> Array:
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def run_starts(*columns: Array) -> Array:
    """For sorted rows, whether each differs from the one before it."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], 0)
    return starts


def distinct(table: pa.Table) -> pa.Table:
    """Each row of integers once, sorted."""
    order = np.lexsort([column.to_numpy() for column in reversed(table.columns)])
    return table.take(order[run_starts(*(column.to_numpy()[order] for column in table.columns))])


def looked_up(keys: Array, known: pa.ChunkedArray, values: pa.ChunkedArray) -> Array:
    """The value in the first row that has each key, or else the key itself."""
    return np.asarray(pc.coalesce(values.take(pc.index_in(keys, known)), keys))
