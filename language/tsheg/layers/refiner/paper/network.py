"""The stacked LSTM with a gated residual, by the paper's equations 1 to 5, and running it."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tsheg.compiled import Array, Arrays
from tsheg.layers.refiner.device import CPU, inference, near_tie
from tsheg.layers.refiner.paper.pieces import (
    CLOSING,
    LABELS,
    Merges,
    Sequences,
    by_length,
    pieces_of,
    sequences_of,
    words_of,
)
from tsheg.layers.refiner.units import Units

_XAVIER_MAGNITUDE = 2.34
_INPUT_DROPOUT = 0.1


def _xavier(*shape: int, fan_in: int) -> nn.Parameter:
    """MXNet's uniform Xavier with factor type "in"."""
    bound = (_XAVIER_MAGNITUDE / fan_in) ** 0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class GatedResidualLstm(nn.Module):
    """Columns of both weights are the input gate, forget gate, candidate and output gate."""

    def __init__(self, width: int, squash_candidate: bool) -> None:
        super().__init__()
        self.from_input = _xavier(width, 4 * width, fan_in=width)
        self.from_state = _xavier(width, 4 * width, fan_in=width)
        self.squash_candidate = squash_candidate  # equation 3 has no tanh, unlike other LSTMs

    def forward(self, inputs: Tensor) -> Tensor:
        """[time, sequence, width] in and out."""
        state = memory = torch.zeros_like(inputs[0])
        states = []
        for x, projected in zip(inputs.unbind(), (inputs @ self.from_input).unbind(), strict=True):
            # The paper prints h at t in the output gate; it can only be h at t - 1.
            gates = torch.addmm(projected, state, self.from_state).to(inputs.dtype)
            let_in, forget, candidate, let_out = gates.chunk(4, 1)
            let_in = let_in.sigmoid()
            memory = forget.sigmoid() * memory + let_in * (candidate.tanh() if self.squash_candidate else candidate)
            state = let_out.sigmoid() * memory.tanh() + (1 - let_in) * x
            states.append(state)
        return torch.stack(states)


class PaperNetwork(nn.Module):
    def __init__(self, vocabulary: int, width: int, layers: int, squash_candidate: bool) -> None:
        super().__init__()
        self.pieces = _xavier(vocabulary, width // 2, fan_in=width // 2)
        self.features = _xavier(2, width // 2, fan_in=width // 2)
        # Layers alternate direction, and those of one direction share their weights.
        self.directions = nn.ModuleList(GatedResidualLstm(width, squash_candidate) for _ in range(2))
        self.labels = _xavier(width, LABELS, fan_in=width)
        self.label_bias = nn.Parameter(torch.zeros(LABELS))
        self.layers = layers

    def forward(self, rows: Tensor, is_subword: Tensor, present: Tensor) -> Tensor:
        """A score for each label. Arguments are [time, sequence], with the padding last."""
        states = torch.cat(
            [functional.embedding(rows, self.pieces), functional.embedding(is_subword, self.features)], 2
        )
        # Reversing each sequence within its own length keeps the padding last, where it affects nothing.
        steps = torch.arange(len(rows), device=rows.device)[:, None]
        mirror = torch.where(present, present.sum(0) - 1 - steps, steps)[:, :, None].expand_as(states)
        for layer in range(self.layers):
            states = self.directions[layer % 2](functional.dropout(states, _INPUT_DROPOUT, self.training))
            states = states.gather(0, mirror)
        states = states.gather(0, mirror) if self.layers % 2 else states
        return (states @ self.labels).to(states.dtype) + self.label_bias


_BATCH_PIECES = {"cpu": 4096, "cuda": 65_536}


def label_scores(network: PaperNetwork, sequences: Sequences, chosen: Array) -> tuple[torch.Tensor, Array]:
    """Scores for the pieces of some sequences, and which pieces those are."""
    pieces, present = sequences.padded(chosen)
    arguments = (sequences.rows[pieces].astype(np.int64), sequences.is_subword[pieces].astype(np.int64), present)
    tensors = [torch.from_numpy(array).to(network.labels.device) for array in arguments]
    return network(*tensors)[tensors[2]], pieces[present]


class PaperRefiner:
    gate = float("inf")  # the paper refines everything

    def __init__(self, arrays: Arrays, device: torch.device = CPU) -> None:
        self._merges, self._vocabulary = Merges(arrays["merge_pairs"], arrays["merge_ranks"]), arrays["vocabulary"]
        layers, squash_candidate = arrays["shape"].tolist()
        network = PaperNetwork(len(arrays["pieces"]), len(arrays["labels"]), layers, bool(squash_candidate)).eval()
        network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in network.state_dict()})
        self._fast, self._exact = network.to(device), copy.deepcopy(network).to(device, torch.float64)

    def refine(self, units: Units) -> tuple[Array, Array]:
        """Rounding depends on the batch and the device, so near ties are scored again in float64."""
        pieces = pieces_of(units, self._merges)
        sequences = sequences_of(units, pieces, self._vocabulary)
        lead = np.empty(len(pieces.start), np.float32)
        _fill_leads(self._fast, sequences, np.arange(len(sequences.bounds) - 1), lead)
        lead[~pieces.may_join] = np.inf  # a word ends there whatever the scores are
        closest = np.minimum.reduceat(np.abs(lead), sequences.bounds[:-1])
        is_clear = closest >= near_tie(self._fast.labels.device)  # float16 may overflow to NaN
        _fill_leads(self._exact, sequences, np.flatnonzero(~is_clear), lead)
        return words_of(pieces.start, pieces.end, (lead > 0) | ~pieces.may_join)


def _fill_leads(network: PaperNetwork, sequences: Sequences, chosen: Array, lead: Array) -> None:
    """By how much each piece's best closing label beats its best other one."""
    device = network.labels.device
    for batch in by_length(sequences.bounds, _BATCH_PIECES[device.type], chosen):
        with inference(device):
            scores, pieces = label_scores(network, sequences, batch)
            leads = scores[:, CLOSING.tolist()].amax(1) - scores[:, (~CLOSING).tolist()].amax(1)
        lead[pieces] = leads.cpu().numpy()
