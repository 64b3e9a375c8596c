"""How every hot loop is compiled: cached on disk, with the GIL released."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numpy.typing import NDArray

from tsheg import __version__

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class _Anywhere:
    """Numba files machine code under the source's path, so each install and each Ray job would compile again."""

    @classmethod
    def get_suitable_cache_subpath(cls, source: str) -> str:
        return f"tsheg-{__version__}-{Path(source).parent.name}"


class _CacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (
        type("Chosen", (_Anywhere, caching.UserProvidedCacheLocator), {}),  # NUMBA_CACHE_DIR
        type("UserWide", (_Anywhere, caching.UserWideCacheLocator), {}),
        caching.InTreeCacheLocator,
    )


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that compiling needs, which is a third of a short command's time."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile `function`. Define what it uses above it, and import those things by name."""
    return _compiled(function, counts_references=True)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array. It can then skip counting references, which costs more than a small body does."""
    return _compiled(function, counts_references=False)


def _compiled(function: Function, counts_references: bool) -> Function:
    # Numba names its cache by __qualname__ and watches only the function's own file, so a changed
    # table or callee in another file would leave stale machine code in use.
    function.__qualname__ += f"_{_fingerprint(function):08x}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=counts_references)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def _fingerprint(function: Callable[..., Any]) -> int:
    digest = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
    for name in function.__code__.co_names:
        used = function.__globals__.get(name)
        if isinstance(used, Dispatcher):
            digest = zlib.crc32(used.py_func.__qualname__.encode(), digest)
        elif isinstance(used, np.ndarray | int | float | np.number):
            digest = zlib.crc32(np.asarray(used).tobytes(), digest)
    return digest
