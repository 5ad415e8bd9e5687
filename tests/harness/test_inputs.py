"""random_inputs on shaders of our own."""

import hashlib

import everyday_shaders
import numpy as np
import pytest
from glsl import compute, fragment, shader, slang
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import SHADERS

import spirv
from spirv import BuiltIn, Op
from spirv._harness.input_numbers import fractions
from spirv._harness.inputs import inputs_for

SEEDS = st.integers(-(2**70), 2**70)
STORED = [SHADERS / f"{name}.spv" for name in ("scale.comp", "transform.vert", "lighting.frag")]


def run(module, seed=0, **keywords):
    return spirv.run(module, **spirv.random_inputs(module, seed, **keywords), check="report")


def content(value):
    """Nested keywords, in a form that compares."""
    if isinstance(value, dict):
        return [(key, content(part)) for key, part in value.items()]
    if isinstance(value, (list, spirv.Image)):
        return [content(part) for part in getattr(value, "levels", value)]
    return (value.shape, value.dtype.str, value.tobytes()) if hasattr(value, "dtype") else value


def stripped(module):
    names = (Op.OpName, Op.OpMemberName)
    kept = [bytes(step) for step in module if step.opcode not in names]
    return spirv.load(bytes(module)[:20] + b"".join(kept))


def with_subtractions(module):
    binary = bytearray(module)
    for addition in module.find(Op.OpFAdd):
        binary[addition.offset] = Op.OpFSub
    return bytes(binary)


@pytest.mark.parametrize("name", everyday_shaders.NAMES)
def test_an_everyday_shader_runs_clean_and_does_its_work(name):
    module = everyday_shaders.built(name)
    results = [run(module, seed) for seed in range(6)]
    assert [problem.message for result in results for problem in result.problems] == []
    assert {step.opname for step in results[0].counts.never_ran} <= {
        "OpReturn",
        "OpKill",
    }
    assert spirv.compare(module, with_subtractions(module), atol=1e-3)


@pytest.mark.parametrize("name", everyday_shaders.NAMES)
def test_names_change_nothing(name):
    module = everyday_shaders.built(name)
    assert content(spirv.random_inputs(stripped(module))) == content(spirv.random_inputs(module))


@settings(max_examples=25)
@given(SEEDS, st.sampled_from(STORED))
def test_each_seed_gives_clean_inputs_of_its_own(seed, path):
    made = [content(spirv.random_inputs(path, number)) for number in (seed, seed, seed + 3)]
    assert made[0] == made[1] != made[2]
    assert run(path, seed).problems == []


@given(SEEDS, st.integers(0, 50))
def test_the_numbers_are_splitmix64(seed, at):
    """Worked out in Python's integers, which no platform changes."""
    start = int.from_bytes(hashlib.sha256(f"({seed}, 'x')".encode()).digest()[:8], "little")
    bits = (start + at * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    assert fractions((seed, "x"), (51,))[at] == (bits >> 40) / 2**24


def test_a_seed_gives_the_same_bytes_on_every_platform():
    made = repr([content(spirv.random_inputs(path, np.int8(1))) for path in STORED])
    assert hashlib.sha256(made.encode()).hexdigest()[:16] == "d54efec19627c092"


SCALARS = st.sampled_from(["float", "double", "float16_t", "int", "uint8_t", "int64_t", "uint"])
PLAIN = SCALARS | st.sampled_from(["vec3", "dvec2", "ivec4", "u16vec2", "mat3", "mat2x4"])
MEMBERS = st.lists(st.tuples(PLAIN, st.sampled_from(["", "[5]", "[4][6]"])), min_size=1, max_size=4)


@pytest.mark.thorough
@settings(max_examples=20)
@given(
    MEMBERS, st.sampled_from(["std140", "std430", "scalar", "std430, row_major"]), st.integers(0, 1)
)
def test_every_member_gets_numbers_of_its_type(members, packing, seed):
    fields = " ".join(f"{type} m{n}{dims};" for n, (type, dims) in enumerate(members))
    block = (
        f"struct S {{ {fields} }}; layout(binding = 1, {packing}) buffer B {{ S one, more[]; }};"
    )
    module = compute("data[i] = uint(more.length());", block)
    data = spirv.random_inputs(module, seed)["resources"][0, 1]
    values = spirv.reflect(module).bindings[1].unpack(data)
    for item in (values["one"], values["more"][0], values["more"][-1]):
        for (type, _), value in zip(members, item.values(), strict=True):
            if "mat" in type:
                assert np.abs(value - np.eye(*value.shape[-2:])).max() <= 0.125
            elif np.asarray(value).dtype.kind == "f":
                assert 0.05 < np.min(value) <= np.max(value) <= 0.875
            else:
                assert 1 <= np.min(value) <= np.max(value) <= 32


def test_every_kind_of_image_can_be_read():
    kinds = {"1D": 1, "2D": 2, "3D": 3, "1DArray": 2, "2DArray": 3, "2DMS": 2, "2DMSArray": 3}
    reads = {
        f"sampler{k}": f"texelFetch(#, {'int' if n == 1 else f'ivec{n}'}(1), 3)"
        for k, n in kinds.items()
    }
    reads |= {
        "samplerBuffer": "texelFetch(#, 99)",
        "samplerCube": "textureLod(#, vec3(1), 2)",
        "samplerCubeArray": "textureLod(#, vec4(1), 2)",
    }
    reads = {prefix + kind: read for kind, read in reads.items() for prefix in ("", "i", "u")}
    declarations = [f"layout(binding = {n}) uniform {kind} t{n};" for n, kind in enumerate(reads)]
    terms = [f"vec4({read.replace('#', f't{n}')})" for n, read in enumerate(reads.values())]
    result = run(fragment(f"color = {' * '.join(terms)};", "\n".join(declarations)))
    assert result.problems == [] and (result.outputs[0] > 0).all()


def test_a_fragments_inputs_are_smooth_or_flat():
    module = shader(
        "frag",
        """#extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 0) in vec2 uv; layout(location = 0, component = 2) in float depth;
        layout(location = 1) flat in ivec4 part; layout(location = 2) pervertexEXT in vec2 ends[3];
        struct S { float a; mat2 b; }; layout(location = 3) in S many[2];
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(gl_BaryCoordEXT * many[1].a, uv.x * depth * ends[2].y + part.x);
        }""",
    )
    inputs = spirv.random_inputs(module)["inputs"]
    uv, part = inputs[0], inputs[1]
    assert len(np.unique(uv)) == uv.size and np.abs(np.diff(uv, 2, axis=1)).max() < 1e-6
    assert (part == part[::2, ::2].repeat(2, 0).repeat(2, 1)).all() and set(part.flat) == {0, 1}
    assert np.allclose(inputs[BuiltIn.BaryCoordKHR].sum(-1), 1)
    assert inputs[0, 2].shape == (8, 8) and inputs[2].shape == (8, 8, 3, 2)
    result = run(stripped(module))
    assert result.problems == [] and (result.outputs[0] > 0).all()


def test_workgroups_that_cant_be_told_apart_run_alone():
    head = "layout(local_size_x = 4) in; layout(binding = 0) buffer D { float data[]; };"
    for index, groups in [("gl_LocalInvocationIndex", 1), ("gl_GlobalInvocationID.x", 2)]:
        module = shader("comp", f"{head} void main() {{ data[{index}] += 1; }}")
        assert (spirv.random_inputs(module)["groups"], run(module).problems) == (groups, [])


def test_the_choices_are_passed_on():
    module = compute(
        "data[i] = last[N - 1];",
        "layout(constant_id = 4) const int N = 2; layout(binding = 1) buffer L { uint last[N]; };",
    )
    chosen = {
        "entry_point": "main",
        "specialization": {"N": 50},
        "grammar": spirv.Grammar.default(),
    }
    made = spirv.random_inputs(bytes(module), **chosen)
    assert made.items() >= chosen.items() and len(made["resources"][0, 1]) == 200
    assert spirv.run(bytes(module), **made)[0, 0].view("u4")[0] == made["resources"][0, 1][-4]


def test_a_port_that_lacks_parts_gets_the_same_data():
    glsl = shader(
        "vert",
        """layout(location = 0) in vec4 position; layout(location = 1) in mat2 turn;
        layout(location = 3) in float spare; layout(binding = 0) uniform U { mat4 matrix; };
        layout(binding = 1) uniform V { float scale; };
        void main() {
            gl_Position = matrix * vec4(turn * position.xy, position.z, 1) + 0 * scale * spare;
        }""",
    )
    port = slang(
        "vertex",
        """struct Inner { float4 columns[4]; }; struct Outer { Inner inner; float more; };
        ConstantBuffer<Outer> u;
        float4 main(float3 p, float2 left, float2 right) : SV_Position {
            float2 q = left * p.x + right * p.y; let m = u.inner.columns;
            return m[0] * q.x + m[1] * q.y + m[2] * p.z + m[3];
        }""",
    )
    for modules in ([glsl, port], [port, glsl]):
        made = inputs_for(modules, 0)
        a, b = (
            spirv.run(m, **k).outputs[BuiltIn.Position] for m, k in zip(modules, made, strict=True)
        )
        assert np.allclose(a, b) and len(np.unique(a)) > 100
    assert (list(made[0]["resources"]), list(made[0]["inputs"])) == ([(0, 0)], [0, 1, 2])


def test_unlike_resources_in_one_slot_go_by_name():
    module = fragment(
        "color = tint * texture(sampler2D(map, way), p);",
        """layout(binding = 0) uniform U { vec4 tint; }; layout(binding = 0) uniform texture2D map;
        layout(binding = 0) uniform sampler way;""",
    )
    assert set(spirv.random_inputs(module)["resources"]) == {"U", "map"}
    assert run(module).problems == []


def test_too_much_is_refused():
    module = compute("data[i] = huge[i];", "layout(binding = 1) buffer H { uint huge[1 << 28]; };")
    with pytest.raises(spirv.Error, match="limited to 256 MiB"):
        spirv.random_inputs(module)
    with pytest.raises(TypeError, match="integer"):
        spirv.random_inputs(STORED[0], 0.5)


@settings(max_examples=150)
@given(
    st.sampled_from(["pulling.vert", "raw.compute", "skinning.vert", "material.frag"]), st.data()
)
def test_a_damaged_module_gets_inputs_or_an_error(name, data):
    words = np.frombuffer(everyday_shaders.built(name), "u4").copy()
    at = data.draw(st.integers(5, len(words) - 1))
    words[at] = data.draw(st.integers(0, 99) | st.sampled_from([1 << 20, (1 << 32) - 1]))
    try:
        made = spirv.random_inputs(words.tobytes())
    except spirv.Error as error:
        made = error
    assert isinstance(made, spirv.Error) or "resources" in made


def test_words_that_become_floats_are_followed_through_structs():
    """Small integers would be denormals. Only the second member is taken for floats."""
    declarations = """struct Pair { uint count, bits; };
        layout(binding = 1) buffer B { uint first, second; };"""
    body = "data[0] = floatBitsToUint(2 * uintBitsToFloat(Pair(first, second).bits));"
    first, second = spirv.random_inputs(compute(body, declarations))["resources"][0, 1].view("u4")
    assert first < 1 << 16 and 1e-3 < abs(second.view("f4")) < 1e3
