"""The three shapes of an annotation: a value for each token, labelled spans, and labelled links between tokens.

Tables, formats, search, spaCy, the pages and corrections know these, and no layer by name.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from tsheg.document import Sentence, Token

_OFFSETS = {"start": pa.int32(), "end": pa.int32()}
CODED_STRINGS = pa.list_(pa.dictionary(pa.int32(), pa.string()))
CONLLU_COLUMNS = ("LEMMA", "UPOS", "XPOS")


@dataclass(frozen=True, eq=False)
class TokenValues:
    """A column with one string for each token of a sentence. Between layers it may be of `CODED_STRINGS`."""

    column: str
    attribute: str  # its name on one token: in search, in JSON and on a `Token`
    _: KW_ONLY
    is_tibetan: bool = False  # or else a tag
    conllu: str = ""  # one of CONLLU_COLUMNS, or another name for a note in MISC
    spacy: str = ""  # one of spaCy's own attributes, such as POS. With none, it is `token._.attribute`

    @property
    def type(self) -> pa.DataType:
        return pa.list_(pa.string())

    @property
    def conllu_name(self) -> str:
        return self.conllu or camel_case(self.attribute)

    def of(self, sentence: Sentence) -> list[str | None]:
        if self.attribute in Token.__slots__:
            return [getattr(token, self.attribute) for token in sentence.tokens]
        return sentence.extra.get(self.column) or [None] * len(sentence.tokens)


@dataclass(frozen=True, eq=False)
class _Labelled:
    """A column with a list of labelled items for each sentence."""

    column: str
    item: str  # what one of them is called
    _: KW_ONLY
    label: str = "type"  # the field that holds an item's label
    labels: tuple[str, ...]
    search: str = ""  # the search attribute that gives the label, if it is not `item`
    conllu: str = ""  # the name of its note in MISC, if it is not `item`
    record: Callable[..., Any] = SimpleNamespace  # makes the Python object from an item's fields
    empty_when_skipped: bool = False  # in JSON and in Python, where it would be null

    @property
    def fields(self) -> dict[str, pa.DataType]:
        raise NotImplementedError

    @cached_property
    def item_type(self) -> pa.StructType:
        return pa.struct(self.fields)

    @property
    def type(self) -> pa.DataType:
        return pa.list_(self.item_type)

    @property
    def attribute(self) -> str:
        return self.search or self.item

    @property
    def conllu_name(self) -> str:
        return self.conllu or camel_case(self.item)

    @property
    def counted_as(self) -> str:
        """The manifest's field that counts each label, such as `predicate_kinds`."""
        return f"{self.item}_{self.label}s"

    def of(self, sentence: Sentence) -> list[Any]:
        found = getattr(sentence, self.column) if self.column in Sentence.__slots__ else sentence.extra.get(self.column)
        return found or []


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts:
    """Labelled spans that belong to another span."""

    label: str
    labels: tuple[str, ...]
    record: Callable[..., Any] = SimpleNamespace

    @cached_property
    def item_type(self) -> pa.StructType:
        return pa.struct({self.label: pa.string()} | _OFFSETS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Spans(_Labelled):
    """Each has a `start` and an `end`, in code points of its document. They are in order, and do not overlap."""

    label_by_rule: bool = False  # if so, only the edges are corrected and scored
    has_head: bool = False  # whether `head` is the index of one of the sentence's tokens, which search then finds
    words: tuple[str, ...] = ()  # further fields that hold a Tibetan word. Each is a search attribute
    flags: tuple[str, ...] = ()  # further fields that are true or false. Each is a search attribute, but for `by_rule`
    parts: Parts | None = None  # in the field `parts`
    brackets: str = "[]"  # around a span in the text format, which leaves the spans out if there are none
    are_entities: bool = False  # in spaCy they are `doc.ents`, as well as `doc.spans[column]`
    counts_texts: bool = False  # whether the pages list the commonest texts of each label

    @property
    def fields(self) -> dict[str, pa.DataType]:
        return {
            **_OFFSETS,
            self.label: pa.string(),
            **dict.fromkeys(self.token_indexes, pa.int32()),
            **dict.fromkeys(self.words, pa.string()),
            **dict.fromkeys(self.flags, pa.bool_()),
            **({"parts": pa.list_(self.parts.item_type)} if self.parts else {}),
        }

    @property
    def token_indexes(self) -> tuple[str, ...]:
        return ("head",) if self.has_head else ()

    def object_of(self, row: Mapping[str, Any]) -> Any:
        if self.parts:
            row = {**row, "parts": [self.parts.record(**part) for part in row["parts"]]}
        return self.record(**row)


BY_RULE = "by_rule"  # a flag for spans that no model found. They are neither learned from nor judged


@dataclass(frozen=True, eq=False, kw_only=True)
class Links(_Labelled):
    """Each leads from one of a sentence's tokens to another. Search finds the label on the target."""

    source: str = "source"  # the fields that hold the two tokens' indexes
    target: str = "target"

    @property
    def fields(self) -> dict[str, pa.DataType]:
        return {self.source: pa.int32(), self.target: pa.int32(), self.label: pa.string()}

    @property
    def token_indexes(self) -> tuple[str, ...]:
        return self.source, self.target

    def object_of(self, row: Mapping[str, Any]) -> Any:
        return self.record(**row)


Shape = TokenValues | Spans | Links


def camel_case(name: str) -> str:
    """As CoNLL-U spells the name of a note."""
    return name.title().replace("_", "")
