"""Sound shaders are silent, and outside shaders have no more findings than were read.

The counts are model-labelled: a sample of each kind was read against its source. Races are left to
test_races.py.
"""

from collections import Counter

import generated
import numpy as np
import pytest
import reference
import sound
from glsl import optimized, slang

import spirv
from spirv import ExecutionModel as Model

STAGES = [Model.Vertex], [Model.Fragment], [Model.GLCompute]
MOBILE = """#version 310 es
precision mediump float;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D albedo;

vec3 encoded(vec3 linear) {
    vec3 curve = 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * linear, curve, greaterThan(linear, vec3(0.0031308)));
}

void main() {
    vec2 p = 2.0 * uv - 1.0, across = dFdx(uv), down = dFdy(uv);
    float square = dot(p, p), fog = exp(-1.0 / (square + 1e-6));
    if (square > 1.0) discard;
    vec3 normal = vec3(p, sqrt(1.0 - square)), ray = refract(vec3(0, 0, -1), normal, 1.5);
    vec3 base = textureGrad(albedo, uv + 0.1 * ray.xy, across, down).rgb;
    float shine = pow(max(dot(normal, normalize(vec3(1, 1, 2))), 0.0), 32.0);
    float edge = 1.0 / (1.0 + exp(40.0 * (square - 0.5)));
    color = vec4(encoded(base * edge + shine - 0.1 * fog), smoothstep(0.0, 0.1, normal.z));
}"""
BINDLESS = """Texture2D maps[4]; SamplerState ways[2];
bool isNumber(float x) { return (asuint(x) & 0x7FFFFFFF) <= 0x7F800000; }
float4 main(float2 uv : UV) : SV_Target {
    float4 sum = 0;
    for (int way = 0; way < 2; way++)
        sum += maps[NonUniformResourceIndex(int(uv.x * 3))].Sample(ways[way], uv);
    float2 p = 2 * uv - 1, direction = length(p) > 0 ? normalize(p) : 0;
    float slope = p.y / p.x, weights[3];
    for (int n = 0; n < 3; n++) weights[n] = fmod(p.x * n, 0.3);
    sum.xy += select(p > 0, log(p), direction) * weights[int(uv.y * 2)];
    sum.z += isNumber(slope) ? saturate(slope) : 0;
    return sum / WaveActiveMax(sum.w + 1) + fwidth(sum.w);
}"""
UV = np.dstack(np.meshgrid(*[np.linspace(0, 1, 9)] * 2))
TEXELS = np.random.default_rng(0).random((4, 4, 4))


def kinds(module, resources):
    """The same must be found once it is optimized."""
    plain, built = (
        {p.kind for p in spirv.run(build, resources, inputs={0: UV}, check="report").problems}
        for build in (module, optimized(module))
    )
    assert plain == built
    return plain


@pytest.mark.parametrize(
    ("right", "wrong", "wanted"),
    [
        ("", "", set()),
        ("1.0 / (1.0 + exp", "900.0 / (1.0 + exp", {"mediump overflow"}),
        ("square > 1.0", "square > 1.1", {"undefined arithmetic"}),
        ("across, down", "dFdx(uv), down", {"divergent derivative"}),
        ("{\n    vec2 p", "{\n    if (uv.x > 0.9) return;\n    vec2 p", {"unwritten output"}),
    ],
)
def test_a_mobile_shader_is_silent_until_it_is_spoilt(right, wrong, wanted, tmp_path):
    path = tmp_path / "mobile.frag"
    path.write_bytes(MOBILE.replace(right, wrong).encode())
    assert kinds(reference.compile_glsl(path), {"albedo": TEXELS}) == wanted


@pytest.mark.parametrize(
    ("right", "wrong", "wanted"),
    [
        ("", "", set()),
        ("NonUniformResourceIndex", "", {"non-uniform"}),
        ("length(p) > 0", "length(p) >= 0", {"nan"}),
        ("n < 3", "n < 2", {"undefined value"}),
    ],
)
def test_a_slang_shader_is_silent_until_it_is_spoilt(right, wrong, wanted):
    module = slang("fragment", BINDLESS.replace(right, wrong))
    assert kinds(module, {"maps": [TEXELS] * 4}) == wanted


@pytest.mark.thorough
def test_the_corpus_has_the_findings_that_were_read():
    """Most are compilers' tests that were never meant to run, and the inputs are made up."""
    shaders, findings = Counter(), Counter()
    for module in sound.modules().values():
        entries = spirv.reflect(module).entry_points
        if [entry.stage for entry in entries] not in STAGES:
            continue
        try:
            problems = generated.run(module, entries[0], check="report").problems
        except spirv.Error:
            continue  # test_corpus.py counts those that can't run
        found = [finding.kind for finding in problems if finding.kind != "data race"]
        shaders.update(set(found))
        findings.update(found)
    assert {kind: (shaders[kind], findings[kind]) for kind in findings} == {
        "out of bounds": (87, 248),  # made-up addresses, indices and sizes
        "misaligned": (32, 64),  # made-up addresses
        "undefined value": (36, 193),  # unset variables, and made-up divisors of zero
        "unwritten output": (16, 19),  # a part of an array or a vector, and early returns
        "non-uniform": (15, 2091),  # mostly glslang's subgroup tests, which pick a buffer by lane
        "undefined arithmetic": (13, 24),  # crossed limits, and levels that our images lack
        "missing visibility": (3, 5),  # litmus tests that must fail, and images without coherent
    }
