"""What shaders demand of a device: the appendix "Vulkan Environment for SPIR-V", as rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._analysis.types import Type, scalar_of, without_arrays
from .._binary.instruction import Instruction
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.vulkan_enums import DescriptorType
from .._support.escaping import label
from ..enums import Decoration, ExecutionMode, ExecutionModel, Op, StorageClass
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
    """Any one of the ways will do. There is none for what Vulkan doesn't allow.

    A limit with a value for each axis has a rule for each.
    """

    ways: tuple[Way, ...]
    rule: str | tuple[str, ...]
    cause: str
    stage: Stage
    instruction: Instruction | None


def feature_ways(name: str) -> tuple[Way, ...]:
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
# In the order of their VUIDs, which count up from this one through each mode's three widths.
_FLOAT_CONTROLS = (
    "SignedZeroInfNanPreserve",
    "DenormPreserve",
    "DenormFlushToZero",
    "RoundingModeRTE",
    "RoundingModeRTZ",
)
_FIRST_FLOAT_CONTROL_RULE = 6293
FLOAT_WIDTHS = (16, 32, 64)
_MODE_FEATURES = {
    ExecutionMode.LocalSizeId: ("maintenance4", RUNTIME + "LocalSizeId-06434"),
    ExecutionMode.SubgroupUniformControlFlowKHR: (
        "shaderSubgroupUniformControlFlow",
        RUNTIME + "SubgroupUniformControlFlowKHR-06379",
    ),
    ExecutionMode.MaximallyReconvergesKHR: ("shaderMaximalReconvergence", MODULE_RULE + "08742"),
    ExecutionMode.EarlyAndLateFragmentTestsAMD: (
        "shaderEarlyAndLateFragmentTests",
        RUNTIME + "shaderEarlyAndLateFragmentTests-06767",
    ),
}


def stage_demands(stages: list[Stage]) -> Iterator[Demand]:
    for stage in stages:
        for rules in (_declarations, _stores, _blocks, _workgroup_memory, _modes, _matrices):
            for ways, rule, cause, instruction in rules(stage):
                yield Demand(ways, rule, cause, stage, instruction)
    for earlier, later in neighbours(stages):
        for input, (output, *_) in connections(earlier, later):
            if output and is_longer_vector(output.type, input.type):
                cause = f"the input {input.name!r}, which is shorter than {earlier}'s output"
                yield Demand(
                    feature_ways("maintenance4"),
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
            feature_ways(feature),
            f"VUID-VkPipelineShaderStageCreateInfo-stage-{ending}",
            f"a {stage.name} shader",
            stage.declaration,
        )


def _matrices(stage: Stage) -> Found:
    """Before SPIR-V 1.6, only a flag of the stage, which takes a feature, makes subgroups full."""
    if stage.flag == S.COMPUTE and stage.module.version < (1, 6):
        for type in stage.module.find(Op.OpTypeCooperativeMatrixKHR)[:1]:
            yield (
                feature_ways("computeFullSubgroups"),
                RUNTIME + "OpTypeCooperativeMatrixKHR-10770",
                "a cooperative matrix before SPIR-V 1.6",
                type,
            )


def _stores(stage: Stage) -> Found:
    for binding in stage.bindings:
        definition, name = stage.module.definition(binding.id), binding.name or binding.type_name
        if binding.descriptor_type == DescriptorType.ACCELERATION_STRUCTURE_KHR:
            rule = "VUID-vkCreateAccelerationStructureKHR-accelerationStructure-03611"
            yield (
                feature_ways("accelerationStructure"),
                rule,
                f"the acceleration structure {name!r}",
                definition,
            )
        if binding.descriptor_type not in _WRITABLE or binding.read_only:
            continue
        cause = f"{name!r}, which isn't declared read-only"
        if stage.flag == S.FRAGMENT:
            yield (
                feature_ways("fragmentStoresAndAtomics"),
                RUNTIME + "NonWritable-06340",
                cause,
                definition,
            )
        elif stage.flag in VERTEX_PIPELINE:
            yield (
                feature_ways("vertexPipelineStoresAndAtomics"),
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
        if kind == "uniform" and any(m.type.opcode == Op.OpTypeRuntimeArray for m in block.members):
            feature = "shaderUniformBufferUnsizedArray"
            cause = f"the runtime array in {block.type}"
            yield feature_ways(feature), f"{RUNTIME}{feature}-11806", cause, module.definition(id)
        strictest = Alignment.EXTENDED if kind == "uniform" else Alignment.BASE
        if follows(block.members, strictest, False):
            continue
        if follows(block.members, strictest, True):
            ways: tuple[Way, ...] = (
                Way("version", "1.1"),
                Way("extension", "VK_KHR_relaxed_block_layout"),
            )
        elif follows(block.members, Alignment.BASE, True):
            ways = feature_ways("uniformBufferStandardLayout") + feature_ways("scalarBlockLayout")
        else:
            ways = feature_ways("scalarBlockLayout")
        yield ways, MODULE_RULE + "08737", f"the layout of {block.type}", module.definition(id)
    for kind, widths, id in narrow:
        for width in sorted(widths):
            if needed := _NARROW_STORAGE.get((kind, width)):
                feature, number = needed
                yield (
                    feature_ways(feature),
                    f"{RUNTIME}{feature}-{number}",
                    f"{width}-bit numbers in {kind} memory",
                    module.definition(id),
                )


def _workgroup_memory(stage: Stage) -> Found:
    for variable in stage.entry.variables:
        if variable.storage_class != StorageClass.Workgroup:
            continue
        definition = stage.module.definition(variable.id)
        is_block = Decoration.Block in stage.module.decorations(variable.type.id)
        if is_block and not follows(variable.members, Alignment.BASE, True):
            ways = feature_ways("workgroupMemoryExplicitLayoutScalarBlockLayout")
            yield ways, MODULE_RULE + "08737", f"the layout of {variable.type}", definition
        if definition and definition.opcode == Op.OpVariable and len(definition.operands) > 1:
            feature = "shaderZeroInitializeWorkgroupMemory"
            yield (
                feature_ways(feature),
                f"{RUNTIME}{feature}-06372",
                f"the initializer of {variable.name!r}",
                definition,
            )


def _modes(stage: Stage) -> Found:
    for declaration in stage.module.find(Op.OpExecutionMode, Op.OpExecutionModeId):
        function, mode, *operands = declaration.operands
        if function != stage.entry.id:
            continue
        if mode in _MODE_FEATURES:
            feature, rule = _MODE_FEATURES[mode]
            yield feature_ways(feature), rule, label(mode), declaration
        elif label(mode) in _FLOAT_CONTROLS and operands[0] not in FLOAT_WIDTHS:
            yield (), MODULE_RULE + "08737", f"{label(mode)} for {operands[0]} bits", declaration
        elif label(mode) in _FLOAT_CONTROLS:
            name = f"shader{label(mode)}Float{operands[0]}"
            rank = 3 * _FLOAT_CONTROLS.index(label(mode)) + FLOAT_WIDTHS.index(operands[0])
            rule = f"{RUNTIME}{name}-{_FIRST_FLOAT_CONTROL_RULE + rank:05}"
            yield (Way("property", name),), rule, f"the mode {label(mode)}", declaration
