"""Learning where the gold says only part of what is right."""

from itertools import product

import numpy as np
import pytest

import tsheg
from tsheg.gold.documents import GoldDocument, LabelledWord
from tsheg.gold.segmented import read_nanhai
from tsheg.gold.sets import Gold
from tsheg.layers.pos.clusters import WIDE_CLUSTERS, cluster_words
from tsheg.layers.pos.training import TagChoices
from tsheg.learners.chain import Answers, items_of, untrained, window
from tsheg.learners.chain_training import Schedule, _expect, train_likelihood, train_perceptron
from tsheg.learners.viterbi import decode
from tsheg.segmenter.labels import MAY_CONTINUE, MAY_CUT, MAY_END_WHOLE
from tsheg.text.lexicon import flags_of
from tsheg.training.gold_labels import labelled_gold

TRAINERS = {
    "perceptron": lambda *problem: train_perceptron(*problem, Schedule(epochs=5, margin=2, dropout=0.05)),
    "likelihood": lambda *problem: train_likelihood(*problem, epochs=5, rate=0.5, dropout=0.05),
}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_chain_learns_labels_that_it_is_only_told_are_not_one_other(trainer):
    random, bounds = np.random.default_rng(0), np.arange(0, 601, 6)
    right = random.integers(0, 3, 600)
    items = items_of(right[:, None].astype(np.uint32), np.zeros(600, np.uint8), bounds[:-1], bounds[1:])
    barred = ((right + random.integers(1, 3, 600)) % 3).astype(np.uint16)
    blank = untrained([window(0, 0)], 10, np.ones((1, 3), bool))
    chain = TRAINERS[trainer](blank, items, Answers(barred, ~np.eye(3, dtype=bool)))
    assert decode(chain, items).tolist() == right.tolist()


def test_forward_backward_agrees_with_summing_every_path():
    random = np.random.default_rng(0)
    steps, odds = random.random((4, 4)), random.random((4, 3))
    of_labels, of_steps = np.zeros((4, 3)), np.zeros((3, 3))
    _expect(steps, odds, 1.0, np.empty((2, 4, 3)), of_labels, of_steps)
    labels, transitions = np.zeros((4, 3)), np.zeros((3, 3))
    for path in product(range(3), repeat=4):
        weight = odds[range(4), path].prod() * steps[(3, *path), (*path, 3)].prod()
        labels[range(4), path] += weight
        np.add.at(transitions, (path[:-1], path[1:]), weight)
    assert of_labels == pytest.approx(labels / labels[0].sum())
    assert of_steps == pytest.approx(transitions / labels[0].sum())


def test_nanhai_is_left_open_where_it_disputes_the_convention_if_other_gold_can_settle_it(tmp_path):
    (tmp_path / "a.txt").write_text("ཁོས ཆོས ། མི་ལེན ཉི་མ", "utf-8")
    brat = GoldDocument("b", "ཇ་དང་མར་ཉོས", tagged=[LabelledWord(5, 8, "NOUN")])
    alone, beside = Gold(read_nanhai(tmp_path)), Gold(read_nanhai(tmp_path), predicates=[brat])
    end, on = MAY_END_WHOLE, MAY_CONTINUE
    assert labelled_gold(alone, TagChoices(alone))["modern"].cuts.tolist() == [end, end, end, on, end, on, end]
    sets = labelled_gold(beside, TagChoices(beside))
    assert sets["modern"].cuts.tolist() == [end | MAY_CUT, end, end, on | end, end, on, end]
    assert sets["predicates"].cuts.tolist() == [on | end, end, end, end | MAY_CUT]


def test_words_that_keep_the_same_company_share_a_cluster():
    random = np.random.default_rng(0)
    kinds = random.integers(0, 2, 20_000)
    words = 10 + 200 * kinds + random.integers(0, 200, len(kinds))
    table = cluster_words(np.column_stack([1 + kinds, words, 3 + kinds, np.full(len(kinds), 5)]).ravel())
    one, other = ({flags_of(table, key) % WIDE_CLUSTERS for key in range(at, at + 200)} for at in (10, 210))
    assert one.isdisjoint(other | {0})
    assert flags_of(table, 9999) == 0


@pytest.mark.parametrize("profile", ["modern", "classical"])
@pytest.mark.parametrize("words", ["ཁོ|ས་|མི་|ཤེས", "ང་|ལ་|མི་|འདུག", "མ་|བྱས་|སོ|།", "བུ་མོ|ར་|བྱིན"])
def test_both_profiles_cut_cases_and_negations(words, profile):
    assert tsheg.words(words.replace("|", ""), profile=profile) == words.split("|")


@pytest.mark.parametrize("noun", ["དགེ་རྒན་", "བོད་མི་", "ཞིང་པ་", "མགོ་ཁྲིད་"])
def test_the_plural_is_cut_from_a_noun_and_a_village_stays_whole(noun):
    words = [noun, "ཚོ", "ས་", "གྲོང་ཚོ", "འི་", "ལམ་", "བཟོས", "།"]
    assert tsheg.words("".join(words)) == words


def test_places_are_names_and_their_kinds_are_not():
    tokens = tsheg.annotate("ཨ་རི་དང་རྒྱ་ནག་གི་མི་ཚོས་ལྷ་ས་དང་ཞིང་ཆེན་གཞན་ལ་ཁང་པ་ཡག་པོ་བརྒྱབ་སོང་།").tokens
    tags = {token.text.rstrip("་"): token.upos for token in tokens}
    assert [tags[word] for word in ("ཨ་རི", "རྒྱ་ནག", "ལྷ་ས", "ཞིང་ཆེན", "ཡག་པོ")] == ["PROPN"] * 3 + ["NOUN", "ADJ"]
