"""The large model's parts, on a network small enough to make here."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gold_files import LIM_TEXT, write_gold
from samples import NEWS
from tsheg.bundle import Bundle
from tsheg.gold.common_words import CommonWord
from tsheg.gold.documents import GoldDocument, LabelledSpan
from tsheg.gold.sets import read_gold
from tsheg.large.examples import examples_of, with_names_swapped
from tsheg.large.fine_tuning import FineTuner, FineTuning
from tsheg.large.model import LargeModel
from tsheg.large.network import Network, Shape, network_arrays, network_from
from tsheg.large.pieces import REACH, WINDOW, dictionary_hashes, learn_tokenizer, pieces_in, windows_of
from tsheg.large.pretraining import Pretrainer, Pretraining, fit_to_learn, stream_of
from tsheg.large.scores import best_spans
from tsheg.layers.pos.training import TagChoices
from tsheg.layers.refiner.device import CPU
from tsheg.layers.refiner.fitting import Fit, Team
from tsheg.loaded import Models
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings

NAMED = "བཀྲ་ཤིས་ལགས་ལྷ་སར་ཕྱིན།"
PASSAGE = GoldDocument(
    "", NAMED, profile="modern", spans={"entities": [LabelledSpan(0, 7, "PERSON"), LabelledSpan(12, 16, "PLACE")]}
)


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    folder = write_gold(tmp_path_factory.mktemp("gold"))
    gold = read_gold([folder / "nanhai"], [folder / "soas"], [folder / "lim"])
    gold.classical[0].xpos[0] = "n.prop"
    gold.names = [PASSAGE]
    return gold


@pytest.fixture(scope="module")
def tokenizer():
    return learn_tokenizer([*NEWS, LIM_TEXT, NAMED, "༧གོང་ས་ a 1"], 2000)


@pytest.fixture(scope="module")
def arrays(gold, tokenizer):
    torch.manual_seed(0)
    shape, dictionary = Shape(tokenizer.get_vocab_size(), 64, 2, 64), dictionary_hashes(tokenizer, ["ལྷ་ས"])
    network = Network(shape, tokenizer, dictionary, TagChoices(gold).tags)
    torch.nn.init.normal_(network.encoder.matches.weight)
    return network_arrays(network)


def scores_of(model, texts):
    texts = from_strings(texts)
    return model.scores(texts.codes, atoms_of(texts))


def test_breaks_become_pieces_and_each_atom_has_an_anchor(tokenizer):
    ids, bounds, anchors = pieces_in(tokenizer, from_strings(["འདུག ༧གོང་ས།\n\nང་ 2024", "", "་"]))
    assert [tokenizer.id_to_token(each) for each in ids] == "འདུག ། 0 གོང ས ། ¶ ང 0 [UNK]".split()
    assert (bounds.tolist(), anchors.tolist()) == ([0, 9, 9, 10], [0, 3, 4, 5, 7, 8, 9])


@given(st.lists(st.integers(0, 3 * WINDOW), max_size=4))
def test_each_piece_is_labelled_once_by_a_window_that_shows_its_verb(lengths):
    bounds, labelled = np.cumsum([0, *lengths]), []
    windows = windows_of(bounds)
    for start, end, (first, limit) in zip(*windows[:2], pairwise([*windows.first, bounds[-1]]), strict=True):
        text = np.searchsorted(bounds, first, "right")
        assert bounds[text - 1] <= start <= first < limit <= end <= min(bounds[text], start + WINDOW)
        assert end >= min(limit + REACH, bounds[text])
        labelled += range(first, limit)
    assert labelled == list(range(bounds[-1]))


@given(st.integers(0, 1000))
def test_the_best_spans_are_those_of_the_best_well_formed_path(seed):
    draw = np.random.default_rng(seed)
    scores, edges, bounds = draw.normal(size=(4, 5)), -draw.exponential(size=4), np.array([0, 3, 4])
    edges[0] = 0

    def worth(path):
        total = scores[range(4), path].sum()
        for atom, (before, label) in enumerate(pairwise([0, *path])):
            if label in (2, 4) and (atom in bounds or before not in (label - 1, label)):
                return -np.inf
            total += edges[atom] * (label % 2 == 1 or (label == 0 and before > 0))
        return total

    path = [0] * 4
    for first, last, kind in zip(*best_spans(scores, bounds, edges), strict=True):
        path[first : last + 1] = [1 + 2 * kind] + [2 + 2 * kind] * (last - first)
    assert tuple(path) == max(product(range(5), repeat=4), key=worth)


def test_texts_that_share_a_window_do_not_see_each_other(arrays, tokenizer):
    network, ids = network_from(arrays).eval(), torch.tensor([tokenizer.encode("ཁོ་ལྷ་ས་ལ་ཕྱིན").ids])
    apart = network(ids, torch.tensor([[0, 0, 1, 1, 1]]))
    alone, together = network(ids[:, 2:], torch.zeros(1, 3)), network(ids, torch.zeros(1, 5))
    for head, logits in alone.items():
        assert torch.allclose(apart[head][:, 2:], logits, atol=1e-4)
        assert not torch.allclose(together[head][:, 2:], logits, atol=1e-2)


def test_full_batches_score_as_single_windows_do(arrays):
    texts = [" ".join(NEWS * 2), NAMED, "", LIM_TEXT]
    batched = scores_of(LargeModel(arrays, batch=64 * WINDOW), texts)
    single = np.concatenate([scores_of(LargeModel(arrays), [text]) for text in texts])
    assert len(single) > 2 * WINDOW
    for field in ("cuts", "entities", "tags", "links"):
        assert np.allclose(batched[field], single[field], atol=0.1)


def test_held_out_text_and_repeats_are_not_pretrained_on():
    page, held_out = np.arange(100), np.arange(200, 212)
    stream = np.concatenate([page, held_out, page[:50], held_out[:11]])
    assert fit_to_learn(stream, held_out, "modern").tolist() == [*page, *held_out[:11]]
    assert len(fit_to_learn(stream, held_out, "classical")) == len(stream) - 12


def test_pretraining_learns_and_resumes_as_the_same_run(arrays, tokenizer, tmp_path):
    def fit():
        streams = {"modern": stream_of(tokenizer, [NAMED])}
        return Fit(Pretrainer(arrays, streams, Pretraining(epochs=2, steps=6, windows=1, rate=0.01), CPU), Team())

    whole, resumed = fit(), fit()
    for record in whole.run():
        if record["epoch"] == 1:
            whole.save(tmp_path)
    resumed.load(tmp_path)
    list(resumed.run())
    assert whole.history[1]["loss"] < whole.history[0]["loss"] - 1
    assert all(np.array_equal(values, resumed.best["network"][name]) for name, values in whole.best["network"].items())


def test_swapped_names_keep_their_types_and_a_name_with_an_affix_stays():
    other = GoldDocument("", "སྒྲོལ་མ་རེད།", profile="modern", spans={"entities": [LabelledSpan(0, 7, "PERSON")]})
    found = set()
    for seed in range(8):
        copy, _ = with_names_swapped([PASSAGE, other], [], seed)
        found |= {(copy.text[name.start : name.end], name.label) for name in copy.spans["entities"]}
        assert copy.text.endswith("་ལགས་ལྷ་སར་ཕྱིན།")
    assert found == {("བཀྲ་ཤིས", "PERSON"), ("སྒྲོལ་མ", "PERSON"), ("ལྷ་ས", "PLACE")}


def test_a_name_is_a_proper_noun_its_title_is_not_and_common_words_mend_the_gold(gold, tokenizer):
    gold.common_words = {"classical": [CommonWord("གསུངས", ["NOUN"], [], "", [])]}
    sets, tags = examples_of(gold, tokenizer, Models.of(Bundle())), np.array(TagChoices(gold).tags)
    gold.common_words = {}

    def allowed(name, piece):
        return set(tags[sets[name].tag_choices[sets[name].tags[piece]]])

    assert allowed("modern_names", 0) == {"n.prop"}
    assert allowed("modern_names", 2) == set(tags) - {"n.prop"}
    assert allowed("classical", pieces_in(tokenizer, from_strings([gold.classical[0].text])).anchors[3]) == {"n.count"}


def test_fine_tuning_learns_names_and_links_and_leaves_frozen_layers(gold, arrays, tokenizer):
    sets = examples_of(gold, tokenizer, Models.of(Bundle()))
    settings = FineTuning(1, 40, 2, 3e-3, 0.01, frozen_layers=1, hidden_share=0, short_share=0, start_share=0.25)
    fit = Fit(FineTuner(arrays, {name: sets[name] for name in ("modern_names", "predicates")}, settings, CPU), Team())
    list(fit.run())
    tuned = fit.best["network"]
    assert scores_of(LargeModel(tuned), [NAMED])["entities"].argmax(axis=1).tolist() == [1, 2, 0, 3, 4, 0, 0]
    subject = scores_of(LargeModel(tuned), [LIM_TEXT])[0]
    assert subject["links"][0] > subject["no_link"]
    assert (subject["link_roles"][0], subject["link_distances"][0]) == (0, 1)
    changed = [
        not np.array_equal(*(each[f"encoder.blocks.{n}.feed_in.weight"] for each in (arrays, tuned))) for n in (0, 1)
    ]
    assert changed == [False, True]
    bias = fit.trainer.network.links.none.bias.item()
    assert tuned["links.none.bias"] == pytest.approx(0.25 * arrays["links.none.bias"] + 0.75 * bias)
