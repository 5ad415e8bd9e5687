"""Edits that could quietly leave an invalid or a different module."""

import struct

import pytest
import reference

import spirv
from spirv import Decoration, Op

SCALE = reference.SHADERS / "scale.comp.spv"


def test_relocating_one_side_of_a_shared_struct_is_refused(case):
    editor = spirv.Editor(module := case("relocate_shared_struct.spvasm"))
    with pytest.raises(spirv.Error, match="both an input and an output"):
        editor.relocate("Input", 1, 7)
    assert editor.build() == module


def test_a_constant_goes_before_the_graphs(case):
    editor = spirv.Editor(case("graph_edit.spvasm"))
    editor.constant(editor.declare(Op.OpTypeInt, 32, 0), 77)
    assert reference.is_valid(editor.build())


def test_a_new_string_precedes_the_source_that_uses_it(lighting):
    editor = spirv.Editor(lighting)
    editor.replace(
        lighting.find(Op.OpSource)[0], Op.OpSource, "GLSL", 450, editor.declare(Op.OpString, "a")
    )
    assert reference.is_valid(editor.build())


def test_a_groups_decoration_precedes_the_group(lighting):
    editor = spirv.Editor(lighting)
    group = editor.add(Op.OpDecorationGroup)
    editor.decorate(group, "RelaxedPrecision")
    opcodes = [use.opcode for use in editor.build() if group in (use.result_id, *use.operands[:1])]
    assert opcodes == [Op.OpDecorate, Op.OpDecorationGroup]


@pytest.mark.parametrize(("width", "bits"), [(16, 0xFD01), (32, 0xFF800123), (32, 0x7FC00001)])
def test_a_nan_keeps_its_sign_and_payload(width, bits):
    module = spirv.load(reference.binary_of((22, 1, width), (43, 1, 2, bits)))
    editor = spirv.Editor(module)
    editor.set_operand(module[1], 0, module[1].operands[0])
    assert struct.unpack("<I", bytes(editor.build())[-4:]) == (bits,)


def test_a_size_also_changes_the_built_in():
    editor = spirv.Editor(SCALE)
    editor.add_execution_mode("main", "LocalSize", 2, 3, 5)
    assert spirv.reflect(editor.build()).entry_points[0].workgroup_size == (2, 3, 5)


@pytest.mark.parametrize(
    ("name", "extension"),
    [
        ("FragmentDensityEXT", "SPV_EXT_fragment_invocation_density"),
        ("ShadingRateNV", "SPV_NV_shading_rate"),
    ],
)
def test_a_capability_brings_its_own_vendors_extension(name, extension, lighting):
    editor = spirv.Editor(lighting)
    editor.add_capability(name)
    assert list(editor.build().extensions) == [extension]


def test_semantics_add_up_and_can_be_stripped(lighting):
    editor = spirv.Editor(lighting)
    editor.add_extension("SPV_GOOGLE_hlsl_functionality1")
    for text in ("A", "B", "A"):
        editor.decorate(lighting.id("uv"), Decoration.UserSemantic, text)
    assert editor.build().count(Op.OpDecorateString) == 2
    editor.strip_reflection()
    assert editor.build() == lighting


def test_remove_takes_interface_entries_and_bodies(lighting):
    editor = spirv.Editor(lighting)
    editor.remove(lighting.id("uv"))
    editor.remove(falloff := lighting.functions["falloff"])
    built = editor.build()
    assert lighting.id("uv") not in built.find(Op.OpEntryPoint)[0].operands
    assert built.count(Op.OpLabel) == lighting.count(Op.OpLabel) - len(falloff.blocks)
    assert built.count(Op.OpFunctionEnd) == 1


def test_a_version_is_converted_or_refused(lighting):
    newer = spirv.Editor(lighting, version=(1, 4)).build()
    assert newer.version == (1, 4) and reference.is_valid(newer)
    assert spirv.Editor(newer, version=(1, 0)).build() == lighting
    with pytest.raises(spirv.Error, match=r"can't be converted to SPIR-V 1\.4.*BufferBlock"):
        spirv.Editor(SCALE, version=(1, 4)).build()


def test_refusals_leave_nothing_behind(lighting):
    editor = spirv.Editor(lighting)
    with pytest.raises(spirv.Error):
        editor.constant(lighting.type(lighting.id("position")).element, (11.0, 12.0, "x"))
    with pytest.raises(spirv.Error, match="isn't an id"):
        editor.replace_uses(99999, lighting.id("uv"))
    assert editor.build() == lighting


def test_stripping_takes_the_extensions_of_debug_data():
    path = reference.CASES / "strip_relaxed_extension.comp"
    module = spirv.load(reference.compile_glsl(path, "-gVS", "--target-env", "vulkan1.3"))
    assert "SPV_KHR_relaxed_extended_instruction" in module.extensions
    editor = spirv.Editor(module)
    editor.strip_debug()
    assert "SPV_KHR_relaxed_extended_instruction" not in editor.build().extensions
    assert reference.is_valid(editor.build())
