"""What each invocation is told of its place, and what a run tells of each invocation."""

import numpy as np
import pytest
from execution.tables import LANES, Launch, Table
from glsl import compute, fragment, shader

import spirv

IDS = """layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(binding = 0, scalar) buffer D { uvec3 data[][6]; };
void main() {
    uvec3 all = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
    uvec3 rest = uvec3(gl_LocalInvocationIndex, 0, 0);
    rest.yz = SUBGROUPS;
    data[(id.z * all.y + id.y) * all.x + id.x] =
        uvec3[](id, gl_LocalInvocationID, gl_WorkGroupID, gl_NumWorkGroups, gl_WorkGroupSize, rest);
}"""
# The size of a workgroup, and how many there are.
GRIDS = [
    ((3, 2, 5), (2, 3, 4)),
    ((8, 4, 8), (3, 2, 2)),
    ((1, 1, 1), (7, 5, 9)),
    ((2, 4, 4), (1, 9, 1)),
]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("subgroups", ["uvec2(0)", "uvec2(gl_SubgroupID, gl_NumSubgroups)"])
@pytest.mark.parametrize(("size", "groups"), GRIDS)
def test_ids_in_three_dimensions(size, groups, subgroups, check):
    ids = np.indices(np.multiply(size, groups)[::-1]).reshape(3, -1)[::-1].T
    workgroup, local = np.divmod(ids, size)
    index = local @ (1, size[0], size[0] * size[1])
    rest = np.c_[index, index // 16, 0 * index + -(-np.prod(size) // 16)]
    rest[:, 1:] *= "gl_" in subgroups
    right = np.stack(np.broadcast_arrays(ids, local, workgroup, groups, size, rest), 1)
    result = spirv.run(
        shader("comp", IDS.replace("SUBGROUPS", subgroups)), {"D": np.zeros(right.shape, "u4")},
        groups, specialization=dict(enumerate(size)), subgroup_size=16, check=check,
    )  # fmt: skip
    assert (result["D"] == right).all()


@pytest.mark.parametrize(
    "built_in",
    ["gl_SubgroupInvocationID", "findLSB(gl_SubgroupEqMask.x)", "bitCount(gl_SubgroupLtMask.x)"],
)
def test_each_workgroup_starts_a_subgroup(built_in):
    module = compute(f"data[i] = {built_in};", size=6)
    result = spirv.run(module, {"D": np.zeros(18, "u4")}, 3, subgroup_size=4)
    assert result["D"].tolist() == [0, 1, 2, 3, 0, 1] * 3


def test_no_workgroups_do_nothing():
    module = compute("data[i] = 1;")
    assert spirv.run(module, {"D": bytes(4)}, (2, 0, 1))["D"] == bytes(4)


NATURAL_VALUES = {
    "gl_FragCoord.zw": (0, 1), "gl_PointCoord": (0.5, 0.5), "gl_SamplePosition": (0.5, 0.5),
    "gl_SampleID, gl_SampleMaskIn[0]": (0, 1), "gl_FrontFacing, gl_HelperInvocation": (1, 0),
    "gl_Layer, gl_ViewportIndex": (0, 0), "gl_PrimitiveID, gl_ClipDistance[1]": (0, 0),
    "gl_FragSizeEXT": (1, 1), "gl_FragInvocationCountEXT, gl_FragFullyCoveredNV": (1, 1),
    "gl_ViewIndex, gl_DeviceIndex": (0, 0), "gl_ShadingRateEXT, gl_CullDistance[0]": (0, 0),
}  # fmt: skip


def enabling(names):
    return "".join(f"\n#extension GL_{name} : enable\n" for name in names.split())


def test_a_pixel_has_one_sample_and_a_draw_has_one_of_everything():
    values = ", ".join(f"vec2({text})" for text in NATURAL_VALUES)
    declarations = enabling("""EXT_fragment_invocation_density EXT_multiview EXT_device_group
        NV_conservative_raster_underestimation EXT_fragment_shading_rate""")
    declarations += f"layout(location = 1) out vec2 values[{len(NATURAL_VALUES)}];"
    result = spirv.run(
        fragment(f"color = p.xyxy; values = vec2[]({values});", declarations), size=(35, 18)
    )
    assert (result.outputs["values"] == list(NATURAL_VALUES.values())).all()
    assert (result.outputs["color"][..., :2] == np.indices((35, 18)).T + 0.5).all()
    text = """void main() {
        gl_Position = vec4(gl_BaseVertex, gl_BaseInstance, gl_DrawID, gl_VertexIndex);
    }"""
    positions = spirv.run(shader("vert", text), size=600).outputs["gl_Position"]
    assert (positions == np.outer(range(600), (0, 0, 0, 1))).all()


@pytest.mark.parametrize("size", [1, 300])
def test_inputs_and_outputs_of_every_width_keep_to_their_rows(size):
    module = shader(
        "vert",
        """layout(location = 0) in dvec2 wide; layout(location = 1) in i16vec3 narrow;
        layout(location = 2) in float words[3]; layout(location = 5) in int alike;
        layout(location = 0) out Block { f16vec3 halves; dvec2 doubles; float picked; } block;
        void main() {
            block.halves = f16vec3(narrow.zyx); block.doubles = wide.yx + alike;
            block.picked = words[gl_VertexIndex % 3];
        }""",
    )
    rows = np.arange(size * 3).reshape(size, 3)
    inputs = {"wide": rows[:, :2] / 3, "narrow": -rows, "words": rows, "alike": 7}
    outputs = spirv.run(module, inputs=inputs).outputs
    assert (outputs[0] == -rows[:, ::-1]).all() and (outputs[1] == rows[:, 1::-1] / 3 + 7).all()
    assert (outputs[2] == rows[range(size), np.arange(size) % 3]).all()


def differences(values, axis, is_fine):
    """Vulkan's derivatives: within a quad, and if coarse then in its first row or column."""
    quads = values.reshape(len(values) // 2, 2, -1, 2)
    change = np.diff(quads, axis=3 - 2 * axis)
    change = change if is_fine else change[:, :1, :, :1]
    return np.broadcast_to(change, quads.shape).reshape(values.shape)


@pytest.mark.parametrize("size", [(16, 16), (22, 6)])
@pytest.mark.parametrize("guard", ["", "if (int(p.x) / 2 % 3 != 1)"], ids=["all", "some quads"])
def test_derivatives(guard, size):
    names = [f"{name}{how}" for how in ("Fine", "Coarse") for name in ("dFdx", "dFdy", "fwidth")]
    texts = [f"{name}(vec2(1, v)).y" for name in names]
    texts += ["dFdxFine(float16_t(v))", "dFdy(gl_FragCoord.w)", "interpolateAtCentroid(v)"]
    texts += ["interpolateAtSample(v, 0)", "interpolateAtOffset(v, vec2(0.25, -0.5))"]
    module = fragment(
        f"for (int n = 0; n < 11; n++) all[n] = 0; {guard} all = float[]({', '.join(texts)});",
        enabling("AMD_gpu_shader_half_float")
        + "layout(location = 0) in float v; layout(location = 1) out float all[11];",
    )
    v = np.random.default_rng(1).integers(-99, 99, size[::-1]).astype("f4")
    right = []
    for is_fine in True, False:
        x, y = differences(v, 0, is_fine), differences(v, 1, is_fine)
        right += [x, y, abs(x) + abs(y)]
    right += [right[0], 0 * v, v, v, v + right[0] / 4 - right[1] / 2]
    runs = np.arange(size[0])[:, None] // 2 % 3 != (1 if guard else 3)
    assert (spirv.run(module, inputs={"v": v}).outputs["all"] == np.dstack(right) * runs).all()


def test_a_helper_computes_but_changes_no_memory():
    module = fragment(
        """uint at = uint(p.y) * 4 + uint(p.x); float mine[2]; bool before = helperInvocationEXT();
        if (at == 1) demote;
        mine[at % 2] = helperInvocationEXT() ? 10 : 1;
        words[at] = 1; bytes[at] = uint8_t(1); imageStore(picture, ivec2(p), uvec4(1));
        imageAtomicAdd(picture, ivec2(p) + ivec2(0, 2), 1); debugPrintfEXT("%u", at);
        color = vec4(dFdxFine(mine[at % 2]), dFdxFine(float(before)), 0, 0);""",
        """layout(binding = 0) buffer W { uint words[]; };
        layout(binding = 1) buffer B { uint8_t bytes[]; };
        layout(binding = 2, r32ui) uniform uimage2D picture;""",
    )
    given = {"W": np.zeros(8, "u4"), "B": np.zeros(8, "u1"), "picture": np.zeros((4, 4), "u4")}
    for check in True, False:
        result = spirv.run(module, given, size=(3, 1), check=check)
        for written in result["W"], result["B"], *result["picture"].reshape(2, 8):
            assert written.tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
        assert result.outputs[0][0, :, :2].tolist() == [[9, 0], [0, 0], [9, 1]]
        assert (result.printed, result.discarded.tolist()) == (["0", "2"], [[False, True, False]])


@pytest.mark.parametrize("check", [True, False])
def test_the_helper_input_follows_a_demotion(check):
    body = """float before = float(gl_HelperInvocation); if (p.x > 1) demote;
        color = vec4(dFdxFine(before), dFdxFine(float(gl_HelperInvocation)), 0, 0);"""
    module = fragment(body, flags=("--target-env", "spirv1.6"))
    assert spirv.run(module, size=(2, 2), check=check).outputs[0][0, 0, :2].tolist() == [0, 1]


COUNTED = """for (uint n = 0; n < i % 3; n++)
    data[i] = twice(data[i]);
switch (i / 100) { case 1:
    data[i] += 1; }
switch (gl_NumWorkGroups.x + data.length() / (i + 9999)) { case 0:
    data[i] = 0; }
if (i == 0)
    return;
data[i] = twice(data[i]);"""


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("groups", [1, 16, 900])
def test_counts_are_exact_over_batches_calls_and_threads(groups, check):
    module = compute(COUNTED, "uint twice(uint x) { return x << 1; }", 7, flags=("-g",))
    i = np.arange(7 * groups)
    counts = spirv.run(module, {"D": np.ones(len(i), "u4")}, groups, check=check).counts
    rounds, lines = (i % 3).sum(), {line: n for (_, line), n in counts.lines.items()}
    assert [lines[n] for n in (4, 6, 8, 10)] == [rounds, (i // 100 == 1).sum(), 0, 1]
    assert counts[module.find("OpULessThan")[0]] == rounds + len(i)
    assert counts[module.find("OpShiftLeftLogical")[0]] == rounds + len(i) - 1
    assert [counts[call] for call in module.find("OpFunctionCall")] == [rounds, len(i) - 1]
    assert counts[module.find("OpStore")[-1]] == len(i) - 1
    diverged = [(branch.opname, module.location(branch).line) for branch in counts.diverged]
    right = [("OpBranchConditional", 3), ("OpSwitch", 5), ("OpBranchConditional", 9)]
    assert diverged == (right if groups > 1 else right[::2])


TRACED = """uint64_t wide = uint64_t(i) << 40; int8_t small = -int8_t(i % 100);
    float16_t part = float16_t(i % 8) / 4.0hf; bool is_odd = i % 2 == 1; uvec2 pair = uvec2(i, 7);
    uint total = 0; for (uint n = 0; n <= i % 3; n++) total += 5;
    debugPrintfEXT("%lu %v2u", wide, pair); seen[i + (i == LANE ? 9999 : 0)] = total;"""
TRACES = Table([TRACED], constants=["LANE"])


@pytest.mark.parametrize("check", [True, False])
def test_a_trace_is_of_its_lane_alone(check):
    for launch, i in LANES:
        result = TRACES.run(TRACED, launch, trace=i, check=check, LANE=9999)
        stores = [(e.variable, e.value) for e in result.trace if e.instruction.opname == "OpStore"]
        assert stores[2:7] == [
            ("wide", i << 40), ("small", -(i % 100)), ("part", i % 8 / 4), ("is_odd", i % 2 == 1),
            ("pair", (i, 7)),
        ]  # fmt: skip
        assert [value for name, value in stores if name == "total"] == [0, 5, 10, 15][: i % 3 + 2]
        opnames = [entry.instruction.opname for entry in result.trace]
        assert (opnames.count("OpBranchConditional"), opnames[-1]) == (i % 3 + 2, "OpReturn")
        assert not {"OpLoopMerge", "OpSelectionMerge", "OpLabel"} & set(opnames)
        assert result.printed == [f"{n << 40} {n}, 7" for n in range(launch.count)]


def test_a_fault_keeps_the_trace_up_to_it():
    fault = TRACES.run(TRACED, Launch(48, 12), trace=500, LANE=500)
    assert fault.instruction.opname == "OpAccessChain"
    assert 500 + 9999 in [entry.value for entry in fault.trace]
    assert "OpReturn" not in [entry.instruction.opname for entry in fault.trace]
