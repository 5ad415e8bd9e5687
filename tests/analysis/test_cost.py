"""Where a shader's cost is, and what feeds a value."""

import pytest
import reference
from glsl import fragment, optimized

import spirv
from spirv import InstructionClass

NESTED = """for (int x = 0; x < 2; x++)
    for (int y = 0; y < 2; y++)
        color += blur(p);
color.a = sin(p.x);"""
BLUR = """layout(binding = 0) uniform sampler2D t;
vec4 blur(vec2 at) { vec4 sum = vec4(0); for (int n = 0; n < 2; n++)
    sum += texture(t, at);
return sum; }"""
INPUTS = """layout(location = 0) in float a; layout(location = 1) in float b;
layout(location = 2) in float c; layout(binding = 0) uniform U { float u; } block;
layout(location = 1) out float other; float global;
float first(float x, float y) { return x; } void keep(float x) { global = x; }"""


def rows(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def test_loop_depth_counts_through_calls():
    cost = fragment(NESTED, BLUR, ("-g",)).cost()
    (fetch,) = [row for row in rows(cost.lines) if row["texture"]]
    assert (fetch["line"], fetch["loop_depth"], fetch["texture"]) == (3, 3, 1)
    totals = [(row["texture"], row["transcendental"]) for row in rows(cost.functions)]
    assert totals == [(0, 1), (1, 0)]
    assert "sum += texture(t, at);" in cost._repr_html_() and "cycles" in cost._repr_html_()


def test_full_debug_data_keeps_the_depth_of_calls():
    functions = "float inner(float x) { return x * x; } float outer(float x) { return inner(x); }"
    module = fragment("for (int n = 0; n < 2; n++) color.x = outer(p.x);", functions, ("-gVS",))
    assert module.cost().functions["loop_depth"] == [1, 1, 1]


def test_only_shared_memory_is_traffic_and_roots_are_transcendental():
    expected = {
        "vec2 v = p; global = a; other = global;": (0, 0),
        "other = block.u;": (1, 0),
        "data[0] = data[1];": (2, 0),
        "atomicAdd(data[0], 1);": (1, 0),
        "color = texture(t, v);": (0, 0),
        "v = normalize(v);": (0, 1),
        "other = length(v) + distance(v, p);": (0, 2),
        "v = refract(v, p, a);": (0, 1),
        "other = length(a) + normalize(a);": (0, 0),
        "v = reflect(v, p) + faceforward(v, p, p);": (0, 0),
    }
    declarations = """layout(binding = 1) buffer D { uint data[]; };
        layout(binding = 2) uniform sampler2D t;"""
    lines = fragment("\n".join(expected), INPUTS + declarations, ("-g",)).cost().lines
    first = (INPUTS + declarations).count("\n") + 3
    found = {row["line"]: (row["memory"], row["transcendental"]) for row in rows(lines)}
    assert {code: found.get(n, (0, 0)) for n, code in enumerate(expected, first)} == expected


def test_a_kernels_accesses_go_by_their_pointers():
    module = spirv.assemble("""%cl = OpExtInstImport "OpenCL.std"
        %float = OpTypeFloat 32  %pair = OpTypeVector %float 2  %void = OpTypeVoid
        %int = OpTypeInt 32 0  %zero = OpConstant %int 0
        %near = OpTypePointer Function %float  %far = OpTypePointer UniformConstant %float
        %type = OpTypeFunction %void %near %far
        %f = OpFunction %void None %type
        %local = OpFunctionParameter %near  %table = OpFunctionParameter %far
        %start = OpLabel
        %a = OpExtInst %pair %cl vloadn %zero %local 2
        %b = OpExtInst %pair %cl vloadn %zero %table 2
        %c = OpExtInst %void %cl vstoren %a %zero %local
        OpCopyMemory %local %local
        OpCopyMemory %local %table
        %d = OpLoad %float %table
        %e = OpExtInst %pair %cl fast_normalize %a
        OpReturn
        OpFunctionEnd""")
    names = [InstructionClass(kind).name[0] for kind in module.columns()["class"][-9:-2]]
    assert "".join(names) == "OMOOMMT"


def test_cooperative_loads_and_stores_are_memory_traffic():
    module = spirv.assemble("""%void = OpTypeVoid  %int = OpTypeInt 32 0  %n = OpConstant %int 0
        %far = OpTypePointer StorageBuffer %int  %p = OpVariable %far StorageBuffer
        %type = OpTypeFunction %void
        %f = OpFunction %void None %type
        %start = OpLabel
        %a = OpCooperativeMatrixLoadKHR %int %p %n
        %b = OpCooperativeMatrixLoadNV %int %p %n %n
        %c = OpCooperativeMatrixLoadTensorNV %int %p %n %n None None
        %d = OpCooperativeVectorLoadNV %int %p %n
        OpCooperativeMatrixStoreKHR %p %a %n
        OpCooperativeMatrixStoreNV %p %b %n %n
        OpCooperativeMatrixStoreTensorNV %p %c %n None None
        OpCooperativeVectorStoreNV %p %n %d
        %size = OpCooperativeMatrixLengthKHR %int %int
        OpReturn
        OpFunctionEnd""")
    assert module.cost().functions["memory"] == [8]


def test_without_debug_data_a_cost_shows_assembly():
    assert "OpImageSampleImplicitLod" in fragment(NESTED, BLUR).cost()._repr_html_()


def test_classes_and_patterns():
    module = spirv.load(reference.SHADERS / "lighting.lines.spv")
    (sample,) = module.find("OpImageSample*")
    assert module.find("texture") == module.find(InstructionClass.TEXTURE) == [sample]
    columns, number = module.columns(), module.index(sample)
    assert (columns["line"][number], columns["class"][number]) == (39, InstructionClass.TEXTURE)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("color = vec4(a); other = b;", "a"),
        ("float x = a; x = b; color = vec4(x);", "b"),
        ("float x = 0; if (a > 0) x = b; other = c; color = vec4(x);", "a b"),
        ("if (a > 0) other = 1; color = vec4(b);", "b"),
        ("color = vec4(0); for (int n = 0; n < a; n++) color += block.u;", "a block"),
        ("color = vec4(first(a, b)); other = first(c, c);", "a"),
        ("keep(a); other = global; keep(b); color = vec4(global);", "b"),
        ("vec2 v = vec2(a, b); color = v.yyyy;", "b"),
        ("float t[2]; t[0] = a; t[1] = b; color = vec4(t[1]);", "b"),
        ("float t[2] = float[](a, b); color = vec4(t[int(c)]);", "a b c"),
        ("if (c > 0) discard; color = vec4(a);", "a c"),
        ("color = vec4(1); if (a > 0) return; color = vec4(b);", "a b"),
    ],
)
@pytest.mark.parametrize("build", [lambda module: module, optimized], ids=["plain", "optimized"])
def test_dependencies(body, expected, build):
    module = build(fragment(body, INPUTS))
    assert sorted(map(module.name, module.dependencies(module.id("color")))) == expected.split()
