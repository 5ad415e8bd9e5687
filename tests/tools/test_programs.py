"""compile, optimize and decompile, which stand on programs from PATH."""

import pytest
import reference

import spirv

GLSL = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "shared.h"
layout(location = 0) out vec4 color;
void main() { color = vec4(GAIN * offset); }
"""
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
