"""The annotation layers, in order. `annotate`, builds, `--skip`, the columns, bundles and `evaluate` follow this list.

A layer's functions are given by name, so that reading the list loads no model and no compiler.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa

from tsheg.errors import SettingsError
from tsheg.layers.arguments.columns import ARGUMENT
from tsheg.layers.predicates.columns import PREDICATE
from tsheg.profiles import NAMES, PROFILES

REFINE, TAG = STEPS = ("refine", "tag")  # a user's own words are laid over the tokens between the two
TOKENS = ("text", "start", "token_starts", "token_ends")  # the columns that `Batch.tokens` reads
_OFFSETS, _STRINGS = pa.list_(pa.int32()), pa.list_(pa.string())


class Layer(NamedTuple):
    name: str
    annotate: str  # "module:function", from a Batch to an array for each column that it writes
    writes: Mapping[str, pa.DataType]
    reads: tuple[str, ...] = TOKENS
    models: tuple[str, ...] = ()  # names in a bundle; {profile} and a Profile's fields are filled in
    optional_models: tuple[str, ...] = ()  # those that it can do without
    per_token: bool = False  # whether its columns hold one value for each token
    step: str = TAG  # a step's layers run together, and share what they work out
    score: str | None = None  # "module:function", from an Annotator, gold and `refine` to sections of `evaluate`

    def models_for(self, profile: str, optional: bool = True) -> list[str]:
        fields = {name: value or "" for name, value in PROFILES[profile]._asdict().items()}
        return [
            name
            for each in (*self.models, *self.optional_models * optional)
            if (name := each.format(profile=profile, **fields))
        ]


LAYERS = (
    Layer(
        "refine",
        "tsheg.layers.refiner.model:refine_words",
        writes={"token_starts": _OFFSETS, "token_ends": _OFFSETS},
        reads=(*TOKENS, "profile", "unit_starts", "unit_ends", "unit_margins"),
        models=("{profile}", "refiner-{profile}"),
        step=REFINE,
    ),
    Layer(
        "pos",
        "tsheg.layers.pos.model:tag_words",
        {"upos": _STRINGS, "xpos": _STRINGS},
        models=("{pos}",),
        per_token=True,
    ),
    Layer(
        "lemmas",
        "tsheg.layers.lemmas.model:find_lemmas",
        writes={"lemmas": _STRINGS},
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "verbs"),
        per_token=True,
    ),
    Layer(
        "predicates",
        "tsheg.layers.predicates.model:find_predicates",
        writes={"predicates": pa.list_(PREDICATE)},
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "verbs"),
        optional_models=("{predicates}",),
        score="tsheg.evaluation:score_predicates",
    ),
    Layer(
        "arguments",
        "tsheg.layers.arguments.model:find_arguments",
        writes={"arguments": pa.list_(ARGUMENT)},
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "{arguments}"),
    ),
)
SKIPPABLE = tuple(dict.fromkeys([*STEPS, *(layer.name for layer in LAYERS)]))


def layers_of(step: str | None = None, skip: Collection[str] = ()) -> list[Layer]:
    """A step's layers, or all. `skip` names steps and layers; a layer that reads a skipped one goes with it."""
    if unknown := set(skip) - set(SKIPPABLE):
        raise SettingsError(f"no layer is called {min(unknown)!r}. Choose from: {', '.join(SKIPPABLE)}.")
    kept: list[Layer] = []
    absent: set[str] = set()
    for layer in LAYERS:
        if layer.name in skip or layer.step in skip or absent.intersection(layer.reads):
            absent |= set(layer.writes) - set(layer.reads)
        elif step in (None, layer.step):
            kept.append(layer)
    return kept


def columns_of(layers: Iterable[Layer]) -> dict[str, pa.DataType]:
    return {name: kind for layer in layers for name, kind in layer.writes.items()}


def models_of(layers: Iterable[Layer]) -> list[str]:
    """All that the layers may read from a bundle, in any profile."""
    return list(dict.fromkeys(name for layer in layers for profile in NAMES for name in layer.models_for(profile)))
