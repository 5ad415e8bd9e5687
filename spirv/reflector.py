"""reflect: gathers a module's resources, for all entry points together and for each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._spirv import Id
from .constants import NotComputable, checked_specialization, with_continuations
from .datatypes import ARRAYS, STRUCT, Type, TypeTable, without_arrays
from .definitions import NO_NOTES, error_about, literal
from .enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass
from .instruction import Instruction, error_at
from .interface import InterfaceVariable, interface_variables
from .layout import NON_READABLE, NON_WRITABLE, Layouts, Member, MemberBudget, Usage
from .loading import Source, load
from .module import Module
from .reflection import Argument, Binding, EntryPoint, PushConstant, Reflection, SpecConstant
from .vulkan import DescriptorType

if TYPE_CHECKING:
    from ._spirv import _Resource
    from .grammar import Grammar

_MODES = {Op.OpExecutionMode, Op.OpExecutionModeId}
_SPEC_CONSTANTS = {Op.OpSpecConstant, Op.OpSpecConstantTrue, Op.OpSpecConstantFalse}
_QUERIES = tuple((0, opcode) for opcode in (Op.OpEntryPoint, *_MODES, *_SPEC_CONSTANTS))
_INPUT, _OUTPUT, _PUSH = StorageClass.Input, StorageClass.Output, StorageClass.PushConstant
_ATTACHMENT_INDEX, _SPEC_ID = Decoration.InputAttachmentIndex, Decoration.SpecId
_LOCAL_SIZE, _LOCAL_SIZE_ID = ExecutionMode.LocalSize, ExecutionMode.LocalSizeId
_FUNCTION, _KERNEL = Op.OpFunction, ExecutionModel.Kernel
_DESCRIPTOR_TYPES = {int(member): member for member in DescriptorType}
_BUFFERS = {DescriptorType.UNIFORM_BUFFER, DescriptorType.STORAGE_BUFFER}
_WRITABLE = {
    DescriptorType.STORAGE_BUFFER,
    DescriptorType.STORAGE_IMAGE,
    DescriptorType.STORAGE_TEXEL_BUFFER,
    DescriptorType.TENSOR_ARM,
}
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
    module = load(source, grammar=grammar)
    if type(module._source.buffer) is not bytes:  # it could change between the passes
        module = Module(bytes(module), grammar=module._source.grammar)
    values = {} if specialization is None else checked_specialization(specialization)
    return _Reflector(module, values).reflection()


def descriptor_count(type: Type) -> int | None:
    count = 1
    while type.opcode in ARRAYS and type.element:
        if type.count is None:
            return None
        count, type = count * type.count, type.element
    return count


def _binding_order(binding: Binding) -> tuple[int, int, int]:
    return binding.set or 0, 1 << 32 if binding.binding is None else binding.binding, binding.id


class _Reflector:
    def __init__(self, module: Module, specialization: Mapping[int, float]) -> None:
        self.module, self.source = module, module._source
        self.types = TypeTable(self.source, specialization)
        self.defaults = TypeTable(self.source, {}) if specialization else self.types
        self.budget = MemberBudget(self.source)
        self.globals: dict[int, _Resource] = {row[0]: row for row in self.source.resources()}
        self.modes: dict[int, list[Instruction]] = {}
        self.built_in_constants = [id for id, row in self.globals.items() if row[3] is None]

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
        bindings, push_constants = self.resources(self.globals, usage)
        entry_points = []
        for instruction, operands in entries:
            if len(entries) == 1:
                own_usage = usage
                own = [b for b in bindings if b.used], [p for p in push_constants if p.used]
            else:
                own_usage = self.source.usage(operands[1:2]) if usage else usage
                own = self.resources(own_usage, own_usage)
            entry_points.append(self.entry_point(instruction, operands, own_usage, *own))
        inputs = _merged([entry.inputs for entry in entry_points])
        outputs = _merged([entry.outputs for entry in entry_points])
        return Reflection(entry_points, bindings, push_constants, spec_constants, inputs, outputs)

    def notes(self, id: int) -> dict[Any, Any]:
        return self.source.notes(id).get(None, NO_NOTES)

    def spec_constant(self, instruction: Instruction) -> SpecConstant | None:
        id = instruction.result_id or Id(0)
        notes = self.notes(id)
        spec_id = literal(notes, _SPEC_ID)
        if spec_id is None:
            return None
        if self.source.definition(id) != instruction:
            raise error_at(instruction, f"%{id} is already defined")
        type, default = (
            self.types.get(instruction.type_id or 0, id),
            self.defaults.constants.constant(id),
        )
        return SpecConstant(id, notes.get(None, ""), spec_id, type, default)

    def resources(
        self, ids: Mapping[int, object], usage: dict[int, Usage]
    ) -> tuple[list[Binding], list[PushConstant]]:
        layouts = Layouts(self.budget, usage)
        bindings, push_constants = [], []
        for id in ids:
            row = self.globals.get(id)
            if row is None:
                continue
            if row[7] is not None:
                bindings.append(self.binding(row, layouts, usage.get(id)))
            elif row[3] == _PUSH:
                push_constants.append(self.push_constant(row, layouts, usage.get(id)))
        bindings.sort(key=_binding_order)
        return bindings, push_constants

    def variable_type(self, row: _Resource) -> Type:
        """An untyped variable without a data type has only its pointer type."""
        return self.types.get(row[4], row[0]) if row[4] else self.types.type_of(row[0])

    def block(
        self, row: _Resource, type: Type, layouts: Layouts, usage: Usage | None
    ) -> tuple[int, list[Member]]:
        if type.opcode == STRUCT:
            return layouts.block(type, usage)
        if row[4] and type.opcode != Op.OpNop:
            raise error_about(self.source, row[0], f"a buffer must be a struct, not {type!r}")
        return 0, []

    def binding(self, row: _Resource, layouts: Layouts, usage: Usage | None) -> Binding:
        id, name, type_name, _, _, set, binding, descriptor, _ = row
        type, notes = self.variable_type(row), self.notes(id)
        inner, descriptor_type = without_arrays(type), _DESCRIPTOR_TYPES[descriptor or 0]
        size, members = (
            self.block(row, inner, layouts, usage) if descriptor_type in _BUFFERS else (0, [])
        )
        self.budget.left -= 1
        read_only = descriptor_type not in _WRITABLE or NON_WRITABLE in notes
        write_only = NON_READABLE in notes
        if members and descriptor_type in _WRITABLE:
            read_only = read_only or all(member.read_only for member in members)
            write_only = write_only or all(member.write_only for member in members)
        return Binding(
            type, size, members, id, name, type_name, set, binding, descriptor_type,
            descriptor_count(type), usage is not None, read_only, write_only, inner.image,
            literal(notes, _ATTACHMENT_INDEX),
        )  # fmt: skip

    def push_constant(self, row: _Resource, layouts: Layouts, usage: Usage | None) -> PushConstant:
        type = self.variable_type(row)
        end, members = self.block(row, without_arrays(type), layouts, usage)
        offset = min([member.offset for member in members], default=0)
        used = usage is not None
        return PushConstant(
            type, end - offset, members, row[0], row[1], type.name or "", offset, used
        )

    def entry_point(
        self,
        instruction: Instruction,
        operands: tuple[Any, ...],
        usage: dict[int, Usage],
        bindings: list[Binding],
        push_constants: list[PushConstant],
    ) -> EntryPoint:
        stage, id, name = operands[:3]
        function = self.source.definition(id)
        if function is None or function.opcode != _FUNCTION:
            raise error_at(instruction, f"%{id} isn't a function")
        modes: dict[int, list[Any]] = {}
        for mode in self.modes.get(id, ()):
            _, kind, *rest = mode.operands
            modes.setdefault(kind, []).extend(rest)
            self.budget.left -= 1
        self.budget.check(id)
        inputs: list[InterfaceVariable] = []
        outputs: list[InterfaceVariable] = []
        for variable in dict.fromkeys(operands[3:]):
            row = self.globals.get(variable)
            if row is None or row[3] is None:
                raise error_at(instruction, f"%{variable} isn't a global variable")
            if row[3] == _INPUT or row[3] == _OUTPUT:
                type, is_input = self.variable_type(row), row[3] == _INPUT
                self.budget.spend(type, 1)
                (inputs if is_input else outputs).extend(
                    interface_variables(
                        row[0], type, self.notes(variable), usage.get(variable), stage, is_input
                    )
                )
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
        evaluate = self.types.constants.constant
        try:
            for id in self.built_in_constants[:4]:
                constant = self.source.definition(id)
                if (
                    constant
                    and literal(self.notes(id), Decoration.BuiltIn) == BuiltIn.WorkgroupSize
                ):
                    ids = (with_continuations(constant) * 3)[:3]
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
        self.budget.left -= len(function.parameters)
        ids = [parameter.result_id or Id(0) for parameter in function.parameters]
        return [Argument(id, self.notes(id).get(None, ""), self.types.type_of(id)) for id in ids]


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
