"""The golden rows on one machine. clusters/test_engines.py has them on Dask and on Ray."""

import pytest

from builds import Published
from golden import build_golden, check_golden
from tsheg_app.build.stages import STAGES
from tsheg_schemas.stage import Scope


@pytest.mark.parametrize("shard_megabytes", [16, 0.001], ids=["in this process", "embedded"])
def test_every_stage_runs_and_gives_the_golden_rows(tmp_path, shard_megabytes):
    build_golden(tmp_path, shard_megabytes=shard_megabytes)
    check_golden(tmp_path)
    timed = {f"learn.{stage.name}" if stage.scope is Scope.LEARNER else stage.name for stage in STAGES}
    assert Published(tmp_path).manifest["timings"].keys() >= timed
