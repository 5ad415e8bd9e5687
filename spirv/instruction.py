"""Completes the C type Instruction with the methods that need the rest of the package."""

from __future__ import annotations

from ._spirv import Error, Instruction, instructions
from .showing import Displayable, printable

__all__ = ["Instruction", "instructions"]


def number_of(instruction: Instruction) -> int:
    """Its index in its module."""
    number = instruction._source.number_of(instruction.offset)
    if number is None:
        raise Error("the buffer has changed since it was read")
    return number


def error_at(instruction: Instruction, cause: str, kind: type[Error] = Error) -> Error:
    """An error that names the instruction, in the same form as those of the C core."""
    place = f"byte {instruction.offset:#x}, instruction {number_of(instruction)}"
    return kind(f"{place} ({instruction.opname}): {cause}")


def safe_line(instruction: Instruction) -> str:
    """Its text for a repr: one short line that a terminal can show, whatever the words are."""
    try:
        text = printable(str(instruction)[:121])
    except Error:
        text = f"{instruction.opname}, malformed"
    return text if len(text) <= 120 else text[:117] + "..."


def _repr(self: Instruction) -> str:
    return f"<Instruction {self.offset:#x}: {safe_line(self)}>"


def _reduce(self: Instruction) -> tuple[object, ...]:
    from operator import getitem

    from .module import Module

    return getitem, (Module(self._source), number_of(self))


for _name, _value in {
    "__match_args__": ("opcode", "operands"),
    "__repr__": _repr,
    "__reduce__": _reduce,
    "_repr_html_": Displayable._repr_html_,
}.items():
    setattr(Instruction, _name, _value)
