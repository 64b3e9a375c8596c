"""The command ends early only if nothing that a build is made from has changed."""

import os
import subprocess
import sys

from builds import TABLES_ONLY, Published, command
from samples import made_up, write_jsonl
from tsheg_app.build import plan
from tsheg_app.build.stages import STAGES
from tsheg_pipelines.read import input_file
from tsheg_schemas.storage import keys


def test_the_note_of_the_last_run_hides_no_change(tmp_path, monkeypatch):
    def is_planned(*options):
        plans.clear()
        result = command("build", tmp_path / "in", "--out", out, "--skip", ",".join(TABLES_ONLY), *options)
        assert result.exit_code == 0, result.exception
        return bool(plans)

    def edit_in_place():
        about = path.stat()
        path.write_text(path.read_text("utf-8").replace("ཡོད", "རེད"), "utf-8")
        os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))

    (code := tmp_path / "own" / "__init__.py").parent.mkdir()
    code.touch()
    plans, make_plan, out = [], plan.make_plan, tmp_path / "out"
    monkeypatch.setattr(plan, "make_plan", lambda *arguments: plans.append(1) or make_plan(*arguments))
    monkeypatch.setattr(input_file, "SETTLED_NANOSECONDS", 0)
    monkeypatch.setattr(keys, "package_folders", lambda: [code.parent])
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    path = write_jsonl(tmp_path / "in" / "a.jsonl", [{"text": made_up(seed)} for seed in range(9)])
    assert is_planned()
    for change in (
        edit_in_place,
        lambda: command("rollback", out),
        (tmp_path / "in" / "scan.tif").touch,
        lambda: code.write_text("edited = True"),
        (tmp_path / "library-2.0.dist-info").mkdir,
        lambda: next((out / "current" / "sentences").iterdir()).unlink(),
    ):
        assert not is_planned()
        change()
        assert is_planned()
    assert (Published(out).is_whole(), Published(out).documents[0]["text"][-4:]) == (True, "རེད།")
    assert [is_planned("--keep-affixes"), is_planned("--keep-affixes"), is_planned()] == [True, False, True]
    assert command("forget", out, "--doc-id", Published(out).documents[0]["doc_id"], "--yes").exit_code == 0
    assert (is_planned(), len(Published(out).documents)) == (True, 8)
    (out / "forgotten.parquet").unlink()
    assert (is_planned(), len(Published(out).documents)) == (True, 9)
    monkeypatch.setattr(input_file, "SETTLED_NANOSECONDS", 10**12)  # it could change again unseen
    assert [is_planned(), is_planned()] == [True, True]


def test_the_way_to_the_note_loads_no_compiler_or_engine():
    code = "import sys, tsheg_app.cli; from tsheg_app.build import run, summary; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "apache_beam", "ray"} & set(loaded)


def test_the_note_knows_every_resource():
    """One that reads a file outside tsheg's packages must be added to `run._circumstances`."""
    names = {each.name for stage in STAGES for each in stage.resources}
    assert names == {"words", "exclude", "filters", "forgotten", "pinned pieces", "refine layers", "tag layers"}
