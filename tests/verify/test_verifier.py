"""The verifier accepts what spirv-val accepts, and names the slips that passes make."""

import random
import re
from collections import Counter

import heap
import pytest
import reference
import slips
import sound
from hypothesis import given, settings
from hypothesis import strategies as st
from variations import SOUND

import spirv
from spirv import Op


def errors(source):
    return [problem for problem in spirv.verify(source) if problem.severity == "error"]


def test_a_sound_module_has_no_problem():
    assert reference.is_valid(spirv.assemble(SOUND))
    assert spirv.verify(SOUND) == []


@pytest.mark.parametrize("text", [SOUND, SOUND.replace("OpReturnValue %b", "OpReturnValue %none")])
def test_bytes_of_any_form_get_the_verdict_of_their_module(text):
    module = spirv.assemble(text)
    binary, expected = bytes(module), str(spirv.verify(module))
    assert bool(expected) == (text != SOUND)
    for form in (binary, binary + bytes(8), reference.big_endian(binary), text.encode()):
        assert str(spirv.verify(form)) == expected
    with pytest.raises(spirv.DecodeError, match="needs 2 words, but the file ends after 1"):
        spirv.verify(binary + bytes([17, 0, 2, 0]))


def test_all_problems_come_at_once_with_their_source_lines():
    module = spirv.load(reference.SHADERS / "lighting.lines.spv")
    editor = spirv.Editor(module)
    for name in ("GLSL.std.450.Pow", "OpImageSampleImplicitLod"):
        editor.remove(module.find(name)[0])
    sample, power = errors(editor.build())
    assert "lighting.frag:39" in str(sample) and "color = texture(" in str(sample)
    assert (power.instruction.opcode, power.location.line) == (Op.OpReturnValue, 26)


def test_a_function_of_several_blocks_and_no_branch():
    text = SOUND.replace("OpReturnValue %b\n", "OpReturnValue %b\n%dead = OpLabel\nOpUnreachable\n")
    assert reference.is_valid(spirv.assemble(text))
    assert spirv.verify(text) == []


UNKNOWN = "OpUnknown(60000, 2) 7\n"


def test_an_unknown_instruction_may_stand_in_any_section_and_any_block():
    lines = SOUND.splitlines(keepends=True)
    for at in range(len(lines) + 1):
        if not re.search("OpBranch|OpReturn|OpFunction |Parameter", lines[at - 1]):
            assert errors("".join([*lines[:at], UNKNOWN, *lines[at:]])) == [], at


@pytest.mark.parametrize(
    "line", ["OpReturn\n", "OpReturnValue %b\n", "OpUnreachable\n", "%x = OpLoad %float %in\n"]
)
def test_an_unknown_instruction_may_end_a_block_or_define_an_id(line):
    text = SOUND.replace("%body = OpLabel\n", "%dead = OpLabel\nOpUnreachable\n%body = OpLabel\n")
    assert errors(text.replace(line, UNKNOWN)) == []
    assert errors(text.replace(line, "")) != []


def test_an_unknown_instruction_hides_no_other_fault():
    text = SOUND.replace("OpStore %out %z\n", f"{UNKNOWN}OpStore %in %z\n")
    assert [problem.rule for problem in errors(text)] == ["memory"]


@settings(max_examples=60)
@given(st.sampled_from(slips.KINDS), st.integers().map(random.Random))
def test_it_refuses_only_what_spirv_val_refuses(kind, chance):
    binary, _ = slips.slip(spirv.assemble(SOUND), kind, chance)
    assert not (errors(binary) and reference.is_valid(binary))


def test_no_error_on_what_spirv_val_accepts():
    assert len(sound.modules()) > 1000
    assert sound.failures(errors) == {}
    assert errors(reference.libclc()) == []


@pytest.mark.thorough
def test_it_catches_nearly_all_slips():
    chance, refused, missed = random.Random(1), 0, Counter()
    shaders = [m for name, m in sound.modules().items() if name.startswith(("cross", "reflect"))]
    for module in shaders:
        for kind in slips.KINDS * 2:
            binary, instruction = slips.slip(module, kind, chance)
            if not reference.is_valid(binary):
                refused += 1
                if not errors(binary):
                    missed[kind, instruction.opname] += 1
    print(f"{missed.total()} of {refused} missed: {missed.most_common(6)}")
    assert missed.total() <= 0.05 * refused


def test_a_flood_of_problems_is_cut_short():
    flood = SOUND.replace("OpReturn\n", "OpStore %in %z\n" * 10_000 + "OpReturn\n")
    assert [p.rule for p in spirv.verify(flood)] == ["memory"] * 10_000
    problems = spirv.verify(flood.replace("OpReturn\n", "OpStore %in %z\n" * 5 + "OpReturn\n"))
    assert [p.rule for p in problems] == ["memory"] * 10_000 + ["limit"]
    assert (problems[-1].severity, problems[-1].instruction) == ("error", None)


def test_warnings_leave_room_for_errors():
    text = SOUND.replace("OpTypeStruct %float %vec2", "OpTypeStruct %float %vec2" + " %int" * 6000)
    problems = spirv.verify(text.replace("%push %in %out", "%push %in"))
    assert Counter(p.severity for p in problems) == {"warning": 5001, "error": 1}


@pytest.mark.parametrize(
    ("word", "value", "problem"),
    [
        (1, 0x00000600, "error: 0x00000600 isn't a version [header]"),
        (1, 0x00010601, "error: 0x00010601 isn't a version [header]"),
        (1, 0x01010600, "error: 0x01010600 isn't a version [header]"),
        (4, 1, "warning: the header's schema word isn't zero [header]"),
    ],
)
def test_the_header(word, value, problem):
    binary = bytearray(bytes(spirv.assemble(SOUND)))
    binary[4 * word : 4 * word + 4] = value.to_bytes(4, "little")
    assert problem in map(str, spirv.verify(binary))
    assert reference.is_valid(binary) == problem.startswith("warning")


@pytest.mark.parametrize(("id", "is_sound"), [(0, False), (1, True), (9, True), (10, False)])
def test_an_id_is_within_the_bound(id, is_sound):
    binary = reference.binary_of((17, 1), (17, 5), (14, 0, 1), (Op.OpTypeVoid, id), bound=10)
    expected = [] if is_sound else [f"%{id} isn't between 1 and the header's bound, 10"]
    assert [p.message for p in spirv.verify(binary)] == expected
    assert reference.is_valid(binary) == is_sound


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("OpStore %out %z", "OpStore %out %one", r"\(OpStore\): the module isn't sound: %\d+ has"),
        ("OpMemoryModel Logical GLSL450", "", "^the module isn't sound: the module has no OpMem"),
        ("%push %in %out", "%push %in", None),
        ("%void =", "%long = OpTypeInt 64 0 %void =", None),
        ("OpCapability Shader", "OpCapability Shader OpCapability RayQueryKHR", None),
        ("OpDecorate %in", "OpDecorate %Other BufferBlock OpDecorate %in", None),
        ("%Block 1 Offset 8", "%Block 1 Offset 10", None),
    ],
)
def test_only_what_could_mislead_the_engine_stops_it(old, new, refusal):
    text = SOUND.replace(old, new).replace("%bool =", "%Other = OpTypeStruct %bool =")
    assert spirv.verify(text)
    if refusal is None:
        spirv._spirv.require_sound(spirv.assemble(text))
    else:
        with pytest.raises(spirv.Error, match=refusal):
            spirv._spirv.require_sound(spirv.assemble(text))


def test_it_gives_its_memory_back():
    text = SOUND.replace("%void =", "OpTypeForwardPointer %In Input %void =")
    binary = bytes(spirv.assemble(f'OpExtension "SPV_KHR_multiview" {text}'))
    assert not heap.leaks(lambda: spirv.verify(binary))
