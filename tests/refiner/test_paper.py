import io

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from refiners import TEXTS, units_of
from tsheg.layers.refiner.paper import pieces as paper
from tsheg.layers.refiner.paper.network import GatedResidualLstm, PaperNetwork
from tsheg.layers.refiner.paper.pieces import merges_of, pieces_of, sequences_of


def five_equations(inputs, from_input, from_state, squash):
    def sigmoid(values):
        return 1 / (1 + np.exp(-values))

    (w_xi, w_xf, w_xc, w_xo), (w_hi, w_hf, w_hc, w_ho) = np.hsplit(from_input, 4), np.hsplit(from_state, 4)
    h = c = np.zeros_like(inputs[0])
    states = []
    for x in inputs:
        i = sigmoid(x @ w_xi + h @ w_hi)
        f = sigmoid(x @ w_xf + h @ w_hf)
        candidate = x @ w_xc + h @ w_hc
        c = f * c + i * (np.tanh(candidate) if squash else candidate)
        o = sigmoid(x @ w_xo + h @ w_ho)
        h = o * np.tanh(c) + (1 - i) * x
        states.append(h)
    return np.array(states)


def weights(cell):
    return cell.from_input.detach().numpy(), cell.from_state.detach().numpy()


@pytest.mark.parametrize("squash", [False, True])
def test_the_cell_is_the_five_equations(squash):
    torch.manual_seed(0)
    cell, inputs = GatedResidualLstm(6, squash), torch.randn(9, 2, 6)
    assert np.allclose(cell(inputs).detach(), five_equations(inputs.numpy(), *weights(cell), squash), atol=1e-5)


@pytest.mark.parametrize("layers", [3, 4])
def test_layers_alternate_direction_share_weights_and_ignore_padding(layers):
    torch.manual_seed(0)
    network = PaperNetwork(9, 6, layers, False).eval()
    rows, is_subword = torch.randint(9, (7, 2)), torch.randint(2, (7, 2))
    scores = network(rows, is_subword, torch.arange(7)[:, None] < torch.tensor([7, 4])).detach().numpy()

    states = torch.cat([network.pieces[rows[:4, 1]], network.features[is_subword[:4, 1]]], 1).detach().numpy()
    for layer in range(layers):
        step = -1 if layer % 2 else 1
        states = five_equations(states[::step], *weights(network.directions[layer % 2]), False)[::step]
    assert np.allclose(scores[:4, 1], states @ network.labels.detach().numpy(), atol=1e-5)


def test_the_full_network_starts_as_the_paper_says():
    network = PaperNetwork(18_560, 512, 8, False)
    assert (network.pieces.shape, network.features.shape) == ((18_560, 256), (2, 256))
    assert sum(each.numel() for each in network.directions.parameters()) == 2 * 8 * 512 * 512
    assert network.directions[0].from_state.abs().max().item() == pytest.approx((2.34 / 512) ** 0.5, rel=1e-3)


def test_labels_with_a_virtual_word():
    labels = paper.labels_of(np.array([0, 1, 2, 3, 4, 5, 7, 9, 10]), np.array([0, 3, 4, 6, 9, 10, 11]))
    assert labels.tolist() == [
        *(paper.BEGIN, paper.MIDDLE, paper.END, paper.SINGLE),
        *(paper.VIRTUAL_BEGIN, paper.VIRTUAL_MIDDLE, paper.VIRTUAL_END, paper.SINGLE, paper.VIRTUAL_END),
    ]


@given(st.sets(st.integers(1, 29)), st.sets(st.integers(1, 29)))
def test_decoding_the_labels_gives_every_gold_edge_that_the_pieces_have(pieces, gold):
    starts, gold_starts = np.array(sorted({0, *pieces})), np.array(sorted({0, *gold}))
    closes = paper.CLOSING[paper.labels_of(starts, gold_starts)]
    found, ends = paper.words_of(starts, np.append(starts[1:], 30), closes)
    assert found.tolist() == sorted({0} | (pieces & gold))
    assert ends.tolist() == [*found[1:], 30]


def test_the_last_word_closes_whatever_its_label():
    starts, ends = paper.words_of(np.array([0, 1]), np.array([1, 2]), np.array([False, False]))
    assert (starts.tolist(), ends.tolist()) == ([0], [2])


@pytest.mark.parametrize("count", [5, 40])
def test_pieces_are_those_of_subword_nmt(count):
    units, codes = units_of(TEXTS), io.StringIO()
    words = pieces_of(units, None).texts().to_pylist()
    learn_bpe([" ".join(words)], codes, 40)
    theirs = BPE(io.StringIO(codes.getvalue()), merges=count).segment_tokens(words)
    pieces = pieces_of(units, merges_of(codes.getvalue(), count))
    assert pieces.texts().to_pylist() == [piece.removesuffix("@@") for piece in theirs]
    assert len(words) < len(theirs) < len(pieces.codes)
    cut = [piece.endswith("@@") for piece in theirs]
    assert pieces.is_subword().tolist() == [this or before for this, before in zip(cut, [False, *cut], strict=False)]


def test_a_long_unit_is_split_at_120_words():
    units = units_of(["ཇ་དང་" * 130, "ཇ།"])
    sequences = sequences_of(units, pieces_of(units, None), np.zeros(1, np.int64))
    assert np.diff(sequences.bounds).tolist() == [120, 120, 20, 2]
