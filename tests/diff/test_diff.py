"""diff."""

import random
from array import array
from itertools import pairwise

import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import binary_of

import spirv
from spirv import Editor, Op
from spirv._spirv import align


def changes(a, b):
    return [line for line in str(spirv.diff(a, b)).splitlines()[2:] if line[0] in "+-"]


def renumbered(editor):
    editor.renumber()
    return editor.build()


def test_numbering_is_no_difference(corpus):
    for binary in corpus.values():
        difference = spirv.diff(binary, reference.big_endian(bytes(renumbered(Editor(binary)))))
        assert (bool(difference), str(difference)) == (False, "")


def test_one_inserted_instruction_is_one_line(corpus):
    generator = random.Random(1)
    for name, binary in corpus.items():
        module = spirv.Module(binary)
        candidates = module.find(
            Op.OpLoad, Op.OpConstant, Op.OpAccessChain, Op.OpStore, Op.OpName, Op.OpDecorate
        )
        if candidates:
            e, twin = Editor(module), generator.choice(candidates)
            e.insert_before(twin, twin.opcode, *twin.operands, type_id=twin.type_id)
            assert [line[0] for line in changes(module, renumbered(e))] == ["+"], name
            assert [line[0] for line in changes(renumbered(e), module)] == ["-"], name


def test_the_text_is_a_unified_diff(lighting):
    e = Editor(lighting)
    e.rebind((1, 0), (1, 5))
    row = next(n for n, i in enumerate(lighting) if str(i) == "OpDecorate %albedo Binding 0")
    before, after = (
        ["", *map(str, part)] for part in (lighting[row - 3 : row], lighting[row + 1 : row + 4])
    )
    assert str(spirv.diff(lighting, renumbered(e))) == (
        f"--- a\n+++ b\n@@ -{row - 2},7 +{row - 2},7 @@"
        + "\n ".join(before)
        + "\n-OpDecorate %albedo Binding 0\n+OpDecorate %albedo Binding 5"
        + "\n ".join(after)
        + "\n"
    )


def test_a_changed_constant_or_name_does_not_change_its_users(lighting):
    e = Editor(lighting)
    one = next(i for i in lighting.find(Op.OpConstant) if repr(i.operands) == "(1.0,)")
    e.set_operand(one, 0, 3.5)
    e.set_operand(lighting.find(Op.OpName)[2], 1, "far")
    assert changes(lighting, renumbered(e)) == [
        '-OpName %distance "distance"',
        '+OpName %distance "far"',
        f"-%{one.result_id} = OpConstant %float 1",
        f"+%{one.result_id} = OpConstant %float 3.5",
    ]


def test_swapped_operands_differ(lighting):
    e, divide = Editor(lighting), lighting.find(Op.OpFDiv)[0]
    e.replace(divide, Op.OpFDiv, *reversed(divide.operands))
    assert len(changes(lighting, e.build())) == 2


def test_ignore_debug(lighting):
    lines = reference.SHADERS / "lighting.lines.spv"
    assert spirv.diff(lighting, lines)
    assert not spirv.diff(lighting, lines, ignore_debug=True)


def test_the_version_counts(lighting):
    assert changes(lighting, Editor(lighting, version=(1, 3)).build()) == [
        "-; Version: 1.0",
        "+; Version: 1.3",
    ]


def test_with_unknown_instructions_the_numbers_count():
    a, b = binary_of((19, 1), (20, 2), (9999, 1)), binary_of((19, 2), (20, 1), (9999, 1))
    assert not spirv.diff(a, a)
    assert changes(a, b) == [
        "-%1 = OpTypeVoid",
        "-%2 = OpTypeBool",
        "+%2 = OpTypeVoid",
        "+%1 = OpTypeBool",
    ]


def test_distant_edits_in_libclc():
    module = spirv.Module(reference.libclc())
    e, loads = Editor(module), module.find(Op.OpLoad)
    for load in (loads[5], loads[len(loads) // 2], loads[-5]):
        e.insert_after(load, Op.OpCopyObject, load.result_id, type_id=load.type_id)
    assert [line.split()[2] for line in changes(module, renumbered(e))] == ["OpCopyObject"] * 3


@given(st.integers(0, 2**32), st.integers(1, 500), st.integers(0, 700))
def test_alignment_pairs_only_equal_keys(seed, alphabet, length):
    generator = random.Random(seed)
    a = [generator.randrange(alphabet) for _ in range(length)]
    b = [key for old in a for key in generator.choices([[old], [], [old, 7]], [20, 1, 1])[0]]
    gaps = align(array("Q", a).tobytes(), array("Q", b).tobytes())
    ends = [(0, 0, 0, 0), *gaps, (len(a), 0, len(b), 0)]
    runs = [(last[1], next[0], last[3], next[2]) for last, next in pairwise(ends)]
    assert all(a[a0:a1] == b[b0:b1] for a0, a1, b0, b1 in runs)
    assert [n for *_, b0, b1 in sorted(gaps + runs) for n in range(b0, b1)] == list(range(len(b)))


def test_a_value_with_another_opcode_keeps_its_name_and_its_users(lighting):
    e, (quotient,) = Editor(lighting), lighting.find(Op.OpFDiv)
    e.replace(quotient, Op.OpFMul, *quotient.operands)
    e.specialize({0: 3}, freeze=True)
    assert changes(lighting, renumbered(e)) == [
        "-OpDecorate %LIGHT_COUNT SpecId 0",
        "-%LIGHT_COUNT = OpSpecConstant %int 4",
        "+%LIGHT_COUNT = OpConstant %int 3",
        f"-{quotient}",
        f"+{quotient}".replace("OpFDiv", "OpFMul"),
    ]
    text = "%bool = OpTypeBool %c = OpConstant{}  %bool %n = OpLogicalNot %bool %c"
    assert changes(text.format("True"), text.format("False")) == [
        "-%2 = OpConstantTrue %bool",
        "+%2 = OpConstantFalse %bool",
    ]


def test_no_line_is_both_removed_and_added():
    a, b = (reference.binary_of((19, id), (60000, 1), (20, 9)) for id in (1, 2))
    lines = str(spirv.diff(a, b)).splitlines()[3:]
    removed, added = ({line[1:] for line in lines if line[0] == mark} for mark in "-+")
    assert removed and not removed & added
