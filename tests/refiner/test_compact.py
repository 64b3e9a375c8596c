from copy import copy

import numpy as np
import pytest
import torch

from refiners import COMPACT, MODELS, TEXTS, units_of
from tsheg.layers.refiner.compact.network import network_from
from tsheg.layers.refiner.compact.refiner import CompactRefiner
from tsheg.layers.refiner.compact.rows import rows_of
from tsheg.learners.viterbi import decode
from tsheg.segmenter.doubts import doubts_of
from tsheg.segmenter.labels import MIDDLE
from tsheg.text.codepoints import from_strings
from tsheg.training.examples import baseline_units

MODEL = COMPACT.model


def items_for(texts):
    units = units_of(texts)
    atoms = units.atoms()
    return MODEL.baseline.items(units.texts.codes, atoms, atoms.bounds[:-1], atoms.bounds[1:])


def scores_for(texts):
    return COMPACT.scores(rows_of(items_for(texts), MODEL.vocabulary))


def test_the_kernel_agrees_with_torch_across_its_windows():
    rows = rows_of(items_for([*TEXTS, "བོད་ཀྱི་སྐད་ཡིག་" * 200]), MODEL.vocabulary)
    network, profile = network_from(MODEL.weights), torch.zeros(len(rows.ids), dtype=torch.long)
    theirs = network.scores(network.encode(torch.from_numpy(rows.ids), torch.from_numpy(rows.flags), profile), profile)
    assert np.allclose(COMPACT.scores(rows), theirs.detach().numpy()[rows.of_atom], atol=1e-3)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_the_atoms_within_reach_give_the_scores_of_the_whole_unit(share):
    items = items_for(texts := [*TEXTS, "བོད་ཀྱི་སྐད་ཡིག་" * 200])
    wanted = np.random.default_rng(0).random(len(items.mask)) < share
    rows = rows_of(items, MODEL.vocabulary, wanted, reach=len(MODEL.weights.narrow))
    assert len(rows.ids) < 12 * share * len(wanted) + len(items.starts)
    assert np.array_equal(COMPACT.scores(rows), scores_for(texts)[wanted])


@pytest.mark.parametrize("gate", [60.0, 120.0, 200.0])
def test_a_cut_is_in_doubt_if_forbidding_it_costs_less_than_the_gate(gate):
    items, chain = items_for([TEXTS[0], "ཀ་ཁ་ག་ང་ཅ་ཆ།"]), MODEL.baseline.chain
    doubts, expected = doubts_of(chain, items, gate), np.zeros(len(items.mask), bool)
    for first, limit in zip(items.starts, items.ends, strict=True):
        for atom in range(first, limit):
            totals = []
            for choice in range(3):
                scores, best = doubts.scores[first:limit, :6].astype(float), chain.transitions[-1, :-1]
                scores[atom - first, np.arange(6) // 2 != choice] = -np.inf
                for row in scores[:-1]:
                    best = ((best + row)[:, None] + chain.transitions[:-1, :-1]).max(axis=0)
                totals.append((best + scores[-1] + chain.transitions[:-1, -1]).max())
            expected[atom : min(atom + 2, limit)] |= np.diff(sorted(totals))[-1] < gate
    assert 0 < expected.sum() < len(expected)
    assert np.array_equal(doubts.doubtful, expected)


@pytest.mark.parametrize("before", range(1, len(TEXTS)))
def test_scores_are_the_same_to_the_last_bit_in_any_batch(before):
    alone = scores_for(TEXTS[:1])
    assert np.array_equal(alone, scores_for([*TEXTS[-before:], TEXTS[0]])[-len(alone) :])


def test_it_can_cut_inside_the_baselines_words():
    chain, refiner = MODEL.baseline.chain, copy(COMPACT)
    joining = np.where(chain.transitions < -1e9, chain.transitions, np.arange(7) == MIDDLE).astype(np.float32)
    baseline = MODEL.baseline._replace(chain=chain._replace(weights=chain.weights * 0, transitions=joining))
    refiner.model = MODEL._replace(baseline=baseline)
    units, _ = baseline_units(from_strings(["ང་སློབ་གྲྭར་འགྲོ།"]), baseline)
    assert units.token_starts.tolist() == [0, 16]
    assert refiner.refine(units)[0].tolist() == [0, 2, 10, 12, 16]


def test_a_refiner_of_the_first_release_votes_on_every_syllable():
    arrays = {name: array for name, array in MODELS.arrays("refiner-modern").items() if name != "only_doubts"}
    earlier = CompactRefiner(arrays | {"gate": np.ones(1), "vote": np.array([500])}, MODEL.baseline)
    items, labels = items_for(TEXTS), np.empty(len(items_for(TEXTS).mask), np.uint8)
    earlier.relabel(items, labels)
    assert np.array_equal(labels, decode(*earlier.with_votes(items)))
    assert not np.array_equal(labels, decode(MODEL.baseline.chain, items))
