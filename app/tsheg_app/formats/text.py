"""A sentence a line: word/TAG between spaces, with each predicate in brackets, and notes in braces."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg_app.formats.strings import blocks_of, bytes_of, glued, listed, placed, respelt, spelt, where
from tsheg_app.formats.tokens import Annotated, arguments_in, in_one_piece, labels_in, predicates_in, wylie_word


def as_text(documents: Annotated, wylie: bool) -> Iterator[memoryview]:
    return (bytes_of(_lines(block, wylie)) for block in blocks_of(documents.sentences))


def _lines(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    tokens = tokens_in(sentences)
    forms = respelt(tokens.texts(), wylie_word if wylie else in_one_piece)
    tags = respelt(labels_in(sentences, "upos", np.diff(tokens.bounds)), lambda tag: tag and f"/{tag}")
    (verbs, heads, roles), size = arguments_in(sentences, tokens), len(forms)
    links = listed(glued(roles, ":", _names(forms, tokens, verbs)), heads, size, "{", "}")
    fields, _, _, first, limit = predicates_in(sentences, tokens)
    flags = where(fields.field("negated"), ",negated"), where(fields.field("by_rule"), ",by-rule")
    closing = placed(glued("]{", fields.field("kind"), *flags, "}"), limit - 1, size)
    words = glued(placed(pa.repeat("[", len(first)), first, size), forms, tags, links, closing)
    return glued(pc.binary_join(tokens.nested(words), " "), "\n")


def _names(forms: pa.StringArray, tokens: Tokens, verbs: Array) -> pa.StringArray:
    """A verb is numbered if the same word comes earlier in the sentence."""
    distinct = forms.dictionary_encode()
    bare = pc.utf8_rtrim(distinct.dictionary, "་༌").dictionary_encode()
    words = bare.indices.to_numpy()[distinct.indices.to_numpy()].astype(np.int64)
    uses = np.sort(words << 32 | np.arange(len(words)))
    firsts = tokens.bounds[np.searchsorted(tokens.bounds, verbs, "right") - 1]
    earlier = np.searchsorted(uses, words[verbs] << 32 | verbs) - np.searchsorted(uses, words[verbs] << 32 | firsts)
    return glued(bare.dictionary.take(words[verbs]), where(earlier > 0, glued("#", spelt(earlier + 1))))
