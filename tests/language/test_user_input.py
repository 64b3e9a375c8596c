"""What users bring: word lists, their own tokens, and a wish for whole syllables."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsheg
from samples import NEWS, rough_text, squeezed
from tsheg.gold.wordlists import read_user_words

NAME = "ཆུ་ཚོད་ལྷ་མོ"
LISTED = tsheg.Annotator(words={NAME: "PROPN", "ཇ་དཔའ": None, "ཆུ": None, "ང་ང": None, "ཁོ་རྒྱལ་པོ": None})


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize(
    "marked",
    [f"{NAME}་|ཡིན|།", f"{NAME}|ས་|བྱས|།", f"{NAME}|འི|འོ|།", "ཇ་དཔ|འི་|མིང་|།", "ཆུ་ཚོད་|གསུམ|།", "ཆུ་ཚོད་\nལྷ་མོ|།"],
)
def test_listed_words_are_one_token(marked, refine):
    assert [token.text for token in LISTED.annotate(marked.replace("|", ""), refine=refine).tokens] == marked.split("|")


def test_a_listed_class_is_obeyed_and_nothing_else_changes():
    assert len(tsheg.words(NAME)) > 1
    assert [token.upos for token in LISTED.annotate(NAME).tokens] == ["PROPN"]
    assert LISTED.annotate(NEWS[1]) == tsheg.annotate(NEWS[1])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("ཀ་ཁ་\r\n\r\nག་ང།\r\n", "utf-16"),
        ("ཀ་ཁ\nག་ང", "utf-8-sig"),
        ('མིང་བྱང་ 2026\n\nno.;word;note\n1;"ཀ་ཁ";a\n;;\n2; ག་ ང ;ཆུ', "utf-8"),
        ("ཀ་ཁ, ག་ང", "utf-8"),
    ],
)
def test_a_list_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "words.csv").write_text(text, encoding)
    assert read_user_words(tmp_path / "words.csv") == {"ཀ་ཁ": None, "ག་ང": None}


@pytest.mark.parametrize(("text", "message"), [("ཀ་ཁ\nག། ང།", "line 2: .* cannot be one word"), ("???", "no Tibetan")])
def test_a_list_that_cannot_be_honoured_is_refused(tmp_path, text, message):
    (tmp_path / "words.txt").write_text(text, "utf-8")
    with pytest.raises(tsheg.TshegError, match=message):
        tsheg.Annotator(words=tmp_path / "words.txt")


def test_affixes_can_stay_on_their_hosts():
    (sentence,) = tsheg.annotate("བླ་མས་སེམས་དཔའི་ཆོས་གསུངས།", keep_affixes=True).sentences
    assert [(token.text, token.lemma) for token in sentence.tokens[:2]] == [("བླ་མས་", "བླ་མ"), ("སེམས་དཔའི་", "སེམས་དཔའ")]
    assert sentence.tokens[sentence.predicates[0].head].text == "གསུངས"


@pytest.mark.parametrize("typed", [lambda word: word, lambda word: word.rstrip("་")])
def test_own_tokens_are_tagged_as_running_text_is(typed):
    def analysis(document):
        return [
            ([(t.xpos, t.lemma) for t in s.tokens], [(p.kind, p.head, p.headword, len(p.parts)) for p in s.predicates])
            for s in document.sentences
        ]

    whole = tsheg.annotate(NEWS[1])
    text = "\r\n".join(" ".join(typed(token.text) for token in sentence.tokens) for sentence in whole.sentences)
    assert analysis(tsheg.annotate(text, pretokenized=True)) == analysis(whole)


@pytest.mark.parametrize("text", ["སེམས་དཔའ -འི ཆོས ཡིན །", "སེམས་དཔ འི་ ཆོས་ ཡིན །"])
def test_own_affixes_in_either_spelling(text):
    (sentence,) = tsheg.annotate(text, pretokenized=True).sentences
    assert [token.lemma for token in sentence.tokens[:2]] == ["སེམས་དཔའ", "འི"]
    assert [text[each.start : each.end] for each in sentence.predicates] == ["ཡིན"]


@settings(max_examples=300)
@given(rough_text, st.booleans())
def test_no_option_loses_a_character(text, keep_affixes):
    assert [token.text for token in tsheg.annotate(text, pretokenized=True).tokens] == text.split()
    tokens = LISTED.annotate(text, keep_affixes=keep_affixes).tokens
    assert all(token.text == token.text.strip() != "" for token in tokens)
    assert squeezed("".join(token.text for token in tokens)) == squeezed(text)
