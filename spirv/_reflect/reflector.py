"""reflect: gathers a module's resources, for all entry points together and for each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .._analysis.blame import NO_NOTES, literal
from .._analysis.constants import (
    Evaluator,
    NotComputable,
    checked_specialization,
    with_continuations,
)
from .._analysis.type_table import new_reflector
from .._binary.instruction import Instruction, error_at
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Id, Record
from ..enums import Decoration, ExecutionMode, ExecutionModel, Op
from .interface import InterfaceVariable
from .layout import Layout, Member
from .reflection import Argument, Binding, EntryPoint, PushConstant, Reflection, SpecConstant
from .vulkan_enums import DescriptorType, VkFormat

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar
    from .._stubs.analysis import _Usage

_MODES = {Op.OpExecutionMode, Op.OpExecutionModeId}
_SPEC_CONSTANTS = {Op.OpSpecConstant, Op.OpSpecConstantTrue, Op.OpSpecConstantFalse}
_QUERIES = tuple((0, opcode) for opcode in (Op.OpEntryPoint, *_MODES, *_SPEC_CONSTANTS))
_SPEC_ID = Decoration.SpecId
_LOCAL_SIZE, _LOCAL_SIZE_ID = ExecutionMode.LocalSize, ExecutionMode.LocalSizeId
_FUNCTION, _KERNEL = Op.OpFunction, ExecutionModel.Kernel
_DESCRIPTOR_TYPES = {int(member): member for member in DescriptorType}
_FORMATS = {int(member): member for member in VkFormat}
_MEMBER, _LAYOUT, _BINDING, _PUSH_CONSTANT, _VARIABLE = (
    Record(kind, dict.fromkeys(field.name for field in fields(kind)))
    for kind in (Member, Layout, Binding, PushConstant, InterfaceVariable)
)
_WORKGROUP_STAGES = {
    ExecutionModel[name]
    for name in ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
}
_Size = tuple[tuple[int, ...], tuple[int | None, ...]] | tuple[None, None]


def reflect(
    source: Source,
    specialization: Mapping[int, float] | None = None,
    *,
    grammar: Grammar | None = None,
) -> Reflection:
    """The entry points, resources and layouts of a module.

    `specialization` maps SpecId numbers to values, for array lengths and workgroup sizes.
    """
    module = load(source, grammar=grammar)._frozen()
    values = {} if specialization is None else checked_specialization(specialization)
    return _Gatherer(module, values).reflection()


def _binding_order(binding: Binding) -> tuple[int, int, int]:
    return binding.set or 0, 1 << 32 if binding.binding is None else binding.binding, binding.id


class _Gatherer:
    def __init__(self, module: Module, specialization: Mapping[int, float]) -> None:
        self.module, self.source = module, module._source
        self.constants = Evaluator(self.source, specialization)
        self.defaults = Evaluator(self.source, {}) if specialization else self.constants
        self.core = new_reflector(self.constants)
        self.modes: dict[int, list[Instruction]] = {}

    def reflection(self) -> Reflection:
        entries, spec_constants = [], []
        for instruction in self.source.find(_QUERIES, False):
            if instruction.opcode in _MODES:
                self.modes.setdefault(instruction.operands[0], []).append(instruction)
            elif instruction.opcode not in _SPEC_CONSTANTS:
                entries.append((instruction, instruction.operands))
            elif constant := self.spec_constant(instruction):
                spec_constants.append(constant)
        usage = self.source.usage(tuple([operands[1] for _, operands in entries]))
        bindings, push_constants = self.blocks(usage, used_only=False)
        entry_points = []
        for instruction, operands in entries:
            if len(entries) == 1:
                own_usage = usage
                own = [b for b in bindings if b.used], [p for p in push_constants if p.used]
            else:
                own_usage = self.source.usage(operands[1:2]) if usage else usage
                own = self.blocks(own_usage, used_only=True)
            entry_points.append(self.entry_point(instruction, operands, own_usage, *own))
        inputs = _merged([entry.inputs for entry in entry_points])
        outputs = _merged([entry.outputs for entry in entry_points])
        return Reflection(entry_points, bindings, push_constants, spec_constants, inputs, outputs)

    def notes(self, id: int) -> dict[Any, Any]:
        return self.source.annotations(id).get(None, NO_NOTES)

    def spec_constant(self, instruction: Instruction) -> SpecConstant | None:
        id = instruction.result_id or Id(0)
        notes = self.notes(id)
        spec_id = literal(notes, _SPEC_ID)
        if spec_id is None:
            return None
        if self.source.definition(id) != instruction:
            raise error_at(instruction, f"%{id} is already defined")
        type = self.core.type(instruction.type_id or 0, id)
        return SpecConstant(id, notes.get(None, ""), spec_id, type, self.defaults.constant(id))

    def blocks(
        self, usage: dict[int, _Usage], used_only: bool
    ) -> tuple[list[Binding], list[PushConstant]]:
        bindings, push_constants = self.core.blocks(
            _MEMBER, _LAYOUT, _BINDING, _PUSH_CONSTANT, _DESCRIPTOR_TYPES, usage, used_only
        )
        bindings.sort(key=_binding_order)
        return bindings, push_constants

    def entry_point(
        self,
        instruction: Instruction,
        operands: tuple[Any, ...],
        usage: dict[int, _Usage],
        bindings: list[Binding],
        push_constants: list[PushConstant],
    ) -> EntryPoint:
        stage, id, name = operands[:3]
        function = self.source.definition(id)
        if function is None or function.opcode != _FUNCTION:
            raise error_at(instruction, f"%{id} isn't a function")
        modes: dict[int, list[Any]] = {}
        if id in self.modes:
            self.core.spend(len(self.modes[id]), id)
            for mode in self.modes[id]:
                _, kind, *rest = mode.operands
                modes.setdefault(kind, []).extend(rest)
        inputs, outputs = self.core.interface(_VARIABLE, _FORMATS, usage, instruction.offset)
        size, spec_ids = (
            self.workgroup_size(instruction, modes) if stage in _WORKGROUP_STAGES else (None, None)
        )
        execution_modes = {kind: tuple(values) for kind, values in modes.items()}
        return EntryPoint(
            id, name, stage, execution_modes, size, spec_ids,
            bindings, push_constants, _by_location(inputs), _by_location(outputs),
            self.arguments(id) if stage == _KERNEL else [],
        )  # fmt: skip

    def workgroup_size(self, entry: Instruction, modes: dict[int, list[Any]]) -> _Size:
        """The WorkgroupSize built-in overrides the execution modes."""
        ids = modes.get(_LOCAL_SIZE_ID, ())[:3]
        evaluate = self.constants.constant
        built_in = self.core.workgroup_size()
        if built_in is not None and (constant := self.source.definition(built_in)):
            ids = (with_continuations(constant) * 3)[:3]
        try:
            size = tuple([evaluate(id, entry) for id in ids] or modes.get(_LOCAL_SIZE, ())[:3])
        except NotComputable:
            return None, None
        if not size:
            return None, None
        if any(type(length) is not int for length in size):
            raise error_at(entry, "its workgroup size must be three integers")
        return size, tuple([literal(self.notes(id), _SPEC_ID) for id in ids] or [None] * 3)

    def arguments(self, id: int) -> list[Argument]:
        function = self.module.call_graph._by_id[id]
        self.core.spend(len(function.parameters), id)
        found = []
        for parameter in function.parameters:
            own = parameter.result_id or Id(0)
            type = self.core.type(parameter.type_id or 0, own)
            found.append(Argument(own, self.notes(own).get(None, ""), type))
        return found


def _by_location(variables: list[InterfaceVariable]) -> list[InterfaceVariable]:
    """Built-ins come last."""
    if len(variables) > 1:
        variables.sort(key=lambda v: (v.location is None, v.location or 0, v.component, v.index))
    return variables


def _merged(lists: list[list[InterfaceVariable]]) -> list[InterfaceVariable]:
    if len(lists) == 1:
        return list(lists[0])
    merged: dict[tuple[object, ...], InterfaceVariable] = {}
    for variables in lists:
        for variable in variables:
            key = (
                variable.id,
                variable.name,
                variable.location,
                variable.component,
                variable.built_in,
            )
            if key not in merged or variable.used:
                merged[key] = variable
    return _by_location(list(merged.values()))
