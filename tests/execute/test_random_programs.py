"""A random program gives one result, however it is built and whatever runs it."""

import random

import lavapipe
import numpy as np
import pytest
from execution.random_programs import ROW_BYTES, program
from glsl import optimized, shader

import spirv

QUICK_SEEDS, ALL_SEEDS = 5, 20
SEEDS = [
    pytest.param(seed, marks=[pytest.mark.thorough] if seed >= QUICK_SEEDS else [])
    for seed in range(ALL_SEEDS)
]
# Invocations in a workgroup, and workgroups: more than one batch, and the last isn't full.
LAUNCHES = [(64, 5), (7, 40), (100, 3), (1, 270), (48, 6)]
PASSES = ["freeze", "strip_debug", "strip_reflection", "remove_unused", "renumber", "canonicalize"]


def after_each_pass(module, specialization):
    for name in PASSES:
        editor = spirv.Editor(module)
        editor.specialize(specialization)
        getattr(editor, name)()
        yield name, editor.build()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_build_agrees_with_lavapipe(seed):
    size, groups = LAUNCHES[seed % len(LAUNCHES)]
    rows = random.Random(seed).randbytes(size * groups * ROW_BYTES)
    specialization, push = {0: size, 1: seed}, (7 * seed).to_bytes(4, "little")

    def run(module, **keywords):
        return spirv.run(module, {(0, 0): rows}, groups, push=push, **keywords)[0, 0]

    plain = shader("comp", program(seed), *["-g"] * (seed % 2))
    right = lavapipe.answer(
        (bytes(plain), rows, size),
        lambda: run(plain, specialization=specialization, engine="vulkan"),
    )
    assert len({right[at : at + 4] for at in range(0, len(rows), ROW_BYTES)}) > size * groups / 2

    results = {}
    for build, module in {"plain": plain, "optimized": optimized(plain)}.items():
        for check in True, False:
            results[build, f"{check=}"] = run(module, specialization=specialization, check=check)
        for name, edited in after_each_pass(module, specialization):
            results[build, name] = run(edited)
    wrong_rows = {
        how: np.unique(np.flatnonzero(np.frombuffer(result, "u1") != list(right)) // ROW_BYTES)
        for how, result in results.items()
        if result != right
    }
    assert wrong_rows == {}
