from typing import NamedTuple


class Profile(NamedTuple):
    """How a convention's words are tagged. Its segmenter is the bundle's part of the same name."""

    pos: str  # the part that gives parts of speech
    predicates: str | None  # the part that finds predicates; with none, rules do
    auxiliary: str  # the UPOS of auxiliaries and copulas
