"""Sound modules, their small variations, and how our verdicts on those differ from spirv-val's.

In the modules around one instruction, a type's name is in capitals, and the same name in lower
case is a value of it.
"""

import functools
import re
from contextlib import suppress

import spirv_tools

import spirv

SOUND = """OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %push %in %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 8
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%Block = OpTypeStruct %float %vec2
%action = OpTypeFunction %void
%unary = OpTypeFunction %float %float
%In = OpTypePointer Input %float
%Out = OpTypePointer Output %float
%Push = OpTypePointer PushConstant %Block
%Part = OpTypePointer PushConstant %vec2
%one = OpConstant %int 1
%half = OpConstant %float 0.5
%in = OpVariable %In Input
%out = OpVariable %Out Output
%push = OpVariable %Push PushConstant
%main = OpFunction %void None %action
%entry = OpLabel
%x = OpLoad %float %in
%less = OpFOrdLessThan %bool %x %half
OpSelectionMerge %merge None
OpBranchConditional %less %then %merge
%then = OpLabel
%part = OpAccessChain %Part %push %one
%pair = OpLoad %vec2 %part
%y = OpCompositeExtract %float %pair 1
%called = OpFunctionCall %float %root %y
OpBranch %merge
%merge = OpLabel
%z = OpPhi %float %x %entry %called %then
OpStore %out %z
OpReturn
OpFunctionEnd
%root = OpFunction %float None %unary
%a = OpFunctionParameter %float
%body = OpLabel
%b = OpExtInst %float %glsl Sqrt %a
OpReturnValue %b
OpFunctionEnd
"""
TYPES = {
    "B": "OpTypeBool",
    "I": "OpTypeInt 32 1",
    "U": "OpTypeInt 32 0",
    "L": "OpTypeInt 64 0",
    "F": "OpTypeFloat 32",
    "D": "OpTypeFloat 64",
    **{f"{s}{n}": f"OpTypeVector %{s} {n}" for s in "BIULFD" for n in (2, 3, 4)},
    **{f"M{c}{r}": f"OpTypeMatrix %F{r} {c}" for c in (2, 3) for r in (2, 3)},
    "DM": "OpTypeMatrix %D2 2",
    "A": "OpTypeArray %F %two",
    "A_TOO": "OpTypeArray %F %two",
    "A3": "OpTypeArray %F %three",
    "S": "OpTypeStruct %F %I2",
    "S_TOO": "OpTypeStruct %F %I2",
    "UU": "OpTypeStruct %U %U",
    "UUU": "OpTypeStruct %U %U %U",
    "UI": "OpTypeStruct %U %I",
    "FF": "OpTypeStruct %F %F",
    "FI": "OpTypeStruct %F %I",
    "SPARSE": "OpTypeStruct %I %F4",
    "NEST": "OpTypeStruct %A %S %M23",
    "FAR": "OpTypePointer PhysicalStorageBuffer %F",
    "SAMPLER": "OpTypeSampler",
    **{
        name: f"OpTypeImage {operands}"
        for name, operands in {
            "LINE": "%F 1D 0 0 0 1 Unknown",
            "FLAT": "%F 2D 0 0 0 1 Unknown",
            "DEEP": "%F 2D 1 0 0 1 Unknown",
            "LAYERS": "%F 2D 0 1 0 1 Unknown",
            "CUBE": "%F Cube 0 0 0 1 Unknown",
            "MULTI": "%F 2D 0 0 1 1 Unknown",
            "WHOLE": "%U 2D 0 0 0 1 Unknown",
            "STORE": "%F 2D 0 0 0 2 Rgba32f",
            "COUNTS": "%U 2D 0 0 0 2 R32ui",
            "FACES": "%F Cube 0 0 0 2 Rgba32f",
        }.items()
    },
    **{f"T_{n}": f"OpTypeSampledImage %{n}" for n in ("LINE", "FLAT", "LAYERS", "CUBE", "WHOLE")},
}
VARIABLES = {
    **{f"P_{name}": ("Private", name) for name in ("F", "I", "F2", "F3", "A", "S", "NEST")},
    **{f"W_{name}": ("Workgroup", name) for name in ("F", "U", "I", "B")},
    "IN": ("Input", "F"),
    "OUT": ("Output", "F"),
    "PUSH": ("PushConstant", "F"),
    "FIXED": ("UniformConstant", "F"),
    "P_COUNTS": ("UniformConstant", "COUNTS"),
    "TEXEL": ("Image", "U"),
    "BUFFER": ("StorageBuffer", "TAILED"),
}
DECLARATIONS = {
    **TYPES,
    **{name.lower(): f"OpUndef %{name}" for name in TYPES},
    **{name: "OpTypePointer {} %{}".format(*parts) for name, parts in VARIABLES.items()},
    **{name.lower(): f"OpVariable %{name} {parts[0]}" for name, parts in VARIABLES.items()},
    **{name.lower(): f"OpConstant %{name} 2" for name in "IULFD"},
    **{name: f"OpConstant %U {n}" for n, name in enumerate(("zero", "one", "two", "three"))},
    "i2": "OpConstantNull %I2",
    "minus": "OpConstant %I -1",
    "huge": "OpConstant %U 0x80000000",
    "open": "OpSpecConstant %U 0",
    "VOID": "OpTypeVoid",
    "ACTION": "OpTypeFunction %VOID",
    "RUN": "OpTypeRuntimeArray %F",
    "TAILED": "OpTypeStruct %F %RUN",
}
CAPABILITIES = """Shader Linkage Int64 Float64 PhysicalStorageBufferAddresses VariablePointers
    ImageQuery Sampled1D MinLod SparseResidency ImageGatherExtended InterpolationFunction
    DerivativeControl DotProduct DotProductInputAll GroupNonUniformVote GroupNonUniformBallot
    GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformArithmetic
    GroupNonUniformClustered GroupNonUniformQuad"""
_HEAD = " ".join(f"OpCapability {name}" for name in CAPABILITIES.split())
_HEAD += ' %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel PhysicalStorageBuffer64 GLSL450\n'
_NAME = re.compile(r"%(\w+)")


@functools.cache
def _declarations_of(name):
    """Each after those that it refers to."""
    if name not in DECLARATIONS:
        return ()
    return *_declarations_in(DECLARATIONS[name]), f"%{name} = {DECLARATIONS[name]}"


def _declarations_in(text):
    return dict.fromkeys(line for name in _NAME.findall(text) for line in _declarations_of(name))


def text_around(line):
    """The instruction gets the result %r if it is written with a leading `=`."""
    line = f"%r {line}" if line.startswith("=") else line
    is_global = re.search("OpType|Constant|OpVariable", line)
    function = "%main = OpFunction %VOID None %ACTION %start = OpLabel\n{}\nOpReturn OpFunctionEnd"
    tail = line if is_global else function.format(line)
    return _HEAD + "\n".join([*_declarations_in(tail), tail])


def module_around(line):
    return spirv.assemble(text_around(line))


def variations(line, palette):
    """With another type, value or number in one place, and with another type in all its places."""
    found = {}
    for name in _NAME.finditer(line):
        if name[1] not in DECLARATIONS:
            continue
        for other in palette.split():
            spelt = other if name[1].isupper() or other not in TYPES | VARIABLES else other.lower()
            found[f"{line[: name.start(1)]}{spelt}{line[name.end() :]}"] = None
            if name[1].isupper() and other.lower() in DECLARATIONS:
                text = re.sub(rf"%{name[1]}\b", f"%{other}", line)
                found[re.sub(rf"%{name[1].lower()}\b", f"%{other.lower()}", text)] = None
    for number in re.finditer(r"(?<= )\d+\b(?!D)", line):
        for other in {max(int(number[0]) - 1, 0), int(number[0]) + 1, 0}:
            found[f"{line[: number.start()]}{other}{line[number.end() :]}"] = None
    head, _, last = line.rpartition(" ")
    return [*found, head, f"{line} {last}"]


def assembled(texts):
    """Those that assemble, under the same keys."""
    modules = {}
    for key, text in texts.items():
        with suppress(spirv.AssemblyError):
            modules[key] = spirv.assemble(text)
    return modules


def disagreements(modules, known=()):
    """Where only one of the verifier and spirv-val finds an error: the case, and what it says.

    `known` has patterns for `case: message`. A crash of spirv-val is no verdict.
    """
    found = {}
    for case, complaint in zip(modules, spirv_tools.complaints(modules.values()), strict=True):
        errors = [p.message for p in spirv.verify(modules[case]) if p.severity == "error"]
        if bool(errors) != bool(complaint) and complaint != spirv_tools.CRASH:
            found[case] = complaint or f"only ours: {errors[0]}"
    return {
        case: message
        for case, message in found.items()
        if not any(re.search(pattern, f"{case}: {message}") for pattern in known)
    }
