"""The report and the dashboard, in real Chromium."""

import http.client
from urllib.parse import urlencode, urlsplit

import pytest

from samples import NEWS
from tsheg.errors import InputError, RefusedError
from tsheg_app.commands.corpus import dashboard as start_dashboard
from tsheg_app.operating.tracking import tracked
from tsheg_schemas.storage.output import Output


def test_the_report_needs_no_network_and_shows_crawled_text_as_text(page, corpus):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((corpus.built.folder / "report.html").as_uri())
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert (page.locator("script, img, b b").count(), corpus.markup in page.inner_text("main")) == (0, True)
    assert f"Records read\t\n\t{corpus.built.manifest['counts']['read']}" in page.inner_text("#funnel")
    assert "Documents: 61 added, 0 removed, 6 unchanged" in page.inner_text("#changes")
    assert page.locator("#sentences .predicate .token").count() > 0


def test_the_reports_count_of_a_role_leads_to_all_its_heads(page, dashboard, corpus):
    page.goto(f"{dashboard.url}/report/{corpus.built.manifest['id']}")
    page.click("#arguments >> text=arg2")
    heads = {
        (at, each["head"])
        for at, row in enumerate(corpus.built.sentences)
        for each in row["arguments"]
        if each["role"] == "arg2"
    }
    assert page.inner_text("#total b") == f"{len(heads):,}"


def test_pages_follow_on_without_a_gap(page, dashboard, corpus):
    page.goto(f"{dashboard.url}/documents")
    links = page.locator("a[lang=bo]").evaluate_all("links => links.map(link => link.search)")
    page.click("a[rel=next]")
    links += page.locator("a[lang=bo]").evaluate_all("links => links.map(link => link.search)")
    assert sorted(links) == [f"?id={row['doc_id']}" for row in corpus.built.documents]


def test_a_duplicate_stands_beside_its_twin(page, dashboard):
    page.goto(f"{dashboard.url}/rejects?reason=duplicate")
    assert page.locator(".reject .text").all_inner_texts() == [NEWS[1]] * 2


def test_neighbours_and_annotating(page, dashboard):
    for word, model in {"ཡོད་": "word2vec", "yod yod": "fastText"}.items():
        page.goto(f"{dashboard.url}/neighbours?q={word}")
        assert (model in page.inner_text("h2"), page.locator(".bars tr").count()) == (True, 15)
    neighbour = page.locator(".bars [lang=bo]").first.inner_text()
    page.locator(".bars >> text=uses").first.click()
    assert page.locator(".match").first.inner_text().rstrip("་") == neighbour
    page.click("header >> text=Annotate")
    page.fill("textarea", "ང་འགྲོ་གི་ཡིན། </textarea><b>")
    page.click("button")
    assert page.locator(".predicate.verbal [lang=bo]").all_inner_texts() == ["འགྲོ་", "གི་", "ཡིན"]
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
