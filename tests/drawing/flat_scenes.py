"""Shaders and shapes for draws whose results can be worked out by hand."""

import numpy as np
from glsl import fragment, shader

import spirv

SIZE = (8, 6)


def vertex(body="", declarations="", flags=()):
    """It passes the input `position` on. The body starts on line 3."""
    head = f"layout(location = 0) in vec4 position; {declarations}"
    return shader("vert", f"{head}\nvoid main() {{ gl_Position = position;\n{body}\n}}", *flags)


def screens(*depths):
    """For each depth, a triangle that covers the picture."""
    return np.array([(x, y, z) for z in depths for x, y in ((-1, -1), (-1, 3), (3, -1))], "f4")


def draw(body, declarations="", positions=None, before=None, inputs=None, **keywords):
    """A fragment shader's body, from line 3 on, with the output `color`."""
    given = {"position": screens(0.5) if positions is None else positions} | (inputs or {})
    stages = before or vertex(), fragment(body, declarations, flags=("-g",))
    return spirv.draw(*stages, inputs=given, **{"size": SIZE} | keywords)
