"""random_inputs on outside shaders. Most are compilers' tests that were never meant to run."""

from collections import Counter

import pytest
import sound

import spirv
from spirv import ExecutionModel as Model

STAGES = [Model.Vertex], [Model.Fragment], [Model.GLCompute]


@pytest.mark.thorough
def test_nearly_all_run_and_most_run_clean():
    outcomes = Counter()
    for name, module in sound.modules().items():
        stages = [entry.stage for entry in spirv.reflect(module).entry_points]
        if stages not in STAGES or not name.startswith(("cross/", "reflect/")):
            continue
        try:
            result = spirv.run(
                module, **spirv.random_inputs(module), check="report", max_steps=300_000
            )
        except spirv.ExecutionError as error:
            outcomes[error.kind] += 1
        else:
            outcomes[min((p.severity for p in result.problems), default="clean")] += 1
    print(outcomes)
    total = outcomes.total()
    assert total > 350 and outcomes["unsupported"] + outcomes["step limit"] <= 0.05 * total
    assert outcomes["error"] <= 0.15 * total and outcomes["warning"] <= 0.02 * total
