"""Reading a file within the size limit, and writing one without risk to the old one."""

from __future__ import annotations

import errno
import os
import stat

from .._spirv import Error, read_small_files

TYPE_CHECKING = False  # importing typing would take a fifth of a short command's time
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from typing_extensions import Buffer

MAX_SIZE = 1 << 30
_SCAN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_HAS_EFFECTIVE_IDS = os.access in os.supports_effective_ids
_PREFETCH = 64
_TOO_LARGE = "the input is larger than the limit of 1 GiB"


def read_path(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        if status.st_size > MAX_SIZE:
            raise Error(_TOO_LARGE)
        return file.readall() if stat.S_ISREG(status.st_mode) else read_stream(file.read)


def prefetched(paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each path with its content, or with no bytes if `read_regular_file` must see to it."""
    for start in range(0, len(paths), _PREFETCH):
        some = paths[start : start + _PREFETCH]
        names = os.fsencode("\0".join(["" if "\0" in path else path for path in some]))
        yield from zip(some, read_small_files(names), strict=True)


def read_regular_file(path: str) -> bytes:
    """For scans: it doesn't wait on a pipe that has a module's name."""
    descriptor = os.open(path, _SCAN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Error("not a regular file")
        if status.st_size > MAX_SIZE:
            raise Error(_TOO_LARGE)
        data = os.read(descriptor, status.st_size)
    finally:
        os.close(descriptor)
    return data if len(data) == status.st_size else read_path(path)


def read_stream(read: Callable[[int], bytes | str]) -> bytes:
    chunks, size = [], 0
    while chunk := read(1 << 20):
        chunks.append(encode(chunk) if isinstance(chunk, str) else chunk)
        size += len(chunks[-1])
        if size > MAX_SIZE:
            raise Error(_TOO_LARGE)
    return b"".join(chunks)


def encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise Error(f"character {error.start} of the text is a lone surrogate") from None


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape")


def with_line_feeds(text: str) -> str:
    """Mends a text whose lines all end in a bare CR, which its first comment would swallow."""
    import re

    bare = "\n" not in text and "\r" in re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text)
    return text.replace("\r", "\n") if bare else text


def write_atomically(path: str | os.PathLike[str], data: Buffer, durable: bool = True) -> None:
    """Replaces a file in one step, and keeps its owner and mode. `durable` waits for the disk."""
    name = os.fspath(path)
    if name.endswith((os.sep, "/")):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    is_link = os.path.islink(name)
    old = os.stat(name) if os.path.exists(name) else None
    if old is not None and (not stat.S_ISREG(old.st_mode) or (is_link and _is_descriptor(name))):
        with open(name, "ab") as file:
            file.write(data)
        return
    target = os.path.realpath(name) if is_link else name
    temporary = os.path.join(os.path.dirname(target), f".spirv-{os.urandom(8).hex()}.tmp")
    try:
        # Renaming would get past a read-only mode.
        if old is not None and not os.access(target, os.W_OK, effective_ids=_HAS_EFFECTIVE_IDS):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with open(temporary, "xb") as file:
            file.write(data)
            new = os.fstat(file.fileno())
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if old is not None and _access(old) != _access(new):
            _keep_owner(temporary, old)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        os.replace(temporary, target)
    except BaseException as error:
        if os.path.exists(temporary):
            os.unlink(temporary)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, name) from None
        raise


def _access(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_uid, status.st_gid, status.st_mode


def _is_descriptor(name: str) -> bool:
    """Like a device or a pipe, the file behind a link such as /dev/stdout can't be replaced."""
    while not os.path.abspath(name).startswith(("/dev/fd/", "/dev/std", "/proc/")):
        if not os.path.islink(name):
            return False
        name = os.path.join(os.path.dirname(name), os.readlink(name))
    return True


def _keep_owner(path: str, old: os.stat_result) -> None:
    """Only root may give a file away. Others can still keep its group, if they are in it."""
    for user in (old.st_uid, -1) if hasattr(os, "chown") else ():
        try:
            os.chown(path, user, old.st_gid)
        except PermissionError:
            continue
        break


def identity(path: str) -> tuple[int, int] | None:
    """The same for all names of one file, and None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
