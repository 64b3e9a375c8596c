"""Which engines a run uses, and what its status says meanwhile."""

import gzip

import pytest

from builds import run_build
from samples import made_up, write_jsonl
from tsheg_app.build.engines import gpus_for
from tsheg_app.build.plan import make_plan
from tsheg_app.operating.status import Status
from tsheg_pipelines.engine.runner import Runner
from tsheg_pipelines.read.discover import discover
from tsheg_schemas.settings import Settings
from tsheg_schemas.storage.output import Output


def test_a_run_uses_beam_throughout_or_not_at_all(tmp_path, monkeypatch):
    def uses_beam(path, out="out", **settings):
        in_driver.clear()
        run_build([path], tmp_path / out, shard_megabytes=0.02, **settings)
        (only,) = set(in_driver[1:])  # the first is the survey of the inputs
        return not only

    def pages(count):
        return write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(number)} for number in range(count)])

    in_driver, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda self, *given: in_driver.append(self.in_driver) or run(self, *given))
    assert not uses_beam(pages(20), "few")
    assert uses_beam(pages(80))
    assert not uses_beam(pages(81))
    assert uses_beam(pages(82), quality={"min_fluency": 0.001})
    (packed := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(pages(120).read_bytes()))
    assert packed.stat().st_size < 4 * 20_000
    assert uses_beam(packed, "packed")


@pytest.mark.parametrize(("preset", "asked", "given"), [("compact", None, 0), ("compact", 1, 1), ("paper", None, None)])
def test_the_compact_refiner_gets_a_gpu_only_on_request(tmp_path, preset, asked, given):
    found = discover([str(write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(0)}]))])
    plan = make_plan(found, Output(tmp_path / "out"), Settings(gpus=asked))
    plan.bundle.presets = {"modern": preset}
    gpus = {stage.name: gpus_for(stage, plan) for stage in plan.jobs}
    assert (gpus.pop("refine"), set(gpus.values())) == (given, {0})


def test_the_status_counts_a_builds_stages_and_their_tasks(tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr("tsheg_app.operating.status.SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Status, "save", lambda status, _: saved.append(status.model_copy()))
    run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(0)}])], tmp_path / "out", ["refine", "embeddings"])
    last = {status.stage: status for status in saved if status.stage}
    assert [(status.stage_number, status.stage_count) for status in last.values()] == [
        (number, len(last)) for number in range(1, len(last) + 1)
    ]
    assert list(last)[-2:] == ["learn", "report"]
    assert (last["tag"].done, last["tag"].total, saved[-1].stage_count) == (1, 1, 0)
