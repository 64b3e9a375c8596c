"""The annotation layers, in order. `annotate`, builds, `--skip`, bundles, `train` and `evaluate` follow this list.

A layer's functions are given as "module:function", so that reading the list loads no model and no compiler.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa

from tsheg.errors import SettingsError
from tsheg.layers.arguments import ARGUMENTS
from tsheg.layers.entities import ENTITIES
from tsheg.layers.predicates import PREDICATES
from tsheg.profiles import NAMES, PROFILES
from tsheg.shapes import Links, Shape, Spans, TokenValues

REFINE, TAG = STEPS = ("refine", "tag")  # a user's own words are laid over the tokens between the two
TOKEN_EDGES = ("token_starts", "token_ends")
TOKENS = ("text", "start", *TOKEN_EDGES)  # the columns that `Batch.tokens` reads

# A bundle with a model of this name lets that network make the layers' decisions. SUBSTITUTES maps a layer's function,
# or one that layers share, to the network's. What it works out while it refines goes on to the tagging step in a
# column of the same name, as bytes for each sentence.
NETWORK, SUBSTITUTES = "network", "tsheg.large.layers:SUBSTITUTES"


class Layer(NamedTuple):
    name: str
    annotate: str  # (Batch) -> an array for each column that it writes or revises
    writes: tuple[Shape, ...] = ()
    reads: tuple[str, ...] = TOKENS
    revises: tuple[str, ...] = ()  # earlier columns that it may overwrite. It is handed those that are there
    models: tuple[str, ...] = ()  # names in a bundle; {profile} and a Profile's fields are filled in
    optional_models: tuple[str, ...] = ()  # those that it can do without
    step: str = TAG  # a step's layers run together, and share what they work out
    train: str | None = None  # (Training) -> None, and it adds the models that the gold can teach
    correct: str | None = None  # (the models, one profile's Corrected sentences) -> the models that it changed
    score: str | None = None  # (GoldDocuments, Documents) -> measures. Spans and links have a default
    details: str | None = None  # (Annotator, Gold, refine) -> further sections of `evaluate`

    @property
    def columns(self) -> list[str]:
        """Those that it adds."""
        return [shape.column for shape in self.writes]

    def models_for(self, profile: str, optional: bool = True) -> list[str]:
        fields = {name: value or "" for name, value in PROFILES[profile]._asdict().items()}
        patterns = (*self.models, *self.optional_models, NETWORK) if optional else self.models
        return [name for pattern in patterns if (name := pattern.format(profile=profile, **fields))]


UPOS = TokenValues("upos", "upos", conllu="UPOS", spacy="POS")
XPOS = TokenValues("xpos", "xpos", conllu="XPOS", spacy="TAG")
LEMMAS = TokenValues("lemmas", "lemma", is_tibetan=True, conllu="LEMMA", spacy="LEMMA")

LAYERS = (
    Layer(
        "refine",
        "tsheg.layers.refiner.model:refine_words",
        reads=(*TOKENS, "profile", "unit_starts", "unit_ends", "unit_margins"),
        revises=TOKEN_EDGES,
        models=("{profile}", "refiner-{profile}"),
        step=REFINE,
    ),
    Layer(
        "pos",
        "tsheg.layers.pos.model:tag_words",
        writes=(UPOS, XPOS),
        models=("{pos}",),
        train="tsheg.layers.pos.learning:learn_tags",
        correct="tsheg.layers.pos.corrections:correct_tags",
        score="tsheg.layers.pos.scoring:score_tags",
    ),
    Layer(
        "lemmas",
        "tsheg.layers.lemmas.model:find_lemmas",
        writes=(LEMMAS,),
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "verbs"),  # sentence edges need the verbs too, so they are learned with the words
        correct="tsheg.layers.lemmas.training:correct_lemmas",
        score="tsheg.layers.lemmas.training:score_lemmas",
    ),
    Layer(
        "predicates",
        "tsheg.layers.predicates.model:find_predicates",
        writes=(PREDICATES,),
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "verbs"),
        optional_models=("{predicates}", "{student}"),
        train="tsheg.layers.predicates.training:learn_predicates",
        correct="tsheg.layers.predicates.corrections:correct_predicates",
        score="tsheg.layers.predicates.scoring:score_predicates",
        details="tsheg.layers.predicates.scoring:predicate_details",
    ),
    Layer(
        "arguments",
        "tsheg.layers.arguments.model:find_arguments",
        writes=(ARGUMENTS,),
        reads=(*TOKENS, "xpos"),
        models=("{pos}", "{arguments}"),
        optional_models=("{student}",),
        train="tsheg.layers.arguments.training:learn_arguments",
        correct="tsheg.layers.arguments.corrections:correct_arguments",
    ),
    Layer(
        "entities",
        "tsheg.layers.entities.model:find_entities",
        writes=(ENTITIES,),
        reads=(*TOKENS, "xpos"),
        revises=("upos", "lemmas"),
        models=("{pos}", "entities"),
        train="tsheg.layers.entities.training:learn_entities",
        correct="tsheg.layers.entities.training:correct_entities",
    ),
)
SKIPPABLE = tuple(dict.fromkeys([*STEPS, *(layer.name for layer in LAYERS)]))

SHAPES = tuple(shape for layer in LAYERS for shape in layer.writes)
TOKEN_VALUES = tuple(shape for shape in SHAPES if isinstance(shape, TokenValues))
BESIDE_TAGS = tuple(shape for shape in TOKEN_VALUES if shape not in (UPOS, XPOS))  # gold holds those two as a pair
SPANS = tuple(shape for shape in SHAPES if isinstance(shape, Spans))
LINKS = tuple(shape for shape in SHAPES if isinstance(shape, Links))
LABELLED = tuple(shape for shape in SHAPES if not isinstance(shape, TokenValues))  # the spans and the links


def layers_of(step: str | None = None, skip: Collection[str] = ()) -> list[Layer]:
    """A step's layers, or all. `skip` names steps and layers; a layer that reads a skipped one goes with it."""
    if unknown := set(skip) - set(SKIPPABLE):
        raise SettingsError(f"no layer is called {min(unknown)!r}. Choose from: {', '.join(SKIPPABLE)}.")
    kept: list[Layer] = []
    absent: set[str] = set()
    for layer in LAYERS:
        if layer.name in skip or layer.step in skip or absent.intersection(layer.reads):
            absent.update(layer.columns)
        elif step in (None, layer.step):
            kept.append(layer)
    return kept


def columns_of(layers: Iterable[Layer]) -> dict[str, pa.DataType]:
    """The columns that the layers add or revise, with their types."""
    revisable = dict.fromkeys(TOKEN_EDGES, pa.list_(pa.int32())) | {shape.column: shape.type for shape in SHAPES}
    columns: dict[str, pa.DataType] = {}
    for layer in layers:
        columns |= {name: revisable[name] for name in layer.revises}
        columns |= {shape.column: shape.type for shape in layer.writes}
    return columns


def models_of(layers: Iterable[Layer]) -> list[str]:
    """All that the layers may read from a bundle, in any profile."""
    return list(dict.fromkeys(name for layer in layers for profile in NAMES for name in layer.models_for(profile)))
