"""Loops that most lanes leave early, and jobs that are large enough for wide batches."""

import numpy as np
import pytest
from glsl import compute

import spirv

WALK = """uint n = data[g], steps = 0, unset; if (g % 7 != 6) unset = 0;
    for (; n != 1; steps++) { if (n % 2 == 0) n /= 2; else n = 3 * n + 1; }"""


def walks(count):
    numbers, steps = np.arange(1, count + 1, dtype="u4"), np.zeros(count, "u4")
    while (going := numbers != 1).any():
        numbers = np.where(going, np.where(numbers % 2, 3 * numbers + 1, numbers // 2), 1)
        steps += going
    return steps


def run(ending, groups, **keywords):
    module = compute(f"uint g = gl_GlobalInvocationID.x; {WALK} {ending}", size=64)
    return spirv.run(module, {"D": np.arange(1, groups * 64 + 1, dtype="u4")}, groups, **keywords)


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("groups", [3, 131, 263])
def test_each_lane_ends_in_its_place(groups, check):
    result = run("data[g] = subgroupShuffleXor(steps, 5);", groups, check=check)
    steps = walks(groups * 64)
    assert result["D"].tolist() == steps[np.arange(len(steps)) ^ 5].tolist()
    (halving,) = result.counts.module.find("OpUDiv")
    (tripling,) = result.counts.module.find("OpIMul")
    assert result.counts[halving] + result.counts[tripling] == steps.sum()


def test_a_bad_value_stays_with_its_lane():
    (problem,) = run("data[g] = steps > 100 ? unset : 0;", 4, check="report").problems
    faulty = [g for g, steps in enumerate(walks(256)) if g % 7 == 6 and steps > 100]
    assert (problem.count, problem.invocation) == (len(faulty), (faulty[0], 0, 0))
