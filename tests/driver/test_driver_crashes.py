"""Nothing that a caller passes ends the caller's process."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from execution.engines import evaluate, uniforms

import spirv
from spirv._execute.driver.isolation import isolated

REFERENCE = """layout(buffer_reference) buffer R { uint x; };
    layout(push_constant) uniform P { R r; };"""


@pytest.mark.parametrize(
    "access", ["r.x", "r.x = 1", "atomicAdd(r.x, 1)", "R(uint64_t(i + 4096)).x"]
)
def test_following_a_reference_is_refused(access):
    with pytest.raises(spirv.ExecutionError, match="follows a buffer reference") as caught:
        evaluate(REFERENCE, access, push={"r": 4096})
    assert caught.value.instruction is not None


def test_a_reference_that_isnt_followed_is_a_number():
    assert evaluate(REFERENCE, "uint64_t(r)", push={"r": 4096}) == [4096] * 4


@pytest.mark.parametrize(
    ("kind", "shapes"),
    [("sampler2D", [(1, 1)] * 40), ("sampler2DArray", [(8, 1, 1)] * 2), ("samplerBuffer", [2, 1])],
)
def test_too_many_levels_are_refused(kind, shapes):
    size = f"textureSize(t{', 0' * ('Buffer' not in kind)}).x"
    image = spirv.Image(list(map(np.ones, shapes)))
    with pytest.raises(spirv.Error, match=f"{len(shapes)} levels, but can have at most 1"):
        evaluate(uniforms(f"{kind} t"), size, {"t": image})


def test_a_wild_descriptor_index_is_an_error_and_the_next_call_works():
    declarations = uniforms("sampler2D t[2]") + "layout(push_constant) uniform P { int n; };"
    case = declarations, "textureLod(t[n], vec2(0), 0).x", {"t": [np.ones((1, 1))] * 2}
    with pytest.raises(spirv.Error, match="the Vulkan driver crashed"):
        evaluate(*case, push={"n": 4_000_000})
    assert evaluate(*case, push={"n": 1}) == [1] * 4


def test_a_worker_passes_on_output_warnings_and_variables(capsys, monkeypatch):
    isolated(os.write, 1, b"from a layer")
    assert capsys.readouterr().err == "from a layer"
    with pytest.warns(UserWarning, match="a promise"):
        isolated(warnings.warn, "a promise")
    monkeypatch.setenv("SPIRV_TEST_VALUE", "new")
    assert isolated(os.getenv, "SPIRV_TEST_VALUE") == "new"


def test_a_worker_is_kept_until_it_dies():
    first = isolated(os.getpid)
    assert isolated(os.getpid) == first != os.getpid()
    os.kill(first, 9)
    assert isolated(os.getpid) != first


def test_threads_get_their_answers():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda n: isolated(abs, -n), range(50))) == list(range(50))


def test_a_program_ends_cleanly():
    code = f"from {isolated.__module__} import isolated; print(isolated(abs, -3))"
    done = subprocess.run([sys.executable, "-X", "dev", "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3\n", "")
