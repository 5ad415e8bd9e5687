"""What load takes."""

import array
import base64
import io
import re
import struct

import pytest
import reference

import spirv

PATH = reference.SHADERS / "scale.comp.spv"
BINARY = PATH.read_bytes()
WORDS = struct.unpack(f"<{len(BINARY) // 4}I", BINARY)


def joined(template, values, separator=", "):
    items = [template.format(value) for value in values]
    return separator.rstrip().join(
        f"\n{separator.join(items[n : n + 8])}" for n in range(0, len(items), 8)
    )


HEX_FORMS = {
    "bare words": joined("{:08x}", WORDS, " "),
    "short words": joined("{:X}", WORDS, " "),
    "x words": joined("x{:08x}", WORDS),
    "bare bytes": joined("{:02x}", BINARY, " "),
    "one line": " ".join(f"0x{word:08x}" for word in WORDS),
    "xxd -p": BINARY.hex("\n", -30),
    "groups of four bytes": BINARY.hex(" ", 4),
    "glslc": "{" + joined("0x{:08x}", WORDS) + "}\n",
    "C": f"/* 0x1 */\n#include <stdint.h>\nconst uint32_t a[{len(WORDS)}] = {{ // 7\n"
    f"{joined('0x{:08x}U', WORDS)},\n}};",
    "decimal C": f"unsigned code[] = {{{joined('{}', WORDS)}}};",
    "C string": 'const char code[] = "' + "".join(f"\\x{byte:02x}" for byte in BINARY) + '";\n',
    "Rust words": f"#[rustfmt::skip]\npub const A: [u32; {len(WORDS)}] = "
    f"[{joined('0x{:09_x}_u32', WORDS)}];",
    "Rust bytes": f"static A: &[u8] = &[{joined('{}', BINARY)}];",
}


def test_binary_sources():
    with PATH.open("rb") as file:
        sources = [
            PATH,
            str(PATH),
            file,
            io.BytesIO(BINARY),
            list(WORDS),
            iter(WORDS),
            BINARY + bytes(4096),
        ]
        assert {bytes(spirv.load(source)) for source in sources} == {BINARY}
    module = spirv.Module(BINARY)
    assert spirv.load(module) is module


def test_padding_is_told_from_zero_operands():
    binary = reference.binary_of((71, 1, 30, 0))
    assert bytes(spirv.load(binary + bytes(8))) == binary
    assert bytes(spirv.load(reference.big_endian(binary) + bytes(8))) == reference.big_endian(
        binary
    )


def as_users_save_it(text):
    return [
        text,
        text.encode(),
        text.replace("\n", "\r\n").encode(),
        text.encode("utf-8-sig"),
        io.StringIO(text),
    ]


@pytest.mark.parametrize("form", HEX_FORMS)
def test_hex(form):
    assert {bytes(spirv.load(source)) for source in as_users_save_it(HEX_FORMS[form])} == {BINARY}


@pytest.mark.parametrize("flags", [["-x"], ["--vn", "code"]])
def test_glslang_hex(flags):
    assert (
        bytes(spirv.load(reference.compile_glsl(reference.SHADERS / "scale.comp", *flags)))
        == BINARY
    )


def test_xxd():
    assert bytes(spirv.load(reference.run("xxd", "-i", PATH).stdout)) == BINARY


@pytest.mark.parametrize("style", ["khronos", "glslang"])
def test_assembly_and_listings(style):
    module = spirv.load(reference.SHADERS / "lighting.lines.spv")
    for source in as_users_save_it(spirv.disassemble(module, style)):
        assert not spirv.diff(spirv.load(source), module)


def test_one_line_of_assembly_is_not_a_path():
    assert spirv.load("OpCapability Shader").capabilities == [spirv.Capability.Shader]
    with pytest.raises(FileNotFoundError):
        spirv.load("OpMissing.spv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "0x07230203, 0x10000,\n 0x1zz, 1, 0\n",
            "line 2, column 2: expected a 32-bit word, not '0x1zz'",
        ),
        ("03 02 23 07\n100", "line 2, column 1: expected a byte"),
        (HEX_FORMS["glslc"] * 2, "a second module"),
        ("Capability Shader\nOpMemoryModel Logical GLSL450\n", "did you mean 'OpCapability'"),
    ],
)
def test_bad_text_says_where(text, message):
    with pytest.raises(spirv.AssemblyError, match=message):
        spirv.load(text)


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "cut.spv"
    path.write_bytes(BINARY[:36])
    with pytest.raises(spirv.DecodeError, match=re.escape(f"{path}: byte 0x1c, instruction 1")):
        spirv.load(path)


def test_other_things_are_refused():
    with pytest.raises(spirv.Error, match="list of words"):
        spirv.load([*WORDS, -1])
    with pytest.raises(TypeError):
        spirv.load(5)


@pytest.mark.parametrize("style", ["khronos", "glslang"])
def test_lines_may_end_in_a_bare_cr(lighting, style):
    text = spirv.disassemble(lighting, style).replace("\n", "\r")
    assert not spirv.diff(text.encode(), lighting)
    assert not spirv.diff(spirv.assemble(text, style), lighting)
    assert spirv.assemble('OpExtension "a\rb"').extensions == ["a\rb"]


def test_colour_codes_are_named(lighting):
    with pytest.raises(spirv.AssemblyError, match="colour codes"):
        spirv.load(spirv.disassemble(lighting, color=True))


def test_dumps_are_read_whole_or_refused_by_name(lighting):
    binary, words = bytes(lighting), list(map(hex, lighting.words))
    forms = {
        "two arrays": f"{{{', '.join(words[:7])}}}; {{{', '.join(words[7:])}}}",
        "a comment": f"{', '.join(words[:7])} ; the rest\n{', '.join(words[7:])}",
        "xxd": reference.run("xxd", input=binary).stdout.decode(),
        "repr": repr(binary),
        "base64": base64.encodebytes(binary).decode(),
    }
    for name, text in forms.items():
        try:
            assert spirv.load(text + "\n") == lighting, name
        except spirv.Error as error:
            assert re.search("xxd|repr|base64|line 1", str(error)), name
    assert spirv.load(array.array("q", lighting.words)) == lighting
