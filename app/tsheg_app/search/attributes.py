"""What a token pattern can ask of a token, which follows from the layers' shapes, and what a build has of each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import InputError
from tsheg.layers import LEMMAS, SHAPES, UPOS
from tsheg.shapes import BY_RULE, Links, Shape, Spans, TokenValues
from tsheg_app.search.row_groups import Array, Place, Ranges, RowGroup, flags, scan, view
from tsheg_app.search.scope import Scope
from tsheg_app.search.syllables import ACHUNG_AFFIXES

if TYPE_CHECKING:
    from tsheg.layers.lemmas.model import Lemmatizer

_UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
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
def _known_keys(shard: Path, groups: tuple[int, ...]) -> list[pa.StringArray]:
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
    if not (keys := _known_keys(group.place.sentences, group.place.groups)):
        keys.append(search_keys(pa.concat_arrays([spelt, spelt.take(twice)]), before_affix))
    return Values(keys[0], codes)


def times_cut(word: str, group: RowGroup) -> int:
    """How often the word stands as two tokens: a host, and an affix within the same syllable."""
    if not (affixes := [affix for affix in _AFFIXES if word.endswith(affix.rstrip("་"))]):
        return 0
    spelt, codes, _ = _column("tokens", group)
    host = pc.index(spelt, word.removesuffix(affixes[0])).as_py()
    return int(flags(pc.is_in(spelt, pa.array(affixes)))[codes[1:][codes[:-1] == host]].sum())


def field_tokens(group: RowGroup, column: str, field: str) -> Array:
    """A field that holds an index into its sentence's tokens, as numbers in the row group."""
    lists = group.column(column)
    return np.asarray(group.bounds[view(lists.value_parent_indices())] + view(lists.flatten().field(field)))


def span_tokens(group: RowGroup, column: str) -> Ranges:
    """The tokens that each of a column's spans touches."""
    lists = group.column(column)
    rows, (start, end) = (
        view(lists.value_parent_indices()),
        (view(lists.flatten().field(at)) for at in ("start", "end")),
    )
    return Ranges(rows, group.tokens_at(rows, start), group.tokens_at(rows, end - 1) + 1)


def tokens_in(spans: Ranges) -> tuple[Array, Array]:
    """The tokens of each span in turn, and where each span's begin and end among them."""
    lengths = spans.end - spans.start
    bounds = np.append(0, np.cumsum(lengths))
    return np.arange(bounds[-1]) + np.repeat(spans.start - bounds[:-1], lengths), bounds


def _on_one_token(column: str, field: str, token_field: str, group: RowGroup) -> Values:
    values = group.column(column).flatten().field(field).cast(pa.string())
    return _coded(values, field_tokens(group, column, token_field))


def _on_every_token(column: str, field: str, group: RowGroup) -> Values:
    names, codes, _ = _coded(group.column(column).flatten().field(field).cast(pa.string()))
    tokens, bounds = tokens_in(span_tokens(group, column))
    return Values(names, np.repeat(codes, np.diff(bounds)), tokens)


def _targets(shape: Links, label: str, group: RowGroup) -> Values:
    """On the source of each link with that label, the lemma of its target."""
    labelled = flags(pc.equal(group.column(shape.column).flatten().field(shape.label), label))
    sources, targets = (field_tokens(group, shape.column, field)[labelled] for field in shape.token_indexes)
    lemmas = group.derived(LEMMA.values)
    return Values(lemmas.names, lemmas.codes[targets], sources)


class Attribute(NamedTuple):
    column: str  # a build without it cannot answer
    values: Callable[[RowGroup], Values]
    is_tibetan: bool = False  # or else a tag, in any letter case
    is_lemma: bool = False
    declared: Sequence[str] = ()  # tags that are right even where a build has none of them


def _attributes_of(shape: Shape) -> dict[str, Attribute]:
    column = shape.column
    if isinstance(shape, TokenValues):
        declared = _UNIVERSAL_TAGS if shape is UPOS else ()
        return {
            shape.attribute: Attribute(column, partial(_column, column), shape.is_tibetan, shape is LEMMAS, declared)
        }
    if isinstance(shape, Links):
        label = Attribute(column, partial(_on_one_token, column, shape.label, shape.target), declared=shape.labels)
        targets = {each: Attribute(column, partial(_targets, shape, each), is_tibetan=True) for each in shape.labels}
        return {shape.attribute: label} | targets
    return _span_attributes(shape)


def _span_attributes(shape: Spans) -> dict[str, Attribute]:
    def of(field: str) -> Attribute:
        if shape.has_head:
            return Attribute(shape.column, partial(_on_one_token, shape.column, field, "head"))
        return Attribute(shape.column, partial(_on_every_token, shape.column, field))

    return {
        shape.attribute: of(shape.label)._replace(declared=shape.labels),
        **{field: of(field)._replace(is_tibetan=True, is_lemma=True) for field in shape.words},
        **{field: of(field)._replace(declared=("true", "false")) for field in shape.flags if field != BY_RULE},
    }


ATTRIBUTES = {
    "word": Attribute("tokens", words, is_tibetan=True),
    "form": Attribute("tokens", _forms, is_tibetan=True),
    **{name: attribute for shape in SHAPES for name, attribute in _attributes_of(shape).items()},
}
LEMMA = ATTRIBUTES[LEMMAS.attribute]
_ENOUGH = 200  # uses to judge by


@cache
def _lemmatizer() -> "Lemmatizer":
    from tsheg.bundle import Bundle
    from tsheg.layers.lemmas.model import lemmatizer_from

    return lemmatizer_from(Bundle().arrays("verbs"))


class Inventory:
    """The columns and values that a build has. Each question is read only as far as its answer."""

    def __init__(self, places: Sequence[Place]) -> None:
        self.places = places

    @cached_property
    def _first(self) -> RowGroup:
        return RowGroup(self.places[0], Scope())

    def _groups(self) -> Iterator[RowGroup]:
        return chain([self._first], (RowGroup(place, Scope()) for place in self.places[1:]))

    def require(self, column: str) -> None:
        if column not in self.places[0].footer.schema.to_arrow_schema().names:
            raise InputError(f"this build has no {column}, since an earlier release made it. Build it again.")
        if column != "tokens" and not any(len(group.column(column).drop_null()) for group in self._groups()):
            raise InputError(f"this build has no {column}: they were skipped, or its models cannot find them.")

    def _names(self, attribute: Attribute) -> Iterator[pa.StringArray]:
        return (group.derived(attribute.values).names for group in self._groups())

    def has(self, attribute: Attribute, expression: str) -> bool:
        """Whether a value that is declared, or that some token has, fits the regular expression."""
        lists = chain([pa.array(attribute.declared, pa.string())], self._names(attribute))
        return any(pc.any(pc.match_substring_regex(names, expression)).as_py() for names in lists)

    def tags(self, attribute: Attribute) -> Sequence[str]:
        return attribute.declared or sorted({name for names in self._names(attribute) for name in names.to_pylist()})

    def present_stem(self, form: str) -> str | None:
        """The verb that a form stands for, if any. Many forms are also nouns, as ཆོས is, so the corpus decides."""
        from tsheg.text.codepoints import from_strings

        self.require(LEMMA.column)
        stems = _lemmatizer().lemmas(from_strings([form]), np.array([0]), np.array([len(form)]), np.array([True]))
        if (stem := str(stems[0].as_py())) == form:
            return None
        as_itself, as_stem, stem_as_verb, stem_in_all = self._uses(form, stem)
        if "་" not in form:
            return stem if as_stem >= as_itself else None
        # Any word loses what looks like a suffix when it is taken for a verb: ལོ་མ, a leaf, gives ལོ, a year.
        return stem if as_stem > as_itself and 2 * stem_as_verb > stem_in_all else None

    def _uses(self, form: str, stem: str) -> list[int]:
        def uses(group: RowGroup) -> list[int]:
            def having(attribute: Attribute, *names: str) -> Array:
                values = group.derived(attribute.values)
                return values.where(pc.is_in(values.names, pa.array(names)), group.bounds[-1])

            of_stem, is_verb = having(LEMMA, stem), having(ATTRIBUTES[UPOS.attribute], "VERB", "AUX")
            kinds = having(LEMMA, form), of_stem & having(ATTRIBUTES["word"], form), of_stem & is_verb, of_stem
            return [int(np.count_nonzero(kind)) for kind in kinds]

        seen = np.zeros(4, int)
        for counts in scan(self.places, Scope(), uses):
            if (seen := seen + counts)[:2].sum() >= _ENOUGH:
                break
        return list(seen)
