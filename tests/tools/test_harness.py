"""validate, extract, spirv.testing and the pytest plugin."""

import random

import numpy
import pytest
import reference

import spirv
from spirv import Op, testing

PATH = reference.SHADERS / "lighting.frag.spv"
BINARY = PATH.read_bytes()


def rebound():
    e = spirv.Editor(BINARY)
    e.rebind((1, 0), (1, 5))
    return e.build()


def test_validate_names_the_instruction(lighting):
    reference.tool("spirv-val")
    assert spirv.validate(lighting, target_env="vulkan1.3") is None
    e, divide = spirv.Editor(lighting), lighting.find(Op.OpFDiv)[0]
    e.replace(divide, Op.OpUDiv, *divide.operands)
    with pytest.raises(spirv.ValidationError, match="Expected unsigned int") as error:
        spirv.validate(e.build())
    assert error.value.instruction.offset == divide.offset


def test_validate_without_the_tool(lighting):
    with pytest.raises(spirv.Error, match="Install SPIRV-Tools"):
        spirv.validate(lighting, executable="no-such-spirv-val")


def test_extract_finds_every_module_between_junk(corpus):
    generator, blob, expected = random.Random(2), bytearray(), []
    for binary in corpus.values():
        binary = reference.big_endian(binary) if generator.random() < 0.1 else binary
        expected.append((len(blob), binary))
        blob += binary + generator.choice(
            [
                b"",
                bytes(13),
                generator.randbytes(generator.randrange(200)),
                b"\0\0\1\0" * 5,
                b"\x11\0\2\0\1\0\0\0",
            ]
        )
    found = list(spirv.extract(blob))
    assert [(offset, bytes(module)) for offset, module in found] == expected
    assert numpy.shares_memory(numpy.asarray(memoryview(found[1][1])), numpy.frombuffer(blob, "u1"))


def test_extract_skips_what_is_not_a_whole_module():
    assert [
        offset for offset, _ in spirv.extract(BINARY[:4] * 9 + BINARY[:-200] + b"x" + BINARY)
    ] == [len(BINARY) - 163]
    assert list(spirv.extract(b"")) == list(spirv.extract(BINARY[:400])) == []


def test_extract_keeps_unknown_instructions_inside_a_module():
    unknown = reference.binary_of((9999, 1, 2))[20:]
    binary = BINARY[:52] + unknown + BINARY[52:-4] + unknown + BINARY[-4:]
    assert [bytes(module) for _, module in spirv.extract(binary + unknown)] == [binary]


def test_embedded_array_compiles_loads_and_is_extracted(tmp_path):
    source = tmp_path / "main.c"
    reference.run("spirv", "embed", PATH, "-o", source)
    assert bytes(spirv.load(source)) == BINARY
    source.write_text(
        source.read_text() + "int main(int n, char **v) { return !v + lighting_frag_spv[n]; }\n"
    )
    reference.run("gcc", "-Wall", "-Wextra", "-Werror", source, "-o", tmp_path / "program")
    assert [bytes(module) for _, module in spirv.extract(tmp_path / "program")] == [BINARY]


def test_assert_equivalent(lighting):
    testing.assert_equivalent(str(lighting), lighting)
    with pytest.raises(AssertionError, match=r"\+OpDecorate %albedo Binding 5"):
        testing.assert_equivalent(rebound(), lighting)


def test_assert_equivalent_can_ignore_order():
    first, second = "OpCapability Shader\n", "OpCapability Linkage\n"
    testing.assert_equivalent(first + second, second + first, ignore_order=True)
    with pytest.raises(AssertionError):
        testing.assert_equivalent(first + second, second + first)
    with pytest.raises(AssertionError):
        testing.assert_equivalent(first + second, first, ignore_order=True)


def test_validate_reads_with_a_grammar(tmp_path):
    reference.tool("spirv-val")
    fragment = tmp_path / "new.json"
    fragment.write_text('{"instructions": [{"opname": "OpNewTEST", "opcode": 60000}]}')
    grammar = spirv.Grammar.load(None, fragment)
    spirv.validate(BINARY, grammar=grammar)
    with pytest.raises(spirv.ValidationError, match="60000"):
        spirv.validate("OpCapability Shader\nOpNewTEST\n", grammar=grammar)


@pytest.mark.parametrize("name", ["golden.spvasm", "golden.spv"])
@pytest.mark.parametrize("tail", [b"", reference.binary_of((9999, 40))[20:]])
def test_golden_files(tmp_path, name, tail):
    path = tmp_path / "new" / name
    with pytest.raises(AssertionError, match="doesn't exist"):
        testing.assert_golden(BINARY + tail, path)
    testing.assert_golden(BINARY + tail, path, update=True)
    testing.assert_golden(BINARY + tail, path)
    with pytest.raises(AssertionError, match="Binding 5"):
        testing.assert_golden(bytes(rebound()) + tail, path)


def test_filecheck(lighting):
    reference.package("filecheck")
    checks = "; CHECK: [[F:%\\w+]] = OpTypeFloat 32\n; CHECK-NOT: OpKill\n"
    checks += "; CHECK: OpExtInst [[F]] %1 Pow\n"
    testing.filecheck(lighting, checks)
    with pytest.raises(AssertionError, match="OpKill"):
        testing.filecheck(lighting, "CHECK: OpKill")
    with pytest.raises(AssertionError):
        testing.filecheck(lighting, "no directive here")


def test_plugin_shows_the_diff_and_updates_golden_files(pytester):
    pytester.makepyfile(f"""
        import spirv
        a = spirv.load({str(PATH)!r})
        def test_equal():
            assert a == spirv.load({bytes(rebound())!r})
        def test_golden():
            spirv.testing.assert_golden(a, "a.spvasm")""")
    result = pytester.runpytest_subprocess("--spirv-update-golden", "-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*+OpDecorate %albedo Binding 5"])
    assert (pytester.path / "a.spvasm").read_text() == spirv.disassemble(BINARY)


def test_plugin_imports_nothing_unasked(pytester):
    pytester.makepyfile("""
        import pytest, sys
        def test_nothing():
            with pytest.raises(AssertionError):
                assert [1] == [2]
            assert "pytest_spirv" in sys.modules and "spirv" not in sys.modules""")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
