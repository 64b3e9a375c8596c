"""What training any refiner needs: a folder to resume from, Beam steps that run once, raw text and dev gold."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.dataset as ds
from filelock import FileLock, Timeout

from tsheg.bundle import Bundle, Part
from tsheg.errors import InputError, OutputError
from tsheg.gold.sets import Gold
from tsheg.loaded import Models
from tsheg.segment.profiles import PROFILES
from tsheg.text.codepoints import from_strings
from tsheg.training.examples import examples_of
from tsheg.training.train import train_bundle
from tsheg_app.progress import Stages, say
from tsheg_pipelines.inputs.formats import read_file
from tsheg_pipelines.inputs.records import Broken
from tsheg_pipelines.jobs.weights import check_weights
from tsheg_pipelines.runner import Result, Runner
from tsheg_pipelines.training.arrays import write_arrays
from tsheg_pipelines.training.raw import select_raw, shingles
from tsheg_schemas.cache import library_key
from tsheg_schemas.settings import InputSettings
from tsheg_schemas.shards import atomically, key_of
from tsheg_schemas.train_settings import TrainSettings
from tsheg_workers.training import Record, train_in_ray

Trained = dict[str, tuple[float, Part]]  # for each profile, the best dev F and that refiner


@dataclass
class Material:
    gold: Gold
    dev: Gold
    held_out: Sequence[str]  # more text that must not be learned from, such as test sets
    build: Path

    @property
    def profiles(self) -> list[str]:
        return [profile for profile in PROFILES if self.gold.words(profile)]

    def key(self) -> bytes:
        texts = repr((self.gold, self.dev, self.held_out)).encode()
        return key_of([texts, (self.build / "manifest.json").read_bytes()]).encode()


def read_held_out(files: Sequence[Path]) -> list[str]:
    texts = []
    for file in files:
        for record in read_file(file, InputSettings()):
            if isinstance(record, Broken):  # skipping it would let that text be learned
                raise InputError(f"{file}, line {record.line}: {record.detail}.")
            texts.append(record.text)
    return texts


class Workshop:
    def __init__(self, material: Material, baseline: Bundle, folder: Path, settings: TrainSettings) -> None:
        self.material, self.baseline, self.folder, self.settings = material, baseline, folder, settings
        self.shared_baseline = baseline.folder, baseline.id
        self._runner, self._stages = Runner(settings.cores, folder), Stages()

    def step(
        self, name: str, splits: Sequence[Any], function: Callable[..., Iterable[Result]], *arguments: object
    ) -> list[Result]:
        """A Beam job, unless an earlier run finished it. `name` must tell apart all that it depends on."""
        receipt = self.folder / "done" / f"{name}.json"
        if not receipt.exists():
            with self._stages.run(name) as progress, atomically(receipt) as path:
                path.write_text(json.dumps(self._runner.each(splits, function, *arguments, progress=progress)))
        return list(json.loads(receipt.read_bytes()))

    @cached_property
    def raw(self) -> list[Path]:
        build, dev = self.material.build, self.material.dev
        origins = ds.dataset(build / "documents").to_table(["site", "source"])
        names = (name for column in origins.columns for name in column.unique().drop_null().to_pylist())
        check_weights(self.settings.weights, names)
        texts = [*self.material.held_out, *(document.text for document in (*dev.modern, *dev.classical))]
        held_out = np.unique(shingles(from_strings(texts))[0])
        shards = sorted((build / "sentences").glob("*.parquet"))
        results = self.step("raw", shards, select_raw, self.folder / "raw", self.settings.weights, held_out)
        kept, dropped = (sum(result[name] for result in results) for name in ("sentences", "held_out"))
        if not kept:
            raise InputError(f"{build}: no sentence is left to learn from. Check the weights and the held-out text.")
        say(f"{kept:,} raw sentences; {dropped:,} more were left out for overlapping dev or held-out text")
        return sorted((self.folder / "raw").glob("*.parquet"))

    def dev(self, profile: str) -> tuple[Path, float]:
        """The dev examples' file, and the baseline's F on them."""
        examples = examples_of(self.material.dev.words(profile), Models(self.baseline.part).segmenter(profile))
        write_arrays(examples.arrays(), path := self.folder / f"dev-{profile}.safetensors")
        return path, examples.word_f(examples.units.token_starts)

    def train(self, name: str, course: Callable[..., Any]) -> Trained:
        history, best = train_in_ray(course, self.folder / "runs" / name, self.settings, _show_epoch)
        return {profile: (max(each["dev_f"].get(profile, 0) for each in history), best[profile]) for profile in best}


def _show_epoch(record: Record) -> None:
    scores = "".join(f", {profile} dev F {score:.2f}" for profile, score in record["dev_f"].items())
    say(f"epoch {record['epoch']} of {record['epochs']}: loss {record['loss']:.4f}{scores}, {record['seconds']:.0f} s")


@contextmanager
def open_workshop(
    material: Material, taught: Gold, base: Bundle, out: Path, settings: TrainSettings
) -> Iterator[Workshop]:
    """Train the baseline on `taught`. The folder is named by all the inputs, and stays until the work succeeds."""
    recipe = settings.model_dump_json(exclude={"cores", "workers", "gpus"})
    key = key_of([material.key(), repr(taught).encode(), base.id.encode(), recipe.encode(), library_key()])
    folder = out.absolute().with_name(f"{out.absolute().name}.training-{key[:12]}")
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout as error:
        raise OutputError(f"{folder}: the same training is running already.") from error
    with lock:
        if (folder / "baseline").exists():
            say(f"resuming from {folder}")
        else:
            train_bundle(taught, base, folder / "baseline", say)
        yield Workshop(material, Bundle(folder / "baseline"), folder, settings)
    shutil.rmtree(folder)
