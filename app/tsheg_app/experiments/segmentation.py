"""`tsheg experiment segmentation`: the first paper, in which a weak baseline is refined with far more data."""

import json
import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from tsheg.bundle import Bundle
from tsheg.compiled import Array
from tsheg.folders import check_unused
from tsheg.gold.documents import GoldDocument
from tsheg.gold.sets import Gold
from tsheg.layers.refiner.paper.network import PaperRefiner
from tsheg_app.progress import say
from tsheg_app.training.refiner import train_paper
from tsheg_app.training.run import Material, training_run
from tsheg_schemas.settings import PaperSettings, Section, TrainSettings
from tsheg_schemas.storage.disk import atomically


class SweepSettings(Section):
    merges: list[PositiveInt] = Field(default=[1000, 5000, 10_000, 20_000], description="The BPE sizes to try.")
    layers: int = Field(default=2, ge=1, description="Layers of the smaller network that tries them.")
    width: int = Field(default=128, ge=4, le=2000, multiple_of=2, description="Their size.")
    epochs: int = Field(default=12, ge=1, description="Its passes over the gold.")


class ExperimentSettings(TrainSettings):
    baseline_share: float = Field(default=0.02, gt=0, le=1, description="The share of the gold that the baseline sees.")
    sweep: SweepSettings = SweepSettings()


def _share_of(documents: Sequence[GoldDocument], share: float) -> list[int]:
    """Documents drawn at random until they hold that share of the words; at least two."""
    order = random.Random(0).sample(range(len(documents)), len(documents))
    wanted = share * sum(len(document.words) for document in documents)
    chosen: list[int] = []
    while order and (wanted > 0 or len(chosen) < 2):
        chosen.append(order.pop())
        wanted -= len(documents[chosen[-1]].words)
    return sorted(chosen)


def run_experiment(material: Material, test: Gold, out: Path, settings: ExperimentSettings) -> list[dict[str, Any]]:
    """Rows of results, which also go to `out` as JSON."""
    check_unused(out)
    (profile,) = material.profiles
    documents = material.gold.words(profile)
    taught = _share_of(documents, settings.baseline_share)
    weak = Gold(word_lists=material.gold.word_lists).with_words(profile, [documents[index] for index in taught])
    with training_run(material, weak, Bundle(), out, settings) as run:
        examples = run.examples(test, profile)
        rows: list[dict[str, Any]] = []

        def record(system: str, dev_f: float, starts: Array) -> None:
            scores = {"test_f": examples.word_f(starts), "sighan_f": examples.word_f(starts, every_token=True)}
            rows.append({"system": system, "dev_f": dev_f} | scores)
            say(json.dumps(rows[-1]))

        @cache
        def dev_f_of(network: PaperSettings) -> float:
            dev_f, part = train_paper(run, profile, network, taught)[profile]
            system = f"{network.layers}x{network.width}, {network.merges} merges" + ", tanh" * network.squash_candidate
            record(system, dev_f, PaperRefiner(part).refine(examples.units)[0])
            return dev_f

        record("baseline", run.dev(profile)[1], examples.units.token_starts)
        # A small network chooses the merges and then the cell, on dev. The full one is trained with both.
        small = settings.paper.model_copy(update=settings.sweep.model_dump(exclude={"merges"}))
        best = max((small.model_copy(update={"merges": merges}) for merges in settings.sweep.merges), key=dev_f_of)
        best = max((best.model_copy(update={"squash_candidate": squash}) for squash in (False, True)), key=dev_f_of)
        dev_f_of(settings.paper.model_copy(update=best.model_dump(include={"merges", "squash_candidate"})))
        with atomically(out / "results.json") as path:
            path.write_text(json.dumps({"settings": settings.model_dump(), "results": rows}, indent=2) + "\n")
    return rows


def as_table(rows: Sequence[dict[str, Any]]) -> str:
    lines = ["| System | Dev F | Test F | Test F, every token |", "|---|---|---|---|"]
    for row in rows:
        gains = (f"{row[name]:.2f} ({row[name] - rows[0][name]:+.2f})" for name in ("test_f", "sighan_f"))
        lines.append(f"| {row['system']} | {row['dev_f']:.2f} | {' | '.join(gains)} |")
    return "\n".join(lines)
