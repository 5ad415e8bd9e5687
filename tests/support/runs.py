"""Every kind of work that runs a module, for the tests of robustness and of platforms."""

import re
from pathlib import Path

import numpy as np
from operations import each

import spirv
from spirv._amber.playing import play

TESTS = Path(__file__).parents[1]
NARROW, MATRIX, FAULTS = (
    TESTS / f"data/runs/{name}.comp.spv" for name in ("narrow", "matrix", "faults")
)
VERTEX, FRAGMENT = TESTS / "shaders/transform.vert.spv", TESTS / "shaders/lighting.lines.spv"
SCRIPTS = [TESTS / "data/runs" / name for name in ("both.amber.in", "scale.vkscript.in")]
STEPS = 10_000


def scene(side=8, srgb=False):
    """The keywords of a blended, textured floor that the near and the far plane both clip."""
    corners = np.array([(-3, 0.7, -1), (-3, 0.6, 9), (3, 0.7, -1), (3, 0.9, 9)], "f4")
    texels = (np.arange(24 * 32 * 4) ** 2 % 251).astype("u1").reshape(24, 32, 4)
    projection = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1.125, -0.75], [0, 0, 1, 0]]
    light = {"position": (0, 0, 2), "radius": 9, "color": (1, 0.7, 0.3)}
    return {
        "resources": {
            (0, 1): {"view_projection": projection, "model": np.eye(3, 4)},
            (0, 0): {"normal_matrix": np.eye(3), "ambient": 0.1, "lights": [light] * 4},
            (1, 0): spirv.Image(texels, srgb, mipmaps=True),
        },
        "inputs": {0: corners, 1: (0, -1, 0), 2: corners[:, ::2] * np.float32(0.7)},
        "indices": [0, 1, 2, 3],
        "topology": "triangle_strip",
        "instances": 2,
        "depth": "less_or_equal",
        "blend": "alpha",
        "push": np.array([1, 0.9, 0.8, 0.6], "f4").tobytes(),
        "size": (side, side),
    }


def script(path):
    """Its text, with assembly in the place of each `@shader`."""
    return re.sub(r"@(\S+)", lambda m: str(spirv.load(TESTS / "shaders" / m[1])), path.read_text())


def played(text, folder):
    path = folder / ("test.amber" if text.startswith("#") else "test.vkscript")
    path.write_bytes(text.encode())
    return play(path).problems


def content(value):
    """The bytes of keywords or resources, in a form that compares and prints."""
    if isinstance(value, dict):
        return {key: content(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(content, value))
    if isinstance(value, spirv.Image):
        return content(value.levels)
    if isinstance(value, np.ndarray):
        return value.tobytes().hex()
    return bytes(value).hex() if isinstance(value, (bytes, spirv.Buffer)) else value


def summary(result):
    findings = list(map(str, result.problems))
    lcov = each(spirv.Counts.to_lcov, [result.counts])
    return content(dict(result.outputs)), content(result.depth), findings, result.printed, lcov


def made_up_run(m):
    """On Buffers, which the second run finds as the first left them."""
    keywords = spirv.random_inputs(m, seed=1)
    resources = keywords["resources"]
    for key, value in resources.items():
        if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == "u1":
            resources[key] = spirv.Buffer(value)
    spirv.run(m, **keywords, check=False, max_steps=STEPS)
    result = spirv.run(m, **keywords, check="report", trace=0, max_steps=STEPS)
    buffers = [bytes(value) for value in resources.values() if isinstance(value, spirv.Buffer)]
    return summary(result), str(result.trace), list(map(hash, buffers))


def comparison(m, other=None):
    other = m if other is None else other
    return list(map(str, spirv.compare(other, m, check="report", max_steps=STEPS)))


def drawing(m):
    """The module takes the place of its own stage."""
    is_vertex = any(e.stage == spirv.ExecutionModel.Vertex for e in spirv.reflect(m).entry_points)
    stages = (m, FRAGMENT) if is_vertex else (VERTEX, m)
    keywords = scene() | {"check": "report", "max_steps": STEPS}
    first = spirv.draw(*stages, **keywords, trace=(4, 6))
    return summary(spirv.draw(*stages, **keywords, onto=first, cull="back")), str(first.trace)


RUNS = [made_up_run, comparison, drawing]
