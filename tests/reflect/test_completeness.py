"""Nothing that the host must supply is absent from a reflection."""

import numpy as np
import reference
import sound
from glsl import compute, shader, slang
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import spirv


def reflected(name):
    path = reference.CASES / name
    return spirv.reflect(
        path
        if path.suffix == ".spvasm"
        else reference.compile_glsl(path, "--target-env", "vulkan1.3")
    )


def test_a_push_range_is_whole_words():
    (block,) = reflected("push_range_narrow.comp").push_constants
    assert (block.offset, block.size, block.dtype().itemsize, len(block.pack({}))) == (0, 8, 8, 8)


def test_tile_attachments():
    found = [
        (b.binding, b.descriptor_type.name, b.used)
        for b in reflected("tile_attachment.frag").bindings
    ]
    assert found == [(3, "STORAGE_IMAGE", True), (4, "COMBINED_IMAGE_SAMPLER", True)]


def test_a_pointers_stride():
    reflection = reflected("pointer_stride.spvasm")
    (items,) = [
        m
        for b in (*reflection.bindings, *reflection.push_constants)
        for m in b.members
        if m.pointee
    ]
    assert (items.pointer_stride, items.pointee.size, items.pointee.dtype().itemsize) == (
        16,
        12,
        16,
    )


def test_flags_on_an_array_of_blocks():
    edges = reflected("block_array_flags.tesc").outputs["edges"]
    assert (edges.patch, edges.arrayed, edges.location, edges.locations) == (True, False, 0, 4)


def test_graph_entry_points():
    (entry,) = reflected("graph_entry.spvasm").entry_points
    assert entry.name == "copy"
    assert [(b.binding, b.descriptor_type.name) for b in entry.bindings] == [
        (0, "TENSOR_ARM"),
        (1, "TENSOR_ARM"),
    ]


def test_reads_and_writes_follow_calls_and_atomics():
    module = compute(
        "put(source.n + data.length()); atomicAdd(both.n, 1);",
        """layout(binding = 1) buffer A { uint n; } source;
            layout(binding = 2) buffer B { uint n; } sink;
        layout(binding = 3) buffer C { uint n; } both; void put(uint n) { sink.n = n; }""",
    )
    found = [(own.reads, own.writes) for own in spirv.reflect(module).bindings]
    assert found == [(False, False), (True, False), (False, True), (True, True)]


def test_records_payloads_and_workgroup_memory():
    module = shader(
        "rchit",
        """layout(shaderRecordEXT) buffer Record { vec3 tint; float gloss; } record;
        layout(location = 0) rayPayloadInEXT vec4 payload; hitAttributeEXT vec2 weights;
        layout(location = 1) callableDataEXT uint argument;
        void main() { payload = vec4(record.tint, weights.x); executeCallableEXT(argument, 1); }""",
    )
    found = {
        own.name: (own.storage_class.name, own.size) for own in spirv.reflect(module).variables
    }
    assert found == {
        "record": ("ShaderRecordBufferKHR", 16),
        "payload": ("IncomingRayPayloadKHR", 16),
        "weights": ("HitAttributeKHR", 8),
        "argument": ("CallableDataKHR", 4),
    }
    module = compute(
        "data[0] = uint(a[i].x) + b;", "shared vec4 a[10]; shared uint b; shared uint idle[9];"
    )
    assert spirv.reflect(module).entry_points[0].workgroup_memory == 164


def test_opengls_uniforms_and_counters(tmp_path):
    (tmp_path / "old.vert").write_text("""#version 450
        layout(location = 3) uniform mat4 m; layout(binding = 0, offset = 8) uniform atomic_uint n;
        void main() { gl_Position = m[atomicCounterIncrement(n)]; }""")
    binary = reference.run(
        "glslang", "--quiet", "-G", tmp_path / "old.vert", "-o", "/dev/stdout"
    ).stdout
    variables = spirv.reflect(binary).variables
    assert (variables["m"].location, variables["n"].binding, variables["n"].offset) == (3, 0, 8)


def test_dxcs_counters_user_types_and_heaps(corpus):
    bindings = [
        own
        for name, binary in corpus.items()
        if name.startswith("reflect/")
        for own in spirv.reflect(binary).bindings
    ]
    assert any(own.counter_id for own in bindings)
    assert any(own.user_type and "rwstructuredbuffer" in own.user_type for own in bindings)
    heaps = spirv.reflect(corpus["reflect/descriptor_heap/glsl/bindless.frag.spv"]).variables
    assert spirv.BuiltIn.ResourceHeapEXT in [own.built_in for own in heaps]


def test_a_port_is_compared_through_its_compilers_wrappers():
    def port(gap):
        return spirv.reflect(
            slang(
                "compute",
                f"""struct P {{ float4x4 m; float4 gap[{gap}]; float4 tint; }};
            [[vk::binding(1)]] ConstantBuffer<P> u;
            [[vk::binding(0)]] RWStructuredBuffer<float> data;
            [numthreads(1, 1, 1)] void main() {{ data[0] = mul(u.m, u.tint).x; }}""",
                "-matrix-layout-column-major",
            )
        )

    block = "layout(binding = 1) uniform P { mat4 m; vec4 gap[4]; vec4 tint; } u;"
    original = spirv.reflect(compute("data[0] = (u.m * u.tint).x;", block, kind="float"))
    assert original.compare(port(4)) == []
    assert "'tint' is at offset 128 in the first, and at 208" in str(original.compare(port(9)))


FLOATS = st.floats(width=32, allow_nan=False)


@given(
    arrays("f4", (3, 3), elements=FLOATS), st.lists(st.tuples(FLOATS, FLOATS, FLOATS), max_size=8)
)
def test_pack_agrees_with_the_dtype_and_with_unpack(matrix, colors):
    scene = spirv.reflect(reference.SHADERS / "lighting.frag.spv").bindings["scene"]
    data = scene.pack({"normal_matrix": matrix, "lights": [{"color": own} for own in colors]})
    (record,) = np.frombuffer(data, scene.dtype())
    assert (record["normal_matrix"]["value"] == matrix.T).all() and record["ambient"] == 0
    assert list(map(tuple, record["lights"]["color"][: len(colors)])) == colors
    assert scene.pack(scene.unpack(data)) == data


def test_every_block_of_the_corpus_packs_what_it_unpacks(corpus):
    def check(module):
        reflection = spirv.reflect(module)
        for block in (*reflection.bindings, *reflection.push_constants):
            if block.members and block.size < 10_000:
                zeros = block.pack({})
                assert block.pack(block.unpack(zeros)) == zeros

    assert (
        sound.failures(
            check, {name: b for name, b in corpus.items() if name.startswith("reflect/")}
        )
        == {}
    )
