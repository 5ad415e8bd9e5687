from collections.abc import Callable, Iterable
from typing import Any, Self, final

class Error(ValueError): ...

class DecodeError(Error):
    offset: int

class AssemblyError(Error):
    line: int
    column: int

@final
class Id(int): ...

@final
class Record:
    # Each slot's name, and what makes its value plain, unless that is None.
    def __new__(cls, kind: type, fields: dict[str, Callable[[Any], Any] | None], /) -> Self: ...
    def plain(self, objects: Iterable[object], /) -> list[dict[str, Any]]: ...

# Stands in for a slot's descriptor, and has the slot filled when it is first read.
@final
class Deferred:
    def __new__(cls, slot: object, /) -> Self: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any: ...
    def __set__(self, instance: object, value: object, /) -> None: ...
    def __delete__(self, instance: object, /) -> None: ...

# The paths have a zero byte between each two. A file that is large, irregular or unreadable
# gives no bytes, and so does every file on Windows.
def read_small_files(paths: bytes, /) -> list[bytes]: ...

# Gives the fields that the extension fills in a class of that name, as a dict's keys.
def register_record(kind: type, /) -> dict[str, None]: ...
