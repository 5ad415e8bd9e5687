"""Each fragment of random triangles, against lavapipe and against Vulkan's formulas."""

import lavapipe
import numpy as np
import pytest
from execution import scenes
from execution import triangles as kinds
from execution.drawing import on_lavapipe
from execution.triangles import CLIPPED, UNCLIPPED, by_formula, layers_of

import spirv

SMOOTH, LINEAR, DEPTH_AND_W = [0, 1, 2], [3, 4, 5], [6, 7]
SIZES = [(61, 47), (64, 64), (130, 21)]


def sample(kind, count, size, seed=0):
    return kind(np.random.default_rng(seed), count, size)


def assert_close(ours, theirs, formula, columns):
    """Snapping may move a triangle by part of a subpixel, and Vulkan allows 1 part in 10^5.

    It leaves out the centres that only snapping covers, which the test of slivers is about.
    """
    where = ours.covered & theirs.covered & formula.layers.covered
    actual, expected, spread = (
        values[where][:, columns] for values in (ours.values, theirs.values, formula.spread)
    )
    assert where.any()
    assert (abs(actual - expected) <= spread + 1e-5 * np.maximum(abs(expected), 1)).all()


def assert_exact(ours, formula, triangles):
    inside = ours.covered & ~formula.is_at_edge
    actual, expected = ours.values, formula.layers.values
    assert inside.any()
    np.testing.assert_allclose(actual[inside], expected[inside], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("kind", UNCLIPPED)
def test_coverage_is_lavapipes(kind):
    """The size is a power of two, so that no processor would round the viewport differently."""
    size = (32, 16) if kind in (kinds.large, kinds.small, kinds.slivers) else (16, 16)
    triangles = sample(kind, 24, size)
    theirs = lavapipe.answer(
        ("facing", triangles.tobytes(), size),
        lambda: layers_of(on_lavapipe, triangles, size).facing.astype("i1").tobytes(),
    )
    ours = layers_of(spirv.draw, triangles, size).facing
    assert ours.any()
    assert (ours.ravel() == np.frombuffer(theirs, "i1")).all()


@pytest.mark.parametrize("kind", [kinds.large, kinds.small, *CLIPPED])
def test_fragments_follow_the_formulas(kind):
    triangles = sample(kind, 30, size := (23, 18))
    ours, formula = layers_of(spirv.draw, triangles, size), by_formula(triangles, size)
    assert (ours.facing == formula.layers.facing)[~formula.is_at_edge].all()
    assert_exact(ours, formula, triangles)


@pytest.mark.thorough
@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("kind", UNCLIPPED)
def test_unclipped_triangles_agree(kind, size):
    """Between subpixels, it takes a processor on which lavapipe's viewport is one FMA."""
    triangles = sample(kind, 100, size, size)
    ours, theirs = (layers_of(draw, triangles, size) for draw in (spirv.draw, on_lavapipe))
    assert (ours.facing == theirs.facing).all()
    assert_close(ours, theirs, by_formula(triangles, size), SMOOTH + LINEAR + DEPTH_AND_W)


@pytest.mark.thorough
@pytest.mark.parametrize("size", SIZES[:2], ids=str)
@pytest.mark.parametrize("kind", CLIPPED)
def test_clipped_triangles_agree_but_at_their_edges(kind, size):
    """Each snaps the corners that it cuts, and lavapipe also cuts at the picture's sides."""
    triangles = sample(kind, 100, size, size)
    ours, theirs = (layers_of(draw, triangles, size) for draw in (spirv.draw, on_lavapipe))
    formula = by_formula(triangles, size)
    assert (ours.facing == theirs.facing)[~formula.is_at_edge].all()
    # Lavapipe's noperspective inputs can be NaN or far off once it has cut a triangle.
    assert_close(ours, theirs, formula, SMOOTH + DEPTH_AND_W)
    assert_exact(ours, formula, triangles)


def test_a_slivers_inputs_stay_within_its_vertices_where_lavapipes_do_not():
    """Snapping covers centres that are just outside. Vulkan leaves open what they get."""
    triangles = sample(kinds.slivers, 100, size := (16, 16))
    ours = layers_of(spirv.draw, triangles, size)
    weights = ours.values[ours.covered][:, SMOOTH + LINEAR]
    assert weights.min() >= -1e-6 and weights.max() <= 1 + 1e-6
    assert layers_of(on_lavapipe, triangles, size).values[..., SMOOTH + LINEAR].min() < -0.1


@pytest.mark.parametrize(("cull", "kept"), [("back", 1), ("front", -1)])
@pytest.mark.parametrize("kind", [kinds.large, kinds.behind_the_eye])
def test_culling_keeps_one_face(kind, cull, kept):
    triangles = sample(kind, 20, size := (16, 12))
    both = layers_of(spirv.draw, triangles, size).facing
    assert (both == kept).any() and (both == -kept).any()
    assert (layers_of(spirv.draw, triangles, size, cull=cull).facing == kept * (both == kept)).all()


@pytest.mark.parametrize(
    ("size", "bands"),
    [((48, 40), 12), pytest.param((512, 512), 100, marks=pytest.mark.thorough)],
    ids=str,
)
def test_the_lit_sphere_agrees(size, bands):
    scene = scenes.lit_sphere(size, bands)
    ours, theirs = spirv.draw(**scene), on_lavapipe(**scene)
    assert (ours.covered == (theirs.depth < 1)).all()
    assert 0.6 < ours.covered.mean() < 0.7
    np.testing.assert_allclose(ours.depth, theirs.depth, atol=1e-5)
    # Lavapipe approximates the level of detail, which shows where two levels differ.
    error = abs(ours.outputs["color"] - theirs.outputs["color"])
    assert error.max() < 0.04 and error.mean() < 0.001
