"""Standard output, as bytes."""

from __future__ import annotations

import errno
import os
import sys

from .._spirv import Error


def write_standard_output(data: bytes) -> None:
    """A reader that has had enough, such as `head`, is no error and changes no status."""
    if sys.stdout is None:
        raise Error("standard output is closed")
    try:
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take only a part
            written = sys.stdout.buffer.write(rest)
            if not written:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            rest = rest[written:]
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL if os.name == "nt" else errno.EPIPE):
            raise OSError(error.errno, error.strerror, "standard output") from None
