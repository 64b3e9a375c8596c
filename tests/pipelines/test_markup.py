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
        "{T31a}" + paged(lambda number: f"\n[1a.{number}]").replace("ཡོད", "[ཡོད]", 2).replace("ཡོད།", "(ཡོད,ཡིན)#།", 1),
        paged(lambda number: f"\n[\U000f4200{number}a]\n[{number}a.1]").replace("ཡོད། ", "<\U000f4203qཡོད། q>"),
        PROSE.replace("ཡོད།", "<y<ཡོད,ཡིན>y>།", 1).replace("ཡོད། ", "<mཡོད། m>"),
    ],
    ids=["pages", "for a tsheg", "own lines", "acip", "derge", "hfml", "hfml alone"],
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
    ],
    ids=["items", "articles", "a list", "notes", "years", "brackets"],
)
def test_what_only_looks_like_markup_stays(text):
    assert cleaned(text)["text"] == text
