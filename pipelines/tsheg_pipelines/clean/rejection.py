"""What a filter is given, and what it answers."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from tsheg.compiled import Array
from tsheg.text.atoms import Atoms
from tsheg.text.codepoints import Texts


class Documents(NamedTuple):
    """A shard's cleaned documents in three forms. The table has the columns of `CLEANED`."""

    table: pa.Table
    texts: Texts
    atoms: Atoms


class Rejection(NamedTuple):
    reason: str
    applies: Array  # for each document
    detail: Callable[[int], str]  # given its row
