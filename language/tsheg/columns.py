"""A sentence table's annotations in flat arrays over all of its tokens, for each shape."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel, unsigned
from tsheg.segmenter.tokens import Tokens
from tsheg.shapes import Links, Shape, Spans, TokenValues
from tsheg.text.codepoints import combined


def column_in(sentences: pa.Table, shape: Shape) -> pa.ListArray:
    """Null where the layer was skipped, or where the build is older than the layer."""
    present = shape.column in sentences.column_names
    return combined(sentences[shape.column]) if present else pa.nulls(len(sentences), shape.type)


def values_in(sentences: pa.Table, shape: TokenValues, counts: Array) -> pa.StringArray:
    """One for each token, or a null. `counts` are each sentence's tokens."""
    if not (lists := column_in(sentences, shape)).null_count:
        return lists.flatten()
    present = np.repeat(np.asarray(lists.is_valid()), counts)
    return lists.flatten().take(pa.array(np.cumsum(present) - 1, mask=~present))


def with_values(lists: pa.Array | pa.ChunkedArray, tokens: Array, values: pa.Array) -> pa.ListArray:
    """A column of values for each token, coded, with other values for some of the tokens."""
    lists, newer = combined(lists), values.dictionary_encode()
    older = lists.flatten().dictionary_encode()
    codes = older.indices.to_numpy().copy()
    codes[tokens] = newer.indices.to_numpy() + len(older.dictionary)
    names = pa.concat_arrays([older.dictionary, newer.dictionary])
    offsets = lists.offsets.to_numpy()
    return pa.ListArray.from_arrays(offsets - offsets[0], pa.DictionaryArray.from_arrays(codes, names, safe=False))


def as_coded(lists: pa.Array | pa.ChunkedArray) -> pa.ListArray:
    """Lists of strings with one dictionary, in the order of first use. The same values then have the same codes."""
    lists = combined(lists)
    values = lists.flatten().dictionary_encode()
    distinct = values.dictionary.dictionary_encode()
    codes, used = _in_order_of_use(values.indices.drop_null().to_numpy(), distinct.indices.to_numpy())
    if values.null_count:
        codes = pc.replace_with_mask(values.indices, values.is_valid(), pa.array(codes))
    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0))).astype(np.int32)
    coded = pa.DictionaryArray.from_arrays(codes, distinct.dictionary.take(used), safe=False)
    return pa.ListArray.from_arrays(offsets, coded, mask=lists.is_null() if lists.null_count else None)


def as_strings(lists: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return lists.cast(pa.list_(pa.string()))


@kernel
def _in_order_of_use(codes: Array, names: Array) -> tuple[Array, Array]:
    """New codes for `names[codes]`, and the name that each stands for."""
    newer, used, count = np.empty(len(codes), np.int32), np.empty(len(names), np.int32), 0
    numbers = np.full(len(names), -1, np.int32)
    for at, code in enumerate(codes):
        name = unsigned(names[unsigned(code)])
        if numbers[name] < 0:
            numbers[name], used[count], count = count, name, count + 1
        newer[at] = numbers[name]
    return newer, used[:count]


class FlatLinks(NamedTuple):
    sources: Array  # indexes into all the tokens
    targets: Array
    labels: pa.StringArray


def links_in(sentences: pa.Table, shape: Links, tokens: Tokens) -> FlatLinks:
    lists = column_in(sentences, shape)
    links, firsts = lists.flatten(), tokens.bounds[pc.list_parent_indices(lists).to_numpy()]
    sources, targets = (firsts + links.field(name).to_numpy() for name in shape.token_indexes)
    return FlatLinks(sources, targets, links.field(shape.label))


class FlatSpans(NamedTuple):
    """A span has tokens `first` to `limit`, of all the tokens."""

    fields: pa.StructArray
    sentence: Array
    shift: Array  # from its offsets to positions in the tokens' codes
    first: Array
    limit: Array


def spans_in(sentences: pa.Table, shape: Spans, tokens: Tokens, may_share: bool = False) -> FlatSpans:
    """Unless spans `may_share` a token, it goes to the earlier one, and a span that is left with none is left out."""
    lists = column_in(sentences, shape)
    fields, sentence = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    shift = (tokens.sentences.bounds[:-1] - sentences["start"].to_numpy())[sentence]
    first, limit = (touched_tokens if may_share else owned_tokens)(tokens.start, tokens.end, *edges_of(fields, shift))
    if (kept := first < limit).all():
        return FlatSpans(fields, sentence, shift, first, limit)
    return FlatSpans(fields.filter(kept), sentence[kept], shift[kept], first[kept], limit[kept])


def edges_of(spans: pa.StructArray, shift: Array) -> tuple[Array, Array]:
    return spans.field("start").to_numpy() + shift, spans.field("end").to_numpy() + shift


def touched_tokens(token_starts: Any, token_ends: Any, starts: Any, ends: Any) -> tuple[Array, Array]:
    """The first token that each span touches, and the one after its last."""
    return np.searchsorted(token_ends, starts, "right"), np.searchsorted(token_starts, ends)


def owned_tokens(token_starts: Any, token_ends: Any, starts: Any, ends: Any) -> tuple[Array, Array]:
    """The same, but a token that two spans share goes to the earlier one."""
    first, limit = touched_tokens(token_starts, token_ends, starts, ends)
    return np.maximum(first, np.append(0, limit)[:-1]), limit
