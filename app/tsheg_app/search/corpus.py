"""The questions that a build answers. The command, the Python API and the dashboard all ask them here."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import SettingsError
from tsheg.layers import LEMMAS, LINKS, TOKEN_VALUES
from tsheg_app.search import association, counting
from tsheg_app.search.attributes import ATTRIBUTES, Inventory
from tsheg_app.search.concordance import Concordance, Line, Search
from tsheg_app.search.narrowing import Narrowed, Narrowing
from tsheg_app.search.queries import query_of
from tsheg_app.search.row_groups import Place, Query, RowGroup, places_in, scan, whole_shards
from tsheg_app.search.scope import PARTS, Scope, documents_in, one_of
from tsheg_schemas.storage.build import Build

SIDES = ("left", "right")
LISTS = ("word", *sorted(shape.attribute for shape in TOKEN_VALUES))
LINK_TABLES = {shape.column: shape for shape in LINKS}
_WIDEST_WINDOW = 100


class Filters(TypedDict, total=False):
    site: str | None
    record: str | None
    since: str | None
    until: str | None
    undated: bool
    profile: str | None
    with_repeats: bool


def side_of(sort: str | None) -> str | None:
    return one_of("sort", sort, SIDES) if sort else None


class Searchable:
    """Every method takes the `Filters`. With `only`, it answers for what lies behind those rows of tables."""

    def __init__(self, build: Build, only: Sequence[Narrowing] = ()) -> None:
        self.build, self._only = build, only

    def count(self, query: str, **filters: Unpack[Filters]) -> int:
        """The number of matches."""
        return self.prepare(query, **filters).count()

    def search(
        self, query: str, start: int = 0, limit: int = 40, sort: str | None = None, **filters: Unpack[Filters]
    ) -> Concordance:
        """The total, and a page of lines. `sort` is "left" or "right"."""
        if min(start, limit) < 0:
            raise SettingsError("start and limit cannot be negative.")
        search = self.prepare(query, **filters)
        lines = list(search.lines(start, start + limit, side_of(sort)))
        return Concordance(search.total, lines, list(map(str, search.notes())))

    def lines(self, query: str, sort: str | None = None, **filters: Unpack[Filters]) -> Iterator[Line]:
        """Every line, without holding them all."""
        return self.prepare(query, **filters).lines(0, sys.maxsize, side_of(sort))

    def prepare(self, query: str, **filters: Unpack[Filters]) -> Search:
        """A search that has been checked, and not yet run."""
        return Search(*self._asked(query, filters))

    def frequencies(self, query: str | None = None, by: str = "word", **filters: Unpack[Filters]) -> pa.Table:
        """The commonest words, lemmas or tags: of the matches, or of all the text."""
        places, scope, parsed = self._asked(query, filters) if query else (*self._part(filters), None)
        attribute, sizes = _attribute(by, places), []

        def tally(group: RowGroup) -> pa.Table:
            sizes.append(counting.words_by_sentence(group).sum())
            if parsed:
                return counting.spelt_out(group.derived(attribute), parsed.in_tokens(group, parsed.find(group)))
            return counting.tally(group.derived(attribute), count=group.per_token(group.chosen))

        table = counting.best(counting.summed(scan(places, scope, tally)), "count", by)
        return table.append_column("per_million", [counting.per_million(table["count"], sum(sizes))])

    def distribution(self, query: str, by: str = "site", **filters: Unpack[Filters]) -> pa.Table:
        """The matches in each site, year, month, profile or record, and per million of its words."""
        return counting.distribution(*self._asked(query, filters), one_of("by", by, PARTS))

    def collocations(
        self, query: str, by: str = "word", left: int = 5, right: int = 5, least: int = 2, **filters: Unpack[Filters]
    ) -> pa.Table:
        """What stands within so many tokens of the matches at least `least` times, by logDice."""
        if not 0 <= min(left, right) <= max(left, right) <= _WIDEST_WINDOW:
            raise SettingsError(f"left and right are numbers of tokens, from 0 to {_WIDEST_WINDOW}.")
        places, scope, parsed = self._asked(query, filters)
        return association.collocations(places, scope, parsed, _attribute(by, places), (left, right), least)

    def links(self, column: str, query: str, label: str | None = None, **filters: Unpack[Filters]) -> pa.Table:
        """What a lemma or a token pattern links to, the commonest first, with every label or with one."""
        shape = LINK_TABLES[one_of("links", column, LINK_TABLES)]
        labels = [one_of(shape.label, label, shape.labels)] if label else shape.labels
        places, scope, parsed = self._asked(query, filters, LEMMAS.attribute)
        Inventory(places).require(column)
        return association.linked(places, scope, parsed, shape).filter(pc.field(shape.label).isin(labels))

    def arguments(self, verb: str, role: str | None = None, **filters: Unpack[Filters]) -> pa.Table:
        """A verb's arguments, the commonest first. `verb` is any of its stems, or a token pattern."""
        return self.links("arguments", verb, role, **filters)

    def keywords(self, by: str = "word", **filters: Unpack[Filters]) -> pa.Table:
        """What marks out the part of the corpus that the filters choose from the rest."""
        places, scope = self._part(filters)
        if not scope.is_narrowed:
            raise SettingsError(
                "keywords compare a part of the corpus with the rest. Choose a site, a record, dates or a profile."
            )
        return association.keywords(places, scope, _attribute(by, places))

    def undated_documents(self, **filters: Unpack[Filters]) -> int:
        """How many are left out only because their dates cannot be placed."""
        if not Scope(**filters).omits_undated:
            return 0
        places, scope = self._part(filters)
        return sum(map(replace(scope, undated=True).holds, documents_in({place.documents for place in places})))

    def _part(self, filters: Filters) -> tuple[list[Place], Scope]:
        parts = [(each.name, each.value) for each in self._only if each.kind == "in"]
        places, scope = places_in(self.build), Scope(**filters, parts=parts)
        scope.check_names({place.documents for place in places})
        return places, scope

    def _asked(self, query: str, filters: Filters, attribute: str | None = None) -> tuple[list[Place], Scope, Query]:
        places, scope = self._part(filters)
        parsed = query_of(query, inventory := Inventory(places), attribute)
        if narrowings := [each for each in self._only if each.kind != "in"]:
            for each in narrowings:
                inventory.require(ATTRIBUTES[each.name].column)
            parsed = Narrowed(parsed, narrowings)
        return whole_shards(places) if parsed.crosses_sentences else places, scope, parsed


def _attribute(name: str, places: Sequence[Place]) -> association.Attribute:
    attribute = ATTRIBUTES[one_of("by", name, LISTS)]
    Inventory(places).require(attribute.column)
    return attribute.values
