/* The table. I stands for implemented, H for harmless and R for refused. It lists every type, mode,
 * decoration and image operand of the built-in grammar, and the instructions that aren't refused.
 */
#include "support.h"

#include "core/analysis/values/arithmetic.h"

/* clang-format off */
#define TYPES(I, H, R) \
    I(TypeVoid) I(TypeBool) I(TypeInt) I(TypeFloat) I(TypeVector) I(TypeMatrix) I(TypeImage) \
    I(TypeSampler) I(TypeSampledImage) I(TypeArray) I(TypeRuntimeArray) I(TypeStruct) \
    I(TypePointer) I(TypeFunction) I(TypeForwardPointer) I(TypeUntypedPointerKHR) \
    I(TypeCooperativeMatrixKHR) I(TypeVectorIdEXT) \
    R(TypeOpaque) R(TypeEvent) R(TypeDeviceEvent) R(TypeReserveId) R(TypeQueue) R(TypePipe) \
    R(TypePipeStorage) R(TypeNamedBarrier) R(TypeTensorARM) R(TypeGraphARM) \
    R(TypeRayQueryKHR) R(TypeNodePayloadArrayAMDX) \
    R(TypeBufferEXT) R(TypeHitObjectNV) R(TypeHitObjectEXT) \
    R(TypeAccelerationStructureKHR) R(TypeCooperativeMatrixNV) R(TypeTensorLayoutNV) \
    R(TypeTensorViewNV) R(TypeVmeImageINTEL) R(TypeAvcImePayloadINTEL) \
    R(TypeAvcRefPayloadINTEL) R(TypeAvcSicPayloadINTEL) R(TypeAvcMcePayloadINTEL) \
    R(TypeAvcMceResultINTEL) R(TypeAvcImeResultINTEL) \
    R(TypeAvcImeResultSingleReferenceStreamoutINTEL) \
    R(TypeAvcImeResultDualReferenceStreamoutINTEL) R(TypeAvcImeSingleReferenceStreaminINTEL) \
    R(TypeAvcImeDualReferenceStreaminINTEL) R(TypeAvcRefResultINTEL) R(TypeAvcSicResultINTEL) \
    R(TypeBufferSurfaceINTEL) R(TypeStructContinuedINTEL) R(TypeTaskSequenceALTERA)

#define INSTRUCTIONS(I, H, R) \
    H(Nop) H(Line) H(NoLine) H(SelectionMerge) H(LoopMerge) \
    /* It is read like a constant. */ \
    H(Undef) \
    /* One fragment covers each pixel, so none waits for another. */ \
    H(BeginInvocationInterlockEXT) H(EndInvocationInterlockEXT) \
    I(AssumeTrueKHR) \
    I(Phi) I(Branch) I(BranchConditional) I(Switch) I(Kill) I(TerminateInvocation) I(Return) \
    I(ReturnValue) I(Unreachable) I(FunctionCall) I(DemoteToHelperInvocation) \
    I(IsHelperInvocationEXT) I(ExtInst) \
    I(Variable) I(UntypedVariableKHR) I(Load) I(Store) I(CopyMemory) I(AccessChain) \
    I(InBoundsAccessChain) I(PtrAccessChain) I(InBoundsPtrAccessChain) \
    I(UntypedAccessChainKHR) I(UntypedInBoundsAccessChainKHR) I(UntypedPtrAccessChainKHR) \
    I(UntypedInBoundsPtrAccessChainKHR) I(ArrayLength) I(UntypedArrayLengthKHR) I(PtrEqual) \
    I(PtrNotEqual) I(PtrDiff) I(ConvertPtrToU) I(ConvertUToPtr) \
    I(ControlBarrier) I(MemoryBarrier) I(AtomicLoad) I(AtomicStore) I(AtomicExchange) \
    I(AtomicCompareExchange) I(AtomicIIncrement) I(AtomicIDecrement) I(AtomicIAdd) \
    I(AtomicISub) I(AtomicSMin) I(AtomicUMin) I(AtomicSMax) I(AtomicUMax) I(AtomicAnd) \
    I(AtomicOr) I(AtomicXor) I(AtomicFAddEXT) I(AtomicFMinEXT) I(AtomicFMaxEXT) \
    I(VectorExtractDynamic) I(VectorInsertDynamic) I(VectorShuffle) I(CompositeConstruct) \
    I(CompositeExtract) I(CompositeInsert) I(CopyObject) I(Transpose) I(CopyLogical) \
    I(ExpectKHR) I(CompositeConstructReplicateEXT) I(Bitcast) I(VectorTimesScalar) \
    I(MatrixTimesScalar) I(VectorTimesMatrix) I(MatrixTimesVector) I(MatrixTimesMatrix) \
    I(OuterProduct) I(Dot) I(IAddCarry) I(ISubBorrow) I(UMulExtended) I(SMulExtended) I(Any) \
    I(All) I(BitFieldInsert) I(SDot) I(UDot) I(SUDot) I(SDotAccSat) I(UDotAccSat) \
    I(SUDotAccSat) I(DPdx) I(DPdy) I(Fwidth) I(DPdxFine) I(DPdyFine) I(FwidthFine) \
    I(DPdxCoarse) I(DPdyCoarse) I(FwidthCoarse) \
    I(CooperativeMatrixLoadKHR) I(CooperativeMatrixStoreKHR) I(CooperativeMatrixMulAddKHR) \
    I(CooperativeMatrixLengthKHR) \
    I(ImageTexelPointer) I(SampledImage) I(ImageSampleImplicitLod) I(ImageSampleExplicitLod) \
    I(ImageSampleDrefImplicitLod) I(ImageSampleDrefExplicitLod) I(ImageSampleProjImplicitLod) \
    I(ImageSampleProjExplicitLod) I(ImageSampleProjDrefImplicitLod) \
    I(ImageSampleProjDrefExplicitLod) I(ImageFetch) I(ImageGather) I(ImageDrefGather) \
    I(ImageRead) I(ImageWrite) I(Image) I(ImageQuerySizeLod) I(ImageQuerySize) \
    I(ImageQueryLod) I(ImageQueryLevels) I(ImageQuerySamples) I(ImageSparseSampleImplicitLod) \
    I(ImageSparseSampleExplicitLod) I(ImageSparseSampleDrefImplicitLod) \
    I(ImageSparseSampleDrefExplicitLod) I(ImageSparseSampleProjImplicitLod) \
    I(ImageSparseSampleProjExplicitLod) I(ImageSparseSampleProjDrefImplicitLod) \
    I(ImageSparseSampleProjDrefExplicitLod) I(ImageSparseFetch) I(ImageSparseGather) \
    I(ImageSparseDrefGather) I(ImageSparseTexelsResident) I(ImageSparseRead) \
    I(GroupNonUniformElect) I(GroupNonUniformAll) I(GroupNonUniformAny) \
    I(GroupNonUniformAllEqual) I(GroupNonUniformBroadcast) I(GroupNonUniformBroadcastFirst) \
    I(GroupNonUniformBallot) I(GroupNonUniformInverseBallot) \
    I(GroupNonUniformBallotBitExtract) I(GroupNonUniformBallotBitCount) \
    I(GroupNonUniformBallotFindLSB) I(GroupNonUniformBallotFindMSB) I(GroupNonUniformShuffle) \
    I(GroupNonUniformShuffleXor) I(GroupNonUniformShuffleUp) I(GroupNonUniformShuffleDown) \
    I(GroupNonUniformIAdd) I(GroupNonUniformFAdd) I(GroupNonUniformIMul) \
    I(GroupNonUniformFMul) I(GroupNonUniformSMin) I(GroupNonUniformUMin) \
    I(GroupNonUniformFMin) I(GroupNonUniformSMax) I(GroupNonUniformUMax) \
    I(GroupNonUniformFMax) I(GroupNonUniformBitwiseAnd) I(GroupNonUniformBitwiseOr) \
    I(GroupNonUniformBitwiseXor) I(GroupNonUniformLogicalAnd) I(GroupNonUniformLogicalOr) \
    I(GroupNonUniformLogicalXor) I(GroupNonUniformQuadBroadcast) I(GroupNonUniformQuadSwap) \
    I(GroupNonUniformRotateKHR) I(GroupNonUniformQuadAllKHR) I(GroupNonUniformQuadAnyKHR) \
    I(SubgroupBallotKHR) I(SubgroupFirstInvocationKHR) I(SubgroupAllKHR) I(SubgroupAnyKHR) \
    I(SubgroupAllEqualKHR) I(SubgroupReadInvocationKHR) \
    I(FDot2MixAcc32VALVE) I(FDot2MixAcc16VALVE) I(FDot4MixAcc32VALVE) I(BitcastExtractEXT)

#define EXECUTION_MODES(I, H, R) \
    I(LocalSize) I(LocalSizeId) I(PixelCenterInteger) I(DenormFlushToZero) I(RoundingModeRTZ) \
    I(DerivativeGroupQuadsKHR) I(DerivativeGroupLinearKHR) I(EarlyFragmentTests) \
    I(PixelInterlockOrderedEXT) I(PixelInterlockUnorderedEXT) I(SampleInterlockOrderedEXT) \
    I(SampleInterlockUnorderedEXT) I(ShadingRateInterlockOrderedEXT) \
    I(ShadingRateInterlockUnorderedEXT) \
    /* The engine does so anyway. */ \
    H(OriginUpperLeft) H(DenormPreserve) H(SignedZeroInfNanPreserve) H(RoundingModeRTE) \
    H(ContractionOff) H(SubgroupUniformControlFlowKHR) H(MaximallyReconvergesKHR) \
    H(QuadDerivativesKHR) H(RequireFullQuadsKHR) H(ArithmeticPoisonKHR) \
    H(Shader64BitIndexingEXT) \
    /* Row 0 is then the bottom one, as in OpenGL. */ \
    H(OriginLowerLeft) \
    /* Hints and promises. */ \
    H(LocalSizeHint) H(LocalSizeHintId) H(FPFastMathDefault) H(DepthReplacing) H(DepthGreater) \
    H(DepthLess) H(DepthUnchanged) H(MaximumRegistersINTEL) H(MaximumRegistersIdINTEL) \
    H(NamedMaximumRegistersINTEL) \
    /* About the fixed functions around a shader. */ \
    H(EarlyAndLateFragmentTestsAMD) H(PostDepthCoverage) H(Xfb) \
    H(NonCoherentColorAttachmentReadEXT) H(NonCoherentDepthAttachmentReadEXT) \
    H(NonCoherentStencilAttachmentReadEXT) H(NonCoherentTileAttachmentReadQCOM) \
    H(StencilRefReplacingEXT) H(StencilRefUnchangedFrontAMD) H(StencilRefGreaterFrontAMD) \
    H(StencilRefLessFrontAMD) H(StencilRefUnchangedBackAMD) H(StencilRefGreaterBackAMD) \
    H(StencilRefLessBackAMD) \
    R(Invocations) R(SpacingEqual) R(SpacingFractionalEven) R(SpacingFractionalOdd) \
    R(VertexOrderCw) R(VertexOrderCcw) R(PointMode) R(InputPoints) R(InputLines) \
    R(InputLinesAdjacency) R(Triangles) R(InputTrianglesAdjacency) R(Quads) R(Isolines) \
    R(OutputVertices) R(OutputPoints) R(OutputLineStrip) R(OutputTriangleStrip) R(VecTypeHint) \
    R(Initializer) R(Finalizer) R(SubgroupSize) R(SubgroupsPerWorkgroup) \
    R(SubgroupsPerWorkgroupId) R(TileShadingRateQCOM) R(CoalescingAMDX) R(IsApiEntryAMDX) \
    R(MaxNodeRecursionAMDX) R(StaticNumWorkgroupsAMDX) R(ShaderIndexAMDX) \
    R(MaxNumWorkgroupsAMDX) R(SharesInputWithAMDX) R(OutputLinesEXT) R(OutputPrimitivesEXT) \
    R(OutputTrianglesEXT) R(SharedLocalMemorySizeINTEL) R(RoundingModeRTPINTEL) \
    R(RoundingModeRTNINTEL) R(FloatingPointModeALTINTEL) R(FloatingPointModeIEEEINTEL) \
    R(MaxWorkgroupSizeINTEL) R(MaxWorkDimINTEL) R(NoGlobalOffsetINTEL) \
    R(NumSIMDWorkitemsINTEL) R(SchedulerTargetFmaxMhzINTEL) R(OpacityMicromapIdKHR) \
    R(StreamingInterfaceINTEL) R(RegisterMapInterfaceINTEL) R(NamedBarrierCountINTEL)

#define DECORATIONS(I, H, R) \
    I(RelaxedPrecision) I(FPFastMathMode) I(NoSignedWrap) I(NoUnsignedWrap) \
    I(SpecId) I(Block) I(BufferBlock) I(RowMajor) I(ColMajor) I(ArrayStride) I(MatrixStride) \
    I(Offset) I(BuiltIn) I(Location) I(Component) I(Index) I(Binding) I(DescriptorSet) \
    I(InputAttachmentIndex) I(Flat) I(NoPerspective) I(PerVertexKHR) I(FPRoundingMode) \
    I(SaturatedToLargestFloat8NormalConversionEXT) \
    /* Promises, and what a driver may or must not do beyond the plain meaning. */ \
    H(NoContraction) \
    H(Invariant) H(Restrict) H(Aliased) H(RestrictPointer) H(AliasedPointer) H(Volatile) \
    H(Coherent) H(Constant) H(NonWritable) H(NonReadable) H(Uniform) H(UniformId) \
    H(NonUniform) H(Alignment) H(AlignmentId) H(MaxByteOffset) H(MaxByteOffsetId) \
    H(AliasScopeINTEL) H(NoAliasINTEL) H(CacheControlLoadINTEL) H(CacheControlStoreINTEL) \
    H(FPMaxErrorDecorationINTEL) \
    /* About the fixed functions around a shader. */ \
    H(Centroid) H(Sample) H(Patch) H(Stream) H(XfbBuffer) H(XfbStride) \
    H(ExplicitInterpAMD) H(OverrideCoverageNV) H(PassthroughNV) H(ViewportRelativeNV) \
    H(SecondaryViewportRelativeNV) H(PerPrimitiveEXT) H(PerViewNV) H(PerTaskNV) \
    /* For the host, or for instructions that are refused. */ \
    H(GLSLShared) H(GLSLPacked) H(LinkageAttributes) H(CounterBuffer) H(UserSemantic) \
    H(UserTypeGOOGLE) H(UTFEncodedKHR) H(WeightTextureQCOM) H(BlockMatchTextureQCOM) \
    H(BlockMatchSamplerQCOM) H(BoundSamplerNV) H(BoundImageNV) \
    R(CPacked) R(SaturatedConversion) R(FuncParamAttr) \
    R(NodeSharesPayloadLimitsWithAMDX) \
    R(NodeMaxPayloadsAMDX) R(TrackFinishWritingAMDX) R(PayloadNodeNameAMDX) \
    R(PayloadNodeBaseIndexAMDX) R(PayloadNodeSparseArrayAMDX) R(PayloadNodeArraySizeAMDX) \
    R(PayloadDispatchIndirectAMDX) R(ArrayStrideIdEXT) R(OffsetIdEXT) R(MemberOffsetNV) \
    R(HitObjectShaderRecordBufferNV) R(HitObjectShaderRecordBufferEXT) R(BankNV) \
    R(BindlessSamplerNV) R(BindlessImageNV) R(CooperativeMatrixTransposeEXT) R(SIMTCallINTEL) \
    R(ReferencedIndirectlyINTEL) R(ClobberINTEL) R(SideEffectsINTEL) \
    R(VectorComputeVariableINTEL) R(FuncParamIOKindINTEL) R(VectorComputeFunctionINTEL) \
    R(StackCallINTEL) R(GlobalVariableOffsetINTEL) R(FunctionRoundingModeINTEL) \
    R(FunctionDenormModeINTEL) R(RegisterALTERA) R(MemoryALTERA) R(NumbanksALTERA) \
    R(BankwidthALTERA) R(MaxPrivateCopiesALTERA) R(SinglepumpALTERA) R(DoublepumpALTERA) \
    R(MaxReplicatesALTERA) R(SimpleDualPortALTERA) R(MergeALTERA) R(BankBitsALTERA) \
    R(ForcePow2DepthALTERA) R(StridesizeALTERA) R(WordsizeALTERA) R(TrueDualPortALTERA) \
    R(BurstCoalesceALTERA) R(CacheSizeALTERA) R(DontStaticallyCoalesceALTERA) \
    R(PrefetchALTERA) R(StallEnableALTERA) R(FuseLoopsInFunctionALTERA) R(MathOpDSPModeALTERA) \
    R(InitiationIntervalALTERA) R(MaxConcurrencyALTERA) R(PipelineEnableALTERA) \
    R(BufferLocationALTERA) R(IOPipeStorageALTERA) R(FunctionFloatingPointModeINTEL) \
    R(SingleElementVectorINTEL) R(VectorComputeCallableFunctionINTEL) R(MediaBlockIOINTEL) \
    R(StallFreeALTERA) R(LatencyControlLabelALTERA) R(LatencyControlConstraintALTERA) \
    R(ConduitKernelArgumentALTERA) R(RegisterMapKernelArgumentALTERA) \
    R(MMHostInterfaceAddressWidthALTERA) R(MMHostInterfaceDataWidthALTERA) \
    R(MMHostInterfaceLatencyALTERA) R(MMHostInterfaceReadWriteModeALTERA) \
    R(MMHostInterfaceMaxBurstALTERA) R(MMHostInterfaceWaitRequestALTERA) \
    R(StableKernelArgumentALTERA) R(HostAccessINTEL) R(InitModeALTERA) \
    R(ImplementInRegisterMapALTERA) R(ConditionalINTEL) R(IntrinsicSAMSUNG)

#define IMAGE_OPERANDS(I, H, R) \
    I(Bias) I(Lod) I(Grad) I(ConstOffset) I(Offset) I(ConstOffsets) I(Offsets) I(Sample) \
    I(MinLod) \
    /* The engine has no caches. */ \
    H(MakeTexelAvailable) H(MakeTexelVisible) H(NonPrivateTexel) H(VolatileTexel) \
    H(Nontemporal) \
    /* An image's format says the same. */ \
    H(SignExtend) H(ZeroExtend)

#define IMPLEMENTED(name) case VALUE(name): return SV_IMPLEMENTED;
#define HARMLESS(name) case VALUE(name): return SV_HARMLESS;
#define REFUSED(name) case VALUE(name): return SV_REFUSED;
#define LOOK_UP(rows) switch (value) { rows(IMPLEMENTED, HARMLESS, REFUSED) default: break; }

/* NOLINTBEGIN(bugprone-branch-clone) */
static sv_support of_opcode(uint32_t value) {
#define VALUE(name) SV_Op##name
    LOOK_UP(TYPES)
    LOOK_UP(INSTRUCTIONS)
#undef VALUE
    return sv_opcode_operator(value) != SV_DO_NOTHING ? SV_IMPLEMENTED : SV_UNLISTED;
}

sv_support sv_support_of(sv_feature_kind kind, uint32_t value) {
    if (kind == SV_OPCODES) return of_opcode(value);
#define VALUE(name) SV_ExecutionMode_##name
    if (kind == SV_EXECUTION_MODES) LOOK_UP(EXECUTION_MODES)
#undef VALUE
#define VALUE(name) SV_Decoration_##name
    if (kind == SV_DECORATIONS) LOOK_UP(DECORATIONS)
#undef VALUE
#define VALUE(name) SV_ImageOperands_##name
    if (kind == SV_IMAGE_OPERANDS) LOOK_UP(IMAGE_OPERANDS)
    return SV_UNLISTED;
}
/* NOLINTEND(bugprone-branch-clone) */
/* clang-format on */
