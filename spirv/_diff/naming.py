"""Spells the instructions of two matched modules so that twin ids share one name."""

from __future__ import annotations

from functools import cached_property

from .._module.module import Instruction, Module
from .._spirv import tokens
from .._text.tokens import Token, TokenType

_RESULT_END = 3  # the words of the opcode, the type and the result


class Naming:
    """`twins` leads from an id of the second module to that of the first.

    The names come from `originals`, which have the same ids, and may still have debug names.
    """

    def __init__(
        self,
        modules: tuple[Module, Module],
        originals: tuple[Module, Module],
        twins: dict[int, int],
    ) -> None:
        self.modules, self.originals, self.twins = modules, originals, twins
        self.names: dict[tuple[int, int], str] = {}
        self.given: set[str] = set()

    @cached_property
    def paired(self) -> dict[int, int]:
        """From an id of the first module to that of the second."""
        return dict(zip(self.twins.values(), self.twins, strict=True))

    def line(self, side: int, number: int) -> list[Token]:
        return [
            (type, text if not id else self.name(side, id) if self.twins else f"%{id}", id)
            for type, text, id in tokens(self.modules[side], number)
        ]

    def name(self, side: int, id: int) -> str:
        """Twins share a name, and no other two ids do."""
        if side == 1 and id in self.twins:
            side, id = 0, self.twins[id]
        if (side, id) not in self.names:
            a, b = self.originals
            name = self.friendly_name(side, id)
            old = a.definition(id) if side == 0 else None
            if old and old.opname.startswith("OpConstant") and not a.name(id):
                # A name such as %int_5 would mislead if the value has changed.
                new = b.definition(self.paired.get(id, 0))
                if new and _value(old) != _value(new):
                    name = f"%{id}"
            if side == 1 and name[1:].isdigit():
                name = f"%{max(a.bound, 1) + id}" if a.definition(id) else name
            while name in self.given:
                name += "_"
            self.given.add(name)
            self.names[side, id] = name
        return self.names[side, id]

    def friendly_name(self, side: int, id: int) -> str:
        module = self.originals[side]
        definition = module.definition(id)
        line = tokens(module, module.index(definition)) if definition else []
        return next((text for type, text, _ in line if type == TokenType.RESULT), f"%{id}")


def _value(constant: Instruction) -> tuple[int, memoryview]:
    return constant.opcode, constant.words[_RESULT_END:]
