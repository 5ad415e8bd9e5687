"""A mesh covers each pixel once, and no position or index does harm."""

import numpy as np
import pytest
from execution.scenes import grid
from execution.triangles import in_clip_space
from glsl import fragment, shader
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import spirv

VERTEX = """layout(location = 0) in vec4 position; layout(location = 1) in float distance;
layout(location = 0) out vec4 shade;
void main() { gl_Position = shade = position; gl_ClipDistance[0] = distance; }"""
TOPOLOGIES = ["triangle_list", "triangle_strip", "triangle_fan"]

seeds = st.integers(0, 1 << 32).map(np.random.default_rng)
sizes = st.tuples(st.integers(1, 70), st.integers(1, 70))
cells = st.integers(1, 12)


def shaders():
    body = "color = vec4(gl_FrontFacing, !gl_FrontFacing, shade.x, gl_FragCoord.z);"
    return shader("vert", VERTEX), fragment(body, "layout(location = 0) in vec4 shade;")


@pytest.fixture(scope="module", autouse=True)
def compile_first():
    """What is first compiled within a Hypothesis test isn't recorded."""
    shaders()


def counted(position, size, distance=None, **keywords):
    """The first channel counts front faces, and the second back faces."""
    distance = np.ones(len(position)) if distance is None else distance
    return spirv.draw(
        *shaders(), size=size,
        inputs={"position": position, "distance": np.reshape(distance, (-1, 1)).astype("f4")},
        **{"depth": None, "blend": "add"} | keywords,
    )  # fmt: skip


def layers(*arguments, **keywords):
    return counted(*arguments, **keywords).outputs["color"][..., :2].sum(-1)


def sheet(random, columns, rows):
    """A grid from -1 to 1. Its inner corners move, but too little to fold it."""
    corners, indices = grid(columns, rows)
    shifts = random.uniform(-0.2, 0.2, corners.shape) / (columns, rows)
    return (corners + shifts * (corners % 1 != 0)) * 2 - 1, random.permutation(indices)


@settings(max_examples=60)
@given(seeds, sizes, cells, cells, st.sampled_from([1, 1.5, 40, 1e4, 1e7]))
def test_a_sheet_covers_each_pixel_once(random, size, columns, rows, reach):
    xy, indices = sheet(random, columns, rows)
    position = in_clip_space(xy * reach, 0.5, 2.0 ** random.integers(-3, 4, len(xy)))
    assert (layers(position, size, indices=indices) == 1).all()


@settings(max_examples=60)
@given(seeds, st.sampled_from([8, 16, 32]), cells, cells)
def test_folds_cancel_with_corners_on_pixels_centres(random, side, columns, rows):
    """However the inner corners lie, each pixel has one more face of one kind than of the other."""
    corners, indices = grid(columns, rows)
    anywhere = random.integers(0, 2 * side + 1, corners.shape) / (2 * side)
    xy = np.where((corners % 1 != 0).all(-1, keepdims=True), anywhere, corners) * 2 - 1
    color = counted(in_clip_space(xy), (side, side), indices=indices).outputs["color"]
    assert (color[..., 1] - color[..., 0] == 1).all()


@settings(max_examples=60)
@given(seeds, sizes, cells, cells, st.sampled_from(["near", "far", "distance"]))
def test_the_two_sides_of_a_cut_fit_together(random, size, columns, rows, plane):
    xy, indices = sheet(random, columns, rows)
    w, height = 2.0 ** random.integers(-2, 3, len(xy)), random.integers(-64, 65, len(xy)) / 64
    height[height == 0] = 1  # a triangle that lies in the plane would be on both sides
    total = 0
    for side in (height, -height):
        z = {"near": side, "far": 1 - side, "distance": 0.5}[plane]
        distance = side if plane == "distance" else None
        total += layers(in_clip_space(xy, z, w), size, distance, indices=indices)
    assert (total == 1).all()


@settings(max_examples=60)
@given(seeds, sizes, st.integers(4, 12))
def test_a_closed_mesh_around_the_eye_covers_each_pixel_once(random, size, bands):
    """Its triangles pass the sides of the view, and go behind the eye."""
    place, indices = grid(bands, bands)
    around, down = place[:, 0] % 1 * 2 * np.pi, place[:, 1] * np.pi
    ring = np.sin(down).round(9)
    points = np.stack([ring * np.cos(around), np.cos(down), ring * np.sin(around)], -1)
    x, y, distance = (points @ np.linalg.qr(random.normal(size=(3, 3)))[0]).T
    zoom = 10 ** random.uniform(-1, 2)
    position = np.stack([x * zoom, y * zoom, distance - 1e-3, distance], -1).astype("f4")
    color = counted(position, size, indices=indices).outputs["color"]
    assert (abs(color[..., 0] - color[..., 1]) == 1).all()


extremes = st.sampled_from([0, 1, -1, 0.5, np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-45, 1e-30, 1e9])
numbers = extremes.map(np.float32) | st.floats(width=32) | st.floats(-2, 2, width=32)


@settings(max_examples=150)
@given(
    arrays("f4", (9, 5), elements=numbers, fill=st.floats(-2, 2, width=32)),
    st.sampled_from(TOPOLOGIES),
    st.sampled_from([False, "report"]),
)
def test_any_positions_give_a_picture(vertices, topology, check):
    result = counted(vertices[:, :4], (19, 14), vertices[:, 4], topology=topology, check=check)
    color = result.outputs["color"]
    count = color[..., :2].sum(-1)
    assert (result.covered == (count > 0)).all()
    assert count.max() <= (3 if topology == "triangle_list" else 7)
    assert ((color[..., 3] >= 0) & (color[..., 3] <= count)).all()


@pytest.mark.parametrize("component", range(4))
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_position_that_is_not_finite_spoils_only_its_triangles(value, component):
    xy, indices = sheet(np.random.default_rng(0), 4, 4)
    position = in_clip_space(xy)
    position[12, component] = value
    others = layers(position, (20, 20), indices=indices[(indices != 12).all(-1)], check=False)
    assert 0.5 < others.mean() < 1
    assert (layers(position, (20, 20), indices=indices, check=False) == others).all()


@settings(max_examples=100)
@given(
    st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]).flatmap(
        lambda dtype: arrays(dtype, st.integers(3, 12), fill=st.integers(0, 5))
    ),
    st.sampled_from(TOPOLOGIES),
    st.booleans(),
)
def test_an_index_out_of_range_is_refused(indices, topology, check):
    position = in_clip_space(np.random.default_rng(0).uniform(-1, 1, (6, 2)))
    is_sound = ((indices >= 0) & (indices < 6) | (~indices == 0)).all()
    if is_sound:
        assert layers(position, (8, 8), indices=indices, topology=topology).max() < len(indices)
    else:
        with pytest.raises(spirv.Error, match=r"ind(ex|ices)"):
            counted(position, (8, 8), indices=indices, topology=topology, check=check)


def test_an_attribute_that_is_an_array_keeps_its_elements():
    vertex = """layout(location = 0) in vec4 position; layout(location = 1) in float parts[3];
    layout(location = 0) flat out vec4 shade;
    void main() { gl_Position = position; shade = vec4(parts[0], parts[1], parts[2], 1); }"""
    copy = fragment("color = shade;", "layout(location = 0) flat in vec4 shade;")
    inputs = {0: [(-1, -1), (3, -1), (-1, 3)], 1: np.arange(9.0).reshape(3, 3)}
    result = spirv.draw(shader("vert", vertex), copy, size=(1, 1), inputs=inputs)
    assert result.outputs[0][0, 0].tolist() == [0, 1, 2, 1]
