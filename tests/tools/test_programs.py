"""compile, optimize and decompile, which stand on programs from PATH."""

import enum
import os

import pytest
import reference

import spirv

GLSL = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "shared.h"
layout(location = 0) out vec4 color;
void main() { color = vec4(GAIN * offset); }
"""
RAY_QUERY = """#version 460
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;
void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 1);
}
"""
EMPTY = "#version 450\nvoid main() {}"
SLANG = "float4 shade() : SV_Target {\n    return GAIN;\n}\n"


@pytest.mark.parametrize(
    "saved", [GLSL, "\ufeff" + GLSL.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_glsl_with_defines_and_includes(tmp_path, saved):
    reference.tool("glslang")
    (tmp_path / "shared.h").write_text("const float offset = 0.25;\n")
    (tmp_path / "a.frag").write_bytes(saved.encode())
    module = spirv.compile(saved, "frag", defines={"GAIN": 3}, include=[tmp_path])
    assert spirv.run(module, size=(1, 1)).outputs[0][0, 0, 0] == 0.75
    assert module.source_line(module.find("OpStore")[0]).startswith("void main()")
    from_file = spirv.compile(tmp_path / "a.frag", defines={"GAIN": 3}, debug=False)
    assert from_file.fingerprint() == module.fingerprint() and not from_file.sources
    assert spirv.compile(str(tmp_path / "a.frag"), defines={"GAIN": 3}, debug=False) == from_file


@pytest.mark.parametrize("language", ["slang", "hlsl"])
def test_slang_and_hlsl(language):
    reference.tool("slangc")
    module = spirv.compile(
        SLANG, "frag", language=language, entry_point="shade", defines={"GAIN": 2}
    )
    assert spirv.run(module, size=(1, 1), entry_point="shade").outputs[0].sum() == 8
    assert list(module.sources) == [f"shader.{language}"]
    assert any("return GAIN" in (module.source_line(own) or "") for own in module)


@pytest.mark.parametrize(
    ("program", "text", "keywords", "place"),
    [
        ("glslang", "#version 450\nvoid main() {\n    oops = 1;\n}", {}, (3, 5)),
        ("slangc", SLANG, {"language": "slang", "entry_point": "shade"}, (2, 12)),
    ],
)
def test_an_error_has_the_compilers_place(program, text, keywords, place):
    reference.tool(program)
    with pytest.raises(spirv.CompileError) as raised:
        spirv.compile(text, "frag", **keywords)
    assert (raised.value.line, raised.value.column) == place


@pytest.mark.parametrize("name", ["a.frag", "a.vert.frag", "a.mesh.frag.glsl", "a.hlsl.frag.glsl"])
def test_the_last_suffix_counts(tmp_path, name):
    reference.tool("glslang")
    (tmp_path / name).write_text(EMPTY)
    (entry_point,) = spirv.reflect(spirv.compile(tmp_path / name)).entry_points
    assert entry_point.stage == spirv.ExecutionModel.Fragment


def test_the_header_beside_the_file_comes_first(tmp_path):
    reference.tool("glslang")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/shared.h").write_text("#error the wrong header\n")
    (tmp_path / "shared.h").write_text("const float offset = 0.25;\n")
    (tmp_path / "a.frag").write_text(GLSL)
    module = spirv.compile(tmp_path / "a.frag", defines={"GAIN": 1}, include=[tmp_path / "other"])
    assert spirv.run(module, size=(1, 1)).outputs[0].sum() == 1


def test_defines_are_numbers_to_the_preprocessor():
    reference.tool("glslang")
    numpy = reference.package("numpy")
    ones = [True, numpy.True_, numpy.array(True), numpy.uint8(1), enum.Enum("Mode", "A").A, "1"]
    source = EMPTY + "\n#if FAST != 1\n#error slow\n#endif\n"
    for one in ones:
        spirv.compile(source, "comp", defines={"FAST": one})
    with pytest.raises(spirv.CompileError, match="slow"):
        spirv.compile(source, "comp", defines={"FAST": numpy.False_})


@pytest.mark.parametrize("value", [float("inf"), float("nan"), "1\n+ 2"])
def test_a_define_that_cant_be_spelt_is_refused(value):
    with pytest.raises(spirv.Error, match="the macro 'GAIN'"):
        spirv.compile(EMPTY, "comp", defines={"GAIN": value})


def test_flags_override_the_default_target():
    reference.tool("glslang")
    assert spirv.compile(EMPTY, "comp", flags=["--target-env", "vulkan1.3"]).version == (1, 6)


@pytest.mark.parametrize(("target", "minor"), [("vulkan1.0", 0), ("spv1.2", 2), ("vulkan1.2", 5)])
def test_slang_keeps_to_the_target(target, minor):
    reference.tool("slangc"), reference.tool("spirv-val")
    source = "RWStructuredBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b[0] = 1; }"
    module = spirv.compile(source, "comp", language="slang", target_env=target)
    assert module.version == (1, minor)
    spirv.validate(module, target)


@pytest.mark.parametrize(
    ("stage", "source"),
    [
        (
            "comp",
            "RWBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b[0] = WaveActiveSum(1); }",
        ),
        ("rgen", "void main() {}"),
    ],
)
def test_slang_that_needs_more_than_the_target_is_refused(stage, source):
    reference.tool("slangc")
    with pytest.raises(spirv.Error, match=r"SPIR-V 1\.[34], which .*vulkan1\.0"):
        spirv.compile(source, stage, language="slang", target_env="vulkan1.0")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("target", "name"),  # DXC's names are those of its FeatureManager.cpp
    [
        ("vulkan1.0", "vulkan1.0"),
        ("spv1.2", "vulkan1.0"),
        ("spv1.3", "vulkan1.1"),
        ("vulkan1.1spv1.4", "vulkan1.1spirv1.4"),
        ("spv1.5", "vulkan1.2"),
        ("vulkan1.4", "vulkan1.3"),
    ],
)
def test_dxc_gets_a_target_that_it_knows(tmp_path, target, name):
    dxc = tmp_path / "dxc"
    dxc.write_text('#!/bin/sh\necho "$@"\nexit 1\n')
    dxc.chmod(0o755)
    with pytest.raises(spirv.CompileError, match=f"-fspv-target-env={name} "):
        spirv.compile("", "comp", language="hlsl", target_env=target, executable=dxc)


def test_decompile_takes_a_newer_version_only_where_it_must():
    reference.tool("glslang"), reference.tool("spirv-cross")

    def without_language(source, stage):
        editor = spirv.Editor(spirv.compile(source, stage, target_env="vulkan1.2"))
        editor.strip_debug()
        return editor.build()

    query = without_language(RAY_QUERY, "comp")
    generation = without_language("#version 460\nvoid main() {}", "rgen")
    assert spirv.decompile(query).startswith("#version 460")
    assert spirv.decompile(generation).startswith("#version 460")
    assert "intersection_query" in spirv.decompile(query, "msl")
    assert spirv.decompile(without_language(EMPTY, "comp")).startswith("#version 450")
    with pytest.raises(spirv.Error, match="460"):
        spirv.decompile(query, flags=["--version", "450"])


def test_optimize_and_decompile(lighting):
    reference.tool("spirv-opt"), reference.tool("spirv-cross")
    assert len(spirv.optimize(lighting).functions) == 1
    assert "float falloff(" in spirv.decompile(lighting)
    assert "SV_Target" in spirv.decompile(lighting, "hlsl")
    with pytest.raises(spirv.Error, match=r"spirv-opt failed.*--nonsense"):
        spirv.optimize(lighting, ["--nonsense"])


@pytest.mark.parametrize(
    "call", [lambda m: spirv.compile("", "frag"), spirv.optimize, spirv.decompile]
)
def test_a_missing_program_says_how_to_install_it(call, lighting, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(spirv.Error, match=r"wasn't found. Install .*apt install"):
        call(lighting)


def test_the_fixture_skips_without_a_compiler(pytester, monkeypatch):
    monkeypatch.setenv("PATH", "")
    pytester.makepyfile("def test_it(spirv_compile): spirv_compile('', 'frag')")
    pytester.runpytest_subprocess().assert_outcomes(skipped=1)
