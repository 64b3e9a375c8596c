"""The questions that a build answers. The command, the Python API and the dashboard all ask them here."""

import sys
from collections.abc import Collection, Iterable, Iterator
from typing import TypedDict, Unpack

import pyarrow as pa

from tsheg.errors import InputError, SettingsError
from tsheg_app.search import association, counting
from tsheg_app.search.attributes import ATTRIBUTES
from tsheg_app.search.concordance import Concordance, Line, found_in, lines_of, page_of
from tsheg_app.search.queries import query_of
from tsheg_app.search.row_groups import Place, Query, RowGroup, places_in, scan
from tsheg_app.search.scope import Scope
from tsheg_schemas.storage.output import Build

SIDES = ("left", "right")
LISTS = ("word", "lemma", "upos", "xpos")
_WIDEST_WINDOW = 100


class Filters(TypedDict, total=False):
    site: str | None
    since: str | None
    until: str | None
    profile: str | None
    with_repeats: bool


def _one_of(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise SettingsError(f"{name}: {value!r} is not one of {', '.join(choices)}.")
    return value


class Searchable:
    """Every method takes the filters `site`, `since`, `until`, `profile` and `with_repeats`."""

    def __init__(self, build: Build) -> None:
        self.build = build

    def count(self, query: str, **filters: Unpack[Filters]) -> int:
        """The number of matches."""
        return self.search(query, limit=0, **filters).total

    def search(
        self, query: str, start: int = 0, limit: int = 40, sort: str | None = None, **filters: Unpack[Filters]
    ) -> Concordance:
        """The total, and a page of lines. `sort` is "left" or "right"."""
        if min(start, limit) < 0:
            raise SettingsError("start and limit cannot be negative.")
        parsed, scope = self._query(query), self._scope(filters)
        if not sort:
            return page_of(self._places, scope, parsed, start, start + limit)
        from tsheg_app.search.sorting import lines_at, ranked

        total, first = ranked(self._places, scope, parsed, _one_of("sort", sort, SIDES), start + limit)
        return Concordance(total, list(lines_at(self._places, scope, first[start:])), parsed.notes)

    def lines(self, query: str, sort: str | None = None, **filters: Unpack[Filters]) -> Iterator[Line]:
        """Every line, without holding them all."""
        parsed, scope = self._query(query), self._scope(filters)
        if not sort:
            found = ((group, spans) for group, spans in found_in(self._places, scope, parsed) if len(spans.row))
            return (line for group, spans in found for line in lines_of(group, parsed.in_characters(group, spans)))
        from tsheg_app.search.sorting import lines_at, ranked

        _, matches = ranked(self._places, scope, parsed, _one_of("sort", sort, SIDES), sys.maxsize)
        return lines_at(self._places, scope, matches)

    def frequencies(self, query: str | None = None, by: str = "word", **filters: Unpack[Filters]) -> pa.Table:
        """The commonest words, lemmas or tags: of the matches, or of all the text."""
        attribute, parsed, sizes = self._attribute(by), self._query(query) if query else None, []

        def tally(group: RowGroup) -> pa.Table:
            sizes.append(counting.words_by_sentence(group).sum())
            if parsed:
                return counting.spelt_out(group.derived(attribute), parsed.in_tokens(group, parsed.find(group)))
            return counting.tally(group.derived(attribute), count=group.per_token(group.chosen))

        table = counting.best(counting.summed(scan(self._places, self._scope(filters), tally)), "count", by)
        return table.append_column("per_million", [counting.per_million(table["count"], sum(sizes))])

    def distribution(self, query: str, by: str = "site", **filters: Unpack[Filters]) -> pa.Table:
        """The matches in each site, year, month or profile, and per million of its words."""
        part = _one_of("by", by, counting.PARTS)
        return counting.distribution(self._places, self._scope(filters), self._query(query), part)

    def collocations(
        self, query: str, by: str = "word", left: int = 5, right: int = 5, least: int = 2, **filters: Unpack[Filters]
    ) -> pa.Table:
        """What stands within so many tokens of the matches at least `least` times, by logDice."""
        if not 0 <= min(left, right) <= max(left, right) <= _WIDEST_WINDOW:
            raise SettingsError(f"left and right are numbers of tokens, from 0 to {_WIDEST_WINDOW}.")
        parsed, attribute = self._query(query), self._attribute(by)
        return association.collocations(self._places, self._scope(filters), parsed, attribute, (left, right), least)

    def arguments(self, verb: str, **filters: Unpack[Filters]) -> pa.Table:
        """A verb's arguments in each role, the commonest first. `verb` is any of its stems, or a token pattern."""
        self._require(["arguments"])
        return association.arguments(self._places, self._scope(filters), self._query(verb, "lemma"))

    def keywords(self, by: str = "word", **filters: Unpack[Filters]) -> pa.Table:
        """What marks out the part of the corpus that the filters choose from the rest."""
        if not (scope := self._scope(filters)).is_narrowed:
            raise SettingsError(
                "keywords compare a part of the corpus with the rest. Choose a site, dates or a profile."
            )
        return association.keywords(self._places, scope, self._attribute(by))

    @property
    def _places(self) -> list[Place]:
        return places_in(self.build)

    def _scope(self, filters: Filters) -> Scope:
        if (scope := Scope(**filters)).site:
            scope.check_site({place.documents for place in self._places})
        return scope

    def _query(self, query: str, attribute: str | None = None) -> Query:
        parsed = query_of(query, self._stem_of, attribute)
        self._require(parsed.columns)
        return parsed

    def _stem_of(self, form: str) -> str | None:
        from tsheg_app.search.attributes import present_stem

        self._require(["lemmas"])
        return present_stem(form, self._places)

    def _attribute(self, name: str) -> association.Attribute:
        self._require([ATTRIBUTES[_one_of("by", name, LISTS)].column])
        return ATTRIBUTES[name].values

    def _require(self, columns: Iterable[str]) -> None:
        for name in sorted(set(columns) - {"text", "tokens"}):
            first = RowGroup(self._places[0], Scope())
            if name not in first.place.footer.schema.to_arrow_schema().names:
                raise InputError(f"this build has no {name}, since an earlier release made it. Build it again.")
            if first.column(name).null_count == len(first.chosen):
                raise InputError(f"this build has no {name}: they were skipped, or its models cannot find them.")
