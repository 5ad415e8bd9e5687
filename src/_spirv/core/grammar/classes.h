/* Classes of opcodes that the grammar doesn't give. Each is listed here, and nowhere else. */
#ifndef SV_CLASSES_H
#define SV_CLASSES_H

#include "core/support/base.h"
#include "generated/constants.h"

/* The core specification's opcodes are below this. */
#define SV_FIRST_EXTENSION_OPCODE 4096u

SV_INLINE bool sv_is_number(uint32_t opcode) {
    return opcode == SV_OpTypeInt || opcode == SV_OpTypeFloat;
}

SV_INLINE bool sv_is_scalar(uint32_t opcode) {
    return opcode == SV_OpTypeBool || opcode == SV_OpTypeInt || opcode == SV_OpTypeFloat;
}

SV_INLINE bool sv_is_vector(uint32_t opcode) {
    return opcode == SV_OpTypeVector || opcode == SV_OpTypeVectorIdEXT;
}

SV_INLINE bool sv_is_array(uint32_t opcode) {
    return opcode == SV_OpTypeArray || opcode == SV_OpTypeRuntimeArray ||
           opcode == SV_OpTypeNodePayloadArrayAMDX;
}

SV_INLINE bool sv_is_pointer(uint32_t opcode) {
    return opcode == SV_OpTypePointer || opcode == SV_OpTypeUntypedPointerKHR;
}

/* The opaque types that a descriptor stands behind. */
SV_INLINE bool sv_is_descriptor_type(uint32_t opcode) {
    return opcode == SV_OpTypeImage || opcode == SV_OpTypeSampler ||
           opcode == SV_OpTypeSampledImage || opcode == SV_OpTypeAccelerationStructureKHR ||
           opcode == SV_OpTypeTensorARM;
}

/* Those that can have a SpecId. */
SV_INLINE bool sv_is_scalar_spec_constant(uint32_t opcode) {
    return opcode == SV_OpSpecConstant || opcode == SV_OpSpecConstantTrue ||
           opcode == SV_OpSpecConstantFalse;
}

SV_INLINE bool sv_is_scalar_constant(uint32_t opcode) {
    return opcode == SV_OpConstant || opcode == SV_OpConstantTrue || opcode == SV_OpConstantFalse ||
           sv_is_scalar_spec_constant(opcode);
}

/* Those that list their constituents. */
SV_INLINE bool sv_is_composite_constant(uint32_t opcode) {
    return opcode == SV_OpConstantComposite || opcode == SV_OpSpecConstantComposite;
}

SV_INLINE bool sv_is_replicated_constant(uint32_t opcode) {
    return opcode == SV_OpConstantCompositeReplicateEXT ||
           opcode == SV_OpSpecConstantCompositeReplicateEXT;
}

/* More operands for the instruction before. */
SV_INLINE bool sv_is_continuation(uint32_t opcode) {
    return opcode == SV_OpTypeStructContinuedINTEL ||
           opcode == SV_OpConstantCompositeContinuedINTEL ||
           opcode == SV_OpSpecConstantCompositeContinuedINTEL;
}

SV_INLINE bool sv_is_variable(uint32_t opcode) {
    return opcode == SV_OpVariable || opcode == SV_OpUntypedVariableKHR;
}

SV_INLINE bool sv_is_extended(uint32_t opcode) {
    return opcode == SV_OpExtInst || opcode == SV_OpExtInstWithForwardRefsKHR;
}

SV_INLINE bool sv_is_access_chain(uint32_t opcode) {
    return opcode == SV_OpAccessChain || opcode == SV_OpInBoundsAccessChain ||
           opcode == SV_OpPtrAccessChain || opcode == SV_OpInBoundsPtrAccessChain;
}

/* These name the base's type before the base. */
SV_INLINE bool sv_is_untyped_access_chain(uint32_t opcode) {
    return opcode == SV_OpUntypedAccessChainKHR || opcode == SV_OpUntypedInBoundsAccessChainKHR ||
           opcode == SV_OpUntypedPtrAccessChainKHR ||
           opcode == SV_OpUntypedInBoundsPtrAccessChainKHR;
}

/* The first index steps over whole pointees. */
SV_INLINE bool sv_is_element_access_chain(uint32_t opcode) {
    return opcode == SV_OpPtrAccessChain || opcode == SV_OpInBoundsPtrAccessChain ||
           opcode == SV_OpUntypedPtrAccessChainKHR ||
           opcode == SV_OpUntypedInBoundsPtrAccessChainKHR;
}

SV_INLINE bool sv_is_atomic(uint32_t opcode) {
    return opcode == SV_OpAtomicLoad || opcode == SV_OpAtomicStore ||
           opcode == SV_OpAtomicExchange || opcode == SV_OpAtomicCompareExchange ||
           opcode == SV_OpAtomicCompareExchangeWeak || opcode == SV_OpAtomicIIncrement ||
           opcode == SV_OpAtomicIDecrement || opcode == SV_OpAtomicIAdd ||
           opcode == SV_OpAtomicISub || opcode == SV_OpAtomicSMin || opcode == SV_OpAtomicUMin ||
           opcode == SV_OpAtomicSMax || opcode == SV_OpAtomicUMax || opcode == SV_OpAtomicAnd ||
           opcode == SV_OpAtomicOr || opcode == SV_OpAtomicXor ||
           opcode == SV_OpAtomicFlagTestAndSet || opcode == SV_OpAtomicFlagClear ||
           opcode == SV_OpAtomicFMinEXT || opcode == SV_OpAtomicFMaxEXT ||
           opcode == SV_OpAtomicFAddEXT;
}

SV_INLINE bool sv_is_derivative(uint32_t opcode) {
    return opcode >= SV_OpDPdx && opcode <= SV_OpFwidthCoarse;
}

SV_INLINE bool sv_is_naming(uint32_t opcode) {
    return opcode == SV_OpName || opcode == SV_OpMemberName;
}

SV_INLINE bool sv_is_line(uint32_t opcode) { return opcode == SV_OpLine || opcode == SV_OpNoLine; }

SV_INLINE bool sv_is_id_decoration(uint32_t opcode) {
    return opcode == SV_OpDecorate || opcode == SV_OpDecorateId || opcode == SV_OpDecorateString;
}

SV_INLINE bool sv_is_member_decoration(uint32_t opcode) {
    return opcode == SV_OpMemberDecorate || opcode == SV_OpMemberDecorateString ||
           opcode == SV_OpMemberDecorateIdEXT;
}

/* These give targets the decorations of a group. */
SV_INLINE bool sv_is_group_application(uint32_t opcode) {
    return opcode == SV_OpGroupDecorate || opcode == SV_OpGroupMemberDecorate;
}

/* These stand in a module's last section, after its functions. */
SV_INLINE bool sv_is_graph_part(uint32_t opcode) {
    return opcode == SV_OpGraphEntryPointARM || opcode == SV_OpGraphARM ||
           opcode == SV_OpGraphInputARM || opcode == SV_OpGraphSetOutputARM ||
           opcode == SV_OpGraphEndARM;
}

SV_INLINE bool sv_is_entry_point(uint32_t opcode) {
    return opcode == SV_OpEntryPoint || opcode == SV_OpGraphEntryPointARM;
}

SV_INLINE bool sv_is_execution_mode(uint32_t opcode) {
    return opcode == SV_OpExecutionMode || opcode == SV_OpExecutionModeId;
}

SV_INLINE bool sv_is_merge(uint32_t opcode) {
    return opcode == SV_OpLoopMerge || opcode == SV_OpSelectionMerge;
}

SV_INLINE bool sv_is_branch(uint32_t opcode) {
    return opcode == SV_OpBranch || opcode == SV_OpBranchConditional || opcode == SV_OpSwitch;
}

SV_INLINE bool sv_is_return(uint32_t opcode) {
    return opcode == SV_OpReturn || opcode == SV_OpReturnValue;
}

/* These end a block, and the invocation with it. */
SV_INLINE bool sv_is_invocation_end(uint32_t opcode) {
    return opcode == SV_OpKill || opcode == SV_OpTerminateInvocation ||
           opcode == SV_OpTerminateRayKHR || opcode == SV_OpIgnoreIntersectionKHR ||
           opcode == SV_OpEmitMeshTasksEXT || opcode == SV_OpAbortKHR;
}

SV_INLINE bool sv_is_terminator(uint32_t opcode) {
    return sv_is_branch(opcode) || sv_is_return(opcode) || sv_is_invocation_end(opcode) ||
           opcode == SV_OpUnreachable;
}

/* The classes that Python can ask for, through `opcodes_of`. */
/* clang-format off */
#define SV_OPCODE_CLASSES(X) \
    X(number) X(scalar) X(vector) X(array) X(pointer) X(scalar_spec_constant) \
    X(composite_constant) X(replicated_constant) X(continuation) X(variable) X(extended) \
    X(access_chain) X(untyped_access_chain) X(element_access_chain) X(atomic) X(naming) X(line) \
    X(id_decoration) X(member_decoration) X(group_application) X(entry_point) X(execution_mode) X(merge) \
    X(branch) X(return) X(invocation_end) X(terminator)
/* clang-format on */

#endif
