"""What a dict leaves out of a uniform block or of push constants is zero, and warned of if used."""

import numpy as np
import pytest
from glsl import compute

import spirv

LIGHT = "struct Light { float power; vec2 at; };"
MEMBERS = (
    "float near; float far; Light sun; Light lamps[3]; float weights[3]; mat2 turn; float end;"
)
LAMP = {"power": 1, "at": (1, 1)}
WHOLE = {
    "near": 1,
    "far": 1,
    "sun": LAMP,
    "lamps": [LAMP] * 3,
    "weights": [1] * 3,
    "turn": np.ones((2, 2)),
    "end": 1,
}
# One invocation reads each of these.
READS = [
    *("near", "far", "sun.power", "sun.at.y"),
    *("lamps[0].at.y", "lamps[1].power", "lamps[1].at.x", "lamps[2].at.y"),
    *("weights[0]", "weights[1]", "weights[2]", "turn[0][0]", "turn[1][1]", "end"),
]


def without(name):
    return {key: value for key, value in WHOLE.items() if key != name}


def reading(kind, values):
    cases = "\n".join(f"if (i == {n}) data[i] = {read};" for n, read in enumerate(READS))
    layout = "push_constant" if kind == "push" else "binding = 1"
    block = f"layout({layout}) {'buffer' if kind == 'buffer' else 'uniform'} U {{ {MEMBERS} }};"
    given, push = ({}, values) if kind == "push" else ({"U": values}, None)
    shader, given["D"] = compute(cases, LIGHT + block, kind="float"), np.zeros(len(READS), "f4")
    return spirv.run(shader, given, len(READS), push=push, check="report")


@pytest.mark.parametrize("kind", ["uniform", "push"])
@pytest.mark.parametrize(
    ("values", "missing"),
    [
        (WHOLE, ""),
        ({}, " ".join(READS)),
        (without("far"), "far"),
        (without("sun"), "sun.power sun.at.y"),
        (without("turn"), "turn[0][0] turn[1][1]"),
        (without("weights"), "weights[0] weights[1] weights[2]"),
        (WHOLE | {"sun": {"at": (1, 1)}}, "sun.power"),
        (WHOLE | {"lamps": [LAMP, {"power": 1}, LAMP]}, "lamps[1].at.x"),
        (WHOLE | {"lamps": [LAMP]}, "lamps[1].power lamps[1].at.x lamps[2].at.y"),
        (WHOLE | {"weights": [1, 1]}, "weights[2]"),
        (WHOLE | {"weights": np.ones(1)}, "weights[1] weights[2]"),
        (WHOLE | {"weights": np.ones(0)}, "weights[0] weights[1] weights[2]"),
    ],
)
def test_just_what_is_left_out_is_missing(kind, values, missing):
    result = reading(kind, values)
    found = {(problem.kind, READS[problem.invocation[0]]) for problem in result.problems}
    assert found == {("missing member", read) for read in missing.split()}
    assert result["D"].tolist() == [read not in missing.split() for read in READS]


@pytest.mark.parametrize("kind", ["uniform", "push"])
def test_the_message_names_the_member(kind):
    subjects = [problem.message.split("'")[1] for problem in reading(kind, {}).problems]
    fields = [read.replace(".x", "[0]").replace(".y", "[1]") for read in READS]
    assert subjects == [f"U.{field}" for field in fields]


def test_what_a_storage_buffer_leaves_out_is_plain_zero():
    result = reading("buffer", {})
    assert not result.problems and not result["D"].any()


def test_it_is_a_warning_only_if_the_member_is_used():
    block = "layout(binding = 1) uniform U { uint near; uint far; };"
    given = {"D": [9], "U": {"near": 1}}
    assert spirv.run(compute("data[0] = near;", block), given)["D"] == [1]
    with pytest.warns(spirv.ShaderWarning, match="missing member.* 'U"):
        assert spirv.run(compute("data[0] = near + far;", block), given)["D"] == [1]
