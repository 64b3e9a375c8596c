import pytest
from hypothesis import given

from samples import rough_text
from tsheg import search_terms


def finds(query, text):
    return bool(terms := set(search_terms(query))) and terms <= set(search_terms(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("རྣམ་པར་ཤེས་པ", "དེ་རྣམ་པར་ཤེས་པའི་ཁམས་སོ།"),
        ("ཉེན་རྟོག་", "ཉེན་རྟོག་པས་\nབཟུང་།"),
        ("ཉེན་རྟོག་པ", "ཉེན་\nརྟོག་པས"),
        ("རྒྱལ་པོ", "རྒྱལ་པོའིའོ"),
        ("རྒྱལ་པོའི", "རྒྱལ་པོའིའོ"),
        ("འི", "ཁོའི་ཁྱིམ"),
        ("ནམ་མཁའ", "ནམ་མཁར་འཕུར"),
        ("མི་དགའ", "མྱི་དགའོ"),
        ("རི་དྭགས", "རི་དགས་མང"),
        ("དགས", "རི་དགས་མང"),
        ("ཆོས་སྐུ", "ཆོ༷ས་སྐུ༷"),
        ("\u0f43", "ག\u0fb7་ན"),
        ("ཡོད། དེ", "ཇ་ཡོད། །དེ་ནས"),
        ("tibet", "བོད་(Tibet)"),
        ("西藏", "在西藏的"),
        ("༢༠༡༤", "ལོ་༢༠༡༤ར"),
    ],
)
def test_a_query_finds_the_text_that_holds_it(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [("མི", "མེ་དང་མོ"), ("ཆོ", "ཆོས"), ("ཆོས", "ཆོ་ག"), ("དག", "དགའི"), ("རྒྱལ་པོ", "པོ་རྒྱལ"), ("ཇ་ཡོད", "ཇ། ཡོད")],
)
def test_and_no_other(query, text):
    assert not finds(query, text)


@given(rough_text)
def test_a_term_has_nothing_that_an_engine_would_cut_or_take_for_syntax(text):
    assert all(term and all(sign.isalnum() or "ༀ" <= sign <= "࿿" for sign in term) for term in search_terms(text))
