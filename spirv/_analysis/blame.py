"""Looks up the definitions that an instruction needs, and blames it for those that are wrong."""

from __future__ import annotations

from typing import Any

from .._binary.instruction import Instruction, error_at
from .._spirv import Error, Source

MAX_TYPE_DEPTH = 255
NO_NOTES: dict[Any, Any] = {}


def error_about(source: Source, id: int | Instruction | None, cause: str) -> Error:
    """An error that names an instruction, or the one that defines an id."""
    instruction = source.definition(id) if isinstance(id, int) else id
    return Error(cause) if instruction is None else error_at(instruction, cause)


def literal(notes: dict[Any, Any], decoration: int) -> Any:
    """The first operand of a decoration, or None without it."""
    operands = notes.get(decoration)
    return operands[0] if operands else None
