"""What shaders demand of a device: the appendix "Vulkan Environment for SPIR-V", as rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._analysis.types import FLOAT, Type, scalar_of, without_arrays
from .._binary.instruction import Instruction
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.vulkan_enums import DescriptorType
from .._spirv import opcodes_of
from .._support.escaping import label
from ..enums import ExecutionMode, ExecutionModel, Op, Scope, StorageClass
from .block_rules import Alignment, follows
from .matching import connections, is_longer_vector, neighbours
from .registry import WAYS
from .stages import VERTEX_PIPELINE, S, Stage

RUNTIME = "VUID-RuntimeSpirv-"
MODULE_RULE = "VUID-VkShaderModuleCreateInfo-pCode-"


class Way(NamedTuple):
    """A "version", "extension", "feature", "property" or "limit", with the value that it needs."""

    kind: str
    name: str
    value: Any = None

    def __str__(self) -> str:
        if self.kind == "version":
            return f"Vulkan {self.name}"
        relation = " >= " if self.kind == "limit" else " with "
        return self.name if self.value is None else f"{self.name}{relation}{self.value}"


class Demand(NamedTuple):
    """Any one of the ways will do. There is none for what Vulkan doesn't allow."""

    ways: tuple[Way, ...]
    rule: str
    cause: str
    stage: Stage
    instruction: Instruction | None


def _feature(name: str) -> tuple[Way, ...]:
    return (Way("feature", name),)


# By SPIR-V's minor version.
_VERSIONS = {
    0: (Way("version", "1.0"),),
    **dict.fromkeys((1, 2, 3), (Way("version", "1.1"),)),
    4: (Way("version", "1.2"), Way("extension", "VK_KHR_spirv_1_4")),
    5: (Way("version", "1.2"),),
    6: (Way("version", "1.3"),),
}
_STAGE_FEATURES: dict[int | None, str] = {
    ExecutionModel.TaskEXT: "taskShader",
    ExecutionModel.MeshEXT: "meshShader",
    ExecutionModel.TaskNV: "taskShaderNV",
    ExecutionModel.MeshNV: "meshShaderNV",
}
_WRITABLE = (
    DescriptorType.STORAGE_BUFFER,
    DescriptorType.STORAGE_IMAGE,
    DescriptorType.STORAGE_TEXEL_BUFFER,
)
# The feature and the VUID for numbers of 8 and of 16 bits, in each kind of memory.
_NARROW_STORAGE = {
    ("storage", 8): ("storageBuffer8BitAccess", "06328"),
    ("uniform", 8): ("uniformAndStorageBuffer8BitAccess", "06329"),
    ("push", 8): ("storagePushConstant8", "06330"),
    ("storage", 16): ("storageBuffer16BitAccess", "11161"),
    ("uniform", 16): ("uniformAndStorageBuffer16BitAccess", "06332"),
    ("push", 16): ("storagePushConstant16", "06333"),
    ("interface", 16): ("storageInputOutput16", "11162"),
}
# The word in a feature's name, and the VUIDs for floats and for 64-bit integers.
_BUFFER_ATOMICS = "Buffer", "None-06284", "None-06278"
_OTHER_ATOMICS: dict[int | None, tuple[str, str, str]] = {
    StorageClass.Workgroup: ("Shared", "None-06285", "None-06279"),
    StorageClass.Image: ("Image", "None-06286", "None-06288"),
}
_FLOAT_ATOMICS: dict[int, str] = {
    Op.OpAtomicFAddEXT: "AtomicAdd",
    Op.OpAtomicFMinEXT: "AtomicMinMax",
    Op.OpAtomicFMaxEXT: "AtomicMinMax",
}
_FLOAT_CONTROLS = (
    "DenormPreserve",
    "DenormFlushToZero",
    "SignedZeroInfNanPreserve",
    "RoundingModeRTE",
    "RoundingModeRTZ",
)
_GROUP_OPCODES = [op for op in Op if op.name.startswith("OpGroupNonUniform")]
_QUAD_OPCODES = (Op.OpGroupNonUniformQuadBroadcast, Op.OpGroupNonUniformQuadSwap)


def stage_demands(stages: list[Stage]) -> Iterator[Demand]:
    for stage in stages:
        for rules in (_declarations, _stores, _blocks, _atomics, _subgroups, _modes):
            for ways, rule, cause, instruction in rules(stage):
                yield Demand(ways, rule, cause, stage, instruction)
    for earlier, later in neighbours(stages):
        for input, (output, *_) in connections(earlier, later):
            if output and is_longer_vector(output.type, input.type):
                cause = f"the input {input.name!r}, which is shorter than {earlier}'s output"
                yield Demand(
                    _feature("maintenance4"),
                    RUNTIME + "maintenance4-06817",
                    cause,
                    later,
                    later.module.definition(input.id),
                )


Found = Iterator[tuple[tuple[Way, ...], str, str, Instruction | None]]


def _declarations(stage: Stage) -> Found:
    module = stage.module
    major, minor = module.version
    yield (
        _VERSIONS.get(minor, ()) if major == 1 else (),
        MODULE_RULE + "08737",
        f"SPIR-V {major}.{minor}",
        None,
    )
    for declaration in module.find(Op.OpCapability, Op.OpExtension):
        value = declaration.operands[0]
        is_extension = isinstance(value, str)
        aliases = getattr(type(value), "__members__", {})
        names = [label(value), *(name for name, member in aliases.items() if member == value)]
        ways = tuple(Way(*way) for way in next((WAYS[name] for name in names if name in WAYS), ()))
        ending = ("08742" if ways else "08741") if is_extension else ("08740" if ways else "08739")
        yield (
            ways,
            MODULE_RULE + ending,
            f"the {'extension' if is_extension else 'capability'} {names[0]}",
            declaration,
        )
    if feature := _STAGE_FEATURES.get(stage.entry.stage):
        ending = "02092" if stage.flag == S.TASK_EXT else "02091"
        yield (
            _feature(feature),
            f"VUID-VkPipelineShaderStageCreateInfo-stage-{ending}",
            f"a {stage.name} shader",
            stage.declaration,
        )


def _stores(stage: Stage) -> Found:
    for binding in stage.bindings:
        definition, name = stage.module.definition(binding.id), binding.name or binding.type_name
        if binding.descriptor_type == DescriptorType.ACCELERATION_STRUCTURE_KHR:
            rule = "VUID-vkCreateAccelerationStructureKHR-accelerationStructure-03611"
            yield (
                _feature("accelerationStructure"),
                rule,
                f"the acceleration structure {name!r}",
                definition,
            )
        if binding.descriptor_type not in _WRITABLE or binding.read_only:
            continue
        cause = f"{name!r}, which isn't declared read-only"
        if stage.flag == S.FRAGMENT:
            yield (
                _feature("fragmentStoresAndAtomics"),
                RUNTIME + "NonWritable-06340",
                cause,
                definition,
            )
        elif stage.flag in VERTEX_PIPELINE:
            yield (
                _feature("vertexPipelineStoresAndAtomics"),
                RUNTIME + "NonWritable-06341",
                cause,
                definition,
            )


def _width(type: Type) -> int:
    return scalar_of(without_arrays(type)).width or 32


def _widths(members: list[Member]) -> set[int]:
    return {
        width for member in members for width in (_width(member.type), *_widths(member.members))
    }


def _memories(stage: Stage) -> list[tuple[str, Layout, int]]:
    """Each block that the host lays out, with its kind and the variable that leads to it."""
    kinds = {DescriptorType.UNIFORM_BUFFER: "uniform", DescriptorType.STORAGE_BUFFER: "storage"}
    found: list[tuple[str, Layout, int]] = [
        (kinds[b.descriptor_type], b, b.id) for b in stage.bindings if b.descriptor_type in kinds
    ]
    found += [("push", block, block.id) for block in stage.push_constants]
    found += [
        ("storage", v, v.id)
        for v in stage.entry.variables
        if v.storage_class == StorageClass.ShaderRecordBufferKHR
    ]
    seen = set()
    for _, block, id in found:  # the list grows, as buffer references lead on
        for member in (members := list(block.members)):
            members += member.members
            if member.pointee and member.pointee.type.id not in seen:
                seen.add(member.pointee.type.id)
                found.append(("storage", member.pointee, id))
    return found


def _blocks(stage: Stage) -> Found:
    module = stage.module
    narrow: list[tuple[str, set[int], int]] = [
        ("interface", {_width(v.type)}, v.id) for v in (*stage.entry.inputs, *stage.entry.outputs)
    ]
    for kind, block, id in _memories(stage):
        narrow.append((kind, _widths(block.members), id))
        strictest = Alignment.EXTENDED if kind == "uniform" else Alignment.BASE
        if follows(block.members, strictest, False):
            continue
        if follows(block.members, strictest, True):
            ways: tuple[Way, ...] = (
                Way("version", "1.1"),
                Way("extension", "VK_KHR_relaxed_block_layout"),
            )
        elif follows(block.members, Alignment.BASE, True):
            ways = _feature("uniformBufferStandardLayout") + _feature("scalarBlockLayout")
        else:
            ways = _feature("scalarBlockLayout")
        yield ways, MODULE_RULE + "08737", f"the layout of {block.type}", module.definition(id)
    for kind, widths, id in narrow:
        for width in sorted(widths):
            if needed := _NARROW_STORAGE.get((kind, width)):
                feature, number = needed
                yield (
                    _feature(feature),
                    f"{RUNTIME}{feature}-{number}",
                    f"{width}-bit numbers in {kind} memory",
                    module.definition(id),
                )
    for variable in stage.entry.variables:
        definition = module.definition(variable.id)
        if (
            variable.storage_class == StorageClass.Workgroup
            and definition
            and definition.opcode == Op.OpVariable
            and len(definition.operands) > 1
        ):
            feature = "shaderZeroInitializeWorkgroupMemory"
            yield (
                _feature(feature),
                f"{RUNTIME}{feature}-06372",
                f"the initializer of {variable.name!r}",
                definition,
            )


def _atomics(stage: Stage) -> Found:
    """A capability allows these in any memory, but each kind of memory has its own feature."""
    for atomic in stage.find(*opcodes_of("atomic")):
        pointer = stage.module.type(atomic.operands[0])
        type = stage.module.type(atomic.type_id) if atomic.type_id else pointer.element
        memory, float_rule, wide_rule = _OTHER_ATOMICS.get(pointer.storage_class, _BUFFER_ATOMICS)
        if type is not None and type.opcode == FLOAT:
            action = _FLOAT_ATOMICS.get(atomic.opcode, "Atomics")
            ways = _feature(f"shader{memory}Float{type.width}{action}")
            yield ways, RUNTIME + float_rule, atomic.opname, atomic
        elif type is not None and type.width == 64:
            ways = _feature(f"shader{memory}Int64Atomics")
            yield ways, RUNTIME + wide_rule, f"a 64-bit {atomic.opname}", atomic


def _subgroups(stage: Stage) -> Found:
    flag = "VK_SHADER_STAGE_" + re.sub(r"(_EXT|_KHR)?$", r"_BIT\1", str(stage.flag.name), count=1)
    for operation in stage.find(*_GROUP_OPCODES):
        yield (
            (Way("property", "subgroupSupportedStages", flag),),
            RUNTIME + "None-06343",
            operation.opname,
            operation,
        )
        if operation.opcode in _QUAD_OPCODES and stage.flag not in (S.FRAGMENT, S.COMPUTE):
            yield (
                (Way("property", "subgroupQuadOperationsInAllStages"),),
                RUNTIME + "None-06342",
                operation.opname,
                operation,
            )
        compares = operation.opcode == Op.OpGroupNonUniformAllEqual
        scalar = scalar_of(
            stage.module.type(operation.operands[-1] if compares else operation.type_id or 0)
        )
        if scalar.width not in (None, 32) and (scalar.opcode, scalar.width) != (FLOAT, 64):
            yield (
                _feature("shaderSubgroupExtendedTypes"),
                RUNTIME + "None-06275",
                f"{operation.opname} on a {scalar}",
                operation,
            )
    for read in stage.find(Op.OpReadClockKHR):
        is_subgroup = stage.module.constant(read.operands[0]) == Scope.Subgroup
        feature, number = (
            ("shaderSubgroupClock", "06267") if is_subgroup else ("shaderDeviceClock", "06268")
        )
        yield _feature(feature), f"{RUNTIME}{feature}-{number}", read.opname, read


def _modes(stage: Stage) -> Found:
    for declaration in stage.module.find(Op.OpExecutionMode, Op.OpExecutionModeId):
        function, mode, *operands = declaration.operands
        if function != stage.entry.id:
            continue
        if mode == ExecutionMode.LocalSizeId:
            yield (
                _feature("maintenance4"),
                RUNTIME + "LocalSizeId-06434",
                "LocalSizeId",
                declaration,
            )
        elif label(mode) in _FLOAT_CONTROLS:
            name = f"shader{label(mode)}Float{operands[0]}"
            yield (Way("property", name),), RUNTIME + name, f"the mode {label(mode)}", declaration
