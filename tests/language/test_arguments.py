"""Expected values are model-labelled."""

import zlib

import numpy as np
import pytest

import tsheg
from samples import NEWS, TALE
from tsheg.layers.arguments import ROLES
from tsheg.layers.arguments.features import (
    HEAD_ROWS,
    MOST_VERBS,
    PAIR_ROWS,
    REACH,
    ROWS,
    VERB_ROWS,
    candidates,
    head_rows,
    link,
    no_links,
    verb_rows,
    words_of,
)
from tsheg.layers.arguments.model import argument_model_from, find_links
from tsheg.layers.arguments.training import (
    Schedule,
    finished,
    right_links,
    train_arguments,
    untrained_arguments,
)
from tsheg.learners.chain import items_of


def links_of(text, **options):
    (sentence,) = tsheg.annotate(text, **options).sentences
    words = [token.text.rstrip("་") for token in sentence.tokens]
    return [(words[each.head], each.role, words[each.verb]) for each in sentence.arguments]


@pytest.mark.parametrize(
    ("text", "profile", "links"),
    [
        ("ཁོས་ཇ་བཏུངས།", "modern", [("ཁོ", "arg1", "བཏུངས"), ("ཇ", "arg2", "བཏུངས")]),
        ("ཁོ་ནི་དགེ་རྒན་རེད།", "modern", [("དགེ་རྒན", "complement", "རེད")]),  # the gold gives a copula no subject
        (
            "རྒྱལ་པོས་བློན་པོ་ལ་གསེར་བྱིན་ནོ།",
            "classical",
            [("རྒྱལ་པོ", "arg1", "བྱིན"), ("བློན་པོ", "oblique", "བྱིན"), ("གསེར", "arg2", "བྱིན")],
        ),
        ("ཆོས་བསྟན་པའི་ཚེ།", "classical", [("ཆོས", "arg2", "བསྟན་པ")]),
    ],
)
def test_who_did_what_to_whom(text, profile, links):
    assert links_of(text, profile=profile) == links


def test_a_head_has_one_verb_which_follows_it_in_its_sentence():
    sentences = [each for document in tsheg.annotate_many([*NEWS, TALE]) for each in document.sentences]
    assert sum(len(each.arguments) for each in sentences) > 20
    for sentence in sentences:
        assert len({each.head for each in sentence.arguments}) == len(sentence.arguments)
        for each in sentence.arguments:
            assert 0 <= each.head < each.verb < min(len(sentence.tokens), each.head + REACH + 1)
            assert sentence.tokens[each.verb].xpos.startswith(("v.", "n.v."))


def clauses(seed, count):
    """Noun, noun, verb. The verb's own word says whether the first noun is its argument."""
    tags, columns = np.tile([0, 0, 1], count), np.zeros((3 * count, 11), np.uint32)
    columns[2::3, 0] = transitive = np.random.default_rng(seed).integers(0, 2, count)
    bounds = np.arange(0, 3 * count + 1, 3)
    words = words_of(items_of(columns, tags, bounds[:-1], bounds[1:]), tags, ["n.count", "v.past"])
    links = [(at + 2, at + 1, ROLES.index("arg2")) for at in bounds[:-1]]
    links += [(at + 2, at, ROLES.index("arg1")) for at in bounds[:-1][transitive == 1]]
    return words, np.array(sorted(links)).T


def test_the_model_learns_a_rule():
    words, links = clauses(0, 300)
    model = finished(train_arguments(untrained_arguments(), words, right_links(words, *links), Schedule(epochs=4)))
    words, links = clauses(1, 50)
    assert np.array_equal(find_links(model, words), links)


def random_words(count=3000):
    random, names = (
        np.random.default_rng(0),
        "n.count v.past n.v.past adj case.agn case.gen case.all v.aux punc".split(),
    )
    columns, tags = random.integers(0, 1 << 32, (count, 11), np.uint32), random.integers(0, len(names), count)
    columns[:, 3:] %= 1000  # only the keys are large
    bounds = np.arange(0, count + 1, 30)
    return words_of(items_of(columns, tags, bounds[:-1], bounds[1:]), tags, names)


def test_a_model_that_the_last_release_stored_finds_the_links_that_it_found_there():
    random = np.random.default_rng(1)
    table, output = random.integers(-9, 10, (ROWS, 64), np.int8), random.integers(-3, 4, (64, 8)).astype(np.float32)
    links = find_links(argument_model_from({"table": table, "output": output, "bias": output[0]}), random_words())
    assert (len(links[0]), zlib.crc32(np.array(links, np.int32).tobytes())) == (1464, 3307204323)


def test_every_feature_tells_its_values_apart():
    """A compiler once made constants of a third of them."""
    words, found = random_words(), []
    links, verbs, pairs = no_links(words), np.zeros(MOST_VERBS, np.int64), np.zeros((MOST_VERBS, PAIR_ROWS), np.int64)
    for word in range(899, -1, -1):
        first, rows = word // 30 * 30, np.zeros(VERB_ROWS + HEAD_ROWS, np.int64)
        verb_rows(words, word, first, first + 30, rows)
        head_rows(words, word, first, first + 30, rows[VERB_ROWS:])
        if count := candidates(words, word, first + 30, links, verbs, pairs):
            found += [[*rows, *pair] for pair in pairs[:count]]
            link(links, word, verbs[word % count], word % 7 + 1)
    assert min(len(set(feature)) for feature in zip(*found, strict=True)) > 4
