"""Prints a hash of each kind of output, so that .ci/run can compare platforms."""

import hashlib
import json
import struct
from pathlib import Path

import runs

import spirv

TESTS = Path(__file__).parents[1]


def outputs(module):
    editor = spirv.Editor(module)
    editor.remove_unused()
    yield "text", spirv.disassemble(module, comments=True)
    yield "listing", spirv.disassemble(module, style="glslang")
    yield "assembly", bytes(spirv.assemble(str(module))).hex()
    yield "reflection", json.dumps(spirv.reflect(module).to_dict())
    yield "problems", str(spirv.verify(module))
    yield "fingerprint", module.fingerprint()
    yield "diff", str(spirv.diff(module, editor.build()))


def engine_outputs():
    """Only the basic operations of floats, since C libraries differ in the others."""
    numbers = [1 / (n + 3) for n in range(4100)]
    data = struct.pack("<4100f", *numbers)
    yield "compute", spirv.run(TESTS / "shaders/scale.comp.spv", {"data": data}, 256)["data"].hex()
    inputs = {0: [numbers[n : n + 3] for n in range(999)], 1: (0, 0, 1), 2: (0, 0)}
    result = spirv.run(TESTS / "shaders/transform.vert.spv", {"camera": data}, inputs=inputs)
    yield "vertex", result.outputs["gl_Position"].tobytes().hex()


def drawn_outputs():
    for srgb in (False, True):
        result = spirv.draw(runs.VERTEX, runs.FRAGMENT, **runs.scene(96, srgb), check="report")
        assert 0.1 < result.covered.mean() < 0.5
        yield "sRGB" if srgb else "linear", repr(runs.summary(result))


def made_up_outputs(path):
    keywords = spirv.random_inputs(path, seed=1)
    yield "inputs", repr(runs.content(keywords))
    result = spirv.run(path, **keywords, check="report")
    yield "resources", repr([runs.content(result[key]) for key in keywords["resources"]])
    yield "findings and outputs", repr(runs.summary(result))


def show(subject, named_texts):
    for name, text in named_texts:
        print(subject, name, hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest())


if __name__ == "__main__":
    cases = (
        "float_encodings",
        "float_half",
        "int_literals",
        "source_split_utf8",
        "spec_constant_op",
    )
    paths = [*TESTS.glob("shaders/*.spv"), *(TESTS / f"data/cases/{name}.spvasm" for name in cases)]
    for path in sorted(paths, key=lambda path: path.name):
        show(path.name, outputs(spirv.load(path)))
    show("engine", engine_outputs())
    show("draw", drawn_outputs())
    for path in (runs.NARROW, runs.MATRIX, runs.FAULTS, runs.VERTEX, runs.FRAGMENT):
        show(path.name, made_up_outputs(path))
