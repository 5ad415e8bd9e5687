"""The engine against lavapipe, on the same cores. A full job includes copying in and out."""

from functools import partial
from statistics import geometric_mean

import reference
from dispatches import first_result_times, full_job_times
from execution import scenes
from execution.drawing import Drawing
from launches import KERNELS, OTHER_KERNELS, compiled
from measure import compared, duration, race, row

import spirv

# The kernels that are timed to a first result, and the elements that their first group needs of
# each written buffer.
FIRST_GROUPS = {
    "saxpy": {"y": 256},
    "mandelbrot": {"steps": 8 * 512},
    "matmul": {"c": 16 * 256},
    "lighting": {"points": 64 * 4},
}


def beside_lavapipe(work, unchecked, checked, theirs):
    ours = f"{duration(unchecked)}; {duration(checked)} with checks"
    ratios = f"{unchecked / theirs:.2f}x its time; {checked / theirs:.2f}x with checks"
    return row(work, ours, f"lavapipe, {duration(theirs)}", ratios)


def means(times):
    return map(geometric_mean, zip(*times, strict=True))


def full_jobs(launches):
    times = []
    for name, (groups, make_buffers) in launches.items():
        times.append(full_job_times(compiled(name), make_buffers(), groups))
        yield beside_lavapipe(f"`run` of {name}", *times[-1])
    yield beside_lavapipe(f"The mean of those {len(times)}", *means(times))


def first_result():
    times = []
    for name, lengths in FIRST_GROUPS.items():
        _, make_buffers = KERNELS[name]
        small = {key: array.ravel()[: lengths.get(key)] for key, array in make_buffers().items()}
        times.append(first_result_times(compiled(name), small))
    ours, theirs = means(times)
    return compared("From bytes to one group's result, with checks", ours, "lavapipe", theirs)


def kernels():
    yield from full_jobs(KERNELS)
    yield first_result()


def other_kernels():
    """Kernels of other kinds, which show whether the ratios hold beyond those that we tune on."""
    yield from full_jobs(OTHER_KERNELS)


def pictures():
    binary, size = (reference.SHADERS / "lighting.frag.spv").read_bytes(), (512, 512)
    resources, inputs, push = scenes.lit_plane(size)
    ours = partial(spirv.run, binary, resources, inputs=inputs, push=push, check=False)
    with Drawing(**scenes.full_screen(binary, size, resources, push)) as drawing:
        yield race("Our lighting shader at 512 x 512, unchecked", ours, "lavapipe", drawing.draw)
        yield race(
            "The same from bytes", ours, "lavapipe", lambda: (drawing.build(), drawing.draw())
        )


GROUPS = [kernels, other_kernels, pictures]
