"""The report and the dashboard, in real Chromium."""

import http.client
import re
from urllib.parse import urlencode, urlsplit

import pytest

from samples import NEWS, made_up
from tsheg.errors import InputError, RefusedError
from tsheg_app.commands.corpus import dashboard as start_dashboard
from tsheg_app.operating.status import tracked
from tsheg_schemas.storage.output import Output


def test_the_report_needs_no_network_and_shows_crawled_text_as_text(page, corpus):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((corpus.built.folder / "report.html").as_uri())
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert (page.locator("script, img, b b").count(), corpus.markup in page.inner_text("main")) == (0, True)
    assert f"Records read\t\n\t{corpus.built.manifest['counts']['read']}" in page.inner_text("#funnel")
    assert "62 documents were added and 1 removed, and 6 stayed" in page.inner_text("h1 + #changes")
    assert page.locator("#sentences [data-item=predicate] .token").count() > 0
    assert re.search(r"twice\.example\s+50\.00%", page.inner_text("#cuts"))


def test_pages_follow_on_without_a_gap(page, dashboard, corpus):
    page.goto(f"{dashboard.url}/documents")
    links = page.locator("a[lang=bo]").evaluate_all("links => links.map(link => link.search)")
    page.click("a[rel=next]")
    links += page.locator("a[lang=bo]").evaluate_all("links => links.map(link => link.search)")
    assert sorted(links) == [f"?id={row['doc_id']}" for row in corpus.built.documents]


def test_a_duplicate_stands_beside_its_twin(page, dashboard):
    page.goto(f"{dashboard.url}/rejects?reason=duplicate")
    assert page.locator(".reject .text").all_inner_texts() == [NEWS[1]] * 2


def test_a_hit_is_cited_and_its_document_shows_the_cuts_in_place(page, dashboard):
    page.goto(f"{dashboard.url}/concordance?q=ja yod&record=7&with_repeats=on")
    assert page.locator(".origin").last.inner_text().split("\n") == ["7, p. 1b", "<b>.jsonl · made-up · 2014-02-09"]
    page.locator(".origin a").last.click()
    assert re.search(r"source\s+/.*<b>\.jsonl\s+source_id\s+7\s+page\s+1b", page.inner_text("#facts"))
    assert "quality.min_fluency" in page.inner_text("#scores")
    page.locator("a[rel=first]").first.click()
    words = page.locator(".cut, .token [lang=bo]").all_inner_texts()
    assert "".join(words).replace(" ", "").startswith(f"[1a]{made_up(7, 6)}[1b]{made_up(107, 6)}".replace(" ", ""))


def test_documents_are_sorted_and_chosen_by_a_score(page, dashboard, corpus):
    scores = sorted((row["fluency"] for row in corpus.built.documents), reverse=True)
    page.goto(f"{dashboard.url}/documents")
    page.select_option("[name=score]", "fluency")
    page.select_option("[name=first]", "highest")
    page.fill("[name=limit]", str(scores[-6]))
    page.click("button")
    assert page.locator(".score").all_inner_texts() == [f"fluency {score:.3f}" for score in scores[-5:]]
    assert (page.inner_text("#total"), "quality.min_fluency" in page.inner_text("form")) == ("5 documents", True)


@pytest.mark.parametrize("word", ["computer", "ཧཱུྃ་ཕཊ"])
def test_a_word_that_the_corpus_lacks_has_no_neighbours(page, dashboard, word):
    page.goto(f"{dashboard.url}/neighbours?q={word}")
    assert ("does not have" in page.inner_text("#absent"), page.locator(".bars").count()) == (True, 0)


def test_neighbours_and_annotating(page, dashboard, corpus):
    rare = re.findall("^([ཀ-ྼ་]+)\t1$", (corpus.built.folder / "models" / "vocabulary.tsv").read_text("utf-8"), re.M)
    for word, model in {"yod ": "word2vec", rare[0]: "fastText"}.items():
        page.goto(f"{dashboard.url}/neighbours?q={word}")
        assert (model in page.inner_text("h2"), page.locator(".bars tr").count()) == (True, 15)
    neighbour = page.locator(".bars [lang=bo]").first.inner_text()
    page.locator(".bars >> text=uses").first.click()
    assert page.locator(".match").first.inner_text().rstrip("་") == neighbour
    page.click("header >> text=Annotate")
    page.fill("textarea", "ང་འགྲོ་གི་ཡིན། </textarea><b>")
    page.click("button")
    assert page.locator("[data-label=verbal] [lang=bo]").all_inner_texts() == ["འགྲོ་", "གི་", "ཡིན"]
    assert page.input_value("textarea").endswith("</textarea><b>")
    page.fill("textarea", "tea " * 5001)
    page.click("button")
    assert ("20,004 characters" in page.inner_text(".alarm"), len(page.input_value("textarea"))) == (True, 20_004)


def test_a_bad_word_list_stops_the_dashboard_from_starting(corpus, tmp_path):
    with pytest.raises(InputError, match=r"words\.txt"):
        start_dashboard(str(corpus.out), port=0, words=tmp_path / "words.txt")


def test_no_word_is_broken_across_lines(page, corpus):
    page.goto((corpus.built.folder / "report.html").as_uri())
    page.evaluate("document.fonts.ready.then(() => true)")
    heights = page.locator(".token").evaluate_all("tokens => tokens.map(token => token.offsetHeight)")
    assert max(heights) < 1.2 * min(heights)


BROKEN_SYLLABLES = """main => {
    const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), range = document.createRange(), broken = [];
    const holder = node => node.parentElement.closest(".sentence, .concordance tr, td, p, h1, .text, .passage");
    let last = null;
    for (let node; node = walker.nextNode();) {
        if (node.parentElement.closest("small, .arc, style") || !node.data.trim()) continue;
        for (const found of node.data.matchAll(/[ཀ-ྼ]+|[^ཀ-ྼ]+/g)) {
            if (!/[ཀ-ྼ]/.test(found[0])) { last = null; continue; }
            range.setStart(node, found.index); range.setEnd(node, found.index + found[0].length);
            const boxes = [...range.getClientRects()], isAffix = /^(འ[ིོངམ]ས?|[སར])$/.test(found[0]);
            if (last && isAffix && last.holder == holder(node)) boxes.push(last.box);
            if (boxes.some(box => Math.abs(box.top - boxes[0].top) > 20)) broken.push(node.data);
            last = {box: boxes[0], holder: holder(node)};
        }
        if (/[ཀ-ྼ]…$/.test(node.data)) broken.push(node.data);
    }
    return broken;
}"""


def test_no_syllable_is_broken_on_a_phone(page, dashboard, corpus):
    page.set_viewport_size({"width": 390, "height": 800})
    tables = (f"concordance?q=yod&since=2015&show={show}" for show in ("lines", "collocations", "keywords"))
    documents = (f"document?id={row['doc_id']}" for row in corpus.built.documents if row["site"] != "made-up")
    for path in (f"report/{corpus.built.manifest['id']}", "documents", "concordance?q=འི", *tables, *documents):
        page.goto(f"{dashboard.url}/{path}")
        page.evaluate("document.fonts.ready.then(() => true)")
        assert page.locator("main").evaluate(BROKEN_SYLLABLES) == [], path


def test_crawled_text_and_queries_stay_text(page, dashboard, corpus):
    (document,) = (row for row in corpus.built.documents if row["title"] == corpus.markup)
    asked = urlencode({"q": corpus.markup})
    for path in (f"find?{asked}", f"documents?{asked}", f"rejects?{asked}", f"document?id={document['doc_id']}"):
        assert page.goto(f"{dashboard.url}/{path}").ok
        assert (page.locator("script, img").count(), corpus.markup in page.inner_text("main")) == (0, True)
    page.goto(f"{dashboard.url}/concordance?{asked}")
    assert (page.locator("script, img").count(), "onerror" in page.inner_text("#problem")) == (0, True)
    page.goto(f"{dashboard.url}/concordance?q=<script>")
    assert (page.locator("script, img").count(), page.inner_text(".match")) == (0, "<script>")


def test_a_running_build_shows_its_progress_and_a_failed_one_its_cause(page, dashboard, corpus):
    def run():
        with (output := Output(corpus.out)).claimed(), tracked(output) as tracker, tracker.stages.run("segment"):
            page.goto(dashboard.url)
            assert "segment" in page.inner_text("#run")
            raise RefusedError("too <few> documents")

    with pytest.raises(RefusedError):
        run()
    page.goto(dashboard.url)
    assert "too <few> documents" in page.inner_text("#run")
    with (output := Output(corpus.out)).claimed(), tracked(output) as tracker:
        tracker.status.state = "unchanged"


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/", "localhost:1", 200),
        ("GET", "/", "example.org", 403),
        ("GET", "/metrics", "127.0.0.1.example.org", 403),
        ("GET", "/report/..%2F..%2FCURRENT", "localhost", 404),
        ("GET", "/static/..%2Frendering.py", "localhost", 404),
        ("GET", "/documents?build=../builds", "localhost", 404),
        ("POST", "/documents", "localhost", 405),
    ],
)
def test_it_serves_only_the_build_and_only_to_its_own_host(dashboard, method, path, host, status):
    connection = http.client.HTTPConnection(urlsplit(dashboard.url).netloc)
    connection.request(method, path, headers={"Host": host})
    assert connection.getresponse().status == status
    assert {link.laddr.ip for link in dashboard.process.net_connections()} == {"127.0.0.1"}
