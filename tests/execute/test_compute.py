"""Whole compute shaders and single functions, with the forms that their data can take."""

import array
import subprocess
import sys

import lavapipe
import numpy as np
import pytest
import reference
from building import squaring_shader
from glsl import compute, fragment, optimized, slang

import spirv

SCALE = reference.SHADERS / "scale.comp.spv"
RANDOM = np.random.default_rng(2)


@pytest.fixture(params=["builtin", "vulkan"])
def engine(request):
    if request.param == "vulkan":
        lavapipe.require()
    return request.param


def kernel(name):
    return spirv.load(reference.compile_glsl(reference.SHADERS / f"kernels/{name}.comp"))


@pytest.mark.parametrize("build", [lambda module: module, optimized], ids=["plain", "optimized"])
@pytest.mark.parametrize("checks", [True, False])
def test_the_kernels_agree_with_numpy(checks, build):
    a, b = RANDOM.random((2, 256, 256), "f4")
    result = spirv.run(build(kernel("saxpy")), {"x": a, "y": b}, 256, check=checks)
    assert np.allclose(result["y"], 2.5 * a + b)
    result = spirv.run(build(kernel("matmul")), {"a": a, "b": b, "c": 0 * a}, (16, 2), check=checks)
    assert np.allclose(result["c"][:32], (a @ b)[:32], rtol=1e-5)
    given = {"steps": np.zeros((512, 512), "u4")}
    steps = spirv.run(build(kernel("mandelbrot")), given, (32, 32), check=checks)["steps"]
    assert (steps[255, 255], steps[0, 0], steps[255, 170]) == (128, 1, 128)


def test_a_specialized_and_rebound_shader(engine):
    editor = spirv.Editor(SCALE)
    editor.rebind((0, 0), (1, 8))
    vectors = np.arange(24).reshape(8, 3)
    data = {"offset": 0.5, "values": vectors}
    result = spirv.run(
        editor.build(), {(1, 8): data}, 2, specialization={"FACTOR": 10}, engine=engine
    )
    assert (result["data"]["values"] == vectors * 10 + 0.5).all()


@pytest.mark.parametrize(("values", "factor"), [({}, 2), ({5: -3}, -3)])
def test_a_frozen_stripped_and_renumbered_shader(values, factor, engine):
    editor = spirv.Editor(SCALE)
    editor.specialize(values, freeze=True)
    editor.strip_debug()
    editor.renumber()
    data = np.zeros((), spirv.reflect(SCALE).bindings[0].dtype(count=8))
    data["offset"], data["values"]["value"] = 1, np.arange(24).reshape(8, 3)
    result = spirv.run(editor.build(), {(0, 0): data}, 2, engine=engine)
    assert (result[0, 0]["values"]["value"] == data["values"]["value"] * factor + 1).all()


@pytest.mark.parametrize(
    "form",
    [
        lambda n: array.array("I", n),
        lambda n: array.array("I", n).tobytes(),
        lambda n: bytearray(array.array("I", n)),
        lambda n: np.array(n, "u4").reshape(2, 2),
        lambda n: np.array(n, "u4").repeat(2)[::2],
    ],
)
def test_a_shader_from_an_empty_editor_returns_the_form_that_went_in(form, engine):
    given = form([2, 3, 4, 5])
    result = spirv.run(squaring_shader(), {(0, 0): given}, engine=engine)[0, 0]
    assert type(result) is type(given)
    assert (bytes(result), bytes(given)) == (bytes(form([4, 9, 16, 25])), bytes(form([2, 3, 4, 5])))


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_numpys_default_types_warn_where_they_cant_be_meant(dtype):
    with pytest.warns(UserWarning, match=f"'data' .* no 64-bit member.* {dtype}") as caught:
        spirv.run(SCALE, {"data": np.ones(20, dtype)})
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_doubles_for_doubles_dont_warn():
    assert spirv.run(compute("data[i] *= 3;", kind="double"), {"D": np.ones(1)})["D"] == 3


def test_raw_buffers_need_no_numpy():
    code = f"""import sys; sys.modules["numpy"] = None; import spirv, struct
data = struct.pack("20f", *[1] * 20)
print(struct.unpack("20f", spirv.run({str(SCALE)!r}, {{"data": data}})["data"])[4])"""
    assert subprocess.check_output([sys.executable, "-P", "-c", code]).split() == [b"3.0"]


def test_push_constants_uniforms_and_arrays_of_descriptors(engine):
    module = compute(
        "data[i] = parts[1].n * scale + parts[0].n + data.length() + table[i];",
        """layout(binding = 1) uniform U { uint n; } parts[2];
        layout(push_constant) uniform P { layout(offset = 8) uint scale; uint table[2]; };""",
        size=2,
    )
    resources = {"D": [0, 0, 0], "parts": [{"n": 1}, {"n": 10}]}
    for push in ({"scale": 5, "table": [100, 200]}, np.array([0, 0, 5, 100, 200], "u4")):
        assert spirv.run(module, resources, push=push, engine=engine)["D"].tolist() == [154, 254, 0]


def test_atomics(engine):
    body = """atomicAdd(data[0], i); atomicMax(data[1], i); atomicMin(data[2], i + 3);
        atomicOr(data[3], 1 << i % 8); atomicAnd(data[4], ~i); atomicXor(data[5], i * i);
        if (atomicCompSwap(data[6], 0, 1) == 0) atomicAdd(data[7], 1); atomicExchange(data[8], 4);
        atomicAdd(wide, uint64_t(1) << 33); atomicAdd(real, 0.5);"""
    module = compute(body, "layout(binding = 1) buffer W { uint64_t wide; float real; };", 50)
    result = spirv.run(module, {"D": [0, 0, 99, 0, 255, 0, 0, 0, 0], "W": {}}, 2, engine=engine)
    squares = np.bitwise_xor.reduce(np.arange(100) ** 2)
    assert result["D"].tolist() == [4950, 99, 3, 255, 128, squares, 1, 1, 4]
    assert result["W"] == {"wide": 100 << 33, "real": 50}


def test_buffer_device_addresses():
    module = compute(
        "for (Node n = first; uint64_t(n) != 0; n = n.next) { data[0] += n.value; n.value = 0; }",
        """layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(push_constant) uniform P { Node first; };""",
    )
    nodes = {0x1000: np.array([0x2010, 5], "u8"), 0x2000: np.array([0, 0, 0, 7], "u8")}
    result = spirv.run(module, {"D": [0], **nodes}, push={"first": 0x1000})
    assert (result["D"].tolist(), result[0x2000].tolist()) == ([12], [0] * 4)
    with pytest.raises(spirv.ExecutionError, match="out of bounds"):
        spirv.run(module, {"D": [0], **nodes}, push={"first": 0x3000})


def test_printf():
    module = compute(
        'debugPrintfEXT("%u: %.1v2f %d%% %x", i, vec2(i, 0.25), -int(i), 255);', size=2
    )
    assert spirv.run(module).printed == ["0: 0.0, 0.2 0% ff", "1: 1.0, 0.2 -1% ff"]


@pytest.mark.parametrize(
    ("resources", "keywords", "message"),
    [
        ({}, {}, r"needs the resource 'data' \(set 0, binding 0\).* offset, values"),
        ({"dat": b""}, {}, "no resource 'dat'.*'data'"),
        ({"data": b"1"}, {}, "needs at least 16 bytes"),
        ({"data": {"ofset": 1}}, {}, "no member is named 'ofset'"),
        ({"data": {"values": [[1, 2]]}}, {}, r"values: expected the shape \(n, 3\)"),
        ({"data": {}}, {"specialization": {"F": 1}}, "no specialization constant 'F'"),
        ({"data": {}}, {"entry_point": "other"}, "'main'"),
        ({"data": {}}, {"size": 4}, "takes groups="),
        ({"data": {}}, {"subgroup_size": 3}, "power of two"),
    ],
)
def test_mistakes_say_what_the_shader_expects(resources, keywords, message):
    with pytest.raises(spirv.Error, match=message):
        spirv.run(SCALE, resources, **keywords)


SLANG = """struct Light { float3 color; float power; };
struct Params { float3x4 m; float weights[3]; Light lights[2]; };
[[vk::binding(1)]] ConstantBuffer<Params> u;
[[vk::binding(0)]] RWStructuredBuffer<float> data;
[numthreads(3, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
    data[id.x] = mul(u.m, float4(u.lights[1].color, 1))[id.x] * u.weights[id.x];
}"""
GLSL = """struct Light { vec3 color; float power; };
layout(binding = 1, ORDER) uniform Params { mat4x3 m; float weights[3]; Light lights[2]; } u;"""


@pytest.mark.parametrize("order", ["row", "column"])
@pytest.mark.parametrize("language", ["glsl", "slang"])
def test_one_dict_fills_each_compilers_block(language, order):
    if language == "slang":
        module = slang("compute", SLANG, f"-matrix-layout-{order}-major")
    else:
        body = "data[i] = (u.m * vec4(u.lights[1].color, 1))[i] * u.weights[i];"
        module = compute(body, GLSL.replace("ORDER", f"{order}_major"), 3, "float")
    matrix = np.arange(12).reshape(3, 4)
    values = {"m": matrix, "weights": [1, 2, 3], "lights": [{}, {"color": (1, 10, 100)}]}
    result = spirv.run(module, {"u": values, "data": np.zeros(3, "f4")})
    assert (result["data"] == matrix @ (1, 10, 100, 1) * (1, 2, 3)).all()
    block = spirv.reflect(module).bindings["u"]
    back = block.unpack(block.pack(values))
    assert (back["m"] == matrix).all() and back["lights"][0]["power"] == 0


def test_call_broadcasts(lighting):
    distances = np.linspace(0, 3, 700)
    result = spirv.call(lighting, "falloff", distances[:, None], [2.0, 4.0])
    assert np.allclose(result, np.maximum(1 - distances[:, None] / (2, 4), 0) ** 2, atol=1e-6)
    assert spirv.call(lighting, "falloff", 1, 2) == 0.25
    with pytest.raises(spirv.Error, match="takes 2 arguments, not 1"):
        spirv.call(lighting, "falloff", 1)
    with pytest.raises(spirv.Error, match=r"no function 'fallof'.*falloff"):
        spirv.call(lighting, "fallof")


@pytest.mark.parametrize("flags", [(), ("-gVS",)])
def test_call_returns_out_parameters(flags):
    module = fragment(
        "float a, b = 1; Ray r; color.x = split(p.x, a, b) + a + b; color.y = at(r, mat2(1), "
        "true).x;",
        """float split(float x, out float whole, inout float sum) {
            whole = floor(x); sum += x; x -= whole; return x;
        }
        struct Ray { vec2 start; float t; };
        vec2 at(Ray ray, mat2 m, bool on) { return on ? m * ray.start * ray.t : vec2(0); }""",
        flags,
    )
    assert np.array_equal(
        spirv.call(module, "split", [1.5, 2.25], 10), [[0.5, 0.25], [1, 2], [11.5, 12.25]]
    )
    ray = {"start": (1, 10), "t": [1, 2]}
    assert spirv.call(module, "at", ray, [[1, 2], [3, 4]], True).tolist() == [[21, 43], [42, 86]]
