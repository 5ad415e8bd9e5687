"""The Khronos printer, against SPIRV-Tools, and its round trip."""

import locale
import random
import struct

import pytest
import reference
import spirv_tools
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import binary_of

import spirv
from spirv import Op

DEFAULT = spirv_tools.FRIENDLY_NAMES | spirv_tools.INDENT
# Each flag of spirv-dis: our keyword, and the option bit that it flips.
FLAGS = {
    "--raw-id": ({"raw_ids": True}, 0x40),
    "--no-header": ({"header": False}, 0x20),
    "--no-indent": ({"indent": False}, 0x08),
    "--offsets": ({"offsets": True}, 0x10),
    "--comment": ({"comments": True}, 0x80),
    "--nested-indent": ({"nested_indent": True}, 0x100),
    "--reorder-blocks": ({"reorder_blocks": True}, 0x200),
    "--color": ({"color": True}, 0x04),
}
WORDS = st.integers(0, 2**32 - 1)


def ours(binary, **options):
    return spirv.disassemble(binary, **options).encode("utf-8", "surrogateescape")


def round_trip(binary):
    text = spirv.disassemble(binary, raw_ids=True)
    return bytes(spirv.assemble(text, preserve_ids=True, preserve_header=True))


@pytest.mark.parametrize(
    "flags", [[], *([flag] for flag in FLAGS), list(FLAGS)[3:], list(FLAGS)], ids=" ".join
)
def test_corpus_prints_as_spirv_dis_does(corpus, flags):
    options = {key: value for flag in flags for key, value in FLAGS[flag][0].items()}
    bits = DEFAULT ^ sum(FLAGS[flag][1] for flag in flags)
    for name, binary in corpus.items():
        expected, actual = spirv_tools.to_text(binary, bits), ours(binary, **options)
        assert actual == expected, name


@pytest.mark.parametrize("flag", FLAGS)
def test_the_options_are_those_of_the_command(lighting, flag):
    assert (
        ours(lighting, **FLAGS[flag][0])
        == reference.run("spirv-dis", flag, input=bytes(lighting)).stdout
    )


def test_libclc():
    binary = reference.libclc()
    assert ours(binary) == spirv_tools.to_text(binary)
    assert round_trip(binary) == binary


def test_corpus_round_trips(corpus):
    assert [name for name, binary in corpus.items() if round_trip(binary) != binary] == []


def test_str(lighting):
    assert str(lighting) == spirv.disassemble(lighting)
    assert (
        list(map(str, lighting))
        == spirv.disassemble(lighting, header=False, indent=False).splitlines()
    )


def test_every_built_in_is_named_as_spirv_dis_names_it():
    binary = binary_of(
        *((71, id, 11, value) for id, value in enumerate(spirv.BuiltIn, 1) if value < 5000),
        bound=999,
    )
    assert ours(binary) == spirv_tools.to_text(binary)


@given(
    st.lists(
        st.tuples(
            st.integers(1, 8), st.sampled_from(["", "a", "a_0", "a_1", "1", "2_0", "é", "x" * 257])
        )
    )
)
def test_name_clashes(names):
    text = "".join(f'OpName %{id} "{name}"\n' for id, name in names)
    text += "".join(f"%{id} = OpTypeSampler\n" for id in range(1, 9))
    binary = bytes(spirv.assemble(text, preserve_ids=True))
    assert ours(binary) == spirv_tools.to_text(binary)


@pytest.mark.parametrize("type", [(16,), (16, 0), (8, 4214), (8, 4215)])
def test_every_narrow_float(type):
    binary = binary_of(
        (22, 1, *type), *((43, 1, 2 + n, n) for n in range(1 << type[0])), bound=70000
    )
    assert ours(binary, raw_ids=True) == spirv_tools.to_text(binary, spirv_tools.INDENT)
    assert round_trip(binary) == binary


@given(
    st.lists(
        st.one_of(st.binary(min_size=8, max_size=8), st.floats().map(struct.Struct("<d").pack)),
        max_size=30,
    )
)
def test_wide_numbers(values):
    instructions = [(22, 1, 32), (22, 2, 64), (21, 3, 64, 1), (21, 4, 32, 1)]
    for value in values:
        low, high = struct.unpack("<2I", value)
        for type, words in ((1, [high]), (2, [low, high]), (3, [low, high]), (4, [high])):
            instructions.append((43, type, len(instructions) + 1, *words))
    binary = binary_of(*instructions, bound=999)
    assert ours(binary) == spirv_tools.to_text(binary)
    assert round_trip(binary) == binary


def test_floats_around_the_short_cut_for_nine_digits():
    generator = random.Random(0)
    values = [generator.randrange(0x38000000, 0x4F000000) for _ in range(20_000)]
    values += [value & 0xFFFFF000 for value in values]  # few bits, so that some are ties
    powers = struct.unpack("<16I", struct.pack("<16f", *(10.0**n for n in range(-5, 11))))
    values += [power + step for power in powers for step in range(-3, 4)]
    binary = binary_of((22, 1, 32), *[(43, 1, n, v) for n, v in enumerate(values, 2)])
    assert spirv.disassemble(binary).encode() == spirv_tools.to_text(binary)


def test_no_result_depends_on_the_locale(tmp_path, monkeypatch):
    reference.run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    try:
        assert locale.localeconv()["decimal_point"] == ","
        constant = spirv.assemble("%f = OpTypeFloat 32 %c = OpConstant %f 1.5")[1]
        assert (constant.operands, str(constant)) == ((1.5,), "%float_1_5 = OpConstant %float 1.5")
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)


def test_unknown_instructions_print_as_spirv_dis_can():
    binary = binary_of((17, 1), (9999, 1, 2), (17, 999_999))
    assert (
        ours(binary) == reference.run("spirv-dis", "--handle-unknown-opcodes", input=binary).stdout
    )
    assert bytes(spirv.assemble(spirv.disassemble(binary)))[20:] == binary[20:]


@pytest.mark.parametrize(
    ("instructions", "line"),
    [
        ([(5, 1, 0x41000061)], "OpName %1 !0x41000061"),
        ([(22, 1, 16), (43, 1, 2, 0x10000)], "%2 = OpConstant %1 !0x00010000"),
        ([(22, 1, 24), (43, 1, 2, 7)], "%2 = OpConstant %1 !0x00000007"),
        (
            [(21, 1, 96, 0), (43, 1, 2, 1, 2, 3)],
            "%2 = OpConstant %1 !0x00000001 !0x00000002 !0x00000003",
        ),
        (
            [(Op.OpCooperativeMatrixReduceNV, 1, 2, 3, 0, 4)],
            "%2 = OpCooperativeMatrixReduceEXT %1 %3 !0x00000000 %4",
        ),
    ],
)
def test_where_spirv_dis_loses_data_we_print_raw_words(instructions, line):
    binary = binary_of(*instructions)
    assert spirv.disassemble(binary, raw_ids=True, indent=False).splitlines()[-1] == line
    assert round_trip(binary) == binary


@given(WORDS, st.one_of(WORDS, st.integers(0, 60 << 16)), WORDS, WORDS)
def test_any_header_round_trips(version, generator, bound, schema):
    binary = struct.pack("<7I", 0x07230203, version, generator, bound, schema, 0x20013, 7)
    assert round_trip(binary) == binary


SMALL_WORDS = st.one_of(
    st.integers(0, 6), st.sampled_from([8, 16, 32, 64, 0x6261, 2**32 - 1]), WORDS
)
OPCODES = st.one_of(st.sampled_from([11, 12, 21, 22, 43, 52, 71, 251]), st.sampled_from(list(Op)))


@settings(max_examples=400)
@given(st.lists(st.tuples(OPCODES, st.lists(SMALL_WORDS, max_size=7)), max_size=12))
def test_any_well_formed_module_round_trips(instructions):
    kept = []
    for opcode, words in instructions:
        try:
            [i.operands for i in spirv.Module(binary_of(*kept, (opcode, *words)))]
        except spirv.DecodeError:
            continue
        kept.append((opcode, *words))
    assert round_trip(binary_of(*kept)) == binary_of(*kept)


def test_bad_options(lighting):
    with pytest.raises(spirv.Error, match="style is"):
        spirv.disassemble(lighting, style="llvm")
    with pytest.raises(spirv.Error, match="no option but header"):
        spirv.disassemble(lighting, style="glslang", offsets=True)


@pytest.mark.parametrize(
    "text",
    [
        "%1 = OpPhi %2 %3 %4 %5",
        '%1 = OpTypeOpaque ""',
        '%1 = OpExtInstImport "NonSemantic.X" %2 = OpExtInst %3 %1 7 %4',
    ],
)
def test_odd_instructions_print_as_in_spirv_dis(text):
    binary = reference.spirv_as(text)
    assert reference.without_generator(spirv.assemble(text)) == reference.without_generator(binary)
    assert spirv.disassemble(binary) == reference.run("spirv-dis", input=binary).stdout.decode()


def test_an_instruction_of_an_unknown_set_keeps_its_number():
    text = '%1 = OpExtInstImport "Acme.std"\n%3 = OpExtInst %2 %1 7 4\n'
    assert spirv.disassemble(spirv.assemble(text), header=False, indent=False) == text
