"""What the compact networks learn from: noisy batches of raw text and gold, and a teacher."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.compact.network import CompactNetwork
from tsheg.layers.refiner.compact.rows import (
    EMPTY,
    HIDDEN,
    MASK_SHIFT,
    PAIR_AFTER,
    PAIR_BEFORE,
    STEM_ID,
    SYLLABLE_ID,
    UNKNOWN,
    Vocabulary,
    rows_of,
)
from tsheg.learners.chain import Items, items_of
from tsheg.segmenter.labels import ALLOWED, LABELS, allowed_labels

_ROUND_SIZES = 64  # a CPU's matrix library compiles anew for each shape, so shapes are kept few
_STORED = ("columns", "mask", "starts", "ends")
_FEWEST_STEPS = 50
_HIDDEN_SHARE = 0.14
_UNKNOWN_SYLLABLES, _UNKNOWN_PAIRS, _UNMATCHED = 0.07, 0.2, 0.1


class Batch(NamedTuple):
    ids: Array
    flags: Array
    labels: Array  # bool [row, label]: those that are allowed
    profile: Array


def shard_of(items: Items, cuts: Array, units: Array, profile: int) -> Arrays:
    """The sequences lie end to end. `units` are those to learn from, and `profile` is their number in the network."""
    stored = {name: getattr(items, name) for name in _STORED}
    return stored | {"cuts": cuts, "units": units, "profile": np.array([profile])}


def items_in(shard: Arrays) -> Items:
    return items_of(*(shard[name] for name in _STORED))


class RowSet:
    """Shards of labelled syllables as one run of rows, in which each unit follows an empty row."""

    def __init__(self, shards: Sequence[Arrays], vocabulary: Vocabulary, reach: int = 0) -> None:
        """If a shard says which atoms are `wanted`, only those have labels, and only those within `reach` have rows."""
        parts: list[tuple[Array, ...]] = []
        units = []
        for shard in shards:
            wanted = shard.get("wanted", np.ones(len(shard["cuts"]), bool))
            rows = rows_of(items_in(shard), vocabulary, wanted, reach)
            labels, profile = (
                np.ones((len(rows.ids), LABELS), bool),
                np.full(len(rows.ids), shard["profile"][0], np.int8),
            )
            labels[rows.of_atom] = allowed_labels(shard["cuts"])[wanted]
            units.append(shard["units"] + sum(len(each["starts"]) for each in shards[: len(parts)]))
            parts.append((rows.ids[:-1], rows.flags[:-1], labels[:-1], profile[:-1]))
        self._rows = Batch(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        self.ids = self._rows.ids
        starts, taught = np.flatnonzero(self.ids[:, SYLLABLE_ID] == EMPTY), np.concatenate(units)
        lengths = np.diff(starts, append=len(self.ids))
        taught = taught[lengths[taught] > 1]
        self._starts, self._lengths = starts[taught], lengths[taught]

    def plan(self, rows: int, seed: int) -> list[Array]:
        """All units, shuffled into batches of about that many rows; fewer, if that would leave too few steps."""
        rows = min(rows, max(2 * _ROUND_SIZES, self._lengths.sum() // _FEWEST_STEPS))
        order = np.random.default_rng(seed).permutation(len(self._starts))
        return np.split(order, np.flatnonzero(np.diff(np.cumsum(self._lengths[order]) // rows)) + 1)

    def batch(self, units: Array) -> Batch:
        lengths = self._lengths[units]
        rows = np.repeat(self._starts[units] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        rows = np.append(rows, np.zeros(-len(rows) % (2 * _ROUND_SIZES), np.int64))
        return Batch(*(column[rows].astype(np.int64) for column in self._rows))


def _without(batch: Batch, syllables: Array, pairs: Array, stand_in: int) -> Array:
    """The ids with some syllables replaced, and with no pair that would give them away."""
    ids = batch.ids.copy()
    ids[syllables, SYLLABLE_ID] = ids[syllables, STEM_ID] = stand_in
    ids[(ids[:, PAIR_AFTER] != EMPTY) & (pairs | syllables | np.roll(syllables, -1)), PAIR_AFTER] = UNKNOWN
    ids[:, PAIR_BEFORE] = np.roll(ids[:, PAIR_AFTER], 1)
    return np.asarray(ids)


def hide_syllables(batch: Batch, random: np.random.Generator) -> tuple[Batch, Array]:
    """The batch with some syllables hidden, and their rows."""
    live = np.flatnonzero(batch.ids[:, SYLLABLE_ID] != EMPTY)
    count = int(len(live) * _HIDDEN_SHARE)
    rows = random.choice(live, count // _ROUND_SIZES * _ROUND_SIZES or max(count, 1), replace=False)
    hidden = np.isin(np.arange(len(batch.ids)), rows)
    ids = _without(batch, hidden, random.random(len(hidden)) < _UNKNOWN_PAIRS, HIDDEN)
    return batch._replace(ids=ids, flags=batch.flags * ~(hidden | np.roll(hidden, 1) | np.roll(hidden, -1))), rows


def blur(batch: Batch, random: np.random.Generator) -> Batch:
    """Make some syllables and pairs unknown, and forget some dictionary matches."""
    syllables, pairs, matches = random.random((3, len(batch.ids)))
    unknown = (syllables < _UNKNOWN_SYLLABLES) & (batch.ids[:, SYLLABLE_ID] != EMPTY)
    flags = np.where(matches < _UNMATCHED, batch.flags >> MASK_SHIFT << MASK_SHIFT, batch.flags)
    return batch._replace(ids=_without(batch, unknown, pairs < _UNKNOWN_PAIRS, UNKNOWN), flags=flags)


GUESSED_SYLLABLES = 2048  # the commonest; all others are one class
_GUESSING = 0.3  # its weight beside imitating the baseline
_DROPOUT = 0.3
_TEMPERATURE = 2.0
_FORBIDDEN = np.where(ALLOWED, 0, -30).astype(np.float32)


def _scores(network: CompactNetwork, shown: Batch, true: Batch, dropout: float = 0) -> tuple[Tensor, Tensor]:
    """Each row's scores and its encoding. `true` says which labels the spelling allows."""
    arrays = shown.ids, shown.flags, shown.profile, _FORBIDDEN[true.flags >> MASK_SHIFT]
    ids, flags, profile, forbidden = (torch.from_numpy(array).to(network.labels.device) for array in arrays)
    encoded = network.encode(ids, flags, profile, dropout)
    return network.scores(encoded, profile) + forbidden, encoded


def _surprise(scores: Tensor, batch: Batch) -> Tensor:
    wrong = torch.from_numpy(batch.labels == 0).to(scores.device)
    return (scores.logsumexp(1) - scores.masked_fill(wrong, -1e4).logsumexp(1)).mean()


def raw_loss(
    network: CompactNetwork, guesser: torch.nn.Linear, classes: Array, batch: Batch, random: np.random.Generator
) -> Tensor:
    """Guess the `classes` of hidden syllables, and imitate the baseline's labels."""
    shown, hidden = hide_syllables(batch, random)
    scores, encoded = _scores(network, shown, batch)
    answers = torch.from_numpy(classes[batch.ids[hidden, SYLLABLE_ID]]).to(scores.device)
    guesses = guesser(encoded[torch.from_numpy(hidden).to(scores.device)]).float()
    return _surprise(scores, batch) + _GUESSING * functional.cross_entropy(guesses, answers)


def gold_loss(network: CompactNetwork, batch: Batch, random: np.random.Generator) -> Tensor:
    return _surprise(_scores(network, blur(batch, random), batch, _DROPOUT)[0], batch)


def distilling_loss(student: CompactNetwork, teacher: CompactNetwork, batch: Batch, _: np.random.Generator) -> Tensor:
    """On the rows that have labels. The others are there to be seen."""
    with torch.no_grad():
        taught = (_scores(teacher, batch, batch)[0] / _TEMPERATURE).softmax(1)
    guessed = (_scores(student, batch, batch)[0] / _TEMPERATURE).log_softmax(1)
    wanted = torch.from_numpy(~batch.labels.all(axis=1)).to(taught.device)
    return (functional.kl_div(guessed, taught, reduction="none").sum(1) * wanted).sum() / wanted.sum().clamp(min=1)
