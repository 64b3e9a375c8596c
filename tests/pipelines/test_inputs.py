import bz2
import gzip
import json
import lzma

import pyarrow as pa
import pytest

from samples import NEWS, write_jsonl
from tsheg.errors import InputError
from tsheg_pipelines.read.batches import record_row
from tsheg_pipelines.read.discover import discover
from tsheg_pipelines.read.formats import read_file
from tsheg_pipelines.read.records import LARGEST_RECORD, Record
from tsheg_schemas.settings import InputSettings

LINES = "".join(json.dumps({"id": n, "text": text}, ensure_ascii=False) + "\n" for n, text in enumerate(NEWS))
PACKERS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def read(path, content, **settings):
    path.write_bytes(content)
    return list(read_file(path, InputSettings(**settings)))


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        LINES.rstrip().encode(),
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("\n", "\n\n \n\ufeff").encode(),
        LINES.replace('"text"', '"Text"').replace('"id"', '"ID"').encode(),
    ],
)
def test_jsonl_as_people_save_it(tmp_path, content):
    assert [(record.id, record.text) for record in read(tmp_path / "a.JSONL", content)] == list(enumerate(NEWS))


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_with_several_members(tmp_path, suffix):
    records = read(tmp_path / f"a.jsonl.{suffix}", PACKERS[suffix](LINES.encode()) * 2)
    assert [record.text for record in records] == NEWS * 2


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("kept", [0, 200, -3])
def test_a_truncated_file_ends_in_a_reject(tmp_path, suffix, kept):
    *records, last = read(tmp_path / f"a.jsonl.{suffix}", PACKERS[suffix](LINES.encode())[:kept])
    assert (last.reason, last.detail[:20], last.spoils) == ("unreadable", "truncated or damaged", False)
    assert [record.text for record in records] == NEWS[: len(records)]


@pytest.mark.parametrize("lost", [2, 3, 4, 50])
def test_a_file_that_stops_inside_a_record_keeps_those_before(tmp_path, lost):
    *records, last = read(tmp_path / "a.jsonl", LINES.encode()[:-lost])
    assert ([record.text for record in records], last.line, last.reason) == (NEWS[:4], 5, "unreadable")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"text": "a', "invalid_json"),
        (b"[1]", "invalid_json"),
        (b"[" * 100_000, "too_deep"),
        (b'{"id": 1}', "no_text"),
        (b'{"text": null}', "no_text"),
        (b'{"text": ["a", 1]}', "no_text"),
        (b'{"text": "\xe0\xbd \xff"}', "bad_encoding"),
        (rb'{"text": "\ud800 \ud800"}', "bad_encoding"),
    ],
    ids=range(8),
)
def test_a_broken_line_costs_only_itself(tmp_path, line, reason):
    records = read(tmp_path / "a.jsonl", LINES.encode() + line + b"\n" + LINES.encode())
    broken = records.pop(5)
    assert (broken.line, broken.reason) == (6, reason)
    assert [record.text for record in records] == NEWS * 2


def test_a_record_past_the_limit_is_refused_and_the_next_is_read(tmp_path):
    huge, good, *_ = read(tmp_path / "a.jsonl", b'{"text": "' + b"a" * LARGEST_RECORD + b'"}\n' + LINES.encode())
    assert (huge.reason, good.line, good.text) == ("too_large", 2, NEWS[0])
    assert len(huge.text) < 1e6


def test_unicode_line_separators_and_nan_do_not_break_a_record(tmp_path):
    (record,) = read(tmp_path / "a.jsonl", '{"text": "ཀ\u2028ཁ\x85ག\tང", "score": NaN}'.encode())
    assert (record.text, record.fields) == ("ཀ\u2028ཁ\x85ག\tང", {"score": None})


def test_utf16_with_a_stray_last_byte_is_read_and_counted(tmp_path):
    (record,) = read(tmp_path / "a.txt", NEWS[0].encode("utf-16") + b"\n")
    assert record.text == NEWS[0] + "\ufffd"
    assert record_row(record, "a.txt")["replaced_characters"] == 1


def test_a_replacement_character_in_good_bytes_is_only_text(tmp_path):
    assert read(tmp_path / "a.txt", "ང\ufffd".encode()) == [Record(1, "ང\ufffd")]


def test_bad_bytes_outside_the_text_cost_only_themselves(tmp_path):
    content = b'{"id": "a\xff", "title": ["\\ud800"], "text": "b"}'
    assert read(tmp_path / "a.jsonl", content) == [Record(1, "b", "a\ufffd", {"title": ["\ufffd"]})]


def test_field_names(tmp_path):
    content = '{"url": "u", "content": "ང"}\n'.encode()
    with pytest.raises(InputError, match=r'line 1: no "text" field \(it has: url, content\)\. Pass --text-field'):
        read(tmp_path / "a.jsonl", content)
    with pytest.raises(InputError, match=r'no "key" field .* Pass --id-field'):
        read(tmp_path / "a.jsonl", content, text_field="content", id_field="key")
    assert read(tmp_path / "a.jsonl", content, text_field="content", id_field="url") == [Record(1, "ང", "u")]


@pytest.mark.parametrize(
    ("fields", "site"),
    [
        ({"url": "https://me:pw@News.Example.org:8080/a", "source": "x"}, "news.example.org"),
        ({"URL": "example.org/a"}, "example.org"),
        ({"url": "http://[", "source": "canon"}, "canon"),
        ({"source": 3}, None),
    ],
)
def test_site_and_metadata(fields, site):
    row = record_row(Record(1, "ང", 7, fields), "a.jsonl")
    assert (row["site"], row["source"], row["source_id"], json.loads(row["metadata"])) == (site, "a.jsonl", "7", fields)


def test_doc_id_hashes_text_and_id_but_not_place():
    def doc_id(line, text, own_id, source):
        return record_row(Record(line, text, own_id), source)["doc_id"]

    assert doc_id(1, "ང", "a", "x") == doc_id(9, "ང", "a", "y")
    assert len({doc_id(1, "ང", "a", "x"), doc_id(1, "ང", "b", "x"), doc_id(1, "aང", None, "x")}) == 3


def test_each_file_is_found_once_and_unknown_ones_are_named(tmp_path):
    for name in ["a/one.jsonl", "a/b[1]/two.TXT", "a/scan.tif", "a/.git/three.txt"]:
        write_jsonl(tmp_path / name, [])
    (tmp_path / "a" / "loop").symlink_to(tmp_path / "a")
    found = discover([f"{tmp_path}/a", f"{tmp_path}/*/one.jsonl", f"{tmp_path}/a/b[1]"])
    assert [file.path for file in found.files] == [tmp_path / "a/b[1]/two.TXT", tmp_path / "a/one.jsonl"]
    assert found.skipped == [f"{tmp_path}/a/scan.tif"]


@pytest.mark.timeout(20)
def test_a_glob_over_circles_of_links_ends(tmp_path):
    write_jsonl(tmp_path / "a" / "b" / "one.jsonl", [])
    for name in ("a/up", "a/again", "a/b/up"):
        (tmp_path / name).symlink_to(tmp_path)
    for pattern in ("**/*.jsonl", "**", "a/**/b/**/one.*"):
        assert [file.path.resolve() for file in discover([f"{tmp_path}/{pattern}"]).files] == [
            tmp_path / "a/b/one.jsonl"
        ]
