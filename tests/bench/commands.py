"""Whole processes: the command on one file and on many, and the reducer."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import reference
from glsl import large_shader
from measure import best_times, compared, each, race
from peers import process, small_shaders, write_all

import spirv


def starting():
    command, shader = reference.tool("spirv"), reference.SHADERS / "lighting.frag.spv"
    base = partial(process, sys.executable, "-c", "import re")
    with tempfile.TemporaryDirectory() as folder:
        (text := Path(folder, "a.spvasm")).write_text(spirv.disassemble(shader))
        for name, *arguments in (
            ("dis", shader), ("as", text, "-o", "-"), ("strip", shader, "-o", "-"),
            ("hash", shader), ("verify", shader), ("reflect", shader), ("info", shader),
        ):  # fmt: skip
            ours = partial(process, command, name, *arguments)
            assert ours() == 0
            yield race(f"The process `spirv {name} FILE`", ours, '`python -c "import re"`', base)
    ours, peer = partial(process, command, "dis", shader), partial(process, "spirv-dis", shader)
    yield race("The process `spirv dis FILE`", ours, "`spirv-dis`", peer)


def many_files():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as output:
        paths = write_all(folder, list(itertools.islice(itertools.cycle(small_shaders()), 1000)))
        ours = partial(process, reference.tool("spirv"), "dis", folder, "-o", output)
        peer = each(
            lambda path: process("spirv-dis", path, "-o", Path(output, path.name)), paths[::5]
        )
        assert ours() == 0
        ours, theirs = best_times(ours, peer)
        yield compared(
            "`spirv dis FOLDER -o DIR`, 1,000 small shaders",
            ours,
            "a `spirv-dis` for each",
            theirs * 5,
        )


def checking_a_project():
    """The command's time includes starting Python and verifying. The loop's has neither."""
    stages = {"vert": "transform.vert.spv", "frag": "lighting.frag.spv"}
    profiles = {"OLD": {"api-version": "1.0.0", "capabilities": []}}
    with tempfile.TemporaryDirectory() as folder:
        pairs = [[Path(folder, f"{n}.{stage}.spv") for stage in stages] for n in range(500)]
        for pair in pairs:
            for path, name in zip(pair, stages.values(), strict=True):
                shutil.copy(reference.SHADERS / name, path)
        device = Path(folder, "old.json")
        device.write_text(json.dumps({"capabilities": {}, "profiles": profiles}))

        def loop(paths):
            devices = list(map(spirv.Device.load, paths))
            for pair in pairs:
                pipeline = spirv.pipeline(*pair)
                assert not pipeline.problems and not any(map(pipeline.check, devices))

        for paths, words in (([], "no device"), ([device], "one device")):
            flags = [f"--device={path}" for path in paths]
            ours = partial(process, reference.tool("spirv"), "check", folder, *flags)
            assert ours() == 0
            work = f"The process `spirv check FOLDER`, 500 pipelines and {words}"
            yield race(work, ours, "a loop over `pipeline`", partial(loop, paths))


def reducing():
    """Both keep a module that spirv-val accepts, and that still has its Tanh."""
    module = large_shader()
    start = time.perf_counter()
    ours = spirv.reduce(
        module, lambda m: m.count("GLSL.std.450.Tanh") and reference.is_valid(m), progress=False
    )
    middle = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        module.save(Path(folder, "in.spv"))
        (script := Path(folder, "keeps.sh")).write_text(
            '#!/bin/sh\nspirv-dis "$1" | grep -q Tanh\n'
        )
        os.chmod(script, 0o755)
        command = ["spirv-reduce", "--step-limit=9999", "in.spv", "-o", "out.spv", "--", script]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        theirs = spirv.load(Path(folder, "out.spv"))
    work, peer = (
        f"`reduce`, from {len(module)} instructions to {len(ours)}",
        f"`spirv-reduce`, to {len(theirs)}",
    )
    yield compared(work, middle - start, peer, time.perf_counter() - middle)


GROUPS = [starting, many_files, checking_a_project, reducing]
