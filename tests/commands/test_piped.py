import json
import os
import subprocess
import sys
from pathlib import Path

from tsheg_app import annotate as piped


def test_a_piece_ends_at_a_pause_after_a_paragraph_and_nothing_is_lost(monkeypatch):
    monkeypatch.setattr(piped, "_PAUSE", 0)
    reading, writing = os.pipe()
    pieces = piped.pieces_of(reading, by_line=False)
    os.write(writing, "ཀ།\nཁ།\r\nག་\r\nང".encode())
    assert next(pieces).decode() == "ཀ།\nཁ།\r\n"
    os.write(writing, "།\nཅ".encode())
    os.close(writing)
    assert list(pieces) == ["ག་\r\nང།\nཅ".encode()]
    os.close(reading)


def test_annotate_answers_before_its_input_ends():
    def started(*options):
        command = [sys.executable, "-m", "tsheg_app", "annotate", "--skip", "refine,tag", *options]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", bufsize=1)

    with started() as plain, started("--lines", "--to", "jsonl") as by_line:
        for process in (plain, by_line):
            process.stdin.write("ཇ་འདུག\n")
        assert plain.stdout.readline() == "ཇ་ འདུག\n"
        assert json.loads(by_line.stdout.readline())["text"] == "ཇ་འདུག"
        assert plain.communicate("ང་ཡིན།")[0] == "ང་ ཡིན །\n"
        rest = map(json.loads, by_line.communicate("\nང་ཡིན།\r\n")[0].splitlines())
        assert [(each["id"], each["text"]) for each in rest] == [("-:2", ""), ("-:3", "ང་ཡིན།")]


def test_an_endless_line_is_not_read_for_ever(monkeypatch):
    monkeypatch.setattr(piped, "LARGEST_RECORD", 100)
    with Path("/dev/zero").open("rb") as endless:
        (piece,) = piped.pieces_of(endless.fileno(), by_line=False)
    assert len(piece) > 100
