"""Classes whose instances the extension makes, and lists that also take a name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, fields
from typing import Any, SupportsIndex, TypeVar, overload

from .._spirv import Deferred, register_record
from .display_hook import Displayable, displayed
from .escaping import printable
from .public import public

_T = TypeVar("_T")
_Class = TypeVar("_Class", bound=type)


def record(kind: _Class) -> _Class:
    """Lets the extension fill a class's slots by name. Both must have the same ones."""
    slots = {name for base in kind.__mro__ for name in vars(base).get("__slots__", ())}
    if unfilled := slots - register_record(kind).keys():
        raise ImportError(f"the extension doesn't fill {sorted(unfilled)} of {kind.__name__}")
    return kind


def deferred(*names: str) -> Callable[[_Class], _Class]:
    """Lets the extension leave these slots of a record to be filled on first use."""

    def wrap_slots(kind: _Class) -> _Class:
        for name in names:
            setattr(kind, name, Deferred(vars(kind)[name]))
        return kind

    return wrap_slots


class Stored:
    """A dataclass with slots whose older pickles lack some fields. Those take their defaults."""

    __slots__ = ()

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        stored = state[1]
        for field in fields(self):  # type: ignore[arg-type]
            if field.name in stored:
                setattr(self, field.name, stored[field.name])
            elif field.default_factory is MISSING:
                setattr(self, field.name, field.default)
            else:
                setattr(self, field.name, field.default_factory())


def names_of(item: object) -> list[str]:
    """What an item goes by: its own name first, and then its block's or its semantic."""
    names, ends = [], []
    for key in ("name", "plain_name", "type_name", "semantic"):
        if name := getattr(item, key, None):
            names.append(name)
            if "." in name:  # DXC writes `type.Scene` for a block, and `in.var.COLOR` for an input
                ends.append(name.rpartition(".")[2])
    return names + ends


@public
class NamedList(list[_T], Displayable):
    """A list whose index may also be an item's name. It prints as a table."""

    __slots__ = ()

    @overload
    def __getitem__(self, index: SupportsIndex | str) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> list[_T]: ...
    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, str):
            return super().__getitem__(index)
        found = [item for item in self if getattr(item, "name", None) == index]
        found = found or [item for item in self if index in names_of(item)]
        if len(found) == 1:
            return found[0]
        known = ", ".join(repr(names[0]) for names in map(names_of, found or self) if names)
        problem = f"{len(found)} items are" if found else "nothing is"
        raise KeyError(
            printable(f"{problem} named {index!r}; there are {known or 'no names':.400}")
        )

    def __contains__(self, item: object) -> bool:
        if isinstance(item, str):
            return any(item in names for names in map(names_of, self))
        return super().__contains__(item)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(displayed(self, "plain"))
