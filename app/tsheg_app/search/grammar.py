"""The corpus query language of CWB and Sketch Engine: parsed, and its conditions as functions that mark tokens."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache, partial, reduce
from operator import and_, or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from tsheg_app.search.attributes import ATTRIBUTES, Inventory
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
_GROUP = re.compile(r"\(([^()]*)\)(?![*+{])(\??)")
_MOST_ALTERNATIVES = 200
# RE2's own classes know only ASCII, and those of CWB and Sketch Engine know every script.
_CLASSES = {
    r"\w": r"\pL\pM\pN_",
    r"\W": r"\pP\pS\pZ\pC",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    "[:alpha:]": r"\pL\pM",
    "[:alnum:]": r"\pL\pM\pN",
    "[:digit:]": r"\p{Nd}",
    "[:punct:]": r"\pP",
}
_CLASS = re.compile(r"\\.|\[:\w+:\]")
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]")
_WYLIE_RUN = re.compile(r"[A-Za-z'’](?:[A-Za-z'’~ ]|[+_](?=[A-Za-z'])|(?<=g)\.(?=y))*")


def any_token(group: RowGroup) -> Array:
    return np.ones(group.bounds[-1], bool)


def joined(operator: Callable[[Array, Array], Array], conditions: Sequence[Condition]) -> Condition:
    return lambda group: reduce(operator, (condition(group) for condition in conditions))


def _for_every_script(pattern: str) -> str:
    def widened(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return _CLASS.sub(lambda inner: _CLASSES.get(inner[0], inner[0]), found[0])
        return f"[{_CLASSES[found[0]]}]" if found[0] in _CLASSES else found[0]

    return _ESCAPE_OR_SET.sub(widened, pattern)


def _alternatives(pattern: str) -> list[str]:
    """The pattern with its groups multiplied out, and cut at each |. There are none if that cannot be done."""
    pending, found = [pattern.replace("(?:", "(")], list[str]()
    while pending and len(found) <= _MOST_ALTERNATIVES:
        if group := _GROUP.search(each := pending.pop()):
            choices = group[1].split("|") + [""] * bool(group[2])
            pending += [each[: group.start()] + choice + each[group.end() :] for choice in choices]
        elif re.search(r"[(\[\\]", each):
            return []
        else:
            found += each.split("|")
    return list(dict.fromkeys(found))


def _tibetan_words(pattern: str) -> list[str]:
    return [each.rstrip("་") for each in _alternatives(pattern) if re.fullmatch("[ༀཀ-ཬ][ༀ-\u0fbc]*", each)]


class Conditions:
    """Turns a query's tests into conditions, and keeps what it learns of the query on the way."""

    def __init__(self, query: str, inventory: Inventory) -> None:
        self._query, self._inventory = query, inventory
        self.columns: set[str] = set()
        self.notes: list[str] = []
        self.words: dict[str, Callable[[], bool]] = {}  # each Tibetan word asked for, and whether any token is it

    def wanted_columns(self, tree: ParseTree) -> list[str]:
        """Those that a test asks a token to have a value of, and not to lack one."""
        if tree.data == "comparison":
            name, relation, *_ = (child for child in tree.children if isinstance(child, Token))
            return [] if relation[0] == "!" else [ATTRIBUTES[self._attribute(name)].column]
        parts = (child for child in tree.children if not isinstance(child, Token) and tree.data != "negation")
        return [column for part in parts for column in self.wanted_columns(part)]

    def of(self, tree: ParseTree) -> Condition:
        if tree.data == "comparison":
            name, relation, *value = (child for child in tree.children if isinstance(child, Token))
            equal = self.comparison(self._attribute(name), *value, is_exact=relation.endswith("=="))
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

    def comparison(self, name: str, value: Token, flags: str = "", *, is_exact: bool = False) -> Condition:
        attribute, typed = ATTRIBUTES[name], value[1:-1]
        if attribute.column not in self.columns:
            self._inventory.require(attribute.column)
            self.columns.add(attribute.column)
        if is_exact:
            text = re.sub(r"""\\(["'“”\\])""", r"\1", typed)
            spellings = [escaped(text), escaped(_LAST_TSHEG.sub("", normalized(text)) or text)]
        else:
            text = normalized(typed) or typed
            pattern = self._checked(escaped(text) if "l" in flags else text, value)
            spellings = self._spellings(name, pattern) if attribute.is_tibetan else [pattern]
        ignores_case = "c" in flags or (not is_exact and (name == "word" or not attribute.is_tibetan))

        def whole(*expressions: str) -> str:
            either = _for_every_script("|".join(expressions))
            return self._checked(f"(?s{'i' * ignores_case})^(?:{either})$", value)

        expression = whole(*spellings)
        if attribute.is_tibetan:
            self.words |= dict.fromkeys(
                _tibetan_words(spellings[-1]), partial(self._inventory.has, attribute, expression)
            )
        for tag in () if attribute.is_tibetan else _alternatives(spellings[-1]) or spellings[-1:]:
            if not self._inventory.has(attribute, whole(tag)):
                cause = f"no {name} is {tag}. Its values are {', '.join(self._inventory.tags(attribute))}"
                raise QueryError(cause, self._query, place_of(value) + 1)

        def condition(group: RowGroup) -> Array:
            values = group.derived(attribute.values)
            return values.where(pc.match_substring_regex(values.names, expression), group.bounds[-1])

        return condition

    def _checked(self, pattern: str, value: Token) -> str:
        if {r"\b", r"\B"} & set(_ESCAPE_OR_SET.findall(pattern)):
            cause = r"\b knows only ASCII. A value must match whole, and ་ stands between its syllables"
            raise QueryError(cause, self._query, place_of(value) + 1)
        try:
            pc.match_substring_regex(pa.array([""]), pattern)
        except pa.ArrowInvalid as error:
            cause = str(error).removeprefix("Invalid regular expression: ")
            raise QueryError(f"not a regular expression ({cause})", self._query, place_of(value) + 1) from None
        return pattern

    def _spellings(self, name: str, pattern: str) -> list[str]:
        """In the usual spelling, as the verb that it is a form of, as it was typed, and last in Tibetan script."""
        from tsheg.text.search_keys import search_keys  # a query about tags loads no kernel

        typed = tibetan = _LAST_TSHEG.sub("", pattern)
        if not re.search(r"[\\\[{]|\(\?[^:]", pattern):
            tibetan = _WYLIE_RUN.sub(lambda run: from_wylie(run[0].strip()) or run[0], typed)
        words, stems = _tibetan_words(tibetan), []
        if name != "form" and words:
            words = search_keys(pa.array(words)).to_pylist()
        for word in words if ATTRIBUTES[name].is_lemma else ():
            if stem := self._inventory.present_stem(word):
                stems.append(stem)
                self.notes.append(f"{word} is a form of {stem}, so the search is for that verb.")
        return [*words, *stems, typed, tibetan]
