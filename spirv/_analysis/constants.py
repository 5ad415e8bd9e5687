"""Evaluates constants, and expressions of specialization constants."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

from .._binary.instruction import Instruction, error_at
from .._spirv import Error, Id, Source
from .._support.escaping import label
from .._support.public import public
from ..enums import Decoration, Op
from . import arithmetic
from .arithmetic import Scalar
from .blame import MAX_TYPE_DEPTH, error_about, literal

_Operands = tuple[Any, ...]
_Pending = list[tuple[int, Instruction, _Operands | None]]

MAX_ELEMENTS = 1 << 22
_SPECIALIZABLE = {Op.OpSpecConstant, Op.OpSpecConstantTrue, Op.OpSpecConstantFalse}
_BOOLEANS: dict[int, bool] = {
    Op.OpConstantTrue: True,
    Op.OpSpecConstantTrue: True,
    Op.OpConstantFalse: False,
    Op.OpSpecConstantFalse: False,
}
_NUMBERS = {Op.OpConstant, Op.OpSpecConstant}
_COMPOSITES = {Op.OpConstantComposite, Op.OpSpecConstantComposite}
_REPLICATES = {Op.OpConstantCompositeReplicateEXT, Op.OpSpecConstantCompositeReplicateEXT}
_REPEATING_TYPES = {Op.OpTypeVector, Op.OpTypeMatrix, Op.OpTypeArray, Op.OpTypeVectorIdEXT}
_SCALAR_TYPES = {Op.OpTypeBool, Op.OpTypeInt, Op.OpTypeFloat}
_EXPRESSION = Op.OpSpecConstantOp
_ARITHMETIC: dict[int, str] = {Op[name]: name for name in arithmetic.OPNAMES}
_NULLS = {Op.OpConstantNull, Op.OpUndef}
_FROM_OPERANDS = {*_COMPOSITES, *_REPEATING_TYPES, Op.OpTypeStruct, _EXPRESSION}


@public
class NotComputable(Error):
    """The constant is valid, but only a driver knows its value."""


def checked_specialization(values: Mapping[int, float]) -> dict[int, float]:
    if not isinstance(values, Mapping) or not all(hasattr(key, "__index__") for key in values):
        raise TypeError(f"expected a mapping from SpecId numbers to values, not {values!r}")
    return dict(values)


def with_continuations(instruction: Instruction) -> tuple[Any, ...]:
    """The operands of a composite or a struct, and of the instructions that continue it."""
    more = instruction._source.continuations(instruction.offset)
    return instruction.operands + tuple(map(Id, more)) if more else instruction.operands


class Evaluator:
    """Works without recursion, since expressions can be chained to any length.

    Internally, the value of a type is its null value.
    """

    def __init__(self, source: Source, specialization: Mapping[int, float]) -> None:
        self.source = source
        self.specialization = specialization
        self.values: dict[int, Any] = {}
        self.unknowable: dict[int, str] = {}
        self.scalars: dict[int, Scalar] = {}
        self.elements = 0

    def constant(self, id: int, user: int | Instruction | None = None) -> Any:
        instruction = self._definition(id, user)
        if instruction.type_id is None:
            raise error_about(self.source, user or id, f"%{id} isn't a constant")
        # An instruction comes up twice: to queue what it needs, and then with its operands.
        pending: _Pending = [(id, instruction, None)]
        try:
            self._evaluate(pending)
        except NotComputable as error:
            # Many array lengths can wait on one long chain, which is then followed only once.
            self.unknowable |= {own: str(error) for own, _, begun in pending if begun is not None}
            raise
        return self.values[id]

    def _evaluate(self, pending: _Pending) -> None:
        values, opened, self.elements = self.values, set(), 0
        while pending:
            own, instruction, operands = pending.pop()
            if own in values:
                continue
            if operands is None and instruction.opcode not in _NUMBERS:
                if own in self.unknowable:
                    raise NotComputable(self.unknowable[own])
                if own in opened:
                    raise error_at(instruction, "its value depends on itself")
                opened.add(own)
                operands, needs = self._needs(instruction)
                pending.append((own, instruction, operands))
                for need in needs:
                    if type(need) is Id and need not in values:
                        pending.append((need, self._definition(need, instruction), None))
                continue
            try:
                values[own] = self._compute(instruction, operands or ())
            except Error:
                raise
            except ZeroDivisionError:
                raise error_at(instruction, "it divides by zero", NotComputable) from None
            except (ArithmeticError, LookupError, TypeError, ValueError, struct.error):
                raise error_at(instruction, "its operands don't suit it") from None

    def _definition(self, id: int, user: int | Instruction | None) -> Instruction:
        instruction = self.source.definition(id)
        if instruction is None:
            raise error_about(self.source, user, f"%{id} is not defined")
        return instruction

    def _needs(self, instruction: Instruction) -> tuple[_Operands, _Operands]:
        """The operands that its value is made of, and those with its type if that counts too."""
        opcode = instruction.opcode
        from_operands = opcode in _FROM_OPERANDS or opcode in _REPLICATES
        operands = with_continuations(instruction) if from_operands else ()
        typed = opcode in _NULLS or opcode in _REPLICATES
        return operands, (instruction.type_id, *operands) if typed else operands

    def _compute(self, instruction: Instruction, operands: _Operands) -> Any:
        opcode = instruction.opcode
        if opcode == _EXPRESSION:
            return self._operation(instruction, operands[0], operands[1:])
        if opcode in _NUMBERS or opcode in _BOOLEANS:
            default = _BOOLEANS[opcode] if opcode in _BOOLEANS else instruction.operands[0]
            scalar = self._scalar(instruction.type_id or 0, instruction)
            specialized = self.specialization and opcode in _SPECIALIZABLE
            return self._specialized(instruction, scalar, default) if specialized else default
        own = instruction.result_id or 0
        if opcode in _NULLS:
            return self.values[instruction.type_id or 0]
        if opcode in _SCALAR_TYPES:
            return self._scalar(own, instruction).kind()
        if opcode not in _FROM_OPERANDS and opcode not in _REPLICATES:
            if instruction.opname.startswith("OpType"):
                return None
            if "Constant" in instruction.opname or opcode == Op.OpExtInst:
                raise error_at(instruction, "only a driver knows its value", NotComputable)
            raise error_at(instruction, f"%{own} isn't a constant")
        values = self._resolved(operands)
        if opcode in _REPEATING_TYPES:
            return self._repeated(instruction, values[0], values[1])
        if opcode in _REPLICATES:
            count = len(self.values[instruction.type_id or 0] or [None])
            return self._repeated(instruction, values[0], count)
        return values

    def _resolved(self, operands: _Operands) -> _Operands:
        return tuple([self.values[o] if type(o) is Id else o for o in operands])

    def _repeated(self, instruction: Instruction, value: Any, count: int) -> tuple[Any, ...]:
        self._spend(instruction, count)
        return (value,) * count

    def _spend(self, instruction: Instruction, elements: int) -> None:
        self.elements += max(elements, 0)
        if self.elements > MAX_ELEMENTS:
            raise error_at(instruction, f"a constant is limited to {MAX_ELEMENTS:,} elements")

    def _scalar(self, type_id: int, user: Instruction) -> Scalar:
        """A scalar type, or a vector's component type."""
        if type_id not in self.scalars:
            self.scalars[type_id] = self._read_scalar(type_id, user)
        return self.scalars[type_id]

    def _read_scalar(self, type_id: int, user: Instruction) -> Scalar:
        words = self.source.words_of(type_id)
        if len(words) > 2 and words[0] in (Op.OpTypeVector, Op.OpTypeVectorIdEXT):
            words = self.source.words_of(words[2])
        match words:
            case (Op.OpTypeBool, *_):
                return Scalar(bool)
            case (Op.OpTypeInt, _, width, signed) if 0 < width <= 1 << 16:
                return Scalar(int, width, bool(signed))
            case (Op.OpTypeFloat, _, width, *encoding):
                # Other encodings are computed in 32 bits, which hold all of their values.
                return Scalar(float, 32 if encoding else width)
        raise error_at(user, f"%{type_id} isn't a scalar or vector type")

    def _specialized(self, instruction: Instruction, scalar: Scalar, default: Any) -> Any:
        notes = self.source.annotations(instruction.result_id or 0).get(None, {})
        spec_id = literal(notes, Decoration.SpecId)
        if spec_id not in self.specialization:
            return default
        value = self.specialization[spec_id]
        if not scalar.holds(value):
            raise error_at(instruction, f"{value!r} doesn't suit the type of SpecId {spec_id}")
        return scalar.fit(value)

    def _operation(self, instruction: Instruction, inner: int, ids: _Operands) -> Any:
        name, values = _ARITHMETIC.get(inner), self._resolved(ids)
        if name is not None:
            return self._arithmetic(instruction, name, ids, values)
        if inner == Op.OpSelect:
            if isinstance(values[0], tuple):
                return tuple(a if chosen else b for chosen, a, b in zip(*values, strict=True))
            return values[1] if values[0] else values[2]
        if inner == Op.OpVectorShuffle:
            both = values[0] + values[1]
            return tuple(both[0 if index == 0xFFFFFFFF else index] for index in values[2:])
        if inner == Op.OpCompositeExtract:
            value = values[0]
            for index in values[1:]:
                value = value[index]
            return value
        if inner == Op.OpCompositeInsert:
            return self._inserted(instruction, values[0], values[1], values[2:])
        raise error_at(instruction, f"only a driver can compute {label(inner)}", NotComputable)

    def _arithmetic(
        self, instruction: Instruction, name: str, ids: tuple[Any, ...], values: tuple[Any, ...]
    ) -> Any:
        result = self._scalar(instruction.type_id or 0, instruction)
        types = [self._scalar(self.source.words_of(id)[1], instruction) for id in ids]
        if not isinstance(values[0], tuple):
            return arithmetic.apply(name, result, values, types)
        self._spend(instruction, len(values[0]) * 8)
        return tuple(
            arithmetic.apply(name, result, row, types) for row in zip(*values, strict=True)
        )

    def _inserted(self, user: Instruction, part: Any, whole: Any, path: tuple[int, ...]) -> Any:
        if len(path) > MAX_TYPE_DEPTH:
            raise error_at(user, f"types are limited to a depth of {MAX_TYPE_DEPTH}")
        levels = []
        for index in path:
            self._spend(user, len(whole))
            levels.append((whole, index))
            whole = whole[index]
        for outer, index in reversed(levels):
            part = (*outer[:index], part, *outer[index + 1 :])
        return part
