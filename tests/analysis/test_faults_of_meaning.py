"""Source lines after #line, requirements, types across modules, and odd constants."""

import pytest
import reference
from glsl import shader

import spirv
from spirv import Capability


@pytest.mark.parametrize(
    ("name", "line", "text"),
    [
        ("line_before_330.frag", 22, "  float a = sqrt(x);"),
        ("line_inactive.frag", 8, "  float a = sqrt(x);"),
        ("line_default.spvasm", 5, "  sqrt(f());"),
        ("line_escaped_path.spvasm", 31, "  sqrt(2);"),
    ],
)
def test_source_lines_follow_line_directives(name, line, text):
    path = reference.CASES / name
    module = spirv.load(path if path.suffix == ".spvasm" else reference.compile_glsl(path, "-g"))
    (root,) = module.find("GLSL.std.450.Sqrt")
    assert (module.location(root).line, module.source_line(root)) == (line, text)


def test_a_mesh_shader_needs_version_1_4():
    text = """#extension GL_EXT_mesh_shader : require
        layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}"""
    assert shader("mesh", text).requirements().version.value == (1, 4)


@pytest.mark.parametrize(
    ("body", "needed"), [("gl_Position = vec4(1);", False), ("gl_ClipDistance[0] = 1;", True)]
)
def test_distances_are_needed_only_if_used(body, needed):
    capabilities = shader("vert", f"void main() {{ {body} }}").requirements().capabilities
    assert (Capability.ClipDistance in capabilities, Capability.CullDistance in capabilities) == (
        needed,
        False,
    )


def test_types_compare_by_structure():
    def block(members, before=""):
        text = f"{before} layout(binding = 0) uniform UBO {{ {members} }}; void main() {{}}"
        return spirv.reflect(shader("vert", text)).bindings[0].type

    first, same, other = block("vec3 a;"), block("vec3 a;", "int n = 1;"), block("vec4 a;")
    assert first.id != same.id and first == same and hash(first) == hash(same)
    assert first != other and first.members[0] == same.members[0]


@pytest.mark.parametrize(
    ("declarations", "expression", "value"),
    [
        ("%x = OpConstant %ulong 0x500000007", "%uvec2 Bitcast %x", (7, 5)),
        (
            "%n = OpConstant %uint 3 %x = OpConstantComposite %uvec2 %n %n",
            "%ulong Bitcast %x",
            0x300000003,
        ),
        ("%x = OpConstant %float 1.01171875", "%bfloat FConvert %x", 1.015625),
        # Rounding to a double first would make a tie of this, and lose the last bit.
        ("%x = OpConstant %ulong 0x8000008000000001", "%float ConvertUToF %x", 2.0**63 + 2.0**40),
    ],
)
def test_expressions(declarations, expression, value):
    module = spirv.assemble(f"""%uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0
        %float = OpTypeFloat 32
        %bfloat = OpTypeFloat 16 BFloat16KHR %uvec2 = OpTypeVector %uint 2 {declarations}
        %result = OpSpecConstantOp {expression}""")
    assert module.constant(module.id("result")) == value
