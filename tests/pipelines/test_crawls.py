"""Pages and WARC archives as crawlers leave them."""

import gzip
import random

import brotli
import pytest

from archives import page, warc
from reading import outcomes, read
from samples import made_up
from tsheg_pipelines.read.streams import zstd

TEXTS = [made_up(seed, 3) for seed in range(5)]
HTML = {"Content-Type": "text/html"}
BODY = page(TEXTS[1]).encode()
RECORDS = [warc([(f"https://example.org/{at}", "200 OK", HTML, page(text).encode())]) for at, text in enumerate(TEXTS)]


def test_zstd_with_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert outcomes("a.txt.zst", packer.compress(TEXTS[0].encode()) + packer.flush()) == TEXTS[:1]


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_a_zstd_archive_with_a_dictionary_whole_and_cut(pack):
    dictionary = zstd.train_dict([made_up(seed).encode() for seed in range(30)], 2000)
    head = b"\x5d\x2a\x4d\x18" + len(content := pack(dictionary.dict_content)).to_bytes(4, "little") + content
    archive = head + b"".join(zstd.compress(record, zstd_dict=dictionary) for record in RECORDS)
    assert outcomes("a.warc.zst", archive) == TEXTS
    assert outcomes("a.warc.zst", archive[:-20]) == [*TEXTS[:4], "truncated"]


def with_wrong_checksum(content):
    return (packed := gzip.compress(content))[:-8] + b"0000" + packed[-4:]


def test_a_page_that_fails_its_checksum_is_not_kept():
    members = [gzip.compress(RECORDS[0]), with_wrong_checksum(RECORDS[1]), gzip.compress(RECORDS[2])]
    assert outcomes("a.warc.gz", b"".join(members)) == [TEXTS[0], "truncated"]
    long = page(TEXTS[1] + f"<!-- {random.Random(0).randbytes(40_000).hex()} -->" + TEXTS[2]).encode()
    damaged = ("https://example.org/", "200 OK", HTML | {"Content-Encoding": "gzip"}, with_wrong_checksum(long))
    assert outcomes("a.warc", warc([damaged]) + RECORDS[0]) == ["truncated", TEXTS[0]]


def test_a_page_that_the_crawler_cut_is_marked_and_ends_in_a_whole_syllable():
    content = warc([("https://example.org/", "200 OK", HTML, "<p>བོད་ཀྱི་སྐད".encode()[:-1])])
    (record,) = read("a.warc", content.replace(b"Type: response", b"Type: response\r\nWARC-Truncated: length"))
    assert (record.text, record.fields["truncated"]) == ("བོད་ཀྱི་", "length")


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"transfer-encoding": "Chunked"}, b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)),
        ({"CONTENT-ENCODING": "BR"}, brotli.compress(BODY)),
        ({"content-encoding": "Zstd"}, zstd.compress(BODY)),
        ({"Content-Encoding": "gzip"}, BODY),
        ({"content-type": "TEXT/HTML; CHARSET=GB2312"}, page(TEXTS[1]).encode("gb18030")),
    ],
    ids=range(5),
)
def test_headers_in_any_case(headers, body):
    content = warc([("https://example.org/", "200 OK", headers, body)])
    odd = content.replace(b"WARC-Type: response", b"warc-type: Response").replace(b"https:", b"HTTPS:")
    assert outcomes("a.warc", content) == outcomes("a.warc", odd) == [TEXTS[1]]


def test_superscripts_stay_apart_and_links_to_notes_go():
    body = '<p>10<sup>3</sup> ༡༠<sup>༣</sup> H<sub>2</sub>O 4<sup>th</sup> བོད་<sup><a href="#n">[1]</a></sup>ཡིག</p>'
    assert outcomes("a.html", page(body)) == ["10³ ༡༠^༣ H₂O 4th བོད་ཡིག"]
