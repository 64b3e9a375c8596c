"""A linguist's way through the dashboard, in real Chromium."""

import pytest

from annotated import BLOG, NEWS, write_build

LONG_NAME = "ཨོཾ་" + "སྒྲོལ་" * 14
LIST = {"sentences": [f"ཀ་{number}_/NOUN དཔེ་/NOUN ཡིན/VERB །/PUNCT" for number in range(90)]}


@pytest.fixture(scope="module")
def url(serve, tmp_path_factory):
    out = tmp_path_factory.mktemp("exploring")
    write_build(out, [[NEWS, BLOG], [LIST, {"sentences": [f"ཁོ་/PRON {LONG_NAME}/PROPN ཡིན/VERB"]}]])
    return serve(out)


def search(page, url, query, **fields):
    page.goto(f"{url}/concordance")
    for name, value in ({"q": query} | fields).items():
        page.fill(f"input[name={name}]", value)
    page.click("button")


def is_seen_whole(page, selector):
    """Neither the window nor any box around it cuts it off."""
    return page.locator(selector).first.evaluate("""element => {
        const range = document.createRange(); range.selectNodeContents(element);
        const own = range.getBoundingClientRect();
        for (let box = element; box; box = box.parentElement) {
            const edge = box.getBoundingClientRect(), style = getComputedStyle(box);
            if (style.overflowX != "visible" && (own.left < edge.left || own.right > edge.right)) return false;
            if (style.overflowY != "visible" && (own.top < edge.top || own.bottom > edge.bottom)) return false;
        }
        return own.width > 0 && own.left >= 0 && own.right <= innerWidth;
    }""")


@pytest.mark.parametrize("width", [1280, 390])
def test_from_a_hit_to_its_place_in_the_document_and_the_text_before_it(page, url, width):
    page.set_viewport_size({"width": width, "height": 800})
    search(page, url, "dpe")
    page.click("a[rel=last]")
    assert page.inner_text("#total") == "90 matches, 81 to 90 shown"
    page.click("a[rel=prev]")
    page.locator(".origin a").nth(30).click()
    assert page.locator("mark").all_inner_texts() == ["དཔེ་"]
    assert "ཀ་70" in page.inner_text(".sentence:has(#hit)")
    assert 0 < page.locator("#hit").bounding_box()["y"] < 800
    page.locator("a[rel=prev]").first.click()
    assert "ཀ་66" in page.locator(".sentence").last.inner_text()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_match_and_its_context_can_be_read(page, url, width):
    page.set_viewport_size({"width": width, "height": 800})
    search(page, url, LONG_NAME)
    assert [is_seen_whole(page, f".{cell} div") for cell in ("left", "match", "right")] == [True] * 3


def test_paging_ends_where_the_matches_do(page, url):
    page.goto(f"{url}/concordance?q=dpe&start=200000")
    assert page.locator(".match, a[rel=next]").count() == 0
    page.click("a[rel=prev]")
    assert page.locator(".match").count() == 10


def test_filters_hold_through_sorting_statistics_and_a_download(page, url):
    search(page, url, "nam mkha'", since="2017")
    page.click("text=right context")
    assert page.locator(".match").all_inner_texts() == ["ནམ་མཁར", "ནམ་མཁའི"]
    with page.expect_download() as download:
        page.click("text=TSV")
    assert download.value.path().read_text("utf-8-sig").count("\n") == 3
    assert download.value.suggested_filename == "nam-mkha-2017-lines.tsv"
    page.click("text=Distribution")
    page.click("text=month")
    assert page.locator(".statistics tr").last.inner_text().split() == ["2017-05", "2", "13", "153,846.15"]


def test_a_tab_keeps_what_was_typed_and_a_new_query_drops_the_row_that_was_followed(page, url):
    page.goto(f"{url}/concordance")
    page.fill("input[name=q]", "བཏུངས")
    page.fill("input[name=site]", "news.example")
    page.click("text=Arguments")
    page.click(".summary >> text=arg1")
    assert page.locator(".statistics [lang=bo]").all_inner_texts() == ["ཁོ", "ང"]
    page.click(".statistics >> text=ཁོ")
    page.click("text=Frequencies")
    assert page.locator(".statistics .counted").all_inner_texts() == ["1"]
    page.fill("input[name=q]", "ཇ")
    page.press("input[name=q]", "Enter")
    assert page.locator(".statistics .counted").all_inner_texts() == ["1", "1"]


def test_a_collocate_is_marked_in_its_lines(page, url):
    search(page, url, "བཏུངས")
    page.click("text=Collocations")
    page.click(".statistics >> text=ས")
    assert page.locator(".match").all_inner_texts() == ["བཏུངས"] * 2
    page.goto(f"{url}/concordance?q=yin&show=collocations")
    page.click(".statistics >> text=དཔེ")
    assert set(page.locator(".left mark").all_inner_texts()) == {"དཔེ"}


def test_from_a_verb_to_its_usual_argument_and_its_arcs(page, url):
    search(page, url, "བཏུངས")
    page.click("text=Arguments")
    page.click(".statistics >> text=ཆང")
    page.click(".origin a")
    sentence = page.locator(".sentence:has(#hit)")
    assert sentence.locator(".arc b").all_inner_texts() == ["arg1", "arg2"]
    ends = sentence.locator(".cell:has([data-label=arg2]:is(.opens, .closes))").locator("[lang=bo]")
    assert ends.all_inner_texts() == ["ཆང་", "བཏུངས"]
    heights = [sentence.locator(f"[data-label={role}].opens").bounding_box()["y"] for role in ("arg1", "arg2")]
    assert heights[0] < heights[1]


@pytest.mark.parametrize(
    ("way", "query", "shown"), [("lemma", "བཏུངས", "འཐུང"), ("upos", "pron", "ང"), ("negated", "true", "མ་བཏུངས")]
)
def test_the_commonest_patterns_need_no_brackets(page, url, way, query, shown):
    page.goto(f"{url}/concordance?by={way}&q={query}")
    assert shown in page.locator(".match").all_inner_texts()


def test_a_bad_query_stays_in_its_box_with_the_place_marked(page, url):
    search(page, url, query := '[upos="NOUN"] [lema="ཇ"]')
    assert (page.input_value("input[name=q]"), page.inner_text("#problem mark")) == (query, '▶lema="ཇ"]')
