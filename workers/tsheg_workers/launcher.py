"""The only way that tsheg starts Ray: on loopback, with a token, in a private folder, and reaching nothing outside.

By default Ray probes cloud metadata addresses, posts a usage report even when that is off, and
listens on every interface.
"""

import logging
import os
import secrets
import shutil
import site
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from tsheg.errors import PassingError, SettingsError
from tsheg_schemas.background import awaited
from tsheg_schemas.faults import explained
from tsheg_workers.joining import QUIET, connecting, environment, joined, load_ray, stops_deferred

_LONGEST_PARENT = 20  # Ray's socket paths go below it, and may have 103 bytes in all
_ROOM = 16_000_000  # bytes; a run's logs take about one million
_ENVIRONMENT = QUIET | {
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
OBJECT_STORE = 80 * 2**20  # Ray's least; shards travel as files


@contextmanager
def private_home() -> Iterator[str]:
    parent = _parent()
    _check_room(parent, _ROOM)
    with tempfile.TemporaryDirectory(prefix="tsheg-", dir=parent, ignore_cleanup_errors=True) as home:
        # With this file in its home, Ray takes itself to be configured and probes no cloud.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}\n")
        # S3 clients and their helpers keep credentials and SSO tokens in the real home, at paths that cannot be set.
        with suppress(OSError, RuntimeError):  # there may be none
            for entry in Path.home().glob(".*"):
                if entry.name != ".ray":
                    (Path(home) / entry.name).symlink_to(entry)
        try:
            yield home
        except Exception as error:
            if isinstance(explained(error), PassingError | None):  # Ray never says that this is why it failed
                _check_room(parent, _ROOM // 16)
            raise


def _parent() -> str:
    for folder in (tempfile.gettempdir(), "/tmp", "/dev/shm"):
        if len(os.fsencode(folder)) <= _LONGEST_PARENT and os.access(folder, os.W_OK):
            return folder
    raise SettingsError(f"Ray needs a folder to write in. Set TMPDIR to one of at most {_LONGEST_PARENT} characters.")


def _check_room(folder: str, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise PassingError(f"{folder}: is full, and Ray needs {_ROOM // 10**6} MB there. Make room, or set TMPDIR.")


def ray_session(cores: int, address: str | None) -> AbstractContextManager[None]:
    return joined(address) if address else local_ray(cores)


@contextmanager
def confined() -> Iterator[str]:
    """The setting in which Ray may be started. Yields its folder, and leaves none of its processes or files behind."""
    # What Python and Numba find through the real home must still be found.
    real_home = {"PYTHONUSERBASE": site.getuserbase(), "XDG_CACHE_HOME": os.path.expanduser("~/.cache")}  # noqa: PTH111
    others = set(psutil.Process().children())
    with (
        private_home() as home,
        environment(real_home | dict(os.environ) | _ENVIRONMENT | {"HOME": home}),
    ):
        ray = load_ray()
        try:
            yield home
        finally:
            with stops_deferred():
                started = _started_from(ray.__path__[0], others)
                ray.shutdown()
                for process in started:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                _wait_until_dead(started)


@contextmanager
def local_ray(cores: int) -> Iterator[None]:
    with starting_ray(cores) as starting:
        yield awaited(starting)


@contextmanager
def starting_ray(cores: int) -> Iterator[Future[None]]:
    """Ray on this machine. It can be used once the future has ended."""
    if (loaded := sys.modules.get("ray")) and loaded.is_initialized():
        raise SettingsError('this program is connected to Ray already. Pass ray="auto" to work there.')
    with confined() as home, connecting(partial(_start, cores, home)) as starting:
        yield starting


def _start(cores: int, home: str) -> None:
    import ray

    try:
        ray.init(
            address="local",
            num_cpus=cores,
            object_store_memory=OBJECT_STORE,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _node_ip_address="127.0.0.1",
            _temp_dir=home,
        )
    except Exception as error:  # for a process that is slow or dead, Ray raises a bare Exception
        raise explained(error) or PassingError(f"Ray did not start: {str(error).strip()[:200]}") from error


def _started_from(folder: str, others: set[psutil.Process]) -> list[psutil.Process]:
    """With their own children. Another thread may have started a learner meanwhile, which is not among them."""
    started = []
    for child in set(psutil.Process().children()) - others:
        with suppress(psutil.NoSuchProcess):
            if any(word.startswith(folder + os.sep) for word in child.cmdline()):
                started += [child, *child.children(recursive=True)]
    return started


def _wait_until_dead(processes: list[psutil.Process]) -> None:
    """`psutil.wait_procs` would also wait until an orphan is reaped, which some hosts are slow to do."""
    deadline = time.monotonic() + 2
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)
    psutil.wait_procs(processes, timeout=0)
