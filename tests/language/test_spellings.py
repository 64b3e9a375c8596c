import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given

import tsheg
from samples import NEWS, TALE, rough_text
from tsheg.bundle import SHIPPED
from tsheg.text.codepoints import from_strings, to_arrow
from tsheg.text.reading import reading_of
from tsheg.text.search_keys import search_keys


def read(*texts):
    return to_arrow(reading_of(from_strings(texts)).texts).to_pylist()


def test_unusual_spellings_are_read_as_the_usual_ones():
    pairs = (
        "རྒྱ༵ལ༷>རྒྱལ,དེའྀ>དེའི,ཁྲྀ>ཁྲི,མྱྀའྀ>མིའི,དམྱིགས>དམིགས,ཀུནད>ཀུན,ཕྱྀནད>ཕྱིན,ནའ>ན,ལགསོ>ལགས་སོ,མྱེདོ>མེད་དོ,བཏབོ>བཏབ་བོ,"
        "བདགིས>བདག་གིས,ཕྱོགསུ>ཕྱོགས་སུ,གསོལྟེ>གསོལ་ཏེ,བགྱིསྣ>བགྱིས་ན,ལསྩོགས>ལ་སོགས,གཆིག>གཅིག,པྱག>ཕྱག,ཚོཊ>ཚོགས,རྣཾས>རྣམས,"
        "བཀའས>བཀས,གསོལཏེ>གསོལ་ཏེ,བཙན་ཕོ་ཕོ་བྲང>བཙན་པོ་ཕོ་བྲང,"
        "རྀ་དགས>རི་དྭགས,སློབ་གྲའི>སློབ་གྲྭའི,ཅེན་ཕོ>ཆེན་པོ,ས ྐ ུ>སྐུ,ཞ\r\nོགས>ཞོགས,ལོ\n་ཁ>ལོ་ཁ"
    )
    written, usual = zip(*(pair.split(">") for pair in pairs.split(",")), strict=True)
    assert read(*written) == list(usual)


def test_usual_spellings_and_sanskrit_are_left_alone():
    texts = "གནད མདོ གསོ དགོ དགའ མཁའ སྨྱིག སྟེ ལྟོ སྣ ནམོ ཨ་མྲྀ་ཏ ཧྲྀ ཀྲྀཥྞ ཕཊ ཨོཾ སཾ གྲ་སྒྲིག ལ་བར ཡིན་ཕར རྒྱལ་ཕོ་བྲང ཡོདཔ ཨིནམ".split()
    texts += ["རི། དགས", "ཀ\n\nི", "ཀ ་་་་", *NEWS, TALE]
    assert read(*texts) == texts
    assert read("རི་", "དགས") == ["རི་", "དགས"]


def test_the_slips_of_typists_and_of_ocr_are_read_through():
    pairs = (
        "ༀ་མ>ཨོཾ་མ,སྩོགས>སོགས,ཪྙིང>རྙིང,ཏ།ོ །>ཏོ །,ཡིན་ན།ོ>ཡིན་ནོ།,བྱུང་ང་།ོ །>བྱུང་ངོ །,གཤེགས།ོ>གཤེགས་སོ།,བྱའ།།ོ ཁ>བྱའོ། ཁ,"
        "ཡུ ལ་>ཡུལ་,རྣ མས།>རྣམས།,ཞུ གས་ཏ>ཞུགས་ཏ,གི ས་>གིས་,པོ འི་>པོའི་,དེ་ད ང་།>དེ་དང་།,སེམ ས་>སེམས་,མྱི ང་>མིང་,"
        "ལོཿ ལ>ལོ༔ ལ,འཚལཿ>འཚལ༔,དངཿཁ>དང༔ཁ,ངོ་ཿ ཁ>ངོ་༔ ཁ,སྟེཿ>སྟེ༔,གཤེགསོཿ>གཤེགས་སོ༔,དགའོའམ>དགའོ་འམ,པའོའང>པའོ་འང"
    )
    written, usual = zip(*(pair.split(">") for pair in pairs.split(",")), strict=True)
    assert read(*written) == list(usual)
    texts = "ན་མཿ ས་,ཨཿ,ཧོཿ,ཧྲཱིཿ,དྷིཿ,ཏིཿ,ཛཿ,དུཿཁ,ཡིན་གི ང་ཚོ,གཅིག ས་ཆ,ཡིན་ནོ ང་ཡང,ཀ ཁ ག ང་,བོད ལ་,ཏོ།ོ,ཚེ\nལ་".split(",")
    assert read(*texts) == texts
    assert read("ཡུ", " ལ་", "ཏ།", "ོ") == ["ཡུ", " ལ་", "ཏ།", "ོ"]


@pytest.mark.parametrize(("usual", "written"), [("ོ། །", "།ོ །"), ("ོ། །", "ོཿ "), ("ུ", "ུ "), ("རྒ", "ཪྒ")])
def test_a_slip_changes_no_sentence_or_word(usual, written):
    def words(text):
        sentences = tsheg.annotate(text).sentences
        assert "".join(token.text for each in sentences for token in each.tokens).replace(" ", "") == text.replace(
            " ", ""
        )
        return [[token.lemma for token in each.tokens if token.upos != "PUNCT"] for each in sentences]

    text = "རྒྱལ་པོས་ཡུལ་ལ་གསེར་ཕུལ་ལོ། །བློན་པོ་ཡང་གཤེགས་སོ། །མི་རྣམས་དགའ་བར་གྱུར་ཏོ། །"
    assert words(text.replace(usual, written)) == words(text)


def analysis(text, **options):
    return [
        ([(token.xpos, token.lemma) for token in sentence.tokens], [each.headword for each in sentence.predicates])
        for sentence in tsheg.annotate(text, **options).sentences
    ]


@pytest.mark.parametrize(
    ("usual", "written"),
    [("ི", "ྀ"), ("་", "༵་"), ("མི", "མྱི"), ("ར་", "རད་"), ("ས་སོ", "སོ"), ("ུ", " ུ"), ("ོ", "\nོ")],
)
def test_a_spelling_changes_no_sentence_word_tag_or_lemma(usual, written):
    text = "མི་དེས་རྒྱལ་པོའི་ཕོ་བྲང་དུ་ཕྱིན་ནས་གསེར་ཕུལ། བློན་པོ་ཡང་གཤེགས་སོ། །མི་རྣམས་དགའ་བར་གྱུར་ཏོ། །"
    assert analysis(text.replace(usual, written, 4 if written == "རད་" else -1).replace("བརད", "བར")) == analysis(text)


def test_offsets_are_those_of_the_written_text():
    text = "མྱི་དེ༵ས་བྱསོ། །ཁོ་གཤེགསོ། །"
    document = tsheg.annotate(text, profile="classical")
    assert [token.text for token in document.tokens[:5]] == ["མྱི་", "དེ༵", "ས་", "བྱ", "སོ"]
    assert [text[each.start : each.end] for each in document.sentences[1].predicates] == ["གཤེགསོ"]
    assert "བྱསོ" in tsheg.words(text, keep_affixes=True)


def test_a_listed_word_matches_however_either_is_spelt():
    tokens = tsheg.Annotator(words={"མྱི་ཆུ་ཚོད": "PROPN"}).annotate("མི་ཆུ༷་ཚོད་ཡིན།").tokens
    assert (tokens[0].text, tokens[0].upos) == ("མི་ཆུ༷་ཚོད་", "PROPN")


@pytest.mark.parametrize("marked", ["ཟླ་|༥་|པ|ར་|ཕྱིན", "ཨང་|3|པ|ས་|ཐོབ", "ལོ་|༢༠༡༥|འི་|ནང", "ཚེས་|༥་|བར་|དུ"])
def test_an_affix_after_a_number_is_cut(marked):
    assert tsheg.words(marked.replace("|", "")) == marked.split("|")


def test_a_bundle_without_the_mark_reads_what_is_written(tmp_path):
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle")
    index = json.loads((bundle / "bundle.json").read_bytes())
    del index["reads_spellings"]
    (bundle / "bundle.json").write_text(json.dumps(index))
    annotator = tsheg.Annotator(bundle)
    assert [token.text for token in annotator.annotate("གཤེགསོ།").tokens] == ["གཤེགསོ", "།"]
    assert annotator.bundle.id != tsheg.Annotator().bundle.id


@given(rough_text)
def test_pretokenized_text_keeps_its_tokens_whatever_their_spelling(text):
    tokens = tsheg.annotate(text, pretokenized=True).tokens
    assert [token.text for token in tokens] == text.split()


def test_search_keys():
    tokens = pa.array(["ནམ་མཁ", "ནམ་མཁའ་", "༧གོང༌ས་", "མྱྀ༵་", "CNN", "།", "", "དག"])
    keys = search_keys(tokens, np.arange(8) == 0).to_pylist()
    assert keys == ["ནམ་མཁའ", "ནམ་མཁའ", "གོང་ས", "མི", "cnn", "།", "", "དག"]
    assert tsheg.search_key("ཀྱྀ་") in tsheg.STOP_WORDS
