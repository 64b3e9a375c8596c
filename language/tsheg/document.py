"""What annotating a text returns. Offsets count code points of the document's `text`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int
    end: int
    upos: str | None = None
    xpos: str | None = None


@dataclass(frozen=True, slots=True)
class Predicate:
    start: int
    end: int
    kind: str  # verbal, linking or existential
    head: int  # an index into the sentence's tokens


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    start: int
    end: int
    tokens: list[Token]
    predicates: list[Predicate]


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    language: str  # bod, dzo or und
    profile: str
    sentences: list[Sentence]

    @property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence.tokens]
