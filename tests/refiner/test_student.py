"""The student: what torch learns is what the kernels compute."""

import numpy as np
import pytest
import torch

from tsheg.layers.arguments import ROLES
from tsheg.layers.arguments.features import no_links, words_of
from tsheg.layers.arguments.model import argument_model_from, find_links
from tsheg.layers.student.model import SPAN_LABELS, STATE_UNIT, states_of, word_rows
from tsheg.layers.student.training import Examples, Network, _candidates_of, models_of, teach
from tsheg.learners.chain import chosen, items_of
from tsheg.segmenter.tokens import Tokens
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings

pytestmark = pytest.mark.filterwarnings("ignore:Sparse invariant")
TAGS, LENGTH = ["cl.focus", "n.count", "v.past"], 3


def clauses(seed, count):
    """A particle, a noun and a verb. The particle, which only the student reads, gives the noun's role."""
    random, tags = np.random.default_rng(seed), np.tile([0] * (LENGTH - 2) + [1, 2], count)
    columns = np.zeros((LENGTH * count, 11), np.uint32)
    columns[:, 0] = random.integers(2, 9, len(columns))
    columns[::LENGTH, 0] = roles = random.integers(0, 2, count)
    bounds = np.arange(count + 1) * LENGTH
    return items_of(columns, tags, bounds[:-1], bounds[1:]), tags, roles


@pytest.fixture(scope="module")
def network():
    items, tags, roles = clauses(0, 8000)
    words, choices = words_of(items, tags, TAGS), np.zeros(len(tags), np.int64)
    choices[LENGTH - 2 :: LENGTH] = 1 + roles
    spans = np.column_stack([1 << (tags == 2), np.full(len(tags), 0b100)])
    lengths = items.ends - items.starts
    examples = Examples(
        word_rows(items, tags, TAGS), *_candidates_of(words, no_links(words)), choices, spans, lengths, lengths * 0 + 1
    )
    torch.manual_seed(0)
    return teach(Network(), examples, 480_000)


def states_for(network, items, tags):
    return states_of({"student-modern": models_of(network)[0]}, "modern", items, tags, TAGS)


def test_it_learns_a_role_from_another_word(network):
    items, tags, roles = clauses(1, 50)
    model = argument_model_from(models_of(network)[1])
    verbs, heads, found = find_links(model, words_of(items, tags, TAGS), states_for(network, items, tags))
    assert np.array_equal([verbs, heads], [items.ends - 1, items.ends - 2])
    assert found.tolist() == [ROLES.index(("arg1", "arg2")[role]) for role in roles]


def test_the_kernels_states_are_torchs_in_any_batch(network):
    items, tags, _ = clauses(2, 20)
    pairs = states_for(network, items, tags).pairs
    expected = network.states(word_rows(items, tags, TAGS), [(20, LENGTH)]).detach().numpy()
    assert abs(pairs.view(np.int16) / STATE_UNIT - expected).mean() < 0.01 < abs(expected).mean() / 10
    alone = states_for(network, chosen(items, [3]), tags).pairs
    assert np.array_equal(alone[3 * LENGTH : 4 * LENGTH], pairs[3 * LENGTH : 4 * LENGTH])


def test_a_words_first_syllable_and_its_others_have_scores_of_their_own(network):
    items, tags, _ = clauses(3, 1)
    texts, starts = from_strings(["ཀ་" * (LENGTH + 1)]), np.arange(LENGTH, dtype=np.int32) * 2
    tokens = Tokens(texts, np.array([0, LENGTH]), starts, np.append(starts[1:], np.int32(len(texts.codes))))
    scores = states_for(network, items, tags).span_scores(tokens, atoms_of(texts))
    assert scores.shape[1] == SPAN_LABELS
    assert scores.argmax(axis=1).tolist() == [0] * (LENGTH - 1) + [1, 2]
