"""Derivatives in compute shaders."""

import lavapipe
import numpy as np
import pytest
from glsl import shader

import spirv

RANDOM = np.random.default_rng(25)
WIDTH, HEIGHT, GROUPS = 6, 4, 3
VALUES = RANDOM.integers(-99, 99, (GROUPS, HEIGHT, WIDTH)).astype("f4")
MODES = pytest.mark.parametrize("mode", ["quads", "linear"])


def grouped(mode, body, declarations=""):
    """`v` is the invocation's value, and `n` its place among all of them."""
    return shader(
        "comp",
        f"""#extension GL_KHR_compute_shader_derivatives : enable
        layout(local_size_x = {WIDTH}, local_size_y = {HEIGHT}, derivative_group_{mode}KHR) in;
        layout(binding = 0) buffer V {{ float values[]; }};
        layout(binding = 1) buffer R {{ vec4 results[]; }}; {declarations}
        void main() {{
            uint n = gl_WorkGroupID.x * {WIDTH * HEIGHT} + gl_LocalInvocationIndex;
            float v = values[n]; {body}
        }}""",
    )


def run(module, more=(), **keywords):
    resources = {"V": VALUES, "R": np.zeros((*VALUES.shape, 4), "f4"), **dict(more)}
    return spirv.run(module, resources, groups=GROUPS, **keywords)


def quads(mode, array):
    """With the axes (quad, y, x)."""
    if mode == "quads":
        array = array.reshape(-1, 2, WIDTH // 2, 2).swapaxes(1, 2)
    return array.reshape(-1, 2, 2)


@MODES
@pytest.mark.parametrize("check", [True, False])
def test_derivatives_agree_with_numpy(mode, check):
    body = "results[n] = vec4(dFdxFine(v), dFdyFine(v), dFdxCoarse(v), fwidthFine(v));"
    results = run(grouped(mode, body), check=check)["R"]
    dx, dy = (np.diff(quads(mode, VALUES), axis=axis) for axis in (2, 1))
    for channel, wanted in enumerate([dx, dy, dx[:, :1], abs(dx) + abs(dy)]):
        assert (quads(mode, results[..., channel]) == wanted).all()


@MODES
def test_subgroups_have_the_same_quads(mode):
    body = """results[n] = vec4(subgroupQuadSwapHorizontal(v), subgroupQuadSwapVertical(v),
        subgroupQuadBroadcast(v, 2), gl_SubgroupInvocationID % 4);"""
    results, given = run(grouped(mode, body), subgroup_size=8)["R"], quads(mode, VALUES)
    all_wanted = given[:, :, ::-1], given[:, ::-1], given[:, 1:, :1], [[0, 1], [2, 3]]
    for channel, wanted in enumerate(all_wanted):
        assert (quads(mode, results[..., channel]) == wanted).all()


@MODES
def test_quads_agree_with_lavapipe(mode):
    body = "results[n] = vec4(dFdxFine(v), dFdyFine(v), subgroupQuadSwapDiagonal(v), n);"
    module = grouped(mode, body)
    lavapipe.require()
    assert (run(module)["R"] == run(module, engine="vulkan")["R"]).all()


@MODES
def test_ids_stay_those_of_the_grid(mode):
    body = "results[n] = vec4(gl_LocalInvocationID.xy, gl_GlobalInvocationID.xy);"
    group, y, x = np.indices(VALUES.shape)
    assert (run(grouped(mode, body))["R"] == np.stack([x, y, group * WIDTH + x, y], -1)).all()


@MODES
def test_an_implicit_level_follows_the_quad(mode):
    x = "gl_LocalInvocationID.x" if mode == "quads" else "n % 2"
    module = grouped(
        mode,
        f"results[n] = texture(t, vec2(({x} << gl_WorkGroupID.x) / 8.0, 0));",
        "layout(binding = 2) uniform sampler2D t;",
    )
    levels = spirv.Image([np.full((8 >> n, 8 >> n), n, "f4") for n in range(4)])
    assert (run(module, {"t": levels})["R"][..., 0] == np.indices(VALUES.shape)[0]).all()


@MODES
def test_findings_traces_and_lines_name_the_right_invocation(mode):
    body = 'debugPrintfEXT("%u", n); if (n == 27 || n == 37) results[0] = vec4(v);'
    result = run(grouped(mode, body), check="report", trace=(8, 1))
    (race,) = result.problems
    assert "(9, 0, 0)" in str(race) and "(7, 2, 0)" in str(race)
    assert result.printed == [str(n) for n in range(VALUES.size)]
    loads = [entry.value for entry in result.trace if entry.instruction.opcode == spirv.Op.OpLoad]
    assert loads[:4] == [1, 8, 32, VALUES[1, 1, 2]]


@pytest.mark.parametrize(
    ("mode", "condition", "is_broken"),
    [
        ("quads", "gl_LocalInvocationID.x < 2", False),
        ("quads", "n < 4", True),
        ("linear", "gl_LocalInvocationID.x < 2", True),
        ("linear", "n < 4", False),
    ],
)
def test_a_derivative_needs_its_whole_quad(mode, condition, is_broken):
    module = grouped(mode, f"if ({condition}) results[n].x = dFdx(v);")
    assert bool(run(module, check="report").problems) == is_broken


@pytest.mark.parametrize(("mode", "size"), [("quads", "3 4 1"), ("linear", "3 2 1")])
def test_a_workgroup_must_be_whole_quads(mode, size):
    text = spirv.disassemble(grouped(mode, "results[n].x = dFdx(v);"))
    text = text.replace("LocalSize 6 4 1", f"LocalSize {size}")
    text = "\n".join(line for line in text.splitlines() if "BuiltIn WorkgroupSize" not in line)
    with pytest.raises(spirv.ExecutionError, match=r"for derivatives.* must be"):
        run(spirv.assemble(text))
