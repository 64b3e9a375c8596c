"""The only way that tsheg starts Ray: on loopback, with a token, and with nothing reaching outside.

By default Ray probes cloud metadata addresses, posts a usage report even when that is off, and
listens on every interface. It reads some of these settings on import, so import it inside `local_ray`.
"""

import logging
import os
import secrets
import signal
import site
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    "RAY_DATA_USAGE_DISABLED": "1",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray swaps 127.0.0.1 for an outward address
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Ray reads it once in a process
    "RAY_PROMETHEUS_HOST": "disabled://",
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.3",  # an epoch's report waits for the next check
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",  # a worker that was given no GPU sees none
}
_OBJECT_STORE = 80 * 2**20  # Ray's least; shards travel as files
_LONGEST_TEMPORARY_PATH = 20  # Ray's socket paths go below it, and may have 103 bytes in all


@contextmanager
def local_ray(cores: int) -> Iterator[None]:
    """Start Ray, and leave none of its processes or files behind."""
    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    with tempfile.TemporaryDirectory(prefix="tsheg-", dir=parent, ignore_cleanup_errors=True) as home:
        # With this file in its home, Ray takes itself to be configured and probes no cloud.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}\n")
        # What Python and Numba find through the real home must still be found.
        real_home = {
            "PYTHONUSERBASE": site.getuserbase(),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),  # noqa: PTH111
        }
        others = set(psutil.Process().children(recursive=True))
        with _environment(_ENVIRONMENT | real_home | {"HOME": home}), _handlers_restored():
            import ray

            try:
                ray.init(
                    address="local",
                    num_cpus=cores,
                    object_store_memory=_OBJECT_STORE,
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _node_ip_address="127.0.0.1",
                    _temp_dir=home,
                )
                yield
            finally:
                _handle(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
                started = set(psutil.Process().children(recursive=True)) - others
                ray.shutdown()
                for process in started:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                psutil.wait_procs(started, timeout=2)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _handle(number: signal.Signals, handler: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread() and handler is not None:
        signal.signal(number, handler)


@contextmanager
def _handlers_restored() -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            _handle(number, handler)
