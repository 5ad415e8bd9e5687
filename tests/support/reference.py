"""The outside data and the reference tools. A test skips without them, except under CI."""

import ctypes as c
import functools
import importlib
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
CASES = TESTS / "data/cases"
SHADERS = TESTS / "shaders"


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


def run(name, *arguments, input=b"", check=True):
    result = subprocess.run([tool(name), *map(str, arguments)], input=input, capture_output=True)
    assert not check or result.returncode == 0, result.stderr + result.stdout
    return result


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
    return run("glslang", "--quiet", "-V", *flags, path, "-o", "/dev/stdout").stdout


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
