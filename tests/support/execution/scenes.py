"""Scenes for the tests and the benchmark. Each is a dict of the arguments of `spirv.draw`."""

import numpy as np
import reference
from glsl import shader

import spirv

FULL_SCREEN = """layout(location = 0) out vec3 position; layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
void main() {
    uv = vec2(gl_VertexIndex % 3 == 1 ? 2 : 0, gl_VertexIndex % 3 == 2 ? 2 : 0);
    position = vec3(uv, 0); normal = vec3(0, 0, 1); gl_Position = vec4(uv * 2 - 1, 0, 1);
}"""

PROJECTING = """layout(binding = 1) uniform Camera { mat4 projection; } camera;
layout(location = 0) in vec3 point; layout(location = 1) in vec2 place;
layout(location = 0) out vec3 position; layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
void main() {
    position = point; normal = point; uv = place;
    gl_Position = camera.projection * vec4(point, 1);
}"""


def full_screen(fragment, size, resources=None, push=None):
    """One triangle that covers every pixel, as `spirv.run` of a fragment shader does."""
    shaders = {"vertex": shader("vert", FULL_SCREEN), "fragment": fragment}
    return dict(shaders, resources=resources, size=size, push=push, vertices=3, depth=None)


def lit_plane(size):
    """For lighting.frag: resources, the inputs that FULL_SCREEN gives it, and push constants."""
    lights = [{"position": (n / 3, 0.5, 0.4), "radius": 2, "color": (1, n, 0)} for n in range(4)]
    scene = {"normal_matrix": np.eye(3), "ambient": 0.1, "lights": lights}
    resources = {"scene": scene, "albedo": np.random.default_rng(1).random((8, 8, 4), "f4")}
    uv = ((np.stack(np.meshgrid(*map(range, size)), -1) + 0.5) / size).astype("f4")
    inputs = {"uv": uv, "position": np.dstack([uv, 0 * uv[..., 0]]), "normal": (0, 0, 1)}
    return resources, inputs, {"tint": (1, 0.5, 1, 1)}


def grid(columns, rows):
    """The corners of a grid over the unit square, and two triangles for each cell."""
    corners = np.stack(np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)), -1)
    first = np.arange(corners[..., 0].size).reshape(rows + 1, -1)[:-1, :-1].reshape(-1, 1)
    steps = np.array([0, 1, columns + 1, 1, columns + 2, columns + 1])
    return corners.reshape(-1, 2), (first + steps).reshape(-1, 3).astype("u4")


def _chequers(side=256):
    y, x = np.mgrid[:side, :side]
    colors = np.dstack([(x // 8 + y // 8) % 2, x / side, y / side, 1 + 0 * x])
    return spirv.Image((colors * 255).round().astype("u1"), mipmaps=True)


def lit_sphere(size, bands=100):
    """Textured, mip-mapped and seen in perspective, with 2 * bands² triangles."""
    place, indices = grid(bands, bands)
    around, down = place.T * [[2 * np.pi], [np.pi]]
    point = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)])
    # The eye is at z = 3. The planes are 1 and 5 from it.
    projection = np.array([[2.6, 0, 0, 0], [0, -2.6, 0, 0], [0, 0, -1.25, 2.5], [0, 0, -1, 3]])
    lights = [
        {"position": (n - 1.5, (-1) ** n, 2), "radius": 5, "color": (1, n / 3, 0.5)}
        for n in range(4)
    ]
    return {
        "vertex": shader("vert", PROJECTING),
        "fragment": spirv.load(reference.SHADERS / "lighting.frag.spv"),
        "resources": {
            "camera": {"projection": projection},
            "scene": {"normal_matrix": np.eye(3), "ambient": 0.1, "lights": lights},
            "albedo": _chequers(),
        },
        "size": size,
        "inputs": {"point": np.ascontiguousarray(point.T, "f4"), "place": place.astype("f4")},
        "indices": indices,
        "cull": "back",
        "push": {"tint": (1, 0.9, 0.8, 1)},
    }
