"""`tsheg large`: make the network's examples here, and learn from them under Ray Train."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from safetensors.numpy import load_file

from tsheg.bundle import Bundle, write_bundle
from tsheg.compiled import Array, Arrays
from tsheg.errors import InputError
from tsheg.folders import check_unused
from tsheg.gold.sets import Gold, read_gold
from tsheg.large.examples import Examples, examples_of
from tsheg.large.fine_tuning import FineTuner, FineTuning
from tsheg.large.network import Network, Shape, network_arrays, network_from
from tsheg.large.pieces import WINDOW, dictionary_hashes, learn_tokenizer
from tsheg.large.pretraining import Pretrainer, Pretraining, fit_to_learn, stream_of
from tsheg.layers import NETWORK
from tsheg.layers.pos.training import TagChoices
from tsheg.loaded import Models
from tsheg_app.progress import say
from tsheg_app.public_data.layout import GoldPaths
from tsheg_app.training.run import resumable
from tsheg_app.training.teacher import with_shipped_labels
from tsheg_pipelines.training.baseline import ARRAYS, save_arrays
from tsheg_schemas.config import load_settings
from tsheg_schemas.settings import Section, TrainSettings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.keys import key_for
from tsheg_schemas.storage.output import published_build
from tsheg_schemas.storage.shards import read_shard
from tsheg_workers.training import Record, train_in_ray


class ShapeSettings(Section):
    pieces: int = Field(default=8192, ge=300, description="The size of the tokenizer's vocabulary.")
    width: int = Field(default=384, ge=64, multiple_of=64, description="The size of a piece's state.")
    layers: int = Field(default=12, ge=1, description="Transformer layers.")
    inner: int = Field(default=1024, ge=1, description="The size of each layer's gated GELU.")


class PretrainSettings(Section):
    epochs: int = Field(default=32, ge=1, description="A checkpoint is saved after each.")
    steps: int = Field(default=1000, ge=1, description="Steps in an epoch.")
    windows: int = Field(default=128, ge=1, description="Windows of 256 pieces in a step, for each worker.")
    rate: float = Field(default=2e-3, gt=0, description="The highest learning rate.")


class FineTuneSettings(Section):
    epochs: int = Field(default=10, ge=1, description="A checkpoint is saved after each.")
    steps: int = Field(default=200, ge=1, description="Steps in an epoch.")
    windows: int = Field(default=52, ge=1, description="Windows of 256 pieces in a step, for each worker.")
    rate: float = Field(default=2e-4, gt=0, description="The encoder's highest learning rate.")
    head_rate: float = Field(default=1.5e-3, gt=0, description="That of the heads.")
    frozen_layers: int = Field(default=0, ge=0, description="The lowest layers stay as they are, which saves time.")
    hidden_share: float = Field(default=0.04, ge=0, lt=1, description="The share of the pieces that are hidden.")
    short_share: float = Field(default=0.25, ge=0, le=1, description="The share of windows that part their sentences.")
    start_share: float = Field(default=0, ge=0, lt=1, description="The share of the starting weights in the result.")


class LargeSettings(TrainSettings):
    shape: ShapeSettings = ShapeSettings()
    pretrain: PretrainSettings = PretrainSettings()
    fine_tune: FineTuneSettings = FineTuneSettings()


def settings_from(config: Path | None, **options: Any) -> LargeSettings:
    return load_settings(LargeSettings, config, options)


def _gold(data: Path, split: str) -> Gold:
    return read_gold(*GoldPaths.fetched(data, split))


def _shards_of_text(build: Path) -> Iterator[tuple[str, list[str]]]:
    """Some documents at a time, with their profile."""
    for shard in Build(published_build(build)).shards("documents"):
        documents = read_shard(shard, ["profile", "text"]).group_by("profile", use_threads=False)
        for row in documents.aggregate([("text", "list")]).to_pylist():
            yield row["profile"], row["text_list"]


def _new_network(build: Path, gold: Gold, settings: ShapeSettings) -> Arrays:
    tokenizer = learn_tokenizer((text for _, texts in _shards_of_text(build) for text in texts), settings.pieces)
    shape = Shape(**settings.model_dump())._replace(pieces=tokenizer.get_vocab_size())
    torch.manual_seed(0)
    return network_arrays(
        Network(shape, tokenizer, dictionary_hashes(tokenizer, gold.word_lists[0]), TagChoices(gold).tags)
    )


def pretrain(build: Path, data: Path, start: Path | None, out: Path, settings: LargeSettings) -> None:
    check_unused(out)
    base = Bundle(start)
    arrays = base.arrays(NETWORK) if start else _new_network(build, _gold(data, "train"), settings.shape)
    tokenizer = network_from(arrays).tokenizer
    held_out = stream_of(tokenizer, (each.text for split in ("dev", "test") for each in _gold(data, split).documents()))
    parts: dict[str, list[Array]] = {}
    for profile, texts in _shards_of_text(build):
        parts.setdefault(profile, []).append(stream_of(tokenizer, texts))
    streams = {profile: fit_to_learn(np.concatenate(each), held_out, profile) for profile, each in parts.items()}
    if not (streams := {profile: stream for profile, stream in streams.items() if len(stream) >= WINDOW}):
        raise InputError(f"{build}: has too little text that is not held out. Pass a larger build.")
    sizes = {profile: len(stream) for profile, stream in streams.items()}
    run = {"pretrain": settings.pretrain.model_dump(), "pieces": sizes}
    trainer = partial(_pretrainer, Pretraining(**settings.pretrain.model_dump()))
    _train(trainer, arrays, streams, run, base, out, settings)


def fine_tune(build: Path, data: Path, start: Path, out: Path, settings: LargeSettings) -> None:
    check_unused(out)
    base = Bundle(start)
    network = network_from(arrays := base.arrays(NETWORK))
    gold = with_shipped_labels(_gold(data, "train"), data, published_build(build))
    if TagChoices(gold).tags != network.tags:
        raise InputError(f"{data}: its SOAS tags are not those that the network was made with. Pass the same --data.")
    sets = examples_of(gold, network.tokenizer, Models.of(base))
    columns = {f"{name}.{field}": values for name, each in sets.items() for field, values in each._asdict().items()}
    run = {"fine_tune": settings.fine_tune.model_dump(), "pieces": {name: len(each.ids) for name, each in sets.items()}}
    trainer = partial(_fine_tuner, FineTuning(**settings.fine_tune.model_dump()))
    _train(trainer, arrays, columns, run, base, out, settings)


def _pretrainer(settings: Pretraining, start: Path, streams: Path, device: torch.device) -> Pretrainer:
    return Pretrainer(load_file(start), dict(sorted(load_file(streams).items())), settings, device)


def _fine_tuner(settings: FineTuning, start: Path, examples: Path, device: torch.device) -> FineTuner:
    columns = load_file(examples)
    names = sorted({column.partition(".")[0] for column in columns})
    sets = {name: Examples(*(columns[f"{name}.{field}"] for field in Examples._fields)) for name in names}
    return FineTuner(load_file(start), sets, settings, device)


def _train(
    make_trainer: Callable[..., Any],
    start: Arrays,
    examples: Arrays,
    run: Mapping[str, Any],
    base: Bundle,
    out: Path,
    settings: LargeSettings,
) -> None:
    """Write `base` with the trained network. Its note lists every run that the network has had, and then `run`."""
    say(", ".join(f"{name}: {count:,} pieces" for name, count in run["pieces"].items()))
    with resumable(out, settings.cores) as steps:
        # The files are named by their content, so a run resumes only its own checkpoints.
        files = steps.files([save_arrays(each, steps.store) for each in (start, examples)], ARRAYS)
        trainer = partial(make_trainer, *files)
        _, best = train_in_ray(trainer, steps.store.folder / "checkpoints" / key_for(trainer), settings, _show_epoch)
        models = {name: base.arrays(name) for name in base.checksums} | {NETWORK: best[NETWORK]}
        runs = [*base.notes.get(NETWORK, {}).get("runs", ()), run]
        write_bundle(out, models, base.notes | {NETWORK: {"runs": runs}}, base)


def _show_epoch(record: Record) -> None:
    say(f"epoch {record['epoch']} of {record['epochs']}: loss {record['loss']:.4f}, {record['seconds']:.0f} s")
