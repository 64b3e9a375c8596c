"""The stages that run the annotation layers, one for each step of `tsheg.layers`."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg.layers import NETWORK, REFINE, SKIPPABLE, TAG, Layer, layers_of, models_of
from tsheg.profiles import NAMES
from tsheg_schemas.job import Job
from tsheg_schemas.stage import REFINED, SEGMENTED, TAGGED, Request, Resource, SameDocuments, Scope, Stage, Table
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.tables import conform, nulls
from tsheg_schemas.task import USER_WORDS, Task, filled, refined_sentences, with_user_words

_BLOCK = 1_000_000  # code points that the layers take at a time. malloc would map larger arrays afresh each time


class _Step(NamedTuple):
    layers: list[Layer]
    functions: list[Callable[..., Any]]  # of those that have their models, so that the stage's key covers them
    device: str | None  # where a network runs in this step, which may change a near tie


def _device(step: str, request: Request) -> str | None:
    """The network runs once, in the first step that is not skipped."""
    settings = request.settings
    if NETWORK not in request.bundle.checksums or (step == TAG and REFINE not in settings.skip):
        return None
    from tsheg.large.devices import device_name, gpus_to_use

    return device_name(gpus_to_use(settings.gpus, on_cluster=bool(settings.cluster.ray)))


def _layers(step: str) -> Resource[Any]:
    def load(request: Request) -> _Step | None:
        layers, held = layers_of(step, set(request.settings.skip) & set(SKIPPABLE)), request.bundle.checksums.keys()
        able = [
            layer
            for layer in layers
            if NETWORK in held or any(set(layer.models_for(profile, optional=False)) <= held for profile in NAMES)
        ]
        return _Step(layers, [resolve_name(layer.annotate) for layer in able], _device(step, request)) if able else None

    return Resource(f"{step} layers", load)


_REFINING, _TAGGING = _layers(REFINE), _layers(TAG)


def network_device(job: Job) -> str | None:
    """Where this job runs a bundle's network, if it does."""
    return next((step.device for step in job.blank.resources.values() if isinstance(step, _Step)), None)


def refine(task: Task) -> Shard:
    layers = task.resource(_REFINING).layers
    return _annotated(task, REFINED, task.read(SEGMENTED), lambda rows: task.models.annotate(rows, layers))


def tag(task: Task) -> Shard:
    layers, words = task.resource(_TAGGING).layers, task.resource(USER_WORDS)
    return _annotated(
        task,
        TAGGED,
        refined_sentences(task),
        lambda rows: task.models.annotate(with_user_words(task, rows), layers, words, coded=True),
    )


def _annotated(task: Task, table: Table, sentences: pa.Table, annotate: Callable[[pa.Table], pa.Table]) -> Shard:
    keys = sentences["text_key"].filter(pc.equal(sentences["index"], 0))

    def annotate_new(new: Array) -> pa.Table:
        rows = sentences if new.all() else sentences.filter(pc.is_in(sentences["text_key"], keys.filter(new)))
        return pa.concat_tables(
            conform(table.schema, [nulls(table.schema, len(block)), annotate(block)])
            for block in task.models.blocks(rows, _BLOCK)
        )

    rows, new = filled(task, table, keys, annotate_new)
    return task.save({table: rows}, new={table.name: new})


REFINE_STAGE = Stage(
    REFINE,
    refine,
    reads=[SEGMENTED],
    writes=[REFINED],
    models=models_of(layers_of(REFINE)),
    resources=[_REFINING],
    only_with=_REFINING,
    scope=Scope.ACTOR,
    reuses=SameDocuments(SEGMENTED, REFINED),
    wants_gpu=True,
)
TAG_STAGE = Stage(
    TAG,
    tag,
    reads=[SEGMENTED, REFINED],
    writes=[TAGGED],
    models=models_of(layers_of(TAG)),
    resources=[_TAGGING, USER_WORDS],
    only_with=_TAGGING,
    scope=Scope.ACTOR,
    reuses=SameDocuments(SEGMENTED, TAGGED),
)
