"""One call on the driver, or on both engines."""

import numpy as np
from glsl import compute

import spirv


def evaluate(declarations, expression, resources=None, engine="vulkan", **keywords):
    """The four numbers of a GLSL expression. Binding 0 is taken."""
    module = compute(f"data[0] = vec4({expression});", declarations, kind="vec4")
    given = {"D": np.zeros(4, "f4"), **(resources or {})}
    return spirv.run(module, given, engine=engine, **keywords)["D"].tolist()


def on_both(*arguments, **keywords):
    ours = evaluate(*arguments, engine="builtin", **keywords)
    assert evaluate(*arguments, **keywords) == ours
    return ours


def uniforms(*declarations):
    """At bindings 1, 2 and so on."""
    return "".join(f"layout(binding = {n}) uniform {d};" for n, d in enumerate(declarations, 1))
