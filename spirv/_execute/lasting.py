"""Buffer: memory that outlasts a run, and knows which of its bytes were never written."""

from __future__ import annotations

import mmap
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from .._spirv import BufferBase, Error
from .._support.public import public
from .arrays import bytes_of

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_WRITTEN = b"\1"


def _zeros(size: int) -> mmap.mmap:
    """A page takes memory only once it is used, and a forked process gets a copy of it."""
    try:
        return mmap.mmap(-1, size or 1, access=mmap.ACCESS_COPY)  # a map can't be empty
    except (OSError, OverflowError):
        raise Error(f"there isn't enough memory for a Buffer of {size:,} bytes") from None


class _Storage:
    """What a Buffer shares with its views.

    `marks` has a byte for each of `data`, which is zero until that is written. It is None once all
    are known to be.
    """

    def __init__(self, size: int, is_written: bool) -> None:
        self.data = memoryview(_zeros(size))[:size]
        self.marks = None if is_written else _zeros(size)


@public
class Buffer(BufferBase):
    """Memory that runs change in place: so many unwritten bytes, or a copy of bytes or an array.

    `buffer[a:b]` is a view, which can be bound like the whole, and `buffer[a:b] = data` writes.
    `bytes` and `numpy.frombuffer` read it, and see zero where nothing was written.
    """

    __slots__ = ("_start", "_stop", "_storage")
    _storage: _Storage
    _start: int
    _stop: int

    def __new__(cls, data: int | BytesLike, /) -> Self:
        if isinstance(data, Integral):
            if (size := int(data)) < 0:
                raise Error(f"a Buffer's size can't be negative, as {size:,} is")
            return cls._over(_Storage(size, is_written=False), 0, size)
        source = bytes_of(data, "Buffer()", "a number of bytes, bytes or an array")
        storage = _Storage(len(source), is_written=True)
        storage.data[:] = source
        return cls._over(storage, 0, len(source))

    @classmethod
    def _over(cls, storage: _Storage, start: int, stop: int) -> Self:
        self = super().__new__(cls, storage.data[start:stop].toreadonly())
        self._storage, self._start, self._stop = storage, start, stop
        return self

    def __len__(self) -> int:
        return self._stop - self._start

    def __getitem__(self, part: slice) -> Self:
        if not isinstance(part, slice):
            raise TypeError(
                f"a Buffer takes a slice of bytes, as in buffer[4:8], not {type(part).__name__}. "
                "numpy.frombuffer gives its numbers"
            )
        places = range(self._start, self._stop)[part]
        if places.step != 1:
            raise Error(f"a Buffer's bytes are adjacent, so it can't take the step {places.step}")
        return self._over(self._storage, places.start, places.start + len(places))

    def __setitem__(self, part: slice, data: BytesLike) -> None:
        view, source = self[part], bytes_of(data, "a write to a Buffer", "bytes or an array")
        if len(source) != len(view):
            raise Error(
                f"the slice of the Buffer has {len(view):,} bytes, but the data has {len(source):,}"
            )
        view._data()[:] = source
        if (marks := view._marks()) is not None:
            marks[:] = _WRITTEN * len(marks)

    def __repr__(self) -> str:
        marks, whole = self._marks(), len(self._storage.data)
        place = f" at {self._start:,} of {whole:,}" if len(self) < whole else ""
        unwritten = "" if marks is None else f", {_count_zeros(marks):,} unwritten"
        return f"<Buffer: {len(self):,} bytes{place}{unwritten}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A view's copy stands alone, as an array's does."""
        marks = self._marks()
        return type(self), (bytes(self),), None if marks is None else bytes(marks)

    def __setstate__(self, marks: bytes) -> None:
        self._storage.marks = _zeros(len(self))
        self._storage.marks[:] = marks

    def _data(self) -> memoryview:
        return self._storage.data[self._start : self._stop]

    def _marks(self) -> memoryview | None:
        """None if all of its bytes are written."""
        storage, marks = self._storage, self._storage.marks
        if marks is None:
            return None
        if marks.find(b"\0", self._start, self._stop) >= 0:
            return memoryview(marks)[self._start : self._stop]
        if len(self) == len(storage.data):
            storage.marks = None
        return None


def _count_zeros(marks: memoryview) -> int:
    step = 1 << 20  # so that a large Buffer isn't copied whole
    return sum(bytes(marks[at : at + step]).count(0) for at in range(0, len(marks), step))


@dataclass
class Overlap:
    """Views that share bytes, directly or through others, and the one view that covers them."""

    whole: Buffer
    views: list[Buffer]

    def offset_of(self, view: Buffer) -> int:
        return view._start - self.whole._start


def overlaps(views: Iterable[Buffer]) -> list[Overlap]:
    """Each view that isn't empty is in one of them."""
    found: list[Overlap] = []
    for view in sorted(filter(len, views), key=lambda view: (id(view._storage), view._start)):
        whole = found[-1].whole if found else None
        if whole and whole._storage is view._storage and view._start < whole._stop:
            found[-1].whole = Buffer._over(
                view._storage, whole._start, max(whole._stop, view._stop)
            )
            found[-1].views.append(view)
        else:
            found.append(Overlap(view, [view]))
    return found
