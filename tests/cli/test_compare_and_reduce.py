"""spirv compare and spirv reduce."""

import json
import os
import shlex
import sys
from pathlib import Path

import glsl
import pytest
import reference

import spirv

posix = pytest.mark.usefixtures("system_commands")


def adding(name, term):
    module = glsl.compute(f"data[i] = data[i] + {term};", kind="float", flags=("-g",))
    Path(name).write_bytes(bytes(module))
    return name


def test_agreement_difference_and_error_have_a_status_each(cli):
    a, b = adding("a.spv", "1.0"), adding("b.spv", "1.25")
    Path("optimized.spv").write_bytes(bytes(glsl.optimized(spirv.load(a))))
    Path("test.comp").touch()
    assert cli("compare", a, "optimized.spv") == b"they agree on made-up inputs\n"
    first, last = cli("compare", a, b, status=1).decode().splitlines()
    assert first.startswith("test.comp:3: error: with the seed 0") and "differ" in last
    assert b"can't run b" in cli("compare", a, adding("c.spv", "data[1 << 28]"), status=2)
    assert b"No such file" in cli("compare", a, "d.spv", status=2)
    Path("d.spv").write_bytes(b"")
    assert b"d.spv: " in cli("compare", "d.spv", a, status=2)


def test_a_fault_of_ours_is_no_difference(cli, monkeypatch):
    monkeypatch.setattr("spirv.cli.harness.comparing.compare", lambda *_, **__: 1 / 0)
    assert b"ZeroDivisionError" in cli("compare", adding("a.spv", "1.0"), "a.spv", status=2)


def test_the_flags_of_compare(cli):
    a, b = adding("a.spv", "1.0"), adding("b.spv", "1.25")
    assert json.loads(cli("compare", a, b, "--atol", 0.3, "--json"))["agree"]
    assert b"agree" in cli("compare", a, b, "--rtol", 2)
    report = json.loads(cli("compare", a, b, "--seed", 7, "--json", status=1))
    assert not report["agree"] and "seed 7" in report["problems"][0]["message"]
    wild = adding("c.spv", "data[1 << 28]")
    assert b"agree" in cli("compare", wild, wild, "--ignore", "out of bounds", "--ignore", "nan")


@pytest.mark.thorough
def test_sources_with_several_entry_points(cli):
    reference.tool("slangc")
    text = """RWStructuredBuffer<uint> data;
        [numthreads(1, 1, 1)] void one() { data[0] = 1; }
        [numthreads(1, 1, 1)] void two() { data[0] = 2; }"""
    Path("a.slang").write_text(text)
    Path("b.slang").write_text(text.replace("= 2", "= 3"))
    first, _ = cli("compare", "a.slang", "b.slang", status=1).decode().splitlines()
    assert first.startswith("b.slang:3: error:") and "entry point two" in first
    assert b"but b has main" in cli("compare", "a.slang", adding("c.spv", "1.0"), status=2)


@pytest.fixture
def system_commands(monkeypatch):
    if os.name != "posix":
        pytest.skip("its commands are for sh")
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + os.defpath)


def shell(text):
    return "--", "sh", "-c", text, "sh"


@posix
def test_reduce_keeps_what_the_command_wants(cli):
    """0x40490fdb is pi. The command has a -- of its own, and spoils its file."""
    test = 'test "$1" = -- && od -An -tx4 "$2" | grep -q 40490fdb && echo > "$2"'
    report = cli("reduce", "-o", "out.spv", adding("a.spv", "3.14159274"), *shell(test), "--")
    small = spirv.load("out.spv")
    assert b"\xdb\x0f\x49\x40" in bytes(small) and len(small) < len(spirv.load("a.spv")) / 2
    assert f"became {len(small)},".encode() in report and not spirv.verify(small)


@posix
def test_reduce_refuses_an_input_that_isnt_interesting(cli):
    call = "reduce", adding("a.spv", "1.0"), "-o"
    report = cli(*call, "out.spv", *shell("echo why; exit 3"), status=1)
    assert b"isn't interesting" in report and b"status 3" in report and b"why" in report
    assert b"./absent: No such file" in cli(*call, "out.spv", "--", "./absent", status=1)
    assert b"also an input" in cli(*call, "a.spv", "--", "true", status=1)
    assert b"takes a file" in cli(*call, "-", "--", "true", status=1)
    assert os.listdir() == ["a.spv"]


@pytest.mark.parametrize("words", ["-o b", "-o b --", "-o b true", "-- true", "-o b -o c -- true"])
def test_bad_usage_of_reduce(cli, words):
    with pytest.raises(SystemExit, match="2"):
        cli("reduce", "a.spv", *words.split())


@posix
def test_the_output_is_whole_after_ctrl_c(cli):
    test = 'echo >> n; test $(wc -l < n) -lt 3 && cp "$1" last.spv || { kill -INT $PPID; exit 1; }'
    report = cli("reduce", adding("a.spv", "1.0"), "-o", "out.spv", *shell(test), status=130)
    assert b"Ctrl-C" in report
    assert spirv.load("out.spv") == spirv.load("last.spv") != spirv.load("a.spv")


@posix
def test_a_command_that_goes_missing_is_an_error(cli):
    Path("once").write_text("#!/bin/sh\nrm once\n")
    Path("once").chmod(0o755)
    call = "reduce", adding("a.spv", "1.0"), "-o", "out.spv", "--", "./once"
    assert b"No such file" in cli(*call, status=1)
    assert spirv.load("out.spv") == spirv.load("a.spv")


@posix
@pytest.mark.thorough
def test_compare_serves_reduce(cli):
    command = shlex.join([sys.executable, "-P", "-m", "spirv"])
    test = f"""{command} dis "$1" | grep -q OpFAdd || exit 1
        {command} dis "$1" | sed s/OpFAdd/OpFSub/ > wrong.spvasm
        {command} compare "$1" wrong.spvasm; test $? = 1"""
    module = glsl.shader(
        "vert", "layout(location = 0) in float a; void main() { gl_PointSize = a + a; }"
    )
    Path("a.spv").write_bytes(bytes(module))
    cli("reduce", "a.spv", "-o", "out.spv", *shell(test))
    small = spirv.load("out.spv")
    assert small.find("OpFAdd") and len(small) < len(module)
