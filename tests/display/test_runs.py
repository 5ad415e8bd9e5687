"""What notebooks show of a run."""

import html
import re

import pytest
import reference

import spirv


def shown(value):
    page = re.sub(r"<style.*?</style>", "", value._repr_html_(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def fragment(declarations, body):
    reference.tool("glslang"), reference.package("numpy")
    source = f"#version 450\nlayout(location = 0) {declarations};\nvoid main() {{ {body} }}"
    return spirv.compile(source, "frag")


@pytest.mark.parametrize(
    ("output", "body", "legend"),
    [
        ("vec4 c", "c = vec4(0, 0.5, 1, 1);", "values: 0 to 1 alpha is 1"),
        ("vec2 c", "c = vec2(40, -3);", "values: -3 to 40 4 clamped to 0..1, the first at (0, 0)"),
        (
            "float c",
            "c = gl_FragCoord.x;",
            "values: 0.5 to 1.5 2 clamped to 0..1, the first at (1, 0)",
        ),
        ("uint c", "c = 7;", "values: 7 full brightness is 7"),
        (
            "int c",
            "c = -2;",
            "values: -2 full brightness is 1 4 clamped to 0..1, the first at (0, 0)",
        ),
        (
            "vec4 c",
            "c = vec4(0, 0, 0, gl_FragCoord.y);",
            "values: 0 Alpha of c values: 0.5 to 1.5 2 clamped to 0..1, the first at (0, 1)",
        ),
        (
            "vec4 c[2]",
            "c[0] = c[1] = vec4(1);",
            "values: 1 only the first 3 of 8 components are shown",
        ),
        (
            "vec4 c",
            "c = vec4(1); if (gl_FragCoord.x > 1) discard;",
            "values: 1 2 discarded (checkered), the first at (1, 0) alpha is 1",
        ),
        ("vec4 c", "c = vec4(1); discard;", "4 discarded (checkered), the first at (0, 0)"),
    ],
)
def test_a_picture_says_what_its_colours_hide(output, body, legend):
    result = spirv.run(fragment(f"out {output}", body), size=(2, 2))
    assert shown(result).partition("2 x 2 pixels")[2].strip() == legend


@pytest.mark.parametrize(("width", "is_shrunk"), [(768, False), (769, True)])
def test_a_picture_says_that_it_has_shrunk(width, is_shrunk):
    result = spirv.run(fragment("out float c", "c = 1;"), size=(width, 2))
    assert ("only 1 in 2 rows and columns" in shown(result)) == is_shrunk


@pytest.mark.filterwarnings("ignore:nan in")  # it is made on purpose
def test_the_first_nan_has_its_line():
    module = fragment("in float x; layout(location = 0) out float c", "\n" * 700 + "c = x / x;")
    nan, clean = (
        shown(spirv.run(module, inputs={"x": x}, size=(1, 1), trace=(0, 0)).trace) for x in (0, 1)
    )
    assert "The first NaN comes from shader.frag:703: c = x / x;" in nan
    assert "NaN" not in clean


def test_slangs_locals_have_the_sources_names():
    reference.tool("slangc"), reference.package("numpy")
    source = """struct Pair { float first, rest[2]; };
    float4 main(float x : X) : SV_Target {
        float twice = x * 2, table[2] = {1, 2};
        Pair pair;
        pair.first = twice;
        pair.rest[1] = x;
        table[int(x)] = pair.first;
        return table[0];
    }"""
    module = spirv.compile(source, "frag", language="slang")
    trace = spirv.run(module, inputs={0: 1}, size=(1, 1), trace=(0, 0)).trace
    assert {"twice", "pair.first", "pair.rest[1]"} <= {entry.variable for entry in trace}
    assert not any((entry.variable or "").startswith("[") for entry in trace)
    assert "twice = 2" in shown(trace) and "_dbgvar_" not in shown(trace)
    with pytest.raises(spirv.ExecutionError, match="'table'"):
        spirv.run(module, inputs={0: 2}, size=(1, 1))
