"""The labels that ship as data, and how they bind training. Expected values are model-labelled."""

import pytest

from tsheg.gold.common_words import CommonWord, common_words
from tsheg.gold.documents import GoldDocument, LabelledSpan
from tsheg.gold.passages import NAMES, Passage, find_passages, read_passages, write_passages
from tsheg.layers.entities import TYPES
from tsheg.layers.pos.upos import WORD_CLASSES
from tsheg.segmenter.labels import tokens_of
from tsheg.segmenter.training import known_labels, with_common_cuts
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg.text.sanskrit import in_mantras
from tsheg.training.gold_labels import labelled_words

TRIP = "བཀྲ་ཤིས་ལྷ་སར་ཉིན་ ༣ བསྡད།"


def test_a_passage_is_found_again_in_other_spacing_with_its_names(tmp_path):
    names = [LabelledSpan(0, 7, "PERSON"), LabelledSpan(8, 12, "PLACE")]
    write_passages(tmp_path / "a.tsv", [GoldDocument("", TRIP, spans={"entities": names}, profile="modern")])
    listed = read_passages(tmp_path / "a.tsv")
    # The shipped list holds only while these hashes do.
    assert listed == [Passage("modern", 4249225954, 8, 3907728696, "0-1:PERSON 2-3+:PLACE")]
    (found,) = find_passages(listed, ["ཇ་འཐུང་།", "ཁོ་ཕྱིན། " + TRIP.replace("ལྷ", "\nལྷ") + " ཇ་འཐུང་།"])
    assert [found.text[start:end] for start, end, *_ in found.spans["entities"]] == ["བཀྲ་ཤིས", "ལྷ་ས"]
    assert find_passages(listed, [TRIP.replace("བསྡད", "ཕྱིན")]) == []


def test_the_shipped_names_have_no_text():
    assert NAMES.read_text("utf-8").isascii()
    assert {name.partition(":")[2] for passage in read_passages(NAMES) for name in passage.names.split()} == set(TYPES)


@pytest.mark.parametrize("profile", ["modern", "classical"])
def test_the_common_words_are_well_formed(profile):
    words = common_words(profile)
    assert len({word.word for word in words}) == len(words) > 2000
    assert {upos for word in words for upos in word.upos} <= {*WORD_CLASSES, "X"}
    assert [
        word for word in words if word.parts and "".join(word.parts).replace("་", "") != word.word.replace("་", "")
    ] == []


@pytest.mark.parametrize(
    ("labelled", "wanted"),
    [
        ("ཁྱད་|པ|ར་|ཆེ", "ཁྱད་པར་|ཆེ"),
        ("ཉོན་|མོངས་པ|འི་|ཆོས", "ཉོན་མོངས་པ|འི་|ཆོས"),
        ("ཉོན་|མོངས་པ་|ཅན", "ཉོན་མོངས་པ་ཅན"),
        ("ཨ་རིའི་གཞུང་|ལ", "ཨ་རི|འི་|གཞུང་|ལ"),
        ("ལྷ་ཁྱད་|པར", "ལྷ་ཁྱད་|པར"),  # no word starts where the listed one would
    ],
)
def test_listed_phrases_are_cut_and_scraps_are_joined(labelled, wanted):
    listed = [CommonWord(word, [], [], "", [word]) for word in ("ཁྱད་པར", "ཉོན་མོངས་པ", "ཉོན་མོངས་པ་ཅན")]
    listed.append(CommonWord("ཨ་རིའི་གཞུང", [], [], "", ["ཨ་རི", "འི", "གཞུང"]))
    gold = GoldDocument("", "")
    for word in labelled.split("|"):
        gold.words.append((len(gold.text), len(gold.text) + len(word)))
        gold.text += word
    text = with_common_cuts(labelled_words([gold]), listed)
    edges = zip(*tokens_of(text.codes, text.atoms(), known_labels(text)), strict=True)
    assert "|".join(gold.text[start:end] for start, end in edges) == wanted


@pytest.mark.parametrize(
    ("text", "syllables"),
    [("སྔགས་ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ། ཞེས་བརྗོད།", 5), ("པདྨ་ལ་ནི་མི་རེག", 0), ("མི་ལ་ཇ་ནི་མ་བྱིན།", 0)],
)
def test_a_mantra_needs_several_syllables_that_tibetan_cannot_spell(text, syllables):
    texts = from_strings([text])
    assert in_mantras(texts.codes, atoms_of(texts)).sum() == syllables
