"""Operands: against spvBinaryParse, and for each trap of the format."""

import math
import struct

import pytest
import reference
import spirv_tools
from reference import big_endian, binary_of

import spirv
from spirv import Decoration, Id, Op

# SPIRV-Tools' names for the kinds that it doesn't spell as the grammar does.
KIND_NAMES = {
    "DIMENSIONALITY": "DIM",
    "IMAGE": "IMAGEOPERANDS",
    "SAMPLERIMAGEFORMAT": "IMAGEFORMAT",
    "SPECCONSTANTOPNUMBER": "OP",
}


def expected_operand(words, operand):
    """Its Python type or the name of its enum, and its value."""
    kind = spirv_tools.operand_types()[operand.type]
    data = struct.pack(
        f"<{operand.words}I", *words[operand.offset : operand.offset + operand.words]
    )
    value = int.from_bytes(data, "little")
    if kind.endswith("ID"):
        return Id, value
    if kind == "LITERAL_STRING":
        return str, data.partition(b"\0")[0].decode("utf-8", "surrogateescape")
    if operand.number_kind == 3:
        code = {
            1: "<e",
            2: "<f",
            3: "<d",
            0: {16: "<e", 32: "<f", 64: "<d"}.get(operand.width),
        }.get(operand.encoding)
        # test_encoded_floats has the values of the encodings that struct lacks.
        return float, code and struct.unpack_from(code, data)[0]
    if "LITERAL" in kind:
        value &= (1 << operand.width) - 1
        return int, value - (value >> operand.width - 1 << operand.width) * (
            operand.number_kind == 2
        )
    name = kind.replace("_", "")
    return KIND_NAMES.get(name, name), value


def check_against_spirv_tools(name, binary):
    expected = []

    def record(parsed):
        words = parsed.words[: parsed.count]
        operands = parsed.operands[
            bool(parsed.type_id) + bool(parsed.result_id) : parsed.operand_count
        ]
        ids = parsed.type_id or None, parsed.result_id or None
        expected.append(
            (parsed.opcode, *ids, words, [expected_operand(words, o) for o in operands])
        )

    assert spirv_tools.parse(binary, record), name
    for i, (*head, operands) in zip(spirv.instructions(binary), expected, strict=True):
        assert [i.opcode, i.type_id, i.result_id, list(i.words)] == head, name
        for ours, (kind, value) in zip(i.operands, operands, strict=True):
            assert value is None or ours == value or (math.isnan(ours) and math.isnan(value)), (
                name,
                i,
            )
            if isinstance(kind, type):
                assert type(ours) is kind, (name, i)
            elif kind != "EXTENSIONINSTRUCTIONNUMBER":
                assert kind.removeprefix("CLDEBUG100") in type(ours).__name__.upper(), (name, i)


def test_corpus_agrees_with_spirv_tools(corpus):
    assert len(corpus) > 680
    for name, binary in corpus.items():
        check_against_spirv_tools(name, binary)
        assert bytes(spirv.Module(binary)) == binary


def test_big_endian_gives_the_same_values(corpus):
    for binary in corpus.values():
        little, big = spirv.Module(binary), spirv.Module(big_endian(binary))
        assert repr([i.operands for i in big]) == repr([i.operands for i in little])
        assert (big, hash(big), str(big)) == (little, hash(little), str(little))
        assert bytes(big) == big_endian(binary)


def values(module, opcode=Op.OpConstant):
    return [instruction.operands[0] for instruction in module.find(opcode)]


def test_encoded_floats(case):
    assert values(case("float_encodings.spvasm")) == [
        2.5,
        -float.fromhex("0x1.fep127"),
        448,
        2**-9,
        57344,
        -math.inf,
    ]
    *finite, nan = values(case("float_half.spvasm"))
    assert finite == [0, 1, 0.2998046875, 65504, 2**-24, math.inf]
    assert math.isnan(nan)


def test_integers_take_width_and_sign_from_their_type(case):
    assert values(case("int_literals.spvasm")) == [
        -128,
        255,
        -2,
        -(2**31),
        -(2**63),
        2**64 - 1,
        15,
        9,
    ]
    assert values(case("narrow_int_unextended.spvasm")) == [-7]
    wide = binary_of(
        (21, 1, 96, 1), (43, 1, 2, 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFF), (43, 1, 3, 0, 0, 1)
    )
    assert values(spirv.Module(wide)) == [-2, 2**64]


def test_switch_literals_follow_the_selector(case):
    switches = case("switch_widths.spvasm").find(Op.OpSwitch)
    assert [switch.operands[2::2] for switch in switches] == [(-2, 21474836487), (-3, 32767), ()]


def test_operands_that_are_not_ids(case):
    shuffle = case("spec_constant_op.spvasm").find(Op.OpSpecConstantOp)[1].operands
    assert [type(operand) for operand in shuffle] == [Op, Id, Id, int, int]
    load, store = case("ext_opencl_literals.spvasm").find(Op.OpExtInst)
    assert (load.operands[1], type(load.operands[-1])) == (spirv.OpenCLstd.vloadn, int)
    assert store.operands[-1] is spirv.FPRoundingMode.RTE
    assert case("variadic_enumerant.spvasm").find(Op.OpDecorate)[1].operands[2:] == (6, 5, 4)
    assert case("literal_float_parameter.spvasm").find(Op.OpDecorate)[0].operands[2] == 2.5


def test_masks(case):
    zero, absent = case("image_operand_order.spvasm").find(Op.OpImageSampleImplicitLod)
    assert (zero.operands[2:], absent.operands[2:]) == ((spirv.ImageOperands.MaskNone,), ())
    copy = spirv.Module(binary_of((63, 1, 2, 0b1010, 16, 3, 2, 4)))[0].operands
    access = spirv.MemoryAccess
    assert [type(operand) for operand in copy] == [Id, Id, access, int, Id, access, int]


@pytest.mark.parametrize(
    ("instruction", "types"),
    [
        ((9999, 1, 2), [int, int]),
        ((17, 999_999), [int]),
        ((71, 1, 999_999, 7), [Id, int, int]),
        ((61, 1, 2, 3, 0x40000002, 8, 9), [Id, int, int, int]),
        ((71, 1, 30, 0, 5), [Id, Decoration, int, int]),
        ((12, 1, 2, 3, 4, 5), [Id, int, int]),
        ((52, 1, 2, 9999, 5), [int, int]),
        ((43, 1, 2, 3, 4), [int, int]),
        ((251, 1, 2, 3, 4), [Id, Id, int, int]),
    ],
)
def test_what_the_grammar_lacks_is_plain_integers(instruction, types):
    binary = binary_of(instruction, (253,), version=0x20300)
    module = spirv.load(binary)
    assert [type(operand) for operand in module[0].operands] == types
    assert (module.version, module[1].opcode, bytes(module)) == ((2, 3), Op.OpReturn, binary)


def test_unknown_non_semantic_sets_have_only_ids(case):
    own, future, *_ = case("nonsemantic_unknown.spvasm").find(Op.OpExtInst)
    assert [type(operand) for operand in own.operands] == [Id, int, Id, Id]
    assert [type(operand) for operand in future.operands] == [Id, int, Id]


def test_versioned_sets_match_by_prefix_and_may_gain_ids():
    text = '%s = OpExtInstImport "NonSemantic.Shader.DebugInfo.777"'
    text += " %r = OpExtInst %t %s DebugNoLine %t"
    _, name, extra = spirv.assemble(text)[1].operands
    assert (name.name, type(extra)) == ("DebugNoLine", Id)


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ((61, 1, 2), "'Pointer' is missing"),
        ((61, 1, 2, 3, 2), "is missing"),
        ((75, 1, 2), "is missing"),
        ((43, 9, 2, 3), "'Value' is missing"),
        ((5, 1, 0x61616161), "unterminated"),
    ],
)
def test_malformed_operands(instruction, cause):
    module = spirv.Module(binary_of((21, 9, 64, 0), instruction))
    for action in (lambda: module[1].operands, lambda: str(module), lambda: module.uses(1)):
        with pytest.raises(spirv.DecodeError, match=f"byte 0x24, instruction 1 .*{cause}") as error:
            action()
        assert error.value.offset == 36
    assert "malformed" in repr(module[1])


def test_a_missing_result_id():
    with pytest.raises(spirv.DecodeError, match="result id is missing"):
        _ = spirv.Module(binary_of((61, 1)))[0].result_id


def test_libclc_agrees_with_spirv_tools():
    check_against_spirv_tools("libclc", reference.libclc())
