"""Namespaces that stand for hosts. Each has its own network, processes, /tmp and /dev/shm, and runs a Ray node.

They are joined by a bridge inside a namespace that has no other link, so nothing can leave the machine.
"""

import os
import signal
import subprocess
import sys

import psutil

from servers import until
from tsheg_workers.launcher import OBJECT_STORE, confined

NAMESPACES = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
SWITCH, HEAD = "10.77.0.1", "10.77.0.2"
# A node waits only briefly for its agents to choose their ports, which is too short on a busy machine.
_AGENT_PORTS = {
    "metrics_agent_port": 7001,
    "metrics_export_port": 7002,
    "dashboard_agent_listen_port": 7003,
    "runtime_env_agent_port": 7004,
}
_HEAD = {"num_cpus": 0, "gcs_server_port": 6379, "ray_client_server_port": 10001, "include_dashboard": False}
_HEAD["_system_config"] = {"health_check_period_ms": 500, "health_check_timeout_ms": 2000}  # so a loss is seen soon


def shell(script, *before):
    subprocess.run([*before, "sh", "-ec", script], check=True)


def make_switch(folder):
    (folder / "nsswitch.conf").write_text("hosts: files\n")
    shell(f"""mount --bind {folder}/nsswitch.conf /etc/nsswitch.conf; hostname localhost; ip link set lo up
        ip link add switch address 02:00:00:00:00:01 type bridge; ip address add {SWITCH}/24 dev switch
        ip link set switch up""")


class Host:
    def __init__(self, number):
        self.address = f"10.77.0.{number}"
        node = [sys.executable, "-m", "clusters.hosts", self.address]
        # As a container's first process does, the shell reaps orphans.
        own = 'mount -t tmpfs tmp /tmp; mount -t tmpfs shm /dev/shm; echo; read _; "$@"; exit'
        self.process = psutil.Popen(
            ["unshare", *NAMESPACES, "sh", "-ec", own, "sh", *node], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.process.stdout.readline()
        (first,) = until(self.process.children)
        self.enter = ["nsenter", "--target", str(first.pid), "--net", "--mount", "--uts", "--pid"]
        shell(f"""ip link add host{number} type veth peer name eth0 netns {first.pid}
            ip link set host{number} master switch up""")
        shell(f"ip link set lo up; ip address add {self.address}/24 dev eth0; ip link set eth0 up", *self.enter)
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()


def _run_node(address):
    """`ray start` would look for this host's address by way of a public one."""
    token = os.environ["RAY_AUTH_TOKEN"]
    with confined():
        os.environ["RAY_AUTH_TOKEN"] = token
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        role = _HEAD if address == HEAD else {"num_cpus": 1, "gcs_address": f"{HEAD}:6379"}
        options = {"node_ip_address": address, "object_store_memory": OBJECT_STORE} | _AGENT_PORTS | role
        Node(RayParams(**options), head=address == HEAD)
        signal.pause()


if __name__ == "__main__":
    _run_node(sys.argv[1])
