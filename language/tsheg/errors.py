"""Errors that a user can act on. Each message gives the place, the cause and the fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class TshegError(Exception):
    """The run failed for a reason that its message explains."""

    exit_status = 1


class InputError(TshegError):
    """An input file is missing, unreadable or not what it should be."""


class SettingsError(TshegError):
    """A setting or an option is unknown or has a wrong value."""


class BundleError(TshegError):
    """A model bundle is missing, damaged or from a later release."""


class FilterError(TshegError):
    """A user's own filter raised, or gave something other than a reason or None for each document."""


class OutputError(TshegError):
    """The output folder cannot be used."""


class DamagedError(OutputError):
    """A file of a build is missing, or is not as it was published."""


class RefusedError(TshegError):
    """The build was sound, but too unlike the published one to replace it unasked."""

    exit_status = 3


class PassingError(TshegError):
    """A fault of the moment, such as a held lock, a full disk or a lost cluster. The same command may work later."""

    exit_status = 75  # EX_TEMPFAIL


def checked_text(text: object, name: str = "the text") -> str:
    """What a caller passed as a text, if it is one."""
    if not isinstance(text, str):
        fix = "Decode it first." if isinstance(text, bytes | bytearray) else 'Pass "" where there is no text.'
        raise InputError(f"{name} is {'None' if text is None else f'of type {type(text).__name__}'}, not a str. {fix}")
    try:
        text.encode("utf-16")
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} has a lone surrogate, U+{ord(text[error.start]):04X}, at offset {error.start}. "
            "Decode its source as what it is, or with errors='replace'."
        ) from None
    return text


# CUDA, cuBLAS, cuDNN, C++ and torch's CPU allocator all come as a RuntimeError, of which AcceleratorError is one.
_MESSAGE = re.compile(
    r"out of memory|can't allocate memory|not enough memory|bad_alloc|_ALLOC(ATION)?_FAILED|calling `cublasCreate", re.I
)


def is_out_of_memory(error: BaseException) -> bool:
    named = isinstance(error, MemoryError) or type(error).__name__.startswith("OutOfMemory")  # torch, Ray, DuckDB
    return named or (isinstance(error, RuntimeError) and bool(_MESSAGE.search(str(error))))


@contextmanager
def memory_errors() -> Iterator[None]:
    """Each is raised as a MemoryError, which a process without torch can also unpickle."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise MemoryError(str(error)) from error
        raise
