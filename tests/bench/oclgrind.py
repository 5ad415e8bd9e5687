"""Checked runs against Oclgrind, on the same kernels in OpenCL C."""

import shutil
import subprocess
import tempfile
from functools import partial
from math import prod
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import reference
from launches import FOLDER, compiled
from measure import best_times, compared

import spirv

COMMAND = "oclgrind-kernel", "--data-races", "--uninitialized"
OPENCL_TYPES = {"float32": "float", "uint32": "uint"}


def ones(count, dtype="f4"):
    """No kernel here branches on what it loads, so one value serves for all elements."""
    return np.ones(count, dtype)


# Groups that take Oclgrind about a second, and the buffers in the order of the kernel's arguments.
LAUNCHES = {
    "saxpy": ((256, 1, 1), {"x": ones(1 << 16), "y": ones(1 << 16)}),
    "mandelbrot": ((20, 20, 1), {"steps": ones(160 * 512, "u4")}),
    "matmul": ((3, 1, 1), {"a": ones(16 * 256), "b": ones(256 * 256), "c": ones(16 * 256)}),
    "collatz": ((32, 1, 1), {"steps": ones(32 * 64, "u4")}),
}


def simulation(name, groups, group_size, buffers):
    """The text of a .sim file."""
    lines = [
        f"{name}.cl",
        name,
        " ".join(map(str, np.multiply(groups, group_size))),
        " ".join(map(str, group_size)),
        *(f"<size={b.nbytes} {OPENCL_TYPES[b.dtype.name]} fill=1>" for b in buffers.values()),
    ]
    return "\n".join(lines) + "\n"


def simulate(path):
    """Oclgrind exits with 0 after a finding, so any message is a failure."""
    done = subprocess.run([*COMMAND, path], cwd=FOLDER / "opencl", capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise RuntimeError(f"Oclgrind failed on {path.name}: {done.stderr}")


def checked_times(name, groups, buffers):
    """Ours, and Oclgrind's without its start-up."""
    binary = compiled(name)
    (entry,) = spirv.reflect(binary).entry_points
    with tempfile.TemporaryDirectory() as folder:
        whole, start = Path(folder, f"{name}.sim"), Path(folder, f"{name}.start.sim")
        whole.write_text(simulation(name, groups, entry.workgroup_size, buffers))
        start.write_text(simulation(name, (1, 1, 1), entry.workgroup_size, buffers))
        ours, theirs, start_up = best_times(
            partial(spirv.run, binary, buffers, groups),
            partial(simulate, whole),
            partial(simulate, start),
        )
    count = prod(groups)
    return ours, (theirs - start_up) * count / (count - 1)


def oclgrind():
    """Both check bounds, races and undefined values, and may use every core.

    From Oclgrind's time we subtract that of one group with the same buffers, which covers
    starting the process, compiling the kernel and filling the buffers. The rest is the time of all
    groups but one, which we scale up to all. Ours is the whole of `run`, from bytes.
    """
    if not shutil.which(COMMAND[0]):
        reference.missing(f"{COMMAND[0]} isn't on PATH")
    times = []
    for name, (groups, buffers) in LAUNCHES.items():
        ours, theirs = checked_times(name, groups, buffers)
        times.append((ours, theirs))
        yield compared(f"`run` of a smaller {name}, with checks", ours, "Oclgrind", theirs)
    ours, theirs = map(geometric_mean, zip(*times, strict=True))
    yield compared(f"The mean of those {len(times)}", ours, "Oclgrind", theirs)


GROUPS = [oclgrind]
