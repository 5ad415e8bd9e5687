"""Whether a job leaks the core's memory, by the count that glibc keeps."""

import ctypes
import gc

import pytest

ROUNDS = 30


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

    def grows(collects):
        """The least that a leak can take is 32 bytes a round."""
        before = used(collects)
        for _ in range(ROUNDS):
            job()
        return used(collects) - before >= 16 * ROUNDS

    # Collecting garbage is slow, so the first looks do without.
    return all(map(grows, (False, False, True, True, True)))
