"""A lit sphere against lavapipe on the same cores, and how a draw's time and memory grow."""

from functools import partial

from execution import scenes
from execution.drawing import Drawing
from glsl import fragment
from growth import megabytes, peak_memory
from measure import best_times, duration, race, row

import spirv

SIZE = (512, 512)


def unchecked(scene):
    return partial(spirv.draw, **scene, check=False)


def sphere():
    """Both sides read the colours and the depths back."""
    scene = scenes.lit_sphere(SIZE)
    ours = unchecked(scene)
    from_bytes = partial(ours, vertex=bytes(scene["vertex"]), fragment=bytes(scene["fragment"]))
    with Drawing(**scene) as drawing:
        work = "`draw` of a lit sphere, 20,000 triangles at 512 x 512, unchecked"
        yield race(work, ours, "lavapipe", drawing.draw)
        yield race(
            "The same from bytes", from_bytes, "lavapipe", lambda: (drawing.build(), drawing.draw())
        )
        yield race("The same with checks", partial(ours, check=True), "lavapipe", drawing.draw)


def larger_draws():
    once = unchecked(scenes.lit_sphere(SIZE))
    for work, scene in (
        ("That sphere with ten times the triangles", scenes.lit_sphere(SIZE, 316)),
        ("That sphere with four times the pixels", scenes.lit_sphere((1024, 1024))),
    ):
        larger, base = best_times(unchecked(scene), once)
        yield row(
            work, duration(larger), f"once, {duration(base)}", f"{larger / base:.1f}x its time"
        )


def overdraw():
    scene = scenes.full_screen(fragment("color = vec4(p, 0, 1);"), SIZE) | {"blend": "add"}
    unchecked(scene)()  # what is loaded on first use isn't counted
    few, many = (peak_memory(unchecked(scene | {"vertices": 3 * count})) for count in (20, 2000))
    work = "Peak memory of 2,000 blended triangles that each fill 512 x 512"
    yield row(work, megabytes(many), f"20 of them, {megabytes(few)}", f"{many / few:.2f}x its size")


GROUPS = [sphere, larger_draws, overdraw]
