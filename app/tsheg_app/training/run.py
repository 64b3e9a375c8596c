"""What training any refiner needs: a baseline, raw text, dev gold, and a cache of finished steps."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tsheg.bundle import Bundle
from tsheg.compiled import Arrays
from tsheg.errors import InputError
from tsheg.gold.sets import Gold
from tsheg.layers.pos.training import TagChoices
from tsheg.loaded import Models
from tsheg.profiles import NAMES
from tsheg.text.shingles import distinct_shingles
from tsheg.training.examples import Examples, examples_of
from tsheg.training.gold_labels import gold_cuts, labelled_gold
from tsheg_app.progress import Stages, say
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.training.baseline import ARRAYS, check_build_weights, save_arrays, select_raw, train_baseline
from tsheg_schemas.settings import TrainSettings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.cache import Cache
from tsheg_schemas.storage.keys import key_for, work_key
from tsheg_schemas.storage.locations import folder_at
from tsheg_schemas.storage.store import Shard, Store, summed
from tsheg_workers.training import Record, train_in_ray


def _remember(cache: Cache, function: Callable[..., Shard], arguments: Any, task: tuple[str, Any]) -> list[Shard]:
    return [cache.kept(task[0], lambda: function(task[1], cache.store, *arguments))]


class Steps:
    def __init__(self, folder: Path, cores: int) -> None:
        self.store, self.stages, self._cores = Store(folder), Stages(), cores

    def run(
        self, name: str, splits: Sequence[Any], function: Callable[..., Shard], *arguments: object, **unkeyed: object
    ) -> list[Shard]:
        """`function(split, store, *arguments, **unkeyed)` in Beam, for each split that no earlier run finished.

        A task's key is its function, its split and `arguments`. `unkeyed` must not change the result.
        """
        cache = Cache(self.store, name, work_key(function, arguments))
        tasks = [(cache, key := key_for(split), (key, split)) for split in splits]
        with self.stages.run(name) as progress:
            runner = Runner(self._cores, self.store.folder / "run", label=name, progress=progress)
            made = runner.cached(tasks, partial(_remember, cache, partial(function, **unkeyed), arguments))
        return [shard for (shard,) in made]

    def files(self, shards: Sequence[Shard], name: str) -> list[Path]:
        return [self.store.path(shard.blobs[name]) for shard in shards if name in shard.blobs]


@contextmanager
def resumable(out: Path, cores: int) -> Iterator[Steps]:
    folder = out.absolute().with_name(f"{out.absolute().name}.training-cache")
    if folder.exists():
        say(f"resuming from {folder}")
    with folder_at(folder).lock("lock", f"{folder}: the same training is running already."):
        yield Steps(folder, cores)
    shutil.rmtree(folder)


Trained = dict[str, tuple[float, Arrays]]  # for each profile, the best dev F and that refiner


@dataclass
class Material:
    gold: Gold
    dev: Gold
    held_out: Sequence[str]  # more text that must not be learned from, such as test sets
    build: Path

    @property
    def profiles(self) -> list[str]:
        return list(filter(self.gold.words, NAMES))

    def unseen_texts(self) -> list[str]:
        return [*self.held_out, *(document.text for document in self.dev.documents())]


def _select_raw(material: Material, steps: Steps, settings: TrainSettings) -> list[Path]:
    build = material.build
    check_build_weights(build, settings.weights)
    unseen = distinct_shingles(material.unseen_texts())
    selected = steps.run("raw", Build(build).shards("sentences"), select_raw, settings.weights, unseen)
    kept, dropped = (summed(selected, "sentences")[name] for name in ("kept", "held_out"))
    if not kept:
        raise InputError(f"{build}: no sentence is left to learn from. Check the weights and the held-out text.")
    say(f"{kept:,} raw sentences; {dropped:,} more were left out for overlapping dev or held-out text")
    return steps.files(selected, "text")


@dataclass
class TrainingRun:
    material: Material
    raw: list[Path]
    baseline: Bundle
    steps: Steps
    settings: TrainSettings

    @property
    def shared_baseline(self) -> tuple[Path, str]:
        return self.baseline.folder, self.baseline.id

    def examples(self, gold: Gold, profile: str) -> Examples:
        """Gold to judge a refiner by. Cuts that the training gold left to another set are not judged."""
        sets = labelled_gold(gold, TagChoices(gold), self.material.gold)
        return examples_of(gold_cuts(gold, sets, profile)[0], Models.of(self.baseline).segmenter(profile))

    def dev(self, profile: str) -> tuple[Path, float]:
        """The dev examples' file, and the baseline's F on them."""
        examples = self.examples(self.material.dev, profile)
        (path,) = self.steps.files([save_arrays(examples.arrays(), self.steps.store)], ARRAYS)
        return path, examples.word_f(examples.units.token_starts)

    def train(self, trainer: Callable[..., Any]) -> Trained:
        """Ray Train keeps its own checkpoints, under the trainer's key: its files are named by their content."""
        checkpoints = self.steps.store.folder / "checkpoints" / work_key(trainer)
        history, best = train_in_ray(trainer, checkpoints, self.settings, _show_epoch)
        return {profile: (max(each["dev_f"].get(profile, 0) for each in history), best[profile]) for profile in best}


def _show_epoch(record: Record) -> None:
    scores = "".join(f", {profile} dev F {score:.2f}" for profile, score in record["dev_f"].items())
    say(f"epoch {record['epoch']} of {record['epochs']}: loss {record['loss']:.4f}{scores}, {record['seconds']:.0f} s")


@contextmanager
def training_run(
    material: Material, taught: Gold, base: Bundle, out: Path, settings: TrainSettings
) -> Iterator[TrainingRun]:
    """It starts with a baseline that has learned from `taught`."""
    with resumable(out, settings.cores) as steps:
        raw = _select_raw(material, steps, settings)
        relearned = raw if settings.relearn_raw else []
        (baseline,) = steps.run("baseline", [(base.folder, base.id)], train_baseline, taught, relearned, say=say)
        yield TrainingRun(material, raw, Bundle(steps.store.as_folder(baseline)), steps, settings)
