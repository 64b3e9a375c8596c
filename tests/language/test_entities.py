"""The shipped bundle's names, common words and short texts. Expected values are model-labelled."""

import pytest

import tsheg
from tsheg import Annotator


def names_in(text, annotator=tsheg, **options):
    sentences = annotator.annotate(text, **options).sentences
    return [(text[name.start : name.end], name.type) for sentence in sentences for name in sentence.entities]


def tagged(text, annotator=tsheg, **options):
    return {token.text.rstrip("་"): (token.upos, token.lemma) for token in annotator.annotate(text, **options).tokens}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("བསྟན་འཛིན་སྒྲོལ་མ་ལགས་ལྷ་སར་ཕེབས་སོང་།", [("བསྟན་འཛིན་སྒྲོལ་མ", "PERSON"), ("ལྷ་ས", "PLACE")]),
        ("ཇ་འཐུང་། རྒྱ་གར་གཞུང་གིས་ཨ་རིའི་སྲིད་འཛིན་ལ་ཡི་གེ་བཏང་འདུག", [("རྒྱ་གར་གཞུང", "ORG"), ("ཨ་རི", "PLACE")]),
        ("ཚེ་དང་ལྡན་པ་ཤཱ་རིའི་བུས་མཉན་ཡོད་དུ་ཆོས་བསྟན་ཏོ། །", [("ཤཱ་རིའི་བུ", "PERSON"), ("མཉན་ཡོད", "PLACE")]),
        ("བོད་པ་ཚོས་བོད་ཡིག་སློབ་ཀྱི་འདུག", []),
        ("། 12 །", []),
    ],
)
def test_a_name_ends_before_its_title_and_its_affix(text, names):
    assert names_in(text) == names


def test_a_names_words_are_proper_nouns_but_not_its_particles_or_titles():
    words = tagged("སྐུ་ཞབས་བློ་བཟང་ལགས་ཀྱིས་བོད་མིའི་སྒྲིག་འཛུགས་ལ་ཡི་གེ་ཕུལ།")
    assert [word for word, (upos, _) in words.items() if upos == "PROPN"] == ["བློ་བཟང", "བོད་མི", "སྒྲིག་འཛུགས"]


def test_without_the_layer_or_with_a_listed_class_a_word_keeps_its_tag():
    text = "རྒྱ་གར་གཞུང་གིས་ཡི་གེ་བཏང་འདུག"
    assert tagged(text)["གཞུང"][0] == "PROPN"
    assert tagged(text, skip="entities")["གཞུང"][0] == "NOUN"
    assert tagged(text, Annotator(words={"གཞུང": "NOUN"}))["གཞུང"][0] == "NOUN"


@pytest.mark.parametrize(
    ("text", "word", "classes"),
    [
        ("དེ་རིང་ཞོགས་པ་ཆར་པ་བབས་སོང་།", "ཞོགས་པ", "NOUN"),
        ("ཁོ་སླར་ཡང་སློབ་གྲྭར་ཕྱིན་སོང་།", "སླར་ཡང", "ADV"),
        ("དམ་པའི་ཆོས་བསྟན་ཏོ། །", "དམ་པ", "ADJ NOUN"),
        ("ཉོན་མོངས་པ་རྣམས་སྤངས་སོ། །", "ཉོན་མོངས་པ", "NOUN"),
    ],
)
def test_a_common_word_is_whole_and_is_its_own_lemma(text, word, classes):
    assert tagged(text)[word] in [(upos, word) for upos in classes.split()]


def test_a_mantra_is_foreign():
    words = tagged("ཏདྱ་ཐཱ། ཨོཾ་ཧ་ར་ཧ་ར་ས་མ་ཡ་སྭཱ་ཧཱ།", profile="classical")
    assert {upos for upos, _ in words.values()} == {"X", "PUNCT"}


def test_a_short_sentence_gets_the_profile_of_its_kind():
    documents = tsheg.annotate_many(["དེ་ཅིའི་ཕྱིར་ཞེ་ན།", "བཅོམ་ལྡན་འདས་ཀྱིས་བཀའ་སྩལ་པ།", "ཁོ་ཚོ་ཕྱིན་སོང་།", "ཇ"])
    assert [document.profile for document in documents] == ["classical", "classical", "modern", "modern"]
