"""An operator's questions, in real Chromium and at the command line."""

import gc
import json
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from typer.testing import CliRunner

from annotated import FIRST_RELEASE
from builds import run_build
from samples import made_up, write_jsonl
from tsheg.errors import InputError, RefusedError
from tsheg_app.cli import app
from tsheg_app.operating.history import roll_back
from tsheg_app.operating.status import Status
from tsheg_app.pages.report import report_page
from tsheg_app.records.differences import differences
from tsheg_app.records.fates import fates
from tsheg_pipelines.takedown import Memory
from tsheg_schemas.manifest import Input
from tsheg_schemas.storage.build import Build
from tsheg_schemas.storage.output import Output

BODY = made_up("body", 60)
PAGES = [
    {"url": "https://news.example/%E0%BD%87/1", "title": "ཇའི་སྐོར།", "text": f"{made_up('more', 2)} {BODY} {made_up(0)}"},
    {"url": "https://copy.example/near", "text": f"{BODY} ཧཱུྃ་ཕཊ་ཅེས་ཟེར། {made_up(0)}"},
    {"url": "https://copy.example/english", "title": "All about tea", "text": "This is English."},
    {"url": "https://copy.example/no-text", "text": None},
]


@pytest.fixture(scope="module")
def story(serve, tmp_path_factory):
    """A build, a larger one, a rollback, a refusal, and the refused build forced."""
    crawl = tmp_path_factory.mktemp("operating") / "crawl"
    out = crawl.parent / "out"
    write_jsonl(crawl / "pages.jsonl", PAGES)
    write_jsonl(
        crawl / "tales.jsonl",
        [
            {"id": f"tale-{number}", "url": f"copy.example/{path}", "text": made_up(number + 1)}
            for number, path in enumerate(["ne", "a", "b"])
        ],
    )
    (crawl / "photo.xcf").write_bytes(b"\0")
    first = run_build([crawl], out)
    write_jsonl(crawl / "late.jsonl", [{"text": made_up(f"late {number}")} for number in range(5)])
    run_build([crawl], out)
    roll_back(Output(out), None)
    for name in ("late.jsonl", "tales.jsonl"):
        (crawl / name).unlink()
    with pytest.raises(RefusedError) as refusal:
        run_build([crawl], out)
    last = run_build([crawl], out, force=True)
    Memory.of_names(["https://gone.example/a"]).save(Output(out))
    return SimpleNamespace(out=out, url=serve(out), first=first, last=last, refusal=str(refusal.value))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("http://www.News.example/ཇ/1/#top", ["kept"]),
        ("ཇའི་སྐོར", ["kept"]),
        ("copy.example", ["merged", "rejected", "rejected"]),
        ("all about TEA", ["rejected"]),
        ("https://copy.example/no-text", ["rejected"]),
        ("photo.xcf", ["skipped"]),
        ("tale-1", ["gone"]),
        ("http://gone.example/a?utm_source=b", ["forgotten"]),
        ("%'; --", []),
        ("https://copy.example/ne", ["gone"]),
        ("https://copy.example/n", ["merged", "rejected"]),
        ("./crawl/photo.xcf", ["skipped"]),
        ("crawl/.notes.txt", ["skipped"]),
        ("This is Eng", ["rejected"]),
    ],
)
def test_the_command_says_what_happened_to_a_page(story, typed, expected):
    found = json.loads(CliRunner().invoke(app, ["find", str(story.out), typed, "--json"]).stdout)
    assert [each["fate"] for each in found["records"]] == expected


def test_a_file_is_found_by_any_path_and_by_its_old_name_and_each_broken_line_has_its_text(
    page, serve, tmp_path, monkeypatch
):
    def found(typed):
        output = Output(tmp_path / "out")
        return [(each.fate, each.source) for each in fates(output, output.build(), typed, 99).first]

    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "in" / "a.jsonl", [{"text": made_up(0)}])
    write_jsonl(tmp_path / "in" / "lines.jsonl", [{"text": BODY}, *(f"broken {number}" for number in range(2, 47))])
    (tmp_path / "in" / "bad.pdf").write_text("no PDF")
    run_build(["in"], tmp_path / "out")
    assert found(f"{tmp_path}/in/bad.pdf") == found("./in/bad.pdf") == [("rejected", "in/bad.pdf")]
    for old, new in {"a.jsonl": "a.jsonl.jsonl", "bad.pdf": "worse.pdf"}.items():
        (tmp_path / "in" / old).rename(tmp_path / "in" / new)
    run_build(["in"], tmp_path / "out")
    assert found("a.jsonl") + found("./in/bad.pdf") == [("kept", "in/a.jsonl.jsonl"), ("rejected", "in/worse.pdf")]
    page.goto(f"{serve(tmp_path / 'out')}/find?q=broken 45")
    page.click("text=See its text")
    assert page.locator(".reject .text").all_inner_texts() == ['"broken 45"']


def test_a_refusal_names_the_limit_and_leads_to_the_documents_at_stake(page, serve, tmp_path):
    crawl = write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(length, length)} for length in (1, 2, 8, 9)])
    run_build([crawl], tmp_path / "out")
    with pytest.raises(RefusedError, match=r"to 2, by quality\.min_syllables = 50: .*a\.jsonl line 1, .* line 2\."):
        run_build([crawl], tmp_path / "out", quality={"min_syllables": 50})
    page.goto(serve(tmp_path / "out"))
    page.click("#run a")
    assert page.inner_text("#total") == "2 documents"
    with pytest.raises(InputError, match=r"Check quality\.min_fluency = 1"):
        run_build([crawl], tmp_path / "out", quality={"min_fluency": 1})


def test_a_dropped_documents_id_leads_to_its_twin_and_to_where_they_differ(page, story):
    (dropped,) = (row for row in story.last.rejected if row["reason"] == "near_duplicate")
    page.goto(story.url)
    page.click("text=Find a page")
    page.fill("input[name=q]", dropped["doc_id"][:12])
    page.click("button")
    assert (page.inner_text(".fate"), "news.example" in page.inner_text(".rows")) == ("Merged", True)
    page.click("text=Compare them")
    assert f"{dropped['similarity']:.1%} alike" in page.inner_text(".reject h2")
    assert 0.9 < dropped["similarity"] < 1
    own, twins = page.locator(".reject mark").all_inner_texts()
    assert (own, twins in made_up("more", 2), len(twins) > 50) == ("ཧཱུྃ་ཕཊ་ཅེས་ཟེར", True, True)


def test_every_reject_has_its_address(story):
    assert [row["url"] for row in story.last.rejected] == [page["url"] for page in PAGES[1:]]


def test_where_a_text_was_cut_off_is_no_difference():
    assert [each.total for each in differences(BODY[:1000], f"ཀ་ཁ་ {BODY}"[:1000], True)] == [0, 1]


def test_a_refusal_names_the_missing_file_and_the_forced_build_is_marked(page, story):
    assert "Missing from the input" in story.refusal
    assert "tales.jsonl" in story.refusal
    page.goto(story.url)
    assert "tales.jsonl" in page.inner_text("#forced")
    rows = page.locator(".builds tr:has(td)").all()
    changes = [(row.locator("td").nth(2).inner_text(), row.locator(".forced").count()) for row in rows]
    assert changes == [("-3", 1), ("+5", 0), ("", 0)]


def test_a_reports_counts_lead_to_their_records_in_that_build_until_the_user_moves_on(page, story):
    page.goto(f"{story.url}/report/{story.first.manifest['id']}")
    assert "predicates" not in page.inner_text("main").lower()
    page.click("a >> text=Too little of it is Tibetan")
    assert page.locator(".reject .text").all_inner_texts() == ["This is English."]
    page.click("#other-build >> text=Documents")
    assert page.locator("a[lang=bo]").count() == 4
    page.click("header >> text=Documents")
    assert (page.locator("a[lang=bo]").count(), page.locator("#other-build").count()) == (1, 0)


def test_only_a_build_from_nothing_shows_a_rate(story):
    for built, shown in ((story.first, True), (story.last, False)):
        manifest = Build(built.folder).manifest()
        manifest.timings["read"] = 1
        assert ("MB/s" in report_page(Build(built.folder), manifest, Output(story.out))) == shown


def test_a_killed_run_shows_when_it_was_last_seen_and_what_to_do(page, story):
    started, seen = (datetime(2030, 1, 1, hour, tzinfo=UTC) for hour in (1, 4))
    Status(state="running", started=started, heartbeat=seen, stage="tag").save(Output(story.out))
    page.goto(story.url)
    assert "last seen 2030-01-01 04:00:00 UTC" in page.inner_text("#run")
    assert "Run the same tsheg build again" in page.inner_text("#run")


def test_every_page_fits_a_phone_for_a_build_of_the_first_release_too(page, story, serve):
    page.set_viewport_size({"width": 390, "height": 800})
    for url, build in ((story.url, story.last.manifest["id"]), (serve(FIRST_RELEASE), "2")):
        for path in ("", f"report/{build}", "documents", "rejects", "find?q=.", "concordance?show=frequencies"):
            assert page.goto(f"{url}/{path}").ok
            overflows = "each => each.scrollWidth > each.clientWidth"
            assert page.locator("html, section").evaluate_all(f"all => all.filter({overflows}).length") == 0, path
            widths = page.locator("td[lang=bo], td:has(> a.plain)").evaluate_all("all => all.map(td => td.clientWidth)")
            assert min(widths, default=390) > 300


def test_a_score_that_a_build_lacks_is_not_taken_for_no_documents(page, serve):
    page.goto(f"{serve(FIRST_RELEASE)}/documents?score=fluency&limit=0.4")
    assert "This build has no fluency" in page.inner_text(".alarm")


def test_the_history_keeps_no_builds_list_of_files(story, serve, tmp_path):
    def files_held():
        gc.collect()
        return sum(type(each) is Input for each in gc.get_objects())

    out = shutil.copytree(story.out, tmp_path / "out", symlinks=True)
    for day in range(10, 30):
        shutil.copytree(story.first.folder, out / "builds" / f"202001{day}T000000Z-0000000")
    url, before = serve(out), files_held()
    assert urlopen(url).status == 200
    assert files_held() - before < 20


def test_a_missing_file_is_named_and_never_passes_for_fewer_matches(page, story, serve, tmp_path):
    out = shutil.copytree(story.out, tmp_path / "out", symlinks=True)
    (shard := Output(out).build().shards("sentences")[0]).unlink()
    url = serve(out)
    for path in ("", "concordance?q=yod"):
        page.goto(f"{url}/{path}")
        assert f"{shard.name}: missing" in page.inner_text("main")
