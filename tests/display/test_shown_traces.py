"""What notebooks and terminals show of a trace."""

import re

import glsl
import pytest
from test_shown_pictures import shown

import spirv

BODY = """float sum = 0;
for (int n = 0; n < 3; n++) {
    float a = 12.9898;
    for (int k = 0; k < n; k++) {
        sum += 0.5;
    }
    float twice = 2 * sum;
}
"""
ROOT = "color = vec4(sqrt(-p.x));"


def traced(module):
    return spirv.run(module, size=(1, 1), trace=(0, 0), check="report").trace


def tables(trace):
    """By title, the rows of cells."""
    folds = re.findall("<summary>(.*?)</summary>(.*?)</details>", trace._repr_html_())
    return {
        title: [re.findall("<t[dh][^>]*>(.*?)</t", row) for row in body.split("<tr>")[1:]]
        for title, body in folds
    }


@pytest.mark.parametrize("compiler", ["-g", "-gVS", "slang"])
def test_values_show_once_and_loops_unfold(compiler):
    if compiler == "slang":
        source = f"\nfloat4 main() : SV_Target {{\n{BODY}return sum; }}"
        trace = traced(glsl.slang("fragment", source, "-g"))
    else:
        trace = traced(glsl.fragment(f"{BODY}color = vec4(sum);", flags=(compiler,)))
    assert re.search(r":5: float a = 12.9898;  <- a = 12.9898\n", str(trace))
    assert ":7: sum += 0.5;  <- sum = 0.5 ... 1.5 (3 values)\n" in str(trace)
    assert shown(trace).count("12.9898") == 2
    page = trace._repr_html_().replace("3 passes of this loop", "outer", 1)
    trace._repr_html_ = lambda: page
    assert tables(trace) == {
        "outer": [["pass", "9: twice", "4: n"], ["1", "0", "1"], ["2", "1", "2"], ["3", "3", "3"]],
        "3 passes of this loop": [
            ["pass", "7: sum", "6: k"],
            ["1", "0.5", "1"],
            ["1", "1", "1"],
            ["2", "1.5", "2"],
        ],
    }


def test_a_long_loop_keeps_its_ends_and_text_is_bounded():
    body = "int n = 0;\nwhile (true) if (++n == 150) break;"
    module = glsl.fragment(body, flags=("-g",))
    rows = tables(traced(module))["150 passes of this loop"][1:]
    assert [row[0] for row in rows] == [
        *map(str, range(1, 80)),
        "51 more",
        *map(str, range(131, 151)),
    ]
    lines = str(traced(glsl.fragment(body))).splitlines()
    assert len(lines) == 202 and lines[-1].startswith("Cut off: the first 200 of")


def test_the_first_nan_as_text():
    trace = traced(glsl.fragment(ROOT, flags=("-g",)))
    assert repr(trace.first_nan()) == f"<TraceEntry test.frag:3: {ROOT}  <- Sqrt gives nan>"
    assert f"test.frag:3: {ROOT}  <- the first NaN; color = (nan, nan, nan, nan)" in str(trace)


def test_names_and_source_stay_text():
    data = bytes(glsl.fragment(ROOT, flags=("-g",)))
    trace = traced(data.replace(b"color", b"\x1b<i>\xff").replace(b"test.", b"\x1b[2J\r"))
    stored = next(entry for entry in reversed(trace) if entry.instruction.opname == "OpStore")
    for text in (str(trace), repr(stored)):
        assert text.replace("\n", "").isprintable() and r"\x1b<i>\xff = (nan" in text
    assert "<i>" not in trace._repr_html_()
