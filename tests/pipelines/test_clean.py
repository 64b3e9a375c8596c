import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings

import tsheg
from samples import rough_text
from tsheg.text.codepoints import from_strings
from tsheg.text.normalize import normalize_codes
from tsheg_pipelines.clean.batch import hinted
from tsheg_pipelines.clean.contacts import CONTACT_HINT
from tsheg_pipelines.clean.markers import PAGE_NUMBER_HINT
from tsheg_pipelines.clean.whitespace import tidy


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


@pytest.mark.parametrize("hint", [CONTACT_HINT, PAGE_NUMBER_HINT, r"\n1ཀ[^\n]*་\n"])
def test_passing_over_plain_tibetan_hides_no_hint(hint):
    plain = "བོད་ཀྱི་སྐད། " * 9
    parts = ["1ཀ་ཁ་2ག3 4-5་ང6ཅ7", f"ཀ{' ' * 40}༼༡༢༽{' ' * 40}ཁ", f"\n1ཀ{plain}་\n", "a@b", "123", plain]
    texts = pa.array([None, *(plain[shift:] + part + plain for part in parts for shift in range(9))])
    found = hinted(texts, hint)
    assert found.tolist() == pc.match_substring_regex(texts, hint).fill_null(False).to_pylist()
    assert 0 < found.sum() < len(texts) - 1
