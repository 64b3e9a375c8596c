"""Texts on their way through cleaning, with a record of all that is cut from them.

A step never builds a shorter text itself. It names what is to go, and `Draft.cut` takes that out and records it.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.text.characters import ATTACHED, MARK, SPACE, TSHEG, class_of
from tsheg.text.codepoints import Texts, combined, from_arrow, slices
from tsheg_pipelines.clean.batch import replaced
from tsheg_schemas.tables import CUT

CONTACTS = ("email", "phone")
_NEVER_SHOWN = pa.array([*CONTACTS, "hidden"])
_COUNTED_AS_ONE = pa.array([*CONTACTS, "marker", "furniture"])  # other kinds count their code points
_ROWS = pa.schema([pa.field("row", pa.int64()), *CUT])


class Edit(NamedTuple):
    start: int
    end: int
    kind: str
    replacement: str = ""
    label: str | None = None


Edits = Mapping[int, Sequence[Edit]]  # by row; each row's are in order, and do not overlap


def passage(text: str, start: int, end: int, kind: str) -> Edit:
    """Cut a passage of a tidy text with the white space on one side of it. The wider gap stays, but none at an end."""
    before, words = text[max(0, start - 2) : start], text[start:end].rstrip()
    end = start + len(words)
    after = text[end : end + 2]
    gaps = before[len(before.rstrip()) :], after[: len(after) - len(after.lstrip())]
    left, right = ((gap.count("\n"), len(gap)) for gap in gaps)
    if start and (end == len(text) or left < right):
        return Edit(start - len(gaps[0]), end, kind)
    return Edit(start, end + len(gaps[1]), kind)


class Draft:
    """`cuts` has a row for each item of `removed`, with the `row` of its text, in the order of their places."""

    def __init__(self, texts: pa.Array | pa.ChunkedArray, removed: pa.Array | pa.ChunkedArray | None = None) -> None:
        self.texts, self.cuts = combined(texts), _ROWS.empty_table()
        self._decoded: tuple[pa.Array, Texts] | None = None
        if removed is not None and len(items := combined(removed).flatten()):
            self.note(pa.table([pc.list_parent_indices(combined(removed)), *items.flatten()], _ROWS.names))

    @property
    def codes(self) -> Texts:
        """The texts as they are now, decoded once for all the steps that change none."""
        if self._decoded is None or self._decoded[0] is not self.texts:
            self._decoded = self.texts, from_arrow(self.texts)
        return self._decoded[1]

    def removed(self) -> pa.Array:
        offsets = np.searchsorted(self.cuts["row"].to_numpy(), np.arange(len(self.texts) + 1))
        items = pa.StructArray.from_arrays([combined(self.cuts[field.name]) for field in CUT], fields=list(CUT))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), items)

    def note(self, cuts: pa.Table) -> None:
        """Record what is out of the texts already. Where places are equal, earlier cuts stay first."""
        columns = [cuts[name] if name in cuts.column_names else pa.nulls(len(cuts)) for name in _ROWS.names]
        cuts = pa.concat_tables([self.cuts, pa.table(columns, _ROWS.names).cast(_ROWS)])
        cuts = _with(cuts, "text", pc.if_else(pc.is_in(cuts["kind"], _NEVER_SHOWN), None, cuts["text"]))
        self.cuts = cuts.take(np.argsort(_places(cuts, "start"), kind="stable"))

    def cut(self, by_row: Edits) -> None:
        if not (edited := sorted(row for row in by_row if by_row[row])):
            return
        columns = zip(*chain.from_iterable(by_row[row] for row in edited), strict=True)
        edit_rows = np.repeat(np.array(edited, np.int64), [len(by_row[row]) for row in edited])
        edits = pa.table([edit_rows, *map(pa.array, columns)], ["row", *Edit._fields])
        edits = _split_around(edits, self.cuts)
        rows, owners = np.unique(edits["row"].to_numpy(), return_inverse=True)
        codes, bounds = from_arrow(self.texts.take(rows))
        starts, ends = (edits[side].to_numpy() + bounds[owners] for side in ("start", "end"))
        replacements = combined(edits["replacement"])
        self.texts = replaced(self.texts, rows, _spliced(codes, bounds, owners, starts, ends, replacements))

        counts = np.where(np.asarray(pc.is_in(edits["kind"], _COUNTED_AS_ONE)), 1, ends - starts)
        self.note(edits.append_column("text", slices(codes, starts, ends)).append_column("count", pa.array(counts)))
        self.cuts = _with(self.cuts, "start", pa.array(_shifted(self.cuts, edits), pa.int32()))

    def respell(self, texts: pa.Array) -> None:
        """Take texts that differ only in white space, invisible signs, padding and the form of their letters' marks."""
        rows, firsts = np.unique(self.cuts["row"].to_numpy(), return_index=True)
        if len(rows):
            before, after = from_arrow(self.texts.take(rows)), from_arrow(texts.take(rows))
            starts = self.cuts["start"].to_numpy().astype(np.int64)
            carried = _carried(*before, *after, starts, np.append(firsts, len(starts)))
            self.cuts = _with(self.cuts, "start", pa.array(carried, pa.int32()))
        self.texts, self._decoded = texts, None

    def rewrite_cut_text(self, rewrite: Callable[[pa.Array], pa.Array]) -> None:
        texts = combined(self.cuts["text"])
        self.cuts = _with(self.cuts, "text", pc.if_else(texts.is_valid(), rewrite(texts.fill_null("")), None))


def _with(table: pa.Table, name: str, column: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, column)


def _places(table: pa.Table, column: str) -> Array:
    """A row and an offset as one number, which sorts as the pair does."""
    return np.asarray(table["row"].to_numpy() << 32 | table[column].to_numpy())


def _split_around(edits: pa.Table, earlier: pa.Table) -> pa.Table:
    """A passage from which other text was cut before goes in pieces, so that all cut text stays in its order."""
    starts, ends = _places(edits, "start"), _places(edits, "end")
    places = np.unique(_places(earlier.filter(earlier["text"].is_valid()), "start"))
    around = np.searchsorted(starts, places) - 1
    is_passage = np.asarray(pc.equal(edits["replacement"], ""))
    inner = places[(around >= 0) & (places < ends[around]) & is_passage[around]]
    if not len(inner):
        return edits
    new_starts, new_ends = np.sort(np.append(starts, inner)), np.sort(np.append(ends, inner))
    pieces = edits.take(np.searchsorted(starts, new_starts, "right") - 1)
    return _with(_with(pieces, "start", pa.array(new_starts & 0xFFFFFFFF)), "end", pa.array(new_ends & 0xFFFFFFFF))


def _spliced(codes: Array, bounds: Array, owners: Array, starts: Array, ends: Array, fills: pa.Array) -> pa.Array:
    """Each text as its kept pieces, with an edit's replacement after each but the last."""
    kept = slices(codes, np.sort(np.append(bounds[:-1], ends)), np.sort(np.append(starts, bounds[1:])))
    followed = np.arange(len(starts)) + owners
    order = np.insert(np.arange(len(kept)), followed + 1, len(kept) + np.arange(len(starts)))
    texts = np.arange(len(bounds))
    offsets = (2 * np.searchsorted(owners, texts) + texts).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, pa.concat_arrays([kept, fills]).take(order)), "")


def _shifted(cuts: pa.Table, edits: pa.Table) -> Array:
    """Where the cuts stand once the edits are made. One inside an edit moves to its start."""
    starts, ends, places = _places(edits, "start"), _places(edits, "end"), _places(cuts, "start")
    growth = np.append(0, np.cumsum(pc.utf8_length(edits["replacement"]).to_numpy() - (ends - starts)))
    passed, first = np.searchsorted(ends, places, "right"), np.searchsorted(starts, places >> 32 << 32)
    places = np.minimum(places, np.append(starts, places.max())[passed])
    return np.asarray((places & 0xFFFFFFFF) + growth[passed] - growth[first])


@inner_kernel
def _is_landmark(code: int) -> bool:
    """Whether respelling leaves just one such sign for this one. NFC joins Hangul's vowels to its consonants."""
    kind = class_of(code)
    return (kind != MARK) & (kind != ATTACHED) & (kind != TSHEG) & (kind < SPACE) & ((code < 0x1160) | (code > 0x11FF))


@kernel
def _carried(old: Array, old_bounds: Array, new: Array, new_bounds: Array, starts: Array, firsts: Array) -> Array:
    """Each place follows as many landmarks as it did, and then a tsheg or white space if it followed one."""
    carried = np.empty_like(starts)
    for text in range(len(firsts) - 1):
        at, to, limit = old_bounds[text], new_bounds[text], new_bounds[text + 1]
        for cut in range(firsts[text], firsts[text + 1]):
            place, landmarks = min(old_bounds[text] + starts[cut], old_bounds[text + 1]), 0
            for position in range(at, place):
                landmarks += _is_landmark(old[position])
            while landmarks and to < limit:
                landmarks -= _is_landmark(new[to])
                to += 1
            past_tsheg = past_space = False
            for position in range(place - 1, at - 1, -1):
                if _is_landmark(old[position]):
                    break
                past_tsheg |= class_of(old[position]) == TSHEG
                past_space |= class_of(old[position]) >= SPACE
            while place > at and to < limit and not _is_landmark(new[to]):
                if (class_of(new[to]) == TSHEG and not past_tsheg) or (class_of(new[to]) >= SPACE and not past_space):
                    break
                to += 1
            at, carried[cut] = place, to - new_bounds[text]
    return carried
