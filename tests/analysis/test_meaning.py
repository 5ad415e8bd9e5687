"""Definitions, uses, names, types, constants, source lines and requirements."""

import pickle

import pytest
import reference
from glsl import compute
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv import Capability, Decoration, Id, Op


def numbered(text):
    return spirv.assemble(text, preserve_ids=True)


def test_definitions_and_uses_follow_from_the_operands(corpus):
    for binary in corpus.values():
        module, users = spirv.Module(binary), {}
        for i in module:
            for id in {value for value in (i.type_id, *i.operands) if type(value) is Id}:
                users.setdefault(id, []).append(i.offset)
            assert i.result_id is None or module.definition(i.result_id).offset == i.offset
        for id in range(min(module.bound, 5000) + 1):
            assert [user.offset for user in module.uses(id)] == users.get(id, [])
        assert module.definition(module.bound) is None


def test_names_and_decorations_with_groups():
    module = numbered("""
        OpName %1 "first" OpName %1 "second" OpMemberName %2 1 "member" OpName %9 "group"
        OpDecorate %9 Restrict OpDecorate %9 Offset 4 %9 = OpDecorationGroup
        OpGroupDecorate %9 %1 OpGroupMemberDecorate %9 %2 1
        OpDecorate %1 FuncParamAttr NoAlias OpDecorate %1 FuncParamAttr NoWrite
        OpMemberDecorateString %2 0 UserSemantic "COLOR" """)
    assert [module.name(1), module.name(2), module.name(2, 1)] == ["first", None, "member"]
    shared = {Decoration.Restrict: (), Decoration.Offset: (4,)}
    assert module.decorations(1) == shared | {Decoration.FuncParamAttr: (4, 6)}
    assert (module.decorations(2), module.decorations(2, 1)) == ({}, shared)
    assert module.decorations(2, 0) == {Decoration.UserSemantic: ("COLOR",)}


@pytest.mark.parametrize(
    "type",
    [
        "float",
        "double",
        "int",
        "uint",
        "bool",
        "int64_t",
        "uint8_t",
        "float16_t",
        "vec4",
        "ivec2",
        "uvec3",
        "bvec2",
        "dvec3",
        "f16vec2",
        "u16vec4",
        "mat4",
        "mat4x3",
        "dmat2x3",
        "Light",
        "Light[8]",
        "float[3][2]",
        "sampler2D",
        "isampler2DArray",
        "samplerCubeShadow",
        "utexture3D",
        "sampler2DMS",
        "samplerBuffer",
        "sampler",
    ],
)
def test_types_print_as_glsl_spells_them(type, tmp_path):
    path = tmp_path / "type.frag"
    qualifier = "layout(binding = 0) uniform" if "sampler" in type or "texture" in type else ""
    path.write_text(f"""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct Light {{ float x; }};
        {qualifier} {type} subject;
        void main() {{}}""")
    module = spirv.load(reference.compile_glsl(path))
    (variable,) = module.find(Op.OpVariable)
    assert str(module.type(variable.result_id).element) == type
    assert repr(module.type(variable.result_id)) == f"{type}*"


def test_types_survive_pointer_cycles(case):
    module = case("forward_pointer.spvasm")
    node = module.type(module.find(Op.OpTypeStruct)[0].result_id)
    assert node.members[0].element.element is node
    assert str(node.members[0]) == f"{node}*[2]"
    assert pickle.loads(pickle.dumps(node)) == node
    assert str(numbered("%1 = OpTypePointer Generic %1").type(1)) == "...*"
    assert (
        str(numbered("%1 = OpTypeTensorARM %2 %2 = OpTypePointer Generic %1").type(2))
        == "tensorARM<...>*"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%1 = OpTypeVector %7 2", r"instruction 0 \(OpTypeVector\): %7 is not defined"),
        ("%2 = OpLabel %1 = OpTypeRuntimeArray %2", r"OpTypeRuntimeArray\): %2 isn't a type"),
        ("%2 = OpTypeFloat 32 %1 = OpTypeMatrix %2 2", r"OpTypeMatrix\): %2 isn't a vector"),
        ("%2 = OpTypeFloat 32 %1 = OpTypeArray %2 %2", r"OpTypeArray\): %2 isn't a constant"),
        ("%1 = OpTypeStruct %1 %1", "can't hold themselves"),
    ],
)
def test_senseless_types_name_their_instruction(text, message):
    with pytest.raises(spirv.Error, match=message):
        numbered(text).type(1)


def test_a_type_that_an_unknown_instruction_defines():
    assert str(numbered("OpUnknown(9999, 2) 7 %1 = OpTypePointer Private %7").type(1)) == "unknown*"


def test_constants():
    module = numbered("""
        %b = OpTypeBool %f = OpTypeFloat 32 %i = OpTypeInt 32 1 %v = OpTypeVector %f 2
        %two = OpConstant %i 2 %a = OpTypeArray %v %two %p = OpTypePointer Generic %i
        %s = OpTypeStruct %b %a %p %half = OpConstant %f 0.5
        %101 = OpConstantComposite %v %half %half %102 = OpConstantNull %s %103 = OpConstantTrue %b
        %104 = OpConstantCompositeReplicateEXT %a %101
        %105 = OpConstantComposite %v %half OpConstantCompositeContinuedINTEL %half
        %106 = OpVariable %p Private %107 = OpSpecConstantOp %i IAdd %107 %two""")
    assert [module.constant(id) for id in range(101, 106)] == [
        (0.5, 0.5),
        (False, ((0.0, 0.0), (0.0, 0.0)), None),
        True,
        ((0.5, 0.5), (0.5, 0.5)),
        (0.5, 0.5),
    ]
    for id, message in {
        106: "isn't a constant",
        107: "depends on itself",
        200: "not defined",
    }.items():
        with pytest.raises(spirv.Error, match=message):
            module.constant(id)


def test_specialization(case):
    module = case("spec_constant_op.spvasm")
    first, _, patched, length = (i.result_id for i in module.find(Op.OpSpecConstantOp))
    assert [module.constant(id) for id in (first, patched, length)] == [6, (3, 3), 18]
    assert module.constant(length, {4: 10}) == 30
    with pytest.raises(spirv.Error, match="SpecId 4"):
        module.constant(length, {4: -1})


BINARY_OPERATIONS = [
    "IAdd",
    "ISub",
    "IMul",
    "UDiv",
    "SDiv",
    "UMod",
    "SRem",
    "SMod",
    "BitwiseOr",
    "BitwiseXor",
    "BitwiseAnd",
    "ShiftLeftLogical",
    "ShiftRightLogical",
    "ShiftRightArithmetic",
]
COMPARISONS = ["IEqual", "INotEqual", "ULessThan", "SLessThan", "UGreaterThanEqual", "SGreaterThan"]


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(-31, 31).filter(bool))
def test_expressions_agree_with_spirv_opt(a, b):
    lines = [
        f"%int {name} %a {'%shift' if 'Shift' in name else '%b'}" for name in BINARY_OPERATIONS
    ]
    lines += [f"%bool {name} %a %b" for name in COMPARISONS] + ["%int SNegate %a", "%int Not %a"]
    module = spirv.assemble(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"
        + "".join(f'OpName %r{n} "{n}"\n' for n in range(len(lines)))
        + "%int = OpTypeInt 32 1 %bool = OpTypeBool "
        + f"%a = OpConstant %int {a} %b = OpConstant %int {b}\n"
        + f"%shift = OpConstant %int {abs(b)}\n"
        + "".join(f"%r{n} = OpSpecConstantOp {line}\n" for n, line in enumerate(lines))
    )
    command = "spirv-opt", "--skip-validation", "--fold-spec-const-op-composite", "-", "-o", "-"
    folded = spirv.load(reference.run(*command, input=bytes(module)).stdout)
    assert folded.count(Op.OpSpecConstantOp) == 0

    def results(m):
        return {i.operands[1]: m.constant(i.operands[0]) for i in m.find(Op.OpName)}

    expected = results(folded)
    if a % b == 0:  # a known difference: where the remainder is zero, spirv-opt can give b
        expected[str(BINARY_OPERATIONS.index("SMod"))] = 0
    assert results(module) == expected


@pytest.mark.parametrize("name", ["lighting.lines.spv", "lighting.debuginfo.spv"])
def test_source_lines_and_text(name):
    module = spirv.load(reference.SHADERS / name)
    text = (reference.SHADERS / "lighting.frag").read_text()
    location = module.location(module.find("GLSL.std.450.Pow")[0])
    assert location.file == "lighting.frag"
    assert "pow(" in text.splitlines()[location.line - 1]
    assert module.sources["lighting.frag"].endswith(text)
    assert module.location(module[0]) is None


def test_a_line_ends_with_its_block(case):
    module = case("debug_lines_everywhere.spvasm")
    places = [
        module.location(i)
        for i in module.find(Op.OpTypeVoid, Op.OpTypeInt, Op.OpReturn, Op.OpFunctionEnd)
    ]
    assert [place and place.line for place in places] == [1, None, 5, None, 9, None]


def test_source_is_joined_before_it_is_decoded(case):
    (text,) = case("source_split_utf8.spvasm").sources.values()
    assert text == "// 寸法"


def test_requirements():
    module = spirv.assemble("""; Version: 1.4
        OpCapability Geometry OpCapability RayQueryKHR OpExtension "SPV_KHR_ray_query"
        %query = OpTypeRayQueryKHR OpEmitVertex %a = OpCopyLogical %b %c
        %d = OpGroupNonUniformElect %b %c""")
    needs = module.requirements()
    assert {c.name: need.instruction.opname for c, need in needs.capabilities.items()} == {
        "RayQueryKHR": "OpTypeRayQueryKHR",
        "Shader": "OpTypeRayQueryKHR",
        "Matrix": "OpTypeRayQueryKHR",
        "Geometry": "OpEmitVertex",
        "GroupNonUniform": "OpGroupNonUniformElect",
    }
    assert list(needs.extensions) == module.extensions == ["SPV_KHR_ray_query"]
    assert (needs.version.value, needs.version.instruction.opname) == ((1, 4), "OpCopyLogical")
    assert module.capabilities == [Capability.Geometry, Capability.RayQueryKHR]


def test_valid_modules_meet_their_requirements(corpus):
    for name, binary in corpus.items():
        module = spirv.Module(binary)
        needs = module.requirements()
        if needs.version.value > module.version or not needs.extensions.keys() <= set(
            module.extensions
        ):
            assert not reference.is_valid(binary), name
        assert set(module.capabilities) <= needs.capabilities.keys()


@pytest.mark.parametrize("name", ["lighting.lines.spv", "lighting.debuginfo.spv"])
def test_source_line_is_the_files_own(name, lighting):
    module = spirv.load(reference.SHADERS / name)
    lines = (reference.SHADERS / "lighting.frag").read_text().splitlines()
    for instruction in module.find("GLSL.std.450.Pow", "OpDot", "OpImageSampleImplicitLod"):
        assert module.source_line(instruction) == lines[module.location(instruction).line - 1]
    assert lighting.source_line(lighting[-2]) is None


@pytest.mark.parametrize(
    ("length", "wanted"),
    [
        ("N == 0 ? 4 : 8 / N", 4),
        ("N != 0 ? 8 % N + 1 : 5", 5),
        ("N == 0 ? 8 / N : 1", None),
    ],
)
def test_a_division_by_zero_that_isnt_chosen_does_no_harm(length, wanted):
    declarations = f"""layout(constant_id = 0) const uint N = 2;
        layout(binding = 1) buffer B {{ uint tile[{length}]; }};"""
    (_, block) = spirv.reflect(compute("tile[0] = 1;", declarations), {0: 0}).bindings
    assert block.members[0].type.count == wanted


@pytest.mark.parametrize(("logic", "dual", "other"), [("And", "Or", False), ("Or", "And", True)])
def test_a_known_operand_can_decide_a_logical_expression(logic, dual, other):
    module = spirv.load(
        spirv.assemble(f"""
        %bool = OpTypeBool %uint = OpTypeInt 32 0
        %zero = OpSpecConstant %uint 0 %other = OpSpecConstant{other} %bool
        %ratio = OpSpecConstantOp %uint UDiv %zero %zero
        %unknown = OpSpecConstantOp %bool IEqual %ratio %zero
        %left = OpSpecConstantOp %bool Logical{logic} %other %unknown
        %right = OpSpecConstantOp %bool Logical{logic} %unknown %other
        %open = OpSpecConstantOp %bool Logical{dual} %other %unknown""")
    )
    *_, left, right, undecided = (instruction.result_id for instruction in module)
    assert [module.constant(left), module.constant(right)] == [other] * 2
    with pytest.raises(spirv.Error, match="divides by zero"):
        module.constant(undecided)


def test_a_constant_selects_by_component():
    module = spirv.assemble("""OpDecorate %open SpecId 0
        %bool = OpTypeBool  %flags = OpTypeVector %bool 2
        %int = OpTypeInt 32 0  %pair = OpTypeVector %int 2
        %open = OpSpecConstantTrue %bool  %no = OpConstantFalse %bool
        %which = OpSpecConstantComposite %flags %open %no
        %a = OpConstant %int 1  %b = OpConstant %int 2  %c = OpConstant %int 3
        %left = OpConstantComposite %pair %a %b  %right = OpConstantComposite %pair %b %c
        %chosen = OpSpecConstantOp %pair Select %which %left %right""")
    assert module.constant(module.id("chosen")) == (1, 3)
    assert module.constant(module.id("chosen"), {0: False}) == (2, 3)


def test_a_constant_takes_an_insertion_at_any_depth():
    module = spirv.assemble("""%int = OpTypeInt 32 0  %pair = OpTypeVector %int 2
        %a = OpConstant %int 1  %b = OpConstant %int 2  %c = OpSpecConstant %int 9
        %rows = OpTypeArray %pair %b  %row = OpConstantComposite %pair %a %b
        %whole = OpConstantComposite %rows %row %row
        %changed = OpSpecConstantOp %rows CompositeInsert %c %whole 1 0""")
    assert module.constant(module.id("changed")) == ((1, 2), (9, 2))
