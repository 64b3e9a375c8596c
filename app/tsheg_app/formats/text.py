"""A sentence a line, with spaces between its tokens.

`annotate` adds word/TAG, each span in brackets, and notes in braces. An export has only words, or their BPE pieces.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.columns import FlatLinks, FlatSpans, links_in, spans_in, values_in
from tsheg.compiled import Array
from tsheg.errors import InputError, SettingsError
from tsheg.layers import LINKS, SPANS, UPOS
from tsheg.segmenter.tokens import Tokens, tokens_in
from tsheg.shapes import Spans
from tsheg.text.codepoints import combined
from tsheg_app.formats.strings import (
    glued,
    in_one_piece,
    listed,
    placed,
    respelt,
    respelt_lists,
    spelt,
    where,
    wylie_texts,
    wylie_word,
)
from tsheg_app.pieces import bpe_speller

if TYPE_CHECKING:  # `annotate` needs none of what an export loads
    from tsheg_app.exporting.export import Export
    from tsheg_app.exporting.selection import Portion, Selection


def tagged_lines(sentences: pa.Table, wylie: bool) -> pa.StringArray:
    tokens = tokens_in(sentences)
    forms = respelt(tokens.texts(), wylie_word if wylie else in_one_piece, keeps_plain=not wylie)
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


def export_text(export: Export) -> Selection:
    if export.choice.unit == "sentence":
        spell = _speller(export)
        return export.write(["tokens"], [], {"txt": lambda portion: glued(_spaced_words(portion, spell), "\n")})
    if export.bpe:
        raise SettingsError("BPE is for sentences as text, and for --to pairs.")

    def documents(portion: Portion) -> pa.StringArray:
        texts = pc.replace_substring(combined(portion.opened["text"]), "\n\n", "\n")
        return glued(wylie_texts(texts) if export.wylie else texts, "\n\n")

    return export.write([], ["text"], {"txt": documents})


def export_bpe(export: Export) -> Selection:
    return export_text(replace(export, bpe=True))


def _other_language(export: Export) -> str | None:
    """The field that held the translations, or else the language that their files told."""
    from tsheg_pipelines.read.fields import LANGUAGE_FIELD
    from tsheg_schemas.storage.shards import read_shard

    if field := export.build.manifest().settings["input"].get("translation_field"):
        return str(field).rpartition(".")[2]
    languages: set[str] = set()
    for shard in export.build.shards("documents"):
        found = pc.extract_regex(read_shard(shard, ["metadata"])["metadata"], f'"{LANGUAGE_FIELD}": "(?P<code>[^"]*)"')
        languages.update(pc.struct_field(found, "code").drop_null().unique().to_pylist())
    return "translation" if len(languages) > 1 or "und" in languages else next(iter(languages), None)


def export_pairs(export: Export) -> Selection:
    """The other side's files are named for its field or its language: `translation.en` gives train.en."""
    if (language := _other_language(export)) is None:
        raise InputError(f"{export.build.folder}: has no translations. Build again with --translation-field NAME.")
    name, spell = re.sub(r"\W+", "_", language.strip().lower()), _speller(export)

    def tibetan(portion: Portion) -> pa.StringArray:
        return glued(_spaced_words(portion, spell), pc.if_else(portion.sentences["closes"], "\n", " "))

    def other(portion: Portion) -> pa.StringArray:
        return respelt(combined(portion.opened["translation"]), lambda text: " ".join(text.split()) + "\n")

    pairs = replace(export, choice=replace(export.choice, unit="document", translated=True))
    return pairs.write(
        ["tokens"], ["translation"], {"bo": tibetan, "translation" if name in ("", "bo") else name: other}
    )


def _speller(export: Export) -> Callable[[str], str]:
    if not export.bpe:
        return wylie_word if export.wylie else in_one_piece
    if export.wylie:
        raise InputError("the build's BPE codes are for Tibetan script, so BPE text cannot be Wylie.")
    return bpe_speller(export.build)


def _spaced_words(portion: Portion, spell: Callable[[str], str]) -> pa.StringArray:
    return pc.binary_join(respelt_lists(portion.sentences["tokens"], spell), " ")
