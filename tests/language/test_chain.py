"""The compiled decoder against plain Python, and against CRFsuite."""

from itertools import pairwise, product

import numpy as np
import pycrfsuite
import pytest

from tsheg.learners.chain import BLOCK, Answers, items_of, new_block, quantized, score_block, untrained, window
from tsheg.learners.chain_training import Schedule, train_perceptron
from tsheg.learners.viterbi import advantages, best_paths, decode, forward, trace_back
from tsheg_app.experiments import predicate_crf

TEMPLATES = [window(0, 0), window(1, -1, 0), [(0, -2), (1, 0), (0, 1)]]


def reference_scores(chain, items, first, limit):
    scores = []
    for item in range(first, limit):
        total = chain.masks[items.mask[item]].astype(float) + items.dense[item] @ chain.dense_weights
        for number, template in enumerate(TEMPLATES):
            key = number + 1
            for column, offset in template:
                value = int(items.columns[item + offset, column]) if first <= item + offset < limit else 2**32 - 1
                key = (key * 0x9E3779B1 + value) % 2**32
            key = (key ^ key >> 16) * 0x9E3779B1 % 2**32
            total += chain.weights[(key ^ key >> 15) % len(chain.weights)][: len(total)]
        scores.append(total)
    return scores


def path_score(chain, scores, path):
    moves = sum(float(chain.transitions[step]) for step in pairwise([-1, *path, -1]))
    return moves + sum(row[label] for row, label in zip(scores, path, strict=True))


def reference_viterbi(chain, scores):
    labels = range(len(scores[0]))
    best = [(chain.transitions[-1, label] + scores[0][label], [label]) for label in labels]
    for row in scores[1:]:
        best = [
            max((score + chain.transitions[path[-1], label] + row[label], [*path, label]) for score, path in best)
            for label in labels
        ]
    return max((score + chain.transitions[path[-1], -1], path) for score, path in best)[1]


def random_problem(seed, labels, lengths, dimensions=2):
    random = np.random.default_rng(seed)
    allowed = np.array([[True] * labels, [label != 1 for label in range(labels)]])
    follows = np.ones((labels + 1, labels + 1), bool)
    follows[0, 2] = False
    chain = untrained(TEMPLATES, 6, allowed, follows, dimensions)
    for array in (chain.weights, chain.dense_weights, chain.transitions):
        array += random.normal(size=array.shape)
    bounds = np.cumsum([0, *lengths])
    columns = random.integers(0, 2**32, (bounds[-1], 2), np.uint32)
    dense = random.normal(size=(bounds[-1], dimensions)).astype(np.float32)
    return chain, items_of(columns, random.integers(0, 2, bounds[-1], np.uint8), bounds[:-1], bounds[1:], dense)


@pytest.mark.parametrize("labels", [3, 8, 19])
@pytest.mark.parametrize("integers", [False, True])
def test_viterbi_agrees_with_the_reference(labels, integers):
    chain, items = random_problem(labels, labels, [1, 2, 7, BLOCK + 9, 3, *[20] * 15])
    chain = quantized(chain, 0.01) if integers else chain
    found = decode(chain, items).tolist()
    for first, limit in zip(items.starts, items.ends, strict=True):
        assert found[first:limit] == reference_viterbi(chain, reference_scores(chain, items, first, limit))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("beam", [1.5, 1000.0])
def test_n_best_agrees_with_trying_every_path(seed, beam):
    length = 1 + seed % 5
    chain, items = random_problem(seed, 4, [length])
    score_block(chain, items, 0, block := new_block(chain, items))
    scores, best, paths = block.scores, np.empty_like(block.scores), np.empty((10, length), np.uint8)
    forward(chain.transitions, advantages(chain.transitions), scores, length, best)
    found = best_paths(chain.transitions, best, length, beam, paths, np.empty((10, 4)))

    rows = reference_scores(chain, items, 0, length)
    ranked = sorted(((path_score(chain, rows, path), path) for path in product(range(4), repeat=length)), reverse=True)
    assert paths[:found].tolist() == [list(path) for score, path in ranked[:10] if ranked[0][0] - score <= beam]
    assert trace_back(chain.transitions, best, len(chain.transitions) - 1, length - 1, paths, 0) == pytest.approx(
        ranked[0][0] - ranked[1][0], abs=1e-4
    )


def learnable_problem(seed, dimensions):
    random = np.random.default_rng(seed)
    columns = random.integers(0, 3, (600, 2), np.uint32)
    bounds = np.arange(0, 601, 6)
    gold = np.where(np.arange(600) % 6 == 0, 0, np.roll(columns[:, 1], 1)).astype(np.uint8)  # the item before decides
    dense = random.normal(size=(600, dimensions)).astype(np.float32)
    return items_of(columns, np.zeros(600, np.uint8), bounds[:-1], bounds[1:], dense), gold


def test_the_perceptron_learns_a_rule_that_holds_on_new_data():
    chain = untrained(TEMPLATES, 12, np.ones((1, 3), bool))
    items, gold = learnable_problem(0, 0)
    chain = train_perceptron(
        chain, items, Answers(gold, np.eye(3, dtype=bool)), Schedule(epochs=10, margin=2, dropout=0.05)
    )
    items, gold = learnable_problem(1, 0)
    assert decode(chain, items).tolist() == gold.tolist()


def test_the_kernel_agrees_with_crfsuite_on_real_valued_features(tmp_path):
    items, gold = learnable_problem(0, 2)
    gold = np.where(items.dense[:, 0] > 0.8, 2, gold)
    blank, path = untrained(TEMPLATES, 12, np.ones((1, 3), bool), dimensions=2), tmp_path / "model"
    predicate_crf.fit(blank, items, gold, path, l1=0, l2=1, iterations=30)
    chain, tagger = predicate_crf.with_weights(blank, path), pycrfsuite.Tagger()
    tagger.open(str(path))
    items, _ = learnable_problem(1, 2)
    theirs = [
        int(label) for sequence in range(100) for label in tagger.tag(predicate_crf.attributes(blank, items, sequence))
    ]
    assert decode(chain, items).tolist() == theirs
    assert chain.dense_weights[0, 2] > 1
