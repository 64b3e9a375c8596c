"""How every hot loop is compiled: cached on disk, with the GIL released."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. Define what it uses above it, and import those things by name."""
    # Numba names its cache by __qualname__ and watches only the function's own file, so a changed
    # table or callee in another file would leave stale machine code in use.
    function.__qualname__ += f"_{_fingerprint(function):08x}"
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def _fingerprint(function: Callable[..., Any]) -> int:
    digest = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
    for name in function.__code__.co_names:
        used = function.__globals__.get(name)
        if isinstance(used, Dispatcher):
            digest = zlib.crc32(used.py_func.__qualname__.encode(), digest)
        elif isinstance(used, np.ndarray | int | float):
            digest = zlib.crc32(np.asarray(used).tobytes(), digest)
    return digest
