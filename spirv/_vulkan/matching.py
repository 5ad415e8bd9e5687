"""Whether stages fit each other, by the chapter "Shader Interfaces" of Vulkan's specification."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from .._analysis.types import MATRIX, STRUCT, VECTORS, Type, scalar_of, scalar_size, without_arrays
from .._reflect.comparing import block_differences
from .._reflect.interface import InterfaceVariable
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.reflection import SpecConstant
from .._verify.problem import Problem
from ..enums import StorageClass
from .layouts import Slots, shared_type
from .stages import GRAPHICS, MESH_PIPELINE, VERTEX_PIPELINE, S, Stage, layout_rule

_UNWRITTEN = "VUID-RuntimeSpirv-OpEntryPoint-08743"
_TYPES = "VUID-RuntimeSpirv-OpEntryPoint-07754"
_DECORATIONS = "VUID-RuntimeSpirv-OpVariable-08746"
_GRAPHICS = "VUID-VkGraphicsPipelineCreateInfo-"
_MAX_LOCATIONS = 4096
# A stage that needs another, and the VUID that says so.
_PARTNERS = (
    (S.TESSELLATION_CONTROL, S.TESSELLATION_EVALUATION, "pStages-00729"),
    (S.TESSELLATION_EVALUATION, S.TESSELLATION_CONTROL, "pStages-00730"),
    (S.TASK_EXT, S.MESH_EXT, "stage-02096"),
)
# The storage class of a payload that a stage receives, and of those that others may send.
_PAYLOADS = {
    StorageClass.IncomingRayPayloadKHR: StorageClass.RayPayloadKHR,
    StorageClass.IncomingCallableDataKHR: StorageClass.CallableDataKHR,
    StorageClass.TaskPayloadWorkgroupEXT: StorageClass.TaskPayloadWorkgroupEXT,
}


def find_problems(stages: list[Stage], slots: Slots) -> Iterator[Problem]:
    misfits = list(_stage_problems(stages)) if len(stages) > 1 else []
    yield from misfits
    for earlier, later in () if misfits else neighbours(stages):
        yield from _interface_problems(earlier, later)
    yield from _slot_problems(stages, slots)
    yield from _shared_block_problems(
        [(s, b) for s in stages for b in s.push_constants], "the push constants"
    )
    yield from _specialization_problems(stages)
    yield from _payload_problems(stages)


def neighbours(stages: list[Stage]) -> list[tuple[Stage, Stage]]:
    """The pairs in which one stage's outputs are the other's inputs."""
    return list(pairwise(stage for stage in stages if stage.flag in GRAPHICS))


def _stage_problems(stages: list[Stage]) -> Iterator[Problem]:
    first, flags = stages[0], Counter(stage.flag for stage in stages)
    for stage in stages[1:]:
        if S.COMPUTE in flags or (stage.flag in GRAPHICS) != (first.flag in GRAPHICS):
            rule = (
                _GRAPHICS + "pStages-06896"
                if first.flag in GRAPHICS
                else "VUID-VkComputePipelineCreateInfo-stage-00701"
            )
            yield stage.problem(
                None, rule, "error", f"{first} and {stage} can't be in one pipeline"
            )
            return
    if first.flag not in GRAPHICS:
        return
    for earlier, later in pairwise(stages):
        if earlier.flag == later.flag:
            yield later.problem(
                None,
                _GRAPHICS + "stage-06897",
                "error",
                f"the pipeline has two {later.name} stages",
            )
        elif earlier.flag in VERTEX_PIPELINE and later.flag in MESH_PIPELINE:
            yield later.problem(
                None,
                _GRAPHICS + "pStages-02095",
                "error",
                f"{earlier} and {later} can't be in one pipeline",
            )
    for stage in stages:
        for flag, partner, rule in _PARTNERS:
            if stage.flag == flag and partner not in flags:
                wanted = str(partner.name).removesuffix("_EXT").lower().replace("_", " ")
                yield stage.problem(
                    None, _GRAPHICS + rule, "error", f"{stage} needs a {wanted} stage"
                )
    if not flags.keys() & {S.VERTEX, *MESH_PIPELINE}:
        yield first.problem(
            None, _GRAPHICS + "stage-02096", "error", f"{first} needs a vertex stage before it"
        )


def cells_of(variable: InterfaceVariable) -> range | list[int]:
    """The components that a variable takes, each as 4 * its location + its component."""
    if variable.location is None:
        return []
    start, type = 4 * variable.location + variable.component, without_arrays(variable.type)
    column = type.element if type.opcode == MATRIX and type.element else type
    width = (
        4 if type.opcode == STRUCT else (column.count or 1) * (2 if scalar_size(column) == 8 else 1)
    )
    if variable.locations == 1:
        return range(start, start + width)
    starts = range(
        start, start + 4 * min(variable.locations, _MAX_LOCATIONS), 8 if width > 4 else 4
    )
    return [cell for first in starts for cell in range(first, first + width)]


def connections(
    earlier: Stage, later: Stage
) -> Iterator[tuple[InterfaceVariable, list[InterfaceVariable | None]]]:
    """Each input with a location, and the output behind each of its components."""
    writers = {cell: output for output in earlier.entry.outputs for cell in cells_of(output)}
    for input in later.entry.inputs:
        if input.location is not None:
            yield input, [writers.get(cell) for cell in cells_of(input)]


def is_longer_vector(output: Type, input: Type) -> bool:
    """This is allowed with the feature maintenance4."""
    both = output.opcode in VECTORS and input.opcode in VECTORS
    return both and output.element == input.element and (output.count or 0) > (input.count or 0)


def _describe(stage: Stage, side: str, variable: InterfaceVariable) -> str:
    component = f", component {variable.component}" if variable.component else ""
    return (
        f"{stage}'s {side} {variable.name!r} ({variable.type}, "
        f"location {variable.location}{component})"
    )


def _interface_problems(earlier: Stage, later: Stage) -> Iterator[Problem]:
    read: set[int] = set()
    for input, writers in connections(earlier, later):
        output = next(filter(None, writers), None)
        if input.used:
            read.update(map(id, writers))
        if output is None:
            message = f"{_describe(later, 'input', input)} isn't written by {earlier}"
            yield later.problem(input.id, _UNWRITTEN, "error", message)
        elif found := _mismatch(output, input, None in writers):
            rule, is_error, cause = found
            message = (
                f"{_describe(later, 'input', input)} {cause} {_describe(earlier, 'output', output)}"
            )
            yield later.problem(input.id, rule, "error" if is_error else "warning", message)
    for output in earlier.entry.outputs:
        if output.location is not None and id(output) not in read:
            message = f"{_describe(earlier, 'output', output)} isn't read by {later}"
            yield earlier.problem(output.id, "unread output", "warning", message)


def _mismatch(
    output: InterfaceVariable, input: InterfaceVariable, has_gaps: bool
) -> tuple[str, bool, str] | None:
    """A rule, whether breaking it is an error, and the words between the two sides."""
    if has_gaps:
        return _UNWRITTEN, True, "has components that are missing from"
    if output.patch != input.patch:
        return _DECORATIONS, True, f"is {'' if input.patch else 'not '}for a whole patch, unlike"
    if output.per_primitive != input.per_primitive:
        return (
            _DECORATIONS,
            True,
            f"is {'' if input.per_primitive else 'not '}for a whole primitive, unlike",
        )
    same_place = output.location == input.location and output.component == input.component
    if same_place and (output.type == input.type or is_longer_vector(output.type, input.type)):
        return (
            ("unwritten output", False, "is read, but no code writes")
            if input.used and not output.used
            else None
        )
    is_plain = all(type.opcode in VECTORS or type.width for type in (output.type, input.type))
    if is_plain and scalar_of(output.type) == scalar_of(input.type):
        return _TYPES, False, "lines up only by its components with"
    return _TYPES, True, "doesn't have the type of"


def _slot_problems(stages: list[Stage], slots: Slots) -> Iterator[Problem]:
    for stage in stages:
        for binding in stage.bindings:
            if binding.binding is None:
                message = f"{stage}'s {binding.name or binding.type_name!r} has no binding"
                yield stage.problem(
                    binding.id, "VUID-StandaloneSpirv-UniformConstant-06677", "error", message
                )
    for (group, number), users in slots.items():
        if len(users) == 1:
            continue
        slot = f"set {group}, binding {number}"
        if shared_type(users) is not None:
            yield from _shared_block_problems(list(users), slot)
            continue
        stage, binding = next(user for user in users if shared_type([users[0], user]) is None)
        sides = (
            f"a {b.descriptor_type.name} for {s}'s {b.name or b.type_name!r}"
            for s, b in (users[0], (stage, binding))
        )
        yield stage.problem(
            binding.id,
            layout_rule(stages[0], "07990", "07990", "07990"),
            "error",
            f"{slot} is {', and '.join(sides)}",
        )


def _shared_block_problems(users: list[tuple[Stage, Layout]], place: str) -> Iterator[Problem]:
    for stage, block in users[1:]:
        first_stage, first = users[0]
        if stage is first_stage or _placement(first) == _placement(block):
            continue
        for text in block_differences(first, block, (str(first_stage), str(stage)), whole=False):
            yield stage.problem(
                getattr(block, "id", None), "different blocks", "warning", f"{place}: {text}"
            )
            break


def _placement(block: Layout | Member) -> object:
    """Quick to compare, and the same for the usual case of blocks from one header file."""
    return [
        (m.name, m.offset, m.size, str(m.type), m.row_major, _placement(m)) for m in block.members
    ]


def _specialization_problems(stages: list[Stage]) -> Iterator[Problem]:
    known: dict[int, tuple[Stage, SpecConstant]] = {}
    for stage in stages:
        for constant in stage.reflection.spec_constants:
            other_stage, other = known.setdefault(constant.spec_id, (stage, constant))
            if other_stage.module is not stage.module and (
                constant.type != other.type or constant.default != other.default
            ):
                sides = (
                    f"{c.type} {c.name} = {c.default} in {s}"
                    for s, c in ((other_stage, other), (stage, constant))
                )
                yield stage.problem(
                    constant.id,
                    "different constants",
                    "warning",
                    f"SpecId {constant.spec_id} is {', and '.join(sides)}",
                )


def _payload_problems(stages: list[Stage]) -> Iterator[Problem]:
    for stage in stages:
        for payload in stage.entry.variables:
            if payload.storage_class not in _PAYLOADS or stage.flag == S.TASK_EXT:
                continue
            kind = _PAYLOADS[StorageClass(payload.storage_class)]
            sent = [
                (s, v)
                for s in stages
                for v in s.entry.variables
                if v.storage_class == kind and v is not payload
            ]
            if sent and all(_unwrapped(v.type) != _unwrapped(payload.type) for _, v in sent):
                others = " or ".join(
                    f"{s}'s {v.name!r} ({v.type}, {v.size} bytes)" for s, v in sent[:4]
                )
                message = (
                    f"{stage}'s payload {payload.name!r} ({payload.type}, "
                    f"{payload.size} bytes) isn't of the type of {others}"
                )
                yield stage.problem(payload.id, "different payloads", "warning", message)


def _unwrapped(type: Type) -> Type:
    """HLSL puts even one vector into a struct."""
    return type.members[0] if type.opcode == STRUCT and len(type.members) == 1 else type
