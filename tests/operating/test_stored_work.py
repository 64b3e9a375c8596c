"""Stored work comes back as it went, and the same rows give the same bytes."""

import pyarrow as pa
import pytest

from tsheg.columns import as_coded
from tsheg.shapes import CODED_STRINGS
from tsheg_schemas.storage.shards import decode, encode_arrow


@pytest.mark.parametrize("rows", [slice(None), slice(2, 4), slice(1, 2)])
def test_offsets_come_back_whatever_their_steps(rows):
    offsets = [[0, 3, 130, 258], [], [70_000, 70_005], [2, 2**31 - 1], [0, 127, 0, 128, 0]]
    table = pa.table({"token_starts": pa.array(offsets, pa.list_(pa.int32())), "text": list("abcde")})[rows]
    content = bytes(encode_arrow(table))
    assert decode(content).equals(table, check_metadata=True)
    assert decode(content, ["text", "token_starts"]) == table.select(["text", "token_starts"])


def test_coded_strings_give_the_same_bytes_however_they_were_coded():
    def coded(offsets, codes, names):
        return pa.ListArray.from_arrays(offsets, pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), names))

    skipped = pa.nulls(1, CODED_STRINGS)
    one = [coded([0, 3], [2, 0, 3], ["b", "unused", "a", "a"]), skipped, coded([0, 1], [0], ["c"])]
    other = [coded([0, 3], [1, 2, 1], ["c", "a", "b"]), skipped, coded([0, 1], [1], ["b", "c"])]
    first, second = (bytes(encode_arrow(pa.table({"upos": pa.chunked_array(each)}))) for each in (one, other))
    assert first == second
    assert decode(first)["upos"].to_pylist() == [["a", "b", "a"], None, ["c"]]


@pytest.mark.parametrize("values", [[["a", None], [None, "b", "a"]], [[None]]])
def test_a_layer_may_leave_a_token_without_a_value(values):
    assert as_coded(pa.array(values, pa.list_(pa.string()))).to_pylist() == values
