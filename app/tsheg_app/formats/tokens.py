"""What the formats share: how a word is spelt, and a table's labels as flat columns over its tokens."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import Tokens
from tsheg.text.codepoints import combined
from tsheg_pipelines.read.wylie import to_wylie
from tsheg_schemas.tables import SENTENCES


class Annotated(NamedTuple):
    """Some documents. Each of `sentences` has the number of its `document` among them."""

    names: Sequence[Any]
    texts: Sequence[str]
    languages: Sequence[str]
    profiles: Sequence[str]
    sentences: pa.Table


@lru_cache(maxsize=1 << 16)
def wylie_word(word: str) -> str:
    """Wylie writes a tsheg as a space, so `_` stands for one inside a word."""
    return "_".join(to_wylie(in_one_piece(word)).split()) or word


def in_one_piece(word: str) -> str:
    """A word may run across a wrapped line."""
    return "".join(word.split())


def layer_in(sentences: pa.Table, name: str) -> pa.ListArray:
    """Null where it was skipped, or where the build is older than the layer."""
    present = name in sentences.column_names
    return combined(sentences[name]) if present else pa.nulls(len(sentences), SENTENCES.field(name).type)


def labels_in(sentences: pa.Table, name: str, counts: Array) -> pa.StringArray:
    """One for each token, or a null. `counts` are each sentence's tokens."""
    if not (lists := layer_in(sentences, name)).null_count:
        return lists.flatten()
    present = np.repeat(np.asarray(lists.is_valid()), counts)
    return lists.flatten().take(pa.array(np.cumsum(present) - 1, mask=~present))


def arguments_in(sentences: pa.Table, tokens: Tokens) -> tuple[Array, Array, pa.StringArray]:
    """Verbs and heads as indexes into all the tokens, and roles."""
    lists = layer_in(sentences, "arguments")
    links, firsts = lists.flatten(), tokens.bounds[pc.list_parent_indices(lists).to_numpy()]
    return firsts + links.field("verb").to_numpy(), firsts + links.field("head").to_numpy(), links.field("role")


class Predicates(NamedTuple):
    """Those that have a token of their own: `first` to `limit`, of all the tokens."""

    fields: pa.StructArray
    sentence: Array
    shift: Array  # from its offsets to positions in the tokens' codes
    first: Array
    limit: Array


def predicates_in(sentences: pa.Table, tokens: Tokens) -> Predicates:
    lists = layer_in(sentences, "predicates")
    fields, sentence = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    shift = (tokens.sentences.bounds[:-1] - sentences["start"].to_numpy())[sentence]
    first, limit = predicate_tokens(tokens.start, tokens.end, *spans_of(fields, shift))
    kept = first < limit
    return Predicates(fields.filter(kept), sentence[kept], shift[kept], first[kept], limit[kept])


def spans_of(structs: pa.StructArray, shift: Array) -> tuple[Array, Array]:
    return structs.field("start").to_numpy() + shift, structs.field("end").to_numpy() + shift


def overlapped(token_starts: Any, token_ends: Any, starts: Any, ends: Any) -> tuple[Array, Array]:
    """The first token that each span touches, and the one after its last."""
    return np.searchsorted(token_ends, starts, "right"), np.searchsorted(token_starts, ends)


def predicate_tokens(token_starts: Any, token_ends: Any, starts: Any, ends: Any) -> tuple[Array, Array]:
    """The same for predicates. A token that two share goes to the earlier one."""
    first, limit = overlapped(token_starts, token_ends, starts, ends)
    return np.maximum(first, np.append(0, limit)[:-1]), limit
