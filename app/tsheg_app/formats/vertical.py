"""A token a line inside XML's tags, for the Corpus Workbench and Sketch Engine."""

import json
import re
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import values_in
from tsheg.layers import TOKEN_VALUES, TOKENS
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.search_keys import token_keys
from tsheg_app.exporting.export import Export
from tsheg_app.exporting.selection import Portion, Selection
from tsheg_app.formats.conllu import IN_COLUMNS
from tsheg_app.formats.strings import glued, in_one_piece, placed, respelt, where, wylie_word

_VALUES = list(dict.fromkeys([*IN_COLUMNS, *TOKEN_VALUES]))  # CoNLL-U's three come first, in its order
_ATTRIBUTES = ["source_id", "site", "url", "title", "date", "profile"]
_LONGEST_VALUE = 1000  # code points, which stay under CWB's 4,096 bytes
_BLANKS = re.compile(r"[\s\x00-\x1f]+")
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME = re.compile("[a-z][a-z0-9_]{0,63}")


def export_vertical(export: Export) -> Selection:
    spell = wylie_word if export.wylie else in_one_piece

    @lru_cache(1 << 17)
    def cell(word: str) -> str:
        return _escaped(spell(word)) or "_"

    def cells_of(words: pa.StringArray) -> pa.StringArray:
        return respelt(words, cell, keeps_plain=not export.wylie)

    def write(portion: Portion) -> pa.StringArray:
        sentences, tokens = portion.sentences, tokens_in(portion.sentences)
        cells = [cells_of(tokens.texts())]
        for shape in _VALUES:
            values = values_in(sentences, shape, np.diff(tokens.bounds))
            cells.append((cells_of(values) if shape.is_tibetan else respelt(values, _escaped)).fill_null("_"))
        cells.append(cells_of(token_keys(tokens.sentences, tokens.start, tokens.end)))
        bodies = pc.binary_join(tokens.nested(pc.binary_join_element_wise(*cells, "\t")), "\n")
        openings = pa.array(map(_opening, portion.opened.to_pylist()), pa.string())
        openings = placed(openings, np.flatnonzero(sentences["opens"]), len(sentences))
        return glued(openings, "<s>\n", bodies, "\n</s>\n", where(sentences["closes"], "</doc>\n"))

    return export.write([*TOKENS, *(shape.column for shape in _VALUES)], [*_ATTRIBUTES, "metadata"], {"vert": write})


def _opening(document: dict[str, Any]) -> str:
    """The record's own fields follow the columns, if they are plain values with plain names."""
    values = {"id": document["doc_id"]} | {name: document[name] or "" for name in _ATTRIBUTES}
    for field, value in json.loads(document["metadata"]).items():
        if _NAME.fullmatch(name := re.sub("[ .-]", "_", field.lower())) and isinstance(value, str | int | float):
            values.setdefault(name, str(value))
    return "<doc " + " ".join(f'{name}="{_attribute(value)}"' for name, value in values.items()) + ">\n"


def _attribute(value: str) -> str:
    return _escaped(_BLANKS.sub(" ", value).strip()).replace('"', "&quot;")


def _escaped(value: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", value[:_LONGEST_VALUE]))
