"""What notebooks show of findings."""

import base64
import html
import re
import zlib

import glsl
import numpy as np
import pytest

import spirv

RED, YELLOW = [255, 48, 48], [255, 208, 0]
SOURCE = """layout(location = 0) out vec4 color;
float root(float x) {
    return sqrt(x);
}
// far from both
// and so is this
void main() {
    vec2 p = gl_FragCoord.xy;
    float unset, shade = root(p.x - 2);
    if (p.y > 1) unset = 0.5;
    color = vec4(shade, unset, 0, 1);
}"""


def report(module, size=(4, 2), **keywords):
    return spirv.run(module, size=size, check="report", **keywords)


def shown(value):
    page = re.sub(r"<style.*?</style>", "", value._repr_html_(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def pictures(result):
    found = {}
    for name, text in re.findall(r'alt="([^"]*)"[^>]*base64,([^"]*)', result._repr_html_()):
        png = base64.b64decode(text)
        height = int.from_bytes(png[20:24])
        rows = np.frombuffer(zlib.decompress(png[41:-16]), "u1").reshape(height, -1)
        found[name] = rows[:, 1:].reshape(height, -1, 3)
    return found


def marked(result, color):
    picture = pictures(result)["Pixels with findings"]
    return {(x, y) for y, x in np.argwhere((picture == color).all(-1))}


@pytest.fixture(scope="module")
def result():
    return report(glsl.shader("frag", SOURCE, "-g"))


def test_a_finding_shows_beside_each_line_that_it_names(result):
    (warning,) = (finding for finding in result.problems if finding.severity == "warning")
    text = shown(warning)
    assert text.startswith("warning: undefined arithmetic in invocation (0, 0): a value from")
    assert "test.frag 2 float root(float x) { 3 return sqrt(x); ← undefined arithmetic" in text
    assert "root(p.x - 2); ← called from this line" in text
    assert "unset, 0, 1); ← it is used at this line" in text
    assert "4 } ... 8 vec2 p" in text
    assert 'seen in 4 invocations; to go on past it, pass ignore=["undefined arithmetic"]' in text


def test_a_list_and_a_result_show_each_finding(result):
    assert len(result.problems) == 2
    assert shown(result.problems) == " ".join(map(shown, result.problems))
    assert shown(result).endswith(shown(result.problems))


def test_without_source_it_shows_assembly():
    text = shown(report(glsl.shader("frag", SOURCE)).problems)
    assert re.search(r"0x\w+ %\d+ = OpExtInst [^←]* Sqrt [^←]*← undefined arithmetic", text)


def test_a_race_names_the_other_invocation():
    module = glsl.compute("data[0] = i;", size=2, flags=("-g",))
    text = shown(spirv.run(module, {"D": bytes(4)}, check="report"))
    assert "data[0] = i; ← data race; the other is invocation (0, 0, 0), at this line" in text


def test_a_picture_marks_the_pixels_and_an_error_outranks_a_warning(result):
    assert marked(result, RED) == {(x, 0) for x in range(4)}
    assert marked(result, YELLOW) == {(0, 1), (1, 1)}
    legend = "4 with an error (red), the first at (0, 0) 4 with a warning (yellow), the first at"
    assert legend in shown(result)
    assert pictures(result)["color"][1, 3].tolist() == [255, 128, 0]


@pytest.mark.parametrize(
    "keywords", [{"check": False}, {"ignore": ["undefined value", "undefined arithmetic", "nan"]}]
)
def test_a_run_without_findings_has_no_such_picture(keywords):
    clean = spirv.run(glsl.shader("frag", SOURCE), size=(4, 2), **keywords)
    assert "Pixels with findings" not in pictures(clean) and "←" not in shown(clean)


def test_one_pixel_stays_marked_in_a_picture_that_has_shrunk():
    module = glsl.fragment("color = vec4(inversesqrt(distance(p, vec2(7.5, 1.5))));")
    assert marked(report(module, (800, 2)), YELLOW) == {(3, 0)}


def test_a_shader_without_outputs_has_the_picture_too():
    module = glsl.shader("frag", "void main() { if (sqrt(gl_FragCoord.x - 1) > 1) discard; }")
    assert marked(report(module), YELLOW) == {(0, 0), (0, 1)}


@pytest.mark.parametrize("count", [20, 21])
def test_a_long_list_is_cut_off(count):
    problems = spirv.ProblemList(report(glsl.fragment("color.x = 1;")).problems * count)
    assert shown(problems).count("warning:") == 20
    assert ("Cut off: the first 20 of 21 findings" in shown(problems)) == (count == 21)


def test_a_list_with_other_problems_is_a_table(result):
    problems = spirv.ProblemList([*result.problems, spirv.Problem("rule", "error", "words")])
    assert shown(problems).startswith("Problems severity message") and "words" in shown(problems)


def test_text_from_the_module_stays_text():
    hostile = "<script>\x1b"
    module = glsl.fragment("color = vec4(sqrt(-p.x)); // <script>", flags=("-g",))
    editor = spirv.Editor(module)
    for instruction in module.find("OpName", "OpString"):
        editor.set_operand(instruction, -1, hostile)
    hostile_result = report(editor.build())
    for value in (hostile_result, hostile_result.problems, hostile_result.problems[0]):
        assert "<script>" not in value._repr_html_() and "\x1b" not in value._repr_html_()
        assert "reaches an output '<script>\\x1b'" in shown(value)
        assert "// <script>" in shown(value) and '["<script>\\x1b:' in shown(value)
