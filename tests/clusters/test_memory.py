"""A Ray node whose memory monitor kills every task."""

import os

from builds import tsheg
from clusters.ray_cluster import NODE
from samples import CORPUS
from tsheg_workers.launcher import confined


def test_a_task_that_ray_kills_for_memory_is_not_tried_for_ever(tmp_path):
    (tmp_path / "slow.py").write_text("import time\nslow = lambda rows: time.sleep(600)")
    with confined() as home:
        from ray.cluster_utils import Cluster

        os.environ["RAY_TMPDIR"] = home  # where the cluster notes its address
        os.mkdir(f"{home}/ray")  # noqa: PTH102
        os.environ.pop("RAY_task_oom_retries", None)  # the cluster is someone else's
        no_memory = {"memory_usage_threshold": 0.0001, "memory_monitor_refresh_ms": 100}
        head = NODE | {"temp_dir": home, "include_dashboard": False, "_system_config": no_memory}
        cluster = Cluster(initialize_head=True, head_node_args=head, shutdown_at_exit=False)
        options = ["--ray", cluster.address, "--filter", f"{tmp_path}/slow.py:slow"]
        done = tsheg("build", CORPUS, "--out", tmp_path / "out", *options, timeout=150)
    assert (done.returncode, "error: out of memory" in done.stderr) == (75, True), done.stderr
