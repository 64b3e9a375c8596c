"""What a layer is handed: one profile's sentences, with only the columns and the models that it declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.units import Refiner
from tsheg.segmenter.tokens import Tokens, Types, tokens_in
from tsheg.text.atoms import Atoms, atoms_of

Columns = Mapping[str, pa.Array | pa.ChunkedArray]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Batch:
    sentences: pa.Table
    profile: str
    models: Mapping[str, Arrays]
    user_words: Array | None  # a lexicon, as `user_lexicon` makes it
    loaded: dict[Any, Any]  # lasts as long as the models do
    worked_out: dict[Any, Any]  # lasts as long as these tokens do
    refiner: Callable[[str], Refiner | None]  # a profile's, on the device that was asked for
    gpu: bool  # whether this process was given one
    substitutes: Mapping[Callable[..., Any], Callable[..., Any]]  # a network's functions, for those that they replace

    def shared(self, work_out: Callable[["Batch"], Result]) -> Result:
        """`work_out(self)`, once for all the layers that ask."""
        if work_out not in self.worked_out:
            self.worked_out[work_out] = self.substitutes.get(work_out, work_out)(self)
        return cast(Result, self.worked_out[work_out])

    def once(self, load: Callable[["Batch"], Result]) -> Result:
        """`load(self)`, once for all of a profile's batches. It must depend on the models alone."""
        if (load, self.profile) not in self.loaded:
            self.loaded[load, self.profile] = load(self)
        return cast(Result, self.loaded[load, self.profile])

    def spans(self, first: Array, limit: Array, **fields: pa.Array) -> pa.ListArray:
        """A column of spans in order, each over the tokens `first` to `limit` and with an entry of each of `fields`."""
        tokens = self.tokens
        bounds = np.searchsorted(first, tokens.bounds).astype(np.int32)
        shift = np.repeat(self.sentences["start"].to_numpy() - tokens.sentences.bounds[:-1], np.diff(bounds))
        start, end = ((edges + shift).astype(np.int32) for edges in (tokens.start[first], tokens.end[limit - 1]))
        spans = pa.StructArray.from_arrays([start, end, *fields.values()], ["start", "end", *fields])
        return pa.ListArray.from_arrays(bounds, spans)

    @property
    def tokens(self) -> Tokens:
        return self.shared(_tokens)

    @property
    def types(self) -> Types:
        return self.shared(_types)

    @property
    def atoms(self) -> Atoms:
        return self.shared(_atoms)


def _tokens(batch: Batch) -> Tokens:
    return tokens_in(batch.sentences)


def _types(batch: Batch) -> Types:
    return batch.tokens.types()


def _atoms(batch: Batch) -> Atoms:
    return atoms_of(batch.tokens.sentences)
