"""Pages, orders, filters, statistics and downloads."""

import csv
import io
import json
import math
import re
import shutil

import pytest
from typer.testing import CliRunner

import tsheg
from annotated import FIRST_RELEASE, write_build
from builds import Published
from tsheg.errors import InputError, SettingsError
from tsheg_app.cli import app
from tsheg_app.search.corpus import Searchable
from tsheg_pipelines.read.origin import iso_date


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def command(*arguments):
    return CliRunner().invoke(app, ["search", *map(str, arguments)], catch_exceptions=False).stdout_bytes.decode()


@pytest.mark.parametrize("sort", [None, "left", "right"])
def test_pages_join_up_to_all_lines_in_order(tmp_path, sort):
    syllables = [first + vowel for first in "ཀཁགང" for vowel in ("", "ི", "ུ")]
    sentences = [f"{a}་ {b}་ ཡོད་ {b}་ {a}" for a in syllables for b in syllables]
    corpus = Searchable(
        write_build(tmp_path, [[{"sentences": [each]} for each in sentences[half::2]] for half in (0, 1)])
    )
    pages = [corpus.search("ཡོད", start, 50, sort) for start in (0, 50, 100, 150)]
    lines = [line for page in pages for line in page.lines]
    assert {page.total for page in pages} == {len(set(lines))} == {144}
    assert lines == list(corpus.lines("ཡོད", sort))
    outwards = [line.left.split("་")[::-1] if sort == "left" else line.right.split("་") for line in lines]
    assert (outwards == sorted(outwards)) == bool(sort)


@pytest.mark.parametrize("side", ["left", "right"])
def test_lines_are_sorted_as_in_a_dictionary(tmp_path, side):
    words = ["ཀ", "སྐར", "ཁང", "རྒྱལ", "ཆུ", "རྟ", "མེ", "ས"]
    corpus = Searchable(write_build(tmp_path, [[{"sentences": [f"{word}་ ན་ {word}"]} for word in sorted(words)]]))
    assert [getattr(line, side).strip("་") for line in corpus.lines("ན", side)] == words


@pytest.mark.parametrize("to", ["jsonl", "csv", "text"])
def test_a_line_can_be_cited(written, to):
    printed = command(written.build.folder, "ནམ་མཁའ", "--record", "sutra/*", "--to", to)
    assert re.findall(r"made-up\.jsonl|sutra/1|7[ab]", printed) == ["made-up.jsonl", "sutra/1", "7b"]


def test_a_page_is_that_of_the_last_mark_before_the_match(written):
    assert [line.page for line in written.lines("[]", record="sutra/1")] == ["7b", "7b", "8a", "8a", "8a"]
    assert {line.page for line in written.lines("ཇ")} == {None}


def test_matches_are_counted_by_record(written):
    assert [row[:3] for row in rows(written.distribution("ཆོས", "record"))] == [
        ("made-up.jsonl:2", "made-up.jsonl", 1),
        ("sutra/1", "made-up.jsonl", 1),
    ]
    with pytest.raises(SettingsError, match="matches no record"):
        written.count("ཆོས", record="sutra/2")


def test_a_date_filter_says_what_it_cannot_place(tmp_path):
    dates = [None, "2013", "2014", "2014-02", "2014-03-09", "2015"]
    build = write_build(tmp_path, [[{"date": date, "sentences": [f"ཇ་ {date}"]} for date in dates]])
    corpus, found = Searchable(build), Searchable(build).search("ཇ", since="2014-03")
    assert (found.total, found.notes[0][:14]) == (2, "2 more matches")
    assert [line.date for line in corpus.lines("ཇ", since="2014-03", undated=True)] == [None, "2014"]
    for options, note in (["--count"], "2 more matches"), ([], "2 more matches"), (["--show=keywords"], "2 documents"):
        assert note in CliRunner().invoke(app, ["search", str(tmp_path), "ཇ", "--since=2014-03", *options]).stderr
    with pytest.raises(SettingsError, match="since 2015 is after until 2014-12"):
        corpus.count("ཇ", since="2015", until="2014-12")
    assert corpus.count("ཇ", since="2014-03", until="2014") == 1


def test_keywords_say_that_they_use_no_query(written):
    arguments = ["search", str(written.build.folder), "ཇ", "--show=keywords", "--profile=classical"]
    assert "The query is not used" in CliRunner().invoke(app, arguments).stderr


def test_arguments_can_be_narrowed_to_one_role(written):
    assert [row[:3] for row in rows(written.arguments("འཐུང", role="arg1"))] == [("arg1", "ཁོ", 1), ("arg1", "ང", 1)]
    with pytest.raises(SettingsError, match="arg1, arg2"):
        written.arguments("འཐུང", role="object")


def test_a_line_is_its_documents_text_and_runs_on_into_other_sentences(written):
    texts = {row["doc_id"]: row["text"] for row in Published(written.build.folder.parent.parent).documents}
    for line in written.lines("ཆོས"):
        assert texts[line.doc_id][line.start : line.end] == line.match
        assert line.left + line.match + line.right in texts[line.doc_id].replace("\n", " ")
    assert written.search("ནམ་མཁར").lines[0].left == "ནམ་མཁའི་སྤྲིན། "


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({}, 3),
        ({"with_repeats": True}, 4),
        ({"site": "BLOG.*"}, 1),
        ({"site": "made-up.jsonl", "profile": "Modern"}, 3),
        ({"profile": "classical"}, 0),
        ({"since": "2016-03-05"}, 1),
        ({"since": "2016/3/4", "until": 2016}, 2),
        ({"until": "2017-04"}, 2),
    ],
)
def test_filters(written, filters, count):
    assert written.count("ཇ", **filters) == count


def test_a_site_that_the_build_lacks_is_a_mistake(written):
    with pytest.raises(SettingsError, match=r"matches no site or file\. Some are: blog\.example"):
        written.count("ཇ", site="blogg.example")


def test_dates_are_read_as_far_as_they_are_sure(written):
    spelt = ["2017-03-25T10:00:00Z", "2017年3月25日", "༢༠༡༧.༣.༢༥", "20170325", "March 25, 2017"]
    assert set(map(iso_date, spelt)) == {"2017-03-25"}
    assert list(map(iso_date, ["Mar 2017", "03/04/2017", "yesterday"])) == ["2017-03", "2017", None]
    with pytest.raises(SettingsError, match="not a clear date"):
        written.count("ཇ", since="03/04/2017")


def test_frequencies_and_rates_count_words_and_not_punctuation(written):
    assert rows(written.frequencies(profile="classical")) == [
        (word, 1, 250_000) for word in ("ཆོས", "ནམ་མཁའ", "བསྟན", "ས")
    ]
    assert [row[:2] for row in rows(written.frequencies('[role="arg2"] []', "lemma"))] == [("ཇ འཐུང", 2), ("ཆང མ", 1)]
    assert rows(written.distribution("ནམ་མཁའ", "year")) == [
        ("2016", 1, 19, 52631.58),
        ("2017", 2, 13, 153846.15),
        ("undated", 1, 4, 250_000),
    ]
    assert written.distribution("ནམ་མཁའ")["site"].to_pylist() == ["blog.example", "made-up.jsonl", "news.example"]


def test_collocations_arguments_and_keywords(written):
    assert rows(written.collocations('[lemma="འཐུང"]', left=1, right=0)) == [
        ("ཇ", 2, 2, round(14 + math.log2(4 / 5), 2))
    ]
    assert rows(written.collocations("ནམ་མཁའ", left=0, right=1, least=1, profile="classical"))[0][:2] == ("ས", 1)
    assert rows(written.arguments("བཏུངས"))[0] == ("arg2", "ཇ", 2, 2, round(14 + math.log2(4 / 5), 2))
    assert rows(written.keywords(profile="classical"))[0] == ("བསྟན", 1, 0, 250_000, 0, round(2 * math.log(36 / 4), 1))
    assert (
        rows(written.collocations("ཧཱུྃ")) == rows(written.frequencies("ཧཱུྃ")) == rows(written.keywords(since="2030")) == []
    )


@pytest.mark.parametrize(("to", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_spreadsheet_gets_text_and_no_formula(written, to, separator):
    printed = command(written.build.folder, "ཆང", "--to", to)
    (line,) = csv.DictReader(io.StringIO(printed.removeprefix("\ufeff")), delimiter=separator)
    assert (printed[0], line["match"], line["title"]) == ("\ufeff", "ཆང", "'=1+1")


def test_the_command_searches_a_build_of_the_first_release_and_writes_nothing(tmp_path):
    out = shutil.copytree(FIRST_RELEASE, tmp_path / "corpus")
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    sentences = [row for row in Published(out).sentences if not row["duplicate"]]
    verbs = sum(row["upos"].count("VERB") for row in sentences)
    assert command(out, '[upos="VERB"]', "--count") == f"{verbs}\n"
    assert command(out, '[upos="VERB"]').count("⟦") == verbs > 20
    assert json.loads(command(out, "--show", "frequencies", "--limit", 1, "--to", "jsonl"))["count"] > 5
    assert [line.page for line in tsheg.open_build(out).lines('[upos="VERB"]')] == [None] * verbs
    with pytest.raises(InputError, match="no arguments, since an earlier release"):
        tsheg.open_build(out).count('[role="arg1"]')
    with pytest.raises(InputError, match="no entities, since an earlier release"):
        tsheg.open_build(out).count('[entity="PLACE"]')
    assert before == {path: path.stat().st_mtime_ns for path in out.rglob("*")}
