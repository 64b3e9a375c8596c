"""Whole texts cut into sentences, shad units and tokens, and the table of those."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array
from tsheg.profiles import NAMES
from tsheg.segmenter.labels import tokens_of
from tsheg.segmenter.segmenter import Labeller
from tsheg.text.atoms import Atoms
from tsheg.text.codepoints import slices
from tsheg.text.reading import Reading, written_tokens
from tsheg.text.sentences import sentence_bounds
from tsheg.text.units import unit_bounds

_AT_ONCE = 100_000  # atoms. Labelling takes some 100 bytes for each


class Cuts(NamedTuple):
    """Positions index the texts as they are read. Sentence `i` has units `sentences[i]` to `sentences[i + 1]`."""

    tokens: tuple[Array, Array]  # starts and ends
    units: tuple[Array, Array]
    margins: Array  # the baseline's, for each unit
    sentences: Array
    document: Array  # of each sentence


def cuts_in(reading: Reading, atoms: Atoms, profiles: Array, labeller: Callable[[str], Labeller], verbs: Array) -> Cuts:
    """`atoms` are the reading's, and `profiles` has an index into NAMES for each text."""
    codes = reading.texts.codes
    units = unit_bounds(codes, atoms, quotes_close=reading.through_spellings)
    document = np.searchsorted(atoms.bounds, units[:-1], "right") - 1
    labels, margins = np.empty(len(atoms.key), np.uint8), np.empty(len(document), np.int32)
    for start, stop in pairwise([*np.searchsorted(units, range(0, units[-1], _AT_ONCE)), len(document)]):
        first, limit, of_units = units[start], units[stop], profiles[document[start:stop]]
        part = Atoms(atoms.bounds - first, *(field[first:limit] for field in atoms[1:]))
        for profile in np.unique(of_units):
            chosen = start + np.flatnonzero(of_units == profile)
            starts, ends = units[chosen] - first, units[chosen + 1] - first
            margins[chosen] = labeller(NAMES[profile]).label(codes, part, starts, ends, labels[first:limit])
    sentences = sentence_bounds(codes, atoms, units, verbs)
    edges = atoms.start[units[:-1]], atoms.end[units[1:] - 1]
    return Cuts(tokens_of(codes, atoms, labels), edges, margins, sentences, document[sentences[:-1]])


def sentence_table(reading: Reading, cuts: Cuts, profiles: Array) -> pa.Table:
    """`document` is a row of the texts, and offsets count its code points as written. `with_text` adds the rest."""
    token_starts, token_ends = written_tokens(reading, *cuts.tokens)
    unit_starts, unit_ends = map(reading.as_written, cuts.units)
    sentences, document = cuts.sentences, cuts.document
    starts, ends = unit_starts[sentences[:-1]], unit_ends[sentences[1:] - 1]
    origin = reading.written.bounds[document].astype(np.int32)
    tokens = np.append(np.searchsorted(token_starts, starts), len(token_starts))

    def nested(offsets: Array, bounds: Array) -> pa.ListArray:
        shifted = np.repeat(-origin, np.diff(bounds))
        shifted += offsets
        return pa.ListArray.from_arrays(bounds.astype(np.int32), shifted)

    return pa.table(
        {
            "document": document.astype(np.int32),
            "index": (np.arange(len(document)) - np.searchsorted(document, document)).astype(np.int32),
            "start": starts - origin,
            "end": ends - origin,
            "token_starts": nested(token_starts, tokens),
            "token_ends": nested(token_ends, tokens),
            "unit_starts": nested(unit_starts, sentences),
            "unit_ends": nested(unit_ends, sentences),
            "unit_margins": pa.ListArray.from_arrays(sentences.astype(np.int32), cuts.margins),
            "profile": pa.array(NAMES).take(profiles[document]),
        }
    )


def edges_in(sentences: pa.Table, bounds: Array) -> tuple[Array, Array]:
    """Where each sentence starts and ends, if its document starts at its entry of `bounds`."""
    origins = bounds[sentences["document"].to_numpy()]
    return origins + sentences["start"].to_numpy(), origins + sentences["end"].to_numpy()


def with_text(sentences: pa.Table, codes: Array, starts: Array, ends: Array) -> pa.Table:
    return sentences.add_column(sentences.column_names.index("end") + 1, "text", slices(codes, starts, ends))
