"""What an output folder promises, checked on the first release's build."""

import json
import re
import shutil
import subprocess
import sys
import tempfile

import pytest

import tsheg
from builds import command
from samples import ROOT
from tsheg.errors import DamagedError, OutputError, SettingsError
from tsheg.folders import new_folder
from tsheg_app.operating.history import prune, roll_back
from tsheg_app.operating.status import read_status
from tsheg_schemas.storage.output import Output

OLDER, UNFINISHED = "20200101T000000Z-0000000", "20210101T000000Z-0000000"


@pytest.fixture
def output(tmp_path):
    output = Output(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "corpus", tmp_path / "out"))
    shutil.copytree(output.build().folder, output.root / "builds" / OLDER)
    return output


def test_a_dry_run_prunes_nothing(output):
    assert prune(output, 0, dry_run=True)["removed"] == [OLDER]
    assert output.build(OLDER).is_whole()


def test_the_next_run_clears_away_what_a_dead_one_left(output):
    left = [f"builds/{UNFINISHED}/documents/a.parquet", "work/run/a", ".a.partial"]
    for name in left:
        output.folder.write(name, b"a")
    assert UNFINISHED not in output.ids()
    with output.claimed():
        assert not any(map(output.folder.holds, left))
    assert (output.root / "current").resolve() == output.build().folder


def test_a_users_file_in_the_place_of_the_link_is_not_replaced(output):
    (output.root / "current").write_text("mine")
    with pytest.raises(OutputError, match="is not the link"):
        roll_back(output, OLDER)
    assert (output.root / "current").read_text() == "mine"


def test_a_later_releases_build_is_refused_and_not_called_damaged(output):
    file = output.build().folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format_version": 99}))
    with pytest.raises(OutputError, match="Upgrade tsheg"):
        output.build().is_whole()


def test_a_lost_pointer_names_a_build_to_roll_back_to(output):
    newest = output.current_id()
    (output.root / "CURRENT").write_bytes(b"\xff")
    (output.root / ".tsheg").touch()
    with pytest.raises(DamagedError, match=f"roll back to {newest}"):
        output.build()
    assert roll_back(output, newest)["to"] == output.current_id() == newest


KILLED_WHILE_WRITING = """import os, sys, pathlib, tsheg.folders
with tsheg.folders.new_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "train.txt").write_text("half")
    os.kill(os.getpid(), 9)"""


def test_what_a_killed_export_left_goes_with_the_next_and_a_running_ones_stays(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "killed"])
    assert len(list(tmp_path.rglob("train.txt"))) == 1
    with new_folder(tmp_path / "slow") as slow, new_folder(tmp_path / "quick"):
        (slow / "kept").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kept", "quick", "slow"]


def test_claiming_an_output_clears_what_a_killed_run_left_in_tmpdir(output, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "tmp" / "killed"])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    with output.claimed():
        assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--config", "none.toml"], "none.toml"), (["--workers", "0"], "workers"), (["--skp"], "skp")],
)
def test_a_run_that_fails_on_its_settings_is_a_failed_run(output, options, cause):
    assert command("build", "a.txt", f"--out={output.root}", *options, "--dry-run").exit_code
    assert read_status(output).state == "published"
    assert command("build", "a.txt", "--out", output.root, *options).exit_code
    assert (read_status(output).state, cause in read_status(output).error) == ("failed", True)
    assert re.search("^tsheg_last_run_failed.* 1.0$", (output.root / "metrics.prom").read_text(), re.MULTILINE)


def test_so_is_a_call_from_python_and_a_first_run_leaves_no_folder(output, tmp_path):
    for out in (output.root, tmp_path / "new"):
        with pytest.raises(SettingsError):
            tsheg.build("a.txt", out, workers=0)
    assert (read_status(output).state, (tmp_path / "new").exists()) == ("failed", False)
