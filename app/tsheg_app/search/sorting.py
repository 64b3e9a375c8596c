"""A concordance in the order of the syllables beside its matches."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_arrow, slices
from tsheg_app.search.concordance import Line, lines_of
from tsheg_app.search.row_groups import Place, Query, RowGroup, Spans, scan
from tsheg_app.search.scope import Scope

_KEYS = ["first", "second", "third"]  # syllables or signs, outwards from the match
_ORDER = [(name, "ascending") for name in (*_KEYS, "place", "row", "start")]
_BATCH = 100_000  # lines


def _keys(group: RowGroup, spans: Spans, side: str) -> Iterator[pa.StringArray]:
    texts = from_arrow(group.column("text"))
    atoms, origin = atoms_of(texts), texts.bounds[spans.row]
    start, end, owners = origin + spans.start, origin + spans.end, np.repeat(group.owners, np.diff(atoms.bounds))
    for distance in range(len(_KEYS)):
        if side == "left":
            beside = np.searchsorted(atoms.start, start) - 1 - distance
        else:
            beside = np.searchsorted(atoms.end, end, "right") + distance
        at = beside.clip(0, len(owners) - 1)
        first, last = atoms.start[at], atoms.end[at]
        first, last = (first, np.minimum(last, start)) if side == "left" else (np.maximum(first, end), last)
        yield slices(
            texts.codes, first, np.where((at == beside) & (owners[at] == group.owners[spans.row]), last, first)
        )


def ranked(places: Sequence[Place], scope: Scope, query: Query, side: str, most: int) -> tuple[int, pa.Table]:
    """The number of matches, and where the first `most` of them are."""

    def keyed(group: RowGroup) -> pa.Table | None:
        if not len((found := query.find(group)).row):
            return None
        spans = query.in_characters(group, found)
        return pa.table(dict(zip(_KEYS, _keys(group, spans, side), strict=True)) | spans._asdict())

    total, tables = 0, list[pa.Table]()
    for number, table in enumerate(scan(places, scope, keyed)):
        if table is not None:
            total += len(table)
            tables.append(table.append_column("place", [np.full(len(table), number)]))
            if sum(map(len, tables)) > 2 * most + _BATCH:
                tables = [pa.concat_tables(tables).sort_by(_ORDER)[:most]]
    return total, pa.concat_tables(tables).sort_by(_ORDER)[:most] if tables else pa.table({})


def lines_at(places: Sequence[Place], scope: Scope, matches: pa.Table) -> Iterator[Line]:
    for first in range(0, len(matches), _BATCH):
        batch = matches[first : first + _BATCH]
        owners, spans = batch["place"].to_numpy(), Spans(*(batch[name].to_numpy() for name in Spans._fields))
        lines, needed = dict[int, Line](), np.unique(owners)
        groups = scan((places[number] for number in needed), scope, lambda group: (group, group.column("text")))
        for number, (group, _) in zip(needed, groups, strict=True):
            own = np.flatnonzero(owners == number)
            lines.update(zip(own.tolist(), lines_of(group, spans.take(own)), strict=True))
        yield from (lines[at] for at in range(len(batch)))
