"""Files in archives, and files that are damaged anywhere."""

import gzip
import io
import json
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from book_files import docx, run, tarred, zipped
from reading import outcomes, read
from sample_files import SAMPLES
from tsheg.errors import InputError, PassingError
from tsheg_pipelines.learn.weights import matches
from tsheg_pipelines.read import streams
from tsheg_pipelines.read.batches import without_spoiled
from tsheg_pipelines.read.formats import read_file, read_stream
from tsheg_pipelines.read.input_file import local_file
from tsheg_schemas.settings import InputSettings

FILES = {
    "དེབ/ཀ.DOCX": docx(run("ཀ")),
    "b.jsonl.gz": gzip.compress(json.dumps({"text": "ཁ"}).encode()),
    "__MACOSX/._a.txt": "ཉ",
    "~$a.docx": "ཉ",
    "cover.jpg": "ཉ",
    "broken.epub": "ཉ",
    "list.csv": "name,size\n",
    "../more.zip": zipped({"c.txt": "ག"}),
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.ZIP", zipped(FILES, method)) for method in (zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)),
        ("a.tar", tarred(FILES)),
        ("a.tgz", tarred(FILES, "gz")),
        ("a.tar.xz", tarred(FILES, "xz")),
    ],
    ids=range(6),
)
def test_each_member_is_accounted_for(name, content):
    assert [(record.member, getattr(record, "reason", record.text)) for record in read(name, content)] == [
        ("/དེབ/ཀ.DOCX", "ཀ"),
        ("/b.jsonl.gz", "ཁ"),
        ("/cover.jpg", "unknown_kind"),
        ("/broken.epub", "unreadable"),
        ("/list.csv", "unreadable"),
        ("/../more.zip/c.txt", "ག"),
    ]


def test_a_weight_names_an_archive_or_a_member():
    assert [matches(pattern, "in/a.zip/b/c.txt") for pattern in ("a.zip", "c.txt", "b")] == [True, True, False]


@pytest.mark.parametrize("kept", [1024, 1100])
def test_a_tar_file_that_is_cut_between_members_is_not_taken_for_whole(kept):
    assert outcomes("a.tar", tarred({"a.txt": "ཀ", "b.txt": "ཁ"})[:kept]) == ["ཀ", "unreadable"]


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    (tmp_path / "secret.txt").write_text("ཉ")
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        (link := tarfile.TarInfo("a.txt")).type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "secret.txt")
        archive.addfile(link)
    assert outcomes("a.tar", out.getvalue()) == []


def test_a_member_with_a_password():
    content = bytearray(zipped({"a.txt": "ཀ", "b.txt": "ཁ"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert outcomes("a.zip", bytes(content)) == ["encrypted", "ཁ"]


def test_nesting_and_expansion_are_limited_over_all_levels(monkeypatch):
    content = zipped({"a.txt": "ཀ"})
    for _ in range(4):
        content = zipped({"a.zip": content})
    assert outcomes("a.zip", content) == ["too_deep"]
    monkeypatch.setattr(streams, "BOMB_BYTES", 3_000_000)
    book = docx(" " * 1_000_000)  # harmless alone
    assert outcomes("a.zip", zipped({"b.zip": zipped({f"{at}.docx": book for at in range(50)})}))[2:] == [
        "compression_bomb"
    ]


@pytest.mark.parametrize("fault", [TimeoutError("timed out"), OSError("lost"), PassingError("slow down")])
def test_a_fault_of_the_moment_is_never_taken_for_damage(fault):
    class Failing(io.BytesIO):
        def readinto(self, buffer):
            raise fault

    for name, content in SAMPLES.items():
        with pytest.raises(type(fault)) as raised:
            next(read_stream(Failing(content), name, InputSettings()))
        assert raised.value is fault


@settings(max_examples=300)
@given(st.sampled_from(sorted(SAMPLES)), st.floats(0, 1), st.sampled_from([0, 1, 9, 10**6]), st.binary(max_size=3))
def test_damage_anywhere_gives_records_or_rejects(name, place, lost, put):
    at = max(1, int(place * len(content := SAMPLES[name])))
    try:
        records = read(name, content[:at] + put + content[at + lost :])
    except InputError as error:
        records = ["(it has: " in str(error)]
    assert all(records)
    assert records or name.endswith((".csv", ".tsv", ".warc"))  # these can end before their first record
    assert all(
        getattr(record, "reason", None) or record.text.encode() is not None for record in records if record is not True
    )


def test_a_wrong_checksum_takes_back_the_records_of_its_own_member_only(tmp_path):
    line = b'{"text": "a"}\n'
    content = zipped({"a.jsonl": line, "b.jsonl": line * 9000 + b'{"text": "b"}', "c.jsonl": line}, zipfile.ZIP_STORED)
    (tmp_path / "a.zip").write_bytes(content.replace(b'"b"}', b'"x"}'))
    records = without_spoiled(lambda read: list(read(local_file(str(tmp_path / "a.zip")))), InputSettings())
    assert [getattr(record, "reason", record.text) for record in records] == ["a", "unreadable", "a"]


def test_a_member_at_a_wild_offset_costs_only_itself(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.txt": "ཀ", "b.txt": "ཁ"})[9:])
    records = read_file(tmp_path / "a.zip", InputSettings())
    assert [getattr(record, "reason", record.text) for record in records] == ["unreadable", "ཁ"]


@pytest.mark.parametrize(("name", "packing"), [("a.tar", ""), ("a.tgz", "gz")])
def test_joined_tar_files_are_read_to_their_end(name, packing):
    first, second = tarred({"a.txt": "ཀ"}, packing), tarred({"b.txt": "ཁ", "a.txt": "ག"}, packing)
    assert outcomes(name, first + second + first) == ["ཀ", "ཁ", "ག", "ཀ"]
    assert outcomes(name, first + second[:30]) == ["ཀ", "unreadable"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("藏文/故事.txt", "gbk"),
        ("大乗.txt", "gbk"),
        ("དེབ.txt", "gb18030"),
        ("Müller.txt", "cp437"),
        ("དེབ.txt", "utf-8"),
    ],
)
def test_a_name_in_a_zip_file_that_declares_no_encoding(name, encoding):
    stand_in = "x" * len(name.encode(encoding))
    (record,) = read("a.zip", zipped({stand_in: "ཀ"}).replace(stand_in.encode(), name.encode(encoding)))
    assert record.member == f"/{name}"


@pytest.mark.parametrize("name", SAMPLES)
def test_gzip_is_known_by_its_content(name):
    """A store sends an object with `Content-Encoding: gzip` as it holds it."""
    assert read(name, gzip.compress(SAMPLES[name])) == read(name, SAMPLES[name])
