"""The outside data and the reference tools. A test without them gets a recording, or skips."""

import contextlib
import ctypes as c
import functools
import importlib
import itertools
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
import recordings
from hypothesis import currently_in_test_context

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
CASES = TESTS / "data/cases"
SHADERS = TESTS / "shaders"
RECORDED_PROGRAMS = {"glslang", "slangc", "xxd"} | {
    f"spirv-{name}" for name in ("as", "cfg", "cross", "dis", "link", "opt", "reduce", "val")
}


def missing(reason):
    if os.environ.get("SPIRV_TEST_STRICT"):
        pytest.fail(reason)
    pytest.skip(reason)


def _folder(variable):
    if not os.path.isdir(os.environ.get(variable, "")):
        missing(f"{variable} doesn't name a folder")
    return Path(os.environ[variable])


def data():
    """The folder of outside test files."""
    return _folder("SPIRV_TEST_DATA")


def headers():
    """The unified1 folder of the pinned SPIRV-Headers."""
    return _folder("SPIRV_HEADERS") / "include/spirv/unified1"


def tool(name):
    return shutil.which(name) or missing(f"{name} isn't on PATH")


def package(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(f"{name} isn't installed")


def library(name):
    """A shared library installed beside the reference tools."""
    path = Path(tool("spirv-dis")).resolve().parent.parent / "lib" / name
    return c.CDLL(str(path)) if path.exists() else missing(f"{name} isn't beside spirv-dis")


def prepare_validation_layer():
    """Puts every Vulkan instance from now on under Khronos's layer, where that is installed."""
    if manifests := os.environ.get("VK_LAYER_PATH"):
        os.environ["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
        os.environ["VK_KHRONOS_VALIDATION_REPORT_FLAGS"] = "error,warn"
        os.environ["VK_KHRONOS_VALIDATION_VALIDATE_SYNC"] = "true"
        os.environ["VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING"] = "false"
        # Conda's layer needs conda's C++ library, which must load before NumPy's older one.
        for path in Path(manifests, "../../../lib").glob("libstdc++.so.6"):
            c.CDLL(str(path))


def answer(program, request, ask, is_installed=shutil.which):
    """`ask()` where the program is installed, and else what it gave for the same `request`.

    Both the request and the answer are made of literals, such as bytes, numbers and tuples.
    """
    # Compiling takes a third of the tests' time, and it only makes their inputs.
    if program in ("glslang", "slangc") and "SPIRV_RECORD" not in os.environ:
        with contextlib.suppress(recordings.NotRecorded):
            return recordings.recall(program, request)
    if is_installed(program):
        live = recordings.cached(program, request, ask)
        recordings.witness(program, request, live)
        return live
    try:
        return recordings.recall(program, request)
    except recordings.NotRecorded:
        if os.environ.get("SPIRV_TEST_RECORDINGS") and not currently_in_test_context():
            pytest.fail(f"no recording of {program}: run python tests/support/recordings.py")
        return missing(f"{program} isn't on PATH")


def recorded(program):
    """Records a function of literals that asks the program's library."""

    def decorate(function):
        @functools.wraps(function)
        def recording(*arguments):
            return answer(program, (function.__name__, arguments), lambda: function(*arguments))

        return recording

    return decorate


def run(name, *arguments, input=b"", check=True):
    """Runs a program. Pass each file that it reads or writes as a Path."""
    if name in RECORDED_PROGRAMS:
        result = _run_recorded(name, arguments, bytes(input))
    else:
        command = [tool(name), *map(str, arguments)]
        result = subprocess.run(command, input=input, capture_output=True)
    assert not check or result.returncode == 0, result.stderr + result.stdout
    return result


def _run_recorded(name, arguments, input):
    paths = [argument for argument in arguments if isinstance(argument, Path)]
    outputs = [path for path in paths if not path.exists() or _follows("-o", path, arguments)]
    # Compilers copy a source's path into debug data, so it must be the same on every machine.
    folder = next((path.parent for path in paths if path not in outputs), None)

    def spelt(argument):
        return argument.name if argument in paths and argument.parent == folder else str(argument)

    def content(path):
        return path.read_bytes() if path.is_file() else None

    def ask():
        """A debug build also holds the working folder, so that is one whose name can be hidden."""
        with tempfile.TemporaryDirectory() as scratch:
            for path in paths:
                if path.parent == folder and path.is_file():
                    shutil.copy(path, scratch)
            command = [tool(name), *map(spelt, arguments)]
            done = subprocess.run(command, input=input, capture_output=True, cwd=scratch)
            written = [content(Path(scratch, spelt(path))) for path in outputs]

        def plain(data):
            data = data and data.replace(os.fsencode(tool(name)), name.encode())
            return data and data.replace(os.fsencode(scratch), b"." * len(scratch))

        return done.returncode, plain(done.stdout), plain(done.stderr), list(map(plain, written))

    request = [
        (a.name, None if a in outputs else content(a)) if a in paths else str(a) for a in arguments
    ]
    status, output, error, written = answer(name, (request, input), ask)
    for path, data in zip(outputs, written, strict=True):
        if data is not None:
            path.write_bytes(data)
    return subprocess.CompletedProcess([name, *arguments], status, output, error)


def _follows(flag, argument, arguments):
    return (flag, argument) in itertools.pairwise(arguments)


def spirv_as(text, *flags):
    """The binary, or None if spirv-as refuses the text."""
    text = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    result = run("spirv-as", "-", "-o", "-", *flags, input=text, check=False)
    return None if result.returncode else result.stdout


def is_valid(binary, *flags):
    return run("spirv-val", "-", *flags, input=bytes(binary), check=False).returncode == 0


def without_generator(binary):
    binary = bytes(binary)
    return binary[:8] + binary[12:]


def binary_of(*instructions, bound=100, version=0x10600):
    """A module from tuples of opcode and operand words."""
    words = [0x07230203, version, 0, bound, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


def big_endian(binary):
    count = len(binary) // 4
    return struct.pack(f">{count}I", *struct.unpack(f"<{count}I", binary))


def compile_glsl(path, *flags):
    return run("glslang", "--quiet", "-V", *flags, Path(path), "-o", "/dev/stdout").stdout


@functools.cache
def assembly_files():
    return sorted([*(data() / "corpus").rglob("*.spvasm"), *CASES.glob("*.spvasm")])


@functools.cache
def corpus():
    """Every module of the corpus and the cases, by relative path, from the reference tools."""
    root = data() / "corpus"
    modules = {p: p.read_bytes() for p in sorted([*root.rglob("*.spv"), *SHADERS.glob("*.spv")])}
    modules |= {path: spirv_as(path.read_bytes()) for path in assembly_files()}
    for path in sorted(CASES.iterdir()):
        if path.suffix in (".comp", ".frag", ".vert"):
            modules[path] = compile_glsl(path)
    return {
        _short_name(path, root): binary for path, binary in modules.items() if binary is not None
    }


def _short_name(path, root):
    return path.relative_to(root if path.is_relative_to(root) else path.parent.parent).as_posix()


def libclc():
    path = Path("/usr/lib/clc/spirv64-mesa3d-.spv")
    return path.read_bytes() if path.exists() else missing("Debian's libclc isn't installed")
