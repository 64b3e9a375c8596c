"""E-texts lose their markup, and other texts keep what only looks like it."""

import re

import pytest

from cleaned import cleaned
from samples import made_up

PROSE = made_up(0, 40)
PAGES = re.findall(".{1,330}(?:་|$)", PROSE)


def paged(mark, first=21):
    return "".join(mark(number) + page for number, page in enumerate(PAGES, first))


def tibetan(number):
    return "".join(chr(0xF20 + int(digit)) for digit in str(number))


@pytest.mark.parametrize(
    "text",
    [
        paged(lambda number: f"༼{tibetan(number)}༽"),
        paged(lambda number: f"༼{tibetan(number)}༽", 1).replace("་༼", "༼"),
        paged(lambda number: f"\n[{number}]\n"),
        paged(lambda number: f"@{number:03}A ༄།། " if number % 2 else f"@{number:03}B ", 2),
        paged(lambda number: f"\n\n@{number // 2}A ༄༅། །" if number % 2 == 0 else f"\n\n@{number // 2}B ", 201),
        paged(lambda number: f"\r\n\r\n[\U000f4310{number}a] "),
        "{T31a}" + paged(lambda number: f"\n[1a.{number}]").replace("ཡོད", "[ཡོད]", 2).replace("ཡོད།", "(ཡོད,ཡིན)#།", 1),
        paged(lambda number: f"\n[\U000f4200{number}a]\n[{number}a.1]").replace("ཡོད། ", "<\U000f4203qཡོད། q>"),
        PROSE.replace("ཡོད།", "<y<ཡོད,ཡིན>y>།", 1).replace("ཡོད། ", "<mཡོད། m>"),
    ],
    ids=["pages", "for a tsheg", "own lines", "acip", "acip apart", "folios apart", "derge", "hfml", "hfml alone"],
)
def test_markup_goes_and_is_recorded(text):
    row = cleaned(text)
    assert (row["text"], {each["kind"] for each in row["removed"]}) == (PROSE, {"marker"})


def test_a_title_and_paragraphs_stay_apart():
    assert cleaned(f"<k1ཁ་བྱང་།>{PROSE}")["text"] == f"ཁ་བྱང་།\n\n{PROSE}"
    lines = [made_up(seed, 12) for seed in range(5)]
    marked = (line.replace("་", f"་༼{tibetan(number)}༽", 1) for number, line in enumerate(lines, 7))
    assert cleaned("\n".join(marked))["text"] == "\n".join(lines)


@pytest.mark.parametrize(
    "text",
    [
        " ".join(f"༼{tibetan(number)}༽{made_up(number, 9)}" for number in range(4, 9)),
        " ".join(f"དོན་ཚན་༼{tibetan(number)}༽{made_up(number, 9)}" for number in range(21, 27)),
        "ལ་༼༡༽ཕྱག་༼༢༽མཆོད་༼༣༽བཤགས་༼༤༽རྗེས་སུ་ཡི་རང་།",
        paged(lambda number: f"[{number}]", 1),
        paged(lambda number: f"༼{tibetan(number)}༽", 1959),
        PROSE.replace("ཡོད", "[ཡོད]"),
        "\n".join(f"[{folio}] {made_up(0, 1)} (ཤར,ནུབ)" for folio in ("12a", "45b", "80a")),
        "\n".join(f"{{D{number}}} {made_up(number, 1)}" for number in range(1, 4)),
        "\n".join(f"{made_up(page, 2)}\n(p. {page})" for page in (45, 112)),
        "\n".join(f"{made_up(at, 9)} {end} ༼{tibetan(at)}༽\n{end}།" for at, end in enumerate(["ཤོག", "འདུག", "ཅིག"], 3)),
    ],
    ids=range(10),
)
def test_what_only_looks_like_markup_stays(text):
    assert cleaned(text)["text"] == text


WRAPPED = re.findall(".{1,70}(?:་|$)", PROSE)
CLAUSES = [made_up(number, 1).removesuffix("ཡོད།") + ("ཤིང་", "ཡོད།")[number % 2] for number in range(8)]


@pytest.mark.parametrize("digits", [str, tibetan])
@pytest.mark.parametrize(
    ("first", "form", "lines"),
    [
        (1956, "{} ལོར་", CLAUSES),
        (1956, "{} ", WRAPPED),
        (629, "{} ལོར་", WRAPPED),
        (629, "{} ", CLAUSES),
        (1, "{} ཉིན་", WRAPPED),
        (1, "{}. ", CLAUSES),
        (3, "({}) ", [line[:12].rpartition("་")[0] + "་" for line in CLAUSES]),
    ],
    ids=["years", "years of prose", "early years", "bare early years", "days", "items", "words"],
)
def test_numbers_down_the_margin_that_say_something_stay(digits, first, form, lines):
    row = cleaned("\n".join(form.format(digits(number)) + line for number, line in enumerate(lines, first)))
    assert row["removed"] == []


@pytest.mark.parametrize(
    "references",
    [["[12a]"], ["[12a]", "[12b]"], ["[12a]", "[340b]", "[7a]"], ["[3a][3b][4a]"], ["@12A"], ["{D1}"], ["[༡༢ན]"]],
)
def test_references_in_prose_stay_and_turn_no_editor_s_rule_on(references):
    text = " ".join(f"ཤོག་གྲངས་ {each} ལ་གཟིགས། (ཇ,ཆང) [ཡོད་] #བོད" for each in references)
    assert cleaned(text)["text"] == text


def test_a_list_in_an_edition_is_no_pair_of_readings():
    row = cleaned(f"[1a]\n[1a.1]{PAGES[0]}(ལྷ་ས་,གཞིས་ཀ་རྩེ་)(ཀུན་དགའ་,ཀུན་དགའི་)ཡིན།")
    assert row["text"] == f"{PAGES[0]}(ལྷ་ས་,གཞིས་ཀ་རྩེ་)ཀུན་དགའ་ཡིན།"


@pytest.mark.parametrize("lines", [WRAPPED, PAGES], ids=["wrapped", "long lines"])
@pytest.mark.parametrize(
    "form",
    [
        *(
            "-- page {} --",
            "--- Page {} ---",
            "[Page {}]",
            "Page {} of 90",
            "-- {} of 90 --",
            "=== PAGE {} ===",
            "- {} -",
        ),
        *("<!-- page: {} -->", "## Page {}", "第 {} 页", "\fp. {}", "ཤོག་ངོས། {}"),
    ],
)
def test_a_converter_s_page_lines_go_and_label_the_pages(form, lines):
    size = 4 if lines is WRAPPED else 1
    pages = ["\n".join(lines[at : at + size]) for at in range(0, len(lines), size)]
    row = cleaned("".join(f"\n\n{form.format(number)}\n\n{page}" for number, page in enumerate(pages, 1)))
    assert row["text"] == PROSE
    assert [cut["label"] for cut in row["removed"]] == [str(number + 1) for number in range(len(pages))]


@pytest.mark.parametrize("line", ["- {} -", "({})", "{}/4", "{}", "See page {} of it", "ཤོག་གྲངས། {}7"])
def test_the_numbers_of_verses_and_of_cited_pages_stay(line):
    assert cleaned("\n".join(f"{line.format(number)}\n{made_up(number, 2)}" for number in range(1, 5)))["removed"] == []


def test_folio_marks_alone_are_no_sign_of_an_editor():
    text = PROSE + " (ཤར,ནུབ) [མཆན]"
    assert cleaned(paged(lambda number: f"\n[{number}a] ") + " (ཤར,ནུབ) [མཆན]")["text"] == text
