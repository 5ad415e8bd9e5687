"""Which integers and lengths suit some shaders, by their stage and by what they declare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._analysis.types import ARRAYS, STRUCT, Type
from .._module.module import Module
from .._reflect.reflection import EntryPoint
from ..enums import ExecutionModel, Op

_DIVISIONS = (Op.OpUDiv, Op.OpSDiv, Op.OpUMod, Op.OpSMod, Op.OpSRem)
_MOST_INDEX = 3


class Ranges(NamedTuple):
    least: int  # of an index, a count or a switch
    most: int
    most_datum: int  # of an integer in an array
    size: int  # of each integer parameter of a kernel, or 0 for another shader
    sizes_rise: bool
    array_bytes: int  # of a runtime array


def ranges_for(modules: Sequence[Module], entries: Sequence[EntryPoint], seed: int) -> Ranges:
    """A kernel is a compute shader without images. Its integer parameters are mostly sizes.

    If those are equal, or rise, each stride covers the lengths before it.
    """
    types = [block.type for entry in entries for block in (*entry.bindings, *entry.push_constants)]
    types += [v.type for entry in entries for v in entry.inputs if v.built_in is None]
    parts = list(_parts(types))
    lengths = [t.count for t, in_data in parts if t.opcode in ARRAYS and t.count and not in_data]
    highest = min((length - 1 for length in lengths if length > 1), default=1 << 16)
    is_compute = entries[0].stage == ExecutionModel.GLCompute
    is_kernel = is_compute and not any(b.image for entry in entries for b in entry.bindings)
    is_odd_one = seed % 3 == 2
    divides = any(module.count(*_DIVISIONS) for module in modules)
    is_measured = any(module.count(Op.OpArrayLength) for module in modules)
    # Quantized weights come in blocks of 32.
    size = 32 if any(type.width == 8 for type, _ in parts) else 16 if seed % 3 == 1 else 8
    return Ranges(
        least=0 if is_odd_one and not divides else 1,
        most=min(highest, _MOST_INDEX),
        most_datum=min(highest, 15 if is_kernel else _MOST_INDEX),
        size=min(highest, size) if is_kernel else 0,
        sizes_rise=is_odd_one and size < 32,
        # A shader that asks for an array's length may well go through all of it.
        array_bytes=0 if is_measured else 1 << 20 if is_compute else 1 << 16,
    )


def _parts(types: list[Type]) -> Iterator[tuple[Type, bool]]:
    """Each type in these, and whether it is in an element of a buffer's runtime array."""
    pending, seen = [(type, False, True) for type in types], set()
    while pending:
        type, in_data, is_top = pending.pop()
        if (id(type), in_data) not in seen:
            seen.add((id(type), in_data))
            yield type, in_data
            in_data |= type.opcode == Op.OpTypeRuntimeArray and not is_top
            inner = type.members if type.opcode == STRUCT else filter(None, [type.element])
            pending += [(part, in_data, False) for part in inner]
