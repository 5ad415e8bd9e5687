"""Whatever could change a result is implemented, known to be harmless, or refused by name."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from execution import assembly
from glsl import compute, fragment
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv
from spirv._spirv import engine_support

OPCODES, MODES, DECORATIONS, IMAGE_OPERANDS = range(4)


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        (OPCODES, [op for op in spirv.Op if op.name.startswith("OpType")]),
        (MODES, spirv.ExecutionMode),
        (DECORATIONS, spirv.Decoration),
        (IMAGE_OPERANDS, [bit for bit in spirv.ImageOperands.__members__.values() if bit]),
    ],
    ids=["types", "modes", "decorations", "image operands"],
)
def test_the_table_has_all_of_the_grammar(kind, members):
    assert len(members) > 10
    assert [member.name for member in members if engine_support(kind, member) is None] == []
    assert engine_support(kind, 60000) is None


def edited(module, old, new):
    text = spirv.disassemble(module)
    assert old in text
    return spirv.assemble(text.replace(old, new, 1))


def refusal(module, *arguments, **keywords):
    with pytest.raises(spirv.ExecutionError) as raised:
        spirv.run(module, *arguments, **keywords)
    assert raised.value.kind == "unsupported"
    return str(raised.value)


def test_a_mode_that_the_table_refuses_or_lacks():
    module = compute("data[0] = 1;")
    for mode, name in [("SubgroupSize 8", "SubgroupSize"), ("!60000", "60000")]:
        changed = edited(module, "OpSource", f"OpExecutionMode %main {mode}\nOpSource")
        if name.isalpha():
            changed = edited(changed, "OpCapability", "OpCapability SubgroupDispatch\nOpCapability")
        assert f"the execution mode {name}" in refusal(changed, {"D": bytes(4)})


@pytest.mark.parametrize("target", ["sum", "type", "variable", "unused variable", "unused code"])
def test_a_decoration_that_the_table_lacks_is_refused_where_it_could_matter(target):
    module = compute(
        "data[0] = i + 1; if (NEVER) data[0] *= 3;",
        "layout(binding = 1) buffer U { uint u; } unused;"
        "layout(constant_id = 0) const bool NEVER = false;",
    )
    bindings = spirv.reflect(module).bindings
    id = {
        "sum": module.find("OpIAdd")[0].result_id,
        "type": module.find("OpTypeRuntimeArray")[0].result_id,
        "variable": bindings[0].id,
        "unused variable": bindings[1].id,
        "unused code": module.find("OpIMul")[0].result_id,
    }[target]
    text = spirv.disassemble(module, raw_ids=True)
    text = text.replace("OpDecorate", f"OpDecorate %{id} !60000\nOpDecorate", 1)
    changed = spirv.assemble(text, preserve_ids=True)
    if target.startswith("unused"):
        assert spirv.run(changed, {"D": bytes(4)})["D"] == b"\1\0\0\0"
    else:
        assert "the decoration 60000" in refusal(changed, {"D": bytes(4)})


def test_an_image_operand_that_the_table_lacks():
    module = compute(
        "data[0] = imageLoad(canvas, ivec2(0)).x;",
        "layout(binding = 1, r32ui) uniform uimage2D canvas;",
    )
    changed = edited(module, "ZeroExtend", f"!{1 << 30}")
    given = {"D": bytes(4), "canvas": np.ones((1, 1), "u4")}
    assert f"the image operand {1 << 30}" in refusal(changed, given)


def test_an_array_whose_length_divides_by_zero():
    module = compute(
        "tile[i] = 1; data[0] = tile[0];",
        "layout(constant_id = 0) const uint N = 2; shared uint tile[8 / N];",
    )
    assert spirv.run(module, {"D": bytes(4)})["D"] == b"\1\0\0\0"
    assert "length can't be computed" in refusal(module, {"D": bytes(4)}, specialization={0: 0})


def test_integer_pixel_centres():
    module = fragment("color = gl_FragCoord;")
    changed = edited(module, "OpSource", "OpExecutionMode %main PixelCenterInteger\nOpSource")
    assert spirv.run(changed, size=(3, 2)).outputs[0][1, 2].tolist() == [2, 1, 0, 1]


def floats(code, a, b, result, annotations):
    """Computes %c, of the type `result`, from %a and %b, which have the arrays' types."""
    names = [f"{x.kind}{x.itemsize * 8}" for x in (a.dtype, b.dtype, np.dtype(result))]
    declarations, body = ["%id = OpVariable %Input_u32 Input"], ["%i = OpLoad %u32 %id"]
    annotations += "; OpDecorate %id BuiltIn LocalInvocationIndex"
    for n, (name, type) in enumerate(zip("abc", names, strict=True)):
        declarations += [
            f"%array{n} = OpTypeRuntimeArray %{type}; %block{n} = OpTypeStruct %array{n}",
            f"%buffer{n} = OpVariable %StorageBuffer_block{n} StorageBuffer",
        ]
        annotations += f"""; OpDecorate %array{n} ArrayStride {int(type[1:]) // 8}
            OpDecorate %block{n} Block; OpMemberDecorate %block{n} 0 Offset 0
            OpDecorate %buffer{n} DescriptorSet 0; OpDecorate %buffer{n} Binding {n}"""
        body += [f"%at{n} = OpAccessChain %StorageBuffer_{type} %buffer{n} %u32_0 %i"]
        body += [f"%{name} = OpLoad %{type} %at{n}"] * (name != "c")
    module = assembly.module(
        f"{'; '.join(body)}; %c = {code.format(f'%{names[2]}')}; OpStore %at2 %c",
        "; ".join(declarations),
        annotations,
        capabilities="StorageBuffer16BitAccess RoundingModeRTZ DenormFlushToZero",
        size=len(a),
    )
    given = {(0, 0): a, (0, 1): b, (0, 2): np.zeros(len(a), result)}
    return lambda **changes: spirv.run(
        module, given | {(0, "ab".index(key)): value for key, value in changes.items()}
    )[0, 2]


def rounded(exact, dtype, mode="RTZ"):
    """A Fraction, as the neighbour in that direction."""
    info = np.finfo(dtype)
    largest = Fraction(float(info.max))
    goes_up = mode == "RTP" or (mode == "RTZ" and exact < 0)
    if abs(exact) > largest:
        beyond = np.inf if goes_up == (exact > 0) else info.max
        return dtype(beyond if exact > 0 else -beyond)
    near = dtype(float(exact))
    if (Fraction(float(near)) < exact) if goes_up else (Fraction(float(near)) > exact):
        return np.nextafter(near, dtype(np.inf if goes_up else -np.inf))
    return near


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", ["Add", "Sub", "Mul", "Div"])
def test_rounding_toward_zero(dtype, name):
    width, ones = np.finfo(dtype).bits, np.ones(8, dtype)
    mode = f"OpExecutionMode %main RoundingModeRTZ {width}"
    run = floats(f"OpF{name} {{}} %a %b", ones, ones, dtype, mode)
    exact = getattr(operator, name.lower().replace("div", "truediv"))
    infinity = int(np.array(np.inf, dtype).view(f"u{width // 8}"))
    sizes = st.integers(1, infinity - 1).map(
        lambda bits: float(np.array(bits, f"u{width // 8}").view(dtype))
    )
    numbers = st.builds(operator.mul, sizes, st.sampled_from([1, -1]))

    @settings(max_examples=25)
    @given(st.lists(st.tuples(numbers, numbers), min_size=8, max_size=8))
    def agrees_with_fractions(pairs):
        a, b = np.array(pairs, dtype).T
        wanted = [rounded(exact(Fraction(x), Fraction(y)), dtype) for x, y in pairs]
        assert run(a=a, b=b).tolist() == wanted

    with np.errstate(all="ignore"):
        agrees_with_fractions()


@pytest.mark.parametrize("mode", ["RTZ", "RTP", "RTN"])
def test_a_conversion_rounds_as_it_is_decorated(mode):
    values = np.array([1.0009, 1.0001, 1, 1e-9, 65519, 65520, 1e9, 3e-8], "f4")
    values = np.concatenate([values, -values])
    decoration = f"OpDecorate %c FPRoundingMode {mode}"
    got = floats("OpFConvert {} %a", values, values, "f2", decoration)()
    with np.errstate(all="ignore"):
        assert got.tolist() == [rounded(Fraction(float(x)), np.float16, mode) for x in values]


def test_a_mode_holds_for_its_own_width_and_for_integers_that_become_floats():
    integers = np.array([(1 << 24) + 3, -(1 << 24) - 3], "i4")
    for width, wanted in [(32, (1 << 24) + 2), (16, (1 << 24) + 4)]:
        mode = f"OpExecutionMode %main RoundingModeRTZ {width}"
        got = floats("OpConvertSToF {} %a", integers, integers, "f4", mode)()
        assert got.tolist() == [wanted, -wanted]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_denormals_are_flushed_going_in_and_coming_out(dtype):
    info = np.finfo(dtype)
    a = np.array([info.tiny, -info.tiny, info.tiny / 2, 4, info.tiny], dtype)
    b = np.array([0.5, 0.5, 4, info.tiny / 2, 1], dtype)
    for width in (16, 32, 64):
        mode = f"OpExecutionMode %main DenormFlushToZero {width}"
        wanted = np.array([0, -0.0, 0, 0, info.tiny], dtype) if width == info.bits else a * b
        assert floats("OpFMul {} %a %b", a, b, dtype, mode)().tobytes() == wanted.tobytes()
