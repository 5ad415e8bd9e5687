"""Which of a function's parameters take an argument, and which give a value back.

SPIR-V doesn't say: `in`, `out` and `inout` are all pointers. So this goes by what the function
does with each, and by the habits of compilers.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy

from ..._analysis.control_flow import Function
from ..._analysis.types import Type
from ..._binary.instruction import Instruction
from ..._module.module import Module
from ..._spirv import Error, opcodes_of
from ..._support.escaping import printable
from ...enums import Op
from ..rows import Part, new_rows

_DERIVING = {Op.OpCopyObject, *opcodes_of("access_chain")}
_LOAD, _STORE = Op.OpLoad, Op.OpStore


class _Need(IntEnum):
    """How much a parameter needs an argument. Too few arguments go to those that need them most."""

    NONE = 0
    MAYBE = 1  # it is written in parts, or read after it is written
    KEPT = 2  # it is an `inout`, or some path leaves it as it was
    READ = 3
    ALWAYS = 4  # it isn't given back


class Signature:
    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function = module, function
        self.parameters: list[int] = [parameter.result_id or 0 for parameter in function.parameters]
        self._calls = [
            user for user in module.uses(function.id) if user.opcode == Op.OpFunctionCall
        ]
        self._known_accesses: dict[int, set[int]] = {}
        self._needs = {id: self._need(id) for id in self.parameters}
        self.outs = {id for id, need in self._needs.items() if need != _Need.ALWAYS}
        # The result and each parameter: its id, its type, and whether the caller gets it back.
        self.values = [(id, self._type(id), id in self.outs) for id in self.parameters]
        if function.return_type.opcode != Op.OpTypeVoid:
            self.values.insert(0, (function.id, function.return_type, True))

    def label(self, id: int) -> str:
        return f"the argument {self.module.name(id) or self.parameters.index(id)!r}"

    def match(self, arguments: tuple[Any, ...]) -> tuple[dict[int, Any], tuple[int, ...]]:
        """The arguments by parameter, and the shape that they broadcast to."""
        choices = [[id for id in self.parameters if self._needs[id] >= least] for least in _Need]
        ids = next((ids for ids in choices if len(ids) == len(arguments)), None)
        if ids is None:
            count = len(choices[_Need.KEPT])
            raise Error(printable(f"{self} takes {count} arguments, not {len(arguments)}"))
        given = dict(zip(ids, arguments, strict=True))
        transposed = self.module._has_transposed_source
        shapes = [
            Part(new_rows((), self._type(id)), self._type(id), transposed).rows_in(
                value, self.label(id)
            )
            for id, value in given.items()
        ]
        try:
            return given, tuple(numpy.broadcast_shapes(*shapes))
        except ValueError:
            raise Error(printable(f"the arguments of {self} don't broadcast: {shapes}")) from None

    def __str__(self) -> str:
        words = ("out ", "out ", "inout ", "inout ", "")
        parameters = (
            f"{words[self._needs[id]]}{self._type(id)} {self.module.name(id) or ''}".strip()
            for id in self.parameters
        )
        return f"{self.function.plain_name}({', '.join(parameters)})"

    def _type(self, id: int) -> Type:
        type = self.module.type(id)
        return type.element if type.opcode == Op.OpTypePointer and type.element else type

    def _need(self, id: int) -> _Need:
        if self.module.type(id).opcode != Op.OpTypePointer or _STORE not in self._accesses(id):
            return _Need.ALWAYS
        by_callers = self._accesses_to_copies(id)
        if by_callers is None:
            return self._need_by_paths(id)
        if _LOAD not in by_callers:
            return _Need.ALWAYS
        if _STORE not in by_callers:
            return _Need.NONE
        return _Need.READ if _LOAD in self._accesses(id) else _Need.KEPT

    def _accesses_to_copies(self, id: int) -> set[int] | None:
        """Compilers pass a copy, which they fill only for `in`, and read back only for `out`.

        None if there are no such copies to go by.
        """
        at = self.parameters.index(id) + 1
        copies = [call.operands[at] for call in self._calls]
        names = [(self.module.name(copy) or "").partition(".")[0] for copy in copies]
        if set(names) != {"param"}:
            return None
        return {user.opcode for copy in copies for user in self.module.uses(copy)}

    def _need_by_paths(self, id: int) -> _Need:
        loads, stores, overwrites = set(), set(), set()
        for user, accesses, callee_parameters in self._uses(id):
            accesses = accesses.union(*map(self._accesses, callee_parameters))
            if _LOAD in accesses:
                loads.add(user.offset)
            if _STORE in accesses:
                stores.add(user.offset)
                if user.opcode != Op.OpFunctionCall and user.operands[0] == id:
                    overwrites.add(user.offset)
        if any(step.offset in loads for step in self._reached_before(stores)):
            return _Need.READ
        if any(map(_returns, self._reached_before(stores))):
            return _Need.KEPT
        if any(step.offset in loads for step in self._reached_before(overwrites)):
            return _Need.KEPT
        is_whole = not loads and not any(map(_returns, self._reached_before(overwrites)))
        return _Need.NONE if is_whole else _Need.MAYBE

    def _reached_before(self, stops: set[int]) -> Iterator[Instruction]:
        """What can run up to the first instruction that is at one of these offsets."""
        pending = self.function.blocks[:1]
        seen = set(pending)
        while pending:
            block = pending.pop()
            for instruction in block.instructions:
                yield instruction
                if instruction.offset in stops:
                    break
            else:
                pending += set(block.successors) - seen
                seen.update(block.successors)

    def _accesses(self, parameter: int) -> set[int]:
        """OpLoad and OpStore, as far as they are done through a parameter, also in callees."""
        if parameter not in self._known_accesses:
            found: set[int] = set()
            pending, seen = [parameter], {parameter}
            while pending:
                for _, accesses, callee_parameters in self._uses(pending.pop()):
                    found |= accesses
                    pending += callee_parameters - seen
                    seen |= callee_parameters
            self._known_accesses[parameter] = found
        return self._known_accesses[parameter]

    def _uses(self, parameter: int) -> Iterator[tuple[Instruction, set[int], set[int]]]:
        """Each user of it or of a part, with its accesses and the callee's parameters for it."""
        pending, seen = [parameter], {parameter}
        while pending:
            pointer = pending.pop()
            for user in self.module.uses(pointer):
                if user.opcode in _DERIVING and (part := user.result_id or 0) not in seen:
                    seen.add(part)
                    pending.append(part)
                elif user.opcode == Op.OpFunctionCall:
                    callee = self.module.call_graph._by_id[user.operands[0]]
                    pairs = zip(callee.parameters, user.operands[1:], strict=False)
                    yield user, set(), {to.result_id or 0 for to, id in pairs if id == pointer}
                elif user.opcode in (_LOAD, _STORE, Op.OpCopyMemory):
                    is_target = user.opcode != _LOAD and user.operands[0] == pointer
                    yield user, {_STORE if is_target else _LOAD}, set()
                elif user.opcode == Op.OpExtInst and not self.module._is_debug(
                    self.module.index(user)
                ):
                    yield user, {_STORE}, set()  # modf and frexp


def _returns(instruction: Instruction) -> bool:
    return instruction.opcode in (Op.OpReturn, Op.OpReturnValue)
