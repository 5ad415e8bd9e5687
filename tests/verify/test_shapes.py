"""Order, control flow, decorations and entry points, each varied in every small way."""

import itertools
import random
import re

import pytest
import spirv_tools
from slips import with_version
from variations import assembled, disagreements

import spirv

WHOLE = """OpCapability Shader
OpCapability Linkage
OpExtension "SPV_KHR_non_semantic_info"
%notes = OpExtInstImport "NonSemantic.Notes"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %global
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a"
OpSource GLSL 450 %file
OpName %x "x"
OpModuleProcessed "b"
OpDecorate %import LinkageAttributes "import" Import
%void = OpTypeVoid
%float = OpTypeFloat 32
%action = OpTypeFunction %void
%unary = OpTypeFunction %float %float
%Local = OpTypePointer Function %float
%Global = OpTypePointer Private %float
%half = OpConstant %float 0.5
%unknown = OpUndef %float
%note = OpExtInst %void %notes 1 %half
%global = OpVariable %Global Private
%import = OpFunction %void None %action
OpFunctionEnd
%main = OpFunction %void None %action
%start = OpLabel
%local = OpVariable %Local Function
OpLine %file 1 1
%x = OpFunctionCall %float %twice %half
%y = OpExtInst %float %glsl Sqrt %half
OpNop
OpBranch %next
%next = OpLabel
%z = OpPhi %float %x %start
OpNoLine
%remark = OpExtInst %void %notes 2 %half
OpStore %global %z
OpReturn
OpFunctionEnd
%twice = OpFunction %float None %unary
%a = OpFunctionParameter %float
%body = OpLabel
OpReturnValue %a
OpFunctionEnd""".splitlines()


def test_each_instruction_in_each_place():
    texts = {"as it is": "\n".join(WHOLE)}
    for at, line in enumerate(WHOLE):
        rest = WHOLE[:at] + WHOLE[at + 1 :]
        texts[f"{line} is dropped"] = "\n".join(rest)
        texts[f"{line} is doubled"] = "\n".join([*WHOLE[: at + 1], *WHOLE[at:]])
        for place in range(len(WHOLE)):
            case = f"{line} goes after {rest[place - 1] if place else 'nothing'} ({place})"
            texts[case] = "\n".join([*rest[:place], line, *rest[place:]])
    modules = assembled(texts)
    assert spirv.verify(modules["as it is"]) == [] and len(modules) > 1500
    known = [
        "multiple times",
        # Debug information may stand anywhere for us, as it does in what compilers write.
        "%notes .*(first instructions in|before all non-OpPhi)",
        "Op(No)?Line.* declarations must appear",
    ]
    assert disagreements(modules, known) == {}


def test_each_id_in_each_place():
    text = "\n".join(WHOLE)
    names = [*dict.fromkeys(re.findall(r"%\w+", text)), "%nothing"]
    texts = {
        f"{line}, with {name} for {old[0]}": text.replace(
            line + "\n", f"{line[: old.start()]}{name}{line[old.end() :]}\n"
        )
        for line in WHOLE
        for old in re.finditer(r"(?<= )%\w+", line)
        for name in names
    }
    known = [
        "Invalid use of function type",
        "undefined values with void type",
        # What a non-semantic instruction gives, and the functions that it names ahead.
        "%notes .*(logical pointer|with %(main|twice|import|start|next|body) )",
    ]
    assert disagreements(assembled(texts), known) == {}


FUNCTION = """OpCapability Shader OpCapability Linkage OpCapability Int64
OpMemoryModel Logical GLSL450 %void = OpTypeVoid %action = OpTypeFunction %void
%bool = OpTypeBool %int = OpTypeInt 32 0 %long = OpTypeInt 64 0
%if = OpUndef %bool %n = OpUndef %int %wide = OpUndef %long
%main = OpFunction %void None %action {} OpFunctionEnd"""
# Capitals name blocks, and `|` separates them.
FLOWS = {
    "selections": """A: OpSelectionMerge %F None OpBranchConditional %if %B %E
        | B: OpSelectionMerge %D None OpBranchConditional %if %C %D | C: OpBranch %D
        | D: OpBranch %F | E: OpBranch %F | F: OpReturn""",
    "a loop": """A: OpBranch %B | B: OpLoopMerge %G %F None OpBranchConditional %if %C %G
        | C: OpSelectionMerge %E None OpBranchConditional %if %D %E
        | D: OpBranchConditional %if %G %F | E: OpBranch %F | F: OpBranch %B | G: OpReturn""",
    "a long continue construct": """A: OpBranch %B | B: OpLoopMerge %G %D None OpBranch %C
        | C: OpBranch %D | D: OpSelectionMerge %F None OpBranchConditional %if %E %F
        | E: OpBranch %F | F: OpBranchConditional %if %B %G | G: OpReturn""",
    "nested loops": """A: OpBranch %B | B: OpLoopMerge %F %E None OpBranch %C
        | C: OpLoopMerge %D %C None OpBranchConditional %if %C %D | D: OpBranch %E
        | E: OpBranchConditional %if %B %F | F: OpReturn""",
    "a switch in a loop": """A: OpBranch %B | B: OpLoopMerge %I %H None OpBranch %C
        | C: OpSelectionMerge %G None OpSwitch %n %G 1 %D 2 %D
        | D: OpSelectionMerge %F None OpBranchConditional %if %E %F | E: OpBranch %G
        | F: OpBranch %H | G: OpBranch %H | H: OpBranchConditional %if %B %I | I: OpReturn""",
    "a wide switch": """A: OpSelectionMerge %D None OpSwitch %wide %B 1 %C 2 %D
        | B: OpBranch %D | C: OpBranch %D | D: OpReturn""",
    "values": """A: %a = OpNot %int %n OpSelectionMerge %D None OpBranchConditional %if %B %C
        | B: %b = OpNot %int %a OpBranch %D | C: %c = OpNot %int %a OpBranch %D
        | D: %d = OpPhi %int %b %B %c %C %e = OpNot %int %d OpReturn
        | E: %f = OpNot %int %b OpReturn""",
}


def one_step_from(flow):
    """With one target or value changed, one merge instruction gone, or two blocks swapped."""
    for kind in (r"%[A-I]\b", r"%[a-f]\b(?! =)"):
        names = sorted({*re.findall(kind.removesuffix("(?! =)"), flow), "%n", "%if"})
        for old, name in itertools.product(re.finditer(kind, flow), names):
            yield flow[: old.start()] + name + flow[old.end() :]
    for merge in re.finditer(r"Op\w+Merge .*? None", flow):
        yield flow[: merge.start()] + flow[merge.end() :]
    for branch in re.finditer(r"Op(Branch|Switch)[^|]*", flow):
        for other in ("OpReturn ", "OpBranch %D ", "OpSwitch %n %D ", "OpSwitch %if %D "):
            yield flow[: branch.start()] + other + flow[branch.end() :]
    blocks = flow.split("|")
    for at in range(1, len(blocks) - 1):
        yield "|".join([*blocks[:at], f"{blocks[at + 1]} ", blocks[at], *blocks[at + 2 :]])


def function_of(flow):
    return FUNCTION.format(re.sub(r"\|? ?([A-I]):", r" %\1 = OpLabel", flow))


@pytest.mark.parametrize("name", FLOWS)
def test_control_flow_one_and_two_steps_from_sound(name):
    flow, chance = " ".join(FLOWS[name].split()), random.Random(1)
    assert spirv_tools.complaints([spirv.assemble(function_of(flow))]) == [""]
    near = [flow, *one_step_from(flow)]
    far = [f for n in near for f in chance.sample([*one_step_from(n)], 6)]
    modules = assembled({flow: function_of(flow) for flow in near + far})
    known = [
        # In blocks that nothing reaches.
        "Back-edges", "its own merge block", "structurally dominate the back-edge",
        r"B:  OpBranchConditional %if %C %D \| C: OpBranch %D \| D: OpBranch %F \| E: OpBranch %D",
        # The ways out of a continue construct, and into a case.
        "post dominated by the back-edge", "exits the continue", "dominate its case construct",
    ]  # fmt: skip
    assert disagreements(modules, known) == {}


TARGETS = """OpCapability Shader OpCapability Linkage OpCapability Tessellation
OpCapability SampleRateShading OpCapability InputAttachment OpCapability TransformFeedback
OpCapability GeometryStreams OpCapability Kernel OpMemoryModel Logical GLSL450 {}
%void = OpTypeVoid %int = OpTypeInt 32 0 %one = OpConstant %int 1 %open = OpSpecConstant %int 1
%int3 = OpTypeVector %int 3 %size = OpConstantComposite %int3 %one %one %one
%array = OpTypeArray %int %one %struct = OpTypeStruct %int %int
%pointer = OpTypePointer Input %int %variable = OpVariable %pointer Input
%unary = OpTypeFunction %void %pointer %function = OpFunction %void None %unary
%parameter = OpFunctionParameter %pointer %start = OpLabel OpReturn OpFunctionEnd"""
DECORATIONS = """RelaxedPrecision, SpecId 1, Block, BufferBlock, RowMajor, ColMajor, ArrayStride 4,
    MatrixStride 16, GLSLShared, GLSLPacked, CPacked, BuiltIn WorkgroupSize, NoPerspective, Flat,
    Patch, Centroid, Sample, Invariant, Restrict, Aliased, Volatile, Constant, Coherent,
    NonWritable, NonReadable, Stream 0, Location 0, Component 0, Index 0, Binding 0,
    DescriptorSet 0, Offset 0, XfbBuffer 0, XfbStride 4, InputAttachmentIndex 0"""


def test_each_decoration_on_each_target_once_and_twice():
    ids = "%int %one %open %size %array %struct %pointer %variable %parameter %function"
    heads = [f"OpDecorate {id}" for id in ids.split()]
    heads += [f"OpMemberDecorate %{place}" for place in ("struct 1", "struct 2", "array 0")]
    cases = [
        f"{head} {decoration.strip()} " * times
        for head, decoration, times in itertools.product(heads, DECORATIONS.split(","), (1, 2))
    ]
    for pair in itertools.permutations(("Block", "BufferBlock", "GLSLShared"), 2):
        cases.append("OpDecorate %struct {} OpDecorate %struct {}".format(*pair))
    for pair in itertools.permutations(("RowMajor", "ColMajor", "Offset 0"), 2):
        cases.append("OpMemberDecorate %struct 0 {} OpMemberDecorate %struct 0 {}".format(*pair))
    for member in range(3):
        cases.append(f'OpMemberName %struct {member} "m"')
        for group in ("%group", "%int"):
            start = "OpDecorate %group Flat %group = OpDecorationGroup"
            cases.append(f"{start} OpGroupMemberDecorate {group} %struct 0 %struct {member}")
            cases.append(f"{start} OpGroupDecorate {group} %parameter %variable")
    modules = {case: with_version(spirv.assemble(TARGETS.format(case)), (1, 3)) for case in cases}
    known = [
        # A decoration that means the same twice may be repeated.
        r"with (?!\w*Block|\w+Major|(Array|Matrix)Stride|Offset|Location|Component|Binding"
        r"|DescriptorSet|BuiltIn|SpecId)\w+ multiple times",
        "(GLSLShared|GLSLPacked|CPacked|Constant) cannot be applied to structure members",
        "cannot be applied to a type", "Target of Non(Writ|Read)able",
        "%(one|open|variable) BuiltIn WorkgroupSize",  # we don't tell built-ins apart
    ]  # fmt: skip
    assert disagreements(modules, known) == {}


STAGES = """OpCapability Shader OpCapability Geometry OpMemoryModel Logical GLSL450 {}
%void = OpTypeVoid %int = OpTypeInt 32 0 %one = OpConstant %int 1
%action = OpTypeFunction %void %source = OpTypeFunction %int %sink = OpTypeFunction %void %int
%In = OpTypePointer Input %int %Out = OpTypePointer Output %int %Kept = OpTypePointer Private %int
%in = OpVariable %In Input %out = OpVariable %Out Output %kept = OpVariable %Kept Private
%idle = OpFunction %void None %action %1 = OpLabel OpReturn OpFunctionEnd
%busy = OpFunction %void None %action %2 = OpLabel %3 = OpLoad %int %in OpStore %kept %3
    %4 = OpFunctionCall %void %called OpReturn OpFunctionEnd
%called = OpFunction %void None %action %5 = OpLabel OpStore %out %one OpReturn OpFunctionEnd
%gives = OpFunction %int None %source %6 = OpLabel OpReturnValue %one OpFunctionEnd
%takes = OpFunction %void None %sink %7 = OpFunctionParameter %int %8 = OpLabel
    OpReturn OpFunctionEnd"""


@pytest.mark.parametrize("version", [(1, 3), (1, 4)])
def test_entry_points(version):
    cases = ["", 'OpEntryPoint Vertex %idle "a" OpExecutionMode %busy Xfb']
    cases += [f'OpEntryPoint Vertex %{id} "a"' for id in ("idle", "gives", "takes", "one")]
    cases.append('OpEntryPoint Vertex %called "a" %out')
    for count in range(5):
        for listed in itertools.combinations(("%in", "%out", "%kept", "%in", "%one"), count):
            one = f'OpEntryPoint Vertex %busy "a" {" ".join(listed)}'
            cases += [one, f'OpEntryPoint Vertex %idle "b" %in %out {one}']
    for stage, name in itertools.product(("Vertex", "GLCompute"), ("long", "longer", "lone")):
        cases.append(f'OpEntryPoint Vertex %idle "long" OpEntryPoint {stage} %idle "{name}"')
    modes = {
        "Fragment": "OriginUpperLeft OriginLowerLeft EarlyFragmentTests",
        "Geometry": """Invocations:1 InputPoints InputTrianglesAdjacency OutputVertices:1
            OutputPoints OutputTriangleStrip""",
    }
    for stage, choices in modes.items():
        for chosen in (
            c for count in range(3) for c in itertools.combinations(choices.split(), count)
        ):
            lines = [f"OpExecutionMode %idle {mode.replace(':', ' ')}" for mode in chosen]
            cases.append(" ".join([f'OpEntryPoint {stage} %idle "a"', *lines]))
    modules = {case: with_version(spirv.assemble(STAGES.format(case)), version) for case in cases}
    known = ["only specify one of Origin"]
    assert disagreements(modules, known) == {}
