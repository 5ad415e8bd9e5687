"""What a pass asks of the editor: answers that see its edits, snippets, variables and blocks."""

import copy
import struct

import pytest
import reference
from glsl import compute, optimized

import spirv
from spirv import Op, testing

LOOP = "uint sum = 0; for (uint n = 0; n < data[0]; n++) sum += n > 1 ? n : data[1]; data[2] = sum;"


def test_answers_see_the_edits(lighting):
    editor = spirv.Editor(lighting)
    (power,) = lighting.find("GLSL.std.450.Pow")
    assert (power.function.plain_name, power.block) == ("falloff", power.function.blocks[0])
    assert not power.has_side_effects and lighting.find(Op.OpStore)[0].has_side_effects
    negated = editor.insert_after(power, Op.OpFNegate, power, type_id=lighting.type(power.type_id))
    editor.add(Op.OpName, negated, "negated")
    assert [use.opname for use in editor.uses(power)] == ["OpReturnValue", "OpFNegate"]
    assert (editor.name(negated), str(editor.type(negated))) == ("negated", "float")
    assert editor.definition(negated).operands == (power.result_id,)
    editor.insert_after(negated, Op.OpNop)
    editor.insert_before(editor.last_added, Op.OpNoLine)
    editor.remove(negated)
    assert editor.definition(negated) is None and len(editor.uses(power)) == 1
    built = editor.build()
    assert [own.opname for own in built[-4:-2]] == ["OpNoLine", "OpNop"]


def test_a_snippet_takes_python_values():
    module = compute("data[0] = data[1];")
    editor, store = spirv.Editor(module), module.find(Op.OpStore)[-1]
    text = "%more = OpIAdd %uint %old %step\n%capped = OpExtInst %uint %glsl UMin %more %cap"
    ids = editor.insert(store, text, old=store.operands[1], step=5, cap=100)
    editor.set_operand(store, 1, ids["capped"])
    assert reference.is_valid(editor.build())
    assert [spirv.run(editor.build(), {"D": [0, n]})["D"][0] for n in (2, 99)] == [7, 100]


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("%a = OpIAdd %uint %x %x", {}, "needs x="),
        ("OpNop", {"x": 1}, "no free id %x"),
        ("OpNop\n%a = OpIAd %uint %x %x", {"x": 1}, "line 2.*OpIAdd"),
    ],
)
def test_a_wrong_snippet_is_named_and_changes_nothing(text, values, message):
    editor = spirv.Editor(module := compute(""))
    with pytest.raises(spirv.Error, match=f"(?s){message}"):
        editor.insert(module.functions["main"], text, **values)
    assert editor.build() == module


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.1", "vulkan1.3"])
def test_new_variables_suit_the_version(target):
    module = spirv.load(
        reference.compile_glsl(reference.SHADERS / "scale.comp", "--target-env", target)
    )
    editor, main = spirv.Editor(module), module.functions["main"]
    uint = editor.declare(Op.OpTypeInt, 32, 0)
    local, log = editor.add_local(main, uint, "local"), editor.add_buffer(uint, (3, 1), "log")
    text = """OpStore %local %seven %value = OpLoad %uint %local
        %pointer = OpTypePointer StorageBuffer %uint
        %slot = OpAccessChain %pointer %log %zero %zero
        %old = OpAtomicIAdd %uint %slot %device %zero %value"""
    editor.insert(main, text, local=local, log=log, seven=7, zero=0, device=1)
    assert reference.is_valid(editor.build(), "--target-env", target)
    assert spirv.run(editor.build(), {"data": bytes(80), "log": [0]})["log"].tolist() == [28]
    with pytest.raises(spirv.Error, match="already has"):
        editor.add_buffer(uint, (0, 0))


def test_a_block_splits_anywhere():
    module = optimized(compute(LOOP))
    assert module.count(Op.OpPhi) > 1
    splits = 0
    for block in module.functions[0].blocks:
        for place in block.instructions[1:]:
            editor = spirv.Editor(module)
            try:
                label = editor.split_block(place)
            except spirv.Error:
                assert editor.build() == module
                continue
            splits += 1
            assert reference.is_valid(editor.build()), place
            assert editor.definition(label).opcode == Op.OpLabel
            assert spirv.run(editor.build(), {"D": [5, 100, 0]})["D"][2] == 209
    assert splits > 12


def test_malformed_modules_for_negative_tests(lighting):
    editor = spirv.Editor(lighting)
    editor.insert_words(lighting[1], 0x11)
    assert struct.unpack_from("<8I", editor.to_bytes(bound=3))[3::4] == (3, 0x11)
    assert testing.assemble_bytes("!0x00000011")[20:] == struct.pack("<I", 0x11)
    with pytest.raises(spirv.DecodeError) as raised:
        spirv.assemble("!0x00000011")
    assert "assemble_bytes" in raised.value.__notes__[0]


def test_an_assembled_module_knows_its_names():
    module = spirv.assemble('OpName %b "debug" %a = OpTypeVoid %b = OpTypeBool')
    assert [module.id(name) for name in ("%a", "b", "debug")] == [2, 1, 1]
    with pytest.raises(spirv.Error, match="no ids are named"):
        module.id("c")


def test_a_copy_shares_no_later_edit(lighting):
    editor = spirv.Editor(lighting)
    editor.rename_entry_point("main", "both")
    before, twin = editor.build(), copy.copy(editor)
    twin.strip_debug()
    assert editor.build() == before and '"both"' in str(twin.build())
