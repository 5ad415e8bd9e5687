"""What a stage's code demands of a device, beyond the capabilities that it declares."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._analysis.types import FLOAT, scalar_of, without_arrays
from .._reflect.vulkan_enums import DescriptorType
from .._spirv import opcodes_of
from ..enums import ImageOperands, Op, Scope, StorageClass
from .demands import FLOAT_WIDTHS, RUNTIME, Demand, Found, Way, feature_ways
from .stages import S, Stage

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
_GROUP_OPCODES = [op for op in Op if op.name.startswith("OpGroupNonUniform")]
_QUAD_OPCODES = (Op.OpGroupNonUniformQuadBroadcast, Op.OpGroupNonUniformQuadSwap)
_BROADCAST_RULES: dict[int, str] = {
    Op.OpGroupNonUniformQuadBroadcast: "subgroupBroadcastDynamicId-06276",
    Op.OpGroupNonUniformBroadcast: "subgroupBroadcastDynamicId-06277",
}
# The word in the feature for indexing an array of such descriptors, and the VUID.
_INDEXED = {
    DescriptorType.UNIFORM_BUFFER: ("UniformBuffer", "10127"),
    DescriptorType.SAMPLER: ("SampledImage", "10128"),
    DescriptorType.SAMPLED_IMAGE: ("SampledImage", "10128"),
    DescriptorType.COMBINED_IMAGE_SAMPLER: ("SampledImage", "10128"),
    DescriptorType.STORAGE_BUFFER: ("StorageBuffer", "10129"),
    DescriptorType.STORAGE_IMAGE: ("StorageImage", "10130"),
    DescriptorType.INPUT_ATTACHMENT: ("InputAttachment", "10131"),
    DescriptorType.UNIFORM_TEXEL_BUFFER: ("UniformTexelBuffer", "10132"),
    DescriptorType.STORAGE_TEXEL_BUFFER: ("StorageTexelBuffer", "10133"),
}
_TEXEL_OPCODES = [op for op in Op if re.match("OpImage(Sparse)?(Sample|Fetch|Read|Write)", op.name)]
_BIT_OPCODES = [op for op in Op if re.match("OpBit(Count|Reverse|Field)", op.name)]


def operation_demands(stages: list[Stage]) -> Iterator[Demand]:
    for stage in stages:
        for rules in (_atomics, _subgroups, _lanes, _indices, _plain_operations):
            for ways, rule, cause, instruction in rules(stage):
                yield Demand(ways, rule, cause, stage, instruction)


def _atomics(stage: Stage) -> Found:
    """A capability allows these in any memory, but each kind of memory has its own feature."""
    for atomic in stage.find(*opcodes_of("atomic")):
        pointer = stage.module.type(atomic.operands[0])
        type = stage.module.type(atomic.type_id) if atomic.type_id else pointer.element
        memory, float_rule, wide_rule = _OTHER_ATOMICS.get(pointer.storage_class, _BUFFER_ATOMICS)
        if type is not None and type.opcode == FLOAT:
            action = _FLOAT_ATOMICS.get(atomic.opcode, "Atomics")
            ways = feature_ways(f"shader{memory}Float{type.width}{action}")
            yield ways, RUNTIME + float_rule, atomic.opname, atomic
        elif type is not None and type.width == 64:
            ways = feature_ways(f"shader{memory}Int64Atomics")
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
                feature_ways("shaderSubgroupExtendedTypes"),
                RUNTIME + "None-06275",
                f"{operation.opname} on a {scalar}",
                operation,
            )
    for read in stage.find(Op.OpReadClockKHR):
        is_subgroup = stage.module.constant(read.operands[0]) == Scope.Subgroup
        feature, number = (
            ("shaderSubgroupClock", "06267") if is_subgroup else ("shaderDeviceClock", "06268")
        )
        yield feature_ways(feature), f"{RUNTIME}{feature}-{number}", read.opname, read


def _is_constant(stage: Stage, id: int) -> bool:
    definition = stage.module.definition(id)
    return definition is not None and definition.opname.startswith(("OpConstant", "OpSpecConstant"))


def _lanes(stage: Stage) -> Found:
    for broadcast in stage.find(*_BROADCAST_RULES):
        if not _is_constant(stage, broadcast.operands[-1]):
            rule = RUNTIME + _BROADCAST_RULES[broadcast.opcode]
            cause = f"{broadcast.opname} with an index that isn't a constant"
            yield feature_ways("subgroupBroadcastDynamicId"), rule, cause, broadcast
    for rotation in stage.find(Op.OpGroupNonUniformRotateKHR):
        _, _, _, *cluster_size = rotation.operands
        if cluster_size:
            feature = "shaderSubgroupRotateClustered"
            yield (
                feature_ways(feature),
                f"{RUNTIME}{feature}-09566",
                "a clustered rotation",
                rotation,
            )


def _indices(stage: Stage) -> Found:
    """Compilers mostly leave out the capabilities that would tell of these."""
    for binding in stage.bindings:
        held = stage.module.type(binding.id).element
        if binding.descriptor_type not in _INDEXED or not held or without_arrays(held) is held:
            continue
        kind, number = _INDEXED[binding.descriptor_type]
        name = f"{kind}ArrayDynamicIndexing"
        uses = stage.module.uses(binding.id)
        for chain in stage.reached([use for use in uses if use.opname.endswith("AccessChain")]):
            if not all(_is_constant(stage, index) for index in chain.operands[1:2]):
                cause = f"an index of {binding.name or binding.type_name!r} that isn't a constant"
                rule = f"VUID-StandaloneSpirv-{name}-{number}"
                yield feature_ways(f"shader{name}"), rule, cause, chain


def _plain_operations(stage: Stage) -> Found:
    for access in stage.find(*_TEXEL_OPCODES):
        masks = (operand for operand in access.operands if isinstance(operand, ImageOperands))
        if any(mask & ImageOperands.Offset for mask in masks):
            cause = f"{access.opname} with an offset that isn't a constant"
            yield feature_ways("maintenance8"), RUNTIME + "Offset-10213", cause, access
    for operation in stage.find(*_BIT_OPCODES):
        if (scalar := scalar_of(stage.module.type(operation.operands[0]))).width != 32:
            cause = f"{operation.opname} on a {scalar}"
            yield feature_ways("maintenance9"), RUNTIME + "None-10824", cause, operation
    for fma in stage.find(Op.OpFmaKHR):
        if (width := scalar_of(stage.module.type(fma.operands[0])).width) in FLOAT_WIDTHS:
            feature = f"shaderFmaFloat{width}"
            rule = f"{RUNTIME}{feature}-{10977 + FLOAT_WIDTHS.index(width)}"
            yield feature_ways(feature), rule, f"a {width}-bit {fma.opname}", fma
    for extended in stage.module.find(Op.OpExtInstWithForwardRefsKHR):
        feature = "shaderRelaxedExtendedInstruction"
        yield feature_ways(feature), f"{RUNTIME}{feature}-10773", extended.opname, extended
