"""Vectors of any length, against NumPy."""

import numpy as np
import pytest
from execution import assembly
from glsl import compute

import spirv

RANDOM = np.random.default_rng(25)
ENABLE = "\n#extension GL_EXT_long_vector : enable\n"
SPECIALIZED = ENABLE + "layout(constant_id = 0) const uint N = 5;"
EXPRESSIONS = {
    "a * b + a * 2.0": lambda a, b: a * b + a * 2,
    "V(dot(a, b))": lambda a, b: (a * b).sum(1, keepdims=True),
    "mix(a, b, lessThan(a, b))": np.maximum,
    "normalize(a)": lambda a, b: a / np.linalg.norm(a, axis=1, keepdims=True),
    "V(vector<int, N>(a * 9.0) >> 1)": lambda a, b: (a * 9).astype(int) >> 1,
    "V(any(greaterThan(a, b + 0.5)))": lambda a, b: (a > b + 0.5).any(1, keepdims=True),
    "subgroupAdd(a)": lambda a, b: a.sum(0),
}


@pytest.mark.parametrize("count", [1, 3, 9, 70])
@pytest.mark.parametrize("is_specialized", [True, False])
def test_arithmetic_agrees_with_numpy(count, is_specialized):
    stores = "".join(
        f"c = {text}; for (uint n = 0; n < N; n++) data[({row * 4} + i) * N + n] = c[n];"
        for row, text in enumerate(EXPRESSIONS, 2)
    )
    module = compute(
        "V a, b, c; for (uint n = 0; n < N; n++)"
        f"{{ a[n] = data[i * N + n]; b[n] = data[(4 + i) * N + n]; }} {stores}",
        (SPECIALIZED if is_specialized else f"{ENABLE}const uint N = {count};")
        + "\n#define V vector<float, N>\n",
        size=4,
        kind="float",
    )
    data = RANDOM.random((2 + len(EXPRESSIONS), 4, count), "f4")
    values = {"N": count} if is_specialized else {}
    results = spirv.run(module, {"D": data.ravel()}, specialization=values)["D"].reshape(data.shape)
    for (text, wanted), result in zip(EXPRESSIONS.items(), results[2:], strict=True):
        assert np.allclose(result, wanted(*data[:2])), text


def test_they_lie_in_buffers_and_workgroup_memory():
    module = compute(
        "tile[i] = rows[i] * 2.0; barrier(); rows[i] = tile[1 - i];",
        ENABLE + "layout(binding = 1) buffer R { vector<float, 7> rows[]; };"
        "shared vector<float, 7> tile[2];",
        size=2,
    )
    rows = RANDOM.random((2, 7), "f4")
    assert (spirv.run(module, {"R": {"rows": rows}})["R"]["rows"] == rows[::-1] * 2).all()


def test_the_checks_follow_the_specialized_length():
    module = compute(
        "vector<uint, N> v; for (uint n = 0; n < 6; n++) v[n] = n; data[0] = v[N - 1];", SPECIALIZED
    )

    def kinds(count):
        result = spirv.run(module, {"D": bytes(4)}, specialization={"N": count}, check="report")
        return [finding.kind for finding in result.problems]

    assert [kinds(count) for count in (5, 6, 7)] == [["out of bounds"], [], ["undefined value"]]


@pytest.mark.parametrize(("index", "kinds"), [("5", ["data race"]), ("5 + i", [])])
def test_each_component_races_by_itself(index, kinds):
    module = compute(f"tile[{index}] = i;", ENABLE + "shared vector<uint, 7> tile;", size=2)
    assert [finding.kind for finding in spirv.run(module, check="report").problems] == kinds


def with_vectors(line):
    """%V and %U have a specialization constant as their length, and %W has six components."""
    fixed = assembly.module(
        f"%r = {line}",
        """%n = OpConstant %u32 6; %V = OpTypeVectorIdEXT %f32 %n
        %U = OpTypeVectorIdEXT %u32 %n; %W = OpTypeVectorIdEXT %u32 %u32_6
        %v = OpConstantNull %V; %u = OpConstantNull %U; %w = OpConstantNull %W
        %t = OpConstantNull %u32x3; %f = OpConstantNull %f32""",
        'OpName %n "n"',
        capabilities="LongVectorEXT",
        extensions="EXT_long_vector",
    )
    # spirv-val would reject a mix of the two kinds of length, even where they are equal.
    text = spirv.disassemble(fixed).replace("%n = OpConstant", "%n = OpSpecConstant")
    return spirv.assemble(text.replace('OpName %n "n"', "OpDecorate %n SpecId 0"))


@pytest.mark.parametrize(
    ("line", "count", "words"),
    [
        ("OpIAdd %U %u %w", 5, "have 5 and 6 components"),
        ("OpExtInst %U %glsl UMin %u %w", 5, "have 5 and 6 components"),
        ("OpConvertFToU %W %v", 7, "has 7 components, but its type has 6"),
        ("OpBitcast %u64x3 %u", 7, "different sizes"),
        ("OpCompositeExtract %f32 %v 5", 5, "index 5 is past the end"),
        ("OpCompositeInsert %V %f %v 5", 5, "index 5 is past the end"),
        ("OpCompositeConstruct %U %t %t", 7, "don't add up to its 7"),
        ("OpVectorShuffle %u32x2 %u %u 0 3", 1, "index 3 is past both"),
        ("OpFNegate %V %v", 0, "length is zero"),
        ("OpFNegate %V %v", 1 << 31, "limited to|too many"),
    ],
)
def test_a_length_that_doesnt_fit_is_refused(line, count, words):
    module = with_vectors(line)
    assert spirv.run(module).counts.never_ran == []
    with pytest.raises(spirv.Error, match=words):
        spirv.run(module, specialization={0: count})


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("OpIAdd %U %u %w", "OpIAdd", "OpFAdd"),
        ("OpConvertFToU %W %v", "OpConvertFToU", "OpSNegate"),
        ("OpCompositeExtract %u32 %w 5", " 5\n", " 6\n"),
    ],
)
def test_the_verifier_knows_their_components(line, old, new):
    module = with_vectors(line)
    assert spirv.verify(module) == []
    assert len(spirv.verify(spirv.disassemble(module).replace(old, new))) == 1
