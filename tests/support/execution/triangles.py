"""Random triangles in clip space, what Vulkan's formulas give for them, and their fragments."""

from itertools import product
from typing import NamedTuple

import numpy as np
from glsl import shader

SUBPIXEL = 1 / 256

_VERTEX = """layout(location = 0) in vec4 position;
layout(location = 0) out vec3 weights; layout(location = 1) noperspective out vec3 linear;
layout(location = 2) flat out int triangle;
void main() {
    gl_Position = position; triangle = gl_VertexIndex / 3;
    weights = linear = vec3(equal(ivec3(gl_VertexIndex % 3), ivec3(0, 1, 2)));
}"""

# Each triangle has a layer of the buffer, so that none hides another.
_FRAGMENT = """layout(location = 0) in vec3 weights; layout(location = 0) out vec4 color;
layout(location = 1) noperspective in vec3 linear; layout(location = 2) flat in int triangle;
struct Fragment { vec3 weights; vec3 linear; vec2 zw; float facing; };
layout(binding = 0, scalar) buffer Layers { Fragment fragments[]; };
layout(push_constant) uniform Size { ivec2 size; };
void main() {
    ivec2 p = ivec2(gl_FragCoord.xy);
    fragments[(triangle * size.y + p.y) * size.x + p.x] =
        Fragment(weights, linear, gl_FragCoord.zw, gl_FrontFacing ? 1 : -1);
    color = vec4(1);
}"""


class Layers(NamedTuple):
    """Each array starts with the axes (triangle, y, x)."""

    values: np.ndarray  # three smooth weights, three noperspective ones, and FragCoord.zw
    facing: np.ndarray  # 1 for the front, -1 for the back, and 0 where there is no fragment

    @property
    def covered(self):
        return self.facing != 0


def layers_of(draw, triangles, size, **keywords):
    """`draw` is `spirv.draw` or `on_lavapipe`."""
    shape = len(triangles), *size[::-1], 9
    result = draw(
        shader("vert", _VERTEX), shader("frag", _FRAGMENT), {"Layers": np.zeros(shape, "f4")},
        size=size, inputs={"position": triangles.reshape(-1, 4)}, push={"size": size}, depth=None,
        blend="add", **keywords,
    )  # fmt: skip
    stored = result["Layers"].reshape(shape)
    layers = Layers(stored[..., :8], stored[..., 8])
    assert (layers.covered.sum(0) == result.outputs["color"][..., 0]).all(), "drawn twice"
    return layers


class Formula(NamedTuple):
    layers: Layers
    spread: np.ndarray  # how far each value moves within a subpixel
    is_at_edge: np.ndarray  # whether an edge, or a cut, is within a subpixel


def _evaluate(triangles, size, shift):
    """Homogeneous weights need no clipping. Gives which side of each edge and plane a pixel is."""
    points = (np.stack(np.meshgrid(*map(range, size)), -1) + 0.5 + shift) / size * 2 - 1
    points = np.dstack([points, np.ones(size[::-1])])
    corners = triangles[..., [0, 1, 3]]
    edges = np.cross(np.roll(corners, -1, 1), np.roll(corners, -2, 1))
    volume = (edges[:, 0] * corners[:, 0]).sum(-1)[:, None, None]
    weights = points @ (edges / volume).transpose(0, 2, 1)[:, None]
    z, w = triangles[:, None, None, :, 2], triangles[:, None, None, :, 3]
    depth, inverse_w = (weights * z).sum(-1, keepdims=True), weights.sum(-1, keepdims=True)
    values = np.concatenate([weights / inverse_w, weights * w, depth, inverse_w], -1)
    return values, np.concatenate([weights, depth, 1 - depth], -1) >= 0, -np.sign(volume)


@np.errstate(all="ignore")
def by_formula(triangles, size):
    """In doubles, and without snapping."""
    triangles = triangles.astype("f8")
    values, sides, facing = _evaluate(triangles, size, (0, 0))
    spread, ever, always = 0, sides, sides
    for shift in product((-SUBPIXEL, SUBPIXEL), repeat=2):
        moved, moved_sides, _ = _evaluate(triangles, size, shift)
        spread = np.maximum(spread, abs(moved - values))
        ever, always = ever | moved_sides, always & moved_sides
    is_at_edge = ever.all(-1) & ~always.all(-1) | (facing == 0)
    return Formula(Layers(values, sides.all(-1) * facing), spread, is_at_edge)


def in_clip_space(xy, z=0.5, w=1):
    x, y, z, w = np.broadcast_arrays(xy[..., 0], xy[..., 1], z, w)
    return np.stack([x * w, y * w, z * w, w], -1).astype("f4")


def _in_perspective(random, xy):
    shape = xy.shape[:-1]
    return in_clip_space(xy, random.uniform(0, 1, shape), 4 ** random.uniform(-1, 1, shape))


def large(random, count, size):
    return _in_perspective(random, random.uniform(-1, 1, (count, 3, 2)))


def small(random, count, size):
    """A few pixels across."""
    centres = random.uniform(-0.7, 0.7, (count, 1, 2))
    return _in_perspective(random, centres + random.uniform(-3, 3, (count, 3, 2)) / size)


def slivers(random, count, size):
    """From a pixel down to a thousandth of one wide, along a line through pixels' centres."""
    ends = (random.integers(2, np.subtract(size, 2), (count, 2, 2)) + 0.5) / size * 2 - 1
    xy = np.concatenate([ends, ends.mean(1, keepdims=True)], 1)
    widths = 10 ** random.uniform(-3, 0, (count, 1, 1))
    return _in_perspective(random, xy + widths * random.uniform(-1, 1, xy.shape) / size)


def on_centres_and_corners(random, count, size):
    """With many level and upright edges, so that the fill rule decides."""
    steps = random.integers(0, 5, (count, 3, 2)) * random.integers(1, 6, (count, 1, 1))
    return in_clip_space((steps + random.integers(0, 12, (count, 1, 2))) / size - 1)


def between_subpixels(random, count, size):
    """On, and halfway between, the subpixels around centres, so that rounding decides."""
    pixels = random.integers(1, 5, (count, 3, 2)) * 3 + 0.5
    return in_clip_space((pixels + random.integers(-3, 4, pixels.shape) / 512) / size * 2 - 1)


def past_the_sides(random, count, size):
    reach = 10 ** random.uniform(0, 2, (count, 3, 1))
    return _in_perspective(random, reach * random.uniform(-1, 1, (count, 3, 2)))


def past_near_and_far(random, count, size):
    triangles = large(random, count, size)
    triangles[..., 2] = triangles[..., 3] * random.uniform(-1, 2, (count, 3))
    return triangles


def behind_the_eye(random, count, size):
    """As a projection makes them."""
    x, y, distance = random.uniform([-2, -2, -2], [2, 2, 4], (count, 3, 3)).transpose(2, 0, 1)
    return np.stack([x, y, (distance - 0.1) * 1.01, distance], -1).astype("f4")


def w_near_zero(random, count, size):
    """One vertex is all but level with the eye, or just so."""
    triangles = large(random, count, size)
    w = random.choice([-1, 0, 1], count) * 10 ** random.uniform(-12, -2, count)
    triangles[:, 0, 2:] = np.stack([w - 0.1, w], -1)
    return triangles


UNCLIPPED = [large, small, slivers, on_centres_and_corners, between_subpixels]
CLIPPED = [past_the_sides, past_near_and_far, behind_the_eye, w_near_zero]
