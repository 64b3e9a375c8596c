"""Training the compact refiner, for every profile in one network, and storing it with its vote and its gate.

A teacher learns from raw text and then from the gold. Last, a narrow student learns to score as the teacher does
where the baseline is in doubt.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file

from tsheg.bundle import Bundle
from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.compact.forward import Weights
from tsheg.layers.refiner.compact.losses import (
    GUESSED_SYLLABLES,
    Batch,
    RowSet,
    distilling_loss,
    gold_loss,
    items_in,
    raw_loss,
)
from tsheg.layers.refiner.compact.network import CompactNetwork, copy_tables, weights_of
from tsheg.layers.refiner.compact.refiner import TABLES, CompactRefiner, weights_from
from tsheg.layers.refiner.compact.rows import FIRST_ID, SYLLABLE_ID, Vocabulary
from tsheg.layers.refiner.device import mixed_precision
from tsheg.layers.refiner.fitting import Team
from tsheg.loaded import Models
from tsheg.segmenter.doubts import doubts_of
from tsheg.segmenter.segmenter import Segmenter
from tsheg.training.examples import Examples, examples_from

_TABLE_STEPS = 31  # to either side of 0; finer ones only make the bundle larger
_VOTES = (20, 30)  # larger ones follow the noise of dev
GATES = (20, 40, 60, 80, 120)
_TOLERANCE = 0.02  # of F: a few words in dev. A wider gate costs time


def tuned_arrays(weights: Weights, vocabulary: Vocabulary, baseline: Segmenter, dev: Examples) -> tuple[float, Arrays]:
    arrays = weights._asdict() | {"syllable_keys": vocabulary.syllables, "pair_keys": vocabulary.pairs}
    arrays["only_doubts"] = np.ones(1, bool)
    for name in TABLES:
        scale = np.abs(arrays[name]).max(keepdims=True) / _TABLE_STEPS
        arrays |= {name: np.rint(arrays[name] / scale).astype(np.int8), f"{name}_scale": scale}

    def with_settings(vote: float, gate: float) -> Arrays:
        return arrays | {"vote": np.array([vote], np.float32), "gate": np.array([gate], np.float32)}

    def score(vote: float, gate: float) -> float:
        refiner = CompactRefiner(with_settings(vote, gate), baseline)
        return dev.word_f(dev.gated(refiner.refine(dev.units)[0], gate))

    scores = {(gate, vote): score(vote, gate) for gate in GATES for vote in _VOTES}
    gate, vote = min(each for each in scores if scores[each] >= max(scores.values()) - _TOLERANCE)
    return scores[gate, vote], with_settings(vote, gate)


def starting_weights(refiner: Arrays, profiles: int) -> Arrays:
    """A bundle's refiner, as the start of a network for that many profiles."""
    weights = weights_from(refiner)._asdict()
    per_profile = {"profiles": weights.pop("profile"), "labels": weights.pop("labels")}
    each = {name: np.repeat(array[None], profiles, axis=0) for name, array in per_profile.items()}
    return weights | each | {name: refiner[name] for name in ("syllable_keys", "pair_keys")}


_TEACHER, _STUDENT = (4, 192, 128), (3, 64, 64)  # layers, hidden units and width, as in the shape of `narrow`
_ROUNDS_IN_A_PASS = 8  # each ends with a checkpoint
_RAW_ROWS, _RAW_RATE = 4096, 3e-3
_GOLD_ROWS, _GOLD_RATE = 2048, 2e-3
_GOLD_PAIR_RATE = 0.1  # pairs that the gold lacks must stay comparable with those that it has
_STUDENT_RATE = 5e-3
_WARM_UP = 0.05

Plan = tuple[RowSet, list[Array]]  # with the units of each step


def has_student(start: Arrays | None) -> bool:
    return not start or "narrow" not in start or start["narrow"].shape != _STUDENT


class _Phase(NamedTuple):
    epochs: int
    plan: Callable[[int], Plan]
    loss: Callable[[Batch, np.random.Generator], torch.Tensor]
    rates: tuple[float, float, float]  # for syllables, for pairs, and for the rest


class CompactTrainer:
    def __init__(
        self,
        device: torch.device,
        *,
        baseline: Path,
        start: Path,
        raw: Sequence[Path],
        gold: Sequence[Path],
        dev: Mapping[str, Path],
        raw_passes: int,
        epochs: int,
        student_passes: int,
    ) -> None:
        """`dev` names the profiles in the order of their numbers in the shards; one more number is for related gold.

        `start` holds the vocabulary, and whichever weights are not to start at random. A network that is narrow
        already goes on learning, and has no student.
        """
        first, self._device = load_file(start), device
        self._vocabulary = Vocabulary(first["syllable_keys"], first["pair_keys"])
        self._gold_files, self._raw_files = gold, raw
        self._dev = {profile: examples_from(load_file(file)) for profile, file in dev.items()}
        self._models = Models.of(Bundle(baseline))

        torch.manual_seed(0)
        syllables, pairs = (len(keys) + FIRST_ID for keys in self._vocabulary)
        made = partial(CompactNetwork, syllables, pairs, profiles=len(dev) + 1)
        self._teacher = self._refiner = made(*(first["narrow"].shape if "narrow" in first else _TEACHER))
        for name, weights in self._teacher.named_parameters():
            if name in first:  # word2vec gives no vectors for the first ids
                weights.data[-len(first[name]) :] = torch.from_numpy(first[name])
        guesser = torch.nn.Linear(self._teacher.narrow.shape[-1], GUESSED_SYLLABLES, bias=False)
        guesser.weight.data.zero_()
        self.network = torch.nn.ModuleList([self._teacher, guesser])
        if has_student(first):
            self._refiner = made(*_STUDENT)
            self.network.append(self._refiner)
        self.network.to(device)
        self.optimizer = _optimizer(self.network)

        self._phases = [
            _Phase(
                raw_passes * _ROUNDS_IN_A_PASS,
                lambda number: _round(self._raw, number),
                lambda *given: raw_loss(self._teacher, guesser, self._guess_classes, *given),
                (2 * _RAW_RATE, 2 * _RAW_RATE, _RAW_RATE),
            ),
            _Phase(
                epochs,
                lambda epoch: (self._gold, self._gold.plan(_GOLD_ROWS, epoch)),
                partial(gold_loss, self._teacher),
                (2 * _GOLD_RATE, 2 * _GOLD_RATE * _GOLD_PAIR_RATE, _GOLD_RATE),
            ),
            _Phase(
                student_passes * _ROUNDS_IN_A_PASS,
                lambda number: _round(self._doubts, number),
                partial(distilling_loss, self._refiner, self._teacher),
                (2 * _STUDENT_RATE, 2 * _STUDENT_RATE, _STUDENT_RATE),
            ),
        ][: 2 + has_student(first)]
        self.epochs = sum(phase.epochs for phase in self._phases)

    def train_epoch(self, epoch: int, team: Team) -> float:
        phase, done = [(phase, done) for phase in self._phases for done in range(phase.epochs)][epoch]
        if phase is self._phases[-1] and not done and self._refiner is not self._teacher:
            copy_tables(self._teacher, self._refiner)
        rows, steps = phase.plan(done)
        plan, random, total = team.share(steps), np.random.default_rng([epoch, team.rank]), 0.0
        for step, units in enumerate(plan):
            progress = (done + (step + 0.5) / len(plan)) / phase.epochs
            for group, rate in zip(self.optimizer.param_groups, phase.rates, strict=True):
                group["lr"] = rate * min(progress / _WARM_UP, 1 - progress)
            with mixed_precision(self._device):
                loss = phase.loss(rows.batch(units), random)
            self.optimizer.zero_grad()
            torch.autograd.backward(loss)
            team.average_gradients(self.network)
            self.optimizer.step()
            total += loss.item()
        return total / len(plan)

    def examine(self, epoch: int) -> dict[str, tuple[float, Arrays]]:
        """A student is judged only at the end of a pass."""
        left, is_student = self.epochs - 1 - epoch, self._refiner is not self._teacher
        if left >= self._phases[-1].epochs or (is_student and left % _ROUNDS_IN_A_PASS):
            return {}
        return {
            profile: tuned_arrays(
                weights_of(self._refiner, number), self._vocabulary, self._models.segmenter(profile), dev
            )
            for number, (profile, dev) in enumerate(self._dev.items())
        }

    @cached_property
    def _gold(self) -> RowSet:
        return RowSet(list(map(load_file, self._gold_files)), self._vocabulary)

    @cached_property
    def _raw(self) -> RowSet:
        return RowSet(list(map(load_file, self._raw_files)), self._vocabulary)

    @cached_property
    def _guess_classes(self) -> Array:
        counts = np.bincount(self._raw.ids[:, SYLLABLE_ID], minlength=len(self._teacher.syllables))
        return np.asarray(np.minimum(np.argsort(np.argsort(-counts, kind="stable")), GUESSED_SYLLABLES - 1))

    @cached_property
    def _doubts(self) -> RowSet:
        """The atoms of the raw text and the gold that any gate would leave in doubt, with all that the teacher sees."""
        shards, profiles = list(map(load_file, [*self._raw_files, *self._gold_files])), list(self._dev)
        for shard in shards:
            chain = self._models.segmenter(profiles[shard["profile"][0] % len(profiles)]).chain
            shard["wanted"] = doubts_of(chain, items_in(shard), float(GATES[-1])).doubtful
        return RowSet(shards, self._vocabulary, reach=len(self._teacher.narrow))


def _round(rows: RowSet, number: int) -> Plan:
    """A share of one pass, or the whole of a short one."""
    plan = rows.plan(_RAW_ROWS, seed=number // _ROUNDS_IN_A_PASS)
    is_short = len(rows.ids) < _ROUNDS_IN_A_PASS * _RAW_ROWS
    return rows, plan if is_short else plan[number % _ROUNDS_IN_A_PASS :: _ROUNDS_IN_A_PASS]


def _optimizer(network: torch.nn.Module) -> torch.optim.Optimizer:
    groups: list[dict[str, object]] = []
    rest = dict(network.named_parameters())
    for table in ("syllables", "pairs"):
        groups.append({"params": [rest.pop(name) for name in list(rest) if name.endswith(table)], "weight_decay": 0})
    groups.append({"params": list(rest.values())})
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
