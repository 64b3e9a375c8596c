"""What moves a stage's key, and what a stage can reach."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from samples import ROOT
from tsheg.bundle import Bundle
from tsheg_app.build.stages import jobs_for
from tsheg_pipelines.segment.segment_stage import SEGMENT
from tsheg_schemas import stage as stored
from tsheg_schemas.settings import Settings
from tsheg_schemas.stage import Request
from tsheg_schemas.storage.code import source_key
from tsheg_schemas.storage.keys import key_for
from tsheg_schemas.storage.output import Output
from tsheg_schemas.task import USER_WORDS

KEYS = """import json, pathlib
from tsheg_app.build.stages import *
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.output import Output
from tsheg.bundle import Bundle
jobs = jobs_for(Request(Settings(), Bundle(), Output(pathlib.Path("out"))))
print(json.dumps({stage.name: job.cache.key for stage, job in jobs.items()}))"""


@pytest.fixture(scope="module")
def jobs():
    return jobs_for(Request(Settings(), Bundle(), Output(Path("out"))))


def test_comments_move_no_key_and_an_edit_or_a_library_moves_only_its_stages(tmp_path, jobs):
    for package in ROOT.glob("*/tsheg*/__init__.py"):
        shutil.copytree(package.parent, tmp_path / package.parent.name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in tmp_path.rglob("*.py"):
        file.write_text("# a comment\n\n" + file.read_text("utf-8").replace("\n\n\ndef ", "\n# more\n\ndef "), "utf-8")
    edits = {
        "tsheg_pipelines/segment/repeat_stage.py": ("_KEY_SHARE = 3", "_KEY_SHARE = 4"),
        "tsheg/layers/refiner/paper/network.py": ("import torch\n", "import torch\nSCALE = 2\n"),  # imported only when run
        "tsheg/pos/upos.py": ("def upos_of(", "def upos_of(*_): ...\ndef unused("),
    }
    for name, (old, new) in edits.items():
        text = (tmp_path / name).read_text("utf-8")
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new), "utf-8")
    (library := tmp_path / "gensim-99.dist-info").mkdir()
    (library / "METADATA").write_text("Metadata-Version: 2.1\nName: gensim\nVersion: 99\n")
    printed = subprocess.check_output([sys.executable, "-c", KEYS], env=os.environ | {"PYTHONPATH": str(tmp_path)})
    keys = json.loads(printed)
    assert {stage.name for stage, job in jobs.items() if keys[stage.name] != job.cache.key} == {
        "repeats",
        "refine",
        "tag",
        "word2vec",
    }


def test_values_that_differ_have_different_keys():
    values = [
        None,
        0,
        False,
        0.0,
        "0",
        b"0",
        [],
        [[]],
        [0],
        (0,),
        {0},
        {0: 1, 1: 0},
        {1: 0, 0: 1},
        len,
        max,
        "len".count,
    ]
    assert len({key_for(value) for value in values}) == len(values)
    assert key_for({1, 9}) == key_for({9, 1})
    assert key_for([np.zeros(1), pickle.loads(pickle.dumps(np.zeros(1)))]) == key_for([np.zeros(1), np.zeros(1)])


def test_a_stage_reaches_only_what_it_declares(jobs):
    task = jobs[SEGMENT].blank
    assert (task.settings.profile, len(task.read(stored.CUTS))) == ("auto", 0)
    with pytest.raises(AttributeError):
        _ = task.settings.clean
    reaches = [
        lambda: task.read(stored.TAILS),
        lambda: task.save({stored.CUTS: stored.CUTS.schema.empty_table()}),
        lambda: task.resource(USER_WORDS),
        lambda: replace(task, stage=replace(SEGMENT, models=["verbs"])).models.segmenter("modern"),
    ]
    for reach in reaches:
        with pytest.raises(LookupError, match="declare"):
            reach()


def test_a_worker_must_have_the_same_app_since_its_tasks_run_there_too(monkeypatch):
    before, read = source_key(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == "surveys.py"))
    assert source_key.__wrapped__() != before
