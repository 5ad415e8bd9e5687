"""What is done to a program for speed changes no result, count or finding."""

import functools

import numpy as np
import pytest
from glsl import compute, optimized, shader
from hypothesis import example, given
from hypothesis import strategies as st

import spirv


@functools.cache
def divider(width):
    return shader(
        "comp",
        f"""#define T uint{width}_t
        layout(local_size_x = 32) in;
        layout(constant_id = 0) const T DIVISOR = T(1);
        layout(binding = 0) buffer D {{ T numbers[32], quotients[32], rests[32]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            quotients[i] = numbers[i] / DIVISOR;
            rests[i] = numbers[i] % DIVISOR;
        }}""",
    )


@pytest.mark.parametrize("width", [8, 16, 32, 64])
@given(divisor=st.integers(1, 2**64 - 1), seed=st.integers(0, 9))
@example(divisor=1, seed=0)
@example(divisor=7, seed=0)
@example(divisor=64, seed=0)
@example(divisor=2**64 - 1, seed=0)
@example(divisor=2**63 + 1, seed=0)
def test_division_by_a_constant_is_exact(width, divisor, seed):
    top = 2**width - 1
    divisor = divisor & top or 1
    numbers = np.random.default_rng(seed).integers(top, size=96, dtype=f"u{width // 8}")
    last_multiple = top - top % divisor
    numbers[:6] = [0, divisor - 1, divisor, last_multiple - 1, last_multiple, top]
    result = spirv.run(divider(width), {"D": numbers}, specialization={0: divisor})
    assert "Div" not in str(result._program) and "Mod" not in str(result._program)
    right = [[int(n) // divisor for n in numbers[:32]], [int(n) % divisor for n in numbers[:32]]]
    assert result["D"][32:].reshape(2, 32).tolist() == right


@pytest.mark.parametrize(
    ("type", "dtype"), [("float", "f4"), ("double", "f8"), ("float16_t", "f2"), ("uint", "u4")]
)
def test_a_fused_product_is_still_rounded(type, dtype):
    module = compute(
        f"""{type} a = v[i], b = v[64 + i], c = v[128 + i], shared_product = b * c;
        v[i] = a * b + c; v[64 + i] = a * c - b; v[128 + i] = c - a * a;
        v[192 + i] = (shared_product + a) * shared_product;""",
        f"layout(binding = 1) buffer V {{ {type} v[]; }};",
        size=64,
    )
    a, b, c, _ = values = (np.random.default_rng(0).random((4, 64)) * 9).astype(dtype)
    result = spirv.run(module, {"V": values}, check=False)
    assert (
        result["V"].tolist()
        == np.array([a * b + c, a * c - b, c - a * a, (b * c + a) * (b * c)]).tolist()
    )
    assert str(result._program).count("Mul.") == {"f2": 5, "u4": 4}.get(dtype, 2)


def test_a_repeated_operation_runs_once_unless_a_finding_could_name_it():
    module = compute(
        """float x = float(data[i]) - 1, unused = sqrt(x);
        data[1] = floatBitsToUint(sqrt(x));
        data[2] = floatBitsToUint(sqrt(x));""",
    )
    assert str(spirv.run(module, {"D": bytes(12)}, check=False)._program).count("Sqrt") == 1
    problems = spirv.run(module, {"D": bytes(12)}, check="report").problems
    roots = [i for i in module.find("OpExtInst") if "Sqrt" in str(i)]
    assert [problem.instruction for problem in problems] == roots[1:]


def test_an_operation_is_repeated_for_lanes_that_skipped_it():
    body = "uint n = data[i]; if (i == 3) data[64] = n * 7; data[i] = n * 7;"
    module = optimized(compute(body, size=64))
    result = spirv.run(module, {"D": np.arange(65, dtype="u4")}, check=False)
    assert result["D"].tolist() == [*range(0, 7 * 64, 7), 21]


@pytest.mark.parametrize("variables", [2, 70])
def test_lanes_that_wait_keep_the_variables_that_they_read_later(variables):
    """`carried` is read only before the move, in the next round of the outer loop."""
    names = [f"v{n}" for n in range(variables)]
    module = compute(
        f"""uint {" = 1, ".join(names)} = 1, carried = 0, total = 0;
        for (uint round = 0; round < 3; round++) {{
            total = total * 10 + carried;
            for (uint n = 0; n < i % 5; n++) {{ carried = n + 1; {"++; ".join(names)}++; }}
        }}
        data[i] = total * 10000 + {" + ".join(names)};""",
        size=40,
    )
    result = spirv.run(module, {"D": np.zeros(40, "u4")}, check=False)
    assert result["D"].tolist() == [i % 5 * 110000 + variables * (1 + i % 5 * 3) for i in range(40)]


@pytest.mark.parametrize("exponent", [2, 3, 4, 5, 8, 16, 32, 64])
def test_a_common_power_is_rounded_once_and_still_checked(exponent):
    module = compute(
        "data[i] = pow(data[i], N);", "layout(constant_id = 0) const float N = 1;", 64, "float"
    )
    bases = np.linspace(0, 3, 64, dtype="f4")
    bases[1] = -1
    result = spirv.run(module, {"D": bases}, specialization={0: exponent}, check="report")
    right = np.where(bases < 0, np.nan, bases.astype("f8") ** exponent).astype("f4")
    np.testing.assert_array_equal(result["D"], right)
    assert f"Pow{exponent}.32" in str(result._program)
    assert [(p.kind, p.invocation) for p in result.problems] == [
        ("undefined arithmetic", (1, 0, 0))
    ]
