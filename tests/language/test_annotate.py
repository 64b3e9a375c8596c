import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsheg
from samples import NEWS, TALE, rough_text, squeezed


@pytest.mark.parametrize("profile", ["modern", "classical"])
@pytest.mark.parametrize(
    "marked",
    [
        "བུ་མོ|འི་|མིང་|།",
        "བླ་མ|ས་|སློབ་མ|ར་|གསུངས|།",
        "བླ་མ|འི|འོ|།",
        "ནམ་མཁ|འི་|སྐར་མ|།",
        "ལས་|དང་|གསེར|།",
        "ལོ་|1959|ནས་|CNN|ལ|།",
        "༧སྐྱབས་མགོན་|ལ|།",
        "ཟླ་|༧|ཚེས་|༡༢.༥|།",
        "https://example.org/a?b=1|།|中文|。",
    ],
)
def test_words(marked, profile):
    assert tsheg.words(marked.replace("|", ""), profile=profile) == marked.split("|")


def test_mistyped_text_is_segmented_like_its_normal_form_and_returned_unchanged():
    typed = "ང༌ཚོའི༌ས\u0f7c\u0fb3བ༌གྲྭ༌ཡ\u0f72\u0f72ན།"
    assert "".join(tsheg.words(typed)) == typed
    assert [tsheg.normalize(word) for word in tsheg.words(typed)] == tsheg.words(tsheg.normalize(typed))


def test_a_tag_depends_on_context():
    def tag_of_mi(text):
        return next(token.xpos for token in tsheg.annotate(text, profile="classical").tokens if token.text == "མི་")

    assert tag_of_mi("མི་ཞིག་འོངས་སོ།") == "n.count"
    assert tag_of_mi("བདག་གིས་མི་ཤེས་སོ།") == "neg"


def test_what_is_not_tibetan_is_tagged_by_kind():
    assert [token.upos for token in tsheg.annotate("12 abc ༡༢ །").tokens] == ["NUM", "X", "NUM", "PUNCT"]


def test_profiles_are_chosen_per_document():
    documents = tsheg.annotate_many([NEWS[0], TALE, "དེ་སྐད་ཅེས་སྨྲས་སོ། །"])
    assert [document.profile for document in documents] == ["modern", "classical", "classical"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (NEWS[1], "bod"),
        ("ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ།", "bod"),
        ("ཨ་ལོ་ཚུ་ སློབ་གྲྭ་ལུ་ འགྱོ་དོ་ཡོདཔ་ཨིན།", "dzo"),
        ("The word for Tibet is བོད།", "und"),
        ("", "und"),
    ],
)
def test_language(text, language):
    assert tsheg.annotate(text).language == language


@settings(max_examples=500)
@given(rough_text)
def test_no_character_is_lost(text):
    document = tsheg.annotate(text)
    edge = 0
    for sentence in document.sentences:
        assert (sentence.start, sentence.end) == (sentence.tokens[0].start, sentence.tokens[-1].end)
        assert sentence.text == text[sentence.start : sentence.end]
        for token in sentence.tokens:
            assert edge <= token.start < token.end
            assert token.text == text[token.start : token.end] == token.text.strip()
            edge = token.end
        for predicate in sentence.predicates:
            assert sentence.start <= predicate.start < sentence.tokens[predicate.head].end
            assert sentence.tokens[predicate.head].start < predicate.end <= sentence.end
            edges = [sentence.start, *(at for part in predicate.parts for at in (part.start, part.end)), sentence.end]
            assert edges == sorted(edges)
        assert all(token.lemma and token.lemma == squeezed(token.lemma) for token in sentence.tokens)
    assert squeezed("".join(token.text for token in document.tokens)) == squeezed(text)
    assert squeezed("".join(tsheg.shad_units(text))) == squeezed(text)


@given(st.lists(rough_text | st.sampled_from([*NEWS, TALE]), max_size=5))
def test_a_result_does_not_depend_on_its_batch(texts):
    assert list(tsheg.annotate_many(texts)) == [tsheg.annotate(text) for text in texts]


@pytest.mark.parametrize("piece", ["བོད་", "ཀ", "\u0f72\u0f71", "《", "a-", "། "])
def test_a_long_run_with_no_break_is_kept_whole(piece):
    assert squeezed("".join(token.text for token in tsheg.annotate(piece * 30_000).tokens)) == squeezed(piece * 30_000)


def test_mistakes_in_calling():
    with pytest.raises(tsheg.TshegError, match="Choose from: auto, modern, classical"):
        tsheg.annotate("ང", profile="old")
    with pytest.raises(TypeError, match="call annotate"):
        tsheg.annotate_many("ང")


def test_annotating_loads_no_engine():
    code = "import sys, tsheg_app.annotate, tsheg; tsheg.annotate('ང')\n"
    code += "print({'ray', 'apache_beam', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
