"""`tsheg experiment predicates`: the ten rows of the second paper's Table 1."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tsheg.bundle import Bundle
from tsheg.compiled import Array
from tsheg.folders import check_unused
from tsheg.gold.documents import GoldDocument
from tsheg.loaded import Models
from tsheg.text.shingles import distinct_shingles
from tsheg_app.experiments.predicate_crf import sample_of
from tsheg_app.experiments.predicate_trials import Embedding, PredicateExperimentSettings, Trial, run_trials
from tsheg_app.training.run import resumable
from tsheg_pipelines.training.baseline import check_build_weights, gather_lines, select_words
from tsheg_schemas.settings import LearnSettings
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.disk import atomically
from tsheg_schemas.storage.store import summed

_ALGORITHMS, _WINDOWS = ("CBOW", "skip-gram"), (5, 10)


def _windows(semantic: bool, algorithm: str, dimensions: int) -> list[Trial]:
    return [Trial(semantic, Embedding(algorithm, dimensions, window)) for window in _WINDOWS]


# Each row's trials. Dev chooses among them.
ROWS = {
    "Baseline": [Trial(False, None)],
    "Semantic": [Trial(True, None)],
    **{f"{name}-{size}": _windows(False, name, size) for size in (50, 100, 150) for name in _ALGORITHMS},
    **{f"Semantic + {name}-100": _windows(True, name, 100) for name in _ALGORITHMS},
}
# The paper's claims, each as a row that should beat another.
CLAIMS = [
    ("Semantic", "Baseline"),
    ("CBOW-100", "Baseline"),
    ("CBOW-100", "Semantic"),
    ("CBOW-100", "skip-gram-100"),
    ("CBOW-100", "CBOW-50"),
    ("CBOW-100", "CBOW-150"),
    ("Semantic + CBOW-100", "CBOW-100"),
    ("Semantic + CBOW-100", "Baseline"),
]
_MEASURES = ("all", "clause_final")
_RESAMPLES = 2000


def run_experiment(
    sets: Sequence[Sequence[GoldDocument]], build: Path, out: Path, settings: PredicateExperimentSettings
) -> dict[str, Any]:
    """`sets` are train, dev and test. The results also go to `out` as JSON."""
    check_unused(out)
    check_build_weights(build, settings.weights)
    with resumable(out, settings.cores) as steps:
        held_out = distinct_shingles([document.text for documents in sets[1:] for document in documents])
        learning = LearnSettings(weights=settings.weights)
        selected = steps.run("words", Build(build).shards("sentences"), select_words, learning, held_out)
        (text,) = steps.files(steps.run("text", [selected], gather_lines), "text")
        models = Models.of(Bundle())
        samples = [sample_of(documents, models) for documents in sets]
        trials = [trial for row in ROWS.values() for trial in row]
        with steps.stages.run("trials") as progress:
            counts = run_trials(trials, samples, text, steps.store, settings, progress)
        results = {
            "settings": settings.model_dump(),
            "words": summed(selected, "totals")["learning_words"],
        }
        results |= _summarise(counts)
        with atomically(out / "results.json") as path:
            path.write_text(json.dumps(results, indent=2) + "\n")
    return results


def _summarise(counts: dict[Trial, list[Array]]) -> dict[str, Any]:
    def dev_f(trial: Trial) -> float:
        return round(float(f_score(counts[trial][0][:, 0].sum(0))), 2)

    chosen = {name: max(trials, key=dev_f) for name, trials in ROWS.items()}
    rows, claims = [], []
    for name, trial in chosen.items():
        window = trial.embedding.window if trial.embedding else None
        scores = {measure: _scores(counts[trial][1][:, index]) for index, measure in enumerate(_MEASURES)}
        rows.append({"system": name, "window": window, "dev_f": dev_f(trial)} | scores)
    for better, worse in CLAIMS:
        tests = [counts[chosen[name]][1] for name in (better, worse)]
        gains = {measure: _gain(*(test[:, index] for test in tests)) for index, measure in enumerate(_MEASURES)}
        claims.append({"system": better, "over": worse} | gains)
    return {"rows": rows, "claims": claims}


def _scores(counts: Array) -> dict[str, Any]:
    gold, found, both = totals = counts.sum(0)
    scores = {"p": 100 * both / max(found, 1), "r": 100 * both / max(gold, 1), "f": f_score(totals)}
    return {name: round(float(value), 2) for name, value in scores.items()} | {
        "interval": interval(resampled_f(counts))
    }


def _gain(better: Array, worse: Array) -> dict[str, Any]:
    gain = np.round(f_score(better.sum(0)) - f_score(worse.sum(0)), 2)
    return {"f": float(gain), "interval": interval(resampled_f(better) - resampled_f(worse))}


def as_tables(results: dict[str, Any]) -> str:
    def with_intervals(row: dict[str, Any], sign: str = "") -> str:
        cell = f"{{f:{sign}.2f}} ({{interval[0]:{sign}.1f}} to {{interval[1]:{sign}.1f}})"
        return " | ".join(cell.format_map(row[measure]) for measure in _MEASURES)

    lines = ["| Row | System | Window | Dev F | P | R | F | Clause-final F |", "|---" * 8 + "|"]
    for number, row in enumerate(results["rows"], 1):
        cells = f"{row['window'] or ''} | {row['dev_f']:.2f} | {row['all']['p']:.2f} | {row['all']['r']:.2f}"
        lines.append(f"| {number} | {row['system']} | {cells} | {with_intervals(row)} |")
    lines += ["", "| Claim | Gain in F | Gain in clause-final F |", "|---" * 3 + "|"]
    lines += [f"| {row['system']} beats {row['over']} | {with_intervals(row, '+')} |" for row in results["claims"]]
    return "\n".join(lines)


def f_score(totals: Array) -> Array:
    return np.asarray(200 * totals[..., 2] / np.maximum(totals[..., 0] + totals[..., 1], 1))


def resampled_f(counts: Array) -> Array:
    """Every system gets the same resamples, so differences between them are paired."""
    times = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), _RESAMPLES)
    return f_score(times @ counts)


def interval(values: Array) -> list[float]:
    """The middle 95%."""
    return [round(float(edge), 2) for edge in np.percentile(values, [2.5, 97.5])]
