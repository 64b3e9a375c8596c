"""The corpus query language of CWB and Sketch Engine: parsed, and its conditions as functions that mark tokens."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache, reduce
from operator import and_, or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from tsheg.text.search_keys import search_keys
from tsheg_app.search.attributes import ATTRIBUTES
from tsheg_app.search.queries import escaped, from_wylie, normalized
from tsheg_app.search.row_groups import Array, QueryError, RowGroup

_GRAMMAR = r"""
?start: choice _WITHIN? _SEMICOLON?
?choice: sequence ("|" sequence)*
?sequence: item+
?item: element | element (REPEAT | RANGE) -> repeat
?element: "[" either "]" -> token
    | "[" "]" -> token
    | VALUE FLAGS? -> word
    | "(" choice ")"
    | EDGE -> edge
?either: both ("|" both)*
?both: test ("&" test)*
?test: NAME IS VALUE FLAGS? -> comparison
    | "!" test -> negation
    | "(" either ")"

NAME: /[A-Za-z_][A-Za-z_0-9]*/
IS: /!?==?/
VALUE: /["“”](\\.|[^"“”\\])*["“”]/ | /'(\\.|[^'\\])*'/
FLAGS: /%[cl]+/
REPEAT: /[?*+]/
RANGE: /\{ *([0-9]{1,9} *(, *[0-9]{0,9} *)?|, *[0-9]{1,9} *)\}/
EDGE: /<\/?s>/
_WITHIN: /within +(s|<s *\/>)/i
_SEMICOLON: ";"
%ignore /\s+/
"""
_DEEPEST = 50
_EXPECTED = {
    "NAME": "an attribute such as word",
    "IS": "= or !=",
    "VALUE": "a value in quotes",
    "RSQB": "]",
    "RPAR": ")",
    "LSQB": "[",
    "AMPERSAND": "&",
    "VBAR": "|",
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _shallow(tree: ParseTree, query: str) -> ParseTree:
    level = [tree]
    for _ in range(_DEEPEST):
        level = [child for each in level for child in each.children if not isinstance(child, Token)]
    if level:
        raise QueryError(f"it is nested over {_DEEPEST} deep", query, 0)
    return tree


def parse(query: str) -> ParseTree:
    reader = _parser().parse_interactive(query)
    try:
        return _shallow(reader.resume_parse(), query)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        place, accepted = len(query) if at_end else error.pos_in_stream or 0, reader.accepts()
        if "VALUE" in accepted and query[place : place + 1] in tuple("\"'“”"):
            raise QueryError("this quote is never closed", query, place) from None
        if query[place : place + 1] == "{":
            raise QueryError("a repeat follows a token, and is written {2}, {1,3} or {2,}", query, place) from None
        expected = " or ".join(words for name, words in _EXPECTED.items() if name in accepted)
        raise QueryError(f"expected {expected or 'the end'}", query, place) from None


def place_of(token: Token) -> int:
    return token.start_pos or 0


Condition = Callable[[RowGroup], Array]

_ALIASES = {"pos": "upos", "tag": "xpos"}
_LAST_TSHEG = re.compile(r"(?<=[ཀ-\u0fbc])་(?=$|[|)])")
_WYLIE_RUN = re.compile(r"[A-Za-z'’](?:[A-Za-z'’~ ]|\+(?=[A-Za-z])|(?<=g)\.(?=y))*")


def any_token(group: RowGroup) -> Array:
    return np.ones(group.bounds[-1], bool)


def joined(operator: Callable[[Array, Array], Array], conditions: Sequence[Condition]) -> Condition:
    return lambda group: reduce(operator, (condition(group) for condition in conditions))


class Conditions:
    """`stem_of` gives the lemma that a verb's other stem stands for, or None."""

    def __init__(self, query: str, stem_of: Callable[[str], str | None]) -> None:
        self._query, self._stem_of = query, stem_of
        self.columns: set[str] = set()
        self.notes: list[str] = []

    def of(self, tree: ParseTree) -> Condition:
        if tree.data == "comparison":
            name, relation, *value = (child for child in tree.children if isinstance(child, Token))
            equal = self.comparison(self._attribute(name), *value)
            return (lambda group: ~equal(group)) if relation[0] == "!" else equal
        parts = [self.of(child) for child in tree.children if not isinstance(child, Token)]
        if tree.data == "negation":
            return lambda group: ~parts[0](group)
        return joined(and_ if tree.data == "both" else or_, parts)

    def _attribute(self, name: Token) -> str:
        if (known := _ALIASES.get(name.lower(), name.lower())) in ATTRIBUTES:
            return known
        choices = " or ".join(get_close_matches(known, ATTRIBUTES, 1) or [f"one of {', '.join(ATTRIBUTES)}"])
        raise QueryError(f"tokens have no {name}. Try {choices}", self._query, place_of(name))

    def comparison(self, name: str, value: Token, flags: str = "") -> Condition:
        attribute, text = ATTRIBUTES[name], normalized(value[1:-1]) or value[1:-1]
        pattern = escaped(text) if "l" in flags else text
        spellings = self._spellings(name, pattern) if attribute.is_tibetan else [pattern]
        case = "(?i)" if "c" in flags or name == "word" or not attribute.is_tibetan else ""
        whole = f"(?s){case}^(?:{'|'.join(spellings)})$"
        try:
            for each in (pattern, whole):
                pc.match_substring_regex(pa.array([""]), each)
        except pa.ArrowInvalid as error:
            cause = str(error).removeprefix("Invalid regular expression: ")
            raise QueryError(f"not a regular expression ({cause})", self._query, place_of(value) + 1) from None
        self.columns.add(attribute.column)

        def condition(group: RowGroup) -> Array:
            values = group.derived(attribute.values)
            return values.where(pc.match_substring_regex(values.names, whole), group.bounds[-1])

        return condition

    def _spellings(self, name: str, pattern: str) -> list[str]:
        """As it was typed, in Tibetan if it is Wylie, in the usual spelling, and as the verb that it is a stem of."""
        spellings = [_LAST_TSHEG.sub("", pattern)]
        if not re.search(r"[\\\[{]|\(\?", pattern):
            spellings.append(_WYLIE_RUN.sub(lambda run: from_wylie(run[0].strip()) or run[0], spellings[0]))
        is_list = "(" not in pattern and "[" not in pattern
        words = [word for word in spellings[-1].split("|") if is_list and re.fullmatch("[ༀ-\u0fbc]+", word)]
        if name != "form" and words:
            words = search_keys(pa.array(words)).to_pylist()
        for word in words if name in ("lemma", "headword") else ():
            if stem := self._stem_of(word):
                spellings.append(stem)
                self.notes.append(f"{word} is a form of {stem}, so the search is for that verb.")
        return spellings + words
