"""Expected values are model-labelled, except the spans of the paper's own examples."""

import numpy as np
import pyarrow as pa
import pycrfsuite
import pytest

import tsheg
from samples import NEWS
from tsheg.layers.pos.tagger import pos_from
from tsheg.layers.predicates import features as predicates
from tsheg.layers.predicates.model import predicate_items
from tsheg.learners.chain import chain_from, quantized, untrained
from tsheg.learners.viterbi import decode
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.atoms import atoms_of
from tsheg_app.experiments import predicate_crf
from tsheg_app.experiments.predicate_crf import HEADWORD, PLACE, WORD, describe_headwords
from tsheg_app.experiments.predicates import interval, resampled_f


def last_predicate(text, **options):
    predicate = tsheg.annotate(text, **options).sentences[-1].predicates[-1]
    parts = " ".join(f"{part.role}:{text[part.start : part.end]}" for part in predicate.parts)
    return predicate, text[predicate.start : predicate.end], parts


# The sentence, the paper's span, and our kind and parts.
PAPER = [
    ("ངས་འབྲོག་པའི་ནང་ལ་འོ་ཇ་འཐུང་མྱོང་ཡོད།", "འཐུང་མྱོང་ཡོད", "verbal", "verb:འཐུང auxiliary:མྱོང aspect:ཡོད"),
    ("ཁྱོད་ཀྱིས་སྒོར་སིལ་མ་ཕྱིར་བཟློག་མི་དགོས།", "ཕྱིར་བཟློག་མི་དགོས", "verbal", "adverb:ཕྱིར verb:བཟློག negation:མི auxiliary:དགོས"),
    ("བྱང་སྣེའི་གནམ་གཤིས་ཧ་ཅང་གྲང་།", "གྲང", "adjectival", "adverb:ཧ་ཅང adjective:གྲང"),
    ("འདི་བཀྲ་ཤིས་ལགས་ཀྱི་གཟིམ་ཁང་རེད་པས།", "རེད་པས", "linking", "verb:རེད mood:པས"),
    ("ཁོ་ལ་བ་གླང་སྟོང་གཉིས་ཡོད།", "ཡོད", "existential", "verb:ཡོད"),
    ("སྤུས་ཚད་ཧ་ཅང་ཡག་པོ་འདུག", "འདུག", "existential", "verb:འདུག"),
]
OUTSIDE_OUR_SPANS = pytest.mark.xfail(strict=True, reason="our gold's spans take in no adverb and no པས; parts do")


@pytest.mark.parametrize(
    ("text", "span"),
    [pytest.param(*row[:2], marks=[OUTSIDE_OUR_SPANS] * (number in (2, 4))) for number, row in enumerate(PAPER, 1)],
)
def test_the_spans_of_the_papers_six_examples(text, span):
    assert last_predicate(text)[1] == span


@pytest.mark.parametrize(("text", "span", "kind", "parts"), PAPER)
def test_the_parts_of_the_papers_examples_cover_its_spans(text, span, kind, parts):
    predicate, _, found_parts = last_predicate(text)
    assert (predicate.kind, found_parts, predicate.by_rule) == (kind, parts, kind == "adjectival")
    assert span in text[predicate.parts[0].start : predicate.parts[-1].end]


@pytest.mark.parametrize(
    ("text", "headword", "negated", "parts"),
    [
        ("ང་འགྲོ་གི་ཡིན།", "འགྲོ", False, "verb:འགྲོ aspect:གི་ཡིན"),
        ("ཁོ་དགེ་རྒན་མ་རེད།", "རེད", True, "negation:མ verb:རེད"),
        ("ཁོས་ཡི་གེ་བྲིས་མེད།", "འབྲི", True, "verb:བྲིས aspect:མེད"),
        ("ཁྱོད་ཀྱིས་ཤེས་སམ།", "ཤེས", False, "verb:ཤེས mood:སམ"),
    ],
)
def test_structure(text, headword, negated, parts):
    predicate, _, found_parts = last_predicate(text)
    assert (predicate.headword, predicate.negated, found_parts, predicate.by_rule) == (headword, negated, parts, False)


@pytest.mark.parametrize(
    ("text", "kind", "parts"),
    [
        ("རྒྱལ་པོས་དེ་སྐད་ཅེས་སྨྲས་སོ།", "verbal", "verb:སྨྲས mood:སོ"),
        ("སངས་རྒྱས་ཐོབ་པར་མི་འགྱུར་རོ།", "verbal", "verb:ཐོབ aspect:པར negation:མི auxiliary:འགྱུར mood:རོ"),
        ("བདག་ནི་ནགས་སུ་འགྲོའོ།", "verbal", "verb:འགྲོ mood:འོ"),
        ("འདི་ནི་ཆོས་མ་ཡིན་ནོ།", "linking", "negation:མ verb:ཡིན mood:ནོ"),
        ("མེ་ཏོག་དེ་ཤིན་ཏུ་དཀར་པོའོ།", "adjectival", "adverb:ཤིན་ཏུ adjective:དཀར་པོ mood:འོ"),
    ],
)
def test_only_adjectival_classical_predicates_are_derived_by_rule(text, kind, parts):
    predicate, _, found_parts = last_predicate(text, profile="classical")
    assert (predicate.kind, found_parts, predicate.by_rule) == (kind, parts, kind == "adjectival")


@pytest.mark.parametrize("profile", ["modern", "classical"])
@pytest.mark.parametrize("text", ["ཁང་པ་ཆེན་པོ།", "ཆོས་བྱེད་པ་དང་།"])
def test_a_noun_phrase_has_no_predicate(text, profile):
    assert tsheg.annotate(text, profile=profile).sentences[0].predicates == []


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("སེམས་དཔའི་ལས།", "སེམས་དཔའ འི ལས །"),
        ("ནམ་མཁའི་སྐར་མ་བལྟས།", "ནམ་མཁའ འི སྐར་མ ལྟ །"),
        ("ཁོས་ལས་ཀ་མ་བྱས་པའི་རྒྱུ་མཚན།", "ཁོ ས ལས་ཀ མ བྱེད འི རྒྱུ་མཚན །"),
        ("༧སྐྱབས་མགོན་་་ ས\u0f7c\u0fb3བ༌\nགྲྭ 12", "སྐྱབས་མགོན སློབ་གྲྭ 12"),
    ],
)
def test_lemmas(text, lemmas):
    assert " ".join(token.lemma for token in tsheg.annotate(text).tokens) == lemmas


@pytest.mark.parametrize("adjective", ["གསར་པ", "ཆེན་པོ"])
def test_modern_tags(adjective):
    tokens = tsheg.annotate(f"ང་ཚོས་དེབ་{adjective}་ཀློག་བཞིན་ཡོད།").tokens
    assert [token.upos for token in tokens] == ["PRON", "ADP", "NOUN", "ADJ", "VERB", "PART", "VERB", "PUNCT"]
    assert tokens[-2].xpos == "v.aux"


@pytest.mark.parametrize(
    ("text", "word", "upos"),
    [
        ("ཁོང་ནི་ང་ཚོའི་སློབ་གྲྭའི་དགེ་རྒན་རེད།", "ང་ཚོ", "PRON"),
        ("དཔེར་ན་གཡག་དང་ལུག་ཡོད།", "དཔེར་ན་", "ADV"),
        ("འོན་ཀྱང་ཆར་པ་བབས་མ་སོང་།", "འོན་ཀྱང་", "ADV"),
        ("ཁོ་ད་ལྟ་ཁྱིམ་ལ་འདུག", "ད་ལྟ་", "ADV"),
    ],
)
def test_function_words_that_the_classical_gold_cuts_apart_are_no_names(text, word, upos):
    assert {token.text: token.upos for token in tsheg.annotate(text, profile="modern").tokens}[word] == upos


def test_the_kernel_agrees_with_the_trainer_on_the_shipped_features(tmp_path):
    models = tsheg.Annotator().models
    tagger, tokens = pos_from(models.arrays("pos-modern")), tokens_in(models.segment(pa.array(NEWS), "modern"))
    words = tagger.describe(tokens)
    items = predicate_items(tagger, tokens, atoms_of(tokens.sentences), words, tagger.tag(words))
    blank, path = untrained(predicates.TEMPLATES, 16, predicates.ALLOWED, predicates.FOLLOWS), tmp_path / "model"
    half = items._replace(starts=items.starts[::2], ends=items.ends[::2])
    predicate_crf.fit(
        blank, half, decode(chain_from(models.arrays("predicates")), items), path, l1=0.1, l2=0.5, iterations=50
    )
    trainer = pycrfsuite.Tagger()
    trainer.open(str(path))
    theirs = [
        int(label)
        for each in range(len(items.starts))
        for label in trainer.tag(predicate_crf.attributes(blank, items, each))
    ]
    assert decode(quantized(predicate_crf.with_weights(blank, path), 1 / 512), items).tolist() == theirs
    assert set(theirs) == {0, 1, 2}


def test_a_predicted_headword_is_the_first_verb_of_its_group():
    columns = np.zeros((7, 6), np.uint32)
    columns[:, WORD] = np.arange(10, 17)
    describe_headwords(columns, np.array([0, 0, 1, 0, 1, 0, 0], bool), np.ones(7, bool))
    assert columns[:, HEADWORD].tolist() == [0, 12, 12, 12, 12, 12, 12]
    assert columns[:, PLACE].tolist() == [0, 1, 2, 3, 4, 5, 6]


def test_the_bootstrap_interval_of_a_share_is_near_the_binomial_one():
    counts = np.array([[1, 1, 1]] * 320 + [[1, 1, 0]] * 80)
    assert interval(resampled_f(counts)) == pytest.approx([80 - 3.92, 80 + 3.92], abs=0.4)


def test_the_quotative_is_a_kind_of_its_own():
    (sentence,) = tsheg.annotate("ང་ནི་འགྲོའོ་ཞེས་སྨྲས་སོ། །", profile="classical").sentences
    assert [each.kind for each in sentence.predicates] == ["verbal", "quotative", "verbal"]
