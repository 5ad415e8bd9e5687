"""The scalar operations that OpSpecConstantOp allows."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any, NamedTuple


class Scalar(NamedTuple):
    """A scalar type: `kind` is bool, int or float."""

    kind: type
    width: int = 1
    signed: bool = False

    def fit(self, value: Any) -> Any:
        """The value as this type holds it: wrapped, or rounded."""
        if self.kind is bool:
            return bool(value)
        if self.kind is int:
            return _signed(int(value), self) if self.signed else _unsigned(int(value), self)
        code = {16: "e", 32: "f"}.get(self.width, "d")
        try:
            return struct.unpack(f"<{code}", struct.pack(f"<{code}", value))[0]
        except OverflowError:
            return math.inf if value > 0 else -math.inf

    def holds(self, value: Any) -> bool:
        """Whether a specialization value suits this type."""
        if self.kind is float:
            return hasattr(value, "__float__")
        if self.kind is bool:
            return value in (0, 1)
        return hasattr(value, "__index__") and bool(self.fit(value) == value)


def _unsigned(value: int, scalar: Scalar) -> int:
    return value & (1 << scalar.width) - 1


def _signed(value: int, scalar: Scalar) -> int:
    sign = 1 << scalar.width - 1
    return (_unsigned(value, scalar) ^ sign) - sign


def _as_is(value: Any, _: Scalar) -> Any:
    return value


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _quantize(value: float) -> float:
    half: float = Scalar(float, 16).fit(value)
    return math.copysign(0.0, value) if abs(half) < 2.0**-14 else half


def _same(value: Any) -> Any:
    return value


def _bitcast(value: Any, source: Scalar, target: Scalar) -> Any:
    codes = {16: "<e", 32: "<f", 64: "<d"}
    if source.kind is float:
        value = int.from_bytes(struct.pack(codes[source.width], value), "little")
    if target.kind is float:
        data = _unsigned(value, source).to_bytes(source.width // 8, "little")
        return struct.unpack(codes[target.width], data)[0]
    return value


_COMPARISONS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
# By how an operation reads its operands. A shift past the width is undefined: it is capped.
_READINGS: dict[Callable[[Any, Scalar], Any], dict[str, Callable[..., Any]]] = {
    _unsigned: {
        "IAdd": operator.add,
        "ISub": operator.sub,
        "IMul": operator.mul,
        "UDiv": operator.floordiv,
        "UMod": operator.mod,
        "Not": operator.invert,
        "BitwiseOr": operator.or_,
        "BitwiseXor": operator.xor,
        "BitwiseAnd": operator.and_,
        "ShiftLeftLogical": lambda a, b: a << min(b, 64),
        "ShiftRightLogical": lambda a, b: a >> min(b, 64),
        "IEqual": operator.eq,
        "INotEqual": operator.ne,
        "UConvert": _same,
        "ConvertUToF": float,
        **{f"U{name}": compare for name, compare in _COMPARISONS.items()},
    },
    _signed: {
        "SNegate": operator.neg,
        "SDiv": _quotient,
        "SRem": lambda a, b: a - b * _quotient(a, b),
        "SMod": operator.mod,
        "ShiftRightArithmetic": lambda a, b: a >> (b if 0 <= b < 64 else 64),
        "SConvert": _same,
        "ConvertSToF": float,
        **{f"S{name}": compare for name, compare in _COMPARISONS.items()},
    },
    _as_is: {
        "LogicalOr": operator.or_,
        "LogicalAnd": operator.and_,
        "LogicalNot": operator.not_,
        "LogicalEqual": operator.eq,
        "LogicalNotEqual": operator.ne,
        "FNegate": operator.neg,
        "FAdd": operator.add,
        "FSub": operator.sub,
        "FMul": operator.mul,
        "FDiv": _divide,
        "FRem": math.fmod,
        "FMod": operator.mod,
        "FConvert": _same,
        "ConvertFToU": _same,
        "ConvertFToS": _same,
        "QuantizeToF16": _quantize,
    },
}
_OPERATIONS = {
    f"Op{name}": (read, compute)
    for read, operations in _READINGS.items()
    for name, compute in operations.items()
}


OPNAMES = (*_OPERATIONS, "OpBitcast")


def apply(opname: str, result: Scalar, values: tuple[Any, ...], types: list[Scalar]) -> Any:
    if opname == "OpBitcast":
        return result.fit(_bitcast(values[0], types[0], result))
    read, compute = _OPERATIONS[opname]
    return result.fit(compute(*map(read, values, types)))
