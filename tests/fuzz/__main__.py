"""Builds and runs the libFuzzer targets: `python tests/fuzz SECONDS [TARGET...]`. Needs clang.

Inputs and findings stay in build/fuzz, so a later run goes on from an earlier one.
"""

import argparse
import ast
import lzma
import os
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import spirv

FUZZ = Path(__file__).resolve().parent
TESTS, ROOT = FUZZ.parent, FUZZ.parent.parent
WORK = ROOT / "build/fuzz"
TARGETS = [path.stem for path in sorted(FUZZ.glob("*.c")) if path.stem != "harness"]
CLANG = ["clang", "-std=c11", "-O1", "-g", "-fsanitize=address,undefined"]
CLANG += [f"-I{ROOT}/src/_spirv", "-ffp-contract=off"]
CLANG += ["-fno-sanitize-recover=all", *os.environ.get("CFLAGS", "").split()]
# Each seed runs once before the clock counts, so a short run takes only some.
SEEDS_PER_SECOND = 20
FAILING_ALLOCATORS = [f"-D{name}=fuzz_{name}" for name in ("malloc", "calloc", "realloc")]


def compile_object(source):
    output = WORK / f"{source.parent.name}-{source.stem}.o"
    flags = ["-fsanitize=fuzzer-no-link", *FAILING_ALLOCATORS]
    if source.name == "harness.c":
        flags = []
    subprocess.run([*CLANG, *flags, "-c", source, "-o", output], check=True)
    return output


def write_seeds(folder, as_text, seconds):
    folder.mkdir(exist_ok=True)
    for path in [*TESTS.glob("shaders/*.spv"), *TESTS.glob("data/cases/*.spvasm")]:
        module = spirv.load(path)
        if not as_text:
            module.save(folder / path.name)
        elif path.suffix == ".spv":
            (folder / path.name).write_text(str(module), "utf-8")
        else:
            (folder / path.name).write_bytes(path.read_bytes())
    if not as_text:
        modules = compiled_for_tests()
        count = min(len(modules), SEEDS_PER_SECOND * seconds) if seconds else len(modules)
        for module in random.Random(0).sample(modules, count):
            module.save(folder / module.fingerprint())


def write_meshes(folder):
    """A header as raster.c reads it, and vertices around the picture."""
    folder.mkdir(exist_ok=True)
    choices = random.Random(0)
    for number in range(32):
        floats = [choices.uniform(-1, 2) for _ in range(96)]
        header = bytes([37, 70, choices.randrange(256), number, number % 4, 0])
        (folder / str(number)).write_bytes(header + struct.pack("96f", *floats))


def compiled_for_tests():
    """What glslang made of the shaders that the tests write out."""
    lines = (
        lzma.decompress((TESTS / "data/recordings/glslang.xz").read_bytes()).decode().splitlines()
    )
    outputs = (ast.literal_eval(line.partition(" ")[2]) for line in lines)
    binaries = (
        output[1]
        for output in outputs
        if isinstance(output, tuple) and isinstance(output[1], bytes)
    )
    return [module for binary in binaries for _, module in spirv.extract(binary)]


def run(target, objects, seconds, seed):
    program, inputs = WORK / target, WORK / f"{target}-inputs"
    sources = [FUZZ / f"{target}.c", *objects]
    subprocess.run([*CLANG, "-fsanitize=fuzzer", *sources, "-lm", "-o", program], check=True)
    if target == "raster":
        write_meshes(inputs)
    else:
        write_seeds(inputs, as_text=target == "assembler", seconds=seconds)
    options = [f"-max_total_time={seconds}", f"-seed={seed}", "-timeout=10", "-max_len=16384"]
    options += ["-len_control=0", f"-artifact_prefix={program}-"]
    result = subprocess.run([program, *options, inputs], capture_output=True)
    report = result.stderr.decode(errors="replace").splitlines()
    print(f"{target}:", "\n".join(report[-60 if result.returncode else -1 :]), flush=True)
    return result.returncode


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seconds", type=int, help="how long each target runs")
parser.add_argument("targets", nargs="*", default=TARGETS, help=f"of {', '.join(TARGETS)}")
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
WORK.mkdir(parents=True, exist_ok=True)
core = [*ROOT.glob("src/_spirv/core/**/*.c"), *ROOT.glob("src/_spirv/generated/*.c")]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    built = list(pool.map(compile_object, [*core, FUZZ / "harness.c"]))
    fuzz = partial(run, objects=built, seconds=arguments.seconds, seed=arguments.seed)
    statuses = list(pool.map(fuzz, arguments.targets))
sys.exit(any(statuses))
