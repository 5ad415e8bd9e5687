"""random_inputs on shaders of our own."""

import pytest
from reference import SHADERS

import spirv


@pytest.mark.parametrize("name", ["scale.comp", "transform.vert", "lighting.frag"])
def test_each_stage_runs_clean(name):
    path = SHADERS / f"{name}.spv"
    assert spirv.run(path, **spirv.random_inputs(path), check="report").problems == []
