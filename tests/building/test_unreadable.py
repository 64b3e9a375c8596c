"""A file that cannot be read costs only itself, and is named."""

import gzip
import json

import pytest

from book_files import docx, run, zipped
from builds import run_build, tsheg
from samples import made_up, write_jsonl
from tsheg.errors import RefusedError
from tsheg_app.build.summary import of_build
from tsheg_schemas.storage.output import Output


def test_unreadable_files_are_rejects_under_the_gate(tmp_path):
    folder, out = tmp_path / "དཔེ མཛོད", tmp_path / "out"
    write_jsonl(folder / "good.jsonl", [{"text": made_up(seed)} for seed in range(3)])
    packed = gzip.compress(json.dumps({"text": made_up(9)}).encode() + b"\n")
    (folder / "wrong.jsonl.gz").write_bytes(packed[:-8] + b"0000" + packed[-4:])
    (folder / "link.txt").symlink_to(tmp_path / "gone")
    (folder / "a.zip").write_bytes(zipped({"a.docx": docx(run(made_up(5))), "b.pdf": "%PDF", "c.jpg": ""}))
    built = run_build([folder], out)
    unread = [f"{folder}/{name}" for name in ("a.zip/b.pdf", "link.txt", "wrong.jsonl.gz")]
    assert [(row["source"], row["reason"]) for row in built.rejected] == [(name, "unreadable") for name in unread]
    assert {row["source"] for row in built.documents} == {f"{folder}/good.jsonl", f"{folder}/a.zip/a.docx"}
    assert built.manifest["counts"] == {"read": 7, "kept": 4, "rejected": 3}
    assert built.manifest["skipped_files"] == [f"{folder}/a.zip/c.jpg"]
    for text in (
        "\n".join(of_build(Output(out).build().manifest(), out, True)),
        (built.folder / "report.html").read_text(),
    ):
        assert all(f"{name} (unreadable)" in text for name in unread)

    (folder / "a.zip").write_bytes(b"PK")
    with pytest.raises(RefusedError, match="1 of the 4 published documents would be lost"):
        run_build([folder], out)


def test_annotate_reads_the_same_files(tmp_path):
    files = {
        "a.docx": docx(run("[1a.1]ཇ་འདུག")),
        "b.doc": b"\xd0\xcf\x11\xe0",
        "c.jpg": "",
        "d.json": '{"text": "<p>ཤ"}',
    }
    (tmp_path / "a.zip").write_bytes(zipped(files))
    options = ["--to", "jsonl", "--skip", "refine,tag", "--drop-markup", "--keep-html"]
    result = tsheg("annotate", "a.zip", *options, cwd=tmp_path)
    printed = [(row["id"], row["text"]) for row in map(json.loads, result.stdout.splitlines())]
    assert (result.returncode, printed) == (1, [("a.zip/a.docx:1", "ཇ་འདུག"), ("a.zip/d.json:1", "<p>ཤ")])
    assert "error: a.zip/b.doc, line 1: it is in Word's old .doc format. Save it as DOCX." in result.stderr
