"""Times a compute shader on our engine and on lavapipe. `groups` has all three axes."""

import os
from contextlib import contextmanager
from functools import partial

import lavapipe
from measure import best_times

import spirv
from spirv._execute.resources import Resources

os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"


@contextmanager
def on_lavapipe(binary, buffers, groups):
    """Gives a job that copies the buffers in, dispatches, and copies them out.

    Its pipeline is already built, but `job(rebuild=True)` builds another.
    """
    lavapipe.require()
    from spirv._execute.driver.descriptors import Descriptors
    from spirv._execute.driver.device import Gpu
    from spirv._execute.driver.dispatching import make_compute_pipeline, submit
    from spirv._execute.driver.slots import fill_slots

    pipeline = spirv.pipeline(binary)
    (stage,) = pipeline._stages
    with Gpu(pipeline.needs) as gpu:
        slots = fill_slots(pipeline, Resources(stage.reflection, stage.bindings, buffers), {})
        descriptors = Descriptors(gpu, pipeline, slots)
        build = partial(make_compute_pipeline, gpu, stage, descriptors.layout, {})
        built = build()

        def job(rebuild=False):
            for contents, (_, mapped) in descriptors.buffers.items():
                mapped[:] = contents.data
            return submit(descriptors, build() if rebuild else built, groups, b"")

        job()  # lavapipe compiles at the first dispatch
        yield job


def full_job_times(binary, buffers, groups):
    """Ours unchecked, ours with checks, and lavapipe's."""
    ours = partial(spirv.run, binary, buffers, groups)
    with on_lavapipe(binary, buffers, groups) as theirs:
        return best_times(partial(ours, check=False), ours, theirs)


def first_result_times(binary, buffers):
    """Ours with checks and lavapipe's, from bytes to the result of one group."""
    with on_lavapipe(binary, buffers, (1, 1, 1)) as theirs:
        return best_times(partial(spirv.run, binary, buffers), partial(theirs, rebuild=True))
