"""Layouts, pointers that are chosen as a shader runs, and atomics of every kind."""

import re

import numpy as np
import pytest
from execution import assembly
from execution.tables import Launch, Table
from glsl import compute

import spirv

BUFFERS = """%words = OpTypeRuntimeArray %u32; %block = OpTypeStruct %u32 %words
    %four = OpTypeArray %u32 %u32_4; %pointer = OpTypePointer StorageBuffer %u32
    %out = OpVariable %StorageBuffer_block StorageBuffer
    %left = OpVariable %StorageBuffer_block StorageBuffer
    %right = OpVariable %StorageBuffer_block StorageBuffer
    %local_index = OpVariable %Input_u32 Input"""
ANNOTATIONS = """OpDecorate %words ArrayStride 4; OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0; OpMemberDecorate %block 1 Offset 4
    OpDecorate %pointer ArrayStride 8; OpDecorate %local_index BuiltIn LocalInvocationIndex"""
ANNOTATIONS += "".join(
    f"; OpDecorate %{name} DescriptorSet 0; OpDecorate %{name} Binding {binding}"
    for binding, name in enumerate(["out", "left", "right"])
)
LEFT, RIGHT = np.arange(100, 109, dtype="u4"), np.arange(200, 205, dtype="u4")


def run(body, declarations="", annotations="", variables="", check=True, more=(), **keywords):
    """Four invocations, with %i and %is_odd. The body leaves each one's result in %result."""
    module = assembly.module(
        f"""{variables}; %i = OpLoad %u32 %local_index; %bit = OpBitwiseAnd %u32 %i %u32_1
        %is_odd = OpIEqual %bool %bit %u32_1; {body}
        %place = OpAccessChain %pointer %out %u32_1 %i; OpStore %place %result""",
        f"{BUFFERS}; {declarations}",
        f"{ANNOTATIONS}; {annotations}",
        size=4,
        **{"capabilities": "VariablePointers"} | keywords,
    )
    resources = {(0, 0): np.zeros(5, "u4"), (0, 1): LEFT, (0, 2): RIGHT, **dict(more)}
    return spirv.run(module, resources, check=check)


def results(*arguments, **keywords):
    checked, unchecked = (run(*arguments, check=check, **keywords)[0, 0] for check in (True, False))
    assert (checked == unchecked).all()
    return checked[1:].tolist()


EITHER = "%either = OpSelect %StorageBuffer_block %is_odd %right %left"
AT_I = "%at_i = OpAccessChain %pointer %left %u32_1 %i"


def test_a_buffer_is_chosen_by_lane():
    element = f"{EITHER}; %at = OpAccessChain %pointer %either %u32_1 %i"
    assert results(f"{element}; %result = OpLoad %u32 %at") == [101, 202, 103, 204]
    for write in "OpStore %at %i", "%old = OpAtomicExchange %u32 %at %u32_1 %u32_0 %i":
        result = run(f"{element}; {write}; %result = OpCopyObject %u32 %i")
        assert result[0, 1][:6].tolist() == [100, 0, 102, 2, 104, 105]
        assert result[0, 2].tolist() == [200, 201, 1, 203, 3]


def test_a_chosen_buffer_has_its_own_length():
    body = (
        f"{EITHER}; %at = OpAccessChain %pointer %either %u32_1 %u32_4; %result = OpLoad %u32 %at"
    )
    with pytest.raises(spirv.ExecutionError, match="index is 4, but the length is 4") as raised:
        run(body)
    assert raised.value.invocation == (1, 0, 0)


@pytest.mark.parametrize("type", ["i16", "i32", "i64"])
def test_a_pointer_steps_by_its_stride(type):
    body = """%from = OpAccessChain %pointer %left %u32_1 %u32_{0}
        %step = OpSelect %{1} %is_odd %{1}_m1 %{1}_2
        %at = OpPtrAccessChain %pointer %from %step; %result = OpLoad %u32 %at"""
    assert results(body.format(3, type)) == [108, 102, 108, 102]
    for start, lane in (4, 0), (0, 1):
        with pytest.raises(spirv.ExecutionError, match="outside its 36 bytes") as raised:
            run(body.format(start, type))
        assert raised.value.invocation == (lane, 0, 0)


def test_pointers_are_compared_and_subtracted():
    start = f"{AT_I}; %third = OpAccessChain %pointer %left %u32_1 %u32_2"
    for opname, right in ("Equal", [0, 0, 1, 0]), ("NotEqual", [1, 1, 0, 1]):
        test = f"""%holds = OpPtr{opname} %bool %at_i %third
            %result = OpSelect %u32 %holds %u32_1 %u32_0"""
        assert results(f"{start}; {test}") == right
    body = """%base = OpAccessChain %pointer %left %u32_1 %u32_0
        %a = OpPtrAccessChain %pointer %base %i; %b = OpPtrAccessChain %pointer %base %u32_1
        %result = OpPtrDiff %u32 %a %b"""
    assert results(body) == [2**32 - 1, 0, 1, 2]


def test_a_null_pointer_is_a_fault_only_where_it_is_used():
    body = f"{AT_I}; %at = OpSelect %pointer %is_odd %null %at_i"
    null = "%null = OpConstantNull %pointer"
    test = "%is_null = OpPtrEqual %bool %at %null; %result = OpSelect %u32 %is_null %u32_1 %u32_0"
    assert results(f"{body}; {test}", null) == [0, 1, 0, 1]
    with pytest.raises(spirv.ExecutionError, match=r"\(1, 0, 0\).*null"):
        run(f"{body}; %result = OpLoad %u32 %at", null)


def test_a_pointer_is_kept_in_a_variable_and_carried_round_a_loop():
    body = f"""{AT_I}; OpStore %kept %at_i; OpBranch %loop; %loop = OpLabel
        %at = OpPhi %pointer %at_i %start %next %loop; %n = OpPhi %u32 %u32_0 %start %more %loop
        %next = OpPtrAccessChain %pointer %at %u32_1; %more = OpIAdd %u32 %n %u32_1
        %goes_on = OpULessThan %bool %n %bit; OpLoopMerge %end %loop None
        OpBranchConditional %goes_on %loop %end; %end = OpLabel
        %first = OpLoad %pointer %kept; %a = OpLoad %u32 %first; %b = OpLoad %u32 %at
        %result = OpIAdd %u32 %a %b"""
    assert results(body, variables="%kept = OpVariable %Function_pointer Function") == [
        202,
        206,
        206,
        210,
    ]


def test_pointers_into_workgroup_memory():
    body = """%mine = OpAccessChain %Workgroup_u32 %a %i; OpStore %mine %i
        %also = OpAccessChain %Workgroup_u32 %b %i; OpStore %also %u32_9
        OpControlBarrier %u32_2 %u32_2 %u32_264
        %either = OpSelect %Workgroup_u32 %is_odd %mine %also
        %at = OpPtrAccessChain %Workgroup_u32 %either %step; %result = OpLoad %u32 %at"""
    body = f"%step = OpSelect %i32 %is_odd %i32_m1 %i32_1; {body}"
    tiles = "%a = OpVariable %Workgroup_four Workgroup; %b = OpVariable %Workgroup_four Workgroup"
    assert results(body, tiles) == [9, 0, 9, 2]


def test_initializers_and_copies():
    declarations = """%primes = OpConstantComposite %four %u32_2 %u32_3 %u32_5 %u32_7
        %zeros = OpConstantNull %four; %table = OpVariable %Private_four Private %primes"""
    variables = "%copy = OpVariable %Function_four Function %zeros"
    load = "%at = OpAccessChain %Function_u32 %copy %i; %result = OpLoad %u32 %at"
    assert results(load, declarations, variables=variables) == [0] * 4
    assert results(f"OpCopyMemory %copy %table; {load}", declarations, variables=variables) == [
        2,
        3,
        5,
        7,
    ]


@pytest.mark.parametrize("wide", [0, 1])
def test_only_the_undefined_part_of_a_constant_is_a_fault(wide):
    type = "u64" if wide else "u32"
    declarations = f"%any = OpUndef %{type}; %pair = OpConstantComposite %{type}x2 %{type}_6 %any"
    body = f"""%part = OpCompositeExtract %{type} %pair {{}}; %short = OpUConvert %u16 %part
        %result = OpUConvert %u32 %short"""
    assert results(body.format(0), declarations) == [6] * 4
    with pytest.raises(spirv.ExecutionError, match="a value from an OpUndef"):
        run(body.format(1), declarations)


def test_a_switch_on_64_bits():
    body = """%wide = OpUConvert %u64 %i; %high = OpShiftLeftLogical %u64 %wide %u32_32
        OpSelectionMerge %end None; OpSwitch {} %end 8589934592 %two 1 %low 4294967296 %one
        %two = OpLabel; OpBranch %end; %low = OpLabel; OpBranch %end; %one = OpLabel; OpBranch %end
        %end = OpLabel; %result = OpPhi %u32 %u32_9 %start %u32_2 %two %u32_7 %low %u32_1 %one"""
    assert results(body.format("%high")) == [9, 1, 2, 9]
    for constant, right in (2**33, 2), (2**32, 1), (1, 7), (0, 9):
        assert results(body.format(f"%u64_{constant}")) == [right] * 4


def test_a_switch_on_a_negative_byte():
    body = """%byte = OpSConvert %i8 %i; %negative = OpSNegate %i8 %byte; OpSelectionMerge %end None
        OpSwitch %negative %end -2 %two; %two = OpLabel; OpBranch %end
        %end = OpLabel; %result = OpPhi %u32 %u32_9 %start %u32_2 %two"""
    assert results(body) == [9, 9, 2, 9]


def test_workgroup_blocks_alias():
    declarations = """%spaced = OpTypeArray %u32 %u32_4; %a_block = OpTypeStruct %spaced
        %b_block = OpTypeStruct %u32; %wide = OpTypePointer Workgroup %u32
        %a = OpVariable %Workgroup_a_block Workgroup
        %b = OpVariable %Workgroup_b_block Workgroup"""
    annotations = """OpDecorate %spaced ArrayStride 8; OpDecorate %wide ArrayStride 8
        OpDecorate %a_block Block; OpDecorate %b_block Block; OpDecorate %a Aliased
        OpDecorate %b Aliased; OpMemberDecorate %a_block 0 Offset 0
        OpMemberDecorate %b_block 0 Offset 16"""
    body = """%first = OpAccessChain %wide %a %u32_0 %u32_0
        %mine = OpPtrAccessChain %wide %first %i
        OpStore %mine %i; OpControlBarrier %u32_2 %u32_2 %u32_264
        %at = OpAccessChain %wide %b %u32_0; %result = OpLoad %u32 %at"""
    needs = {
        "capabilities": "VariablePointers WorkgroupMemoryExplicitLayoutKHR",
        "extensions": "KHR_workgroup_memory_explicit_layout",
    }
    assert results(body, declarations, annotations, **needs) == [2] * 4


def test_untyped_pointers():
    declarations = """%untyped = OpTypeUntypedPointerKHR StorageBuffer
        %raw = OpUntypedVariableKHR %untyped StorageBuffer %block"""
    needs = {
        "annotations": "OpDecorate %raw DescriptorSet 0; OpDecorate %raw Binding 3",
        "capabilities": "VariablePointers UntypedPointersKHR",
        "extensions": "KHR_untyped_pointers",
        "more": {(0, 3): LEFT},
    }
    body = "%at = OpUntypedAccessChainKHR %untyped %block %raw %u32_1 %i; %result = OpLoad %u32 %at"
    assert results(body, declarations, **needs) == [101, 102, 103, 104]
    body = "%result = OpUntypedArrayLengthKHR %u32 %block %raw 1"
    assert results(body, declarations, **needs) == [8] * 4


@pytest.mark.parametrize(
    ("code", "olds", "last"),
    [
        ("OpAtomicIIncrement %u32 {}", [100, 101, 102, 103], 104),
        ("OpAtomicIDecrement %u32 {}", [97, 98, 99, 100], 96),
        ("OpAtomicISub %u32 {} %u32_2", [94, 96, 98, 100], 92),
    ],
)
def test_atomics_that_glsl_lacks(code, olds, last):
    atomic = code.format("%at %u32_1 %u32_0")
    result = run(f"%at = OpAccessChain %pointer %left %u32_0; %result = {atomic}")
    assert (sorted(result[0, 0][1:]), result[0, 1][0]) == (olds, last)


ATOMICS = {
    "atomicAdd(X, b)": np.add,
    "atomicMin(X, b)": np.minimum,
    "atomicMax(X, b)": np.maximum,
    "atomicExchange(X, b)": lambda a, b: b,
    "atomicLoad(X, gl_ScopeDevice, 0, 0)": lambda a, b: a,
    "X; atomicStore(X, b, gl_ScopeDevice, 0, 0)": lambda a, b: b,
    "atomicAnd(X, b)": np.bitwise_and,
    "atomicOr(X, b)": np.bitwise_or,
    "atomicXor(X, b)": np.bitwise_xor,
    # What it expects differs in the top bit, in odd lanes.
    "atomicCompSwap(X, X ^ T(i % 2) << TOP_BIT, b)": (
        lambda a, b: np.where(np.arange(len(a)) % 2, a, b)
    ),
}
IN_MEMORY = {
    "buffer": "T b = rows[i].b, old = {}; rows[i].b = old;",
    "workgroup": """tile[local] = rows[i].a; T b = rows[i].b, old = {};
        rows[i] = Row(tile[local], old);""",
}
SLOTS = {"buffer": "rows[i].a", "workgroup": "tile[local]"}


def atomic_cases(count):
    return {
        (text, memory): IN_MEMORY[memory].format(re.sub(r"\bX\b", slot, text))
        for text in list(ATOMICS)[:count]
        for memory, slot in SLOTS.items()
    }


@pytest.mark.parametrize(
    ("type", "dtype"),
    [("int", "i4"), ("uint", "u4"), ("int64_t", "i8"), ("uint64_t", "u8"), ("double", "f8"),
     ("float16_t", "f2")],
)  # fmt: skip
def test_an_atomic_gives_the_old_value_and_leaves_the_new(type, dtype):
    cases = atomic_cases(6 if dtype[0] == "f" else None)
    table = Table(
        cases.values(),
        f"""struct Row {{ T a, b; }}; layout(binding = 1) buffer Rows {{ Row rows[]; }};
        shared T tile[99]; const int TOP_BIT = {int(dtype[1]) * 8 - 1};""",
        extensions=["KHR_memory_scope_semantics", "EXT_shader_atomic_float2"],
    )
    launch, random = Launch(99, 3), np.random.default_rng(1)
    rows = np.frombuffer(random.bytes(launch.count * 2 * int(dtype[1])), dtype).reshape(-1, 2)
    rows = random.normal(size=rows.shape).astype(dtype) if dtype[0] == "f" else rows
    for (text, memory), case in cases.items():
        new, old = table.run(case, launch, {"Rows": rows}, type)["Rows"].T
        assert (old == rows[:, 0]).all() and (new == ATOMICS[text](*rows.T)).all(), (text, memory)


def test_atomics_are_whole_when_threads_share_the_batches():
    module = compute("for (int n = 0; n < 20; n++) atomicAdd(data[i % 2], 1);", size=64)
    assert spirv.run(module, {"D": [0, 0]}, 1500, check=False)["D"].tolist() == [960_000] * 2


LAYOUTS = {
    # The offset and the stride of the matrix, and then those of the array.
    "std140, column_major": (16, 16, 64, 16),
    "std140, row_major": (16, 16, 48, 16),
    "std430, column_major": (8, 8, 32, 4),
    "scalar, row_major": (4, 12, 28, 4),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_matrix_is_read_and_written_whole_by_column_and_by_element(layout):
    """The shader's loads show where each number is, and NumPy says where it should be."""
    module = compute(
        """mat3x2 whole = b.m; vec2 column = b.m[i % 3]; uint row = i / 3;
        data[i] = vec4(whole[i % 3][row], column[row], b.m[i % 3][row], b.numbers[i % 2]);
        c[0].m[i % 3][row] = -1 - int(i);
        if (i < 3) c[1].m[i] = -1 - vec2(i, i + 3);
        if (i == 0) c[2].m = -mat3x2(1, 4, 2, 5, 3, 6);""",
        "".join(
            f"""layout(binding = {n}, {layout}) buffer B{n} {{
                float x; mat3x2 m; float numbers[2];
            }} {name};"""
            for n, name in enumerate(["b", "c[3]"], 1)
        ),
        6,
        "vec4",
    )
    start, stride, array_start, array_stride = (size // 4 for size in LAYOUTS[layout])
    rows, columns = np.divmod(np.arange(6), 3)
    places = start + (rows * stride + columns if "row" in layout else columns * stride + rows)
    words = np.arange(24, dtype="f4")
    result = spirv.run(module, {"D": np.zeros((6, 4), "f4"), "b": words, "c": [words] * 3})
    numbers = array_start + np.arange(6) % 2 * array_stride
    assert (result["D"] == np.c_[places, places, places, numbers]).all()
    words[places] = -1 - np.arange(6)
    assert (np.array(result["c"]) == words).all()


@pytest.mark.filterwarnings("ignore:.*stride of 16")
def test_the_last_element_of_a_runtime_array_needs_no_padding():
    module = compute(
        "data[0] = points.length(); data[1] = points[data[1]].z;",
        "layout(binding = 1) buffer P { uint head; uvec3 points[]; };",
    )

    def run_with(words, index):
        return spirv.run(module, {"D": [0, index], "P": np.arange(words, dtype="u4")})["D"].tolist()

    assert (run_with(12, 1), run_with(11, 1), run_with(10, 0)) == ([2, 10], [1, 10], [1, 6])
    with pytest.raises(spirv.ExecutionError, match="the index is 1, but the length is 1"):
        run_with(10, 1)


def test_addresses_are_numbers():
    module = compute(
        """Pair pair = Pair(uint64_t(first) + 16 * i); data[i] = pair.b + (pair + 1).a;
        pair.next = Pair(uvec2(pair) + uvec2(0, 1));""",
        """\n#extension GL_EXT_buffer_reference2 : enable
        #extension GL_EXT_buffer_reference_uvec2 : enable
        layout(buffer_reference) buffer Pair;
        layout(buffer_reference) buffer Pair { uint a, b; Pair next; };
        layout(push_constant) uniform P { Pair first; };""",
        size=2,
    )
    address = 2**32 - 16  # the second pair is past a carry
    result = spirv.run(
        module, {"D": [0, 0], address: np.arange(12, dtype="u4")}, push={"first": address}
    )
    assert result["D"].tolist() == [1 + 4, 5 + 8]
    assert result[address].view("u8")[[1, 3]].tolist() == [address + 2**32, 2**33]


def test_a_race_names_the_path_to_its_scalar():
    module = compute(
        "if (i >= 4) things[2].parts[1].b[3] = i;",
        """struct Part { uint a; uint b[4]; };
        struct Thing { uint head; Part parts[2]; uint tail; };
        shared Thing things[3];""",
        size=2,
    )
    with pytest.raises(spirv.ExecutionError, match=r"'things\[2\].parts\[1\].b\[3\]'"):
        spirv.run(module, groups=3)


def test_arrays_of_arrays_of_descriptors():
    module = compute(
        "data[i] = parts[nonuniformEXT(i / 3)][nonuniformEXT(data[i])].n + 10 * parts[1][1].n;",
        "layout(binding = 1) uniform U { uint n; } parts[2][3];",
        size=6,
    )
    parts = [{"n": n} for n in range(6)]
    result = spirv.run(module, {"D": [2, 1, 0, 2, 1, 0], "parts": parts})
    assert result["D"].tolist() == [42, 41, 40, 45, 44, 43]
    with pytest.raises(spirv.ExecutionError, match="the index is 3, but the length is 3"):
        spirv.run(module, {"D": [0, 3, 0, 0, 0, 0], "parts": parts})


def test_built_ins_in_a_block():
    declarations = "%ids = OpTypeStruct %u32x3 %u32; %both = OpVariable %Input_ids Input"
    annotations = """OpDecorate %ids Block; OpMemberDecorate %ids 0 BuiltIn NumWorkgroups
        OpMemberDecorate %ids 1 BuiltIn SubgroupSize"""
    for indices, right in ("%u32_0 %u32_2", 1), ("%u32_1", 32):
        body = f"%at = OpAccessChain %Input_u32 %both {indices}; %result = OpLoad %u32 %at"
        assert (
            results(body, declarations, annotations, capabilities="GroupNonUniform") == [right] * 4
        )
