"""What annotating a text returns. Offsets count code points of the document's `text`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

_set = object.__setattr__


class _Lazy:
    """A field that was left unset is asked of the object's source when it is first read."""

    __slots__ = ("_row", "_source")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in self.__slots__ or name.startswith("_"):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            _set(self, name, value := self._source.field(name, self._row))
            return value


Lazy = TypeVar("Lazy", bound=_Lazy)


def lazy(kind: type[Lazy], source: object, row: int, **fields: object) -> Lazy:
    made = object.__new__(kind)
    _set(made, "_source", source)
    _set(made, "_row", row)
    for name in fields:
        _set(made, name, fields[name])
    return made


class _Keyed:
    __slots__ = ("_keys",)
    _keys: Any  # the search keys of its document's tokens, by their starts


@dataclass(slots=True, init=False, unsafe_hash=True)  # a frozen one takes four times as long to make
class Token(_Keyed):
    text: str
    start: int
    end: int
    upos: str | None
    xpos: str | None
    lemma: str | None

    def __init__(
        self,
        text: str,
        start: int,
        end: int,
        upos: str | None = None,
        xpos: str | None = None,
        lemma: str | None = None,
        keys: Any = None,
    ) -> None:
        self.text, self.start, self.end = text, start, end
        self.upos, self.xpos, self.lemma = upos, xpos, lemma
        self._keys = keys

    @property
    def key(self) -> str:
        """Its search key, with any letter that an affix or a fused particle hid."""
        if self._keys is not None:
            return str(self._keys[self.start])
        from tsheg.text.search_keys import search_key  # it loads Numba, which `import tsheg` does not

        return search_key(self.text)


@dataclass(frozen=True, slots=True)
class PredicatePart:
    role: str  # adverb, negation, verb, adjective, auxiliary, aspect or mood
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Predicate:
    start: int
    end: int
    kind: str  # verbal, linking, existential, adjectival or quotative
    head: int  # an index into the sentence's tokens
    headword: str  # the lemma of its first verb, or of its adjective
    negated: bool
    by_rule: bool  # derived from parts of speech, and scored against no gold
    parts: list[PredicatePart]  # an adverb or a mood word may lie outside the span


@dataclass(frozen=True, slots=True)
class Argument:
    verb: int  # an index into the sentence's tokens
    head: int  # the index of the argument's head word
    role: str  # arg1, arg2, arg3, light, clause, oblique or complement


@dataclass(frozen=True, slots=True)
class Entity:
    start: int
    end: int
    type: str  # PERSON, PLACE or ORG


@dataclass(frozen=True, slots=True)
class Sentence(_Lazy):
    text: str
    start: int
    end: int
    tokens: list[Token]
    predicates: list[Predicate]
    arguments: list[Argument] | None = None  # None if they were not looked for
    entities: list[Entity] | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # the columns of layers that have no field here


@dataclass(frozen=True, slots=True)
class Document(_Lazy):
    text: str
    language: str  # bod, dzo or und
    profile: str
    sentences: list[Sentence]

    @property
    def tokens(self) -> list[Token]:
        if (source := getattr(self, "_source", None)) and not source.gave_sentences:  # which the caller may have edited
            return list(source.all_tokens)
        return [token for sentence in self.sentences for token in sentence.tokens]
