"""A result is a mapping that shares nothing with the caller, and keywords are checked."""

import math
import subprocess
import sys
import threading

import numpy as np
import pytest
from glsl import compute

import spirv

OTHERS = """layout(binding = 1) buffer A { uint a[]; } read[1];
    layout(binding = 2) uniform sampler2D t; layout(binding = 3) buffer U { uint u[]; } unused;
    layout(binding = 4) uniform sampler s;"""
LONG = "uint sum = 0; for (uint n = 0; n < 200; n++) sum += n; data[i] = sum;"


def mixed():
    return compute("data[0] += read[0].a[0] + uint(texelFetch(t, ivec2(0), 0).x);", OTHERS)


def test_a_result_is_a_mapping():
    given = {"D": [0], "read": [[1]], "t": np.ones((1, 1)), "s": spirv.Sampler(), 64: b"far"}
    result = spirv.run(mixed(), given)
    assert list(dict(result)) == [(0, 0), (0, 1), (0, 2), 64, (0, 4)]
    assert len(result) == 5 and all(key in result for key in [*given, *result])
    for key in ("unused", "nothing", (0, 3), (9, 9), 0, 64.5, None, [0, 0]):
        assert key not in result and result.get(key) is None
    assert spirv.run(mixed(), result)["D"] == [4]


def test_a_result_is_true_and_equals_only_itself():
    first, second = (spirv.run(compute("")) for _ in range(2))
    assert first and len(first) == 0 and first != second and len({first, second}) == 2


@pytest.mark.parametrize("form", [lambda array: array, memoryview, lambda array: {"u": array}])
def test_a_result_outlasts_changes_to_the_arguments(form):
    data, read, unused = np.ones((3, 1), "u4")
    image, descriptors = np.ones((1, 1), "f4"), [read]
    result = spirv.run(mixed(), {"D": data, "read": descriptors, "t": image, "U": form(unused)})
    data[:] = read[:] = unused[:] = image[:] = 9
    descriptors.clear()
    kept = result["U"]["u"] if isinstance(result["U"], dict) else result["U"]
    assert (result["D"][0], result["read"][0][0], result["t"][0, 0], kept[0]) == (3, 1, 1, 1)


def test_the_types_of_a_results_parts_are_public():
    module = compute("data[0] = 1;")
    result = spirv.run(module, {"D": [0]}, trace=0)
    names = [type(part).__name__ for part in (result.counts, result.trace, result.trace[0])]
    assert names == ["Counts", "Trace", "TraceEntry"] and set(names) <= set(spirv.__all__)
    assert module[0] in result.counts
    assert not any(key in result.counts for key in (mixed()[-1], len(module), "OpStore"))


@pytest.fixture(params=["run", "call"])
def start(request):
    module = compute("data[0] = 7;")
    if request.param == "run":
        return lambda **keywords: spirv.run(module, {"D": [0]}, **keywords)
    return lambda **keywords: spirv.call(module, "main", resources={"D": [0]}, **keywords)


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        *(("check", value) for value in ({"data race"}, "False", None, 2, [], np.ones(2, bool))),
        ("max_steps", "9"),
        ("subgroup_size", 8.0),
        ("trace", 0.5),
    ],
)
def test_a_keyword_of_the_wrong_type_is_named(start, keyword, value):
    with pytest.raises(TypeError, match=f"^{keyword} "):
        start(**{keyword: value})


@pytest.mark.parametrize("steps", [np.int64(1000), np.uint8(200), 1e9, math.inf, 1 << 80])
def test_numbers_of_any_type_do_as_keywords(steps):
    module = compute("data[i] = gl_SubgroupSize;")
    keywords = {"max_steps": steps, "subgroup_size": np.int8(4), "check": np.True_}
    assert spirv.run(module, {"D": [0, 0]}, np.array([2, 1]), **keywords)["D"].tolist() == [4, 4]


def test_an_unchecked_run_works_after_the_main_thread_has_ended():
    code = """import sys, threading, spirv
module = sys.stdin.buffer.read()
def work():
    threading.main_thread().join()
    words = memoryview(bytes(1 << 20)).cast("I")
    print(set(spirv.run(module, {"D": words}, 4096, check=False)["D"]))
threading.Thread(target=work).start()"""
    module = bytes(compute(LONG, size=64))
    assert subprocess.check_output([sys.executable, "-P", "-c", code], input=module).split() == [
        b"{19900}"
    ]


def test_an_unchecked_run_works_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    module = compute(LONG, size=64)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    result = spirv.run(module, {"D": np.zeros(1 << 18, "u4")}, 4096, check=False)
    assert (result["D"] == 19900).all()
