"""Each shard needs the same large arrays as the last. Mapping their pages afresh would be a tenth of a build's time."""

import ctypes
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # as in malloc.h
_MEBIBYTES = {_TRIM_THRESHOLD: 256, _TOP_PAD: 64, _MMAP_THRESHOLD: 32}


def keep_freed_memory() -> None:
    """For the command alone, since it holds for the whole process."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, size in _MEBIBYTES.items():
            ctypes.CDLL(None).mallopt(parameter, size << 20)
