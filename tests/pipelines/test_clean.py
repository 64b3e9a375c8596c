import pytest
from hypothesis import given, settings

import tsheg
from samples import rough_text
from tsheg.text.codepoints import from_strings
from tsheg.text.normalize import normalize_codes
from tsheg_pipelines.clean.tidy import tidy


def tidied(text):
    return normalize_codes(tidy(from_strings([text])))[0].as_py()


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("\n ཀ།\xa0\u3000ཁ། \r\r\n  ག\r\n\r\n\r\nང \t", "ཀ། ཁ།\nག\n\nང"),
        ("ཀ\r\rཁ", "ཀ\n\nཁ"),
        ("\ufeffཀ\u200b་ཁ\xad།”\x80\x9d", "ཀ་ཁ།”"),
        ("ཀ་་་་\nཁ་་་ག", "ཀ་\nཁ་་་ག"),
        ("ཀ\u200d\u0f72\u0fb1 👩\u200d🏫 \ue004", "ཀ\u0fb1\u0f72 👩\u200d🏫 \ue004"),
    ],
)
def test_tidy(raw, clean):
    assert tidied(raw) == clean


@settings(max_examples=300)
@given(rough_text)
def test_tidying_keeps_every_letter_and_is_stable(text):
    def letters(text):
        return [character for character in text if character.isalnum()]

    once = tidied(text)
    assert tidied(once) == once
    assert len(letters(once)) == len(letters(tsheg.normalize(text)))
