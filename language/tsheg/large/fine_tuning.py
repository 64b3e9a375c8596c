"""Teach a pretrained network every task at once."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tsheg.compiled import Arrays
from tsheg.large.examples import SHARES, UNLABELLED, Examples
from tsheg.large.network import network_arrays, network_from
from tsheg.large.pieces import HIDDEN, REACH, WINDOW
from tsheg.layers import NETWORK
from tsheg.layers.refiner.device import mixed_precision
from tsheg.layers.refiner.fitting import Team

_HEAD_WEIGHTS = {"cuts": 1.5, "tags": 1, "affix_tags": 1, "predicates": 2, "entities": 3, "links": 2}
_CPU_BATCH = 4  # windows at a time, which a core's cache holds


class FineTuning(NamedTuple):
    epochs: int
    steps: int  # in each epoch
    windows: int  # in each step
    rate: float
    head_rate: float
    frozen_layers: int  # the lowest, with the embeddings
    hidden_share: float  # of the pieces
    short_share: float  # of the windows, in which each sentence stands alone
    start_share: float  # of the starting weights in the result


def rate_factor(step: int, steps: int, warm_up: float) -> float:
    """Up in a straight line over the first share of the steps, and then down to nothing."""
    return min((step + 1) / (warm_up * steps + 1), 1 - step / steps)


def _choice_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The negative log of the probability of all the labels that are allowed."""
    return (logits.logsumexp(-1) - logits.masked_fill(~allowed, -1e4).logsumexp(-1)).sum()


class FineTuner:
    def __init__(self, start: Arrays, sets: Mapping[str, Examples], settings: FineTuning, device: torch.device) -> None:
        self.epochs, self._settings, self._device = settings.epochs, settings, device
        self._start = start
        self._sets = list(sets.values())
        self._shares = np.array([SHARES[name] for name in sets]) / sum(SHARES[name] for name in sets)
        self.network = network_from(start).to(device)
        encoder = self.network.encoder
        lowest = [encoder.embedding, encoder.first_norm, encoder.matches, *encoder.blocks[: settings.frozen_layers]]
        self._frozen = torch.nn.ModuleList(lowest if settings.frozen_layers else []).requires_grad_(False)
        heads = [*self.network.labels.parameters(), *self.network.links.parameters()]
        upper = [weights for weights in encoder.parameters() if weights.requires_grad]
        self.optimizer = torch.optim.AdamW([{"params": upper}, {"params": heads}], weight_decay=0.05, fused=True)

    def _window(self, examples: Examples, draw: np.random.Generator) -> Arrays:
        """It holds several texts where they are short, and the network keeps them apart."""
        start, places = draw.integers(len(examples.ids)), np.arange(WINDOW)
        window = {name: getattr(examples, name).take(start + places, mode="wrap") for name in Examples._fields[:-1]}
        opens, opens_sentence = window.pop("opens_text"), window.pop("opens_sentence")
        texts = np.cumsum(opens | opens_sentence & (draw.random() < self._settings.short_share))
        verbs = places + (window["links"] - 1) % REACH + 1
        out_of_sight = (verbs >= WINDOW) | (texts.take(verbs, mode="clip") != texts)
        window["links"][(window["links"] > 0) & out_of_sight] = UNLABELLED
        window["ids"][draw.random(WINDOW) < self._settings.hidden_share] = HIDDEN
        window = {name: values.astype(np.int64) for name, values in window.items()}
        return window | {name: examples.tag_choices[window[name]] for name in ("tags", "affix_tags")} | {"texts": texts}

    def _loss(self, windows: list[Arrays]) -> Tensor:
        """Summed over the pieces."""
        right = {name: torch.from_numpy(np.stack([each[name] for each in windows])) for name in windows[0]}
        right = {name: values.to(self._device) for name, values in right.items()}
        with mixed_precision(self._device):
            found = self.network(right["ids"], right["texts"])
        losses = {name: _choice_loss(found[name], right[name]) for name in ("tags", "affix_tags")}
        for name in ("cuts", "predicates", "entities"):
            bits = 1 << torch.arange(found[name].shape[-1], device=self._device)
            losses[name] = _choice_loss(found[name], right[name][..., None] & bits > 0)
        links = found["links"].flatten(0, 1)
        losses["links"] = functional.cross_entropy(links, right["links"].flatten(), reduction="sum")
        return torch.stack([weight * losses[name] for name, weight in _HEAD_WEIGHTS.items()]).sum()

    def train_epoch(self, epoch: int, team: Team) -> float:
        settings, draw, total = self._settings, np.random.default_rng([epoch, team.rank]), 0.0
        at_once = settings.windows if self._device.type == "cuda" else _CPU_BATCH
        self.network.train()
        self._frozen.eval()
        for step in range(epoch * settings.steps, (epoch + 1) * settings.steps):
            chosen = draw.choice(len(self._sets), settings.windows, p=self._shares)
            windows = [self._window(self._sets[number], draw) for number in chosen]
            for first in range(0, len(windows), at_once):
                loss = self._loss(windows[first : first + at_once]) / (len(windows) * WINDOW)
                torch.autograd.backward(loss)
                total += loss.item()
            team.average_gradients(self.network)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            for group, rate in zip(self.optimizer.param_groups, (settings.rate, settings.head_rate), strict=True):
                group["lr"] = rate * rate_factor(step, self.epochs * settings.steps, warm_up=0.04)
            self.optimizer.step()
            self.optimizer.zero_grad()
        return total / settings.steps

    def examine(self, epoch: int) -> dict[str, tuple[float, Arrays]]:
        """The rate falls to nothing, so the last epoch is kept, with no dev score.

        Where the network was fine-tuned before, a mean with its starting weights is better than either.
        """
        if epoch + 1 < self.epochs:
            return {}
        result = network_from(self._start)
        for weights, tuned in zip(result.parameters(), self.network.parameters(), strict=True):
            weights.data.lerp_(tuned.data.cpu(), 1 - self._settings.start_share)
        return {NETWORK: (0.0, network_arrays(result))}
