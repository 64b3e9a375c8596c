"""A portion of a build in each of the text formats."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import values_in
from tsheg.errors import InputError
from tsheg.layers import SHAPES, TOKEN_EDGES, TOKEN_VALUES
from tsheg.segmenter.tokens import with_columns
from tsheg.text.codepoints import combined
from tsheg_app.exporting.selection import Portion
from tsheg_app.formats.conllu import conllu_of
from tsheg_app.formats.jsonl import json_objects
from tsheg_app.formats.strings import glued, placed, relisted, respelt, where
from tsheg_app.formats.tokens import in_one_piece, wylie_word
from tsheg_pipelines.read.wylie import to_wylie
from tsheg_schemas.storage.output import Build
from tsheg_schemas.tables import DOCUMENTS

ANNOTATIONS = [*TOKEN_EDGES, *(shape.column for shape in SHAPES)]
_SENTENCE = ["doc_id", "index", "start", "end", "text", "tokens", *ANNOTATIONS]
_ORIGINS = ["source_id", "site", "url", "date", "profile"]
_SYLLABLE = re.compile("[\u0f00-\u0f0a\u0f0d-\u0fff]*[་༌]|[\u0f00-\u0fff]+")
_PIECE = re.compile("(?s).{1,100000}[^་]*+་?")  # whole syllables, and not so many that their list is large


class Records(NamedTuple):
    columns: list[str]
    document_columns: list[str]
    table: Callable[[Portion, bool], pa.Table]  # with Wylie or not


def respelt_lists(tokens: pa.ChunkedArray, spell: Callable[[str], str]) -> pa.ListArray:
    return relisted(lists := combined(tokens), respelt(lists.flatten(), spell))


def wylie_texts(texts: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    return pa.array((b"".join(_in_wylie(text.as_py())) for text in texts), pa.string())


def _in_wylie(text: str) -> Iterator[bytes]:
    """Each distinct syllable is converted once. A space that stands for a shad is `_`, or it would be a tsheg."""
    for piece in _PIECE.finditer(text):
        spaced = re.sub("(?<=[ཀ-\u0fbc]) ", "_", piece.group())
        yield _SYLLABLE.sub(lambda syllable: to_wylie(syllable.group()), spaced).encode()


def _sentences(portion: Portion, wylie: bool) -> pa.Table:
    stored = portion.sentences.column_names  # a build has only the layers of its release
    table = portion.sentences.select([name for name in _SENTENCE if name in stored])
    for name in _ORIGINS:
        table = table.append_column(name, portion.documents[name].take(portion.sentences["document"]))
    return table.append_column("wylie", respelt_lists(table["tokens"], to_wylie)) if wylie else table


def _documents(portion: Portion, wylie: bool) -> pa.Table:
    table = portion.opened
    return table.append_column("wylie", wylie_texts(table["text"])) if wylie else table


RECORDS = {"sentence": Records(_SENTENCE, _ORIGINS, _sentences), "document": Records([], DOCUMENTS.names, _documents)}


class Style(NamedTuple):
    unit: str
    wylie: bool
    bpe: bool


class TextFormat(NamedTuple):
    columns: list[str]
    document_columns: list[str]
    files: dict[str, Callable[[Portion], pa.StringArray]]  # what writes each, by its suffix


def speller(build: Build, style: Style) -> Callable[[str], str]:
    """The codes were learned from words without their last tsheg, so they are applied to such words."""
    if not style.bpe:
        return wylie_word if style.wylie else in_one_piece
    from subword_nmt.apply_bpe import BPE

    if style.wylie:
        raise InputError("the build's BPE codes are for Tibetan script, so BPE text cannot be Wylie.")
    if "models/bpe.codes" not in build.manifest().checksums:
        raise InputError(f"{build.folder}: has no BPE codes. Build again without --skip bpe.")
    bpe = BPE(io.StringIO(build.file("models/bpe.codes").read_bytes().decode()))
    return lru_cache(1 << 17)(lambda token: " ".join(bpe.segment_tokens([in_one_piece(token).rstrip("་") or "་"])))


def spaced_words(portion: Portion, spell: Callable[[str], str]) -> pa.StringArray:
    return pc.binary_join(respelt_lists(portion.sentences["tokens"], spell), " ")


def plain_text(build: Build, style: Style) -> TextFormat:
    spell = speller(build, style)

    def documents(portion: Portion) -> pa.StringArray:
        texts = pc.replace_substring(combined(portion.opened["text"]), "\n\n", "\n")
        return glued(wylie_texts(texts) if style.wylie else texts, "\n\n")

    if style.unit == "document":
        return TextFormat([], ["text"], {"txt": documents})
    return TextFormat(["tokens"], [], {"txt": lambda portion: glued(spaced_words(portion, spell), "\n")})


def json_lines(build: Build, style: Style) -> TextFormat:
    records = RECORDS[style.unit]

    def write(portion: Portion) -> pa.StringArray:
        table = records.table(portion, style.wylie)
        return json_objects({name: table[name] for name in table.column_names}, "\n")

    return TextFormat(records.columns, records.document_columns, {"jsonl": write})


def conllu(build: Build, style: Style) -> TextFormat:
    def write(portion: Portion) -> pa.StringArray:
        owners = portion.documents.take(portion.sentences["document"]).rename_columns({"doc_id": "name"})
        return conllu_of(with_columns(portion.sentences, owners), style.wylie)

    return TextFormat(["text", "start", *ANNOTATIONS], ["profile"], {"conllu": write})


def pairs(build: Build, style: Style) -> TextFormat:
    """The other side's files are named for its field: `translation.en` gives train.en."""
    if not (field := build.manifest().settings["input"].get("translation_field")):
        raise InputError(f"{build.folder}: has no translations. Build again with --translation-field NAME.")
    name, spell = re.sub(r"\W+", "_", field.rpartition(".")[2].strip().lower()), speller(build, style)

    def tibetan(portion: Portion) -> pa.StringArray:
        return glued(spaced_words(portion, spell), pc.if_else(portion.sentences["closes"], "\n", " "))

    def other(portion: Portion) -> pa.StringArray:
        return respelt(combined(portion.opened["translation"]), lambda text: " ".join(text.split()) + "\n")

    return TextFormat(
        ["tokens"], ["translation"], {"bo": tibetan, "translation" if name in ("", "bo") else name: other}
    )


_ATTRIBUTES = ["source_id", "site", "url", "title", "date", "profile"]
_LONGEST_VALUE = 1000  # code points, which stay under CWB's 4,096 bytes
_BLANKS = re.compile(r"[\s\x00-\x1f]+")
_NAME = re.compile("[a-z][a-z0-9_]{0,63}")


def vertical(build: Build, style: Style) -> TextFormat:
    spell = speller(build, style)

    @lru_cache(1 << 17)
    def cell(word: str) -> str:
        return escape(spell(word)[:_LONGEST_VALUE])

    def write(portion: Portion) -> pa.StringArray:
        sentences, words = portion.sentences, respelt_lists(portion.sentences["tokens"], cell)
        counts, cells = pc.list_value_length(words).to_numpy(), [words.flatten()]
        for shape in sorted(TOKEN_VALUES, key=lambda shape: not shape.is_tibetan):
            cells.append(
                respelt(values_in(sentences, shape, counts), cell if shape.is_tibetan else escape).fill_null("_")
            )
        bodies = pc.binary_join(relisted(words, pc.binary_join_element_wise(*cells, "\t")), "\n")
        openings = pa.array(map(_opening, portion.opened.to_pylist()), pa.string())
        openings = placed(openings, np.flatnonzero(sentences["opens"]), len(sentences))
        return glued(openings, "<s>\n", bodies, "\n</s>\n", where(sentences["closes"], "</doc>\n"))

    return TextFormat(
        ["tokens", *(shape.column for shape in TOKEN_VALUES)], [*_ATTRIBUTES, "metadata"], {"vert": write}
    )


def _opening(document: dict[str, Any]) -> str:
    """The record's own fields follow the columns, if they are plain values with plain names."""
    values = {"id": document["doc_id"]} | {name: document[name] or "" for name in _ATTRIBUTES}
    for field, value in json.loads(document["metadata"]).items():
        if _NAME.fullmatch(name := re.sub("[ .-]", "_", field.lower())) and isinstance(value, str | int | float):
            values.setdefault(name, str(value))
    return "<doc " + " ".join(f'{name}="{_attribute(value)}"' for name, value in values.items()) + ">\n"


def _attribute(value: str) -> str:
    return escape(_BLANKS.sub(" ", value).strip()[:_LONGEST_VALUE], {'"': "&quot;"})
