"""Reflection of our own cases. Their .expect.txt values are model-labelled from Vulkan's rules."""

import json
import pickle
import struct

import numpy
import pytest
import reference

import spirv
from spirv import BuiltIn, ExecutionMode, ExecutionModel


def expected_rows(name):
    """Each line of a case's expectations: its bare words, and its key=value pairs."""
    for line in (reference.CASES / f"{name}.expect.txt").read_text().splitlines():
        if not line.startswith("#"):
            words = line.split()
            yield [w for w in words if "=" not in w], dict(w.split("=") for w in words if "=" in w)


def spelt(**values):
    def spell(value):
        if isinstance(value, (tuple, list)):
            return ",".join(map(spell, value))
        return {"None": "runtime", "True": "yes", "False": "no"}.get(str(value), str(value))

    return {key: spell(value) for key, value in values.items()}


def binding_facts(b):
    return spelt(
        set=b.set, binding=b.binding, type=b.descriptor_type.name, count=b.count, size=b.size,
        fixed_size=b.size, used=b.used, name=b.name,
        input_attachment_index=b.input_attachment_index,
        member_offsets=[m.offset for m in b.members],
    )  # fmt: skip


def member_facts(m):
    matrix = m.type.element if m.dims else m.type
    return spelt(
        offset=m.offset, size=m.size, dims=m.dims, array_stride=m.array_strides, used=m.used,
        array_strides=m.array_strides, element_member_offsets=[inner.offset for inner in m.members],
        matrix_stride=m.matrix_stride, major="row" if m.row_major else "column",
        columns=matrix.count, rows=matrix.element and matrix.element.count,
    )  # fmt: skip


@pytest.mark.parametrize(
    "file",
    [
        "descriptor_kinds.frag",
        "matrix_majors.vert",
        "storage_sizes.comp",
        "untyped_pointers.spvasm",
        "push_offset.frag",
    ],
)
def test_blocks(case, file):
    reflection, facts = spirv.reflect(case(file)), []
    for b in reflection.bindings:
        facts += [
            binding_facts(b),
            *map(member_facts, b.members * ("kinds" not in file and "untyped" not in file)),
        ]
    for p in reflection.push_constants:
        facts += [
            spelt(range_offset=p.offset, range_size=p.size, end=p.offset + p.size),
            *map(member_facts, p.members),
        ]
    for (_, expected), actual in zip(expected_rows(file.split(".")[0]), facts, strict=True):
        assert expected == {key: actual[key] for key in expected}


def test_buffer_references(case):
    reflection = spirv.reflect(case("buffer_reference_cycle.comp"))
    (roots,) = reflection.push_constants
    assert (reflection.bindings, roots.offset, roots.size) == ([], 0, 24)
    assert [(m.name, m.offset, m.size, m.used) for m in roots.members] == [
        ("depth", 0, 4, False), ("from", 8, 8, True), ("to", 16, 8, True),
    ]  # fmt: skip
    branch = roots.members[1].pointee
    leaves, parent = branch.members
    assert (branch.size, leaves.dims, leaves.array_strides, parent.offset) == (24, (2,), (8,), 16)
    assert parent.pointee is branch
    assert (leaves.pointee.size, [(m.offset, m.used) for m in leaves.pointee.members]) == (
        12,
        [(0, False), (8, True)],
    )
    assert [p["type"] for p in reflection.to_dict()["buffer_references"]] == ["Branch", "Leaf"]
    assert pickle.loads(pickle.dumps(reflection)) == reflection


def test_entry_points_with_one_name(case):
    compute, vertex = spirv.reflect(case("entry_points_shared_name.spvasm")).entry_points
    assert (compute.name, compute.stage, vertex.stage) == (
        "main",
        ExecutionModel.GLCompute,
        ExecutionModel.Vertex,
    )
    assert (compute.workgroup_size, compute.workgroup_size_spec_ids) == (
        (48, 1, 1),
        (2, None, None),
    )
    kinds = [[b.descriptor_type.name for b in entry.bindings] for entry in (compute, vertex)]
    assert (kinds, vertex.workgroup_size) == ([["STORAGE_BUFFER"], ["UNIFORM_BUFFER"]], None)


def test_sizes_from_specialization_constants(case):
    module = case("spec_sized_arrays.comp")
    default, special = spirv.reflect(module), spirv.reflect(module, {5: 10, 9: 2})
    assert ([b.count for b in default.bindings], [b.count for b in special.bindings]) == (
        [3, 7],
        [10, 21],
    )
    assert [r.entry_points[0].workgroup_size for r in (default, special)] == [(8, 4, 1), (2, 4, 1)]
    assert default.entry_points[0].workgroup_size_spec_ids == (9, None, None)
    assert {(c.spec_id, str(c.type), c.default) for c in special.spec_constants} == {
        (5, "int", 3),
        (9, "uint", 8),
    }


def test_inputs_and_outputs(case):
    (entry,) = spirv.reflect(case("interface_locations.vert")).entry_points
    variables = {v.name: v for v in entry.inputs + entry.outputs}
    for (_, *name), expected in expected_rows("interface_locations"):
        if name:
            v = variables[name[0]]
            actual = spelt(
                location=v.location, component=v.component, locations=v.locations, flat=v.flat
            )
            assert (
                expected.items()
                <= (actual | dict.fromkeys(["format", "column_format"], v.format.name)).items()
            )
    assert [(v.built_in, v.location) for v in entry.inputs if v.location is None] == [
        (BuiltIn.VertexIndex, None)
    ]
    built_ins = [(v.built_in.name, v.used) for v in entry.outputs if v.location is None]
    assert built_ins == [
        ("Position", True),
        ("PointSize", False),
        ("ClipDistance", False),
        ("CullDistance", False),
    ]


def compiled(tmp_path, name, source, *flags):
    (tmp_path / name).write_text(source)
    return spirv.reflect(reference.compile_glsl(tmp_path / name, *flags))


def test_per_vertex_arrays_are_not_locations(tmp_path):
    reflection = compiled(tmp_path, "a.tesc", """#version 450
        layout(vertices = 3) out;
        layout(location = 1) in vec2 uv[];
        layout(location = 2) patch out float weights[2];
        void main() { weights[0] = uv[0].x; gl_TessLevelOuter[0] = 1; }""")  # fmt: skip
    facts = [(str(v.type), v.arrayed, v.locations) for v in reflection.inputs + reflection.outputs]
    assert facts == [("vec2", True, 1), ("float[2]", False, 2), ("float[4]", False, 0)]
    assert reflection.entry_points[0].execution_modes == {ExecutionMode.OutputVertices: (3,)}


def test_access_and_use(tmp_path):
    reflection = compiled(tmp_path, "a.comp", """#version 450
        struct Pair { float a, b; };
        layout(binding = 0) readonly buffer In { Pair pairs[4]; Pair whole; float idle; } source;
        layout(binding = 1, r32f) writeonly uniform image2DArray target;
        layout(binding = 2) buffer Dead { float x; };
        void never() { x = 1; }
        void main() {
            Pair p = source.whole;
            imageStore(target, ivec3(0), vec4(source.pairs[gl_LocalInvocationIndex].b + p.a));
        }
        """, "--keep-uncalled")  # fmt: skip
    source, target, _ = reflection.bindings
    assert [(b.read_only, b.write_only, b.used) for b in reflection.bindings] == [
        (True, False, True), (False, True, True), (False, False, False),
    ]  # fmt: skip
    assert [(m.used, [inner.used for inner in m.members]) for m in source.members] == [
        (True, [False, True]), (True, [True, True]), (False, []),
    ]  # fmt: skip
    assert target.image == (spirv.Dim.Dim2D, 0, True, False, 2, spirv.ImageFormat.R32f)
    assert reflection.entry_points[0].bindings == [source, target]


def test_dtype_is_the_buffer_to_upload(lighting):
    scene = spirv.reflect(lighting).bindings[0]
    data = numpy.zeros(1, scene.dtype())
    data["normal_matrix"]["value"] = numpy.arange(9).reshape(3, 3)
    data["lights"]["color"][0, 2] = 7, 8, 9
    floats = struct.unpack("80f", data.tobytes())
    assert floats[:12] == (0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0)
    assert floats[16 + 2 * 8 + 4 :][:4] == (7, 8, 9, 0)


def test_dtype_of_runtime_arrays_and_row_major_matrices(case):
    fixed, padded, tight = spirv.reflect(case("storage_sizes.comp")).bindings
    assert [b.dtype(5).itemsize for b in (fixed, padded, tight)] == [100, 96, 64]
    assert (fixed.dtype()["grid"].shape, tight.dtype(5)["points"].shape) == ((3, 2), (5, 3))
    (frames,) = spirv.reflect(case("matrix_majors.vert")).bindings
    assert (frames.dtype()["by_column"].shape, frames.dtype()["bones"].shape) == ((2, 4), (2, 3, 4))
    assert (
        spirv.reflect(case("push_offset.frag")).push_constants[0].dtype().fields["shift"][1] == 24
    )


def test_kernel_arguments(case):
    (kernel,) = spirv.reflect(case("ext_opencl_literals.spvasm")).entry_points
    assert (kernel.name, [str(a.type) for a in kernel.arguments]) == (
        "pack",
        ["float*", "float16_t*"],
    )
    assert kernel.arguments[0].type.storage_class is spirv.StorageClass.CrossWorkgroup


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('OpEntryPoint Vertex %f "main"', r"OpEntryPoint\): %1 isn't a function"),
        (
            "OpDecorate %c SpecId 0 %t = OpTypeBool %c = OpUndef %t %c = OpSpecConstantTrue %t",
            r"OpSpecConstantTrue\): %1 is already defined",
        ),
        ("%t = OpTypeVoid %v = OpVariable %t Uniform", r"OpVariable\): %1 isn't a pointer"),
        ("%p = OpTypePointer Uniform %s %v = OpVariable %p Uniform", "%2 is not defined"),
        (
            "%s = OpTypeBool %p = OpTypePointer Uniform %s %v = OpVariable %p Uniform",
            "must be a struct",
        ),
        (
            "%s = OpTypeBool %p = OpTypePointer Input %s %v = OpUndef %s %v = OpVariable %p Input",
            r"OpVariable\): %3 is already defined",
        ),
        (
            "%i = OpTypeInt 64 0 %n = OpConstant %i 0x4000000000000000 %a = OpTypeArray %i %n "
            "%s = OpTypeStruct %a %p = OpTypePointer Uniform %s %v = OpVariable %p Uniform",
            r"OpVariable\): sizes and counts are limited to 64 bits",
        ),
    ],
)
def test_senseless_modules(text, message):
    with pytest.raises(spirv.Error, match=message):
        spirv.reflect(spirv.assemble(text))


def test_the_whole_corpus_reflects_to_json_and_dtypes(corpus):
    for name, binary in corpus.items():
        reflection = spirv.reflect(binary)
        assert json.loads(json.dumps(reflection.to_dict(), allow_nan=False)) == reflection.to_dict()
        for b in reflection.bindings:
            assert not b.members or b.dtype().itemsize == b.size, name


def test_the_schema_is_documented(case, lighting):
    def keys(value):
        if isinstance(value, dict):
            value = {key: inner for key, inner in value.items() if key != "execution_modes"}
            return {*value, *keys(list(value.values()))}
        return {key for item in value for key in keys(item)} if isinstance(value, list) else set()

    modules = lighting, case("buffer_reference_cycle.comp"), case("ext_opencl_literals.spvasm")
    manual = (reference.ROOT / "docs/reflection.md").read_text()
    assert [
        key
        for key in keys([spirv.reflect(m).to_dict() for m in modules])
        if f"`{key}`" not in manual
    ] == []
