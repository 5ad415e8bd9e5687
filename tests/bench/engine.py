"""The engine against lavapipe, on the same cores. A full job includes copying in and out."""

import os
from functools import partial
from statistics import geometric_mean

import lavapipe
import numpy as np
import reference
from measure import best_times, compared, race

import spirv
from spirv._execute.resources import Resources

os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
RANDOM = np.random.default_rng(1)


def floats(*shape):
    return RANDOM.random(shape, "f4")


# The elements of each written buffer that the first workgroup needs.
FIRST_GROUP = {"y": 256, "steps": 8 * 512, "c": 16 * 256, "points": 64 * 4}
KERNELS = {
    "saxpy": ((4096, 1, 1), lambda: {"x": floats(1 << 20), "y": floats(1 << 20)}),
    "mandelbrot": ((64, 64, 1), lambda: {"steps": np.zeros(1 << 18, "u4")}),
    "matmul": ((16, 16, 1), lambda: {name: floats(256, 256) for name in "abc"}),
    "lighting": ((1024, 1, 1), lambda: {"points": floats(1 << 16, 4)}),
}


def kernel_times(name):
    """Ours and lavapipe's to a first result, the same for the full job, and ours with checks."""
    from spirv._execute.driver.descriptors import Descriptors
    from spirv._execute.driver.device import Gpu
    from spirv._execute.driver.dispatching import make_compute_pipeline, submit
    from spirv._execute.driver.slots import fill_slots

    binary = reference.compile_glsl(reference.SHADERS / f"kernels/{name}.comp")
    groups, given = KERNELS[name][0], KERNELS[name][1]()
    pipeline = spirv.pipeline(binary)
    (stage,) = pipeline._stages
    with Gpu(pipeline.needs) as gpu:
        slots = fill_slots(pipeline, Resources(stage.reflection, stage.bindings, given), {})
        descriptors = Descriptors(gpu, pipeline, slots)
        build = partial(make_compute_pipeline, gpu, stage, descriptors.layout, {})
        built = build()

        def on_lavapipe():
            for contents, (_, mapped) in descriptors.buffers.items():
                mapped[:] = contents.data
            submit(descriptors, built, groups, b"")

        small = {key: value.ravel()[: FIRST_GROUP.get(key)] for key, value in given.items()}
        first = best_times(
            partial(spirv.run, binary, small), lambda: submit(descriptors, build(), (1, 1, 1), b"")
        )
        ours = partial(spirv.run, binary, given, groups)
        return *first, *best_times(partial(ours, check=False), on_lavapipe, ours)


def kernels():
    lavapipe.require()
    times = {name: kernel_times(name) for name in KERNELS}
    for name, (_, _, ours, theirs, _) in times.items():
        yield compared(f"`run` of {name}, unchecked", ours, "lavapipe", theirs)
    first, cold, ours, theirs, checked = map(geometric_mean, zip(*times.values(), strict=True))
    yield compared("The mean of those", ours, "lavapipe", theirs)
    yield compared("The same with checks", checked, "unchecked", ours)
    yield compared("From bytes to one group's result, with checks", first, "lavapipe", cold)


def pictures():
    binary, size = (reference.SHADERS / "lighting.frag.spv").read_bytes(), (512, 512)
    resources, inputs, push = lavapipe.lit_scene(size)
    ours = partial(spirv.run, binary, resources, inputs=inputs, push=push, check=False)
    with lavapipe.Drawing(binary, size, resources, push, lavapipe.LIT_TRIANGLE) as drawing:
        yield race("Our lighting shader at 512 x 512, unchecked", ours, "lavapipe", drawing.draw)
        yield race(
            "The same from bytes", ours, "lavapipe", lambda: (drawing.build(), drawing.draw())
        )


GROUPS = [kernels, pictures]
