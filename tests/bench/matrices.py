"""A tiled product of cooperative matrices, against lavapipe, whose subgroups have 8 invocations."""

from functools import partial

import reference
from dispatches import on_lavapipe
from launches import floats
from measure import race

import spirv

SIDE, BLOCK = 256, 32


def cooperative_matrices():
    path = reference.SHADERS / "kernels/matmul_cooperative.comp"
    binary = reference.compile_glsl(path, "--target-env", "vulkan1.3")
    buffers = {name: floats(SIDE * SIDE // 4, 4, dtype="f2") for name in "AB"}
    buffers["C"] = floats(SIDE * SIDE)
    groups = SIDE // BLOCK, SIDE // BLOCK, 1
    ours = partial(spirv.run, binary, buffers, groups, subgroup_size=8, check=False)
    with on_lavapipe(binary, buffers, groups) as theirs:
        yield race("`run` of a cooperative matrix product, unchecked", ours, "lavapipe", theirs)


GROUPS = [cooperative_matrices]
