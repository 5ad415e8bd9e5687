"""Draws, checked runs and harnesses: at their limits, in threads, and short of memory."""

import gc
import os
import signal
import sys
import threading
import time

import heap
import numpy as np
import pytest
import runs
from test_safety import THREADS, all_at_once, in_new_process

import spirv
from spirv.cli import main
from spirv.testing import assert_image

CONSTANT = {"inputs": {0: (0, 0, 0), 1: (0, 0, 1), 2: (0, 0)}, "indices": None}


def draw(**keywords):
    return spirv.draw(runs.VERTEX, runs.FRAGMENT, **runs.scene() | keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"size": (16_385, 1)}, "16,384 pixels"),
        ({"size": (2**64, 1)}, "size takes"),
        ({"trace": (2**70, 0)}, "trace takes"),
        ({"instances": 2**32}, "limited to 4294967294 vertices"),
        ({"instances": 2**70, "indices": []}, "limited to 4294967294 vertices"),
        (CONSTANT | {"vertices": 2**70, "instances": 0}, "limited to 4294967294 vertices"),
        (CONSTANT | {"vertices": 2**34, "indices": [0, 1, 2**33]}, r"indices\[2\] is 8589934592"),
        ({"indices": np.broadcast_to(np.uint8(0), 2**40)}, "limited to 4294967294 indices"),
        ({"indices": np.zeros(2**17, "u1"), "instances": 2**16}, "as many triangles"),
    ],
)
def test_a_draw_past_a_limit_is_refused(keywords, message):
    with pytest.raises(spirv.Error, match=message):
        draw(**keywords)


@pytest.mark.parametrize("side", [1025, 2**31])
def test_a_matrix_past_the_limit_is_refused(side):
    with pytest.raises(spirv.Error, match="matri"):
        spirv.run(runs.MATRIX, **spirv.random_inputs(runs.MATRIX), specialization={"SIDE": side})


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform != "linux", reason="it needs RLIMIT_AS")
def test_huge_counts_in_little_memory():
    assert in_new_process("""if True:
        import resource, numpy as np, runs, spirv
        from test_running_safety import CONSTANT, draw
        draw()
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000, -1))
        for call in (
            lambda: draw(**CONSTANT, vertices=2**31, instances=0),
            lambda: draw(indices=[], instances=2**31),
            lambda: draw(size=(16_384, 16_384)),
            lambda: draw(instances=2**29),
            lambda: draw(indices=np.zeros(2**17, "u1"), instances=2**14),
            lambda: spirv.Image(np.broadcast_to(np.uint8(1), (2**20, 2**20, 4)), mipmaps=True),
            lambda: spirv.Buffer(2**40),
            lambda: spirv.compare(runs.VERTEX, runs.VERTEX, size=2**31),
            draw,
        ):
            try:
                print(call().covered.any())
            except (MemoryError, spirv.Error):
                print("refused")
    """) == ["False", "False", *["refused"] * 6, "True"]


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize(
    "keywords",
    [
        {"indices": np.tile([0, 1, 2], 2**10), "instances": 2**14},
        {"specialization": {"LIGHT_COUNT": 2**31 - 1}, "check": False, "max_steps": 2**32},
    ],
    ids=["clipping", "shading"],
)
def test_ctrl_c_ends_a_draw(keywords):
    """Either would take many times longer than it is allowed."""
    draw()
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        draw(**keywords)
    assert time.process_time() - start < 3


def golden_picture(folder):
    path, picture = folder / f"{threading.get_ident()}.npy", draw()
    assert_image(picture, path, update=True)
    with pytest.raises(AssertionError) as raised:
        assert_image(draw(blend="add"), path, update=False)
    return str(raised.value).replace(path.stem, "")


@pytest.fixture(
    params=[
        "findings", "matrices", "narrow floats", "comparison", "draw", "refusal", "golden", "script"
    ]
)  # fmt: skip
def job(request, tmp_path):
    narrow, matrix, faults, fragment = map(
        spirv.load, (runs.NARROW, runs.MATRIX, runs.FAULTS, runs.FRAGMENT)
    )
    wrong = spirv.assemble(str(matrix).replace("OpFAdd", "OpFSub"))
    (script := tmp_path / "test.amber").write_text(runs.script(runs.SCRIPTS[0]))
    return {
        "findings": lambda: runs.made_up_run(faults),
        "matrices": lambda: runs.made_up_run(matrix),
        "narrow floats": lambda: runs.made_up_run(narrow),
        "comparison": lambda: runs.comparison(matrix, wrong),
        "draw": lambda: runs.drawing(fragment),
        "refusal": lambda: runs.each(lambda steps: draw(max_steps=steps), [1, 30]),
        "golden": lambda: golden_picture(tmp_path),
        "script": lambda: runs.play(script).counts.to_lcov(),
    }[request.param]


@pytest.mark.thorough
def test_eight_threads_get_equal_results(job):
    assert all_at_once(job) == [job()] * THREADS


def test_eight_threads_on_parts_of_one_buffer():
    module, memory = spirv.load(runs.MATRIX), spirv.Buffer(bytes(1024 * THREADS))
    parts = [memory[at : at + 1024] for at in range(0, len(memory), 1024)]
    factors = spirv.Buffer(np.ones(512, "f2"))
    all_at_once(lambda: spirv.run(module, {"Factors": factors, "Sums": parts.pop()}))
    assert np.frombuffer(memory, "f4") == pytest.approx(16 * 0.3 + 0.1)


def test_eight_threads_check_one_folder(tmp_path):
    (folder := tmp_path / "shaders").mkdir()
    spirv.load(runs.VERTEX).save(folder / "lit.vert.spv")
    spirv.load(runs.FRAGMENT).save(folder / "lit.frag.spv")

    def report():
        path = tmp_path / f"{threading.get_ident()}.json"
        return main(["check", str(folder), "--json", "-o", str(path)]), path.read_text()

    assert all_at_once(report) == [report()] * THREADS


@pytest.mark.thorough
def test_nothing_leaks(job, monkeypatch):
    def blocks_after(rounds):
        for _ in range(rounds):
            job()
        gc.collect()
        sys._clear_type_cache() if sys.version_info < (3, 13) else sys._clear_internal_caches()
        return sys.getallocatedblocks()

    # A leak adds a block in every round, while a cache fills up.
    assert any(-blocks_after(0) + blocks_after(5) < 5 for _ in range(40))
    monkeypatch.setattr(heap, "ROUNDS", 8)
    assert not heap.leaks(job)


@pytest.mark.thorough
@pytest.mark.skipif(sys.version_info[:2] == (3, 15), reason="see the like test in test_safety.py")
def test_python_allocations_may_fail():
    """Each allocation of the glue's fails in turn, on the arguments that real runs give it."""
    pytest.importorskip("_testcapi")
    (failed,) = in_new_process("""if True:
        import itertools, _testcapi, runs, spirv
        from unittest import mock
        from spirv._execute import launch
        from spirv._spirv import Job, Program
        from test_running_safety import draw
        with mock.patch.object(launch, "Job", wraps=Job) as jobs:
            with mock.patch.object(launch, "Program", wraps=Program) as programs:
                draw(trace=(4, 6))
                for path in (runs.NARROW, runs.MATRIX, runs.FAULTS):
                    runs.made_up_run(spirv.load(path))
        memory = spirv.Buffer(64)
        calls = [lambda c=c: Job(**c.kwargs).work(None) for c in jobs.call_args_list]
        calls += [lambda c=c: Program(*c.args, **c.kwargs) for c in programs.call_args_list]
        calls += [lambda: (bytes(spirv.Buffer(b"data")[1:]), memory[8:].__reduce__())]
        failed = 0
        for call in calls:
            successes = 0
            for number in itertools.count():
                _testcapi.set_nomemory(number, number + 1)
                try:
                    call()
                    successes += 1
                except (MemoryError, TypeError):  # the second is CPython's, for a writable buffer
                    failed, successes = failed + 1, 0
                finally:
                    _testcapi.remove_mem_hooks()
                if successes == 20:
                    break
        print(failed)
    """)
    assert int(failed) > 100
