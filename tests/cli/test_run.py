"""spirv run."""

import gc
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import glsl
import pytest
import reference

import spirv
from spirv.cli.harness import shaders
from spirv.cli.harness.workers import in_processes

COMMAND = [sys.executable, "-P", "-m", "spirv"]
SCRIPT = """#!amber
SHADER compute seven SPIRV-ASM
{}
END
BUFFER data DATA_TYPE uint32 SIZE 4 FILL 0
PIPELINE compute one
  ATTACH seven
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN one 1 1 1
EXPECT data IDX 0 EQ {}
"""
HEAD = "#version 450\nlayout(local_size_x = 4) in; layout(binding = 0) buffer B { uint data[]; };\n"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals or a terminal")


def sound():
    return glsl.compute("if (i < 3)\ndata[i] = 7;", size=4, flags=("-g",))


def racy(*flags):
    return glsl.compute("data[0] = i;", size=4, flags=flags)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    return name


def script(expected):
    module = glsl.compute("data[i] = 7;")
    text = SCRIPT.format(spirv.disassemble(module), expected)
    return text.replace("SPIRV-ASM", "SPIRV-ASM TARGET_ENV spv1.5")


def lines(cli, *words, status=0):
    return cli("run", *words, status=status).decode().replace(os.sep, "/").splitlines()


def test_a_sound_shader_passes(cli):
    assert lines(cli, save("a.spv", sound()), "--seed", 5) == [
        "1 file ran on made-up inputs, with the seed 5",
        "passed: 1, failed: 0, skipped: 0, errors: 0, warnings: 0",
    ]


@pytest.mark.parametrize("source", ["out/test.comp", "test.comp"])
def test_a_finding_is_one_line_at_its_source(cli, source):
    save(source, "")
    first, _, summary = lines(cli, save("out/a.spv", racy("-g")), status=1)
    assert re.fullmatch(rf"{source}:3: error: data race .*out/a.spv; on made-up inputs.*", first)
    assert summary == "passed: 0, failed: 1, skipped: 0, errors: 1, warnings: 0"


def test_without_a_source_the_module_is_the_place(cli):
    first = lines(cli, save("a.spv", racy("-g")), status=1)[0]
    assert re.match(r"a.spv: error: .*at test.comp:3, which wasn't found", first)
    first = lines(cli, save("a.spvasm", spirv.disassemble(racy())), status=1)[0]
    assert re.match(r"a.spvasm: error: .*at byte 0x\w+: OpStore", first)


def test_standard_input(cli):
    assert b"-: error: data race" in cli("run", "-", input=bytes(racy()), status=1)
    assert b"one of several" in cli("run", "-", "a.spv", status=1)
    assert b"agree" in cli("compare", save("a.spv", sound()), "-", input=bytes(sound()))


def test_warnings_alone_pass(cli):
    module = glsl.fragment("if (p.x < 2) color = vec4(1);")
    first, _, summary = lines(cli, save("a.spv", module))
    assert first.startswith("a.spv: warning: unwritten output") and "warnings: 1" in summary


@pytest.mark.parametrize(
    "flags", ["--no-check", "--ignore=data race|--ignore=nan", "--ignore=nan|--ignore=test.comp:3"]
)
def test_checks_can_be_left_out(cli, flags):
    assert "errors: 0" in lines(cli, save("a.spv", racy("-g")), *flags.split("|"))[-1]


def test_the_seed_reaches_the_inputs(cli):
    save(
        "a.spv", glsl.compute("uint few[1]; few[0] = 0; data[0] = few[data[1] + data[2] * 16 + 1];")
    )
    assert (
        len({lines(cli, "a.spv", "--seed", n, status=1)[0].split("(on")[0] for n in range(4)}) > 1
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--ignore races",
        "--seed 1 --seed 2",
        "--lcov a --lcov b",
        "--lcov -",
        "--lcov a --engine vulkan",
        "--engine vulkan --engine builtin",
        "--what",
    ],
)
def test_bad_usage(cli, flags):
    with pytest.raises(SystemExit, match="2"):
        cli("run", save("a.spv", sound()), *flags.split())


def test_nothing_to_run_is_no_success(cli):
    save("empty/notes.txt", "")
    assert "holds no Amber script" in lines(cli, "empty", save("a.spv", sound()), status=1)[0]
    assert lines(cli, "b.spv", status=1)[0].startswith("b.spv: error: No such file")
    save("empty/common.glsl", "")
    assert "nothing ran" in lines(cli, "empty", status=1)[-1]
    assert "error: nothing gives its stage" in lines(cli, "empty/common.glsl", status=1)[0]


def test_what_the_engine_lacks_fails_unless_skips_are_allowed(cli):
    save("a.spv", glsl.shader("rgen", "void main() {}"))
    assert "error: unsupported" in lines(cli, "a.spv", status=1)[0]
    first, summary = lines(cli, "a.spv", "--allow-skips")
    assert "warning: skipped: unsupported" in first and "skipped: 1" in summary


def test_entry_points_that_share_a_name_each_run(cli):
    text = """OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %f "main"
        OpEntryPoint Fragment %f2 "main"
        OpExecutionMode %f2 OriginUpperLeft
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        """
    for name in ("f", "f2"):
        text += f"%{name} = OpFunction %void None %type\n%b{name} = OpLabel\n"
        text += "OpUnreachable\nOpFunctionEnd\n"
    found = lines(cli, save("a.spvasm", text), status=1)[:-2]
    offsets = [int(re.search(r"byte (\w+):", line)[1], 16) for line in found]
    assert offsets == [i.offset for i in spirv.load(text).find("OpUnreachable")]


def test_a_folder_in_order_and_past_failures(cli):
    save("t/a.spv", b"\3\2#\7 cut short")
    save("t/b/fails.amber", script(8))
    save("t/b/passes.amber", script(7))
    save("t/c.spv", racy())
    save("t/d.spv", sound())
    save("t/e.glsl", "")
    report = json.loads(cli("run", "t", "./t/d.spv", "--json", status=1))
    statuses = [file["status"] for file in report["files"]]
    assert statuses == ["failed", "failed", "passed", "failed", "passed", "skipped"]
    (problem,) = report["files"][1]["problems"]
    assert (Path(problem["file"]).name, problem["line"]) == ("fails.amber", script(8).count("\n"))
    assert [file["made_up_inputs"] for file in report["files"][2:4]] == [False, True]


def test_names_stay_text(cli):
    editor = spirv.Editor(module := racy("-g"))
    editor.set_operand(module.find("OpString")[0], 0, "a\n\x1b[2J")
    first, _, _ = cli("run", save("a.spv", editor.build()), status=1).decode().splitlines()
    assert r"a\n\x1b[2J:3" in first


def test_coverage_adds_up_over_files(cli):
    save("test.comp", "")
    save("t/a.spv", sound())
    save("t/b.spv", glsl.optimized(sound()))
    save("t/c.spv", glsl.compute("data[i] = 7;"))
    assert "c.spv: warning: coverage needs source lines" in lines(cli, "t", "--lcov", "a.info")[0]
    text = Path("a.info").read_text()
    assert (
        f"SF:{os.path.abspath('test.comp')}\n" in text and "BRDA:3,0,0,6\nBRDA:3,0,1,10\n" in text
    )
    assert "wasn't written" in lines(cli, "t/c.spv", "--lcov", "a.info", status=1)[-1]
    assert "also an input" in lines(cli, "t", "--lcov", "t/a.spv", status=1)[-1]
    assert Path("a.info").read_text() == text


def test_each_function_that_an_attribute_gives_a_stage_is_compiled(cli, monkeypatch):
    asked = []

    def compile(path, stage, language, entry_point):
        asked.append((entry_point, stage, language))
        return sound()

    monkeypatch.setattr(shaders, "compile", compile)
    text = """[shader ( "pixel" )] float4 paint() {} /* [numthreads(1, 1, 1)] void gone() {} */
        [NumThreads(4, 1, 1)] void work() {} [unroll] void helper() {}"""
    assert len(shaders.read_entries(save("a.hlsl", text), None)) == 2
    assert asked == [("paint", "fragment", "hlsl"), ("work", "comp", "hlsl")]


@pytest.mark.thorough
def test_sources_and_genhtml(cli):
    reference.tool("glslang"), reference.tool("slangc")
    save("t/1/a.comp", HEAD + "void main() {\n data[0] = gl_LocalInvocationIndex; }\n")
    save("t/2/a.comp", "\ufeff" + HEAD.replace("\n", "\r\n") + "void main() {\r\n nothing; }\r\n")
    save("t/3/set.h", "void set(uint i) {\n data[0] = i; }\n")
    include = '#extension GL_GOOGLE_include_directive : require\n#include "set.h"\n'
    save("t/3/a.comp.glsl", HEAD + include + "void main() { set(gl_LocalInvocationIndex); }\n")
    save(
        "t/4/a.slang",
        """RWStructuredBuffer<uint> data; // [numthreads(1, 1, 1)] void gone() {}
        [shader("compute")] [numthreads(4, 1, 1)] void good(uint i : SV_GroupIndex) { data[i] = i; }
        [numthreads(4, 1, 1)] void bad(uint i : SV_GroupIndex) { data[0] = i; }\n""",
    )
    *found, _, summary = lines(cli, "t", "--lcov", "a.info", status=1)
    places = [os.path.relpath(line.split(": error: ")[0]) for line in found]
    assert places == ["t/1/a.comp:4", "t/2/a.comp:4", "t/3/set.h:2", "t/4/a.slang:3"]
    assert "entry point bad" in found[3] and "failed: 4" in summary
    result = reference.run("genhtml", "--branch-coverage", "a.info", "-o", "html")
    assert b"Found 4 entries" in result.stdout and result.stderr == b""


@pytest.mark.thorough
def test_on_a_driver(cli):
    reference.package("vulkan")
    os.environ.get("VK_DRIVER_FILES") or reference.missing("no driver is chosen")
    found = lines(
        cli, save("a.spv", racy()), save("a.amber", script(8)), "--engine=vulkan", status=1
    )
    assert found[0].startswith("a.amber:") and found[-1].startswith("passed: 1, failed: 1")


@posix
@pytest.mark.filterwarnings("error")  # for a pipe that is left open
def test_no_worker_is_left_behind():
    with in_processes(eval, ["__import__('os').getpid()"] * 2, None) as results:
        workers = set(results)
    del results
    gc.collect()
    for pid in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.thorough
def test_a_worker_that_dies_loses_only_its_file():
    work = ["1", "__import__('os')._exit(3)", "__import__('os')._exit(4)", "print(0) or 2", "3"]
    with in_processes(eval, work, lambda _, cause: cause) as results:
        assert list(results) == [1, "status 3", "status 4", 2, 3]


@posix
@pytest.mark.thorough
def test_progress_and_ctrl_c(tmp_path):
    endless = glsl.compute("while (data[i] != 0xFFFFFFFFu) data[i] ^= 1;")
    save(tmp_path / "a.spv", sound())
    for number in range(200):
        save(tmp_path / f"b{number}.spv", endless)
    screen, terminal = os.openpty()
    command = [*COMMAND, "run", tmp_path]
    with subprocess.Popen(command, stderr=terminal, start_new_session=True) as process:
        os.close(terminal)
        shown = b""
        while b"1 of 201 files, 0 failed" not in shown:
            shown += os.read(screen, 999)
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(20) == 130
    with pytest.raises(OSError):  # no worker is left to hold the terminal open
        while True:
            shown += os.read(screen, 999) or os.read(-1, 1)
    os.close(screen)
    assert b"Traceback" not in shown
