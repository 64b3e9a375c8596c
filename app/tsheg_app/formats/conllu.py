"""CoNLL-U without a tree. Spans and links go in MISC, where `tsheg.gold.conllu` reads them back."""

import unicodedata
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import FlatSpans, edges_of, links_in, spans_in, touched_tokens, values_in
from tsheg.compiled import Array
from tsheg.layers import SHAPES, TOKEN_VALUES
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg.shapes import CONLLU_COLUMNS, Links, Shape, Spans, TokenValues, camel_case
from tsheg_app.formats.strings import (
    glued,
    in_one_piece,
    listed,
    placed,
    respelt,
    spelt,
    where,
    wylie_word,
)

_composed = partial(unicodedata.normalize, "NFC")  # the format allows no other spelling
IN_COLUMNS = [shape for name in CONLLU_COLUMNS for shape in TOKEN_VALUES if shape.conllu == name]


def conllu_of(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    tokens = tokens_in(sentences)
    words, counts = tokens.texts().dictionary_encode(), np.diff(tokens.bounds)
    forms, spaced = respelt(words, _form), np.roll(tokens.start, -1) > tokens.end
    spaced |= _fusing(forms, words)
    spaced[tokens.bounds[1:] - 1] = sentences["spaced"].to_numpy()
    notes = (note for shape in SHAPES if shape not in IN_COLUMNS for note in _notes(sentences, shape, tokens))
    spellings = respelt(words, partial(_spelling_notes, wylie=wylie))
    misc = pc.ascii_ltrim(glued(*notes, spellings, where(~spaced, "|SpaceAfter=No")), "|")
    cells = (_cells(values_in(sentences, shape, counts), shape) for shape in IN_COLUMNS)
    misc = pc.if_else(pc.equal(misc, ""), "_", misc)
    rows = pc.binary_join_element_wise(_ids(tokens), forms, *cells, "_\t_\t_\t_", misc, "\t")
    text = pc.utf8_rtrim(pc.binary_join(tokens.nested(glued(forms, where(spaced, " "))), ""), " ")
    return glued(
        where(sentences["opens"], glued("# newdoc id = ", sentences["name"], "\n")),
        *("# sent_id = ", pc.replace_substring(sentences["name"], "/", "_"), "-", spelt(sentences["number"])),
        *("\n# profile = ", sentences["profile"], "\n# text = ", text, "\n"),
        *(pc.binary_join(tokens.nested(rows), "\n"), "\n\n"),
    )


def _cells(values: pa.StringArray, shape: TokenValues) -> pa.StringArray:
    return (respelt(values, lambda word: _form(word) or "_") if shape.is_tibetan else values).fill_null("_")


def _notes(sentences: pa.Table, shape: Shape, tokens: Tokens) -> list[pa.StringArray]:
    """Columns with a text for each token, which is empty or starts with a bar."""
    if isinstance(shape, Spans):
        return _span_notes(spans_in(sentences, shape, tokens), shape, tokens)
    if isinstance(shape, Links):
        return _link_notes(sentences, shape, tokens)
    values = values_in(sentences, shape, np.diff(tokens.bounds))
    return [respelt(values, lambda value: value and f"|{shape.conllu_name}={_in_note(value)}")]


def _span_notes(spans: FlatSpans, shape: Spans, tokens: Tokens) -> list[pa.StringArray]:
    name, size = shape.conllu_name, len(tokens.start)
    span, token = _spread(spans.first, spans.limit)
    marks = pc.if_else(token == spans.first[span], f"|{name}=B-", f"|{name}=I-")
    notes = [placed(glued(marks, spans.fields.field(shape.label).take(span)), token, size)]
    if shape.parts:
        parts = spans.fields.field("parts")
        edges = edges_of(parts.flatten(), spans.shift[pc.list_parent_indices(parts).to_numpy()])
        part, token = _spread(*touched_tokens(tokens.start, tokens.end, *edges))
        notes.append(listed(parts.flatten().field(shape.parts.label).take(part), token, size, f"|{name}Part=", ""))
    flags = [where(spans.fields.field(flag), f"|{camel_case(flag)}=Yes") for flag in shape.flags]
    if shape.has_head:
        heads = tokens.bounds[spans.sentence] + spans.fields.field("head").to_numpy()
        notes.append(placed(glued(pa.repeat(f"|{name}Head=Yes", len(heads)), *flags), heads, size))
    elif flags:
        notes.append(placed(glued(*flags), spans.first, size))
    return notes


def _link_notes(sentences: pa.Table, shape: Links, tokens: Tokens) -> list[pa.StringArray]:
    """A source goes by a name, not by its ID, so that links outlast the renumbering that mending a cut brings."""
    (sources, targets, labels), size = links_in(sentences, shape, tokens), len(tokens.start)
    named, which = np.unique(sources, return_inverse=True)
    sentence = np.searchsorted(tokens.bounds, named, "right")
    names = glued(shape.source[0], spelt(np.arange(len(named)) + 1 - np.searchsorted(sentence, sentence)))
    return [
        placed(glued(f"|{camel_case(shape.source)}=", names), named, size),
        listed(glued(names.take(which), ":", labels), targets, size, f"|{shape.conllu_name}=", ""),
    ]


def _spread(firsts: Array, limits: Array) -> tuple[Array, Array]:
    """For each token of some spans: its span, and itself."""
    spans = np.repeat(np.arange(len(firsts)), limits - firsts)
    return spans, np.arange(len(spans)) + (limits - np.cumsum(limits - firsts))[spans]


def _ids(tokens: Tokens) -> pa.StringArray:
    return spelt(np.arange(len(tokens.start)) + 1 - np.repeat(tokens.bounds[:-1], np.diff(tokens.bounds)))


def _form(word: str) -> str:
    return _composed(in_one_piece(word))


def _in_note(value: str) -> str:
    return _form(value).replace("|", "\\p")


def _spelling_notes(word: str, wylie: bool) -> str:
    notes = "|Translit=" + _in_note(wylie_word(word)) if wylie else ""
    if unicodedata.is_normalized("NFC", whole := in_one_piece(word)):
        return notes
    return "|CodePoints=" + ",".join(f"{ord(each):04X}" for each in whole) + notes


def _fusing(forms: pa.StringArray, words: pa.DictionaryArray) -> Array:
    """The tokens that a stray mark after them would fuse with. Nothing else does, below Korean's letters."""
    may_fuse = pc.match_substring_regex(words.dictionary, r"^(?:\pM|[^\x00-\x{10ff}])").take(words.indices)
    fusing, rows = np.zeros(len(forms), bool), np.flatnonzero(may_fuse[1:])
    pairs = glued(forms.take(rows), forms.take(rows + 1)).to_pylist()
    fusing[rows] = [not unicodedata.is_normalized("NFC", pair) for pair in pairs]
    return fusing
