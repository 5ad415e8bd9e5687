"""A program is apart from its bindings, prints itself, and has one path to memory."""

import re

import numpy as np
import pytest
import reference
from glsl import compute, fragment, shader

import spirv
from spirv._execute.launch import Plan, launch, translate
from spirv._execute.resources import Resources

CLOCK = "\n#extension GL_ARB_shader_clock : enable\n"
CORNER = "layout(location = 0) out vec4 tint; void main() { gl_Position = tint = vec4(1); }"
PUSH = "layout(push_constant) uniform P { uint mode; };"


@pytest.mark.parametrize("checks", [True, False])
def test_one_program_serves_other_buffers_constants_and_sizes(checks):
    module = compute("data[i] = mode * 1000 + data.length() * 10 + gl_NumWorkGroups.x;", PUSH)
    reflection = spirv.reflect(module)
    (entry,) = reflection.entry_points
    program = None
    for mode, length, groups in [(1, 4, 2), (7, 9, 3), (2, 1, 1)]:
        bound = Resources(reflection, entry.bindings, {"D": np.zeros(length, "u4")})
        bound.bind_push(entry.push_constants, {"mode": mode})
        plan = Plan(module, entry.id, entry.stage, (groups, 1, 1), tuple, checks=checks)
        plan.memories = bound.memories
        launch(plan, program := program or translate(plan))
        wanted = [mode * 1000 + length * 10 + groups] * groups + [0] * (length - groups)
        assert bound.result("D").tolist() == wanted


@pytest.mark.parametrize(
    "guard", ["if (mode == 1)", "if (mode * 2 + 1 == 3)", "switch (mode) { case 0: break; case 1:"]
)
def test_what_the_engine_lacks_does_no_harm_where_a_uniform_turns_it_off(guard):
    body = f"data[0] = 5; {guard} data[0] = clock2x32ARB().x; {'}' * guard.count('{')}"
    module = compute(body, CLOCK + PUSH)
    for mode in (0, 2):
        assert spirv.run(module, {"D": bytes(4)}, push={"mode": mode})["D"] == b"\5\0\0\0"
    with pytest.raises(spirv.ExecutionError, match=r"unsupported.*OpReadClockKHR"):
        spirv.run(module, {"D": bytes(4)}, push={"mode": 1})


@pytest.mark.parametrize("checks", [True, False])
def test_the_lanes_of_one_step_reach_different_buffers(checks):
    module = compute(
        "uint which = i % 3; data[i] = many[nonuniformEXT(which)].words[i];"
        "many[nonuniformEXT(which)].words[i] = 0;"
        "atomicAdd(many[nonuniformEXT(which)].words[40], 1);",
        "layout(binding = 1) buffer M { uint words[]; } many[3];",
        size=40,
    )
    many = [np.arange(41, dtype="u4") + 100 * n for n in range(3)]
    result = spirv.run(module, {"D": np.zeros(40, "u4"), "many": many}, check=checks)
    assert result["D"].tolist() == [i % 3 * 100 + i for i in range(40)]
    for n, words in enumerate(result["many"]):
        assert np.flatnonzero(words != many[n]).tolist() == [*range(n or 3, 40, 3), 40]
        assert words[40] - many[n][40] == len(range(n, 40, 3))


def test_texels_race_as_buffers_do():
    def run(neighbour):
        body = (
            f"imageStore(canvas, ivec2(i, 0), imageLoad(canvas, ivec2((i + {neighbour}) % 8, 0)));"
        )
        module = compute(body, "layout(binding = 1, r32f) uniform image2D canvas;", size=8)
        return spirv.run(module, {"canvas": np.ones((1, 8), "f4")})

    assert run(0)["canvas"].all()
    with pytest.raises(spirv.ExecutionError, match=r"data race.*'canvas'"):
        run(3)


PRINTED_FIELDS = [
    *("operate IAdd.32", "FMul.64", "Reduce cluster=32", "coarse y", "1: block", " to block 1"),
    *("built_in GlobalInvocationId[0]", "1x1x1 integer.32", "length stride=4", "index stride=4"),
    *("load size=4 offset=0", "store size=4 offset=0", "output size=4 offset=12", "binding %"),
    *("input size=4 offset=4", "varying size=4 offset=8 smooth corner=", "blend size=4 offset=0"),
    *("atomic IAdd.32", "forget region=", "waiting=workgroup scope=workgroup classes=0x"),
    *("sample filter axes=2", 'refuse "', 'expect "'),
]


def test_every_kind_of_step_prints_its_name():
    kernel = compute(
        """uint local[99]; local[i] = i; uint unset; tile[i] = local[data[0]]; barrier();
        switch (i) { case 1: data[1] = uint(double(i) * 3); break; case 2: data[2] = unset; }
        uint voted = subgroupAdd(i) + subgroupShuffle(i, 1) + subgroupBallot(true).x;
        if (i > 9) atomicAdd(data[3], clamp(voted, i, 99));
        imageStore(canvas, imageSize(canvas) - 1, imageLoad(canvas, ivec2(0)));
        if (mode == 1) data[4] = clock2x32ARB().x + Far(uvec2(i)).word;
        if (i == 9) data[5] = Far(uvec2(i)).word;
        debugPrintfEXT("%u", i);""",
        f"""{CLOCK}#extension GL_EXT_buffer_reference_uvec2 : enable\n{PUSH} shared uint tile[4];
        layout(binding = 1, r32f) uniform image2D canvas;
        layout(buffer_reference) buffer Far {{ uint word; }};""",
    )
    pixels = fragment(
        "if (p.x > 9) discard; if (p.y > 9) demote; color = never(uv) + texture(t[int(p.x)], uv);",
        """layout(location = 0) in vec2 uv; layout(binding = 0) uniform sampler2D t[1];
        vec4 never(vec2 at) { if (at.x > 0) return vec4(1); else return vec4(2); }""",
    )
    matrices = compute(
        "coopMatStore(coopMatMulAdd(M(A)(1), M(B)(1), M(Accumulator)(1)), data, 0, 1, 0);",
        """\n#extension GL_KHR_cooperative_matrix : enable
        #extension GL_KHR_memory_scope_semantics : enable
        #define M(use) coopmat<uint, gl_ScopeSubgroup, 1, 1, gl_MatrixUse##use>""",
    )
    painted = fragment("color = tint;", "layout(location = 0) in vec4 tint;")
    editor = spirv.Editor(pixels)
    editor.replace(pixels.find("OpReturnValue")[0], "OpUnreachable")
    given = {"D": bytes(32), "canvas": np.ones((1, 1), "f4")}
    results = [
        spirv.run(kernel, given, push={"mode": 0}, trace=0),
        spirv.run(matrices, {"D": bytes(4)}, subgroup_size=1),
        spirv.run(editor.build(), {"t": [np.ones((1, 1))]}, inputs={"uv": np.zeros((1, 1, 2))}),
        spirv.draw(shader("vert", CORNER), painted, size=1, vertices=3, blend="add"),
    ]
    printed = "".join(str(result._program) for result in results)
    table = (reference.ROOT / "src/_spirv/core/execute/steps.h").read_text()
    names = set(re.findall(r"X\([A-Z_]+, (\w+),", table))
    assert set(re.findall(r"^    (?:.* = )?([a-z_]+)", printed, re.M)) == names
    for fields in PRINTED_FIELDS:
        assert fields in printed
    assert "0: block" not in printed  # a switch's default has no value
