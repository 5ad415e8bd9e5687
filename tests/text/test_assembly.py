"""The assembler, against spirv-as."""

import pytest
import reference
import spirv_tools
from hypothesis import given
from hypothesis import strategies as st
from reference import without_generator

import spirv
from spirv._text.assembling import TARGET_ENVIRONMENTS


def ours(text, **options):
    try:
        return without_generator(spirv.assemble(text, **options))
    except spirv.AssemblyError:
        return None


def theirs(text, *flags):
    binary = reference.spirv_as(text, *flags)
    return binary and without_generator(binary)


@pytest.mark.parametrize("preserve", [False, True])
def test_corpus_assembles_as_with_spirv_as(preserve):
    for path in reference.assembly_files():
        text = path.read_bytes()
        assert ours(text, preserve_ids=preserve) == theirs(
            text, *["--preserve-numeric-ids"] * preserve
        ), path


def test_every_target_environment():
    listed = reference.run("spirv-as", "--help").stdout.decode().partition("--target-env")[2]
    assert set(listed.partition("Use")[0].replace("|", " ").split()) == set(TARGET_ENVIRONMENTS)
    versioned = [f"%a = {op} %b %c" for op in ("OpSizeOf", "OpCopyLogical")] + [
        'OpModuleProcessed ""'
    ]
    for number, environment in enumerate(TARGET_ENVIRONMENTS):
        for text in [
            *versioned,
            *(path.read_bytes() for path in reference.assembly_files()[number::25]),
        ]:
            assert ours(text, target_env=environment) == theirs(text, "--target-env", environment)
    with pytest.raises(spirv.Error, match=r"vulkan1\.3"):
        spirv.assemble("", target_env="vulkan9")


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{header}\nOpNop"
            for header in ("; Version: 1.2 x", ";Version: 1.2", "; Version: 1.7", "; Version: 1.25")
        ),
        "OpNop\n; Version: 1.2",
        "; Version: 1.2\n%a = OpCopyLogical %b %c",
        'OpName %a "line\nbreak \\n \\" \\\\ ; é"',
        'OpName %a "abcd" OpName %a ""',
        "OpCapability Shader !0x00020011 1 OpNop",
        '%r = OpLoad !7 %p 1.5 -1 "s"',
        'OpUnknown(9999, 4) 1 "ab" %x',
        "OpUnknown(9999, 4) 1",
        "%01 = OpUndef %1 %0x10 = OpUndef %00",
        "OpLine %a 0x10 017",
        "OpLine %a -1 0",
        "%a = OpTypeVoid %a = OpTypeBool",
        "%a.b = OpTypeVoid",
        "OpCapability 1",
        "%a = OpStore %b %c",
        "OpTypeVoid",
        "%c = OpConstant %undefined 1",
    ],
)
def test_syntax(text):
    assert ours(text) == theirs(text)
    assert ours(text, preserve_ids=True) == theirs(text, "--preserve-numeric-ids")


def test_we_also_take_other_spacing():
    """A known difference: spirv-as refuses these."""
    assert ours("%a=OpLoad %t %p Volatile | Nontemporal") == theirs(
        "%a = OpLoad %t %p Volatile|Nontemporal"
    )


def test_crlf_belongs_to_the_file_unless_only_a_string_has_it():
    text = 'OpCapability Shader\n%s = OpString "a\nb"\n'
    assert ours(text.replace("\n", "\r\n")) == ours("\ufeff" + text) == theirs(text)
    assert spirv.assemble(text.replace("a\nb", "a\r\nb"))[1].operands == ("a\r\nb",)


INTEGERS = st.one_of(
    st.builds(
        lambda n, near, form: form.format(n + near),
        st.sampled_from([0, 2**7, -(2**7), 2**16, 2**31, -(2**31), 2**63, -(2**63), 2**64]),
        st.integers(-1, 1),
        st.sampled_from(["{}", "{:#x}", "{:+}"]),
    ),
    st.from_regex(r"[-+]?(0[xX])?[0-9a-f]{1,5}", fullmatch=True),
)
FLOATS = st.one_of(
    st.floats().map(repr),
    st.from_regex(r"-?[0-9]{0,25}\.?[0-9]{0,25}(e-?[0-9]{1,2})?f?", fullmatch=True).filter(bool),
    st.from_regex(r"-?0x1(\.[0-9a-f]{1,15})?p[-+][0-9]{1,2}", fullmatch=True),
    st.sampled_from(
        [
            "1.00000005960464477539062500001",
            "65519.9",
            "3.4028236e38",
            "1e-45",
            "1e40",
            "448",
            "449",
        ]
    ),
)


def magnitude(literal):
    try:
        return abs(float(literal))
    except ValueError:
        return 0


def check_literal(type, literal):
    text = f"%t = {type} %c = OpConstant %t {literal}"
    expected = spirv_tools.to_binary(text.encode())
    assert ours(text) == (expected and without_generator(expected))


@given(st.sampled_from([8, 16, 32, 48, 64]), st.integers(0, 1), INTEGERS)
def test_integer_literals(width, signed, literal):
    check_literal(f"OpTypeInt {width} {signed}", literal)


@pytest.mark.parametrize(
    "type", ["16", "32", "64", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8E5M2EXT"]
)
@given(literal=FLOATS)
def test_float_literals(type, literal):
    # Known differences, where spirv-as writes another number than the one given.
    text, size = f"%t = OpTypeFloat {type} %c = OpConstant %t {literal}", magnitude(literal)
    if "Float8" in type and 0 < size < 1e-9:  # it makes these large
        assert spirv.assemble(text)[1].operands == (0,)
    elif "E4M3" in type and 256 <= size < 448:  # it makes all of these 448
        assert abs(spirv.assemble(text)[1].operands[0]) == size // 32 * 32
    else:
        check_literal(f"OpTypeFloat {type}", literal)


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("  %x = OpLod %a %b", 8, "unknown opcode 'OpLod'; did you mean 'OpLoad'?"),
        ("OpCapability shader", 14, "did you mean 'Shader'?"),
        ('OpName %é "é" OpCapability Geomtry', 8, "isn't an id"),
        ('OpName %e "é" OpCapability Geomtry', 28, "did you mean 'Geometry'?"),
        ("%x = OpLoad %a %b Volatile|Alined 4", 28, "did you mean 'Aligned'?"),
        ("%x = OpExtInst %a %glsl Normalise %b", 25, "did you mean 'Normalize'?"),
        ("%x = OpSpecConstantOp %a IAd %b %c", 26, "IAdd"),
        ("OpStore %a", 11, "OpStore lacks its operand 'Object'"),
        ("OpReturn 5", 10, "takes no more operands"),
        ('OpName %a "open', 11, "no closing quote"),
        (
            "%t = OpTypeInt 8 0 %c = OpConstant %t 256",
            39,
            "doesn't fit the 8-bit unsigned integer type",
        ),
    ],
)
def test_errors_say_where(line, column, message):
    with pytest.raises(spirv.AssemblyError) as error:
        spirv.assemble(f'%glsl = OpExtInstImport "GLSL.std.450"\n\n{line}\nOpNop\n')
    assert (error.value.line, error.value.column) == (3, column)
    assert message in str(error.value)
    assert line.strip() in str(error.value)


def test_utf_16_is_named():
    with pytest.raises(spirv.AssemblyError, match="UTF-16"):
        spirv.assemble("OpNop".encode("utf-16"))


def test_an_instruction_has_at_most_65535_words():
    with pytest.raises(spirv.AssemblyError, match="65535"):
        spirv.assemble("%s = OpTypeStruct" + " %a" * 65534)


def test_a_preserved_bound_grows_for_added_names():
    text = "; Bound: 3\n%1 = OpTypeVoid %2 = OpTypeBool %new = OpTypeSampler"
    assert spirv.assemble(text, preserve_ids=True, preserve_header=True).bound == 4
