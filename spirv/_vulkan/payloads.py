"""Whether the payloads that stages send have the types of those that others take.

Only the host's tables say which stage gets a ray or a call, so any one that fits will do.
"""

from __future__ import annotations

from collections.abc import Iterator

from .._analysis.types import STRUCT, Type
from .._reflect.reflection import Variable
from .._verify.problem import Problem
from ..enums import StorageClass
from .stages import S, Stage

Payloads = list[tuple[Stage, Variable]]
# The storage class of a payload that is sent and of one that is taken, and the stages that end
# its way.
_KINDS = (
    (
        StorageClass.RayPayloadKHR,
        StorageClass.IncomingRayPayloadKHR,
        S.CLOSEST_HIT_KHR | S.MISS_KHR,
    ),
    (StorageClass.CallableDataKHR, StorageClass.IncomingCallableDataKHR, S.CALLABLE_KHR),
)


def payload_problems(stages: list[Stage]) -> Iterator[Problem]:
    flags = {stage.flag for stage in stages}
    if S.TASK_EXT in flags:
        shared = _payloads(stages, StorageClass.TaskPayloadWorkgroupEXT)
        yield from _misfits(
            [pair for pair in shared if pair[0].flag == S.MESH_EXT],
            [pair for pair in shared if pair[0].flag == S.TASK_EXT],
        )
    if S.RAYGEN_KHR not in flags:
        return  # a library, whose payloads may be for stages that it lacks
    for outgoing, incoming, ends in _KINDS:
        sent, taken = _payloads(stages, outgoing), _payloads(stages, incoming)
        takers = {stage for stage, _ in taken}
        unsent = list(_misfits(taken, sent))
        yield from unsent
        # A stage without a payload fits any. A misfit that is taken has named those that are sent.
        if not unsent and all(stage in takers for stage in stages if stage.flag & ends):
            yield from _misfits([pair for pair in sent if pair[1].used], taken)


def _payloads(stages: list[Stage], storage_class: int) -> Payloads:
    return [(s, v) for s in stages for v in s.entry.variables if v.storage_class == storage_class]


def _misfits(payloads: Payloads, others: Payloads) -> Iterator[Problem]:
    types = {_unwrapped(v.type) for _, v in others}
    for stage, payload in payloads:
        if types and _unwrapped(payload.type) not in types:
            choices = " or ".join(f"{s}'s {_describe(v)}" for s, v in others[:4])
            message = f"{stage}'s payload {_describe(payload)} isn't of the type of {choices}"
            yield stage.problem(payload.id, "different payloads", "warning", message)


def _describe(payload: Variable) -> str:
    return f"{payload.name!r} ({payload.type}, {payload.size} bytes)"


def _unwrapped(type: Type) -> Type:
    """HLSL puts even one vector into a struct."""
    return type.members[0] if type.opcode == STRUCT and len(type.members) == 1 else type
