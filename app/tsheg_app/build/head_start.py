"""A small rebuild is mostly one thread's work. Another meanwhile does what later steps would wait for."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile
from typing import Any

from tsheg.errors import TshegError
from tsheg_schemas.storage.store import Store, size_of

_MOST_CHECKED = 1 << 31  # bytes of stored work


def check_stored_work(store: Store) -> None:
    """A disk's folder remembers checksums."""
    with suppress(OSError, ValueError):
        blobs = [name for name in store.blobs.names() if not name.startswith(".")]
        if sum(map(size_of, blobs)) < _MOST_CHECKED:
            meanwhile(store.holds, blobs)


def meanwhile(function: Callable[[Any], object], items: Iterable[Any]) -> None:
    """For a function that keeps its results. Whatever fails here fails again where it is needed."""

    def run() -> None:
        for item in takewhile(lambda _: threading.main_thread().is_alive(), items):
            with suppress(OSError, TshegError):
                function(item)

    threading.Thread(target=run, daemon=False).start()  # Python can crash if it ends while a daemon is in Arrow
