"""Tables, JSON, pages and archives, as people save them and at the limits."""

import csv
import gzip
import io
import json
from datetime import date

import brotli
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from archives import page, warc, wet
from reading import Trickle
from samples import NEWS
from tsheg.errors import InputError
from tsheg_pipelines.read.formats import read_file, read_stream
from tsheg_pipelines.read.records import LARGEST_RECORD
from tsheg_schemas.settings import InputSettings

TEXTS = [NEWS[0], 'ཁོས་"ཡིན", ཟེར།\n\nང; ཁོ\tམོ།', NEWS[1]]
OBJECTS = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]
HTML = {"Content-Type": "text/html"}


def read(path, content, **settings):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file(path, InputSettings(**settings)))


def table(separator=",", header=("id", "text"), **options):
    csv.writer(out := io.StringIO(), delimiter=separator, **options).writerows([header, *enumerate(TEXTS)])
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table()),
        ("a.CSV", table(";").encode("utf-8-sig")),
        ("a.tsv", table("\t").encode("utf-16")),
        ("a.csv", table("\t", quoting=csv.QUOTE_ALL, lineterminator="\r")),
        ("a.csv", "sep=;\nMy corpus;\n;\n" + table(";", (" ID", "Text ")) + ";\n\n"),
        ("a.json", json.dumps(OBJECTS)),
        ("a.JSON", json.dumps(OBJECTS, ensure_ascii=False, indent=2).encode("utf-16")),
        ("a.json", json.dumps({"version": "[1]", "train": OBJECTS[:2], "count": 3, "test": OBJECTS[2:]})),
        ("a.json.gz", gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode())),
    ],
    ids=range(9),
)
def test_tables_and_arrays_as_people_save_them(tmp_path, name, content):
    assert [{"id": record.id, "text": record.text} for record in read(tmp_path / name, content)] == OBJECTS


def test_a_bad_row_costs_only_itself(tmp_path):
    rows = read(tmp_path / "a.tsv", 'id\ttext\n1\t"ང་ཡིན།\n2\t"ཁོ" རེད།\n3\tཀ\tཁ\n4\tཇ།\n')
    assert [(row.line, getattr(row, "reason", row.text)) for row in rows] == [
        (2, '"ང་ཡིན།'),
        (3, '"ཁོ" རེད།'),
        (4, "invalid_csv"),
        (5, "ཇ།"),
    ]


def test_a_single_column_keeps_its_commas(tmp_path):
    assert [row.text for row in read(tmp_path / "a.csv", 'text\nཀ, ཁ\n"ག\nང"\n')] == ["ཀ, ཁ", "ག\nང"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,"ང་', "a quote is never closed"),
        ("a.json", json.dumps(OBJECTS)[:-1], "cut off"),
        ("a.parquet", "PAR1", "not Parquet"),
        ("a.warc", "<html>", "not a WARC file"),
    ],
)
def test_an_unreadable_file_is_a_reject(tmp_path, name, content, message):
    last = read(tmp_path / name, content)[-1]
    assert (last.reason, message in last.detail) == ("unreadable", True)


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "url;content\nu;ང\n"), ("a.json", '[{"url": 1, "content": 2}]')]
)
def test_a_misnamed_field_stops_the_run(tmp_path, name, content):
    with pytest.raises(InputError, match=rf'{name}, line 1: no "text" field \(it has: url, content\)'):
        read(tmp_path / name, content)


def test_a_stray_json_file_is_one_rejected_record(tmp_path):
    assert [row.reason for row in read(tmp_path / "manifest.json", '{"icons": [{"src": "a"}]}')] == ["no_text"]


values = st.recursive(
    st.none() | st.integers() | st.text('"\\[]{},ཀ\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('"}'), inner),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.text('"\\]},ཀ'), values)), st.integers(2, 9))
def test_an_array_reads_alike_wherever_its_chunks_end(items, chunk):
    content = json.dumps([{"text": text, "more": more} for text, more in items], ensure_ascii=False).encode()
    found = list(read_stream(Trickle(content, chunk), "a.json", InputSettings()))
    assert [(record.text, record.fields["more"]) for record in found] == items


def test_parquet_keeps_its_other_columns(tmp_path):
    columns = {"Content": [NEWS[0], None], "key": [7, 8], "date": [date(2020, 1, 2)] * 2, "score": [float("nan"), 1]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    good, empty = read_file(tmp_path / "a.parquet", InputSettings(text_field="content", id_field="key"))
    assert (good.text, good.id, good.fields) == (NEWS[0], 7, {"date": "2020-01-02", "score": None})
    assert (empty.line, empty.reason, empty.id) == (2, "no_text", 8)


def test_main_text_is_kept_and_furniture_is_not(tmp_path):
    body = f"""<div class="wrap has-sidebar"><ul><li><a href="/">གཙོ་ངོས།</a><li><a href="/a">གསར་འགྱུར།</a></ul>
        <h1><a href="/self">ཁ་བྱང་།</a></h1><script>var a = "ཀ";</script><p hidden>ཁ</p>
        <p>བ<b>ོ</b>ད་<a href="/x">ཡི</a>ག་<span>སློབ་\n   གྲྭ</span>&#3853;</p><p>ཇ།</p><p>{NEWS[1]}</p>
        <div class="share-bar">བརྒྱུད་སྐུར། <a href=/x>WeChat</a></div></div><footer>པར་དབང་།</footer>"""
    head = '<link rel="canonical" href="https://example.org/a"><meta property="article:published_time" content="2020">'
    (record,) = read(tmp_path / "a.HTM", page(body, head))
    assert [line for line in map(str.strip, record.text.split("\n")) if line] == [
        "ཁ་བྱང་།",
        "བོད་ཡིག་སློབ་གྲྭ།",
        "ཇ།",
        NEWS[1],
    ]
    assert record.fields == {"title": "མིང་།", "url": "https://example.org/a", "date": "2020"}


@pytest.mark.parametrize(
    "content",
    [
        page(NEWS[1], '<meta charset="gb18030">').encode("gb18030"),
        page(NEWS[1], '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-1">').encode(
            "ascii", "xmlcharrefreplace"
        ),
        page(NEWS[1], '<meta charset="gb2312">').encode("utf-16"),
        page(NEWS[1]).encode(),
        b"<!-- \xa9 -->" + page(NEWS[1]).encode(),
        page(NEWS[1]).encode() + b"<meta",
        page(NEWS[1], '<meta charset="gb2312">').encode("gb18030"),
        page(NEWS[1], '<META content="text/html; CHARSET=GBK" http-equiv="content-type">').encode("gb18030"),
    ],
    ids=["gb18030", "entities", "bom", "undeclared", "a stray byte", "cut off in a tag", "gb2312", "gbk"],
)
def test_a_pages_encoding(tmp_path, content):
    assert [record.text for record in read(tmp_path / "a.html", content)] == [NEWS[1]]


@pytest.mark.parametrize("name", ["a.warc", "a.WARC.gz"])
def test_every_page_of_an_archive_is_accounted_for(tmp_path, name):
    body = page(NEWS[1])
    responses = [
        ("https://example.org/1", "200 OK", {"Content-Type": "text/html; charset=GB18030"}, body.encode("gb18030")),
        ("https://example.org/2", "200 OK", HTML | {"Content-Encoding": "gzip"}, gzip.compress(body.encode())),
        ("https://example.org/3", "200 OK", HTML | {"Content-Encoding": "br"}, brotli.compress(body.encode())),
        ("https://example.org/4", "404 Not Found", HTML, body.encode()),
        ("https://example.org/5", "200 OK", {"Content-Type": "image/png"}, b"\x89PNG"),
    ]
    content = warc(responses, name.endswith("gz"))
    rows = read(tmp_path / name, content)
    assert [getattr(row, "reason", row.text) for row in rows] == [*[NEWS[1]] * 3, "http_error", "no_text"]
    assert (rows[0].fields["url"], rows[0].fields["title"]) == ("https://example.org/1", "མིང་།")
    cut = read(tmp_path / name, warc(responses[:2], name.endswith("gz"))[:-30])
    assert [getattr(row, "reason", row.text) for row in cut] == [NEWS[1], "truncated"]


def test_wet(tmp_path):
    (record,) = read(tmp_path / "a.warc.wet.gz", wet({"https://example.org/": NEWS[0]}))
    assert (record.text, record.fields["url"]) == (NEWS[0], "https://example.org/")


ZEROS = gzip.compress(b"a" * 50_000_000)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.html", "<div>" * 200_000, "too_deep"),
        ("a.html", "<div></b>" * 200_000, "too_deep"),
        ("a.json", "[" * 1_000_000, "too_deep"),
        ("a.txt.gz", ZEROS * 200, "too_large"),
        ("a.html.gz", ZEROS * 200, "too_large"),
        ("a.jsonl.gz", ZEROS * 200, "compression_bomb"),
        ("a.jsonl.gz", gzip.compress(b"{}\n" * 1_000_000) * 100, "compression_bomb"),
        ("a.warc.gz", ZEROS * 200, "truncated"),
        (
            "a.warc",
            warc(
                [
                    (
                        "http://a/",
                        "200 OK",
                        HTML | {"Content-Encoding": "gzip"},
                        gzip.compress(b"a" * (LARGEST_RECORD + 9)),
                    )
                ]
            ),
            "too_large",
        ),
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused(tmp_path, name, content, reason):
    assert read(tmp_path / name, content)[-1].reason == reason


def test_a_tracking_image_does_not_hide_the_title(tmp_path):
    content = f"<head><noscript><img src=a></noscript><title>མིང་།</title></head><p>{NEWS[1]}"
    assert [(record.text, record.fields) for record in read(tmp_path / "a.html", content)] == [
        (NEWS[1], {"title": "མིང་།"})
    ]


def test_parquet_with_a_damaged_column(tmp_path):
    pq.write_table(pa.table({"text": ["ཀ"], "site": ["abcd"]}), sink := io.BytesIO(), compression="none")
    assert "damaged" in read(tmp_path / "a.parquet", sink.getvalue().replace(b"abcd", b"ab\xffd"))[0].detail


def test_an_array_saved_as_jsonl(tmp_path):
    assert [record.text for record in read(tmp_path / "a.jsonl", json.dumps(OBJECTS, indent=1))] == TEXTS


def test_a_cell_of_too_many_lines_costs_only_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr("tsheg_pipelines.read.delimited.MOST_LINES", 10)
    large, last = read(tmp_path / "a.csv", 'text,id\n"' + 'ཀ ""ཁ""\n' * 15 + '",1\nག,2\n')
    assert (large.reason, last.text, last.id) == ("too_large", "ག", "2")
