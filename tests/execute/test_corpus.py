"""Real shaders on made-up inputs, against their dependencies."""

from collections import Counter

import generated
import numpy as np
import pytest
import sound

import spirv
from spirv import ExecutionModel as Model

STAGES = (Model.Vertex, Model.Fragment, Model.GLCompute)


@pytest.fixture(scope="module")
def runs():
    """For each shader: the module, its entry point, and its result or its error."""
    found = {}
    for name, module in sound.modules().items():
        entries = spirv.reflect(module).entry_points
        if len(entries) == 1 and entries[0].stage in STAGES:
            try:
                outcome = generated.run(module, entries[0], check=False)
            except spirv.Error as error:
                outcome = error
            found[name] = module, entries[0], outcome
    return found


def ran(runs):
    return {name: run for name, run in runs.items() if isinstance(run[2], spirv.Result)}


def test_nearly_all_run(runs):
    """The listings are a compiler's tests of vendors' extensions, and so less like real shaders."""
    total, done = (Counter(name.split("/")[0] for name in names) for names in (runs, ran(runs)))
    print({part: (done[part], count) for part, count in total.items()})
    assert done["cross"] + done["reflect"] >= 0.95 * (total["cross"] + total["reflect"])
    assert done["listings"] >= 0.7 * total["listings"]


def test_what_dependencies_leave_out_changes_no_output(runs):
    wrong, changes = [], 0
    for name, (module, entry, result) in ran(runs).items():
        slots = [(own.set, own.binding) for own in entry.bindings]
        if len(set(slots)) < len(slots):
            continue  # our made-up values go by slot
        given = {
            own.id for own in (*entry.inputs, *entry.bindings, *entry.push_constants) if own.used
        }
        before = generated.results(result)
        for output in entry.outputs[:3]:
            if others := given - set(module.dependencies(output.id)):
                changes += 1
                try:
                    after = generated.results(
                        generated.run(module, entry, others.__contains__, check=False)
                    )
                except spirv.ExecutionError:
                    continue  # with other values, a loop has become endless
                key = output.location, output.component, output.index, output.built_in
                if not np.array_equal(before[key], after[key], equal_nan=True):
                    wrong.append((name, output.name))
    assert wrong == [] and changes > 50
