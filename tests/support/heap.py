"""Whether a job leaks the core's memory, by the count that glibc keeps."""

import ctypes
import gc

import pytest

ROUNDS, MOST_LOOKS = 30, 40


class _Counts(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("used", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def leaks(job):
    """Caches and other threads add some bytes now and then, but a leak adds them in each round."""
    try:
        counts = ctypes.CDLL("libc.so.6").mallinfo2
    except (OSError, AttributeError):
        pytest.skip("only glibc counts the bytes in use")
    counts.restype = _Counts

    def used(collects):
        if collects:
            gc.collect()
        return counts().used

    def is_steady(collects):
        """A leak takes at least 32 bytes a round. A fall is old garbage, which could hide one."""
        before = used(collects)
        for _ in range(ROUNDS):
            job()
        return 0 <= used(collects) - before < 16 * ROUNDS

    # Collecting garbage is slow, so the first looks do without.
    return not any(is_steady(collects=look >= 2) for look in range(MOST_LOOKS))
