"""call: which parameters take arguments, and the keywords that it shares with run."""

import numpy as np
import pytest
from glsl import compute, shader, slang

import spirv

# A function's body, and its `inout` t and `out` seen afterwards, for t = (7, 8), d = 0.
BODIES = {
    "if (d > 0) t = T(d); seen = T(d);": [[7, 8], [0, 0]],
    "t.x = d; seen = T(d);": [[0, 8], [0, 0]],
    "t = T(1); seen = T(d);": [[1, 1], [0, 0]],
    "if (d > 0) t = T(d); seen = T(2); seen += T(d);": [[7, 8], [2, 2]],
    "if (d > 0) t = T(d); seen.x = d; seen.y = 3;": [[7, 8], [0, 3]],
    "if (d > 0) { t = T(d); seen = T(1); } else seen = T(2);": [[7, 8], [2, 2]],
    "maybe(t, d); seen = T(d);": [[7, 8], [0, 0]],
    "t += T(1); seen = T(2); seen += t;": [[8, 9], [10, 11]],
}


def functions(body):
    return f"""void maybe(inout V v, float d) {{ if (d > 0) v = T(d); }}
        void hit(out V seen, inout V t, float d) {{ {body} }}"""


def from_glslang(body):
    text = functions(body).replace("V ", "vec2 ").replace("T(", "vec2(")
    return compute("vec2 s, t = vec2(1); hit(s, t, 1);", text)


def from_slang(body):
    text = functions(body).replace("V ", "float2 ").replace("T(", "float2(")
    main = "void main() { float2 s; float2 t = b[0]; hit(s, t, b[1].x); b[0] = s + t; }"
    text = text.replace("void ", "[noinline] void ")
    return slang("compute", f"RWStructuredBuffer<float2> b; {text} [numthreads(1,1,1)] {main}")


@pytest.mark.parametrize("body", BODIES)
def test_an_inout_takes_an_argument_and_an_out_needs_none(body):
    module = from_glslang(body)
    for arguments in [((7, 8), 0), ((5, 5), (7, 8), 0)]:
        assert np.array_equal(spirv.call(module, "hit", *arguments)[::-1], BODIES[body])


@pytest.mark.parametrize("body", [body for body in BODIES if not body.startswith("t = ")])
def test_without_a_callers_copies_the_paths_decide(body):
    assert np.array_equal(spirv.call(from_slang(body), "hit", (7, 8), 0)[::-1], BODIES[body])


def test_an_inout_that_is_never_read_may_be_left_out():
    module = from_glslang("t = T(1); seen = T(d);")
    assert np.array_equal(spirv.call(module, "hit", 3), [[3, 3], [1, 1]])
    with pytest.raises(spirv.Error, match=r"hit\(out vec2 seen, inout vec2 t, float d\) takes 2"):
        spirv.call(module, "hit")


@pytest.mark.thorough
def test_a_parameter_may_have_very_many_accesses():
    """Work for each pair of them would take minutes."""
    body = "a[0] += a[1];" * 30_000
    module = shader(
        "comp", f"void f(inout int a[2]) {{ {body} }} void main() {{ int a[2]; f(a); }}"
    )
    assert spirv.call(module, "f", [0, 1]).tolist() == [30_000, 1]


def test_call_traces_one_element():
    module = compute("data[0] = f(1, 2);", "uint f(uint a, uint b) { uint c = a + b; return c; }")
    for arguments, index, wanted in [(([[10], [20]], [1, 2, 3]), (1, 2), 23), ((4, 5), 0, 9)]:
        values, trace = spirv.call(module, "f", *arguments, trace=index)
        assert np.array_equal(values, np.add(*arguments))
        assert [entry.value for entry in trace if entry.variable == "c"] == [wanted] * 2
    with pytest.raises(spirv.Error, match="trace=3 is outside"):
        spirv.call(module, "f", [1, 2, 3], 0, trace=3)


def test_a_faults_invocation_can_be_traced():
    module = compute("data[0] = f(1);", "uint f(uint a) { return data[a]; }")
    for index in (9, [[0, 0], [9, 0]]):
        with pytest.raises(spirv.ExecutionError) as first:
            spirv.call(module, "f", index, resources={"D": [0]})
        with pytest.raises(spirv.ExecutionError) as second:
            spirv.call(module, "f", index, resources={"D": [0]}, trace=first.value.invocation)
        assert 9 in [entry.value for entry in second.value.trace]


@pytest.mark.parametrize("size", [4, 8, 32])
def test_call_has_subgroups_of_a_chosen_size(size):
    module = compute("data[0] = f(1);", "uint f(uint a) { return subgroupAdd(a); }")
    sums = np.arange(64).reshape(-1, size).sum(1).repeat(size)
    assert spirv.call(module, "f", np.arange(64), subgroup_size=size).tolist() == sums.tolist()


def test_members_that_dont_broadcast_are_named():
    module = compute("S s; f(s);", "struct S { int a, b; }; int f(S s) { return s.a + s.b; }")
    with pytest.raises(spirv.Error, match="members of the argument 's' don't broadcast"):
        spirv.call(module, "f", {"a": [1, 2], "b": [1, 2, 3]})
