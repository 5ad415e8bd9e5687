"""Each kind of fault is named with its place, and its harmless twin raises no alarm."""

import os
import signal
import threading

import numpy as np
import pytest
from glsl import compute

import spirv

SHARED = "shared uint tile[64];"


def run(body, declarations=SHARED, groups=1, **keywords):
    module = compute(body, declarations, 64, flags=("-g",))
    return spirv.run(module, {"D": np.arange(64 * groups, dtype="u4")}, groups, **keywords)["D"]


@pytest.mark.parametrize(
    ("body", "kind", "invocation", "words"),
    [
        ("data[i + 1] = 1;", "out of bounds", 63, ["data", "index is 64"]),
        ("tile[i * 2] = 1;", "out of bounds", 32, ["tile", "index is 64"]),
        ("uint a[3] = uint[](1, 2, 3); data[i] = a[i];", "out of bounds", 3, ["a[3]"]),
        ("data[i] = uvec2(1, 2)[data[i]];", "undefined value", 2, []),
        ("uint x; if (i < 5) x = 1; data[i] = x;", "undefined value", 5, ["'x'"]),
        ("uvec2 v; v.x = 1; data[i] = v.x + v.y;", "undefined value", 0, ["'v"]),
        ("data[i] = tile[i];", "undefined value", 0, ["tile"]),
        ("data[i] = 10 / (data[i] - 9);", "undefined value", 9, ["zero"]),
        ("data[i] = 1 << data[i];", "undefined value", 32, ["shift"]),
        ("uint x; if (x > 0) data[i] = 1;", "undefined value", 0, ["branch"]),
        ("uint x; data[x] = 1;", "undefined value", 0, []),
        ("tile[i] = i; data[i] = tile[63 - i];", "data race", 0, ["tile[63]", "(63, 0, 0)"]),
        ("data[0] = i;", "data race", 1, ["data[0]", "the other is"]),
        ("atomicAdd(data[0], 1); if (i == 7) data[1] = data[0];", "data race", 7, []),
        ("if (i < 10) barrier();", "divergent barrier", None, []),
        ("while (data[i] < 99) {}", "step limit", None, []),
    ],
)
def test_faults(body, kind, invocation, words):
    with pytest.raises(spirv.ExecutionError) as raised:
        run(body, max_steps=10**6)
    error = raised.value
    assert (error.kind, error.instruction is None) == (kind, False)
    assert invocation is None or error.invocation == (invocation, 0, 0)
    assert [word for word in (f"test.comp:3: {body}", *words) if word not in str(error)] == []


@pytest.mark.parametrize(
    "body",
    [
        "uint x; uint y = x + 1; data[i] = i;",
        "uvec2 v; v.x = i; data[i] = (v * 1).x;",
        "uint x; if (i > 99) x = 1; data[i] = mix(i, x, i > 99);",
        "uint q = 10 / data[i]; if (i == 1) data[i] = q - 9;",
        "tile[i] = 63 - i; barrier(); data[i] = tile[63 - i];",
        "data[63 - i] = 63 - i; memoryBarrierBuffer(); barrier(); if (data[i] != i) data[i] = 0;",
        "if (i == 0) tile[0] = 0; barrier(); atomicAdd(tile[0], 1); barrier(); "
        "data[i] += tile[0] - 64;",
        "tile[i] = i ^ 1; subgroupBarrier(); data[i] = tile[i ^ 1];",
        "if (data[0] == 0) barrier();",
    ],
)
def test_no_false_alarms(body):
    assert run(body).tolist() == list(range(64))


def test_a_barrier_orders_only_its_own_workgroup():
    body = "data[i] = 1; memoryBarrierBuffer(); barrier(); if (i == 300) data[i] = data[2];"
    with pytest.raises(spirv.ExecutionError, match=r"(?s)data race.*data\[2\].*\(2, 0, 0\)"):
        run(body, groups=8)
    assert run("atomicAdd(data[0], 1);", groups=8)[0] == 512


def test_unreachable():
    editor = spirv.Editor(module := compute("data[0] = 1;"))
    editor.replace(module.find("OpReturn")[0], "OpUnreachable")
    with pytest.raises(spirv.ExecutionError) as raised:
        spirv.run(editor.build(), {"D": bytes(4)})
    assert (raised.value.kind, raised.value.instruction.opname) == ("unreachable", "OpUnreachable")


def test_unchecked_reads_give_zero_and_writes_are_dropped():
    assert run("data[i] = data[i + 1000]; data[i - 99] = 5;", check=False).tolist() == [0] * 64
    with pytest.raises(spirv.ExecutionError, match="step limit"):
        run("while (data[i] < 99) {}", check=False, max_steps=10**6)


def test_what_the_engine_lacks_is_named_before_anything_runs():
    module = compute(
        "data[9] = 1; if (i > 0) data[0] = clock2x32ARB().x;",
        "\n#extension GL_ARB_shader_clock : enable\n",
    )
    with pytest.raises(spirv.ExecutionError, match="OpReadClockKHR") as raised:
        spirv.run(module, {"D": bytes(4)})
    assert raised.value.kind == "unsupported"


def test_an_unsound_module_doesnt_run():
    editor = spirv.Editor(module := compute("data[0] = i + 1;"))
    editor.remove(module.find("OpIAdd")[0])
    with pytest.raises(spirv.Error, match="defined"):
        spirv.run(editor.build(), {"D": bytes(4)})


@pytest.mark.parametrize("declaration", ["shared uint big[1 << 29];", "uint big[1 << 28];"])
def test_memory_past_the_limit_is_refused(declaration):
    with pytest.raises(spirv.ExecutionError, match="limit"):
        run("big[i] = 1; data[i] = big[data[i]];", declaration)


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize("checks", [True, False])
def test_ctrl_c_ends_a_run(checks):
    module = compute("while (data[i] < 99) {}", size=64)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spirv.run(module, {"D": bytes(64 * 64 * 4)}, 64, check=checks, max_steps=2**32)
