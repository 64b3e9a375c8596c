"""Python objects by the thousand, made through CPython's own functions, which kernels can call.

These kernels hold the GIL. They are given an object as its `id`, so their callers must keep it alive.
"""

from typing import Any, TypeVar

from numba import types

from tsheg.compiled import Array, python_kernel

Made = TypeVar("Made")
_OBJECT, _SIZE = types.intp, types.intp
_allocate = types.ExternalFunction("PyType_GenericAlloc", _OBJECT(_OBJECT, _SIZE))
_untrack = types.ExternalFunction("PyObject_GC_UnTrack", types.void(_OBJECT))
_substring = types.ExternalFunction("PyUnicode_Substring", _OBJECT(_OBJECT, _SIZE, _SIZE))
_set_item = types.ExternalFunction("PyList_SetItem", types.intc(_OBJECT, _SIZE, _OBJECT))


def untracked(kind: type[Made], count: int) -> list[Made]:
    """Objects with their slots unset, which the garbage collector ignores, so they must be part of no cycle.

    It would spend longer on a text's tokens than the models do.
    """
    made: list[Any] = [None] * count
    _fill_with_objects(id(made), id(kind), count)
    return made


def substrings(text: str, starts: Array, ends: Array) -> list[str]:
    """Each `text[start:end]`, in half of the time."""
    made = [""] * len(starts)
    _fill_with_substrings(id(made), id(text), starts, ends)
    return made


@python_kernel
def _fill_with_objects(made: int, kind: int, count: int) -> None:
    for at in range(count):
        new = _allocate(kind, 0)
        if not new:
            raise MemoryError
        _untrack(new)
        _set_item(made, at, new)


@python_kernel
def _fill_with_substrings(made: int, text: int, starts: Array, ends: Array) -> None:
    for at in range(len(starts)):
        new = _substring(text, max(starts[at], 0), max(ends[at], 0))
        if not new:
            raise MemoryError
        _set_item(made, at, new)
