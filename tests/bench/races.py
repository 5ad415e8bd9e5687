"""What finding races costs, on a scan whose workgroups wait for each other."""

from functools import partial

import numpy as np
import reference
from growth import megabytes, peak_memory
from measure import race, row

import spirv

WORKGROUP_SIZE = 256


def scan(count):
    module = spirv.load(reference.compile_glsl(reference.SHADERS / "kernels/look_back_scan.comp"))
    groups = count // WORKGROUP_SIZE
    resources = {"Values": np.ones(count, "u4"), "Tiles": np.zeros(1 + 3 * groups, "u4")}
    return partial(spirv.run, module, resources, groups)


def races():
    small, large = scan(1 << 20), scan(10 << 20)
    yield race(
        "A look-back scan of 2^20, with checks", small, "unchecked", partial(small, check=False)
    )
    yield race("The same with ten times the workgroups", large, "once", small)
    history, touched = peak_memory(large) - peak_memory(partial(large, check=False)), 4 * (10 << 20)
    yield row(
        "The memory that its checks add",
        megabytes(history),
        f"its values, {megabytes(touched)}",
        f"{history / touched:.2f}x its size",
    )


GROUPS = [races]
