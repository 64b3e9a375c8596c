"""What a token pattern can ask of a token, and the lemma of a verb's stem that is typed in its place."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.bundle import Bundle
from tsheg.layers.arguments import ROLES
from tsheg.layers.lemmas.model import Lemmatizer, lemmatizer_from
from tsheg.text.codepoints import from_strings
from tsheg_app.search.row_groups import Array, Place, RowGroup, flags, scan, view
from tsheg_app.search.scope import Scope
from tsheg_app.search.syllables import ACHUNG_AFFIXES

_AFFIXES = [affix + tsheg for affix in (*ACHUNG_AFFIXES, *"སར") for tsheg in ("", "་")]
_WORD = r"[\pL\pN]"


class Values(NamedTuple):
    """`names[codes[i]]` belongs to token `i`, or to `tokens[i]` if a token can have none or several."""

    names: pa.StringArray
    codes: Array
    tokens: Array | None = None

    def where(self, wanted: pa.BooleanArray, size: int) -> Array:
        """The tokens that have one of the `wanted` names."""
        found = flags(wanted).take(self.codes)
        return found if self.tokens is None else np.bincount(self.tokens[found], minlength=size) > 0

    @property
    def is_word(self) -> Array:
        """For each name, whether it is more than punctuation."""
        return flags(pc.match_substring_regex(self.names, _WORD))


def _coded(strings: pa.Array, tokens: Array | None = None) -> Values:
    coded = strings.dictionary_encode()
    return Values(coded.dictionary, view(coded.indices), tokens)


def _column(name: str, group: RowGroup) -> Values:
    return _coded(group.column(name).flatten())


def _forms(group: RowGroup) -> Values:
    spelt = _column("tokens", group)
    return spelt._replace(names=pc.utf8_rtrim(spelt.names, "་"))


@lru_cache(maxsize=256)
def _known_keys(shard: Path, group: int) -> list[pa.StringArray]:
    """Empty until they are worked out, which takes as long as the rest of a search. They are small."""
    return []


def words(group: RowGroup) -> Values:
    """Search keys. A key depends on whether an affix follows, so a spelling that stands before one gets a second."""
    from tsheg.text.search_keys import search_keys  # a plain query loads no kernel

    spelt, codes, _ = _column("tokens", group)
    hosts = np.flatnonzero(flags(pc.is_in(spelt, pa.array(_AFFIXES))).take(codes[1:]))
    hosts = hosts[~flags(pc.ends_with(spelt, "་"))[codes[hosts]]]
    twice, codes = np.flatnonzero(is_host := np.bincount(codes[hosts]) > 0), codes.copy()
    codes[hosts] = len(spelt) + np.cumsum(is_host)[codes[hosts]] - 1
    before_affix = np.arange(len(spelt) + len(twice)) >= len(spelt)
    if not (keys := _known_keys(group.place.sentences, group.place.group)):
        keys.append(search_keys(pa.concat_arrays([spelt, spelt.take(twice)]), before_affix))
    return Values(keys[0], codes)


def field_tokens(group: RowGroup, column: str, field: str) -> Array:
    """A field that holds an index into its sentence's tokens, as numbers in the row group."""
    lists = group.column(column)
    return np.asarray(group.bounds[view(lists.value_parent_indices())] + view(lists.flatten().field(field)))


def _field(column: str, field: str, group: RowGroup) -> Values:
    return _coded(group.column(column).flatten().field(field).cast(pa.string()), field_tokens(group, column, "head"))


def argument_heads(role: str, group: RowGroup) -> Values:
    """The lemmas of a verb's arguments in that role."""
    own, lemmas = flags(pc.equal(group.column("arguments").flatten().field("role"), role)), _column("lemmas", group)
    verbs, heads = (field_tokens(group, "arguments", field)[own] for field in ("verb", "head"))
    return Values(lemmas.names, lemmas.codes[heads], verbs)


class Attribute(NamedTuple):
    column: str  # a build without it cannot answer
    values: Callable[[RowGroup], Values]
    is_tibetan: bool = False  # or else a tag, in any letter case


ATTRIBUTES = {
    "word": Attribute("tokens", words, True),
    "form": Attribute("tokens", _forms, True),
    "lemma": Attribute("lemmas", partial(_column, "lemmas"), True),
    "upos": Attribute("upos", partial(_column, "upos")),
    "xpos": Attribute("xpos", partial(_column, "xpos")),
    "predicate": Attribute("predicates", partial(_field, "predicates", "kind")),
    "headword": Attribute("predicates", partial(_field, "predicates", "headword"), True),
    "negated": Attribute("predicates", partial(_field, "predicates", "negated")),
    "role": Attribute("arguments", partial(_field, "arguments", "role")),
    **{role: Attribute("arguments", partial(argument_heads, role), True) for role in ROLES},
}


_ENOUGH = 200  # uses to judge by


@cache
def _lemmatizer() -> Lemmatizer:
    return lemmatizer_from(Bundle().arrays("verbs"))


def present_stem(form: str, places: Iterable[Place]) -> str | None:
    """None if it is a lemma itself. Many stems are also nouns, as ཆོས is, and there the corpus decides."""
    stem = _lemmatizer().lemmas(from_strings([form]), np.array([0]), np.array([len(form)]), np.array([True]))[0].as_py()
    if stem == form:
        return None

    def uses(group: RowGroup) -> list[int]:
        def having(attribute: str, name: str) -> np.ndarray:
            values = group.derived(ATTRIBUTES[attribute].values)
            return values.where(pc.equal(values.names, name), group.bounds[-1])

        return [having("lemma", form).sum(), (having("lemma", stem) & having("word", form)).sum()]

    seen = np.zeros(2, int)
    for own in scan(places, Scope(), uses):
        if (seen := seen + own).sum() >= _ENOUGH:
            break
    as_itself, as_verb = seen
    return str(stem) if as_verb >= as_itself else None
