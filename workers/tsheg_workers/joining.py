"""Using a Ray cluster that someone else runs, and keeping the environment and the signals of the program that does."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import reload
from typing import Any

from tsheg.errors import PassingError, SettingsError
from tsheg_schemas.background import awaited
from tsheg_schemas.faults import check_reachable
from tsheg_schemas.storage.keys import source_key, source_probe

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    "RAY_DATA_USAGE_DISABLED": "1",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it takes SIGTERM for a crash
    "RAY_task_oom_retries": "3",  # or a task that Ray kills for memory is tried for ever, whatever its max_retries
}
_STOPS = (signal.SIGINT, signal.SIGTERM)
_CLIENT = "ray://"


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """What Ray itself sets is undone too. Other threads never find a variable missing that was there before."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.update(before)
        for name in os.environ.keys() - before.keys():
            del os.environ[name]


def load_ray() -> Any:
    """Ray, with the settings that the environment has now. It reads some on import, which may have come earlier."""
    import ray

    if not ray.is_initialized():
        reload(ray._private.ray_constants)
    return ray


@contextmanager
def connecting(connect: Callable[[], None]) -> Iterator[Future[None]]:
    """Call `ray.init` on a thread of its own, and shut Ray down on exit.

    On the main thread Ray would take over SIGTERM. The processes that it starts end with this thread.
    """
    import ray

    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(connect)
        finally:
            with stops_deferred():
                thread.submit(ray.shutdown).result()


@contextmanager
def stops_deferred() -> Iterator[None]:
    """A stop takes effect once the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in _STOPS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def joined(address: str) -> Iterator[None]:
    """A connection that this process has already is used, and left open."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto":
        check_reachable("the Ray cluster", address)
    on_loopback = address.removeprefix(_CLIENT).startswith(("127.", "localhost:"))
    with ExitStack() as stack:
        stack.enter_context(environment(QUIET | ({"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if on_loopback else {})))
        if not load_ray().is_initialized():
            awaited(stack.enter_context(connecting(partial(_connect, address))))
        _check_source()
        yield


def _connect(address: str) -> None:
    import ray

    try:
        if address != "auto" and "://" not in address:
            _check_inside(address)
        # A client's tasks belong to a process on the cluster, which needs the same settings.
        runtime = {"env_vars": QUIET} if address.startswith(_CLIENT) else None
        ray.init(address=address, runtime_env=runtime, log_to_driver=False, logging_level=logging.ERROR)
    except (RuntimeError, ConnectionError, ValueError, ray.exceptions.RayError) as error:
        kind = SettingsError if "version" in str(error).lower() else PassingError
        raise kind(f"the Ray cluster cannot be used: {' '.join(str(error).split())[:400]}") from error


def _check_inside(address: str) -> None:
    """Ray would look for a node on this machine for a minute, and then blame the connection."""
    from ray._private.services import get_node_to_connect_for_driver
    from ray._raylet import GcsClient  # type: ignore[attr-defined]

    try:
        get_node_to_connect_for_driver(GcsClient(address), timeout_seconds=2)
    except RuntimeError as error:
        if "No node info" in str(error):
            raise SettingsError(
                f"this machine is not a node of the Ray cluster at {address}. Send the command there, with: tsheg"
                f" submit --ray http://{address.rpartition(':')[0]}:8265 COMMAND. Or join it first, with: ray start"
                f" --address {address} --num-cpus 0"
            ) from error


def _check_source() -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    probe, nodes = ray.remote(num_cpus=0)(source_probe()), [node for node in ray.nodes() if node["Alive"]]
    nodes = [node for node in nodes if node["Resources"].keys() & {"CPU", "GPU"}]
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes)
    keys = ray.get([probe.options(scheduling_strategy=place).remote() for place in places])
    if strays := [node for node, key in zip(nodes, keys, strict=True) if key != source_key()]:
        raise SettingsError(
            f"the Ray node {strays[0]['NodeManagerAddress']} has another version of tsheg, or none."
            " Install this one, or use tsheg submit."
        )
