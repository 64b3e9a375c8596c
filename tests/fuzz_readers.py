"""Fuzzes the readers with atheris, outside the test suite. libFuzzer's options pass through.

An input's first byte chooses its kind. Books' parts are fuzzed unpacked, so that changes reach their XML.
"""

import io
import sys
import tempfile
import zipfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tsheg_pipelines"]):
    from tsheg_pipelines.clean.markers import marks_in
    from tsheg_pipelines.read.batches import broken_row, record_row
    from tsheg_pipelines.read.books import docx, epub, markdown, ocr, odt, pdf, rtf, subtitles, tei, xhtml  # noqa: F401

from book_files import alto, page_xml, zipped
from reading import read
from sample_files import SAMPLES
from tsheg.errors import InputError

MARKED = "[1a]\n[1a.1]{T1}<k1ཀ།>ཁ་[ག་]@002A ༄།། ང་༼༢༡༽ཅ་(ཆ,ཇ)༼༢༢༽ཉ་<qཏq>༼༢༣༽ཐ"
PARTS = {"a.docx": "word/document.xml", "a.odt": "content.xml", "a.epub": "text/ལེའུ 9999.xhtml"}


def parts_of(name):
    with zipfile.ZipFile(io.BytesIO(SAMPLES[name])) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


PACKAGES = {name: parts_of(name) for name in PARTS}
SEEDS = [
    *((name, None, content) for name, content in SAMPLES.items()),
    *((name, part, PACKAGES[name][part]) for name, part in [*PARTS.items(), ("a.epub", "book/index.opf")]),
    ("a.xml", None, page_xml([("header", ["ཀ"]), ("", ["ཁ་", "ག།"])]).encode()),
    ("a.xml", None, alto([[["ཀ་ ཁ་", "ག།"]]]).encode()),
    ("a.txt", None, MARKED.encode()),
]


def check(data):
    (name, part, _), content = SEEDS[data[0] % len(SEEDS) if data else 0], data[1:]
    try:
        records = read(name, zipped(PACKAGES[name] | {part: content}, zipfile.ZIP_STORED) if part else content)
    except InputError as error:
        if "(it has: " in str(error):
            return
        raise
    for record in records:
        is_broken = hasattr(record, "reason")
        row = broken_row(record, name, True) if is_broken else record_row(record, name)
        "".join(value for value in row.values() if isinstance(value, str)).encode()  # Arrow takes no surrogates
        starts = [0, *(cut.start for cut in getattr(record, "cuts", ())), len(record.text)]
        assert starts == sorted(starts)
        "".join((cut.text or "") + (cut.label or "") for cut in getattr(record, "cuts", ())).encode()
        if name == "a.txt" and not is_broken:
            marks_in(record.text)
    if name == "a.jsonl" and content.isascii() and not content.lstrip(b" \t\r\n\v\f\x1c\x1d\x1e\x1f").startswith(b"["):
        assert len(records) == sum(bool(line.decode().strip()) for line in content.splitlines())
    may_be_empty = name.endswith(("json", "jsonl", "gz", "sv", "warc", "parquet", "zip", "tar", "tmx"))
    has_an_object = name == "a.json" and b"{" in content and content.isascii()
    assert records or (may_be_empty and not has_an_object)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, (_, _, content) in enumerate(SEEDS):
            Path(folder, str(number)).write_bytes(bytes([number]) + content)
        atheris.Setup([*sys.argv, "-timeout=10", "-max_len=6000", folder], check)
        atheris.Fuzz()
