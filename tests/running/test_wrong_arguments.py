"""A caller's mistake is named, and what a run gives back describes itself."""

import pickle

import numpy as np
import pytest
from glsl import compute, fragment, shader

import spirv
from spirv import Error, ExecutionError

KERNEL = {"D": bytes(4)}
PIXELS = {"size": (2, 1), "inputs": {"cell": 1, "lights": {"power": [2, 3]}}}


def kernel():
    return compute("if (i == 1) data[0] = 1;")


def pixels():
    declarations = """layout(location = 0) flat in uint cell; struct Light { float power; };
        layout(location = 1) in Light lights[2];"""
    return fragment("color = vec4(cell * lights[1].power);", declarations)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"resources": [bytes(4)]}, TypeError, "resources is a dict"),
        ({"resources": KERNEL | {0: bytes(4)}}, Error, "a device address, which 0 can't be"),
        ({"resources": KERNEL | {1 << 64: bytes(4)}}, Error, "a device address"),
        ({"resources": KERNEL | {8: [1, 2]}}, Error, "0x8 takes bytes or an array, not list"),
        ({"engine": "opengl"}, Error, "not 'opengl'"),
        ({"inputs": {0: 1}}, Error, "a compute shader has no inputs"),
        ({"engine": "vulkan", "trace": 0}, Error, "need the built-in engine"),
        ({"engine": "vulkan", "inputs": {0: 1}}, Error, "need the built-in engine"),
        ({"groups": -1}, Error, "groups takes up to 3 numbers from 0"),
        ({"groups": (1, 2**32 - 1)}, Error, "groups takes up to 3 numbers from 0"),
        ({"groups": (1, 1, 1, 1)}, Error, "groups takes up to 3"),
        ({"groups": ()}, Error, "groups takes up to 3"),
        ({"max_steps": 0.5}, Error, "at least 1, not 0.5"),
    ],
)
def test_with_a_kernel(keywords, error, words):
    with pytest.raises(error, match=words):
        spirv.run(kernel(), **{"resources": KERNEL} | keywords)


@pytest.mark.parametrize(
    ("inputs", "error", "words"),
    [
        ({0: 2}, Error, "'cell' .* is given twice"),
        ({"cell": "one"}, Error, "takes numbers, not 'one'"),
        ({"cell": -1}, Error, "a uint, which can't hold all"),
        ({"cell": 0.5}, Error, "a uint, which can't hold all"),
        ({"lights": 2}, Error, "takes a dict with the keys power"),
        ({"lights": {"colour": 2}}, Error, "takes a dict with the keys power"),
    ],
)
def test_with_an_input(inputs, error, words):
    with pytest.raises(error, match=words):
        spirv.run(pixels(), size=(2, 1), inputs=PIXELS["inputs"] | inputs)


def test_with_a_picture():
    with pytest.raises(TypeError, match="inputs is a dict"):
        spirv.run(pixels(), size=1, inputs=[1])
    with pytest.raises(ExecutionError, match="limited to 4294967294 invocations"):
        spirv.run(pixels(), **PIXELS | {"size": (1 << 16, 1 << 16)})


def test_with_push_constants_and_arrays_of_descriptors():
    declarations = """layout(push_constant) uniform P { uint first, second; };
        layout(binding = 1) buffer B { uint word; } two[2];"""
    module = compute("data[0] = first + two[0].word;", declarations)
    with pytest.raises(Error, match="pass push= with first, second"):
        spirv.run(module, KERNEL | {"two": [bytes(4)]})
    for given in bytes(4), [], [bytes(4)] * 3:
        with pytest.raises(Error, match="so it takes a list of 2"):
            spirv.run(module, KERNEL | {"two": given}, push=bytes(8))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: spirv.Image([]), "at least one level"),
        (lambda: spirv.Sampler(address=()), "up to three address modes"),
        (lambda: spirv.Sampler(address=("repeat",) * 4), "up to three address modes"),
        (lambda: spirv.Sampler(border=(0, 0, 0)), "a border of four"),
        (lambda: spirv.Sampler(mipmap="cubic"), "mipmap is one of nearest, linear; not 'cubic'"),
    ],
)
def test_with_an_image_or_a_sampler(make, words):
    with pytest.raises(Error, match=words):
        make()


FUNCTIONS = """float add(float a, float b) { return a + b; }
    float same(float a) { return a; }  float same(int a) { return a; }
    void split(float x, out float whole) { modf(x, whole); }
    void set(out float x) { x = 4; }  void forward(out float x) { set(x); }
    void main() { float x = add(same(1.0), same(1)); split(x, x); forward(x); }"""


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("add", ([1, 2], [1, 2, 3]), r"don't broadcast: \[\(2,\), \(3,\)\]"),
        ("same", (1,), r"several overloads fit; name one of 'same\(f1;', 'same\(i1;'"),
        ("add", (np.broadcast_to(0, (1 << 16, 1)), np.broadcast_to(0, 1 << 16)), "limited to"),
    ],
)
def test_with_a_call(name, arguments, words):
    with pytest.raises(Error, match=words):
        spirv.call(shader("comp", FUNCTIONS), name, *arguments)


def test_a_parameter_that_only_a_callee_or_modf_writes_needs_no_argument():
    module = shader("comp", FUNCTIONS)
    assert (spirv.call(module, "forward"), spirv.call(module, "split", 2.5)) == (4, 2)


def test_results_describe_themselves():
    result = spirv.run(pixels(), **PIXELS, trace=(1, 0))
    assert repr(result.outputs) == "<Outputs: 'color' (vec4, location 0)>"
    assert repr(result.trace) == f"<Trace: {len(result.trace)} instructions>"
    with pytest.raises(KeyError, match="color"):
        result.outputs["colour"]
    with pytest.raises(TypeError, match="doesn't pickle"):
        pickle.dumps(result)
    levels = [np.ones((2, 2, 4)), np.ones((1, 1, 4))]
    assert repr(spirv.Image(levels, srgb=True)) == "<Image (2, 2, 4): 2 levels, sRGB>"


def test_counts_are_equal_if_the_same_code_ran_as_often():
    once, again, twice = (spirv.run(kernel(), KERNEL, groups).counts for groups in (1, 1, 2))
    assert once == again and once != twice and once != 1
    assert repr(once).endswith(f" instructions ran, {len(once.never_ran)} never did>")
    assert once.never_ran and not twice.never_ran
