"""A sentence a line: word/TAG between spaces, with each span in brackets, and notes in braces."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import FlatLinks, FlatSpans, links_in, spans_in, values_in
from tsheg.compiled import Array
from tsheg.layers import LINKS, SPANS, UPOS
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg.shapes import Spans
from tsheg_app.formats.strings import blocks_of, bytes_of, glued, listed, placed, respelt, spelt, where
from tsheg_app.formats.tokens import Annotated, in_one_piece, wylie_word


def as_text(documents: Annotated, wylie: bool) -> Iterator[memoryview]:
    return (bytes_of(_lines(block, wylie)) for block in blocks_of(documents.sentences))


def _lines(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    tokens = tokens_in(sentences)
    forms = respelt(tokens.texts(), wylie_word if wylie else in_one_piece)
    tags = respelt(values_in(sentences, UPOS, np.diff(tokens.bounds)), lambda tag: tag and f"/{tag}")
    pieces = [forms, tags, *(_links(links_in(sentences, shape, tokens), forms, tokens) for shape in LINKS)]
    for shape in (shape for shape in SPANS if shape.brackets):
        opening, closing = _brackets(spans_in(sentences, shape, tokens), shape, len(forms))
        pieces = [opening, *pieces, closing]
    return glued(pc.binary_join(tokens.nested(glued(*pieces)), " "), "\n")


def _links(links: FlatLinks, forms: pa.StringArray, tokens: Tokens) -> pa.StringArray:
    return listed(glued(links.labels, ":", _names(forms, tokens, links.sources)), links.targets, len(forms), "{", "}")


def _brackets(spans: FlatSpans, shape: Spans, size: int) -> tuple[pa.StringArray, pa.StringArray]:
    """What stands before each token, and what after it."""
    flags = (where(spans.fields.field(flag), "," + flag.replace("_", "-")) for flag in shape.flags)
    opening = pa.repeat(shape.brackets[0], len(spans.first))
    closing = glued(shape.brackets[1] + "{", spans.fields.field(shape.label), *flags, "}")
    return placed(opening, spans.first, size), placed(closing, spans.limit - 1, size)


def _names(forms: pa.StringArray, tokens: Tokens, sources: Array) -> pa.StringArray:
    """A link's source is numbered if the same word comes earlier in the sentence."""
    distinct = forms.dictionary_encode()
    bare = pc.utf8_rtrim(distinct.dictionary, "་༌").dictionary_encode()
    words = bare.indices.to_numpy()[distinct.indices.to_numpy()].astype(np.int64)
    uses = np.sort(words << 32 | np.arange(len(words)))
    firsts = tokens.bounds[np.searchsorted(tokens.bounds, sources, "right") - 1]
    earlier = np.searchsorted(uses, words[sources] << 32 | sources) - np.searchsorted(
        uses, words[sources] << 32 | firsts
    )
    return glued(bare.dictionary.take(words[sources]), where(earlier > 0, glued("#", spelt(earlier + 1))))
