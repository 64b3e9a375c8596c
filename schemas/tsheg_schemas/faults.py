"""Errors from the system and from libraries, sorted by what an operator should do."""

import errno
import re
import socket
from typing import Any
from urllib.parse import urlsplit

from tsheg.errors import OutputError, PassingError, SettingsError, TshegError, is_out_of_memory

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOLCK)
_LOST = (errno.EIO, errno.ESTALE, errno.EREMOTEIO, errno.EBUSY, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)
_NETWORK = (ConnectionError, TimeoutError, BlockingIOError, socket.gaierror)
_NETWORK_FAULTS = {"ConnectionError", "HTTPClientError", "IncompleteReadError", "ResponseParserError"}  # S3
_NETWORK_FAULTS |= {"ServiceRequestError", "ServiceResponseError", "TransportError", "ChecksumError"}  # Azure, Google
_STORE_CLIENTS = ("botocore", "aiobotocore", "azure", "gcsfs", "google")
_MISTAKES = (LookupError, TypeError, AttributeError, ValueError, AssertionError, NameError, ArithmeticError)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def explained(error: BaseException | None) -> TshegError | None:
    """Engines wrap what a task raises, so the whole chain is searched. None means a fault in tsheg itself.

    Only what is known to pass is called passing, because schedulers try that again.
    """
    while error is not None:
        library = type(error).__module__.partition(".")[0]
        if library == "ray" and type(error).__name__ != "OutOfMemoryError":
            return _from_ray(error)
        if isinstance(error, TshegError):
            return error
        if is_out_of_memory(error):
            return PassingError("out of memory. Use fewer workers or smaller shards.")
        if library in _STORE_CLIENTS and not type(error).__module__.startswith("google.protobuf"):
            return _from_store_client(error)
        if library in ("aiohttp", "distributed", "requests"):
            return PassingError(_first_line(error))
        if isinstance(error, OSError):
            passing = error.errno in (*_FULL, *_LOST) or isinstance(error, _NETWORK)
            cause = error.strerror or str(error) or "no answer in time"
            message = f"{f'{error.filename}: ' if error.filename else ''}{cause.rstrip('.')}."
            return (PassingError if passing else OutputError)(without_credentials(message))
        # A mistake that is made while a fault is handled is still a mistake.
        error = error.__cause__ or (None if isinstance(error, _MISTAKES) else error.__context__)
    return None


def _from_ray(error: Any) -> TshegError | None:
    """What a task raised is judged as it is. Anything else is a worker, a node or an object that was lost."""
    for name in ("cause", "worker_failures", "controller_failure", "_base_exc"):
        if inner := getattr(error, name, None):
            return explained(next(iter(inner.values())) if isinstance(inner, dict) else inner)
    if getattr(error, "actor_init_failed", False) or type(error).__name__ in ("RayError", "UnserializableException"):
        return None
    return PassingError(f"a Ray worker failed: {_first_line(error)}")


def _from_store_client(error: BaseException) -> TshegError:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    busy = isinstance(status, int) and (status >= 500 or status in (408, 429))
    if busy or _NETWORK_FAULTS & {kind.__name__ for kind in type(error).__mro__}:
        return PassingError(_first_line(error))
    if type(error).__name__ in ("NoCredentialsError", "PartialCredentialsError"):
        return SettingsError("no S3 credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
    return SettingsError(f"the store cannot be used: {_first_line(error)}")


def _first_line(error: BaseException) -> str:
    return without_credentials(str(error).strip().partition("\n")[0])


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def check_reachable(what: str, address: str) -> None:
    """An engine's own client would keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        host = port = None
    if not host or not port:
        raise SettingsError(
            f"{what}'s address needs a host and a port, and {without_credentials(address)!r} lacks one."
        )
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError as error:
        raise PassingError(f"{what} at {host}:{port} cannot be reached: {error.strerror or error}.") from error
