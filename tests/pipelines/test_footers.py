"""Only credits, navigation and notices are cut from a page's end. The samples are model-written."""

import pytest

from builds import run_build
from cleaned import trimmed
from samples import NEWS, made_up, write_jsonl

BODIES = [f"{NEWS[1][:60]}། {made_up(number, 4)}" for number in range(10)]


def texts(endings, bodies=BODIES, source="news.example"):
    records = [{"text": body + each, "source": source} for body, each in zip(bodies, endings, strict=False)]
    return trimmed(records)["text"].to_pylist()


@pytest.mark.parametrize(
    "byline",
    [
        " གསར་འགོད་པ། བཀྲ་ཤིས།",
        "\nརྩོམ་སྒྲིག་པ། ཚེ་རིང་དང་པདྨ་མཚོ།",
        "\n（རྩོམ་འགན་པ：སྒྲོལ་མ）",
        " གསར་འགོད་པ་ཉི་མས་རི་ཁྲོད་ནས་སྤེལ།",
        " ས་གནས་གསར་འགོད་པ་ཟླ་བས་གྲོང་ནས།",
        "\nཡིག་སྒྱུར་བ། རྡོ་རྗེ།\nཞུ་དག་པ། ལྷ་མོ།",
    ],
)
def test_a_byline_goes_from_a_single_page(byline):
    assert texts([byline]) == BODIES[:1]


@pytest.mark.parametrize("ending", [" རྩོམ་པ་པོ་དོན་གྲུབ་རྒྱལ་གྱིས་བྲིས།", "\nཡིག་སྒྱུར་བ་ཚེ་རིང་གིས་བསྒྱུར།", " གསར་འགོད་པ་ཉི་མ།"])
def test_a_last_sentence_that_credits_someone_stays_in_plain_text_and_as_an_answer(ending):
    assert texts([ending], source="essays") == [BODIES[0] + ending]
    for question in (" དེབ་འདི་སུས་བྲིས་པ་རེད་དམ།", " ཁོང་སུ་ཡིན།"):
        assert texts([question + ending] * 10) == [body + question + ending for body in BODIES]


@pytest.mark.parametrize(
    "footer",
    [
        " དྲ་ཚིགས་འདིར་གཟིགས་རོགས། པར་དབང་ཉར་ཡོད། {}",
        "\nརྩོམ་སྒྲིག་པ། ཀ་ཁ་{}།\n(པར་དབང་ཉར་ཡོད)\n\nརྩོམ་ཁུངས། ཉིན་རེའི་ཚགས་པར།",
        "\nCopyright © 201{} Example. All rights reserved.",
        "\nསྔོན་མ། ཞིང་པ་ {} ཐོན་སོང་།\nརྗེས་མ། ཆར་པ་བབས་སོང་།",
        "\nཀ་ཁས་ཞུ་དག་བྱས།",
    ],
)
def test_a_notice_goes_once_many_pages_of_a_site_end_with_it(footer):
    endings = [footer.format(number) for number in range(10)]
    assert texts(endings) == BODIES
    assert texts(endings[:7]) == [body + ending for body, ending in zip(BODIES, endings[:7], strict=False)]


@pytest.mark.parametrize(
    "ending",
    [
        "\nགཏོང་ཐབས། ཉིན་རེར་ཐེངས་གཉིས། ཐེངས་རེར་རིལ་བུ་གཅིག",
        " ལྷ་སའི་དྲོད་ཚད་ཏུའུ་ {} ཡིན།",
        " ཐུགས་རྗེ་ཆེ།",
        " ཁོང་གི་བུ་མོ་ནི་གསར་འགོད་པ།",
        " ང་ནི་གསར་འགོད་པ། བཀྲ་ཤིས།",
        " གསར་འགོད་པ་གཉིས་སླེབས་སོང་།",
        "\nགསར་འགོད་པ། ཐུགས་རྗེ་ཆེ།",
        "\nགསར་འགོད་པ། ཞིང་ཁ་ཆེ་ཆུང་།\nསྒྲོལ་མ། ཆེན་པོ།",
        "\nགསར་འགོད་པ། ཁྱེད་རང་ལོག་འདོད་ཡོད་དམ། སྒྲོལ་མ། ཡོད།",
        "\nམཆན་འགྲེལ།\n[1] མི་རིགས་དཔེ་སྐྲུན་ཁང་། ཤོག་ངོས་{}",
        " ཞེས་དྲ་ཚིགས་སུ་བཀོད་འདུག",
    ],
)
def test_content_stays_however_many_pages_end_with_it(ending):
    endings = [ending.format(number) for number in range(10)]
    assert texts(endings) == [body + ending for body, ending in zip(BODIES, endings, strict=True)]
    assert texts([f"{ending}\nརྩོམ་སྒྲིག་པ། བཀྲ་ཤིས།" for ending in endings]) == texts(endings)


def test_copies_of_one_page_do_not_make_its_ending_a_footer():
    bodies = [f"{made_up(number, 1)} {NEWS[1]}" for number in range(10)]
    assert all(text.endswith("དྲ་ཚིགས་གསར་པ་བཙུགས།") for text in texts([" དྲ་ཚིགས་གསར་པ་བཙུགས།"] * 10, bodies))


def test_a_build_cuts_by_site_records_the_cut_and_filters_what_is_left(tmp_path):
    footer = "དྲ་ཚིགས་འདིར་གཟིགས་རོགས། པར་དབང་ཉར་ཡོད།"
    records = [{"source": "news", "text": f"{body}\n{footer}"} for body in [*BODIES, "A page in English only."]]
    records.append({"source": "other", "text": (alone := f"{made_up(20)} {footer}")})
    built = run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out")
    assert {row["text"] for row in built.documents} == {*BODIES, alone}
    assert [each["text"].strip() for row in built.documents for each in row["removed"]] == [footer] * 10
    assert [(row["line"], row["reason"]) for row in built.rejected] == [(11, "not_tibetan")]
