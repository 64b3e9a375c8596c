"""Training the paper's refiner, with the paper's settings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from torch.nn import functional

from tsheg.compiled import Arrays
from tsheg.layers.refiner.device import mixed_precision
from tsheg.layers.refiner.fitting import Team
from tsheg.layers.refiner.paper.network import PaperNetwork, PaperRefiner, label_scores
from tsheg.layers.refiner.paper.pieces import Sequences
from tsheg.training.examples import examples_from

_RHO, _EPSILON = 0.9, 1e-5
_GRADIENT_SCALE, _GRADIENT_LIMIT = 0.1, 1.0
_BATCHES_SORTED_TOGETHER = 20  # sequences of like length waste less on padding


class PaperTrainer:
    def __init__(
        self,
        device: torch.device,
        *,
        profile: str,
        shards: Sequence[Path],
        pieces: Path,
        dev: Path,
        layers: int,
        squash_candidate: bool,
        batch: int,
        epochs: int,
    ) -> None:
        """`pieces` holds the merges, the vocabulary and its fastText vectors, whose size sets the width."""
        self.epochs, self._profile, self._batch, self._device = epochs, profile, batch, device
        loaded = [load_file(shard) for shard in shards]
        lengths, rows, is_subword, self._labels = (
            np.concatenate([shard[name] for shard in loaded]) for name in ("lengths", "rows", "is_subword", "labels")
        )
        self._sequences = Sequences(np.append(0, np.cumsum(lengths)), rows, is_subword)
        self._dev, self._fixed = examples_from(load_file(dev)), load_file(pieces)
        self._fixed["shape"] = np.array([layers, squash_candidate])
        vectors = torch.from_numpy(self._fixed.pop("vectors"))
        torch.manual_seed(0)
        self.network = PaperNetwork(len(vectors) + 1, 2 * vectors.shape[1], layers, squash_candidate)
        self.network.pieces.data[1:] = vectors
        self.network.to(device)
        self.optimizer = torch.optim.Adadelta(self.network.parameters(), rho=_RHO, eps=_EPSILON)

    def train_epoch(self, epoch: int, team: Team) -> float:
        random, lengths = np.random.default_rng(epoch), np.diff(self._sequences.bounds)
        order = random.permutation(len(lengths))
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (self._batch * _BATCHES_SORTED_TOGETHER)))]
        total, count = 0.0, 0
        for first in team.share(random.permutation(np.arange(0, len(order), self._batch)).tolist()):
            with mixed_precision(self._device):
                scores, pieces = label_scores(self.network, self._sequences, order[first : first + self._batch])
            labels = torch.from_numpy(self._labels[pieces].astype(np.int64)).to(self._device)
            loss = functional.cross_entropy(scores, labels, reduction="sum")
            self.optimizer.zero_grad()
            torch.autograd.backward(loss * _GRADIENT_SCALE)
            team.average_gradients(self.network)
            torch.nn.utils.clip_grad_value_(self.network.parameters(), _GRADIENT_LIMIT)
            self.optimizer.step()
            total, count = total + loss.item(), count + len(pieces)
        return total / count

    def examine(self, epoch: int) -> dict[str, tuple[float, Arrays]]:
        arrays = self._fixed | {name: tensor.cpu().numpy().copy() for name, tensor in self.network.state_dict().items()}
        starts, _ = PaperRefiner(arrays, self._device).refine(self._dev.units)
        return {self._profile: (self._dev.word_f(starts), arrays)}
