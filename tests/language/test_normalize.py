import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsheg
from samples import rough_text
from tsheg.text.characters import SPACE, class_of
from tsheg.text.codepoints import from_arrow, to_arrow
from tsheg.text.lexicon import keys_of

marks = st.text("ཀག\u0f43\u0f39\u0f71\u0f72\u0f73\u0f74\u0f7a\u0f7b\u0f7c\u0f7e\u0f80\u0f81\u0f83\u0f84\u0f93\u0fb1")


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("ཀ\u0f72\u0fb1", "ཀ\u0fb1\u0f72"),  # a vowel before a subjoined letter
        ("ཨ\u0f7e\u0f7c", "ཨ\u0f7c\u0f7e"),  # an anusvara before a vowel
        ("མ\u0f72\u0f72", "མ\u0f72"),
        ("བ\u0f7a\u0f7a", "བ\u0f7b"),
        ("ཀ\u0f7c\u0f7c", "ཀ\u0f7d"),
        ("\u0f43\u0f73", "ག\u0fb7\u0f71\u0f72"),
        ("ཧ\u0f74\u0f71\u0f83", "ཧ\u0f71\u0f74\u0f83"),
        ("ང\u0f0c།", "ང་།"),
        ("e\u0301", "é"),
        ("ཁ\u0fb1\u0fb1", "ཁ\u0fb1\u0fb1"),  # Sanskrit doubles subjoined letters
        ("མི་ མེ\nམོ ཚོཊ", "མི་ མེ\nམོ ཚོཊ"),
    ],
)
def test_spelling(typed, right):
    assert tsheg.normalize(typed) == right


@settings(max_examples=400)
@given(rough_text | marks)
def test_normalising_twice_changes_nothing(text):
    once = tsheg.normalize(text)
    assert tsheg.normalize(once) == once
    assert unicodedata.is_normalized("NFC", once)
    assert len(once.split()) == len(text.split())


@settings(max_examples=400)
@given(marks)
def test_a_syllable_has_the_key_of_its_normal_form(text):
    typed, normal = keys_of(["ས" + text, tsheg.normalize("ས" + text)])
    assert typed == normal


def test_keys_see_through_shorthand_and_honorifics_but_not_vowels():
    assert len(set(keys_of(["ཚོཊ", "ཚོགས", "ཚོགས་", "ཚོ\u200bགས"]))) == 1
    assert len(set(keys_of(["༧གོང་ས", "༸གོང་ས", "གོང༌ས"]))) == 1
    assert len(set(keys_of(["མི", "མེ", "མོ", "མ"]))) == 4


@given(st.lists(st.text(st.characters(codec="utf-8"))))
def test_code_points_round_trip_through_a_sliced_array(strings):
    texts = from_arrow(pa.array(["before", *strings], pa.string())[1:])
    assert texts.codes.tolist() == [ord(character) for character in "".join(strings)]
    assert to_arrow(texts).to_pylist() == strings


def test_white_space_is_what_python_calls_white_space():
    assert [code for code in range(0x10000) if (class_of(code) >= SPACE) != chr(code).isspace()] == []
