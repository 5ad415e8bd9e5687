"""What the host creates for a pipeline, and what trimming leaves of its stages."""

import itertools
import pickle
import re

import pytest
import spirv_tools
from sketches import sketch, slot

import spirv
from spirv import ShaderStage as S


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("texture", None, ("SAMPLED_IMAGE", 1, S.VERTEX, "a")),
        ("texture[2]", "texture[5]", ("SAMPLED_IMAGE", 5, S.VERTEX | S.FRAGMENT, "a")),
        ("texture[5]", "texture[]", ("SAMPLED_IMAGE", None, S.VERTEX | S.FRAGMENT, "a")),
        ("Sampler", "texture", ("COMBINED_IMAGE_SAMPLER", 1, S.VERTEX | S.FRAGMENT, "b")),
        ("combined", "Sampler", ("COMBINED_IMAGE_SAMPLER", 1, S.VERTEX | S.FRAGMENT, "a")),
        ("Sampler", "Sampler", ("SAMPLER", 1, S.VERTEX | S.FRAGMENT, "a")),
        ("image", "texture", ("STORAGE_IMAGE", 1, S.VERTEX | S.FRAGMENT, "a")),
    ],
)
def test_a_slot_suits_all_its_variables(first, second, merged):
    vertex = sketch("Vertex", f"UniformConstant {first} a {slot(3, 2)}")
    fragment = sketch("Fragment", *[f"UniformConstant {second} b {slot(3, 2)}"] * bool(second))
    ((set, binding, kind, *rest),) = spirv.pipeline(fragment, vertex).bindings
    assert (set, binding, kind.name, *rest) == (2, 3, *merged)


def test_slots_are_in_order_and_a_missing_set_is_the_first():
    places = [slot(0, 1), "Binding 7", slot(2), slot(2)]
    variables = (f"UniformConstant image[2] v{n} {place}" for n, place in enumerate(places))
    pipeline = spirv.pipeline(
        sketch("Vertex", f"UniformConstant Sampler[] s {slot(9)}", *variables)
    )
    assert [(b.set, b.binding) for b in pipeline.bindings] == [(0, 2), (0, 7), (0, 9), (1, 0)]
    assert {b.stages for b in pipeline.bindings} == {S.VERTEX}
    assert [(kind.name, n) for kind, n in pipeline.pool_sizes.items()] == [
        ("SAMPLER", 1),
        ("STORAGE_IMAGE", 6),
    ]


@pytest.mark.parametrize(("version", "count"), [((1, 3), 0), ((1, 4), 1)])
@pytest.mark.parametrize("idle", [f"Uniform {{int@0}} u {slot(1)}", "PushConstant {int@0} p"])
def test_what_an_entry_point_lists_counts_as_used(idle, version, count):
    used = f"UniformConstant image i {slot(0)}"
    pipeline = spirv.pipeline(sketch("GLCompute", used, f"unused {idle}", version=version))
    assert len(pipeline.bindings) + len(pipeline.push_constant_ranges) == 1 + count
    assert pipeline.problems == []


PUSHES = [
    ({"Vertex": "{vec4@0}"}, [(S.VERTEX, 0, 16)]),
    ({"Vertex": "{vec2@40,float@32}"}, [(S.VERTEX, 32, 16)]),
    ({"Vertex": "{float@8}", "Fragment": "{float@8}"}, [(S.VERTEX | S.FRAGMENT, 8, 4)]),
    ({"Vertex": "{vec4@16}", "Fragment": "{vec2@0}"}, [(S.FRAGMENT, 0, 8), (S.VERTEX, 16, 16)]),
    ({"Vertex": "{vec4@0}", "Fragment": "{float@12}"}, [(S.VERTEX, 0, 16), (S.FRAGMENT, 12, 4)]),
]


def pushing(blocks):
    return spirv.pipeline(*(sketch(model, f"PushConstant {t} p") for model, t in blocks.items()))


@pytest.mark.parametrize(("blocks", "ranges"), PUSHES)
def test_push_ranges(blocks, ranges):
    pipeline = pushing(blocks)
    assert pipeline.push_constant_ranges == ranges
    assert pipeline.needs.limits["maxPushConstantsSize"].value == max(o + n for _, o, n in ranges)


def test_stages_of_one_kind_have_one_range():
    misses = (sketch("MissKHR", f"PushConstant {{float@{at}}} p") for at in (8, 32, 16))
    assert spirv.pipeline(*misses).push_constant_ranges == [(S.MISS_KHR, 8, 28)]


# Inputs; each attribute's location, format, offset, size and name; the stride.
ATTRIBUTES = [
    ([], [], 0),
    (["vec2 b Location 3", "int a Location 1", "int n BuiltIn VertexIndex"],
     ["1 R32_SINT 0 4 a", "3 R32G32_SFLOAT 4 8 b"], 12),
    (["mat2x3 m Location 1"],
     ["1 R32G32B32_SFLOAT 0 12 m[0]", "2 R32G32B32_SFLOAT 12 12 m[1]"], 24),
    (["vec4[2] a Location 0"],
     ["0 R32G32B32A32_SFLOAT 0 16 a[0]", "1 R32G32B32A32_SFLOAT 16 16 a[1]"], 32),
    (["vec2 b Location 0, Component 2", "float a Location 0"],
     ["0 R32G32B32A32_SFLOAT 0 16 b"], 16),
    (["float a Location 0", "double d Location 1, Component 2", "float b Location 2"],
     ["0 R32_SFLOAT 0 4 a", "1 R64G64_SFLOAT 8 16 d", "2 R32_SFLOAT 24 4 b"], 32),
    (["dvec3 d Location 0"], ["0 R64G64B64_SFLOAT 0 24 d"], 24),
    (["dvec3[2] d Location 0"],
     ["0 R64G64B64_SFLOAT 0 24 d[0]", "2 R64G64B64_SFLOAT 24 24 d[1]"], 48),
    (["hvec3 h Location 0", "float a Location 1", "half b Location 2"],
     ["0 R16G16B16_SFLOAT 0 6 h", "1 R32_SFLOAT 8 4 a", "2 R16_SFLOAT 12 2 b"], 16),
]  # fmt: skip


def fed(inputs):
    capabilities = "StorageInputOutput16 Float16" * ("half" in "".join(inputs))
    vertex = sketch("Vertex", *(f"Input {line}" for line in inputs), capabilities=capabilities)
    return spirv.pipeline(vertex, sketch("Fragment"))


@pytest.mark.parametrize(("inputs", "attributes", "stride"), ATTRIBUTES)
def test_vertex_attributes(inputs, attributes, stride):
    pipeline = fed(inputs)
    rows = [
        f"{a.location} {a.format.name} {a.offset} {a.size} {a.name}" for a in pipeline.vertex_inputs
    ]
    assert (rows, pipeline.vertex_stride) == (attributes, stride)


@pytest.mark.thorough
def test_the_layer_accepts_those_ranges_and_attributes(layer):
    """Lavapipe has only the inputs of 32 bits."""
    narrow = [fed(inputs) for inputs, rows, _ in ATTRIBUTES if all("R32" in row for row in rows)]
    for pipeline in [*narrow, *(pushing(blocks) for blocks, _ in PUSHES)]:
        assert layer(pipeline) == set(), layer.report


def test_only_a_vertex_stage_has_attributes_and_only_of_numbers():
    assert spirv.pipeline(sketch("Fragment", "Input float a Location 0")).vertex_inputs == []
    with pytest.raises(spirv.Error, match="no vertex format suits the input 'a', a bool"):
        _ = fed(["bool a Location 0"]).vertex_inputs


MEMBERS = """float vec2 vec3 double dvec3 float[2:4] float[2:16] vec2[2:8] vec3[2:12] vec3[2:16]
    mat2:8 mat2:16 mat2x3:8r mat3x2:8r mat2x3:16 mat3:12 mat2:8[2:16] {float@0} {vec3@0} {vec2@4}
    {float@0,vec2@8} {float@0}[2:4] {vec2@0}[2:16] {vec3@4}"""
# What each rule adds to Vulkan 1.0, and spirv-val's name for it.
RELAXATIONS = {
    None: [],
    "VK_KHR_relaxed_block_layout": ["RelaxBlockLayout"],
    "uniformBufferStandardLayout": ["RelaxBlockLayout", "UniformBufferStandardLayout"],
    "scalarBlockLayout": ["ScalarBlockLayout"],
}
# spirv-val relaxes the alignment of a struct of vectors too, which the specification doesn't. It
# also lets a member lie in the padding of an array's last element, and we don't.
STRICTER = r"^{({|float@\d+,{)[^}]*vec|^{float@\d+,.*\[2:16\]"


@pytest.mark.parametrize("storage", ["Uniform", "Buffer"])
def test_a_block_needs_the_least_layout_that_spirv_val_accepts(storage):
    blocks = [f"{{{type}@{at}}}" for type in MEMBERS.split() for at in (0, 4, 8, 12, 16, 24, 32)]
    blocks += [
        f"{{float@{at},{type}@0}}" for type in MEMBERS.split() for at in (4, 8, 12, 16, 24, 28, 32)
    ]
    modules = [sketch("GLCompute", f"{storage} {b} v {slot(0)}", version=(1, 0)) for b in blocks]
    verdicts = [spirv_tools.complaints(modules, "vulkan1.0", o) for o in RELAXATIONS.values()]
    wrong = {}
    for block, module, *complaints in zip(blocks, modules, *verdicts, strict=True):
        needs = spirv.pipeline(module).needs
        ours = [name for name in RELAXATIONS if name in needs.features | needs.extensions] or [None]
        allowing = list(itertools.compress(RELAXATIONS, (not text for text in complaints)))
        is_stricter = ours == ["scalarBlockLayout"] and re.search(STRICTER, block)
        if allowing and ours != allowing[:1] and not (is_stricter and len(allowing) > 1):
            wrong[block] = ours, allowing
    assert wrong == {} and all(0 < verdict.count("") < len(blocks) for verdict in verdicts)


def passing(model, inputs, outputs, **keywords):
    """Each output comes from the input at its location."""
    type = "float[1]" if model == "Geometry" else "float"
    variables = [f"unused Input {type} i{n} Location {n}" for n in inputs]
    variables += [f"unused Output float o{n} Location {n}" for n in outputs]
    take = (
        "OpCompositeExtract <float> %v{0} 0" if model == "Geometry" else "OpFNegate <float> %v{0}"
    )
    copy = f"%v{{0}} = OpLoad <{type}> %i{{0}} %w{{0}} = {take} OpStore %o{{0}} %w{{0}}"
    code = " ".join(map(copy.format, outputs))
    return sketch(model, *variables, "Output vec4 p BuiltIn Position", code=code, **keywords)


@pytest.mark.parametrize(
    ("modes", "left"),
    [("", [([1], [1]), ([1], [1]), ([1], [1])]), ("Xfb", [([0, 1, 2], [0, 1, 2]), ([1], [1])])],
)
def test_trimming_goes_back_through_all_stages_but_spares_what_is_captured(modes, left):
    vertex = passing("Vertex", range(3), range(3), modes=modes)
    stages = vertex, passing("Geometry", range(3), range(2)), passing("Fragment", range(2), [1])
    trimmed = list(map(spirv.reflect, spirv.pipeline(*stages).trimmed()))
    assert [[entry.stage.name for entry in r.entry_points] for r in trimmed] == [
        ["Vertex"], ["Geometry"], ["Fragment"]
    ]  # fmt: skip
    found = [([v.location for v in r.inputs], [v.location for v in r.outputs]) for r in trimmed]
    assert [(inputs, outputs[:-1]) for inputs, outputs in found][: len(left)] == left
    assert [outputs[-1] for _, outputs in found] == [None] * 3


def test_trimming_keeps_an_output_that_other_invocations_read():
    outputs = "Output float[3] read Location 0", "Output float[3] idle Location 1"
    copy = "%x = OpLoad <float[3]> %read OpStore %read %x"
    control = sketch("TessellationControl", *outputs, code=copy)
    first, _ = spirv.pipeline(control, sketch("TessellationEvaluation")).trimmed()
    assert [v.name for v in spirv.reflect(first).outputs] == ["read"]


def test_trimming_gives_each_entry_point_a_module(case):
    pipeline = spirv.pipeline(case("entry_points_shared_name.spvasm"))
    stages = [[e.stage for e in spirv.reflect(m).entry_points] for m in pipeline.trimmed()]
    assert stages == [[entry.stage] for entry in pipeline.entry_points] and len(stages) > 1


def test_trimming_leaves_the_outputs_of_a_stage_that_feeds_none():
    first, _ = spirv.pipeline(passing("Vertex", [0], [0]), sketch("GLCompute")).trimmed()
    assert len(spirv.reflect(first).outputs) == 2


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([], "a pipeline needs at least one stage"),
        ([(sketch("Vertex"), "b")], "an entry point named 'b'; the module has 'main'$"),
        (["OpCapability Shader"], "a stage needs an entry point; the module has none$"),
        ([sketch("Kernel")], "'main' is a Kernel entry point, which is no stage"),
    ],
)
def test_what_is_no_pipeline(sources, message):
    with pytest.raises(spirv.Error, match=message):
        spirv.pipeline(*sources)


def test_its_plain_data_and_its_pickle():
    vertex = sketch("Vertex", "Input vec2 a Location 1", "PushConstant {int@4} p", name="v")
    fragment = sketch(
        "Fragment", f"UniformConstant Sampler s {slot(2, 1)}", "Input int b Location 0"
    )
    pipeline = spirv.pipeline(fragment, (vertex, "v"))
    plain = pipeline.to_dict()
    assert pickle.loads(pickle.dumps(pipeline)).to_dict() == plain
    needs, (problem,) = plain.pop("needs"), plain.pop("problems")
    assert plain == {
        "schema_version": 1,
        "stages": [{"stage": "VERTEX", "entry_point": "v"},
                   {"stage": "FRAGMENT", "entry_point": "main"}],
        "bindings": [{"set": 1, "binding": 2, "descriptor_type": "SAMPLER", "count": 1,
                      "stages": ["FRAGMENT"], "name": "s"}],
        "push_constant_ranges": [{"stages": ["VERTEX"], "offset": 4, "size": 4}],
        "vertex_inputs": [{"location": 1, "format": "R32G32_SFLOAT", "offset": 0, "size": 8,
                           "name": "a"}],
        "vertex_stride": 8,
        "pool_sizes": {"SAMPLER": 1},
    }  # fmt: skip
    assert "isn't written" in problem["message"] and "SAMPLER" in repr(pipeline)
    assert needs[0] == {"kind": "version", "name": "1.1", "value": None, "alternatives": [],
                        "cause": "SPIR-V 1.3, in the vertex stage 'v'"}  # fmt: skip
    values = [need["value"] for need in spirv.pipeline(sketch("GLCompute")).to_dict()["needs"]]
    assert values == [None, [1, 1, 1], 1]
