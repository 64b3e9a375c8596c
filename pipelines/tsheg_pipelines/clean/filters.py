"""Each filter names a reason and says which documents it applies to. The first that applies decides."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.text.language import DZONGKHA, UNDETERMINED


class Rejection(NamedTuple):
    reason: str
    applies: pa.ChunkedArray
    detail: str  # may name the document's columns in braces


def empty(documents: pa.Table) -> Rejection:
    return Rejection("empty", pc.equal(documents["length"], 0), "nothing but white space")


def not_tibetan(documents: pa.Table) -> Rejection:
    """Catch menus and foreign pages that only quote a few Tibetan words."""
    applies = pc.equal(documents["language"], UNDETERMINED)
    return Rejection("not_tibetan", applies, "{tibetan_share:.0%} of its letters are Tibetan")


def dzongkha(documents: pa.Table) -> Rejection:
    applies = pc.equal(documents["language"], DZONGKHA)
    return Rejection("dzongkha", applies, "its grammar words are Dzongkha")


FILTERS = (empty, not_tibetan, dzongkha)
