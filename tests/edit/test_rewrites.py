"""The smaller passes, each on modules that show the result that it must give."""

from contextlib import nullcontext

import pytest
from marked import check, id_of, texts_of

import spirv

STRIPS = {
    "names, sources and lines": """notes: [- %file = OpString "a" OpSource GLSL 450 %file
        OpSourceExtension "b" OpName %out "out" OpModuleProcessed "c" -] OpDecorate %out Location 0
        main: [- OpLine %file 1 1 -] OpNop [- OpNoLine -]""",
    "a non-semantic set, and what describes its results": """head:
        [- OpExtension "SPV_KHR_non_semantic_info" -] OpExtension "SPV_KHR_multiview"
        [- %set = OpExtInstImport "NonSemantic.A" -] %glsl = OpExtInstImport "GLSL.std.450"
        notes: OpDecorate %root RelaxedPrecision [- OpDecorate %note RelaxedPrecision -]
        main: [- %note = OpExtInst %void %set 1 -] %root = OpExtInst %float %glsl Sqrt %half""",
    "a string that an unknown instruction may use": """main: OpUnknown(60000, 2) 3
        notes: %third = OpString "a" [- %fourth = OpString "b" -]""",
}


@pytest.mark.parametrize("name", STRIPS)
def test_strip_debug(name):
    is_known = "OpUnknown" not in STRIPS[name]
    check(STRIPS[name], spirv.Editor.strip_debug, is_valid=is_known)


HLSL = 'OpExtension "SPV_GOOGLE_hlsl_functionality1" OpExtension "SPV_GOOGLE_user_type"'
STRINGS = 'OpExtension "SPV_GOOGLE_decorate_string"'
SEMANTICS = """OpDecorateString %out UserSemantic "A" OpMemberDecorateString %S 0 UserSemantic "B"
    OpDecorateString %out UserTypeGOOGLE "c" OpDecorateId %b CounterBuffer %a"""


@pytest.mark.parametrize(
    "other",
    ["", 'OpDecorateString %a MemoryINTEL "m"', 'OpMemberDecorateString %S 0 MemoryINTEL "m"'],
)
def test_strip_reflection_keeps_the_extension_that_other_strings_need(other):
    case = f"""head: OpCapability FPGAMemoryAttributesINTEL [- {HLSL} -]
        {STRINGS if other else f"[- {STRINGS} -]"} OpExtension "SPV_INTEL_fpga_memory_attributes"
        notes: OpName %out "out" [- {SEMANTICS} -] OpDecorate %out Location 0 {other}
        OpMemberDecorate %S 0 Offset 0 OpDecorate %S Block
        globals: %S = OpTypeStruct %float %P = OpTypePointer StorageBuffer %S
        %a = OpVariable %P StorageBuffer %b = OpVariable %P StorageBuffer"""
    check(case, spirv.Editor.strip_reflection)


INTS = """head: OpCapability Int16 OpCapability Int64 globals: %bool = OpTypeBool
    %int = OpTypeInt 32 1 %short = OpTypeInt 16 1 %ushort = OpTypeInt 16 0 %long = OpTypeInt 64 1
    %int2 = OpTypeVector %int 2 %a = [- OpSpecConstant -] [+ OpConstant +] %int -3"""
PAIR = "%pair = [- OpSpecConstantComposite -] [+ OpConstantComposite +] %int2 %a %a"


def folded(type, expression, opcode, operands="", name="r"):
    return f"%{name} = [- OpSpecConstantOp {type} {expression} -] [+ {opcode} {type} {operands} +]"


FOLDS = {
    "a sum of a sum": folded("%int", "IAdd %a %a", "OpConstant", -6)
    + folded("%int", "IMul %r %a", "OpConstant", 18, "s"),
    "a narrow signed number": folded("%short", "SConvert %a", "OpConstant", -3),
    "a narrow unsigned number": folded("%ushort", "UConvert %a", "OpConstant", 65533),
    "a wide number": folded("%long", "SConvert %a", "OpConstant", -3),
    "truth": folded("%bool", "IEqual %a %a", "OpConstantTrue")
    + folded("%bool", "LogicalNot %r", "OpConstantFalse", name="s"),
    "plain bools": """%yes = [- OpSpecConstantTrue -] [+ OpConstantTrue +] %bool
        %no = [- OpSpecConstantFalse -] [+ OpConstantFalse +] %bool""",
    "a vector gets constants for its parts": f"""%b = OpConstant %int 5
        %pair = [- OpSpecConstantComposite -] [+ OpConstantComposite +] %int2 %a %b
        [+ %y = OpConstant %int -5 %x = OpConstant %int 3 +]
        {folded("%int2", "SNegate %pair", "OpConstantComposite", "%x %y")}""",
    "a part that repeats is declared once": f"""{PAIR} [+ %x = OpConstant %int -3 +]
        {folded("%int2", "VectorShuffle %pair %pair 0 0", "OpConstantComposite", "%x %x")}""",
    "what only a driver can compute stays open, with all that it feeds": """
        %P = OpTypePointer Private %int %v = OpVariable %P Private
        %r = OpSpecConstantOp %int ConvertPtrToU %v %pair = OpSpecConstantComposite %int2 %a %r""",
}


@pytest.mark.parametrize("name", FOLDS)
def test_freeze(name):
    """Only a kernel may convert a pointer, and these modules are shaders."""
    notes = "notes: [- OpDecorate %a SpecId 1 -] OpDecorate %a RelaxedPrecision"
    check(f"{notes} {INTS} {FOLDS[name]}", spirv.Editor.freeze, is_valid="Ptr" not in FOLDS[name])


def test_freezing_one_constant_leaves_what_another_feeds():
    case = f"""notes: [- OpDecorate %a SpecId 1 -] OpDecorate %b SpecId 2 {INTS} {PAIR}
        %b = OpSpecConstant %int 4 {folded("%int", "SNegate %a", "OpConstant", 3)}
        %s = OpSpecConstantOp %int IAdd %r %b %t = OpSpecConstantOp %int SNegate %s
        %mixed = OpSpecConstantComposite %int2 %b %a"""
    check(case, lambda editor: editor.specialize({1: -3}, freeze=True))


def test_freezing_a_replicated_constant():
    head = 'OpCapability ReplicatedCompositesEXT OpExtension "SPV_EXT_replicated_composites"'
    case = f"""head: {head} globals: %pair = OpTypeVector %float 2 %a =
        [- OpSpecConstantCompositeReplicateEXT -] [+ OpConstantCompositeReplicateEXT +]
        %pair %half"""
    check(case, spirv.Editor.freeze)


def test_a_constant_with_a_part_that_cant_be_written_is_refused():
    text, _ = texts_of(
        """globals: %huge = OpTypeInt 128 0 %n = OpConstant %huge !1 !2 !3 !4
        %S = OpTypeStruct %float %huge %s = OpConstantComposite %S %half %n
        %r = OpSpecConstantOp %S CompositeInsert %half %s 0"""
    )
    with pytest.raises(spirv.Error, match="can't be written out"):
        spirv.Editor(text).freeze()


def remove_output(editor):
    assert editor.remove_output(1)


PLACED = "notes: OpDecorate %out Location 0 [- OpDecorate %extra Location 1 -]"
VECTOR = """%int = OpTypeInt 32 0 %one = OpConstant %int 1 %vec2 = OpTypeVector %float 2
    %Pair = OpTypePointer Output %vec2"""


def test_an_output_goes_with_its_stores_and_chains():
    case = f"""listed: [- %extra -] {PLACED} [- OpDecorate %part RelaxedPrecision -]
        globals: {VECTOR} [- %extra = OpVariable %Pair Output -]
        main: [- %part = OpAccessChain %Out %extra %one %same = OpCopyObject %Out %part
        OpStore %same %half -] OpNop [- OpCopyMemory %part %out -]"""
    check(case, remove_output)


@pytest.mark.parametrize("version", [(1, 3), (1, 4)])
@pytest.mark.parametrize("read", ["%x = OpLoad %float %part", "OpCopyMemory %out %part"])
def test_an_output_that_is_read_becomes_private(read, version):
    case = f"""listed: {"%extra" if version >= (1, 4) else "[- %extra -]"} {PLACED}
        OpDecorate %g Invariant %g = OpDecorationGroup OpGroupDecorate %g [- %extra -] %out
        globals: {VECTOR} [+ %Whole = OpTypePointer Private %vec2 +]
        %extra = OpVariable [- %Pair Output -] [+ %Whole Private
        %Part = OpTypePointer Private %float +]
        main: %part = OpAccessChain [- %Out -] [+ %Part +] %extra %one OpStore %part %half
        %again = OpAccessChain [- %Out -] [+ %Part +] %extra %one {read}"""
    check(case, remove_output, version)


@pytest.mark.parametrize(
    ("stage", "use", "refusal"),
    [
        ("Fragment", "%r = OpFunctionCall %void %main %out", "only an output allows"),
        ("Fragment", "OpStore %nowhere %out", "only an output allows"),
        ("TessellationControl", "%r = OpLoad %float %out", "read back"),
        ("TessellationControl", "OpCopyMemory %nowhere %out", "read back"),
        ("MeshNV", "%r = OpLoad %float %out", "read back"),
        ("TessellationControl", "OpCopyMemory %out %nowhere", None),
        ("TessellationControl", "%r = OpExtInst %void %set 1 %out", None),
        ("Vertex", "%r = OpLoad %float %out", None),
    ],
)
def test_an_output_that_the_stage_needs_stays(stage, use, refusal):
    text, _ = texts_of(f'head: %set = OpExtInstImport "NonSemantic.A" main: {use}')
    module = spirv.assemble(text.replace("Fragment", stage))
    draft = spirv._spirv.Draft(module)
    if refusal:
        with pytest.raises(spirv.Error, match=refusal):
            draft.remove_output(id_of("%out", text))
    else:
        draft.remove_output(id_of("%out", text))
    assert (draft.build() == bytes(module)) == bool(refusal)
    with pytest.raises(spirv.Error, match="isn't a variable"):
        draft.remove_output(id_of("%half", text))


INTERFACES = """listed: %in {} OpEntryPoint Vertex %other "other" {}
    globals: %In = OpTypePointer Input %float %in = OpVariable %In Input
    %Private = OpTypePointer Private %float %a = OpVariable %Private Private
    %b = OpVariable %Private Private %idle = OpVariable %Private Private
    main: OpStore %a %half %call = OpFunctionCall %void %shared
    functions: %other = OpFunction %void None %action %one = OpLabel
    %again = OpFunctionCall %void %shared OpReturn OpFunctionEnd
    %shared = OpFunction %void None %action %two = OpLabel OpStore %b %half OpReturn
    OpFunctionEnd"""


@pytest.mark.parametrize(
    ("old", "new", "lists"),
    [
        ((1, 3), (1, 4), ("[- %in -] [+ %a %b +]", "[+ %b +]")),
        ((1, 4), (1, 3), ("[- %a %b %idle -]", "[- %b -]")),
        ((1, 4), (1, 5), ("%b %a %idle", "%b")),
        ((1, 0), (1, 3), ("%in", "")),
    ],
)
def test_entry_points_list_what_their_version_asks_for(old, new, lists):
    check(INTERFACES.format(*lists), None, old, converted_to=new)


@pytest.mark.parametrize(
    ("case", "refusal"),
    [
        (
            """notes: OpDecorate %T Block globals: %T = OpTypeStruct %float
            %In = OpTypePointer Input %T %in = OpVariable %In Input""",
            "shares its block",
        ),
        ("head: OpCapability StorageInputOutput16 globals: %T = OpTypeFloat 16", "narrow numbers"),
        ("head: OpCapability Float16 globals: %T = OpTypeFloat 16", None),
    ],
)
def test_an_output_whose_type_cant_be_private_stays(case, refusal):
    variable = "%P = OpTypePointer Output %T %v = OpVariable %P Output main: %r = OpLoad %T %v"
    text, _ = texts_of(f"{case} {variable}")
    module = spirv.assemble(text)
    draft = spirv._spirv.Draft(module)
    with pytest.raises(spirv.Error, match=refusal) if refusal else nullcontext():
        draft.remove_output(id_of("%v", text))
    assert (draft.build() == bytes(module)) == bool(refusal)
