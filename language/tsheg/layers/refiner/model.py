"""The layer that mends the baseline's words. Sentence and unit edges never move."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.batch import Batch, Columns
from tsheg.compiled import Array
from tsheg.layers.refiner.units import Refiner, UnitsInPlace
from tsheg.segmenter.tokens import tokens_in, with_edges


def refine_sentences(sentences: pa.Table, refiner_for: Callable[[str], Refiner | None]) -> pa.Table:
    """The table with the refiners' tokens. A profile with no refiner keeps its tokens."""
    tokens = tokens_in(sentences)
    origins = sentences["start"].to_numpy() - tokens.sentences.bounds[:-1]
    sentence = np.repeat(np.arange(len(sentences)), pc.list_value_length(sentences["unit_starts"]).to_numpy())
    first, last, margins = (
        pc.list_flatten(sentences[f"unit_{name}"]).to_numpy() for name in ("starts", "ends", "margins")
    )
    units = UnitsInPlace(
        tokens.sentences, first - origins[sentence], last - origins[sentence], tokens.start, tokens.end
    )
    chosen = []
    for profile in pc.unique(sentences["profile"]).to_pylist():
        if refiner := refiner_for(profile):
            of_profile = pc.equal(sentences["profile"], profile).to_numpy()[sentence]
            chosen.append((refiner, of_profile & (margins < refiner.gate)))
    if not any(unsure.any() for _, unsure in chosen):
        return sentences
    return with_edges(sentences, tokens.sentences, *_refine_units(units, chosen))


def _refine_units(units: UnitsInPlace, chosen: Sequence[tuple[Refiner, Array]]) -> tuple[Array, Array]:
    """The edges of all the tokens, once each refiner has had the units that are chosen for it."""
    kept = np.ones(len(units.start), bool)
    found: list[tuple[Array, Array]] = []
    for refiner, unsure in chosen:
        kept &= ~unsure
        found += _refine(refiner, units, unsure)
    kept = units.for_each_token(kept)
    found.append((units.token_starts[kept], units.token_ends[kept]))
    # Tokens do not overlap, so their starts and their ends sort alike.
    starts, ends = (np.sort(np.concatenate(edges), kind="stable") for edges in zip(*found, strict=True))
    return starts, ends


def _refine(refiner: Refiner, units: UnitsInPlace, chosen: Array) -> Iterator[tuple[Array, Array]]:
    """A batch that runs out of memory is tried again in halves."""
    if not chosen.any():
        return
    try:
        alone, shift = units.cut_out(chosen)
        starts, ends = refiner.refine(alone)
    except MemoryError:
        if chosen.sum() == 1:
            raise
    else:
        shift = np.repeat(shift, np.diff(np.searchsorted(starts, alone.texts.bounds)))
        yield starts + shift, ends + shift
        return
    first_half = np.cumsum(chosen) <= chosen.sum() // 2
    yield from _refine(refiner, units, chosen & first_half)
    yield from _refine(refiner, units, chosen & ~first_half)


def refine_words(batch: Batch) -> Columns:
    refined = refine_sentences(batch.sentences, batch.refiner)
    return {name: refined[name] for name in ("token_starts", "token_ends")}
