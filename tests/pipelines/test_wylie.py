"""Extended Wylie as people type it, and as tsheg writes it. The samples are model-written."""

import pytest

from archives import page
from reading import outcomes, read
from tsheg_pipelines.read.wylie import from_wylie, sound_wylie, to_wylie


def test_in_and_out():
    assert outcomes("a.txt", "bkra shis bde legs/\nnga'i ming a.b@example.org", wylie=True) == [
        "བཀྲ་ཤིས་བདེ་ལེགས།\nངའི་མིང་a.b@example.org"
    ]
    assert to_wylie("བཀྲ་ཤིས། CNN") == "bkra shis/ CNN"
    assert from_wylie("bkra shis " * 900) == "བཀྲ་ཤིས་" * 900


def test_a_no_break_space_is_a_tsheg_too():
    assert from_wylie("rgyal\xa0po\u202fde") == "རྒྱལ་པོ་དེ"


def test_an_escaped_surrogate():
    assert from_wylie(r"ka\ud800") == "ཀ\ufffd"


@pytest.mark.parametrize(
    "typed",
    [
        "Mi rnams kyis zas phul lo/\n  Mkhan pos thos so/ /Mi la ras pa/",
        "[1a]Mar pa",
        "Rgyal po de Rdo rje gdan du gshegs so/",
        "Dge slong Tshul khrims dang Ngag dbang Nyi ma",
        "Don grub/ Thub bstan/ Nor bu/ Shes rab/",
        "A mdo dang U rgyan",
        "De nas 'Jam dbyangs Ye shes Wa ra",
        "Lha sa nas Na ro pa dang Ti se",
        "Pad+ma Don grub/ Shes rab Seng+ge/ D+harma/",
        "rGyal po bKra shis mTsho",
        "Hor Jo bo 'Od zer O rgyan E ma G.yu thog",
    ],
)
def test_a_capital_that_opens_a_name_or_a_sentence_means_nothing(typed):
    assert from_wylie(typed) == from_wylie(typed.lower())


@pytest.mark.parametrize("before", ["", "Rgyal po/ "])
@pytest.mark.parametrize(
    "sanskrit",
    ["ཨོཾ་མ་ཎི་པདྨེ་ཧཱུཾ", "མ་ཎི", "པཎྜི་ཏ", "པཎ་ཌི་ཏ", "མཎ་ཌལ", "ཌཱ་ཀི་ནཱི", "ཌ་མ་རུ", "ཊཱི་ཀཱ", "ཨཱཿ", "ཨཱ་ལི་ཀཱ་ལི", "ཊ", "ཥཊ", "ཨུཥྞཱི་ཥ"],
)
def test_capitals_for_sanskrit_still_hold(sanskrit, before):
    assert from_wylie(before + to_wylie(sanskrit)) == from_wylie(before) + sanskrit


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("rgyal_po", "རྒྱལ་པོ"),
        ("dge_slong", "དགེ་སློང"),
        ("rgyal_po 'i rig_pa yag_po 'dug_pa red /", "རྒྱལ་པོའི་རིག་པ་ཡག་པོ་འདུག་པ་རེད།"),
        ("kho yod kyi 'dug_nga 'gro gi yin/_khyed shog_de nas", "ཁོ་ཡོད་ཀྱི་འདུག ང་འགྲོ་གི་ཡིན། ཁྱེད་ཤོག དེ་ནས"),
    ],
)
def test_an_underscore_within_a_word_is_a_tsheg(typed, wanted):
    assert from_wylie(typed) == wanted


def test_a_query_is_read_alike_unless_it_is_not_wylie():
    queries = ["Mi rnams", "Rgyal po", "rgyal_po", "Don grub", "paN+Di ta"]
    assert list(map(sound_wylie, queries)) == ["མི་རྣམས", "རྒྱལ་པོ", "རྒྱལ་པོ", "དོན་གྲུབ", "པཎྜི་ཏ"]
    assert list(map(sound_wylie, ["Na ro pa", "Ti ka", "Sa-skya"])) == ["ན་རོ་པ", "ཊི་ཀ", "ས་སྐྱ"]
    assert set(map(sound_wylie, ["CNN", "Obama", "Facebook", "NGO"])) == {None}


def test_words_that_are_to_stay_apart():
    assert from_wylie("rgyal_po 'i pho_brang /\n'dug_pa", as_words=True).split() == [
        *("རྒྱལ་པོ", "འི་", "ཕོ་བྲང་", "།"),
        "འདུག་པ",
    ]


def test_cuts_keep_their_places_and_change_nothing():
    body = "<p>Rgyal po chen po/ Na<i hidden>x</i> ro pa<i hidden>x</i>s gsu<i hidden>x</i>ngs/<nav>mdun ngos/</nav>so/"
    (record,) = read("a.html", page(body), wylie=True)
    assert record.text == "རྒྱལ་པོ་ཆེན་པོ། ན་རོ་པས་གསུངས།\n\nསོ།"
    assert [record.text[cut.start :][:3] for cut in record.cuts] == ["ན་ར", "པས་", "གསུ", "སོ།"]
    assert (record.cuts[-1].text.strip(), record.cuts[-1].count) == ("མདུན་ངོས།", len(record.cuts[-1].text))


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("padma dang sengge", "པདྨ་དང་སེངྒེ"),
        ("Title: The Life of Milarepa\nrnam thar/", "Title: The Life of Milarepa\nརྣམ་ཐར།"),
        ("SANGS RGYAS CHOS DANG TSOGS KYI MCHOG", "SANGS RGYAS CHOS DANG TSOGS KYI MCHOG"),
        ("Blo-bzang grags-pa/ Sa-Skya/ khr-i", "བློ་བཟང་གྲགས་པ། ས་སྐྱ། ཁྲྀ"),
        ("slob dpon Nāgārjuna dang Śāntideva/", "སློབ་དཔོན་Nāgārjuna དང་Śāntideva།"),
        ("bkra shis " * 6 + "bde\nlegs/\nle'u\nnga", "བཀྲ་ཤིས་" * 6 + "བདེ་\nལེགས།\nལེའུ\nང"),
        ("bkra shis " * 6 + "'dug\nnga", "བཀྲ་ཤིས་" * 6 + "འདུག\nང"),
    ],
)
def test_wylie_as_scholars_type_it(typed, wanted):
    assert from_wylie(typed) == wanted
