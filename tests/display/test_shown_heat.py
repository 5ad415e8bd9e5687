"""Heat maps of lines and of pixels."""

import re

import glsl
import numpy as np
import pytest
from test_shown_draws import draw
from test_shown_pictures import pictures, shown

import spirv

COLD, WARM, HOT = [50, 90, 220], [240, 210, 40], [230, 30, 50]
LOOP = """float sum = 0; int end = int(p.x) % 8 == 7 ? 300 + int(p.x) : int(p.x) % 8;
for (int n = 0; n < end; n++) sum += 0.5;
color = vec4(sum);"""


def work(counts):
    return sum(counts[n] for n, kind in enumerate(counts.module.columns()["class"]) if kind)


def test_a_heat_map_spans_its_counts():
    body = (
        "for (int n = 0; n < 100; n++) {\ncolor = p.xyxy;\nfor (int k = 0; k < 99; k++)\np.x++;\n}"
    )
    counts = spirv.run(glsl.fragment(body, flags=("-g",)), size=(3, 1)).counts
    assert "3 30 300 3,000 30,000 runs" in shown(counts)
    rows = re.findall(r"background:rgba\((\d+),(\d+),(\d+).*?>([\d,]+)<", counts._repr_html_())
    colors = {count: list(map(int, color)) for *color, count in rows}
    assert [colors[count] for count in ("3", "300", "30,000")] == [COLD, WARM, HOT]


@pytest.mark.parametrize("flags", [(), ("-gVS",)])
def test_each_pixel_costs_what_its_trace_holds(flags):
    module = glsl.fragment(LOOP, flags=flags)
    result, classes = spirv.run(module, size=(256, 2)), module.columns()["class"]
    assert result._costs.sum() == work(result.counts)
    for x in (0, 3, 15):
        trace = spirv.run(module, size=(16, 1), trace=(x, 0)).trace
        steps = sum(classes[module.index(entry.instruction)] > 0 for entry in trace)
        assert result._costs[:, x].tolist() == [steps] * 2
    picture = pictures(result)["Cost of each pixel"]
    assert picture[0, [0, 255]].tolist() == [COLD, HOT] and "the most at (255, 0)" in shown(result)
    assert (
        list(pictures(spirv.run(module, size=(8, 1), check=False))) == list(pictures(result))[:-1]
    )


def test_costs_follow_their_lanes_through_a_loop_that_thins_out():
    module = glsl.fragment("""vec2 c = p / 24 - vec2(2, 1.5), z = vec2(0); int n = 0;
        for (; float(n) + dot(z, z) * 200 < 900; n++)
            z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        color = vec4(n);""")
    result = spirv.run(module, size=(64, 64))
    passes, costs = result.outputs["color"][..., 0].astype(int), result._costs.astype(int)
    each = np.ptp(costs) // np.ptp(passes)
    assert each > 0 and np.ptp(costs - each * passes) == 0


def test_a_draw_adds_up_the_fragments_of_a_pixel():
    body = "color = vec4(1); if (p.x < 1) discard; color.x += p.x * p.y;"
    once, twice = (draw(body, depth=None, instances=count) for count in (1, 2))
    assert once._costs.sum() == work(once.counts) and not once._costs[:, 2:].any()
    assert np.array_equal(twice._costs, 2 * once._costs)
    assert pictures(once)["Cost of each pixel"][0, :3].tolist() == [COLD, HOT, [58, 72, 98]]


def test_a_second_run_for_unused_reads_isnt_counted_twice():
    body = "float seen = data[0]; if (p.x > 1) data[0] = 1; color = vec4(1);"
    module = glsl.fragment(body, "layout(binding = 0) buffer D { float data[]; };")
    result = spirv.run(module, {(0, 0): bytes(4)}, size=(2, 1), ignore="unused read")
    assert result._costs.sum() == work(result.counts)
