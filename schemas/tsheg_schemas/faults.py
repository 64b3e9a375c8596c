"""Errors from the system and from libraries, sorted by what an operator should do."""

import errno
import re
import socket

from tsheg.errors import OutputError, PassingError, SettingsError, TshegError

_LASTING = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def explained(error: BaseException | None) -> TshegError | None:
    """Engines wrap what a task raises, so the whole chain is searched. None means a fault in tsheg itself."""
    while error is not None:
        library = type(error).__module__.partition(".")[0]
        if isinstance(error, TshegError):
            return error
        if isinstance(error, MemoryError):
            return PassingError("out of memory. Use fewer workers or smaller shards.")
        if isinstance(error, OSError):
            lasting = error.errno in _LASTING or isinstance(error, PermissionError)
            message = f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
            return (OutputError if lasting else PassingError)(without_credentials(message))
        if library == "botocore" and "Credential" in type(error).__name__:
            return SettingsError("no S3 credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
        if library in ("botocore", "aiohttp", "distributed"):
            return PassingError(without_credentials(str(error).strip().partition("\n")[0]))
        error = error.__cause__ or error.__context__
    return None


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def check_reachable(what: str, address: str) -> None:
    """An engine's own client would keep trying for minutes."""
    from urllib.parse import urlsplit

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
