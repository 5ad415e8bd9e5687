"""The canonical order depends only on what a module says, and never changes."""
# ruff: noqa: E501

import hashlib
import random
import re

import pytest
import reference
import spirv_tools
from marked import lines_of

import spirv

# A module with all that the order has a rule for. Within a paragraph, any order that defines ids
# before their uses is valid; a paragraph that starts with `=` keeps its order.
AWKWARD = """OpCapability Shader
OpCapability Linkage
OpCapability Int64
OpCapability PhysicalStorageBufferAddresses
OpCapability Shader

OpExtension "SPV_KHR_multiview"
OpExtension "SPV_GOOGLE_hlsl_functionality1"

%glsl = OpExtInstImport "GLSL.std.450"
%notes = OpExtInstImport "NonSemantic.Notes"

OpMemoryModel PhysicalStorageBuffer64 GLSL450

OpEntryPoint GLCompute %main "b" %buffer %counter %kept
OpEntryPoint GLCompute %other "a" %kept
OpEntryPoint Vertex %vertex "b"

OpExecutionMode %main LocalSize 2 1 1
OpExecutionModeId %other LocalSizeId %one %two %one

%file = OpString "file"

OpName %main "main"
OpName %First "first"
OpName %spare "spare"
OpName %note "note"
OpName %remark "remark"
OpName %file "file"
OpName %glsl "glsl"
OpName %notes "notes"
OpName %sum "sum"
OpMemberName %Node 1 "next"
OpMemberName %Node 0 "value"

OpDecorate %import LinkageAttributes "import" Import
OpDecorate %takes LinkageAttributes "takes" Import
OpDecorate %buffer Binding 0
OpDecorate %counter Binding 1
OpDecorate %buffer DescriptorSet 0
OpDecorate %counter DescriptorSet 0
OpDecorate %First Block
OpDecorate %open SpecId 1
OpDecorate %closed SpecId 2
OpDecorateId %buffer CounterBuffer %counter
OpDecorateId %sum UniformId %two
OpMemberDecorate %First 0 Offset 0
OpMemberDecorate %Node 0 Offset 0
OpMemberDecorate %Node 1 Offset 8
OpMemberDecorate %Ring 0 Offset 0
OpMemberDecorate %Ring 1 Offset 8

=OpDecorate %group RelaxedPrecision
%group = OpDecorationGroup
OpGroupDecorate %group %kept %spare
OpGroupMemberDecorate %group %Node 0 %Second 0

OpTypeForwardPointer %Link PhysicalStorageBuffer
OpTypeForwardPointer %Back PhysicalStorageBuffer

%void = OpTypeVoid
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%action = OpTypeFunction %void
%sink = OpTypeFunction %void %int
%one = OpConstant %int 1
%two = OpConstant %int 2
%big = OpConstant %long 2
%half = OpConstant %float 0.5
%open = OpSpecConstant %int 1
%closed = OpSpecConstant %int 1
%Node = OpTypeStruct %int %Link
%Ring = OpTypeStruct %Back %Link
%Link = OpTypePointer PhysicalStorageBuffer %Node
%Back = OpTypePointer PhysicalStorageBuffer %Ring
%First = OpTypeStruct %Back
%Second = OpTypeStruct %float
%Array = OpTypeArray %Second %open
%Buffer = OpTypePointer StorageBuffer %First
%Private = OpTypePointer Private %int
%counter = OpVariable %Buffer StorageBuffer
%buffer = OpVariable %Buffer StorageBuffer %after_counter
%kept = OpVariable %Private Private
OpLine %file 1 1 %spare = OpVariable %Private Private %two

=%note = OpExtInst %void %notes 1 %big
%remark = OpExtInst %void %notes 2 %note

%import = OpFunction %void None %action OpFunctionEnd
%takes = OpFunction %void None %sink %x = OpFunctionParameter %int OpFunctionEnd

%main = OpFunction %void None %action %m = OpLabel %a = OpLoad %First %buffer %b = OpFunctionCall %void %helper OpReturn OpFunctionEnd
%other = OpFunction %void None %action %o = OpLabel %c = OpFunctionCall %void %helper %d = OpFunctionCall %void %import OpReturn OpFunctionEnd
%vertex = OpFunction %void None %action %v = OpLabel %e = OpExtInst %float %glsl Sqrt %half OpReturn OpFunctionEnd
OpLine %file 2 1 %helper = OpFunction %void None %action %h = OpLabel %sum = OpIAdd %int %one %closed OpStore %kept %sum OpReturn OpFunctionEnd
%dead = OpFunction %void None %action %d0 = OpLabel %f = OpFunctionCall %void %deader OpReturn OpFunctionEnd
%deader = OpFunction %void None %action %d1 = OpLabel %g = OpNot %int %one %i = OpNot %int %g OpReturn OpFunctionEnd
%idle = OpFunction %void None %action %d2 = OpLabel %j = OpNot %int %one %k = OpNot %int %one OpReturn OpFunctionEnd"""


def shuffled_lines(paragraph, chance):
    """Each still follows the definitions of the ids that it uses."""
    pending, done = paragraph.removeprefix("=").splitlines(), []
    while pending and not paragraph.startswith("="):
        undefined = {id for line in pending for id in re.findall(r"(%\w+) =", line)}
        ready = [line for line in pending if not undefined & needs_of(line)]
        done.append(pending.pop(pending.index(chance.choice(ready))))
    return done + pending


def needs_of(line):
    if "OpFunctionEnd" in line:
        return set()
    ids = set(re.findall(r"%\w+\b(?! =)", line.replace("%after_", "%")))
    return ids - {"%Link", "%Back"} if re.match("%(Node|Ring) ", line) else ids


def awkward(seed):
    chance = random.Random(seed)
    lines = [line for part in AWKWARD.split("\n\n") for line in shuffled_lines(part, chance)]
    listed = " ".join(chance.sample(["%buffer", "%counter", "%kept"], 3))
    text = "\n".join(lines).replace("%buffer %counter %kept", listed)
    return spirv.assemble(text.replace("%after_counter", ""))


def canonical(module):
    editor = spirv.Editor(module)
    editor.canonicalize()
    return editor.build()


def digest(modules):
    parts = (f"{module.fingerprint()} {lines_of(canonical(module))}" for module in modules)
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def test_every_order_has_one_canonical_form():
    modules = list(map(awkward, range(30)))
    forms = set(map(canonical, modules))
    assert len(set(modules)) == 30 and len(forms) == 1
    assert set(spirv_tools.complaints([*modules, *forms])) == {""}
    assert {module.fingerprint() for module in modules} == {modules[0].fingerprint()}
    assert canonical(form := forms.pop()) == form


def test_the_order_is_that_of_the_releases():
    """The digests in this file were made with the second release."""
    odd = [
        # Something between the functions keeps them in place, and a last line has no instruction.
        bytes(awkward(0)) + bytes(spirv.assemble("OpNop"))[20:],
        bytes(awkward(0))[:-4],  # the last function has no end
        spirv.assemble('%f = OpString "f" %b = OpTypeBool %v = OpTypeVoid OpLine %f 1 1'),
        spirv.assemble(
            """%i = OpTypeInt 32 0 %f = OpTypeFloat 32 %S = OpTypeStruct %i
            OpTypeStructContinuedINTEL %f OpTypeStructContinuedINTEL %i %b = OpTypeBool
            %P = OpTypePointer Private %S"""
        ),
        spirv.assemble(
            """OpMemberDecorateIdEXT %S 1 OffsetIdEXT %b OpMemberDecorateIdEXT %S 0 OffsetIdEXT %a
            OpDecorateId %S AlignmentId %c OpDecorateId %S UniformId %d %i = OpTypeInt 32 0
            %a = OpConstant %i 1 %b = OpConstant %i 2 %c = OpConstant %i 3 %d = OpConstant %i 4
            %S = OpTypeStruct %i %i %P = OpTypePointer Private %S %v = OpVariable %P Private"""
        ),
    ]
    assert digest(map(spirv.load, [awkward(0), *odd])) == "6b2a6c982f1b1ac3"


def test_the_order_of_the_corpus_is_that_of_the_releases():
    folders = (reference.data() / "corpus" / name for name in ("cross", "opencl", "reflect"))
    paths = sorted(path for folder in folders for path in folder.rglob("*.spv*"))
    modules = [spirv.load(path) for path in paths if path.suffix in (".spv", ".spvasm")]
    assert (len(modules), digest(modules)) == (653, "5ac0c0c3587d350f")


def test_an_unknown_instruction_is_neither_sorted_nor_renumbered():
    module = spirv.assemble("%b = OpTypeBool OpUnknown(60000, 2) 1")
    for change, verb in ((spirv.Editor.canonicalize, "sort"), (spirv.Editor.renumber, "renumber")):
        with pytest.raises(spirv.Error, match=f"can't {verb}, because the grammar doesn't say"):
            change(spirv.Editor(module))


def test_renumbering_goes_by_first_mention_and_leaves_no_gap():
    text = 'OpName %90 "a" %70 = OpTypeBool %90 = OpTypeVoid %5 = OpConstantTrue %70'
    editor = spirv.Editor(spirv.assemble(text, preserve_ids=True))
    assert editor.renumber() == {90: 1, 70: 2, 5: 3}
    assert editor.build() == spirv.assemble(text) and editor.new_id() == 4
