"""Which of Vulkan's layout rules a block follows: "Offset and Stride Assignment"."""

from __future__ import annotations

from enum import IntEnum

from .._analysis.types import MATRIX, STRUCT, VECTORS, scalar_size, without_arrays
from .._reflect.members import Member


class Alignment(IntEnum):
    """From the strictest to the loosest."""

    EXTENDED = 0  # std140
    BASE = 1  # std430
    SCALAR = 2


def vector_alignment(scalar_size: int, count: int) -> int:
    return scalar_size * (count if count <= 2 else 4)


def aggregate_alignment(alignment: int, rule: Alignment) -> int:
    """That of an array, a matrix or a struct, from the largest of its parts."""
    return max(alignment, 16) if rule == Alignment.EXTENDED else alignment


def _alignment(member: Member, rule: Alignment) -> int:
    type = without_arrays(member.type)
    if type.opcode == STRUCT:
        alignment = max((_alignment(inner, rule) for inner in member.members), default=1)
    else:
        count = (
            type.count
            if type.opcode in VECTORS or member.row_major
            else type.element and type.element.count
        )
        is_single = rule == Alignment.SCALAR or not (
            type.opcode in VECTORS or type.opcode == MATRIX
        )
        alignment = vector_alignment(max(scalar_size(type), 1), 1 if is_single else count or 4)
    is_aggregate = bool(member.dims) or type.opcode in (STRUCT, MATRIX)
    return aggregate_alignment(alignment, rule) if is_aggregate else alignment


def _is_placed(member: Member, rule: Alignment, is_relaxed: bool) -> bool:
    """A relaxed vector needs only its scalars' alignment, but mustn't straddle 16 bytes."""
    if not is_relaxed or member.type.opcode not in VECTORS:
        return member.offset % _alignment(member, rule) == 0
    start = member.absolute_offset
    straddles = (
        start % 16 != 0 if member.size > 16 else start // 16 != (start + member.size - 1) // 16
    )
    return member.offset % scalar_size(member.type) == 0 and not straddles


def follows(members: list[Member], rule: Alignment, is_relaxed: bool) -> bool:
    free_from = 0
    for member in sorted(members, key=lambda member: member.offset):
        alignment = _alignment(member, rule)
        strides = (*member.array_strides, member.matrix_stride or 0)
        if member.offset < free_from or not _is_placed(member, rule, is_relaxed):
            return False
        if any(stride % alignment for stride in strides) or not follows(
            member.members, rule, is_relaxed
        ):
            return False
        free_from = member.offset + member.size
        if member.dims or member.type.opcode in (STRUCT, MATRIX):  # nothing may use its padding
            free_from += -free_from % alignment
    return True
