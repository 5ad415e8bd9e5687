"""Kernels whose workgroups wait for each other are clean, until any one guarantee is weakened."""

import functools
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
import reference

import spirv

SIZES, GROUPS = [1, 32, 64, 256], 5
MODELS = {"GLSL450": "", "Vulkan": "#pragma use_vulkan_memory_model\n"}


def path_sums(values):
    sums = values.copy()
    for node in range(1, len(sums)):
        sums[node] += sums[(node - 1) // 2]
    return sums


# The block that has each kernel's result, its right value, and the blocks that start as zeros.
KERNELS = {
    "look_back_scan": ("Values", np.cumsum, ["Tiles"]),
    "ticket_lock": ("Total", np.sum, ["Lock", "Total"]),
    "work_queue": ("Values", path_sums, ["Queue"]),
    "last_workgroup": ("Total", np.sum, ["Parts", "Total"]),
}
# A pattern, what each of its matches is changed to in turn, and the workgroup sizes that need it.
# One invocation needs no barrier, and one subgroup needs none that is wider.
WEAKENINGS = [
    (r"coherent (?=buffer)", "", SIZES),
    (r"gl_ScopeDevice", "gl_ScopeWorkgroup", SIZES),
    (r"(?<=gl_ScopeDevice, )gl_StorageSemanticsBuffer", "gl_StorageSemanticsImage", SIZES),
    (r"(?<=, gl_ScopeDevice, )gl_StorageSemanticsBuffer, \w+", "0, 0", SIZES),  # of an atomic
    (r"memoryBarrier\(.*\);", "", SIZES),
    (r"barrier\(\);", "", SIZES[1:]),
    (r"gl_StorageSemanticsShared \| ", "", SIZES[1:]),
    (r" \| gl_StorageSemanticsBuffer", "", SIZES[1:]),
    (r"gl_ScopeWorkgroup", "gl_ScopeSubgroup", SIZES[2:]),
]


def source_of(kernel):
    return (reference.SHADERS / f"kernels/{kernel}.comp").read_text()


@functools.cache
def compiled(source, model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.comp")
        path.write_bytes(source.replace("\n", "\n" + MODELS[model], 1).encode())
        return spirv.load(reference.compile_glsl(path, "--target-env", "vulkan1.2"))


def run(kernel, module, size, check):
    values = np.random.default_rng(size).integers(1, 1000, size * GROUPS, "u4")
    zeros = {name: np.zeros(2 + 3 * len(values), "u4") for name in KERNELS[kernel][2]}
    resources = {"Values": values} | zeros
    return values, spirv.run(module, resources, GROUPS, specialization={0: size}, check=check)


def has_race(result):
    return any(finding.kind in ("data race", "missing visibility") for finding in result.problems)


def weakened(source):
    for pattern, weaker, sizes in WEAKENINGS:
        for match in re.finditer(pattern, source):
            yield source[: match.start()] + weaker + source[match.end() :], sizes


@pytest.mark.parametrize("check", ["report", False])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_sound_kernel_is_right_and_clean(kernel, model, check):
    block, formula, _ = KERNELS[kernel]
    for size in SIZES:
        values, result = run(kernel, compiled(source_of(kernel), model), size, check)
        expected = np.atleast_1d(formula(values)).tolist()
        assert result[block][: len(expected)].tolist() == expected, size
        assert result.problems == [], size


@pytest.mark.thorough
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_each_weakening_is_found_where_it_matters(kernel, model):
    variants = list(weakened(source_of(kernel)))
    assert len(variants) >= 8
    for source, sizes in variants:
        module = compiled(source, model)
        found = [size for size in SIZES if has_race(run(kernel, module, size, "report")[1])]
        assert found == sizes, source
