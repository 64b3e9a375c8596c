"""Two Ray nodes and a Jobs server on loopback, until standard input closes. Prints how to reach them."""

import json
import os
import sys
from pathlib import Path

from tsheg_workers.launcher import OBJECT_STORE, confined

with confined() as home:
    os.environ["RAY_TMPDIR"] = home  # where the cluster notes its address
    Path(home, "ray").mkdir()
    from ray.cluster_utils import Cluster

    node = {
        "num_cpus": 1,
        "object_store_memory": OBJECT_STORE,
        "node_ip_address": "127.0.0.1",
        "dashboard_agent_listen_port": 0,
    }
    head = {
        "temp_dir": home,
        "include_dashboard": True,
        "dashboard_host": "127.0.0.1",
        "dashboard_port": int(sys.argv[1]),
    }
    cluster = Cluster(initialize_head=True, head_node_args=node | head)
    cluster.add_node(**node)
    # As `ray start` does. Without this file, a job joins any Ray that runs on the machine, such as another test's.
    Path(home, "ray_current_cluster").write_text(cluster.address)
    environment = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
    print(json.dumps({"address": cluster.address, "environment": environment}), flush=True)
    sys.stdin.read()
