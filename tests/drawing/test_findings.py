"""Findings, counts and traces across the two stages of a draw."""

import pickle

import numpy as np
import pytest
from flat_scenes import SIZE, draw, screens, vertex

import spirv

PIXELS = SIZE[0] * SIZE[1]
OUT, IN = "layout(location = 0) out vec2 uv;", "layout(location = 0) in vec2 uv;"
WORDS = "layout(binding = 0) buffer W { uint words[]; };"
# It covers the pixels whose x and y add up to less than 3, and so only parts of two quads.
CORNER = [(-1, -1), (-1, 3.5 / 3 - 1), (3.5 / 4 - 1, -1)]


def passing(body, fragment_body="color = uv.xyxy;", qualifier="", **keywords):
    before = vertex(body, qualifier + OUT, ("-g",))
    return draw(fragment_body, qualifier + IN, before=before, **{"check": "report"} | keywords)


def place_of(finding):
    return finding.location.file.rpartition(".")[2], finding.location.line


@pytest.mark.parametrize(
    ("body", "line"),
    [("uv.x = 1;", 3), ("uv.x = 1; if (gl_VertexIndex != 2) uv.y = 1;", 3), ("", 4)],
)
def test_an_unwritten_varying_is_found_where_it_is_used(body, line):
    (finding,) = passing(body, "float v = uv.y;\ncolor = vec4(v);").problems
    assert (finding.kind, place_of(finding), finding.count) == (
        "unwritten output",
        ("frag", 4),
        PIXELS,
    )
    assert "'uv.y'" in finding.message and f"test.vert:{line}:" in finding.message


def test_an_unwritten_varying_that_nothing_uses_is_harmless():
    assert passing("uv.x = 1;", "vec2 both = uv; color = both.xxxx;").problems == []
    assert passing("if (gl_VertexIndex == 0) uv = vec2(1);", qualifier="flat ").problems == []
    assert passing("if (gl_VertexIndex == 1) uv = vec2(1);", qualifier="flat ").problems != []
    assert passing("uv.x = 1;", ignore="unwritten output").problems == []
    assert passing("uv.x = 1;", ignore="test.frag:3").problems == []


def test_a_nan_names_the_line_of_the_vertex_shader_that_made_it():
    body = "uv = normalize(position.xy + 1);"
    result = passing(body)
    (finding,) = result.problems
    assert (finding.kind, place_of(finding), finding.invocation) == ("nan", ("vert", 3), (0, 0))
    assert "it is used at" in finding.message and "test.frag:3" in finding.message
    assert result._blamed.all()
    assert passing(body, "color = isnan(uv.x) ? vec4(0) : vec4(1);").problems == []
    assert passing(body, ignore="test.vert:3").problems == []
    with pytest.warns(spirv.ShaderWarning, match="nan") as caught:
        passing(body, check=True)
    assert [warning.filename.rpartition("_")[2] for warning in caught] == ["scenes.py"]


def test_an_undefined_value_is_an_error_only_if_a_fragment_uses_it():
    body = "vec2 unset; uv = unset;"
    assert passing(body, "color = vec4(1);").problems == []
    with pytest.raises(spirv.ExecutionError, match=r"(?s)undefined value.*comes from test\.vert"):
        passing(body, check=True)


def test_a_vertex_shaders_error_names_the_vertex_and_the_instance():
    before = vertex("words[gl_VertexIndex + gl_InstanceIndex * 3] = 1;", WORDS)
    given = {
        "before": before,
        "resources": {"W": bytes(32)},
        "positions": screens(0, 0),
        "indices": [3, 4, 5],
    }
    assert draw("color = vec4(1);", **given).covered.all()
    with pytest.raises(spirv.ExecutionError, match="out of bounds") as caught:
        draw("color = vec4(1);", **given, instances=2)
    assert caught.value.invocation == (5, 1)


def test_helpers_make_no_findings_counts_or_stores():
    """Past the triangle's edge, the root's operand is negative and the index out of bounds."""
    result = draw(
        "color = vec4(sqrt(uv.x), dFdx(uv.x), 0, 0);\nwords[int(p.x) + int(p.y) * 3] = 1;",
        IN + WORDS,
        CORNER,
        vertex("uv = vec2(gl_VertexIndex == 0, 0);", OUT),
        resources={"W": np.zeros(7, "u4")},
        check="report",
    )
    assert (result.problems, result["W"].tolist()) == ([], [1, 1, 1, 1, 1, 0, 1])
    assert result.outputs[0][result.covered, 1] == pytest.approx(-1 / 3.5, abs=1e-5)
    assert result.counts[result.counts.module.find("OpDPdx")[0]] == 6


def test_a_helpers_nan_is_found_if_a_derivative_brings_it_in():
    body = "uv = vec2(gl_VertexIndex == 0, 0);"
    result = passing(body, "color = vec4(dFdxFine(sqrt(uv.x)));", positions=CORNER)
    (finding,) = result.problems
    assert finding.count == np.isnan(result.outputs[0]).any(-1).sum() == 2


def test_a_hidden_fragment_without_stores_isnt_shaded():
    body = "color = vec4(sqrt(0.4 - gl_FragCoord.z));"
    for start in "", "if (p.x > 99) discard;":
        assert draw(start + body, positions=screens(0.25, 0.5), check="report").problems == []
        (finding,) = draw(start + body, positions=screens(0.5, 0.25), check="report").problems
        assert finding.count == PIXELS


@pytest.mark.parametrize("interlock", [False, True])
def test_two_fragments_of_one_pixel_race_without_an_interlock(interlock):
    head = "\n#extension GL_ARB_fragment_shader_interlock : enable\n" + WORDS
    body = "color = vec4(1); uint at = uint(p.y) * 8 + uint(p.x);"
    body += "words[at] = words[at] * 10 + gl_PrimitiveID + 1;"
    if interlock:
        body = f"beginInvocationInterlockARB(); {body} endInvocationInterlockARB();"
    given = {"resources": {"W": np.zeros(PIXELS, "u4")}, "check": "report"}
    assert draw(body, head, **given).problems == []
    result = draw(body, head, screens(0.5, 0.5, 0.5), **given)
    assert {(p.kind, p.invocation) for p in result.problems} == (
        set() if interlock else {("data race", (0, 0))}
    )
    assert (result["W"] == 123).all() == interlock


def test_counts_cover_both_stages():
    result = passing("uv = position.xy;", positions=CORNER)
    lines = {(file.rpartition(".")[2], line): n for (file, line), n in result.counts.lines.items()}
    assert (lines["vert", 3], lines["frag", 3]) == (3, 6)
    twice = pickle.loads(pickle.dumps(result.counts + result.counts))
    assert twice.lines == {place: 2 * count for place, count in result.counts.lines.items()}
    store = vertex("uv = position.xy;", OUT, ("-g",)).find("OpStore")[0]
    assert result.counts[store] == 3 and store in list(result.counts)


@pytest.mark.parametrize("check", [True, False])
def test_a_trace_follows_the_visible_fragment(check):
    def traced(place, ending=""):
        body, positions = (
            "uv = vec2(position.z, gl_InstanceIndex); gl_Position.z -= uv.y / 64;",
            screens(0.5, 0.25, 0.75),
        )
        return passing(
            body,
            f"color = uv.xyxy; {ending}",
            positions=positions,
            instances=2,
            indices=[0, 1, 2, 5, 4, 3, 6, 7, 8],
            trace=place,
            check=check,
        ).trace

    trace = traced((5, 2))
    assert (trace.primitive, trace.instance, trace.vertices) == (1, 1, (5, 4, 3))
    assert [entry.value for entry in trace if entry.variable == "color"] == [(0.25, 1, 0.25, 1)]
    corners = [
        next(e.value for e in part if e.variable == "position") for part in trace.vertex_traces
    ]
    assert corners == [(3, -1, 0.25, 1), (-1, 3, 0.25, 1), (-1, -1, 0.25, 1)]
    assert traced((5, 2), "if (uv.x == 0.25) discard;").vertices == (0, 1, 2)
    nothing = traced((5, 2), "discard;")
    assert (len(nothing), nothing.primitive) == (0, None)


def test_an_error_keeps_the_trace_of_the_fragment_that_made_it():
    with pytest.raises(spirv.ExecutionError) as caught:
        draw(
            "color = vec4(words[gl_PrimitiveID]);",
            WORDS,
            screens(0.5, 0.25),
            resources={"W": bytes(4)},
            trace=(0, 0),
        )
    assert caught.value.trace.primitive == 1
    assert caught.value.trace[-1].instruction == caught.value.instruction


def test_helpers_sample_where_a_later_derivative_needs_them():
    ramp = np.tile(np.arange(8, dtype="f4"), (6, 1))
    body = "color = vec4(dFdxFine(texture(ramp, p / vec2(8, 6)).x));"
    result = draw(
        body, "layout(binding = 0) uniform sampler2D ramp;", CORNER, resources={"ramp": ramp}
    )
    assert result.outputs[0][result.covered] == pytest.approx(1)
