"""One fault for each rule: all that the verifier says of it, and which instruction it blames.

spirv-val must refuse each module that has an error, and accept each harmless twin. A case is a
line, and its problems are the indented lines below it. One without problems is a twin.
"""
# ruff: noqa: E501

import re

import pytest
import reference
import spirv_tools
from variations import SOUND, text_around

import spirv

# `old -> new` edits SOUND, and `;` separates edits.
EDITS = """
OpMemoryModel Logical GLSL450 ->
    module [sections] the module has no OpMemoryModel
OpEntryPoint -> OpMemoryModel Logical GLSL450 OpEntryPoint
    MemoryModel [sections] a module has only one OpMemoryModel
%bool = -> OpCapability Int64 %bool =
    Capability [sections] it belongs with capabilities, which come before types, constants and variables
OpReturnValue -> OpName %b "b" OpReturnValue
    Name [sections] it belongs with names, not in a function
%root = -> %late = OpFunction %void None %action OpFunctionEnd %root =
    Function [functions] a function without a body must be imported
    FunctionEnd [sections] functions without a body come before those with one
%root = -> %late = OpConstant %float 2 %root = ; Sqrt %a -> Sqrt %late
    Constant [sections] it belongs with types, constants and variables, which come before functions
%main = -> OpNop %main =
    Nop [blocks] it belongs in a function
OpBranch %merge ->
    Label [blocks] the block before it has no terminator
OpReturnValue %b ->
    FunctionEnd [blocks] the function's last block has no terminator
OpReturnValue %b -> OpReturnValue %b OpNop OpUnreachable
    Nop [blocks] it is in no block: a label must come before it
OpReturnValue %b -> OpReturnValue %b OpUnreachable
    Unreachable [blocks] it is in no block: a label must come before it
%a = OpFunctionParameter %float -> ; %b = -> %a = OpFunctionParameter %float %b =
    Function [functions] it has 0 parameters, but its type has 1
    FunctionParameter [blocks] parameters come before a function's blocks
OpReturn OpFunctionEnd -> OpReturn
    Function [blocks] the function before it has no OpFunctionEnd
%b OpFunctionEnd -> %b
    ReturnValue [blocks] the module ends inside a function
%one = -> %Local = OpTypePointer Function %int %one = ; %less = -> %v = OpVariable %Local Function %less =
    Variable [blocks] variables come first in a function's first block
%one = -> %Local = OpTypePointer Function %int %one = ; %x = -> %v = OpVariable %Local Function %one %x =
%one = -> %Local = OpTypePointer Function %float %one = ; %b = -> %v = OpVariable %Local Function %a %b =
    Variable [variables] its initializer must be a constant or a global variable
%x = -> %v = OpVariable %Out Output %x =
    Variable [variables] the storage class Function is for the variables in functions, and no others
%z = -> OpNop %z =
    Phi [phis] phis come first in a block, and not in a function's first
OpBranchConditional -> OpNop OpBranchConditional
    Nop [merges] only a branch may follow a merge instruction
OpStore %out %z -> OpStore %out %nowhere
    Store [ids] %nowhere is not defined
OpStore %out %z -> OpStore %out %y
    Store [dominance] %y isn't defined on every path to here
Sqrt %a -> Sqrt %x
    ExtInst [dominance] %x belongs to another function
Sqrt %a -> Sqrt %b
    ExtInst [ids] %b is used before it is defined
%less = -> %x = OpLoad %float %in %less =
    Load [ids] %x is already defined
%x = OpLoad %float -> %w = OpLoad %half %in %x = OpLoad %float
    Load [types] its result type %half isn't a type
OpReturn OpFunctionEnd -> OpUnknown(253, 2) 7 OpFunctionEnd
    Return [operands] it has too many operands
OpStore %out %z -> OpUnknown(62, 2) %out
    Store [operands] the operand 'Object' is missing: the instruction ends after 2 words
OpBranch %merge -> OpUnknown(249, 1)
    Branch [operands] the operand 'Target Label' is missing: the instruction ends after 1 word
OpReturnValue %b -> OpBranch %body
    Branch [branches] nothing may branch to a function's first block
%glsl Sqrt %a -> %half !31 %a
    ExtInst [ids] %half isn't an imported set
%glsl = -> %notes = OpExtInstImport "NonSemantic.A" %glsl = ; %b = -> %note = OpExtInst %float %notes 1 %b = ; Value %b -> Value %note
    ReturnValue [ids] %note is non-semantic, so nothing may compute with it
OpReturnValue -> OpLine %half 1 1 OpReturnValue
    Line [debug data] %half isn't an OpString
OpSelectionMerge %merge None ->
    BranchConditional [structure] it needs an OpSelectionMerge before it
OpSelectionMerge %merge None -> OpSelectionMerge %x None
    SelectionMerge [branches] %x isn't a block
    BranchConditional [structure] it needs an OpSelectionMerge before it
%less %then -> %x %then
    BranchConditional [types] its condition must be a bool
%x %entry %called %then -> %x %entry
    Phi [phis] it has 1 values, but its block has 2 predecessors
%x %entry %called %then -> %x %entry %x %entry
    Phi [phis] it names the block %entry twice
%x %entry %called %then -> %x %merge %called %then
    Phi [phis] the block %merge doesn't branch to here
%x %entry %called %then -> %called %entry %x %then
    Phi [dominance] %called isn't defined on every path to here
%x %entry %called %then -> %one %entry %x %half
    Phi [types] %one has the type %int, but needs %float
    Phi [branches] %half isn't a block
%x %entry %called %then -> %x %entry %called %then %x
    Phi [phis] its last value has no block
%root %y -> %root %pair
    FunctionCall [types] %pair has the type %vec2, but needs %float
%root %y -> %root %y %y
    FunctionCall [calls] it has 2 arguments, but %root takes 1
%root %y -> %half %y
    FunctionCall [calls] %half isn't a function
%b = -> %c = OpFunctionCall %void %main %b =
    FunctionCall [calls] an entry point's function can't be called
None %unary -> None %float
    FunctionCall [calls] %root isn't a function
    Function [functions] %float isn't a function's type
Parameter %float -> Parameter %int ; Sqrt %a -> Sqrt %half
    Function [functions] its parameter %a must have the type %float
OpReturnValue %b -> OpReturn
    Return [functions] the function must return a value
OpReturn OpFunctionEnd -> OpReturnValue %z OpFunctionEnd
    ReturnValue [functions] a void function returns no value
%push %in %out -> %push
    EntryPoint [interfaces] it uses the variable %in, but doesn't list it
    EntryPoint [interfaces] it uses the variable %out, but doesn't list it
%push %in %out -> %push %in %in
    EntryPoint [interfaces] it lists %in twice
    EntryPoint [interfaces] it uses the variable %out, but doesn't list it
%push %in %out -> %push %in %half %out %in
    EntryPoint [interfaces] %half isn't a global variable
    EntryPoint [interfaces] it lists %in twice
OpExecutionMode %main -> OpExecutionMode %root
    EntryPoint [entry points] a fragment shader needs the mode OriginUpperLeft or OriginLowerLeft
    ExecutionMode [entry points] %root is no entry point's function
OpExecutionMode -> OpEntryPoint Fragment %main "main" %push %in %out OpExecutionMode
    EntryPoint [entry points] another entry point has this stage and name
OpExecutionMode -> OpEntryPoint Vertex %half "v" OpExecutionMode
    EntryPoint [entry points] %half isn't a function
OpEntryPoint Fragment %main "main" %push %in %out OpExecutionMode %main OriginUpperLeft ->
    module [entry points] the module needs an entry point, or the capability Linkage
OpDecorate %in -> OpDecorate %float
    Decorate [decorations] %float can't have this decoration, which is for a variable
%Block 1 Offset 8 -> %Block 1 Offset 8 OpMemberDecorate %Block 1 Offset 8
    MemberDecorate [decorations] its target has that decoration already
%Block 1 Offset 8 -> %Block 1 Offset 8 OpMemberDecorate %Block 2 Binding 1
    MemberDecorate [decorations] a member can't have this decoration
    MemberDecorate [decorations] %Block isn't a struct that has a member 2
%Block 1 Offset 8 -> %Block 1 Offset 8 OpMemberDecorate %Block 1 BuiltIn FragCoord
    TypeStruct [decorations] if one member is a built-in, all must be
%void = -> %group = OpDecorationGroup OpGroupDecorate %in %out %void =
    GroupDecorate [decorations] %in isn't a decoration group
%bool = -> %again = OpTypeVoid %bool =
    TypeVoid [types] %void is already this type
%Block = -> %again = OpTypeVector %float 2 %other = OpTypeVector %float 3 %Block =
    TypeVector [types] %vec2 is already this type
%one = -> %what = OpUndef %float %some = OpConstantComposite %vec2 %what %what %one =
%bool = -> OpTypeForwardPointer %In Output %bool =
    TypeForwardPointer [capabilities] OpTypeForwardPointer needs the capability of one of: Addresses PhysicalStorageBufferAddresses
    TypeForwardPointer [types] %In isn't a pointer of that storage class
"""
# Each of these is the one instruction of interest in its module.
INSTRUCTIONS = """
= OpFAdd %I %i %i
    FAdd [types] its result has the wrong type; it needs: float
= OpFAdd %F %i %F
    FAdd [types] %i has the type %I, but needs %F
    FAdd [types] %F isn't a value
= OpIAdd %I %l %f
    IAdd [types] %l has the wrong type; it needs: integer, as many components as the result, as wide as the result
= OpUDiv %I %i %i
    UDiv [types] its result has the wrong type; it needs: unsigned, integer
= OpIEqual %B %i %l
    IEqual [types] %l has the wrong type; it needs: integer, as many components as the result, as wide as the first operand
= OpAny %I %b2
    Any [types] its result has the wrong type; it needs: bool, scalar
= OpConvertPtrToU %L %l
    ConvertPtrToU [types] %l has the wrong type; it needs: pointer
= OpExtInst %F %glsl Determinant %m23
    ExtInst [types] %m23 has the wrong type; it needs: square, matrix, components of the result's type
= OpExtInst %U %glsl PackHalf2x16 %f3
    ExtInst [types] %f3 has the wrong type; it needs: 32-bit, float, 2 components
= OpExtInst %F2 %glsl Cross %f2 %f2
    ExtInst [types] its result has the wrong type; it needs: float, 3 components
= OpGroupNonUniformBallot %U %three %b
    GroupNonUniformBallot [types] its result has the wrong type; it needs: 32-bit, integer, vector, 4 components
= OpCompositeConstruct %F %f
    CompositeConstruct [composites] its result type isn't a composite
= OpCompositeConstruct %F4 %f2 %f
    CompositeConstruct [composites] it has 3 parts, but its type has 4
= OpCompositeExtract %F %f
    CompositeExtract [composites] it has no index
= OpCompositeExtract %F %f2 0 0
    CompositeExtract [composites] it indexes what is no composite
= OpCompositeExtract %F %f2 2
    CompositeExtract [composites] the index 2 is past the end of %F2
= OpCompositeExtract %I %f2 1
    CompositeExtract [types] its result type must be %F, not %I
= OpVectorShuffle %F2 %f2 %i2 0
    VectorShuffle [composites] its operands and result must be vectors of one component type
= OpVectorShuffle %F3 %f2 %f2 4 5
    VectorShuffle [composites] it needs an index for each of its 3 components
    VectorShuffle [composites] the index 4 is past both vectors
    VectorShuffle [composites] the index 5 is past both vectors
= OpTranspose %M23 %m23
    Transpose [types] its operands and its result don't have matching rows, columns and components
= OpSelect %F2 %b3 %f2 %f2
    Select [types] its condition must be a bool for each component
= OpBitcast %L %f
    Bitcast [types] its operand and its result must be numbers or pointers of one size
= OpIAddCarry %UI %u %u
    IAddCarry [types] its result must be a struct of two like integers
= OpCopyLogical %A %a
    CopyLogical [types] its operand and its result must be different types of one structure
= OpCopyLogical %F %d
    CopyLogical [types] its operand and its result must be different types of one structure
= OpCopyLogical %F2 %i2
    CopyLogical [types] its operand and its result must be different types of one structure
OpStore %out %f
OpStore %in %f
    Store [memory] %in points to memory that is read-only
OpStore %push %f
    Store [memory] %push points to memory that is read-only
OpStore %fixed %f
    Store [memory] %fixed points to memory that is read-only
= OpLoad %F %f
    Load [memory] %f isn't a pointer
OpCopyMemory %p_f %p_i
    CopyMemory [memory] its two pointers must point to one type
= OpVariable %P_F Workgroup %i
    Variable [variables] its type must be a pointer of its storage class
= OpAccessChain %P_F %p_f2 %f
    AccessChain [access chains] the index %f isn't an integer
= OpAccessChain %P_F %p_s %open
    AccessChain [access chains] the index %open of a member isn't a constant
= OpAccessChain %P_F %p_s %two
    AccessChain [access chains] the index %two leads to no part of %S
= OpAccessChain %W_I %p_s %zero
    AccessChain [access chains] its result must be a pointer of its base's storage class
= OpAccessChain %P_I %p_s %zero
    AccessChain [access chains] it leads to %F, so its result must point to that
= OpPtrAccessChain %W_F %w_f %f
    PtrAccessChain [access chains] its element must be an integer
= OpArrayLength %F %buffer 0
    ArrayLength [types] its result must be an integer
    ArrayLength [memory] it needs a pointer to a struct whose member 0 is a runtime array
= OpAtomicLoad %B %w_b %l %f
    AtomicLoad [types] a scope and its semantics must be 32-bit integers
    AtomicLoad [types] a scope and its semantics must be 32-bit integers
    AtomicLoad [memory] an atomic works on a number
= OpImageFetch %F4 %t_flat %i2
    ImageFetch [images] %t_flat isn't an image
= OpImageSampleImplicitLod %F4 %flat %f2
    ImageSampleImplicitLod [images] %flat isn't a sampled image
= OpImageSampleImplicitLod %F3 %t_flat %f Lod %i
    ImageSampleImplicitLod [images] its texel must have 4 components of the image's sampled type
    ImageSampleImplicitLod [images] %f must have at least 2 floats
    ImageSampleImplicitLod [images] %i must have 1 floats
    ImageSampleImplicitLod [images] a Lod or a Grad goes with an explicit level, and only with that
= OpImageFetch %F4 %multi %i2 ConstOffset %i
    ImageFetch [images] %i must have 2 integers
    ImageFetch [images] a Sample goes with a multisampled image, and only with that
= OpSampledImage %T_CUBE %flat %f
    SampledImage [images] %f isn't a sampler
    SampledImage [images] its result must be a sampled image of its image's type
= OpImageQuerySizeLod %I3 %cube %i
    ImageQuerySizeLod [images] its result must have 2 integers
= OpImageQueryLod %F %t_flat %b2
    ImageQueryLod [images] %b2 must have at least 2 numbers
    ImageQueryLod [images] its result must have 2 floats
= OpImageTexelPointer %W_U %p_counts %i2 %zero
    ImageTexelPointer [images] it leads from a pointer to an image to a pointer of the storage class Image
= OpTypeFloat 24
    TypeFloat [types] no float has 24 bits
= OpTypeInt 32 2
    TypeInt [types] its signedness must be 0 or 1
= OpTypeInt 16 0
    TypeInt [capabilities] a number of 16 bits needs the capability Int16
= OpTypeVector %F2 5
    TypeVector [types] a vector's components must be scalars
    TypeVector [types] a vector can't have 5 components
= OpTypeMatrix %I2 2
    TypeMatrix [types] a matrix has two to four columns, which are vectors of floats
= OpTypeArray %VOID %f
    TypeArray [types] %VOID isn't a type that has values
    TypeArray [types] its length %f isn't an integer constant
= OpTypeArray %F %minus
    TypeArray [types] its length must be at least 1
= OpTypePointer Private %f
    TypePointer [types] %f isn't a type
= OpTypeFunction %f
    TypeFunction [types] %f isn't a type
= OpTypeImage %B 2D 0 0 0 1 Unknown
    TypeImage [types] an image's sampled type must be a number or void
= OpTypeSampledImage %F
    TypeSampledImage [types] %F isn't an image type
= OpConstantTrue %F
    ConstantTrue [constants] its type must be bool
= OpConstantComposite %F2 %F %I
    ConstantComposite [constants] %F isn't a constant
OpBranch %start %end = OpLabel
    Branch [branches] nothing may branch to a function's first block
    Branch [structure] it branches back to %start, which is no loop's header
OpBranch %y %x = OpLabel OpReturn %y = OpLabel OpBranch %x %end = OpLabel
    Label [dominance] the block comes before the block that dominates it
OpSelectionMerge %x None OpBranchConditional %b %x %x %x = OpLabel
    BranchConditional [branches] from SPIR-V 1.6 on, its two targets must differ
OpSelectionMerge %x None OpBranch %x %x = OpLabel
    SelectionMerge [merges] an OpBranch can't follow it
OpSelectionMerge %x None OpSwitch %f %x %x = OpLabel
    Switch [types] its selector must be an integer
OpBranch %x %x = OpLabel %r = OpPhi %VOID %f %start
    Phi [phis] a phi can't be void
    Phi [types] %f has the type %F, but needs %VOID
OpBranch %x %x = OpLabel OpSelectionMerge %x None OpSwitch %i %y %y = OpLabel
    SelectionMerge [merges] a block can't be its own merge block
OpBranch %x %x = OpLabel OpLoopMerge %z %y None OpBranch %y %y = OpLabel OpBranch %x %z = OpLabel
OpBranch %x %x = OpLabel OpLoopMerge %y %y None OpBranch %y %y = OpLabel OpBranch %x %z = OpLabel
    LoopMerge [merges] a loop's merge block and continue target must differ
OpBranch %x %x = OpLabel OpLoopMerge %z %y None OpSwitch %i %y %y = OpLabel OpBranch %x %z = OpLabel
    LoopMerge [merges] an OpSwitch can't follow it
OpBranch %x %x = OpLabel OpLoopMerge %z %y None OpBranch %y %y = OpLabel OpBranch %z %z = OpLabel
    Branch [structure] exactly one block must branch back to the loop's header %x
OpBranch %x %x = OpLabel OpLoopMerge %z %y None OpBranch %w %w = OpLabel OpBranch %x %y = OpLabel OpReturn %z = OpLabel
    Branch [structure] only the continue construct may branch back to %x
OpBranch %x %x = OpLabel OpLoopMerge %z %y None OpBranchConditional %b %w %y %w = OpLabel OpReturn %y = OpLabel OpBranchConditional %b %x %w %z = OpLabel
    BranchConditional [structure] the branch to %w enters or leaves a construct in a way that isn't allowed
OpSelectionMerge %z None OpSwitch %i %x %x = OpLabel OpSelectionMerge %z None OpSwitch %i %z %z = OpLabel
    Switch [structure] %z is already another construct's merge block
    Switch [structure] its merge block %z can be reached without it
OpSelectionMerge %z None OpBranchConditional %b %x %y %x = OpLabel OpLoopMerge %w %y None OpBranch %w %w = OpLabel OpBranch %z %y = OpLabel OpBranch %z %z = OpLabel
    Branch [structure] its continue target %y can be reached without it
    Branch [structure] exactly one block must branch back to the loop's header %x
OpSelectionMerge %z None OpBranchConditional %b %x %z %x = OpLabel OpSelectionMerge %y None OpBranchConditional %b %y %z %y = OpLabel OpBranch %z %z = OpLabel
    BranchConditional [structure] the branch to %z enters or leaves a construct in a way that isn't allowed
"""


def cases_in(table):
    cases = re.findall(r"(?m)^(\S.*)\n((?: .*\n)*)", table)
    return [
        pytest.param(case, [line.strip() for line in problems.splitlines()], id=case[:60])
        for case, problems in cases
    ]


def problems_of(text):
    """With the text's names for ids, which the assembler numbers by first mention."""
    names = ["", *dict.fromkeys(re.findall(r"%\w+", text))]
    return [
        f"{problem.instruction.opname[2:] if problem.instruction else 'module'} [{problem.rule}] "
        + re.sub(r"%(\d+)", lambda id: names[int(id[1])], problem.message)
        for problem in spirv.verify(spirv.assemble(text))
    ]


def edited(text, edits):
    text = " ".join(text.split())
    for old, new in (map(str.strip, edit.split("->")) for edit in edits.split(";")):
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


@pytest.fixture(scope="module")
def is_refused():
    texts = [edited(SOUND, case.values[0]) for case in cases_in(EDITS)]
    texts += [text_around(case.values[0]) for case in cases_in(INSTRUCTIONS)]
    complaints = spirv_tools.complaints(map(spirv.assemble, texts))
    return dict(zip(texts, map(bool, complaints), strict=True))


@pytest.mark.parametrize(("edits", "problems"), cases_in(EDITS))
def test_an_edit_of_a_sound_module(edits, problems, is_refused):
    text = edited(SOUND, edits)
    assert problems_of(text) == problems
    assert is_refused[text] == bool(problems)


@pytest.mark.parametrize(("line", "problems"), cases_in(INSTRUCTIONS))
def test_one_instruction(line, problems, is_refused):
    text = text_around(line)
    assert problems_of(text) == problems
    assert is_refused[text] == bool(problems)


BLOCK = """OpCapability Shader OpCapability Float64 OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %v OpExecutionMode %main LocalSize 1 1 1
OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0 OpDecorate %Block Block
OpDecorate %Array ArrayStride 16 OpMemberDecorate %Inner 0 Offset 0
OpMemberDecorate %Block 0 Offset 0 OpMemberDecorate %Block 1 Offset 12
OpMemberDecorate %Block 2 Offset 16 OpMemberDecorate %Block 2 MatrixStride 16
OpMemberDecorate %Block 2 ColMajor OpMemberDecorate %Block 3 Offset 64
OpMemberDecorate %Block 4 Offset 96 OpMemberDecorate %Block 5 Offset 104
%void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 0 %two = OpConstant %int 2
%float = OpTypeFloat 32 %double = OpTypeFloat 64 %vec3 = OpTypeVector %float 3
%mat3 = OpTypeMatrix %vec3 3 %Inner = OpTypeStruct %float %Array = OpTypeArray %Inner %two
%Block = OpTypeStruct %vec3 %float %mat3 %Array %double %float %Blocks = OpTypeArray %Block %two
%Pointer = OpTypePointer Uniform %Blocks %v = OpVariable %Pointer Uniform
%main = OpFunction %void None %action %start = OpLabel OpReturn OpFunctionEnd"""
UNPLACED = "OpMemberDecorate %Inner 0 Offset 0 ->"
LAYOUTS = f"""
ColMajor -> RowMajor
1 Offset 12 -> 1 Offset 108
1 Offset 12 -> 1 Offset 8
    TypeStruct [layout] its member 1 overlaps the one before
1 Offset 12 -> 1 Offset 0
    TypeStruct [layout] its member 1 overlaps the one before
Offset 104 -> Offset 100
    TypeStruct [layout] its member 5 overlaps the one before
Offset 96 -> Offset 116
    TypeStruct [layout] its member 4 isn't aligned to 8 bytes
OpMemberDecorate %Block 1 Offset 12 -> ; OpMemberDecorate %Block 5 Offset 104 ->
    TypeStruct [layout] its member 1 needs an Offset
    TypeStruct [layout] its member 5 needs an Offset
OpMemberDecorate %Block 2 MatrixStride 16 ->
    TypeStruct [layout] its member 2 needs a MatrixStride
OpMemberDecorate %Block 2 ColMajor ->
    TypeStruct [layout] its member 2 needs RowMajor or ColMajor
OpDecorate %Array ArrayStride 16 -> ; {UNPLACED}
    TypeStruct [layout] its member 0 needs an Offset
    TypeArray [layout] an array in a buffer needs an ArrayStride
{UNPLACED} ; Uniform %Blocks -> StorageBuffer %Blocks ; %Pointer Uniform -> %Pointer StorageBuffer
    TypeStruct [layout] its member 0 needs an Offset
{UNPLACED} ; Uniform %Blocks -> PushConstant %Block ; %Pointer Uniform -> %Pointer PushConstant
    TypeStruct [layout] its member 0 needs an Offset
OpMemberDecorate %Block 1 Offset 12 -> OpDecorate %g Offset 12 %g = OpDecorationGroup OpGroupMemberDecorate %g %Block 1
"""


@pytest.mark.parametrize(("edits", "problems"), cases_in(LAYOUTS))
def test_a_faulty_layout_is_a_warning_since_only_vulkan_refuses_it(edits, problems):
    module = spirv.assemble(text := edited(BLOCK, edits))
    assert problems_of(text) == problems
    assert {problem.severity for problem in spirv.verify(module)} <= {"warning"}
    assert reference.is_valid(module, "--target-env", "vulkan1.3") == (not problems)
