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
import psutil
import pytest

from samples import ROOT
from tsheg.bundle import Bundle
from tsheg_app.build.stages import jobs_for
from tsheg_pipelines.segment.segment_stage import SEGMENT
from tsheg_schemas import stage as stored
from tsheg_schemas.settings import Settings
from tsheg_schemas.stage import Request
from tsheg_schemas.storage import keys
from tsheg_schemas.storage.keys import key_for, source_key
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


def test_any_edit_or_library_moves_every_key_and_nothing_else_does(tmp_path, jobs):
    for package in ROOT.glob("*/tsheg*/__init__.py"):
        shutil.copytree(package.parent, tmp_path / package.parent.name)

    def keys(first=""):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return set(json.loads(subprocess.check_output([sys.executable, "-c", first + KEYS], env=environment)).values())

    assert keys("import ray\n") == (before := {job.cache.key for job in jobs.values()})
    # Stages reach this file's code only through an object.
    (models := tmp_path / "tsheg" / "loaded.py").write_text(models.read_text("utf-8") + "\n", "utf-8")
    edited = keys()
    (tmp_path / "gensim-99.dist-info").mkdir()
    assert len(before | edited | keys()) == 3 * len(jobs)


def test_a_process_that_is_older_than_its_files_shares_its_work_with_no_other(monkeypatch):
    assert keys._installation.__wrapped__() == keys._installation.__wrapped__()
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: 0)
    assert keys._installation.__wrapped__() != keys._installation.__wrapped__()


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
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == "plan.py"))
    assert source_key.__wrapped__() != before
