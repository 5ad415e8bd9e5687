"""Whether stages fit each other, by the chapter "Shader Interfaces" of Vulkan's specification."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from .._analysis.types import MATRIX, STRUCT, VECTORS, Type, scalar_of, scalar_size, without_arrays
from .._reflect.comparing import block_differences
from .._reflect.interface import InterfaceVariable
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.reflection import SpecConstant
from .._support.escaping import label
from .._verify.problem import Problem
from ..enums import Decoration
from .combinations import mode_problems, stage_problems
from .layouts import Slots, shared_type
from .payloads import payload_problems
from .stages import GRAPHICS, S, Stage, layout_rule

_UNWRITTEN = "VUID-RuntimeSpirv-OpEntryPoint-08743"
_TYPES = "VUID-RuntimeSpirv-OpEntryPoint-07754"
_DECORATIONS = "VUID-RuntimeSpirv-OpVariable-08746"
_MAX_LOCATIONS = 4096
_MAX_COMPONENTS = 16  # only a damaged module has a longer vector between its stages


def find_problems(stages: list[Stage], slots: Slots, may_lack_vertex: bool) -> Iterator[Problem]:
    misfits = list(stage_problems(stages, may_lack_vertex)) if len(stages) > 1 else []
    yield from misfits or mode_problems(stages)
    for earlier, later in () if misfits else neighbours(stages):
        yield from _interface_problems(earlier, later)
        yield from _built_in_problems(earlier, later)
    yield from _slot_problems(stages, slots)
    yield from _shared_block_problems(
        [(s, b) for s in stages for b in s.push_constants], "the push constants"
    )
    yield from _specialization_problems(stages)
    yield from payload_problems(stages)


def neighbours(stages: list[Stage]) -> list[tuple[Stage, Stage]]:
    """The pairs in which one stage's outputs are the other's inputs."""
    return list(pairwise(stage for stage in stages if stage.flag in GRAPHICS))


def cells_of(variable: InterfaceVariable) -> range | list[int]:
    """The components that a variable takes, each as 4 * its location + its component."""
    if variable.location is None:
        return []
    start, type = 4 * variable.location + variable.component, without_arrays(variable.type)
    column = type.element if type.opcode == MATRIX and type.element else type
    count = min(column.count or 1, _MAX_COMPONENTS)
    width = 4 if type.opcode == STRUCT else count * (2 if scalar_size(column) == 8 else 1)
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


def _built_in_block(stage: Stage, variables: list[InterfaceVariable]) -> list[InterfaceVariable]:
    return [
        v
        for v in variables
        if v.built_in is not None and not stage.module.decorations(v.id).get(Decoration.BuiltIn)
    ]


def _built_in_problems(earlier: Stage, later: Stage) -> Iterator[Problem]:
    """A fragment stage's built-ins come from the rasterizer, and so have nothing to match."""
    if later.flag == S.FRAGMENT:
        return
    written = _built_in_block(earlier, earlier.entry.outputs)
    read = _built_in_block(later, later.entry.inputs)
    outputs, inputs = (", ".join(label(v.built_in) for v in block) for block in (written, read))
    if written and read and outputs != inputs:
        message = f"{later}'s block of built-ins has {inputs}, but {earlier}'s has {outputs}"
        yield later.problem(read[0].id, _DECORATIONS, "error", message)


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
