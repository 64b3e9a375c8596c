"""CONTRIBUTING.md's examples, added to a copy of the source."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pyarrow.parquet as pq
import pytest

import other_shapes
from builds import Published, tsheg
from samples import ROOT, made_up, write_jsonl

GUIDE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")


def line_in_guide(start):
    return next(line for line in GUIDE.splitlines() if line.startswith(start))


ENTRIES = {
    "tsheg_pipelines/clean/filters.py": (
        "FILTERS = (",
        "from tsheg_pipelines.clean.too_short import too_short\nFILTERS = (too_short, ",
    ),
    "tsheg_pipelines/read/formats.py": (
        "READERS: dict[str, Reader] = {",
        'from .paragraphs import read_paragraphs\nREADERS = {".lines": read_paragraphs,',
    ),
    "tsheg/layers/__init__.py": (")\nSKIPPABLE", f"{line_in_guide('Layer(')}{other_shapes.ENTRY})\nSKIPPABLE"),
    "tsheg_app/formats/__init__.py": ("}\nFOR_ANNOTATE", line_in_guide('"words"') + "}\nFOR_ANNOTATE"),
    "tsheg_app/build/stages.py": (
        "    ASSEMBLE,\n",
        '    ASSEMBLE, __import__("tsheg_pipelines.segment.longest_stage", fromlist=["_"]).FIND_LONGEST,'
        ' __import__("tsheg_pipelines.segment.frequency_stage", fromlist=["_"]).FIND_FREQUENCIES,\n',
    ),
    "tsheg/profiles/__init__.py": (
        "}\nNAMES",
        '"old": Profile(pos="pos-classical", predicates=None, auxiliary="AUX")}\nNAMES',
    ),
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which the copy is imported."""
    source = tmp_path_factory.mktemp("source")
    for package in ROOT.glob("*/tsheg*/__init__.py"):
        shutil.copytree(package.parent, source / package.parent.name)
    for name, code in re.findall(r"```python\n# \w+/(\S+)\n([^`]*)", GUIDE):
        (source / name).write_text(code, "utf-8")
    for name, entry in ENTRIES.items():
        (file := source / name).write_text(file.read_text("utf-8").replace(*entry), "utf-8")
    return os.environ | {"PYTHONPATH": f"{source}{os.pathsep}{ROOT / 'tests'}"}


def test_a_new_layer_and_a_new_output_format_reach_everything(extended, tmp_path):
    script = [sys.executable, "-m", "new_layer"]
    done = subprocess.run(script, cwd=tmp_path, env=extended, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def test_a_filter_an_input_format_a_stage_and_a_profile_each_take_a_file_and_an_entry(extended, tmp_path):
    def run(command):
        return tsheg(*command.split(), cwd=tmp_path, env=extended)

    (tmp_path / "gold.txt").write_text("ཇ་དང་མར མང་པོ འདུག ། " * 50, "utf-8")
    (tmp_path / "a.lines").write_text("ཇ་དང་མར་མང་པོ་འདུག\nཇ་འདུག", "utf-8")
    assert "has no old profile" in run("annotate a.lines --profile old").stderr
    assert run("train --profile old --nanhai gold.txt --out bundle").returncode == 0
    annotated = json.loads(run("annotate a.lines --profile old --models bundle --to jsonl").stdout.splitlines()[0])
    (sentence,) = annotated["sentences"]
    assert (sentence["tokens"][0]["text"], sentence["tokens"][0]["upos"]) == ("ཇ་དང་མར་", "NOUN")
    done = run("build a.lines --profile old --models bundle --out out --skip refine,bpe,embeddings --workers 1")
    assert done.returncode == 0, done.stderr
    built = Published(tmp_path / "out")
    assert [row["profile"] for row in built.documents] == ["old"]
    assert built.sentences[0]["tokens"][0] == "ཇ་དང་མར་"
    assert pq.read_table(built.folder / "longest")["tokens"].to_pylist() == [len(sentence["tokens"])]
    assert (built.manifest["totals"]["measured_documents"], "longest" in built.manifest["timings"]) == (1, True)
    assert [(row["line"], row["reason"]) for row in built.rejected] == [(2, "too_short")]


def test_a_step_across_shards_takes_a_file_and_an_entry(extended, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(number)} for number in range(12)])
    (tmp_path / "a.toml").write_text("shard_megabytes = 0.005\nworkers = 3\nskip = 'refine,tag,bpe,embeddings'")
    done = tsheg("build", "a.jsonl", "--out", "out", "--config", "a.toml", cwd=tmp_path, env=extended)
    assert done.returncode == 0, done.stderr
    built = Published(tmp_path / "out")
    assert len(list((built.folder / "frequencies").iterdir())) == 3
    counted = zip(*pq.read_table(built.folder / "frequencies").to_pydict().values(), strict=True)
    assert sorted(counted) == sorted(Counter(token for row in built.sentences for token in row["tokens"]).items())
