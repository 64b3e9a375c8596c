"""The network in torch, for training and for a GPU. `forward.py` runs the same sums on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.compact.forward import Weights
from tsheg.layers.refiner.compact.refiner import CompactRefiner
from tsheg.layers.refiner.compact.rows import (
    EMPTY,
    EPSILON,
    FLAGS,
    PAIR_AFTER,
    PAIR_BEFORE,
    STEM_ID,
    SYLLABLE_ID,
    Rows,
    rows_of,
)
from tsheg.layers.refiner.device import inference, near_tie
from tsheg.learners.chain import Items, chosen
from tsheg.segmenter.doubts import doubts_of, label_with_votes
from tsheg.segmenter.labels import LABELS
from tsheg.segmenter.segmenter import Segmenter


def normalized(rows: Tensor) -> Tensor:
    return rows * torch.rsqrt(rows.square().mean(-1, keepdim=True) + EPSILON)


class CompactNetwork(nn.Module):
    def __init__(self, syllables: int, pairs: int, layers: int, hidden: int, width: int, profiles: int = 1) -> None:
        super().__init__()
        self.syllables = nn.Parameter(torch.randn(syllables, width // 2) * 0.2)
        self.pairs = nn.Parameter(torch.randn(pairs, width // 4) * 0.1)
        self.flags = nn.Parameter(torch.randn(FLAGS, width) * 0.1)
        self.profiles = nn.Parameter(torch.randn(profiles, width) * 0.1)
        self.widen = nn.Parameter(torch.randn(layers, 3 * width, hidden) * (3 * width) ** -0.5)
        self.widen_bias = nn.Parameter(torch.zeros(layers, hidden))
        self.narrow = nn.Parameter(torch.randn(layers, hidden, width) * (hidden * 4 * layers) ** -0.5)
        self.labels = nn.Parameter(torch.randn(profiles, width, LABELS) * 0.02)

    def encode(self, ids: Tensor, flags: Tensor, profile: Tensor, dropout: float = 0.0) -> Tensor:
        syllable, stem = (functional.embedding(ids[:, column], self.syllables) for column in (SYLLABLE_ID, STEM_ID))
        pairs = functional.embedding(ids[:, [PAIR_BEFORE, PAIR_AFTER]], self.pairs).flatten(1)
        bits = (flags[:, None] >> torch.arange(FLAGS, device=flags.device) & 1).float()
        rows = _dropped(torch.cat([syllable + stem, pairs], 1), dropout)
        rows = rows + bits @ self.flags + functional.embedding(profile, self.profiles)
        # Empty rows are kept at zero, so that no unit sees another.
        live = (ids[:, SYLLABLE_ID, None] != EMPTY).float()
        for widen, bias, narrow in zip(self.widen, self.widen_bias, self.narrow, strict=True):
            padded = functional.pad(normalized(rows) * live, (0, 0, 1, 1))
            window = torch.cat([padded[:-2], padded[1:-1], padded[2:]], 1)
            rows = rows + _dropped(torch.addmm(bias, window, widen).relu() @ narrow, dropout)
        return normalized(rows)

    def scores(self, encoded: Tensor, profile: Tensor) -> Tensor:
        by_profile = (encoded @ self.labels.permute(1, 0, 2).flatten(1)).view(len(profile), -1, LABELS)
        return by_profile[torch.arange(len(profile), device=profile.device), profile].float()


def weights_of(network: CompactNetwork, profile: int) -> Weights:
    arrays = {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.named_parameters()}
    own = {"profile": arrays.pop("profiles")[profile], "labels": arrays["labels"][profile]}
    return Weights(**arrays | own)


def network_from(weights: Weights) -> CompactNetwork:
    network = CompactNetwork(len(weights.syllables), len(weights.pairs), *weights.narrow.shape)
    arrays = weights._asdict() | {"labels": weights.labels[None]}
    arrays["profiles"] = arrays.pop("profile")[None]
    network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network


def copy_tables(wide: CompactNetwork, narrow: CompactNetwork) -> None:
    """Start the narrow one's vectors from the main directions of the wide one's."""
    for source, target in ((wide.syllables, narrow.syllables), (wide.pairs, narrow.pairs)):
        centred = source.data - source.data.mean(0)
        main = centred @ torch.linalg.eigh((centred.T @ centred).cpu())[1][:, -target.shape[1] :].to(source.device)
        target.data.copy_(main * (target.data.std() / main.std()))


def _dropped(rows: Tensor, share: float) -> Tensor:
    """Dropout. Drawing random numbers is slow on a CPU, so rows draw from a small pool of masks."""
    if not share:
        return rows
    pool = (torch.rand(256, rows.shape[1], device=rows.device) >= share).to(rows.dtype) / (1 - share)
    return rows * pool[torch.randint(256, (len(rows),), device=rows.device)]


class DeviceRefiner(CompactRefiner):
    def __init__(self, arrays: Arrays, baseline: Segmenter, device: torch.device) -> None:
        super().__init__(arrays, baseline)
        self._network, self._device = network_from(self.model.weights).to(device), device

    def scores(self, rows: Rows) -> Array:
        with inference(self._device):
            ids, flags, wanted = (torch.from_numpy(array).to(self._device) for array in rows)
            profile = torch.zeros_like(flags)
            encoded = self._network.encode(ids, flags, profile)[wanted]
            scores = self._network.scores(encoded, profile[wanted]).cpu().numpy()
        return scores if np.isfinite(scores).all() else super().scores(rows)  # float16 may overflow

    def relabel(self, items: Items, labels: Array) -> Array:
        model = self.model
        doubts = doubts_of(model.baseline.chain, items, model.cut_gate)
        scores = self.scores(rows_of(items, model.vocabulary, doubts.doubtful, len(model.weights.narrow)))
        margins = label_with_votes(model.baseline.chain.transitions, items, doubts, scores * model.vote, labels)
        # Two paths differ in a few labels, and each label's score may be a little off.
        if (close := margins < 4 * near_tie(self._device) * model.vote).any():
            margins[close] = super().relabel(chosen(items, close), labels)
        return margins
