"""Which words go together: with a query's matches, by a link, or with one part of the corpus."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.shapes import Links
from tsheg_app.search.attributes import LEMMA, Values, field_tokens
from tsheg_app.search.counting import best, per_million, summed, tally
from tsheg_app.search.row_groups import Array, Place, Query, Ranges, RowGroup, scan, view
from tsheg_app.search.scope import Scope

Attribute = Callable[[RowGroup], Values]


def log_dice(together: Array, one: Array | int, other: Array) -> Array:
    """Rychlý's measure: 14 if they occur only together, and one less each time that this is halved."""
    return np.asarray(np.round(14 + np.log2(2 * together / (one + other)), 2))


def _covered(size: int, starts: Array, ends: Array) -> Array:
    return np.cumsum(np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1))[:-1] > 0


def windows(group: RowGroup, found: Ranges, left: int, right: int) -> tuple[Array, Array]:
    """The first token within reach of each match, and the one after the last. A window ends with its sentence."""
    limits = group.bounds[np.searchsorted(group.bounds, found.end)]
    return np.maximum(found.start - left, group.bounds[found.row]), np.minimum(found.end + right, limits)


def _beside(group: RowGroup, found: Ranges, left: int, right: int) -> Array:
    """A token near two matches counts once."""
    first, limit = windows(group, found, left, right)
    return _covered(group.bounds[-1], np.append(first, found.end), np.append(found.start, limit))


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


def linked(places: Iterable[Place], scope: Scope, query: Query, shape: Links) -> pa.Table:
    """What the matches link to, by label. A column such as `in_role` counts a lemma's links with that label in all."""
    in_all = f"in_{shape.label}"

    def links(group: RowGroup) -> pa.Table:
        found, lemmas = query.in_tokens(group, query.find(group)), group.derived(LEMMA.values)
        sources, targets = (field_tokens(group, shape.column, field) for field in shape.token_indexes)
        is_matched = _covered(group.bounds[-1], found.start, found.end)[sources]
        table = {
            shape.label: group.column(shape.column).flatten().field(shape.label),
            "value": lemmas.names.take(lemmas.codes[targets]),
            "count": is_matched.astype(np.int64),
            in_all: np.ones(len(sources), np.int64),
        }
        return pa.table(table).filter(group.chosen[group.rows_of(sources)])

    table = summed(scan(places, scope, links), keys=2).filter(pc.field("count") > 0)
    count, labels = table["count"].to_numpy(), view(table[shape.label].combine_chunks().dictionary_encode().indices)
    scores = log_dice(count, np.bincount(labels, count)[labels], table[in_all].to_numpy())
    return best(table.append_column("log_dice", [scores]), "count", shape.target)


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
