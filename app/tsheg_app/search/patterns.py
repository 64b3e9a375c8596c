"""Token patterns. One is run backwards over a whole row group, in linear time, and its matches are CWB's."""

import re
from collections.abc import Callable
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple, cast

import numpy as np
from lark import ParseTree, Token

from tsheg.layers import SPANS
from tsheg_app.search.attributes import Inventory, field_tokens, span_tokens, times_cut, tokens_in
from tsheg_app.search.grammar import Condition, Conditions, any_token, joined, parse, place_of
from tsheg_app.search.row_groups import Array, QueryError, Ranges, RowGroup, view

NEVER = np.iinfo(np.int32).max
_MOST_STEPS = 300
_STEPS_OF_A_LOOP = 25  # what a group that repeats without limit counts as, for each of its own
_WORDS_IN_A_ROW = re.compile(r'(?:\s*(?:\[\s*word\s*==?\s*"[^"|]*"\s*\]|"[^"|]*"))+\s*')
_MOST_HINTS = 3
_OFTEN_CUT = 0.1  # for each match
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


class Slots:
    """A slot for each token, and one after each sentence, which no match can cross."""

    def __init__(self, group: RowGroup) -> None:
        self.group, self._marked = group, dict[Condition, Array]()
        self.openings = group.bounds + np.arange(len(group.bounds))

    @cached_property
    def is_token(self) -> Array:
        is_token = np.ones(self.openings[-1], bool)
        is_token[self.openings[1:] - 1] = False
        return is_token

    def meeting(self, condition: Condition) -> Array:
        if condition not in self._marked:
            self._marked[condition] = np.zeros_like(self.is_token)
            self._marked[condition][self.is_token] = condition(self.group)
        return self._marked[condition]


class Pattern(NamedTuple):
    """Given where the rest of a query ends soonest from each slot, `ends` says the same with this pattern before it."""

    ends: Callable[[Slots, Array], Array]
    shortest: int = 1
    steps: int = 1
    condition: Condition | None = None  # if it is one token


def _token(condition: Condition) -> Pattern:
    return Pattern(lambda slots, rest: np.where(slots.meeting(condition), np.roll(rest, -1), NEVER), 1, 1, condition)


def _whole_span(condition: Condition, column: str) -> Pattern:
    """Takes all of a span if one of its tokens meets the condition. A token in no span is taken alone."""

    def ends(slots: Slots, rest: Array) -> Array:
        spans, meeting = span_tokens(slots.group, column), slots.meeting(condition)
        _, start, end = spans = Ranges(spans.row, spans.start + spans.row, spans.end + spans.row)
        result, met_before = _token(condition).ends(slots, rest), np.append(0, np.cumsum(meeting))
        result[tokens_in(spans)[0]] = NEVER
        wanted = met_before[end] > met_before[start]
        result[start[wanted]] = rest[end[wanted]]
        return result

    return Pattern(ends)


def _bracket(tree: ParseTree, conditions: Conditions) -> Pattern:
    condition, wanted = conditions.of(tree), conditions.wanted_columns(tree)
    columns = [shape.column for shape in SPANS if shape.column in wanted and not shape.has_head]
    return _whole_span(condition, columns[0]) if columns else _token(condition)


def _edge(is_start: bool) -> Pattern:
    return Pattern(lambda slots, rest: np.where(np.roll(slots.is_token, is_start), NEVER, rest), 0)


def _sequence(parts: list[Pattern]) -> Pattern:
    def ends(slots: Slots, rest: Array) -> Array:
        return reduce(lambda after, part: part.ends(slots, after), reversed(parts), rest)

    return Pattern(ends, sum(part.shortest for part in parts), sum(part.steps for part in parts))


def _choice(parts: list[Pattern]) -> Pattern:
    def ends(slots: Slots, rest: Array) -> Array:
        return reduce(np.minimum, (part.ends(slots, rest) for part in parts))

    if all(conditions := [part.condition for part in parts]):
        return _token(joined(or_, cast(list[Condition], conditions)))
    return Pattern(ends, min(part.shortest for part in parts), sum(part.steps for part in parts))


def _optional(part: Pattern) -> Pattern:
    return Pattern(lambda slots, rest: np.minimum(rest, part.ends(slots, rest)), 0, part.steps)


def _any_number(part: Pattern) -> Pattern:
    def by_runs(slots: Slots, rest: Array) -> Array:
        # Each run of such tokens is lifted above those before it, so that a running minimum stays within it.
        lift = np.cumsum(np.roll(~slots.meeting(cast(Condition, part.condition)), 1), dtype=np.int64) << 32
        return np.asarray(np.minimum.accumulate((rest + lift)[::-1])[::-1] - lift, np.int32)

    def until_settled(slots: Slots, rest: Array) -> Array:
        while ((longer := part.ends(slots, rest)) < rest).any():
            rest = np.minimum(rest, longer)
        return rest

    return Pattern(by_runs, 0, 3) if part.condition else Pattern(until_settled, 0, _STEPS_OF_A_LOOP * part.steps)


def _repeated(part: Pattern, mark: Token, query: str) -> Pattern:
    first, comma, last = (each.strip() for each in mark.strip("{}").partition(","))
    least, most = _REPEATS.get(mark) or (int(first or 0), int(last or first) if last or not comma else None)
    if most is not None and most < least:
        raise QueryError("the smaller number of a repeat comes first", query, place_of(mark))
    _check_size((most or least) * part.steps, query, place_of(mark))
    return _sequence([part] * least + ([_any_number(part)] if most is None else [_optional(part)] * (most - least)))


def _check_size(steps: int, query: str, place: int) -> None:
    if steps > _MOST_STEPS:
        raise QueryError(f"this repeats too much: a pattern has at most {_MOST_STEPS} steps. Try []*", query, place)


def pattern_of(tree: ParseTree, conditions: Conditions, query: str) -> Pattern:
    trees = [child for child in tree.children if not isinstance(child, Token)]
    marks = [child for child in tree.children if isinstance(child, Token)]
    match tree.data:
        case "token":
            return _bracket(trees[0], conditions) if trees else _token(any_token)
        case "word":
            return _token(conditions.comparison("word", *marks))
        case "edge":
            return _edge(marks[0] == "<s>")
    parts = [pattern_of(child, conditions, query) for child in trees]
    match tree.data:
        case "repeat":
            pattern = _repeated(parts[0], marks[0], query)
        case "choice":
            pattern = _choice(parts)
        case _:
            pattern = _sequence(parts)
    _check_size(pattern.steps, query, 0)
    return pattern


class TokenQuery:
    """Its matches are CWB's: the shortest from each token, and none inside another."""

    crosses_sentences = False

    def __init__(self, query: str, inventory: Inventory) -> None:
        self._conditions = Conditions(query, inventory)
        self._pattern = pattern_of(parse(query), self._conditions, query)
        if not self._pattern.shortest:
            raise QueryError("everything in it is optional. Ask for at least one token", query, 0)
        self.notes, words = self._conditions.notes, self._conditions.words
        self._only_words = (
            list(words) if _WORDS_IN_A_ROW.fullmatch(query) and 2 * len(words) == query.count('"') else []
        )
        self._times_cut: list[int] = []  # of those words, in each row group

    def find(self, group: RowGroup) -> Ranges:
        self._times_cut.append(sum(times_cut(word, group) for word in self._only_words))
        slots = Slots(group)
        ends = self._pattern.ends(slots, np.arange(slots.openings[-1], dtype=np.int32))
        start = np.flatnonzero(ends < NEVER)
        row, end = np.searchsorted(slots.openings, start, "right") - 1, ends[start]
        outermost = np.diff(np.maximum.accumulate(end), prepend=0) > 0
        return Ranges(row, start - row, end - row).take(outermost & group.chosen[row])

    def in_tokens(self, group: RowGroup, found: Ranges) -> Ranges:
        return found

    def in_characters(self, group: RowGroup, found: Ranges) -> Ranges:
        """A span that is found by its head is shown whole."""
        starts, ends = group.numbers("token_starts"), group.numbers("token_ends")
        for column in (shape.column for shape in SPANS if shape.has_head and shape.column in self._conditions.columns):
            starts, ends, heads = starts.copy(), ends.copy(), field_tokens(group, column, "head")
            starts[heads], ends[heads] = (view(group.column(column).flatten().field(at)) for at in ("start", "end"))
        return Ranges(found.row, starts[found.start], ends[found.end - 1])

    def plain_forms(self, total: int) -> list[str]:
        """The corpus may cut a word in two, or join two into one."""
        if self._only_words:
            return ["་".join(self._only_words)] if sum(self._times_cut) >= _OFTEN_CUT * total else []
        words = [] if total else list(self._conditions.words.items())[:_MOST_HINTS]
        return [word for word, is_a_token in words if not is_a_token()]
