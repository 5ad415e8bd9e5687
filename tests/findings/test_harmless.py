"""What looks like a fault, but is defined. Each has a twin that is a fault."""

import numpy as np
import pytest
from execution import assembly
from execution.tables import WIDTHS, Launch, Table, verdict
from glsl import compute, fragment

import spirv


def fault_of(*arguments, **keywords):
    with pytest.raises(spirv.ExecutionError) as raised:
        spirv.run(*arguments, **keywords)
    return raised.value


# Each sets the lowest 8 bits of the unset x to 0x5A, in two steps. Without FIRST, it is a fault.
FIELDS = [
    "if (FIRST == 1) x = x & ~T(15) | T(10); x = x & ~T(240) | T(80);",
    "if (FIRST == 1) x = x << 4 | T(5); x = x << 4 | T(10);",
    "if (FIRST == 1) x = (x | T(15)) ^ T(5); x = ~(~x & ~T(240)) ^ T(160);",
    "if (FIRST == 1) x = T(bitfieldInsert(uint(x), 10u, 0, 4)); x = x & T(15) | T(80);",
    "if (FIRST == 1) x |= T(240); x = T(bitfieldExtract(uint(x), 4, 4) * 6);",
    """if (FIRST == 1) x = x & ~T(15) | T(10); tile[local] = x; barrier();
        x = tile[local] & ~T(240) | T(80);""",
    "u8vec4 bytes; if (FIRST == 1) bytes.z = uint8_t(90); x = T(pack32(bytes) >> 16);",
    "uvec2 words; if (FIRST == 1) words.y = 90; x = T(pack64(words) >> 32);",
]
FIELD_CASES = [f"T x; {case} seen[i] = x & T(255);" for case in FIELDS]
FIELD_TABLE = Table([*FIELD_CASES, "T x; seen[i] = x >> 4;"], "shared T tile[64];", ["FIRST"])


@pytest.mark.parametrize("case", FIELD_CASES, ids=range(len(FIELDS)))
def test_definedness_is_followed_by_bit(case):
    for type in WIDTHS:
        assert set(FIELD_TABLE.run(case, Launch(48, 12), (), type, FIRST=1)["Seen"]) == {90}
        fault = FIELD_TABLE.run(case, Launch(48, 12), (), type, FIRST=0)
        assert verdict(fault) == ("undefined value", 0)
        assert verdict(FIELD_TABLE.run(FIELD_TABLE.cases[-1], Launch(4, 1), (), type))


@pytest.mark.parametrize("mend", ["color.a = 1;", "if (p.x > 0) color = vec4(1);", "discard;"])
def test_only_an_outputs_last_value_counts(mend):
    body = "vec4 partly; partly.rgb = p.xyx;\ncolor = partly;\n"
    result = spirv.run(fragment(body + mend), size=(2, 2))
    assert (result.outputs[0][..., 3] == ~result.discarded).all()
    fault = fault_of(fragment(f"{body}if (p.y < 1) {{ {mend} }}", flags=("-g",)), size=(2, 2))
    assert (fault.kind, fault.invocation) == ("undefined value", (0, 1))
    assert "reaches an output 'color'\n  at test.frag:4: color = partly;" in str(fault)


@pytest.mark.parametrize(
    ("type", "place", "shape"),
    [
        ("image2D", "ivec2(i, 0)", (1, 5)),
        ("image2D", "ivec2(0, 4 - i)", (5, 1)),
        ("image2DArray", "ivec3(0, 0, i)", (5, 1, 1)),
        ("image3D", "ivec3(0, 0, i)", (5, 1, 1)),
    ],
)
def test_a_write_outside_an_image_is_discarded(type, place, shape):
    declaration = f"layout(binding = 1, r32f) uniform {type} canvas;"
    given = {"D": bytes(32), "canvas": np.zeros(shape, "f4")}
    body = f"float value; if (i < 5) value = 1; imageStore(canvas, {place}, vec4(value));"
    assert spirv.run(compute(body, declaration, 8), given)["canvas"].all()
    reader = compute(f"data[i] = uint(imageLoad(canvas, {place}).x);", declaration, 8)
    assert fault_of(reader, given).kind == "out of bounds"


def test_a_write_outside_a_texel_buffer_is_a_fault():
    declaration = "layout(binding = 1, r32f) uniform imageBuffer line;"
    module = compute("imageStore(line, int(i), vec4(1));", declaration, 8)
    assert fault_of(module, {"line": np.zeros(5, "f4")}).invocation == (5, 0, 0)


def run_pointers(body, **keywords):
    """%end is just past the four words of a block that goes on. The body leaves %result."""
    module = assembly.module(
        f"""%first = OpAccessChain %pointer %data %u32_0 %u32_0
        %after = OpAccessChain %pointer %data %u32_1; %count = OpLoad %u32 %after
        %end = OpAccessChain %pointer %data %u32_0 %count
        {body}; OpStore %first %result""",
        """%words = OpTypeArray %u32 %u32_4; %block = OpTypeStruct %words %u32
        %pointer = OpTypePointer StorageBuffer %u32
        %data = OpVariable %StorageBuffer_block StorageBuffer""",
        """OpDecorate %words ArrayStride 4; OpDecorate %pointer ArrayStride 4
        OpDecorate %block Block; OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 16; OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0""",
        capabilities="VariablePointers",
    )
    return spirv.run(module, {(0, 0): np.array([10, 11, 12, 13, 4], "u4")}, **keywords)[0, 0][0]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("%result = OpPtrDiff %u32 %end %first", 4),
        ("%last = OpPtrAccessChain %pointer %end %i32_m1; %result = OpLoad %u32 %last", 13),
        (
            """%far = OpPtrAccessChain %pointer %first %count; %same = OpPtrEqual %bool %far %end
            %result = OpSelect %u32 %same %u32_1 %u32_2""",
            1,
        ),
        (
            """%fits = OpULessThan %bool %count %u32_4; %safe = OpSelect %pointer %fits %end %first
            %result = OpLoad %u32 %safe""",
            10,
        ),
    ],
)
def test_a_pointer_past_the_end_is_a_fault_only_if_it_is_accessed(body, wanted, check):
    assert run_pointers(body, check=check) == wanted


def test_accessing_it_names_the_index():
    assert run_pointers("%result = OpLoad %u32 %end", check=False) == 0
    for way in ("OpCopyObject %pointer %end", "OpPtrAccessChain %pointer %end %u32_0"):
        with pytest.raises(spirv.ExecutionError, match="the index is 4, but the length is 4"):
            run_pointers(f"%same = {way}; %result = OpLoad %u32 %same")


@pytest.mark.parametrize("initializer", ["%nothing", ""])
def test_a_zeroed_workgroup_block_is_zero_through_its_alias(initializer):
    module = assembly.module(
        """%word = OpAccessChain %Workgroup_u32 %view %u32_0; %value = OpLoad %u32 %word
        %place = OpAccessChain %StorageBuffer_u32 %data %u32_0; OpStore %place %value""",
        f"""%block = OpTypeStruct %u32; %nothing = OpConstantNull %block
        %data = OpVariable %StorageBuffer_block StorageBuffer
        %cleared = OpVariable %Workgroup_block Workgroup {initializer}
        %view = OpVariable %Workgroup_block Workgroup""",
        """OpDecorate %block Block; OpMemberDecorate %block 0 Offset 0; OpDecorate %view Aliased
        OpDecorate %cleared Aliased; OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0""",
        capabilities="WorkgroupMemoryExplicitLayoutKHR",
        extensions="KHR_workgroup_memory_explicit_layout",
    )
    if initializer:
        assert spirv.run(module, {(0, 0): b"\7\7\7\7"})[0, 0] == bytes(4)
    else:
        assert fault_of(module, {(0, 0): bytes(4)}).kind == "undefined value"
