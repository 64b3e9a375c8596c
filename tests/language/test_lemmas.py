import numpy as np
import pytest

import tsheg
from tsheg.bundle import Bundle
from tsheg.gold.documents import GoldDocument, LabelledWord
from tsheg.gold.sets import Gold
from tsheg.layers.lemmas.model import lemmatizer_from
from tsheg.layers.lemmas.training import train_verbs
from tsheg.text.codepoints import from_strings


def as_verbs(arrays, *marked, profile="modern"):
    """The lemma of what follows each text's `|`, taken for a verb."""
    texts = from_strings([text.replace("|", "") for text in marked])
    starts = texts.bounds[:-1] + [max(text.find("|"), 0) for text in marked]
    return (
        lemmatizer_from(arrays, profile).lemmas(texts, starts, texts.bounds[1:], np.ones(len(marked), bool)).to_pylist()
    )


def test_the_shipped_lemmas_invent_no_word_even_for_a_wrong_tag():
    words = "ཧིན་སྒོར སྒོར བོན ཆོས བཀྲ་ཤིས་བྱས".split()
    assert as_verbs(Bundle().arrays("verbs"), *words) == words
    assert as_verbs(Bundle().arrays("verbs"), "མ་བྱས་པ་", "བཏང་ཚུལ", "ཡིན་ལུགས") == ["བྱེད", "གཏོང", "ཡིན"]


@pytest.mark.parametrize(("text", "lemma"), [("ཡི་གེ་འདི་ལ་གོང་ཚིཊ།", "ཚིགས"), ("ཁོ་གཤེགསོ།", "གཤེགས"), ("ཁོས་བྱསོ།", "བྱེད")])
def test_a_lemma_is_in_the_usual_spelling(text, lemma):
    assert any(token.lemma.endswith(lemma) for token in tsheg.annotate(text, profile="classical").tokens)


def labelled(text, lemma):
    return GoldDocument("", text.replace("|", ""), tagged=[LabelledWord(text.index("|"), len(text) - 1, "VERB", lemma)])


def test_context_and_profile_settle_a_shared_form_and_text_must_bear_the_table_out():
    table = [[[form] for form in row.split()] for row in ("འགོད བཀོད དགོད ཁོད", "འཁོད བཀོད འཁོད ཁོད", "འབོན བོན བོན འབོན")]
    modern = [labelled("ཡི་གེ་|བཀོད", "འགོད"), labelled("ཁྲི་ལ་|བཀོད", "འཁོད"), labelled("ཁོ་|སོང", "སོང")] * 20
    classical = [labelled("ཁོ་|སོང", "འགྲོ")] * 30 + [labelled("ཁོ་|བཀོད", "ཟ")]
    raw = [GoldDocument("", "བོན་" * 9)]
    arrays = train_verbs(Gold(raw, predicates=modern, classical_predicates=classical, verbs=table))
    assert as_verbs(arrays, "ཡི་གེ་|མ་བཀོད་པ", "ཁྲི་ལ་|བཀོད", "ཁོ་|སོང", "བོན", "དགོད") == "འགོད འཁོད སོང བོན འགོད".split()
    assert as_verbs(arrays, "ཁོ་|སོང", profile="classical") == ["འགྲོ"]
    assert as_verbs(arrays, "ཁོ་|བཀོད", profile="classical") != ["ཟ"]
