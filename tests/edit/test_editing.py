"""The editor."""

import struct

import pytest
import reference
from building import squaring_shader
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv import BuiltIn, Decoration, Editor, Op, StorageClass


def validate(module, target_env=None):
    spirv.validate(module, target_env, executable=reference.tool("spirv-val"))


def changed_lines(a, b):
    return [line for line in str(spirv.diff(a, b)).splitlines()[2:] if line[0] in "+-"]


def changed_words(a, b):
    return [(old, new) for old, new in zip(a.words, b.words, strict=True) if old != new]


def named(module, name):
    return next(i.operands[0] for i in module.find(Op.OpName) if i.operands[1] == name)


def test_without_an_edit_the_bytes_are_the_same(corpus):
    odd = [
        reference.binary_of((9999, 1), (19, 7), (17, 1), bound=bound) for bound in (0, 2**32 - 1)
    ]
    for binary in [*corpus.values(), *odd, reference.big_endian(odd[0])]:
        assert bytes(Editor(binary).build()) == binary


def test_a_shader_from_nothing():
    module = squaring_shader()
    validate(module, "vulkan1.1")
    assert module.bound == max(module.columns()["result_id"]) + 1


def test_basic_edits(lighting):
    e, power = Editor(lighting), lighting.find("GLSL.std.450.Pow")[0]
    half = e.constant(power.type_id, 0.5)
    assert e.constant(power.type_id, 2) == power.operands[3]
    e.set_operand(power, 3, half)
    negated = e.new_id()
    e.replace_uses(power.result_id, negated)
    first = e.insert_after(power, Op.OpFAdd, power.result_id, half, type_id=power.type_id)
    e.insert_after(power, Op.OpFNegate, first, type_id=power.type_id, result_id=negated)
    e.insert_before(negated, Op.OpNop)
    e.insert_before(power, Op.OpName, negated, "negated")
    e.replace(first, "OpFMul", power.result_id, half)
    edited = e.build()
    validate(edited)
    tail = ["OpExtInst", "OpFMul", "OpNop", "OpFNegate", "OpReturnValue", "OpFunctionEnd"]
    assert [i.opname for i in edited[-6:]] == tail
    assert (edited[-2].operands, edited.name(negated), edited.bound) == (
        (negated,),
        "negated",
        negated + 2,
    )


def test_removal_takes_names_and_decorations_along(lighting):
    e, albedo = Editor(lighting), named(lighting, "albedo")
    e.remove(albedo)
    assert [i.opname for i in e.build().uses(albedo)] == ["OpLoad"]
    with pytest.raises(spirv.Error, match="removed"):
        e.remove(lighting.definition(albedo))


def test_a_new_constant_moves_up_before_the_type_that_uses_it(lighting):
    e, (array,) = Editor(lighting), lighting.find(Op.OpTypeArray)
    e.set_operand(array, 1, e.constant(e.declare(Op.OpTypeInt, 32, 0), 77))
    validate(e.build())
    assert spirv.reflect(e.build()).bindings[0].members[2].dims == (77,)


def test_declare_finds_or_adds(lighting):
    e = Editor(lighting)
    vec3 = e.declare(Op.OpTypeVector, e.declare(Op.OpTypeFloat, 32), 3)
    assert (e.declare(Op.OpExtInstImport, "GLSL.std.450"), e.build()) == (1, lighting)
    up = e.constant(vec3, (0, 1, 0))
    assert (e.constant(vec3, [0.0, 1.0, 0.0]), e.build().constant(up)) == (up, (0, 1, 0))
    (array,) = lighting.find(Op.OpTypeArray)
    assert e.declare(Op.OpTypeArray, *array.operands) != array.result_id  # that one has a stride
    e.remove(up)
    assert e.constant(vec3, (0, 1, 0)) != up


@given(st.sampled_from([(16, "e"), (32, "f"), (64, "d")]), st.floats(-65504, 65504))
def test_float_constants_round_to_nearest(format, value):
    e = Editor()
    constant = e.constant(e.declare(Op.OpTypeFloat, format[0]), value)
    assert bytes(e.build().definition(constant).words[3:]).startswith(
        struct.pack("<" + format[1], value)
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.add(Op.OpStore, 1), "'Object'.* is missing"),
        (lambda e: e.add(Op.OpReturn, 1), "one too many"),
        (lambda e: e.add(Op.OpLoad, 1), "needs a type_id"),
        (lambda e: e.add(Op.OpLoad, "x", type_id=2), "must be an id"),
        (lambda e: e.add(Op.OpLoad, 9999, type_id=2), "must be an id"),
        (lambda e: e.add(Op.OpLabel, result_id=1), "already defined"),
        (lambda e: e.add(Op.OpCapability, StorageClass.Input), "member of Capability"),
        (lambda e: e.add(Op.OpCapability, 999_999), "member of Capability"),
        (lambda e: e.add(Op.OpTypeInt, spirv.Id(32), 0), "32-bit unsigned"),
        (lambda e: e.add(Op.OpName, 1, "a\0b"), "zero character"),
        (lambda e: e.add("OpNope"), "no opcode OpNope"),
        (lambda e: e.constant(e.declare(Op.OpTypeInt, 32, 1), 2**31), "32-bit signed"),
        (lambda e: e.constant(e.declare(Op.OpTypeFloat, 32), 1e39), "32-bit float"),
        (lambda e: e.set_operand(1, 4, 0), "none at index 4"),
        (lambda e: e.remove(squaring_shader()[-1]), "isn't an instruction of this module"),
        (lambda e: e.decorate(1, Decoration.Location), "is missing"),
        (lambda e: e.decorate(1, "Offset", 0, member=0), "no member 0"),
        (lambda e: e.rebind({(0, 0): (3, 3), (8, 8): (0, 0)}), r"no variable .* \(8, 8\)"),
        (lambda e: e.rebind((0, 0), (1, -1)), "32-bit unsigned"),
        (lambda e: e.relocate("Input", 9, 1), "no Input variable"),
        (lambda e: e.specialize({0: 1, 7: 1}), "SpecId 7"),
        (lambda e: e.specialize({0: 1.5}), "signed integer"),
        (lambda e: e.rename_entry_point("mian", "x"), "has 'main'"),
    ],
)
def test_a_wrong_edit_raises_at_the_call_and_changes_nothing(lighting, edit, message):
    e = Editor(lighting)
    with pytest.raises(spirv.Error, match=message):
        edit(e)
    assert e.build() == lighting


def test_rebind_changes_only_its_words(lighting):
    e = Editor(lighting)
    e.rebind((0, 0), (1, 8))
    assert sorted(changed_words(lighting, e.build())) == [(0, 1), (0, 8)]
    e.rebind({(1, 8): (1, 0), (1, 0): (1, 8)})
    assert [(b.name, b.binding) for b in spirv.reflect(e.build()).bindings] == [
        ("scene", 0),
        ("albedo", 8),
    ]


def test_an_edit_takes_a_target_out_of_a_shared_group():
    module = spirv.assemble("""OpDecorate %g DescriptorSet 2 OpDecorate %g Restrict
        %g = OpDecorationGroup
        OpGroupDecorate %g %a %b OpDecorate %a Binding 0 OpDecorate %b Binding 1
        %t = OpTypeSampler %p = OpTypePointer UniformConstant %t
        %a = OpVariable %p UniformConstant %b = OpVariable %p UniformConstant""")
    e = Editor(module)
    e.rebind((2, 1), (3, 1))
    bindings = spirv.reflect(e.build()).bindings
    assert [(b.set, b.binding) for b in bindings] == [(2, 0), (3, 1)]
    assert Decoration.Restrict in e.build().decorations(bindings[1].id)


def test_relocate(case):
    module = case("interface_locations.vert")
    e = Editor(module)
    e.relocate(StorageClass.Input, 0, 9)
    e.relocate("Output", {5: 2, 2: 5})
    assert sorted(changed_words(module, e.build())) == [(0, 9), (0, 9), (2, 5), (5, 2)]


def test_specialize(case):
    module = case("spec_sized_arrays.comp")
    e = Editor(module)
    e.specialize({5: 10})
    assert changed_words(module, e.build()) == [(3, 10)]
    e.specialize({5: 4}, freeze=True)
    frozen = spirv.reflect(e.build())
    assert ([b.count for b in frozen.bindings], {c.spec_id for c in frozen.spec_constants}) == (
        [4, 9],
        {9},
    )


def test_entry_points(case):
    module = case("entry_points_shared_name.spvasm")
    e = Editor(module)
    with pytest.raises(spirv.Error, match="pass stage"):
        e.rename_entry_point("main", "x")
    e.rename_entry_point("main", "a_longer_name", stage="Vertex")
    assert [entry.name for entry in spirv.reflect(e.build()).entry_points] == [
        "main",
        "a_longer_name",
    ]


@pytest.mark.parametrize(
    ("variable", "line"),
    [
        (False, "OpMemberDecorate %gl_PerVertex 0 Invariant"),
        (True, "OpDecorate %gl_Position Invariant"),
    ],
)
def test_position_is_found_as_a_member_or_a_variable(variable, line):
    module = spirv.load(
        "OpDecorate %p BuiltIn Position %p = OpVariable %t Output"
        if variable
        else reference.SHADERS / "transform.vert.spv"
    )
    e = Editor(module)
    e.decorate(BuiltIn.Position, Decoration.Invariant)
    e.decorate(BuiltIn.Position, Decoration.Invariant)
    assert changed_lines(module, e.build()) == ["+" + line]
    e.undecorate(BuiltIn.Position, "Invariant")
    assert e.build() == module


def test_capabilities_extensions_and_modes():
    module = spirv.load(reference.SHADERS / "scale.comp.spv")
    e = Editor(module)
    for _ in range(2):
        e.add_capability(spirv.Capability.DenormPreserve)
        e.add_execution_mode("main", "DenormPreserve", 32)
        e.add_execution_mode("main", "DenormPreserve", 64)
        e.add_execution_mode("main", "LocalSize", 2, 2, 1)
    assert [line[0] + line.split()[-1] for line in changed_lines(module, e.build())] == [
        "+DenormPreserve", '+"SPV_KHR_float_controls"', "-1", "+1", "+32", "+64",
        "-%uint_1", "+2", "+%uint_1",  # the WorkgroupSize constant, which would override the mode
    ]  # fmt: skip
    validate(e.build())


def test_edits_go_on_after_strip_and_renumber(lighting):
    e, (power,) = Editor(lighting), lighting.find("GLSL.std.450.Pow")
    e.strip_debug()
    new_ids = e.renumber()
    e.set_operand(power, 3, e.constant(new_ids[power.type_id], 3))
    validate(e.build())
    assert e.build().constant(e.build()[-3].operands[3]) == 3


def test_unknown_instructions_are_named_when_they_are_in_the_way():
    module = spirv.Module(
        reference.binary_of((7, 8, 0), (5, 7, 0), (19, 7), (9999, 7, 8), (17, 999_999))
    )
    e = Editor(module)
    for edit in (e.renumber, lambda: e.replace_uses(7, 1), lambda: e.set_operand(module[3], 0, 1)):
        with pytest.raises(spirv.Error, match=r"instruction 3 \((opcode 9999|OpUnknown)\)"):
            edit()
    e.strip_debug()
    assert [i.opcode for i in e.build()] == [Op.OpString, Op.OpTypeVoid, 9999, Op.OpCapability]


def everyday_edits(e, r):
    yield e.strip_debug
    yield e.renumber

    def the_rest():
        e.rebind(
            {
                (b.set or 0, b.binding): (7, b.binding + 40 * (b.set or 0))
                for b in r.bindings
                if b.binding is not None
            }
        )
        for side, variables in (("Input", r.inputs), ("Output", r.outputs)):
            module = e.build()
            own = {module.decorations(v.id).get(Decoration.Location, (None,))[0] for v in variables}
            if None not in own:
                e.relocate(side, {location: location + 1 for location in own})
        ids = [c.spec_id for c in r.spec_constants]  # constants of two types can share one
        e.specialize(
            {c.spec_id: c.default for c in r.spec_constants if ids.count(c.spec_id) == 1},
            freeze=True,
        )
        for number, entry in enumerate(r.entry_points):
            if entry.stage is not None:  # a graph is no stage
                e.rename_entry_point(entry.name, f"renamed{number}", entry.stage)
        if any(v.built_in == BuiltIn.Position for v in r.outputs):
            e.decorate(BuiltIn.Position, Decoration.Invariant)
        e.add_capability("Int64")
        e.add_extension("SPV_KHR_storage_buffer_storage_class")

    yield the_rest


@pytest.mark.thorough
def test_what_was_valid_stays_valid(corpus):
    valid = {name: binary for name, binary in corpus.items() if reference.is_valid(binary)}
    assert len(valid) > 550
    for name, binary in valid.items():
        for which in range(3):
            e = Editor(binary)
            list(everyday_edits(e, spirv.reflect(binary)))[which]()
            assert reference.is_valid(e.build()), (name, which)


def test_strip_and_renumber_agree_with_the_reference_tools(corpus):
    for name, binary in corpus.items():
        e = Editor(binary)
        e.renumber()
        expected = reference.spirv_as(spirv.disassemble(binary, raw_ids=True))
        # spirv-as refuses the narrow constant that isn't sign-extended.
        assert name.endswith("unextended.spvasm") or bytes(e.build())[12:] == expected[12:], name
    for path in reference.SHADERS.glob("*.spv"):
        e = Editor(path)
        e.strip_debug()
        stripped = reference.run(
            "spirv-opt", "--strip-nonsemantic", "--strip-debug", path, "-o", "-"
        ).stdout
        assert not spirv.diff(e.build(), stripped)
