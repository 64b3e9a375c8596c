"""A bundle's models, ready to run on Arrow data. Each is unpacked when it is first needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache, partial
from itertools import groupby, pairwise
from math import ceil
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.batch import Batch
from tsheg.bundle import Bundle, MissingModelError
from tsheg.columns import as_coded, as_strings
from tsheg.compiled import Array, Arrays
from tsheg.errors import BundleError
from tsheg.layers import NETWORK, REFINE, SUBSTITUTES, TOKENS, Layer, columns_of
from tsheg.layers.refiner.presets import COMPACT, load_refiner
from tsheg.layers.refiner.units import Refiner
from tsheg.profiles import AUTO, NAMES, check_profile
from tsheg.profiles.chooser import ProfileChooser
from tsheg.respelled import through_spellings
from tsheg.segmenter.segmenter import Labeller, Segmenter, segmenter_from
from tsheg.segmenter.sentences import Cuts, cuts_in, edges_in, sentence_table, with_text
from tsheg.segmenter.tokens import with_columns
from tsheg.shapes import CODED_STRINGS, TokenValues
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import Texts, combined, from_arrow
from tsheg.text.reading import Reading, reading_of

_function = cache(resolve_name)
_LONG_RUN = 200  # sentences of one profile


class Models:
    def __init__(
        self,
        arrays: Callable[[str], Arrays],
        presets: Mapping[str, str] | None = None,
        gpu: bool = False,
        reads_spellings: bool = True,
        has_network: bool = False,
    ) -> None:
        """`arrays` gives a model by its name, as `Bundle.arrays` does. `presets` names each profile's refiner."""
        self.arrays, self._presets, self._gpu = cache(arrays), presets or {}, gpu
        self._reads_spellings, self.has_network = reads_spellings, has_network
        self._loaded: dict[Any, Any] = {}
        self._by_layer: dict[tuple[Layer, str], tuple[dict[str, Arrays], bool]] = {}

    @classmethod
    def of(cls, bundle: Bundle, gpu: bool = False) -> Self:
        return cls(bundle.arrays, bundle.presets, gpu, bundle.reads_spellings, NETWORK in bundle.checksums)

    def only(self, names: Collection[str]) -> Self:
        """The same loaded models, for code that may use no other than these."""

        def arrays(name: str) -> Arrays:
            if name not in names:
                raise LookupError(f"the model {name} is not declared")
            return self.arrays(name)

        limited = copy(self)
        limited.arrays, limited._by_layer = cache(arrays), {}
        return limited

    def segmenter(self, profile: str) -> Segmenter:
        return segmenter_from(self.arrays(profile))

    def refiner(self, profile: str) -> Refiner | None:
        if profile not in self._presets:
            return None
        arrays = self.arrays(name := f"refiner-{profile}")
        if name not in self._loaded:
            self._loaded[name] = load_refiner(self._presets[profile], arrays, self.segmenter(profile), self._gpu)
        return cast(Refiner, self._loaded[name])

    @property
    def chooser(self) -> ProfileChooser:
        return ProfileChooser(**self.arrays("profiles"))

    def choose_profiles(self, atoms: Atoms, profile: str) -> Array:
        """An index into NAMES for each text."""
        check_profile(profile)
        if profile == AUTO:
            return self.chooser.choose(atoms)
        return np.full(len(atoms.bounds) - 1, NAMES.index(profile), np.uint8)

    def read(self, texts: Texts) -> Reading:
        """The texts as these models read them."""
        return reading_of(texts, self._reads_spellings)

    @property
    def refines_at_once(self) -> bool:
        """Whether the refiners can work while the baseline does. The words are those that their layer would give."""
        return set(self._presets.values()) <= {COMPACT} and not self.has_network

    def cut(self, reading: Reading, atoms: Atoms, profiles: Array, refine: bool = False) -> Cuts:
        """`refine` is for models that refine at once."""

        def labeller(profile: str) -> Labeller:
            return cast(Labeller, (refine and self.refiner(profile)) or self.segmenter(profile))

        return cuts_in(reading, atoms, profiles, labeller, self.arrays("verbs")["lexicon"])

    def segment(self, documents: pa.Array | pa.ChunkedArray, profile: str = AUTO, refine: bool = False) -> pa.Table:
        """One row for each sentence, as `sentence_table` makes it, with its text."""
        reading = self.read(texts := from_arrow(documents))
        atoms = atoms_of(reading.texts)
        profiles = self.choose_profiles(atoms, profile)
        sentences = sentence_table(reading, self.cut(reading, atoms, profiles, refine), profiles)
        return with_text(sentences, texts.codes, *edges_in(sentences, texts.bounds))

    def blocks(self, sentences: pa.Table, size: int) -> list[pa.Table]:
        """The sentences in even parts of about `size` code points, to annotate one at a time.

        A network reads whole documents.
        """
        before = np.append(0, np.cumsum(sentences["end"].to_numpy() - sentences["start"].to_numpy()))
        count = 1 if self.has_network else ceil(before[-1] / size)
        inner = np.unique(np.searchsorted(before, np.arange(1, count) * before[-1] / max(count, 1)))
        edges = [0, *inner[inner < len(sentences)].tolist(), len(sentences)]
        return [sentences[start:end] for start, end in pairwise(edges)]

    def annotate(
        self,
        sentences: pa.Table,
        layers: Sequence[Layer],
        user_words: Array | None = None,
        usual: bool = False,
        coded: bool = False,
    ) -> pa.Table:
        """The same table, with the layers' columns. `user_words` hold listed words to their classes.

        `usual` says that the text is known to be in the usual spelling, which spares looking again.
        With `coded`, the values for each token come as `CODED_STRINGS`, which spares making the strings.
        """
        for _, step in groupby(layers, attrgetter("step")):
            layers_of_step = list(step)
            run = partial(self._annotate_step, layers=layers_of_step, user_words=user_words, coded=coded)
            if self._reads_spellings:
                sentences = through_spellings(sentences, self._written(layers_of_step, sentences), run, usual)
            else:
                sentences = run(sentences)
        return sentences

    def _written(self, layers: Sequence[Layer], sentences: pa.Table) -> list[str]:
        """The columns that one step's layers add to these sentences, or revise."""
        present = {*sentences.column_names, *(name for layer in layers for name in layer.columns)}
        carried = [NETWORK] if self.has_network and layers[0].step == REFINE else []
        return [name for name in columns_of(layers) if name in present] + carried

    def _annotate_step(
        self, sentences: pa.Table, layers: Sequence[Layer], user_words: Array | None, coded: bool
    ) -> pa.Table:
        run = partial(self._annotate_profile, layers=layers, user_words=user_words, coded=coded)
        used = pc.unique(sentences["profile"]).to_pylist() or NAMES[:1]
        if len(used) == 1:
            return run(sentences, used[0])
        runs = pc.run_end_encode(combined(sentences["profile"]))
        if len(runs.values) * _LONG_RUN <= len(sentences):  # putting lists back in order would cost more than the calls
            ends = runs.run_ends.to_pylist()
            return pa.concat_tables(
                run(sentences[start:end], name)
                for start, end, name in zip([0, *ends], ends, runs.values.to_pylist(), strict=False)
            )
        rows = [np.flatnonzero(pc.equal(sentences["profile"], name).to_numpy()) for name in used]
        written = self._written(layers, sentences)
        annotated = pa.concat_tables(
            run(sentences.take(of_profile), name).select(written) for name, of_profile in zip(used, rows, strict=True)
        )
        return with_columns(sentences, annotated.take(np.argsort(np.concatenate(rows))))

    def _annotate_profile(
        self, sentences: pa.Table, profile: str, layers: Sequence[Layer], user_words: Array | None, coded: bool
    ) -> pa.Table:
        """A layer that lacks a model or a column gives nulls, and leaves alone the columns that it would revise."""
        columns, absent = dict(zip(sentences.column_names, sentences.columns, strict=True)), set[str]()
        substitutes = _function(SUBSTITUTES) if self.has_network else {}
        for_network = ("index", NETWORK) if self.has_network else ()
        worked_out: dict[Any, Any] = {}
        for layer in layers:
            (models, has_enough), annotate = self._models_of(layer, profile), _function(layer.annotate)
            if not (has_enough or annotate in substitutes) or absent.intersection(layer.reads):
                absent.update(layer.columns)
                columns |= {shape.column: pa.nulls(len(sentences), shape.type) for shape in layer.writes}
                continue
            optional = (name for name in (*layer.revises, *for_network) if name in columns and name not in absent)
            given = pa.table({name: columns[name] for name in (*layer.reads, *optional)})
            batch = Batch(
                given, profile, models, user_words, self._loaded, worked_out, self.refiner, self._gpu, substitutes
            )
            columns |= substitutes.get(annotate, annotate)(batch)
            worked_out = worked_out if set(TOKENS).isdisjoint(layer.revises) else {}
        for shape in (each for layer in layers for each in layer.writes if isinstance(each, TokenValues)):
            if columns[shape.column].type != (CODED_STRINGS if coded else shape.type):
                columns[shape.column] = (as_coded if coded else as_strings)(columns[shape.column])
        return pa.table(columns)

    def _models_of(self, layer: Layer, profile: str) -> tuple[dict[str, Arrays], bool]:
        """Those that the bundle has, and whether they are all that the layer needs."""
        if (layer, profile) not in self._by_layer:
            present = {}
            for name in layer.models_for(profile):
                with suppress(MissingModelError):
                    present[name] = self.arrays(name)
            self._by_layer[layer, profile] = present, present.keys() >= set(layer.models_for(profile, optional=False))
        return self._by_layer[layer, profile]


@lru_cache(maxsize=1)
def shared_models(folder: Path | None, bundle_id: str, gpu: bool = False) -> Models:
    """One copy for all of a process's tasks. The id holds a run to the bundle that it began with."""
    bundle = Bundle(folder)
    if bundle.id != bundle_id:
        raise BundleError(f"{bundle.folder}: is not the bundle that the build began with. Build again.")
    return Models.of(bundle, gpu)
