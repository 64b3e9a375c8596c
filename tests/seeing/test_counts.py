"""A number that is a link opens that many rows. Real Chromium follows every kind of such link on every page."""

from urllib.parse import urlencode, urlsplit

import pytest

from annotated import BLOG, NEWS, write_build
from tsheg_app.search.tables import TABLES

# The first, middle and last of each section's counted links, with the number that each shows.
COUNTED = """sections => sections.flatMap(section => {
    const links = [...section.querySelectorAll("a.counted")], some = [0, links.length >> 1, links.length - 1];
    return links.filter((_, at) => some.includes(at)).map(link => [link.getAttribute("href"), link.textContent]);
})"""
# Links that stand beside a count, or are one, and lead elsewhere than a counted link does.
UNCOUNTED = """links => links.filter(link => {
    const row = link.closest(".bars tr, .statistics tr"), count = row?.querySelector(".number")?.textContent;
    const counted = (row ?? link.parentElement).querySelectorAll("a.counted");
    const isCovered = [...counted].some(each => each.getAttribute("href") == link.getAttribute("href"));
    return /^[\\d,]+$/.test(count ?? link.textContent) && !isCovered;
}).map(link => link.outerHTML)"""
VERBS = '[upos="VERB"]'
QUESTIONS = [
    *({"q": VERBS, "show": table} for table in TABLES if table != "keywords"),
    *({"q": "ཡོད", "show": "distribution", "of": part, "since": "2014-03"} for part in TABLES["distribution"]),
    {"show": "frequencies", "of": "lemma"},
    {"show": "frequencies", "q": f"[] {VERBS}", "of": "upos", "with_repeats": "on"},
    {"show": "collocations", "q": "ཡོད། ཇ", "left": 9, "right": 1},
    {"show": "collocations", "q": "ཡོད", "of": "lemma", "only": ["in:year:2014", "near-5-5:word:ཇ"]},
    {"show": "arguments", "q": f"[] {VERBS}", "of": "arg2"},
    {"show": "keywords", "q": "ཇ", "site": "made-up"},
    {"q": "ཡོད", "since": "2014-03"},
    {"q": '[word="ཇ་ཡོད"]'},
    {"show": "frequencies", "q": '[predicate=".*"]'},
]


def rows_opened(page, url):
    """The rows of the last page, and those of the full pages before it."""
    assert page.goto(url).ok, url
    total, before = page.inner_text("#total b"), 0
    if page.locator("a[rel=last]").count():
        before = int(page.get_attribute("a[rel=last]", "href").rpartition("start=")[2])
        assert page.locator(".row").count() == 40
        page.click("a[rel=last]")
    assert total == f"{before + page.locator('.row').count():,}", url
    return total


def follow_counts(page, url):
    """Gives the addresses that were followed."""
    assert page.goto(url).ok, page.inner_text("main")
    assert page.locator("main a[href]").evaluate_all(UNCOUNTED) == []
    links = dict(page.locator("section").evaluate_all(COUNTED))
    site = "{0.scheme}://{0.netloc}".format(urlsplit(url))
    assert {path: rows_opened(page, site + path) for path in links} == {
        path: text.split()[0] for path, text in links.items()
    }
    return list(links)


def test_the_counts_of_the_history_and_the_report(page, dashboard, corpus):
    assert len(follow_counts(page, dashboard.url)) == 2
    followed = "".join(follow_counts(page, f"{dashboard.url}/report/{corpus.built.manifest['id']}"))
    fields = ["absent_from", "reason", "removed", "site", "profile", "year", "score", "below", "q", "only"]
    assert [field for field in fields if f"&{field}=" not in followed] == []


@pytest.mark.parametrize("fields", QUESTIONS, ids=lambda fields: " ".join(map(ascii, fields.values())))
def test_the_counts_of_the_concordance(page, dashboard, fields):
    assert follow_counts(page, f"{dashboard.url}/concordance?{urlencode(fields, doseq=True)}")


def test_the_commonest_entities(page, serve, tmp_path):
    tibet = {"sentences": ["བོད་/PROPN@PLACE ཡིན/VERB", "བོད/PROPN@PLACE", "བོད/PROPN@PLACE"]}
    build, url = write_build(tmp_path, [[NEWS, BLOG], [tibet]]), serve(tmp_path)
    page.goto(f"{url}/report/{build.manifest().id}")
    assert page.inner_text("#commonest-entities section:has-text('PLACE') tr").split() == ["བོད", "3"]
    assert "PLACE" in page.inner_text("#sentences")
    links = page.locator("#entities, #commonest-entities section").evaluate_all(COUNTED)
    assert [rows_opened(page, url + path) for path, _ in links] == [number for _, number in links]
    page.goto(f"{url}/concordance")
    page.click("#commonest >> text=ORG")
    assert page.inner_text(".statistics [lang=bo]") == "བོད ཀྱི མཁས་པ"
    assert follow_counts(page, page.url)


def test_the_other_pages_link_no_count(page, dashboard):
    for path in ("documents", "rejects", "find?q=.", "neighbours?q=yod", "annotate"):
        assert follow_counts(page, f"{dashboard.url}/{path}") == []
