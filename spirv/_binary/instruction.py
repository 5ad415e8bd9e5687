"""Completes the C type Instruction, and gives lists of instructions their text."""

from __future__ import annotations

import copyreg
from typing import TYPE_CHECKING

from .._spirv import Error, Instruction, ModuleBase, Source, instructions
from .._support.display_hook import Displayable
from .._support.escaping import printable
from .._support.public import public

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

__all__ = ["Instruction", "InstructionList", "instructions"]

_REPR_LINES = 1500


def number_of(instruction: Instruction) -> int:
    """Its index in its module."""
    number = instruction._source.number_of(instruction.offset)
    if number is None:
        raise Error("the buffer has changed since it was read")
    return number


def owner_of(instruction: Instruction) -> Source:
    """What holds its module's words. `Module` takes that as a buffer, and shares its analyses."""
    return instruction._source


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


def _has_side_effects(self: Instruction) -> bool:
    """Whether it matters without its result: it writes, calls or branches, or is unknown."""
    return self._source.has_side_effects(number_of(self))


def _reduce(self: Instruction) -> tuple[object, ...]:
    return _restore_instruction, (self._source, number_of(self))


@public
def _restore_instruction(source: Source, number: int) -> Instruction:
    return source.at(number)


@public
def _restore_source(binary: bytes, grammar: Grammar | None) -> Source:
    return ModuleBase(binary, grammar=grammar)._source


@public
class InstructionList(list[Instruction], Displayable):
    """A list of instructions that prints as assembly, and is highlighted in a notebook."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        lines = list(map(safe_line, self[:_REPR_LINES]))
        if len(self) > _REPR_LINES:
            lines.append(f"... and {len(self) - _REPR_LINES:,} more: str() gives all")
        return "\n".join(lines) or "[]"


# A pickle holds a source once, however many of its instructions it has.
copyreg.pickle(Source, lambda source: (_restore_source, (bytes(source), source.grammar)))
for _name, _value in {
    "__match_args__": ("opcode", "operands"),
    "has_side_effects": property(_has_side_effects),
    "__repr__": _repr,
    "__reduce__": _reduce,
    "_repr_html_": Displayable._repr_html_,
}.items():
    setattr(Instruction, _name, _value)
