"""Pretraining: the network learns to guess hidden spans of raw text."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from tsheg.compiled import Array, Arrays
from tsheg.large.network import network_arrays, network_from
from tsheg.large.pieces import HIDDEN, WINDOW, pieces_in, run_hashes
from tsheg.layers import NETWORK
from tsheg.layers.refiner.device import mixed_precision
from tsheg.layers.refiner.fitting import Team
from tsheg.text.codepoints import from_strings
from tsheg.text.reading import reading_of

_PROFILE_SHARES = {"modern": 9, "classical": 7}  # of the windows, however much text each has
_QUOTATION = 12  # pieces in a row, shared with held-out text
_REPEAT = 40  # pieces in a row, met before in modern text
_HIDDEN_PIECES = WINDOW // 4
_WARM_UP = 200  # steps


class Pretraining(NamedTuple):
    epochs: int
    steps: int  # in each epoch
    windows: int  # in each step
    rate: float


def stream_of(tokenizer: Tokenizer, texts: Iterable[str]) -> Array:
    """The pieces of all the texts, end to end."""
    return pieces_in(tokenizer, reading_of(from_strings(texts)).texts).ids.astype(np.int32)


def _in_runs(starts: Array, length: int, size: int) -> Array:
    """Which of `size` pieces lie in a run of `length` that begins at one of `starts`."""
    covered = np.zeros(size, bool)
    for offset in range(length):
        covered[starts + offset] = True
    return covered


def fit_to_learn(stream: Array, held_out: Array, profile: str) -> Array:
    """Without what it shares with the stream `held_out`. Web pages repeat each other, so modern text counts once."""
    quoted = np.flatnonzero(np.isin(run_hashes(stream, _QUOTATION), run_hashes(held_out, _QUOTATION)))
    dropped = _in_runs(quoted, _QUOTATION, len(stream))
    if profile == "modern":
        runs = run_hashes(stream, _REPEAT)
        repeats = np.delete(np.arange(len(runs)), np.unique(runs, return_index=True)[1])
        dropped |= _in_runs(repeats, _REPEAT, len(stream))
    return np.asarray(stream[~dropped])


def with_spans_hidden(ids: Array, draw: np.random.Generator) -> tuple[Array, Array]:
    """The windows as the network sees them, and the places that it must guess: spans of one to three pieces."""
    luck, reach = draw.random((2, *ids.shape))
    for length, share in ((1, 0.55), (2, 0.2)):
        luck = np.minimum(luck, np.roll(np.where(reach < share, luck, 1), length, axis=1))
    places = np.argsort(luck, axis=1)[:, :_HIDDEN_PIECES]
    right, shown = np.take_along_axis(ids, places, axis=1), ids.copy()
    # As in BERT, a few are swapped for another piece or left as they are, since real text hides nothing.
    fate = draw.random(places.shape)
    np.put_along_axis(shown, places, np.select([fate < 0.85, fate < 0.92], [HIDDEN, np.roll(right, 1, 0)], right), 1)
    return shown, places


class Pretrainer:
    """Muon moves the blocks' matrices, and AdamW the other weights."""

    def __init__(self, start: Arrays, streams: Mapping[str, Array], settings: Pretraining, device: torch.device):
        self.epochs, self._settings, self._device = settings.epochs, settings, device
        self._streams = list(streams.values())
        shares = np.array([_PROFILE_SHARES[profile] for profile in streams])
        self._shares = shares / shares.sum()
        self.network = network_from(start).to(device)
        named = dict(self.network.named_parameters())
        matrices = [named.pop(name) for name in list(named) if ".blocks." in name and named[name].ndim == 2]
        self._steppers: list[torch.optim.Optimizer] = [
            torch.optim.Muon(matrices, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0.01),
        ]
        self.optimizer = torch.optim.Optimizer(self.network.parameters(), {})  # holds the state of both for checkpoints

    def _loss(self, draw: np.random.Generator) -> torch.Tensor:
        streams = (
            self._streams[each] for each in draw.choice(len(self._streams), self._settings.windows, p=self._shares)
        )
        ids = np.stack([each.take(draw.integers(len(each)) + np.arange(WINDOW), mode="wrap") for each in streams])
        right, shown, places = (
            torch.from_numpy(each).to(self._device, torch.int64) for each in (ids, *with_spans_hidden(ids, draw))
        )
        with mixed_precision(self._device):
            # Only fine-tuning teaches the network to read the dictionary.
            states = self.network.encoder(shown, torch.zeros_like(shown), with_dictionary=False)
            guesses = self.network.guess(states.take_along_dim(places[..., None], 1))
        return functional.cross_entropy(guesses.flatten(0, 1), right.gather(1, places).flatten())

    def train_epoch(self, epoch: int, team: Team) -> float:
        settings, draw, total = self._settings, np.random.default_rng([epoch, team.rank]), 0.0
        steps = self.epochs * settings.steps
        self.network.train()
        for step in range(epoch * settings.steps, (epoch + 1) * settings.steps):
            torch.autograd.backward(loss := self._loss(draw))
            total += loss.item()
            team.average_gradients(self.network)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            # Level for the first fifth of the run, and then falling in a straight line.
            factor = min((step + 1) / min(_WARM_UP, steps / 10), 1, (1 - step / steps) / 0.8)
            for stepper in self._steppers:
                stepper.state, stepper.param_groups[0]["lr"] = self.optimizer.state, settings.rate * factor
                stepper.step()
            self.network.zero_grad()
        return total / settings.steps

    def examine(self, epoch: int) -> dict[str, tuple[float, Arrays]]:
        """The rate falls to nothing, so the last epoch is kept, with no dev score."""
        return {NETWORK: (0.0, network_arrays(self.network))} if epoch + 1 == self.epochs else {}
