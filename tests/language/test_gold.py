import pytest

from gold_files import LIM, SOAS, write_gold
from samples import NEWS
from tsheg.errors import InputError
from tsheg.gold.brat import read_brat
from tsheg.gold.segmented import read_nanhai, read_soas
from tsheg.gold.wordlists import read_verbs, read_words
from tsheg.scores import bakeoff


def cut(document, spans):
    return [document.text[start:end] for start, end in spans]


def test_nanhai_gets_its_tshegs_back(tmp_path):
    (document,) = read_nanhai(write_gold(tmp_path) / "nanhai")
    assert document.text == "བུ་མོའི་མིང་ལ་སྒྲོལ་མ་ཟེར། ཁོ་ལོ 12 ཡིན། ཇ་དང་། མར་མི་འདུག།"
    assert cut(document, document.words)[:4] == ["བུ་མོ", "འི", "མིང", "ལ"]


def test_nanhai_without_hyphens(tmp_path):
    (tmp_path / "a.txt").write_text("བུ་མོ ས ཁྱིམ ས ལ ཁོ འི ཇ །", "utf-8")
    assert read_nanhai(tmp_path, hyphenated=False)[0].text == "བུ་མོས་ཁྱིམ་ས་ལ་ཁོའི་ཇ།"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_soas(tmp_path, encoding, newline):
    (tmp_path / "a.TXT").write_text(SOAS, encoding, newline=newline)
    (document,) = read_soas(tmp_path)
    assert document.text == "བླ་མས་ཆོས་གསུངས། མི་ཤེས་སོ།"
    assert list(zip(cut(document, document.words), document.xpos, strict=True))[:2] == [
        ("བླ་མ", "n.count"),
        ("ས་", "case.agn"),
    ]


@pytest.mark.parametrize("line", ["ང་,p.pers -", '"ང་";"p.pers -";', "ང་ P.PERS", "ང་ \t p.pers~quote.B\t"])
def test_soas_as_a_spreadsheet_saves_it(tmp_path, line):
    (tmp_path / "a.txt").write_text(line, "utf-8")
    assert [(document.text, document.xpos) for document in read_soas(tmp_path)] == [("ང་", ["p.pers"])]


def test_lim_spans_follow_the_rule(tmp_path):
    (document,) = read_brat(write_gold(tmp_path) / "lim")
    assert cut(document, document.predicates) == ["འགྲོ་གི་འདུག", "མི་ཤེས་སོ"]
    assert cut(document, document.unsure) == ["བྱས་ནས་ཡོད", "ཕྱིན་སོང"]
    assert document.tagged[:3] == [
        (0, 3, "PRON", None, False, False),
        (3, 8, "VERB", "འགྲོ", False, False),
        (11, 15, "VERB", None, True, False),
    ]


@pytest.mark.parametrize(
    ("name", "text", "reader", "message"),
    [
        ("soas/a.txt", "ང་\tp.pers -\nཡིན\n", read_soas, r"a\.txt, line 2: expected a word"),
        ("soas/a.txt", "My corpus\n" + SOAS, read_soas, r"a\.txt, line 1: expected a word"),
        ("soas/a.txt", "p.pers -\tང་\n", read_soas, r"a\.txt, line 1: expected a word"),
        ("nanhai/a.txt", SOAS, read_nanhai, r"a\.txt, line 2: .*Pass it as --soas"),
        ("nanhai/a.txt", "ང ཡིན །\n" + NEWS[1], read_nanhai, r"a\.txt, line 2: this text is not segmented"),
        ("lim/a.ann", "T1\tVERB 0 3\tཡིན\n", read_brat, r"a\.ann, line 1: .*offsets do not match"),
        ("lim/a.ann", LIM + "T9\tVERB\n", read_brat, r"a\.ann, line 16: .*too few fields"),
    ],
)
def test_bad_gold_names_its_line(tmp_path, name, text, reader, message):
    (write_gold(tmp_path) / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        reader((tmp_path / name).parent)


def test_word_lists_and_the_verb_table(tmp_path):
    (tmp_path / "words.txt").write_text("word\r\nཇ་\tNOUN\r\n\r\n# note\r\nསློབ་གྲྭ།\r\n", "utf-16")
    assert read_words(tmp_path / "words.txt") == {"ཇ": "NOUN", "སློབ་གྲྭ": None}
    (tmp_path / "verbs.csv").write_text("ད་ལྟ;འདས་པ;མ་འོངས;སྐུལ་ཚིག\nསྟོན;བསྟན༼ད༽;བསྟན;སྟོན༼ད༽;TDC\n", "utf-8")
    assert read_verbs(tmp_path / "verbs.csv") == [[[], [], [], []], [["སྟོན"], ["བསྟན"], ["བསྟན"], ["སྟོན"]]]


def test_bakeoff_measures():
    scores = bakeoff(right={1, 2, 3, 4, 5}, found={1, 2, 4, 9}, unseen={4, 5})
    assert scores == {"p": 75, "r": 60, "f": 66.67, "gold": 5, "oov_rate": 40, "oov_recall": 50, "iv_recall": 66.67}
