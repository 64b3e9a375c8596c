"""How every hot loop is compiled, with the GIL released, and where its machine code is kept."""

import hashlib
import os
import pickle
import secrets
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numpy.typing import NDArray

from tsheg import __version__

SHIPPED = Path(__file__).with_name("precompiled")
LOADED: set[Path] = set()  # by this process


class KernelCache(NullCache):
    """A file for each kernel, signature, processor and compiler, so one from elsewhere is simply not found.

    Numba's own cache goes by the source's path, needs to write where it reads, and has an index that two processes
    can corrupt.
    """

    def __init__(self, name: str, options: object) -> None:
        self._name, self._options = name, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would import all that compiling needs: a third of a short command's time
        name = self._file_name(signature, context.codegen())
        for folder in (SHIPPED, *_caches()):
            with suppress(OSError, zlib.error):
                compiled = CompileResult._rebuild(context, *pickle.loads(zlib.decompress((folder / name).read_bytes())))
                LOADED.add(folder / name)
                return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses in this process
            return
        # An environment with no constants is never read, and loading it would import its module, and SciPy with that.
        *parts, environments = compiled._reduce()
        parts.append(tuple(each for each in environments if each.consts))
        name, content = self._file_name(signature, compiled.codegen), zlib.compress(dumps(parts), 1)
        for folder in _caches(to_write=True):
            with suppress(OSError):  # a full disk costs the next run its time, and no more
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    (partial := folder / f"{name}.{secrets.token_hex(8)}").write_bytes(content)
                    partial.replace(folder / name)
                    return
                finally:
                    partial.unlink(missing_ok=True)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        compiler = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, codegen.magic_tuple()
        key = repr((compiler, self._options, signature, list(_records_in(getattr(signature, "args", signature)))))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"


def _records_in(types: Any) -> Iterator[object]:
    """A named tuple's type is printed without its fields."""
    for each in types:
        if isinstance(each, numba.types.BaseTuple):
            yield getattr(each, "instance_class", None), getattr(each, "fields", None)
            yield from _records_in(each.types)


def _caches(to_write: bool = False) -> Iterator[Path]:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")  # noqa: PTH111
    if numba.config.CACHE_DIR or usual.is_absolute():  # a container's user may have no home
        yield Path(numba.config.CACHE_DIR or usual, f"tsheg-{__version__}")
    with suppress(OSError):  # for a read-only home. A cache is code, so nobody else may be able to write there
        private = Path(tempfile.gettempdir(), f"tsheg-{os.getuid()}")
        if to_write:
            private.mkdir(mode=0o700, exist_ok=True)
        if (found := private.lstat()).st_uid == os.getuid() and not found.st_mode & 0o077:
            yield private


Array = NDArray[Any]
Arrays = dict[str, Array]  # a model, as a bundle stores it
# Numba tests a signed index for being negative, and takes a sum of signed and unsigned integers for a float.
# Hash in unsigned ones: the compiler may do anything with a signed product that overflows.
signed, unsigned = (cast(Callable[[Any], int], kind) for kind in (np.int64, np.uint64))
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. Define what it uses above it, and import those things by name."""
    return _compiled(function, counts_references=True)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array. It can then skip counting references, which costs more than a small body does."""
    return _compiled(function, counts_references=False)


def python_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, and so may call CPython."""
    return _compiled(function, counts_references=True, nogil=False)


def _compiled(function: Function, counts_references: bool, nogil: bool = True) -> Function:
    # Machine code is found by this name, so it must move with any table or callee in another file.
    function.__qualname__ += f"_{_fingerprint(function):08x}"
    options = {"nogil": nogil, "error_model": "numpy", "_nrt": counts_references}
    options["forceinline"] = not counts_references  # a call would copy every field of every array that it passes
    if numba.config.BOUNDSCHECK:  # named among the options, so that checked code is kept apart from the usual code
        options["boundscheck"] = True
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__qualname__}", options)
    return cast(Function, dispatcher)


def _fingerprint(function: Callable[..., Any]) -> int:
    digest = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
    enclosed = (cell.cell_contents for cell in function.__closure__ or ())
    for used in (*map(function.__globals__.get, _names(function.__code__)), *enclosed):
        if isinstance(used, Dispatcher):
            digest = zlib.crc32(used.py_func.__qualname__.encode(), digest)
        elif isinstance(used, _Intrinsic):
            digest = zlib.crc32(Path(used._defn.__code__.co_filename).read_bytes(), digest)
        elif isinstance(used, tuple) or hasattr(used, "_fields"):
            digest = zlib.crc32(repr(getattr(used, "_fields", used)).encode(), digest)
        elif isinstance(used, np.ndarray | int | float | np.number):
            digest = zlib.crc32(np.asarray(used).tobytes(), digest)
    return digest


def _names(code: CodeType) -> Iterator[str]:
    """The globals that a function may read, in its comprehensions too."""
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()
