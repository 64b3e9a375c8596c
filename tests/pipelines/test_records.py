"""JSON and tables as programs and people really write them: no record merges, splits or vanishes."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reading import outcomes, read
from tsheg.errors import InputError
from tsheg_pipelines.read import json_events
from tsheg_pipelines.read.batches import broken_row, record_row
from tsheg_pipelines.read.origin import year_of

A, B, C = ('{"text": "ཀ"}', '{"text": "ཁ"}', '{"text": "ག"}')
BAD = "invalid_json"


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (f'{{"data": [{A}, "ང", 7, null, {B}], "tags": ["a"]}}', ["ཀ", BAD, BAD, BAD, "ཁ"]),
        (f'{{"data": ["ང", {{"id": 1}}, {A}]}}', [BAD, "no_text", "ཀ"]),
        (f'{{"response": {{"found": 2, "docs": [{A}, {B}]}}}}', ["ཀ", "ཁ"]),
        (f'{{"text": "ང", "comments": [{A}]}}', ["ང"]),
        (f'{{"comments": [{A}], "text": "ང"}}', ["ཀ", "ང"]),
        (f"\ufeff[{A},\n]\n\ufeff[{B}]{C}", ["ཀ", "ཁ", "ག"]),
        ('[{"text": "ཀ\tNaN\n", "a": NaN, "b": -Infinity, "c": 1e999, "d": 123456789012345678901234}]', ["ཀ\tNaN\n"]),
        (r'[{"text": "\ud83d\ude00\udc80 \\ud800"}, {"text": "\ud800 \ud800"}]', ["😀\ufffd \\ud800", "bad_encoding"]),
        (f'[{A}, {{"text": oops}}, {B}, {{"text" "ང"}}, {C}]', ["ཀ", BAD, "ཁ", BAD, "ག"]),
        (f'{{"a": [{A}, {{"text": oops}}, {B}], "b": [{C}]}}', ["ཀ", BAD, "ཁ", "ག"]),
        (f'{A}\n{{"text": oops}}\n{B}\n{C}', ["ཀ", BAD, "ཁ", "ག"]),
        (f'[{A}, {{"text": "ང", "a": {"[" * 600}{"]" * 600}}}, {B}]', ["ཀ", "too_deep", "ཁ"]),
        (f'[{A}, {{"text": "{"ང" * 9000}"}}, {B}]', ["ཀ", "too_large", "ཁ"]),
        (f'[{A}, {{"text": "ང', ["ཀ", "unreadable"]),
        (f"// a comment\n[{A}, {B}", [BAD, "ཀ", "ཁ"]),
        (" ", []),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("chunk", [3, 1000])
def test_each_item_of_a_json_file_is_accounted_for(monkeypatch, content, wanted, chunk):
    monkeypatch.setattr(json_events, "LARGEST_RECORD", 9000)
    assert outcomes("a.json", content, chunk=chunk) == wanted


def test_metadata_that_is_nested_too_deeply_costs_only_its_record():
    def nested(depth):
        return '{"text": "ཀ", "a": ' + '{"a": ' * depth + '"a@example.org"' + "}" * (depth + 1) + "\n"

    assert outcomes("a.jsonl", nested(600) + nested(150)) == ["too_deep", "ཀ"]


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ('id\ttext\n1\t"ཀ\n2\tཁ\n3\tག"\n4\tང\n', ['"ཀ', "ཁ", 'ག"', "ང"]),
        ('text\tid\n"ཀ\t1\n' + "ཁ\t2\n" * 5 + 'ག"\t3\n', ['"ཀ', *"ཁ" * 5, 'ག"']),
        ('id\ttext\n1\t"ཀ\n\tཁ"\n2\t"ག\nང"\n', ["ཀ\n\tཁ", "ག\nང"]),
        ('"id", "text"\n1, "ཀ, ཁ"\n', ["ཀ, ཁ"]),
        ("id\ttext\n1\tཀ\rཁ\n2\tག\n", ["ཀ\nཁ", "ག"]),
        ('text,id\r\nཀ\rཁ,"1,2"\r\r\nག,2\r\n', ["ཀ\nཁ", "ག"]),
        ("id\ttext\n1\tཀ\n\ufeffID\tText\n2\tཁ\n", ["ཀ", "ཁ"]),
    ],
)
def test_rows_neither_merge_nor_split(content, wanted):
    assert outcomes("a.tsv", content) == wanted


cells = st.text("ཀཁ་། \"',;|\\{}[]NaN", min_size=1).filter(str.strip)


@settings(max_examples=60)
@given(st.lists(st.lists(cells, min_size=1, max_size=3).map("\n".join)), st.sampled_from(",;\t"), st.integers(1, 9))
def test_what_a_library_wrote_is_read_back(texts, separator, chunk):
    csv.writer(table := io.StringIO(), delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    objects = [{"text": text, "score": float("nan")} for text in texts]
    files = {"a.csv": table.getvalue(), "a.json": json.dumps(objects), "a.jsonl": "\n".join(map(json.dumps, objects))}
    assert [outcomes(name, content, chunk=chunk) for name, content in files.items()] == [texts] * 3


@settings(max_examples=60)
@given(st.lists(cells.filter(lambda cell: cell.count('"') < 2)))
def test_a_tsv_file_that_quotes_nothing_keeps_its_rows(texts):
    assert outcomes("a.tsv", "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts))) == texts


URL, DATE = "https://example.org/a", "2021-04-09T06:15:00Z"


@pytest.mark.parametrize(
    "fields",
    [
        {"u": URL, "ts": DATE},
        {"url": URL, "timestamp": DATE},
        {"added": "2024", "created": DATE, "metadata": {"url": URL}},
        {"metadata": {"URL": URL, "date": DATE}, "ts": "2024"},
        {"meta": json.dumps({"url": URL, "timestamp": DATE})},
        {"warc_headers": {"warc-target-uri": URL, "warc-date": DATE}, "u": "7", "timestamp": 12.5},
    ],
)
def test_the_address_and_date_are_found_where_crawlers_put_them(fields):
    row = record_row(*read("a.jsonl", json.dumps(fields | {"text": "ཀ"})), "a.jsonl")
    assert (row["url"], row["site"], row["date"], json.loads(row["metadata"])) == (URL, "example.org", DATE, fields)


def test_years():
    dates = ["1617948900", "1617948900123", "1617948900.5", "༢༠༢༡ལོའི་ཟླ་༤", "20210409061500", "9 April 2021"]
    assert (set(map(year_of, dates)), year_of("12.5"), year_of(None)) == ({"2021"}, None, None)


def test_a_nested_list_of_paragraphs_as_the_text():
    row = {"Article": {"body": ["ཀ།", None, "ཁ།"], "title": "ག", "key": 7}}
    pq.write_table(pa.Table.from_pylist([row]), parquet := io.BytesIO())
    for name, content in {
        "a.json": json.dumps({"a": [row]}),
        "a.jsonl": json.dumps(row),
        "a.parquet": parquet.getvalue(),
    }.items():
        (record,) = read(name, content, text_field="article.body", id_field="article.key")
        assert (record.text, record.id, record_row(record, name)["title"]) == ("ཀ།\n\nཁ།", 7, "ག")
    with pytest.raises(InputError, match=r"it has: Article\.body, Article\.title"):
        read("a.jsonl", json.dumps(row))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("<p>ཀ<b>ི</b>།&nbsp;ཁ།</p><P>ག།<br/>ང།<script>a()</script></P>", "ཀི།\xa0ཁ།\n\nག།\nང།"),
        ("ཀ།\n\n<<ཁ>> <Lhasa> <a@example.org> <title> ག།<br>", "ཀ།\n\n<<ཁ>> <Lhasa> <a@example.org> <title> ག།"),
        ("<html><title>ཀ</title><nav>ཁ</nav><p>ག་ང་ཅ།</p>", "ག་ང་ཅ།"),
        ("a<b and c>d &#3904;&quot; ?a&copy=1 &nothing;", 'a<b and c>d ཀ" ?a&copy=1 &nothing;'),
    ],
)
def test_html_in_a_field(text, wanted):
    assert outcomes("a.jsonl", content := json.dumps({"text": text})) == [wanted]
    assert outcomes("a.jsonl", content, html=False) == [text]


LINES = ["ཁྱིམ་གྱི་མདུན་དུ་ཤིང་", "སྡོང་གཅིག་ཡོད། དེའི་སྟེང་", "དུ་བྱེའུ་ཞིག་བབས་སོང་།", "ཞི་མིས་མཐོང་།"]


@pytest.mark.parametrize(
    ("items", "separator"),
    [(LINES, "\n"), ([f"{line} " for line in LINES], "\n"), (LINES[2:], "\n\n"), (["ལེའུ་", "".join(LINES)], "\n\n")],
)
def test_a_list_holds_lines_if_they_stop_inside_clauses(items, separator):
    assert outcomes("a.jsonl", json.dumps({"text": items})) == [separator.join(items)]


@pytest.mark.parametrize(
    "write",
    [
        lambda each: json.dumps(each, indent=1),
        lambda each: json.dumps(each, indent="\t").replace("\n", "\r\n"),
        lambda each: json.dumps(each, indent=0),
        lambda each: json.dumps(each, separators=(",\n ", ": ")),
    ],
)
def test_indented_objects_saved_as_jsonl(write):
    objects = [{"boxes": [{"x": 1}], "text": text} for text in "ཀཁ"]
    assert outcomes("a.jsonl", "\n".join(map(write, objects))) == ["ཀ", "ཁ"]


@pytest.mark.parametrize("start", ["{", '{"id": 1,'])
def test_a_broken_first_line_is_not_taken_for_indented_json(start):
    assert outcomes("a.jsonl", f"{start}\n{A}\n{B}\n") == [BAD, "ཀ", "ཁ"]


@pytest.mark.parametrize(("name", "form"), [("a.jsonl", "{}\n{}\n"), ("a.json", '[{}" oops}}, {}]')])
def test_a_broken_record_is_readable_and_has_its_address(name, form):
    whole = {"ID": 7, "link": URL, "title": 'མིང་"ཀ"', "text": "ཁ་པར།\n༡༣༨༠༠༠༠༠༠༠༡ 😀 a@example.org ཀ་ཁ"}
    content = json.dumps(whole).replace("/", "\\/").replace("@", "\\u0040")
    broken, _ = read(name, form.format(content[: -4 if name == "a.jsonl" else -2], A))
    row = broken_row(broken, name, True)
    assert (row["url"], row["title"], row["source_id"]) == (URL, whole["title"], "7")
    assert "ཁ་པར།\n<phone> 😀 <email> ཀ་" in row["text"].decode()
    assert b"\\" not in row["text"]
