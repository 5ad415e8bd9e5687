"""Edits of whole modules, fingerprints and the reducer."""

from contextlib import suppress
from functools import partial
from operator import methodcaller

import heap
import pytest
import reference
import sound
from glsl import compute, fragment, large_shader, shader
from hypothesis import given, settings
from hypothesis import strategies as st
from marked import id_of, texts_of

import spirv
from spirv import Op
from spirv._spirv import REDUCTIONS, Draft


def edited(module, method, *arguments, **keywords):
    editor = spirv.Editor(module)
    getattr(editor, method)(*arguments, **keywords)
    return editor.build()


def names(module):
    return {own.operands[1].partition("(")[0] for own in module.find(Op.OpName)}


def remove_first_output(editor):
    outputs = spirv.reflect(editor.build()).outputs
    if any(own.location == 0 for own in outputs):
        editor.remove_output(0)


def keep_first_entry_point(editor):
    for entry in spirv.reflect(editor.build()).entry_points[:1]:
        if entry.stage is not None:
            editor.keep_entry_point(entry.name, entry.stage)


PASSES = {
    "remove_unused": spirv.Editor.remove_unused,
    "canonicalize": spirv.Editor.canonicalize,
    "freeze": spirv.Editor.freeze,
    "remove_output": remove_first_output,
    "keep_entry_point": keep_first_entry_point,
}
KNOWN = {
    # A group hides a misplaced decoration from spirv-val, and the canonical form has no groups.
    "canonicalize": ["opencl/decorate_constant_fail.spvasm"],
    # Their defaults are invalid sizes, which spirv-val allows only while they can be changed.
    "freeze": [
        "listings/spv.computeShaderDerivativesSpec.comp.out",
        "listings/spv.computeShaderDerivativesSpec2.comp.out",
        "listings/spv.longVectorBuiltinsSpecConstint32.comp.out",
        "listings/spv.qcom.coopmatConversion.2.comp.out",
    ],
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", PASSES)
def test_a_pass_keeps_modules_valid_and_is_done_after_one_run(name):
    def check(module):
        editor = spirv.Editor(module)
        try:
            PASSES[name](editor)
        except spirv.Error:
            return None if editor.build() == module else "a refusal changed it"
        once = editor.build()
        PASSES[name](editor := spirv.Editor(once))
        if editor.build() != once:
            return "a second run changed it"
        return once != module and not reference.is_valid(once) and "invalid"

    assert sorted(sound.failures(check)) == KNOWN.get(name, [])


def test_remove_unused():
    module = fragment(
        "float idle = sin(p.x) * unread.x; color = vec4(kept(p.y)); ",
        """layout(location = 3) in vec4 unread; layout(binding = 0) uniform U { dvec2 d; } spare;
        float kept(float x) { return x; } float dead() { return float(spare.d.x); }""",
        ("--keep-uncalled",),
    )
    result = edited(module, "remove_unused")
    assert names(module) - names(result) == {"idle", "unread", "spare", "U", "dead"}
    assert result.count("GLSL.std.450.Sin") == 0 and reference.is_valid(result)
    assert edited(result, "remove_unused") == result
    assert (spirv.run(result, size=(1, 2)).outputs[0][:, 0, 0] == (0.5, 1.5)).all()


def test_keep_entry_point(case):
    module = case("entry_points_shared_name.spvasm")
    result = edited(module, "keep_entry_point", "main", "Vertex")
    assert [entry.stage.name for entry in spirv.reflect(result).entry_points] == ["Vertex"]
    assert reference.is_valid(result) and len(result.functions) < len(module.functions)


def test_remove_output():
    editor = spirv.Editor(reference.SHADERS / "transform.vert.spv")
    assert (editor.remove_output(1), editor.remove_output(9)) == (True, False)
    editor.remove_unused()
    reflection = spirv.reflect(editor.build())
    assert [own.location for own in reflection.inputs] == [0, 2]
    assert [own.location for own in reflection.outputs][:2] == [0, 2]
    assert reference.is_valid(editor.build())


def test_freezing_folds_expressions():
    declarations = """layout(constant_id = 1) const int A = 3;
        layout(constant_id = 2) const int B = 4;
        const int TWICE = A * 2; const int BOTH = TWICE + B;"""
    module = compute("data[0] = TWICE; data[1] = BOTH;", declarations, kind="int")
    some = edited(module, "specialize", {"A": 10}, freeze=True)
    assert [own.operands[0] for own in some.find(Op.OpSpecConstantOp)] == [Op.OpIAdd]
    frozen = edited(some, "freeze")
    assert frozen.find("OpSpec*") == [] and reference.is_valid(frozen)
    assert spirv.run(frozen, {"D": [0, 0]})["D"].tolist() == [20, 24]


def test_debug_builds_have_the_plain_fingerprint():
    plain, *builds = (spirv.load(path) for path in sorted(reference.SHADERS.glob("lighting.*.spv")))
    assert len(builds) == 2
    for build in builds:
        assert build.fingerprint() == plain.fingerprint()
        assert not spirv.diff(plain, build, ignore_debug=True)


def test_fingerprints_of_version_1_stay():
    stored = (reference.TESTS / "data/stored/fingerprints-version1.txt").read_text().splitlines()
    assert len(stored) > 10
    for fingerprint, path in map(str.split, stored):
        assert spirv.load(reference.TESTS / path).fingerprint() == fingerprint, path


def shuffled(module, chance):
    """With other ids, and its decorations and constants in another order."""
    lines = spirv.disassemble(module, raw_ids=True, header=False, indent=False).splitlines()
    places = [n for n, line in enumerate(lines) if "Decorate" in line]
    for place, line in zip(
        places, chance.sample([lines[n] for n in places], len(places)), strict=True
    ):
        lines[place] = line
    for n in range(len(lines) - 1):
        if "OpConstant " in lines[n] and "OpConstant " in lines[n + 1] and chance.random() < 0.5:
            lines[n : n + 2] = lines[n + 1], lines[n]
    return spirv.assemble("\n".join(lines), target_env="spv{}.{}".format(*module.version))


@settings(max_examples=30)
@given(st.randoms(use_true_random=False))
def test_order_and_numbers_dont_count(chance):
    module = spirv.load(reference.SHADERS / "lighting.frag.spv")
    other = shuffled(module, chance)
    assert other.fingerprint() == module.fingerprint()
    assert not spirv.diff(module, other, ignore_order=True)
    assert edited(other, "canonicalize").words[5:] == edited(module, "canonicalize").words[5:]


def test_each_change_of_meaning_changes_the_fingerprint(lighting):
    module, same = edited(lighting, "strip_debug"), []
    for own in module:
        for at, operand in enumerate(own.operands):
            editor = spirv.Editor(module)
            if type(operand) in (int, float) and own.opcode not in (Op.OpTypeInt, Op.OpTypeFloat):
                editor.set_operand(own, at, operand + 1)
            elif at == 1 and own.block and own.operands[0] != operand and own.opname[2] == "F":
                editor.set_operand(own, at, own.operands[0])
            if editor.build() != module and editor.build().fingerprint() == module.fingerprint():
                same.append(str(own))
    assert same == []


def test_a_summary_of_a_diff(lighting):
    editor = spirv.Editor(lighting)
    (power,) = lighting.find("GLSL.std.450.Pow")
    editor.insert_before(power.block.instructions[2], Op.OpNop)
    editor.strip_debug()
    difference = spirv.diff(lighting, editor.build(), ignore_debug=True)
    assert difference.summary() == [spirv.Change("falloff", "OpNop", 0, 1)]
    assert "%radius" in str(difference)


def test_reduce():
    offered = []

    def has_tanh(module):
        offered.append(module)
        return module.count("GLSL.std.450.Tanh") > 0

    assert len(large_shader()) > 700
    small = spirv.reduce(large_shader(), has_tanh, progress=False)
    assert len(small) < 30 and has_tanh(small) and reference.is_valid(small)
    assert not any(p.severity == "error" for module in offered for p in spirv.verify(module))
    assert spirv.reduce(large_shader(), has_tanh, progress=False) == small


@pytest.mark.parametrize(
    ("declarations", "value"),
    [
        ("layout(binding = 0) uniform U { mat2 m[2]; };", "m[1][0].x"),
        ("layout(location = 1) flat in int n;", "float(n)"),
        ("layout(binding = 0) uniform sampler2D t;", "textureOffset(t, p, ivec2(1)).x"),
        (
            "#extension GL_EXT_nonuniform_qualifier : require\n"
            "layout(binding = 0) buffer B { int n; } b[];",
            "float(b[b[0].n].n)",
        ),
        ("layout(binding = 0) buffer B { float16_t h; };", "float(h)"),
    ],
)
def test_a_reduced_module_keeps_what_vulkan_asks_for(declarations, value):
    main = f"void main() {{ vec2 p = gl_FragCoord.xy; gl_FragDepth = {value}; }}"
    module = shader("frag", f"{declarations}\n{main}")
    kept = [Op.OpAccessChain, Op.OpLoad, Op.OpStore, Op.OpImageSampleImplicitLod]
    small = spirv.reduce(module, lambda m: m.count(*kept) == module.count(*kept), progress=False)
    assert len(small) < len(module) and reference.is_valid(small, "--target-env", "vulkan1.2")


def test_a_reduced_kernel_keeps_its_size_and_its_bindings():
    small = spirv.reduce(compute("data[0] = 1;"), lambda m: m.count(Op.OpAccessChain))
    assert reference.is_valid(small, "--target-env", "vulkan1.2")


@pytest.mark.parametrize(
    ("stop", "warning"),
    [(KeyboardInterrupt(), "interrupted, so"), (OSError("full"), r"OSError\('full'\) in its pre")],
)
def test_an_interrupted_reduction_gives_its_best(stop, warning, lighting):
    accepted = []

    def impatient(module):
        if len(accepted) == 3:
            raise stop
        accepted.extend([module] if module.count(Op.OpDot) else [])
        return module.count(Op.OpDot)

    with pytest.warns(UserWarning, match=warning):
        assert spirv.reduce(lighting, impatient) == accepted[-1]
    with pytest.raises(spirv.Error, match="doesn't hold"):
        spirv.reduce(lighting, lambda module: False)


BUSY = """notes: OpDecorate %g RelaxedPrecision %g = OpDecorationGroup OpGroupDecorate %g %out
    globals: %int = OpTypeInt 32 0 %int2 = OpTypeVector %int 2 %n = OpSpecConstant %int 1
    %pair = OpSpecConstantComposite %int2 %n %n %flipped = OpSpecConstantOp %int2 Not %pair
    %Private = OpTypePointer Private %float %kept = OpVariable %Private Private
    OpTypeForwardPointer %Far PhysicalStorageBuffer %S = OpTypeStruct %Far
    %Far = OpTypePointer PhysicalStorageBuffer %S
    main: %x = OpLoad %float %out OpStore %kept %x %r = OpFunctionCall %void %main {}
    OpBranch %next %next = OpLabel %y = OpPhi %float %x %start"""


@pytest.mark.parametrize("unknown", ["", "OpUnknown(60000, 2) 1"])
def test_passes_give_their_memory_back_also_when_they_refuse(unknown):
    text, _ = texts_of(BUSY.format(unknown))
    module = spirv.assemble(text)
    steps = [
        *map(methodcaller, ("strip_debug", "sort", "renumber", "list_interfaces")),
        methodcaller("remove_unused", False),
        methodcaller("fold_constants", True),
        methodcaller("remove_output", id_of("%out", text)),
        *(methodcaller("reduce", how, b"\1" * len(module)) for how in range(REDUCTIONS)),
    ]

    def run(step):
        with suppress(spirv.Error):
            step(Draft(module))

    assert [step for step in steps if heap.leaks(partial(run, step))] == []
