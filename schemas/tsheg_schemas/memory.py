"""How tsheg's own processes get their memory."""

import ctypes
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # as in malloc.h
_MEBIBYTES = {_TRIM_THRESHOLD: 256, _TOP_PAD: 64, _MMAP_THRESHOLD: 32}


def keep_freed_memory() -> None:
    """Each batch needs the same large arrays as the last, and mapping their pages afresh would be a tenth of the time.

    It holds for the whole process, so it is not for a program that calls tsheg.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, size in _MEBIBYTES.items():
            ctypes.CDLL(None).mallopt(parameter, size << 20)
