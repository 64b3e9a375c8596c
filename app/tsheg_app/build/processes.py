"""A build on one machine: the command's process, workers for stages that hold the GIL, and a thread that runs ahead."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import takewhile
from multiprocessing import resource_tracker
from typing import Any

from tsheg.errors import PassingError, TshegError
from tsheg_schemas.memory import keep_freed_memory
from tsheg_schemas.storage.store import Store, size_of

_MOST_CHECKED = 1 << 31  # bytes of stored work


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    """They talk through pipes, and unlike multiprocessing's they do not run the calling program again."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_prepare_worker, initargs=[os.getpid()])
    try:
        resource_tracker.ensure_running()  # starting it with the workers would unblock the signal again
        # Ctrl-C is for the driver alone. The first call starts the workers, which inherit this.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            pool.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        yield pool
    except BrokenExecutor as error:
        raise PassingError("a worker process was killed, as for want of memory. Use fewer workers.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _prepare_worker(driver: int) -> None:
    def end_with_driver() -> None:
        while os.getppid() == driver:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=end_with_driver, daemon=True).start()
    keep_freed_memory()
    import_module("tsheg_pipelines.read.read_stage")  # while the driver loads Beam


def check_stored_work(store: Store) -> None:
    """Start taking its checksums, which a disk's folder remembers."""
    with suppress(OSError, ValueError):
        blobs = [name for name in store.blobs.names() if not name.startswith(".")]
        if sum(map(size_of, blobs)) < _MOST_CHECKED:
            meanwhile(store.holds, blobs)


def meanwhile(function: Callable[[Any], object], items: Iterable[Any]) -> None:
    """A small rebuild is mostly one thread's work, so another does what later steps would wait for.

    `function` must keep its results. Whatever fails here fails again where it is needed.
    """

    def run() -> None:
        for item in takewhile(lambda _: threading.main_thread().is_alive(), items):
            with suppress(OSError, TshegError):
                function(item)

    threading.Thread(target=run, daemon=False).start()  # Python can crash if it ends while a daemon is in Arrow
