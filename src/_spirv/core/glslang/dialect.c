#include "dialect.h"

/* The names are those of glslang 16.6, misspellings included. */
static const sv_listing_name opcodes[] = {
    {4195, "OpBitcastExtractEXT"},
    {4450, "OpSDotKHR"},
    {4451, "OpUDotKHR"},
    {4452, "OpSUDotKHR"},
    {4453, "OpSDotAccSatKHR"},
    {4454, "OpUDotAccSatKHR"},
    {4455, "OpSUDotAccSatKHR"},
    {4545, "OpImageGatherQCOM"},
    {5267, "OpHitObjectGetFrontFaceNV"},
    {5288, "OpTypeCooperativeVectorNV"},
    {5293, "OpCooperativeMatrixConvertNV"},
    {5296, "OpGroupNonUniformPartitionNV"},
    {5310, "OpHitObjectReorderExecuteEXT"},
    {5363, "OpCooperativeMatrixGetCoordinateEXT"},
    {5366, "OpCooperativeMatrixReduceNV"},
    {5369, "OpCooperativeMatrixPerElementOpNV"},
    {5380, "OpDemoteToHelperInvocationEXT"},
    {5632, "OpDecorateStringGOOGLE"},
    {5633, "OpMemberDecorateStringGOOGLE"},
    {6142, "OpControlBarrierArriveEXT"},
    {6143, "OpControlBarrierWaitEXT"},
};

static const sv_listing_name addressing_model[] = {
    {5348, "PhysicalStorageBuffer64EXT"},
};

static const sv_listing_name built_in[] = {
    {4164, "BuiltInWarpMaxIDARM"}, {4416, "SubgroupEqMaskKHR"}, {4417, "SubgroupGeMaskKHR"},
    {4418, "SubgroupGtMaskKHR"},   {4419, "SubgroupLeMaskKHR"}, {4420, "SubgroupLtMaskKHR"},
    {5421, "HitLLSSRadiiNV"},
};

static const sv_listing_name capability[] = {
    {4228, "Float6EXT"},
    {4229, "Float4EXT"},
    {4230, "Float8UnsignedE8M0EXT"},
    {4231, "MXInt8EXT"},
    {4232, "BitcastExtractEXT"},
    {4433, "StorageUniformBufferBlock16"},
    {4434, "StorageUniform16"},
    {4543, "ImageGatherLinearQCOM"},
    {4544, "ImageGatherExtendedModesQCOM"},
    {5254, "ShaderViewportIndexLayerNV"},
    {5297, "GroupNonUniformPartitionedNV"},
    {5301, "ShaderNonUniformEXT"},
    {5302, "RuntimeDescriptorArrayEXT"},
    {5303, "InputAttachmentArrayDynamicIndexingEXT"},
    {5304, "UniformTexelBufferArrayDynamicIndexingEXT"},
    {5305, "StorageTexelBufferArrayDynamicIndexingEXT"},
    {5306, "UniformBufferArrayNonUniformIndexingEXT"},
    {5307, "SampledImageArrayNonUniformIndexingEXT"},
    {5308, "StorageBufferArrayNonUniformIndexingEXT"},
    {5309, "StorageImageArrayNonUniformIndexingEXT"},
    {5310, "InputAttachmentArrayNonUniformIndexingEXT"},
    {5311, "UniformTexelBufferArrayNonUniformIndexingEXT"},
    {5312, "StorageTexelBufferArrayNonUniformIndexingEXT"},
    {5345, "VulkanMemoryModelKHR"},
    {5346, "VulkanMemoryModelDeviceScopeKHR"},
    {5347, "PhysicalStorageBufferAddressesEXT"},
    {5379, "DemoteToHelperInvocationEXT"},
    {5381, "RayTracingOpacityMicromapEXT"},
    {5426, "CapabilityShader64BitIndexingEXT"},
    {5429, "CooperativeMatrixConversionsEXT"},
    {5430, "CooperativeMatrixReductionsNV"},
    {5432, "CooperativeMatrixPerElementOperationsNV"},
    {5438, "CooperativeMatrixGetCoordinateEXT"},
    {5447, "CooperativeMatrixDecodeVectorNV"},
    {6016, "DotProductInputAllKHR"},
    {6017, "DotProductInput4x8BitKHR"},
    {6018, "DotProductInput4x8BitPackedKHR"},
    {6019, "DotProductKHR"},
    {6032, "RayTracingOpacityMicromapExecutionModeKHR"},
    {6141, "SplitBarrierEXT"},
};

static const sv_listing_name cooperative_matrix_operands[] = {
    {0x1, "ASignedComponentsKHR"},
    {0x2, "BSignedComponentsKHR"},
    {0x4, "CSignedComponentsKHR"},
    {0x8, "ResultSignedComponentsKHR"},
};

static const sv_listing_name decoration[] = {
    {39, "FP Rounding Mode"},
    {40, "FP Fast Math Mode"},
    {41, "Linkage Attributes"},
    {4216, "DecorationSaturatedToLargestFloat8NormalConversionEXT"},
    {4487, "DecorationWeightTextureQCOM"},
    {4488, "DecorationBlockMatchTextureQCOM"},
    {4499, "DecorationBlockMatchSamplerQCOM"},
    {5271, "PerPrimitiveNV"},
    {5300, "DecorationNonUniformEXT"},
    {5355, "DecorationRestrictPointerEXT"},
    {5356, "DecorationAliasedPointerEXT"},
    {5386, "DecorationHitObjectShaderRecordBufferNV"},
    {5389, "DecorationHitObjectShaderRecordBufferEXT"},
    {5440, "DecorationCooperativeMatrixTransposeEXT"},
    {5634, "DecorationHlslCounterBufferGOOGLE"},
    {5635, "DecorationHlslSemanticGOOGLE"},
};

static const sv_listing_name execution_mode[] = {
    {4421, "SubgroupUniformControlFlow"}, {5269, "OutputLinesNV"},
    {5270, "OutputPrimitivesNV"},         {5298, "OutputTrianglesNV"},
    {6023, "MaximallyReconverges"},       {6031, "OpacityMicromapIdKHR"},
};

static const sv_listing_name glsl_std_450[] = {
    {0, "Unknown"},
    {47, "Unknown"},
};

static const sv_listing_name group_operation[] = {
    {6, "PartitionedReduceNV"},
    {7, "PartitionedInclusiveScanNV"},
    {8, "PartitionedExclusiveScanNV"},
};

static const sv_listing_name image_operands[] = {
    {0x100, "MakeTexelAvailableKHR"},
    {0x200, "MakeTexelVisibleKHR"},
    {0x400, "NonPrivateTexelKHR"},
    {0x800, "VolatileTexelKHR"},
};

static const sv_listing_name loop_control[] = {
    {0x10000000, ""},
};

static const sv_listing_name memory_access[] = {
    {0x8, "MakePointerAvailableKHR"},
    {0x10, "MakePointerVisibleKHR"},
    {0x20, "NonPrivatePointerKHR"},
};

static const sv_listing_name memory_model[] = {
    {3, "VulkanKHR"},
};

static const sv_listing_name storage_class[] = {
    {5349, "PhysicalStorageBufferEXT"},
};

static const sv_listing_name tensor_addressing_operands[] = {
    {0x4, "DecodeVectorFunc"},
};

const sv_listing_kind sv_listing_kinds[] = {
    {"Op", opcodes, SV_COUNT(opcodes), false},
    {"AddressingModel", addressing_model, SV_COUNT(addressing_model), false},
    {"BuiltIn", built_in, SV_COUNT(built_in), false},
    {"Capability", capability, SV_COUNT(capability), false},
    {"CooperativeMatrixOperands", cooperative_matrix_operands,
     SV_COUNT(cooperative_matrix_operands), false},
    {"Decoration", decoration, SV_COUNT(decoration), false},
    {"ExecutionMode", execution_mode, SV_COUNT(execution_mode), false},
    {"GLSLstd450", glsl_std_450, SV_COUNT(glsl_std_450), false},
    {"GroupOperation", group_operation, SV_COUNT(group_operation), false},
    {"ImageOperands", image_operands, SV_COUNT(image_operands), false},
    {"LoopControl", loop_control, SV_COUNT(loop_control), false},
    {"MemoryAccess", memory_access, SV_COUNT(memory_access), false},
    {"MemoryModel", memory_model, SV_COUNT(memory_model), false},
    {"StorageClass", storage_class, SV_COUNT(storage_class), false},
    {"TensorAddressingOperands", tensor_addressing_operands, SV_COUNT(tensor_addressing_operands),
     false},
    {"CooperativeMatrixReduce", NULL, 0, true},
    {"FPEncoding", NULL, 0, true},
    {"PackedVectorFormat", NULL, 0, true},
    {"TensorOperands", NULL, 0, true},
};

#define TAIL(opcode, tail, at) {SV_##opcode, SV_##opcode, SV_LISTING_##tail, at}
#define SHAPE(opcode, shape) {opcode, SV_##shape, SV_LISTING_NO_TAIL, SV_NONE}

/* In order of opcode. */
const sv_listing_layout sv_listing_layouts[] = {
    TAIL(OpExtInst, IDS, 5),
    TAIL(OpExecutionMode, LITERALS, 3),
    TAIL(OpConstant, LITERALS, 3),
    TAIL(OpSpecConstant, LITERALS, 3),
    TAIL(OpSpecConstantOp, IDS, 4),
    TAIL(OpDecorate, LITERALS, 3),
    TAIL(OpMemberDecorate, LITERALS, 4),
    TAIL(OpGroupMemberDecorate, MEMBERS, 2),
    TAIL(OpLoopMerge, LITERALS, 4),
    TAIL(OpSwitch, CASES, 3),
    TAIL(OpExecutionModeId, IDS, 3),
    TAIL(OpDecorateId, IDS, 3),
    SHAPE(4195, OpIAdd), /* OpBitcastExtractEXT, which is newer than the built-in grammar */
    TAIL(OpExtInstWithForwardRefsKHR, IDS, 5),
    SHAPE(4545, OpImageSampleFootprintNV), /* OpImageGatherQCOM, likewise */
    TAIL(OpMemberDecorateIdEXT, IDS, 4),
    TAIL(OpConstantDataKHR, DATA, 3),
    TAIL(OpSpecConstantDataKHR, DATA, 3),
    /* glslang takes its two operands for a type and a result. */
    SHAPE(SV_OpWritePackedPrimitiveIndices4x8NV, OpUndef),
    TAIL(OpHitObjectRecordFromQueryEXT, IDS, 5), /* newer grammars add an id */
    SHAPE(5363, OpIAdd), /* OpCooperativeMatrixGetCoordinateEXT, also newer */
    TAIL(OpDecorateString, STRINGS, 3),
    TAIL(OpMemberDecorateString, STRINGS, 4),
};

const size_t sv_listing_layout_count = SV_COUNT(sv_listing_layouts);

sv_listing_layout sv_listing_layout_of(uint32_t opcode) {
    for (size_t at = 0;
         at < SV_COUNT(sv_listing_layouts) && sv_listing_layouts[at].opcode <= opcode; at++)
        if (sv_listing_layouts[at].opcode == opcode) return sv_listing_layouts[at];
    return (sv_listing_layout){opcode, opcode, SV_LISTING_NO_TAIL, SV_NONE};
}
