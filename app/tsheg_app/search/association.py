"""Which words go together: with a query's matches, with a verb, or with one part of the corpus."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg_app.search.attributes import ATTRIBUTES, Values, field_tokens
from tsheg_app.search.counting import best, per_million, summed, tally
from tsheg_app.search.row_groups import Array, Place, Query, RowGroup, Spans, scan
from tsheg_app.search.scope import Scope

Attribute = Callable[[RowGroup], Values]


def log_dice(together: Array, one: Array | int, other: Array) -> Array:
    """Rychlý's measure: 14 if they occur only together, and one less each time that this is halved."""
    return np.asarray(np.round(14 + np.log2(2 * together / (one + other)), 2))


def _covered(size: int, starts: Array, ends: Array) -> Array:
    return np.cumsum(np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1))[:-1] > 0


def _beside(group: RowGroup, found: Spans, left: int, right: int) -> Array:
    """A token near two matches counts once."""
    starts = np.append(np.maximum(found.start - left, group.bounds[found.row]), found.end)
    ends = np.append(found.start, np.minimum(found.end + right, group.bounds[found.row + 1]))
    return _covered(group.bounds[-1], starts, ends)


def collocations(
    places: Iterable[Place], scope: Scope, query: Query, by: Attribute, window: tuple[int, int], least: int
) -> pa.Table:
    sizes = []

    def near(group: RowGroup) -> pa.Table:
        sizes.append(len((found := query.find(group)).row))
        beside = _beside(group, query.in_tokens(group, found), *window) if len(found.row) else found.row
        return tally(group.derived(by), count=beside, in_corpus=group.per_token(group.chosen))

    table = summed(scan(places, scope, near))
    table = table.filter(pc.field("count") >= max(least, 1))
    scores = log_dice(table["count"].to_numpy(), sum(sizes), table["in_corpus"].to_numpy())
    return best(table.append_column("log_dice", [scores]), "log_dice", "collocate")


def arguments(places: Iterable[Place], scope: Scope, verb: Query) -> pa.Table:
    """`in_role` counts a lemma's links in that role to any verb."""

    def links(group: RowGroup) -> pa.Table:
        found, lemmas = verb.in_tokens(group, verb.find(group)), group.derived(ATTRIBUTES["lemma"].values)
        verbs, heads = (field_tokens(group, "arguments", field) for field in ("verb", "head"))
        table = {
            "role": group.column("arguments").flatten().field("role"),
            "value": lemmas.names.take(lemmas.codes[heads]),
            "count": _covered(group.bounds[-1], found.start, found.end)[verbs].astype(np.int64),
            "in_role": np.ones(len(verbs), np.int64),
        }
        return pa.table(table).filter(group.chosen[group.rows_of(verbs)])

    table = summed(scan(places, scope, links), keys=2).filter(pc.field("count") > 0)
    count, roles = table["count"].to_numpy(), table["role"].combine_chunks().dictionary_encode().indices.to_numpy()
    scores = log_dice(count, np.bincount(roles, count)[roles], table["in_role"].to_numpy())
    return best(table.append_column("log_dice", [scores]), "count", "head")


def keywords(places: Iterable[Place], scope: Scope, by: Attribute) -> pa.Table:
    """The words that are commoner within the scope than outside it, by Dunning's log-likelihood."""

    def both_sides(group: RowGroup) -> pa.Table:
        rest = group.per_token(group.counted & ~group.chosen)
        return tally(group.derived(by), count=group.per_token(group.chosen), in_rest=rest)

    table = summed(scan(places, scope, both_sides))
    counts = np.array([table["count"].to_numpy(), table["in_rest"].to_numpy()])
    sizes = counts.sum(axis=1, keepdims=True)
    expected = counts.sum(axis=0) * sizes / max(sizes.sum(), 1)
    ratios = np.divide(counts, expected, out=np.ones(counts.shape), where=counts > 0)
    columns = dict(zip(("per_million", "rest_per_million"), per_million(counts, sizes), strict=True))
    for name, column in (columns | {"log_likelihood": np.round(2 * (counts * np.log(ratios)).sum(axis=0), 1)}).items():
        table = table.append_column(name, [column])
    return best(table.filter(counts[0] > expected[0]), "log_likelihood", "keyword")
