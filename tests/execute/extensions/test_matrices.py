"""Cooperative matrices, against NumPy and lavapipe."""

import glsl
import lavapipe
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv

TYPES = {
    "f2": "float16_t", "f4": "float", "i1": "int8_t", "u1": "uint8_t",
    "i2": "int16_t", "u2": "uint16_t", "i4": "int", "u4": "uint",
}  # fmt: skip
HEAD = """#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint M = 8;
layout(constant_id = 2) const uint N = 8;
layout(constant_id = 3) const uint K = 8;
layout(constant_id = 4) const int ORDER = 0;
layout(push_constant) uniform Push {{ uint start, stride; }};
layout(binding = 0) buffer BufferA {{ {0} a[]; }};
layout(binding = 1) buffer BufferB {{ {1} b[]; }};
layout(binding = 2) buffer BufferC {{ {2} c[]; }};
#define A coopmat<{0}, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define B coopmat<{1}, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define Of(type) coopmat<type, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define C Of({2})
#define LOAD(m, from, rows, columns) coopMatLoad(m, from, 0, ORDER == 0 ? columns : rows, ORDER)
#define STORE(m) coopMatStore(m, c, 0, ORDER == 0 ? N : M, ORDER)
"""
OPERANDS = "A x; B y; C z; LOAD(x, a, M, K); LOAD(y, b, K, N); LOAD(z, c, M, N);"
PRODUCT = OPERANDS + "z = coopMatMulAdd(x, y, z); STORE(z);"
SQUARE = np.arange(64, dtype="f4").reshape(8, 8)


def shader(body, types="f4 f4 f4", declarations="", flags=()):
    if "8" in types:  # glslang has no matrices of 64 bits
        text = spirv.disassemble(shader(body, types.replace("8", "2"), declarations))
        for old, new in [("Float 16", "Float 64"), ("Int 16", "Int 64"), ("Stride 2", "Stride 8")]:
            text = text.replace(old, new)
        return spirv.assemble(text)
    head = HEAD.format(*(TYPES[name] for name in types.split()))
    return glsl.shader("comp", f"{head}{declarations}\nvoid main() {{ {body} }}", *flags)


def run(module, a=SQUARE, b=SQUARE, c=SQUARE, *, size=8, lanes=None, push=(0, 8), **keywords):
    constants = {name: keywords.pop(name) for name in list(keywords) if name.isupper()}
    if "engine" not in keywords:
        keywords["subgroup_size"] = size
    reflection = spirv.reflect(module)
    return spirv.run(
        module,
        {(0, slot.binding): (a, b, c)[slot.binding] for slot in reflection.bindings},
        push=np.array(push, "u4").tobytes(),
        specialization={0: lanes or size} | constants,
        **keywords,
    )


def findings(module, *arrays, **keywords):
    return [found.kind for found in run(module, *arrays, check="report", **keywords).problems]


def operands(types, m=8, n=8, k=8):
    """Integers take their whole range. Floats are small whole numbers, whose sums are exact."""
    random = np.random.default_rng(1)
    for name, shape in zip(types.split(), [(m, k), (k, n), (m, n)], strict=True):
        low, high = (-5, 5) if name[0] == "f" else (np.iinfo(name).min, np.iinfo(name).max)
        yield random.integers(low, high, shape, endpoint=True).astype(name)


def product(a, b, c):
    return a.astype(c.dtype) @ b.astype(c.dtype) + c


@pytest.mark.parametrize(
    "types",
    ["f2 f2 f2", "f2 f2 f4", "f4 f4 f4", "f8 f8 f8", "i1 i1 i4", "u1 u1 u4", "u1 i1 i4", "i1 u1 i2",
     "i4 u4 i8"],
)  # fmt: skip
def test_products_of_any_shape_in_both_layouts(types):
    module = shader(PRODUCT, types)
    sides = st.sampled_from([1, 2, 3, 4, 8, 12, 16, 24, 32])

    @settings(max_examples=15, deadline=None)
    @given(sides, sides, sides, st.integers(0, 7), st.booleans(), st.booleans())
    def agrees_with_numpy(m, n, k, power, by_column, check):
        size = int(np.gcd.reduce([m * n, m * k, k * n, 1 << power]))
        a, b, c = operands(types, m, n, k)
        stored = [np.ascontiguousarray(x.T if by_column else x).ravel() for x in (a, b, c)]
        shape = {"M": m, "N": n, "K": k, "ORDER": int(by_column)}
        got = run(module, *stored, size=size, check=check and "report", **shape)[0, 2]
        assert got.tolist() == product(a, b, c).ravel("F" if by_column else "C").tolist()

    agrees_with_numpy()


@pytest.mark.parametrize("types", ["f2 f2 f2", "f2 f2 f4", "i1 i1 i4", "u1 u1 u4"])
def test_products_agree_with_lavapipe(types):
    module = shader(PRODUCT, types, flags=("--target-env", "spirv1.6"))
    arrays = list(operands(types))
    theirs = lavapipe.answer(
        ("cooperative product", types),
        lambda: run(module, *arrays, engine="vulkan")[0, 2].tobytes(),
    )
    assert run(module, *arrays, check=False)[0, 2].tobytes() == theirs


@pytest.mark.parametrize("version", ["1.5", "1.6"])
def test_a_driver_is_asked_for_full_subgroups(version):
    """From SPIR-V 1.6 on, they are full without asking. The validation layer watches this."""
    module = shader(PRODUCT, "f2 f2 f4", flags=("--target-env", f"spirv{version}"))
    assert ("computeFullSubgroups" in spirv.pipeline(module).needs.features) == (version < "1.6")
    lavapipe.require()
    arrays = list(operands("f2 f2 f4"))
    assert run(module, *arrays, engine="vulkan")[0, 2].tolist() == product(*arrays).tolist()
    with pytest.raises(spirv.ExecutionError, match="the workgroup's width is 3"):
        run(module, *arrays, lanes=3, engine="vulkan")


@pytest.mark.parametrize(
    ("extension", "type", "whole_numbers"),
    [
        ("bfloat16", "bfloat16_t", np.array([0, 0x3F80, 0x4000, 0x4040], "u2")),
        ("float_e4m3", "floate4m3_t", np.array([0, 0x38, 0x40, 0x44], "u1")),
        ("float_e5m2", "floate5m2_t", np.array([0, 0x3C, 0x40, 0x42], "u1")),
    ],
)
def test_products_of_other_floats(extension, type, whole_numbers):
    head = f"#extension GL_EXT_{extension} : require\n" + HEAD.format(type, type, "float")
    module = glsl.shader("comp", f"{head} void main() {{ {PRODUCT} }}")
    a, b = np.random.default_rng(1).integers(0, 4, (2, 8, 8))
    got = run(module, whole_numbers[a].tobytes(), whole_numbers[b].tobytes())[0, 2]
    assert got.tolist() == product(a, b, SQUARE).tolist()


@pytest.mark.parametrize("types", ["i1 i1 i4", "u1 u1 u4"])
def test_saturation(types):
    flag = "gl_MatrixOperandsSaturatingAccumulation"
    module = shader(OPERANDS + f"z = coopMatMulAdd(x, y, z, {flag}); STORE(z);", types)
    a, b, c = operands(types, 16, 16, 16)
    limits = np.iinfo(c.dtype)
    c[:4], c[4:8] = limits.max - 9, limits.min + 9
    exact = product(a, b, c.astype("i8"))
    assert exact.max() > limits.max
    got = run(module, a, b, c, size=32, M=16, N=16, K=16)[0, 2]
    assert got.tolist() == exact.clip(limits.min, limits.max).tolist()


@pytest.mark.parametrize(
    ("type", "code", "wanted"),
    [
        ("f4", "z = -(z + C(2)) * z / C(4) - z * 3.0;", lambda z: -(z + 2) * z / 4 - z * 3),
        ("i4", "z = -(z + C(2)) * 4 / C(2) - z;", lambda z: -3 * z - 4),
        ("f4", "z = C(Of(int8_t)(Of(float16_t)(z * 0.5)));", lambda z: z // 2),
        ("i4", "z = C(Of(uint)(z) / Of(uint)(3));", lambda z: z // 3),
        ("f2", "z = C(float16_t(stride)) + z;", lambda z: z + 8),
        ("f4", "for (int n = 0; n < z.length(); n++) z[n] *= z[n];", lambda z: z * z),
        ("f4", "z[1] = z[1] + 1; z = C(z.length());", lambda z: z * 0 + 4),
        ("f4", "C all[2] = {C(1), z}; z = all[start] + all[start + 1];", lambda z: z + 1),
        ("f4", "Pair pair = Pair(2, z); z = scaled(pair);", lambda z: z * 2),
    ],
)
@pytest.mark.parametrize("build", [lambda module: module, glsl.optimized], ids=["plain", "-O"])
def test_what_works_element_by_element(type, code, wanted, build):
    pair = "struct Pair { int n; C m; }; C scaled(Pair p) { return p.m * C(p.n); }"
    module = shader(f"C z; LOAD(z, c, M, N); {code} STORE(z);", f"{type} {type} {type}", pair)
    values = SQUARE.astype(type)
    got = run(build(module), values, values, values, size=16)[0, 2]
    assert got.tolist() == wanted(values).tolist()


CONSTANTS = """OpCapability Shader OpCapability CooperativeMatrixKHR OpCapability VulkanMemoryModel
    OpCapability UntypedPointersKHR OpCapability ReplicatedCompositesEXT
    OpExtension "SPV_KHR_cooperative_matrix" OpExtension "SPV_KHR_untyped_pointers"
    OpExtension "SPV_EXT_replicated_composites" OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %data OpExecutionMode %main LocalSize 8 1 1
    OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0 OpDecorate %Data Block
    OpDecorate %words ArrayStride 4 OpMemberDecorate %Data 0 Offset 0
    %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0 %three = OpConstant %uint 3 %four = OpConstant %uint 4
    %sixteen = OpConstant %uint 16 %M = OpTypeCooperativeMatrixKHR %uint %three %four %four %zero
    %words = OpTypeRuntimeArray %uint %Data = OpTypeStruct %words
    %to = OpTypeUntypedPointerKHR StorageBuffer %data = OpUntypedVariableKHR %to StorageBuffer %Data
    %length = OpSpecConstantOp %uint CooperativeMatrixLengthKHR %M %m = {}
    %main = OpFunction %void None %action %start = OpLabel %changed = {}
    OpCooperativeMatrixStoreKHR %data %changed %zero %sixteen OpReturn OpFunctionEnd"""


def stored(constant, change="OpCopyObject %M %m"):
    """The pointer is untyped, so its stride is in bytes."""
    module = spirv.assemble(CONSTANTS.format(constant, change))
    return spirv.run(module, {(0, 0): np.ones(16, "u4")}, subgroup_size=8)[0, 0].tolist()


def test_constants():
    assert stored("OpConstantNull %M") == [0] * 16
    assert stored("OpSpecConstantComposite %M %length") == [2] * 16
    assert stored("OpConstantCompositeReplicateEXT %M %three") == [3] * 16
    with pytest.raises(spirv.ExecutionError, match="OpUndef"):
        stored("OpUndef %M")


def test_a_literal_index_must_be_within_the_length():
    assert stored("OpConstantNull %M", "OpCompositeInsert %M %four %m 1") == [0] * 8 + [4] * 8
    with pytest.raises(spirv.ExecutionError, match="the index is 2, but an invocation holds 2"):
        stored("OpConstantNull %M", "OpCompositeInsert %M %four %m 2")


def test_slang():
    module = glsl.slang(
        "compute",
        """using namespace linalg;
        RWStructuredBuffer<half> a, b; RWStructuredBuffer<float> c;
        typealias Tile<T : __BuiltinArithmeticType, let use : CoopMatMatrixUse> =
            CoopMat<T, MemoryScope.Subgroup, 16, 16, use>;
        static const CoopMatMatrixLayout ROWS = CoopMatMatrixLayout.RowMajor;
        [numthreads(32, 1, 1)] void main() {
            let x = Tile<half, CoopMatMatrixUse.MatrixA>.Load<ROWS>(a, 0, 16);
            let y = Tile<half, CoopMatMatrixUse.MatrixB>.Load<ROWS>(b, 0, 16);
            let z = Tile<float, CoopMatMatrixUse.MatrixAccumulator>.Load<ROWS>(c, 0, 16);
            coopMatMulAdd<float, false>(x, y, z).Store<ROWS>(c, 0, 16);
        }""",
    )
    a, b, c = operands("f2 f2 f4", 16, 16, 16)
    assert spirv.run(module, {"a": a, "b": b, "c": c})["c"].tolist() == product(a, b, c).tolist()


def test_a_stride_counts_in_what_the_pointer_points_to():
    module = shader(
        """for (uint n = 0; n < 3; n++) staged[n * 8 + gl_LocalInvocationIndex] =
            floatBitsToUint(vec4(0, 1, 2, 3) + 4 * (n * 8 + gl_LocalInvocationIndex));
        barrier(); C z; coopMatLoad(z, staged, start, stride, 0); STORE(z);""",
        declarations="shared uvec4 staged[24];",
    )
    assert run(module, push=(1, 3))[0, 2].tolist() == np.arange(96).reshape(8, 12)[:, 4:].tolist()
    assert run(module, push=(0, 0))[0, 2].tolist() == [list(range(8))] * 8


def test_a_pointer_to_long_vectors():
    code = """for (uint n = 0; n < 8; n++) rows[gl_LocalInvocationIndex][n] = n;
        barrier(); C z; coopMatLoad(z, rows, 0, 1, 0); STORE(z);"""
    text = spirv.disassemble(shader(code, declarations="shared vec4 rows[8];"))
    long_vector = "%eight = OpConstant %uint 8\n%v4float = OpTypeVectorIdEXT %float %eight"
    module = spirv.assemble(text.replace("%v4float = OpTypeVector %float 4", long_vector))
    assert run(module)[0, 2].tolist() == [list(range(8))] * 8


def test_device_addresses():
    module = shader(
        "C z; coopMatLoad(z, Far(uint64_t(start)).values, 0, stride, 1); STORE(z);",
        declarations="layout(buffer_reference, buffer_reference_align = 4) buffer Far {"
        "float values[]; };",
    )
    for address, kinds in [(4096, []), (4100, ["misaligned"])]:
        result = spirv.run(
            module, {(0, 2): SQUARE * 0, address: SQUARE}, push={"start": address, "stride": 8},
            specialization={0: 32}, check="report",
        )  # fmt: skip
        assert result[0, 2].tolist() == SQUARE.T.tolist()
        assert [found.kind for found in result.problems] == kinds


@pytest.mark.parametrize(("size", "tile"), [(8, 8), (16, 8), (32, 16)])
@pytest.mark.parametrize("check", [True, False])
def test_a_tiled_kernel(size, tile, check):
    path = reference.SHADERS / "kernels/matmul_cooperative.comp"
    side = 64
    a, b, c = operands("f2 f2 f4", side, side, side)
    result = spirv.run(
        reference.compile_glsl(path, "--target-env", "vulkan1.2"),
        {"A": a.ravel(), "B": b.ravel(), "C": c}, (2, 2), subgroup_size=size, check=check,
        specialization={"SIDE": side, "SUBGROUP": size, "TILE": tile},
    )  # fmt: skip
    assert result["C"].tolist() == product(a, b.T, c * 0).tolist()


@pytest.mark.parametrize(
    ("start", "stride", "kinds"),
    [
        (4, 8, []),
        (2, 8, ["misaligned"]),
        (0, 9, ["misaligned"]),
        (12, 8, ["out of bounds"]),
        (0, 12, ["out of bounds"]),
        (1 << 30, 8, ["out of bounds"]),
        (0, 1 << 30, ["out of bounds"]),  # in bytes, 32 bits of it are zero
    ],
)
@pytest.mark.parametrize("access", ["coopMatLoad", "coopMatStore"])
def test_bounds_and_alignment(access, start, stride, kinds):
    module = shader(f"C z = C(1); {access}(z, a, start, stride, 0); STORE(z);")
    assert findings(module, np.zeros(72, "f4"), push=(start, stride)) == kinds


@pytest.mark.parametrize(
    ("declarations", "array", "per_element"),
    [
        ("layout(binding = 1) buffer Two { float first[72], second[72]; } two;", "two.first", 1),
        ("struct Two { uvec4 first[18], second[18]; }; shared Two two;", "two.first", 4),
        ("shared float tiles[3][72];", "tiles[gl_WorkGroupID.x + 1]", 1),
    ],
)
@pytest.mark.parametrize("access", ["coopMatLoad", "coopMatStore"])
def test_a_matrix_must_stay_in_its_array(access, declarations, array, per_element):
    code = f"C z = C(1); {access}(z, {array}, start, stride, 0);"
    module = shader(code, declarations=declarations)
    for start, stride, is_outside in [(8, 8, False), (12, 8, True), (0, 12, True), (72, 0, True)]:
        push = start // per_element, stride // per_element
        assert findings(module, b=np.zeros(144, "f4"), push=push) == ["out of bounds"] * is_outside


def test_only_the_elements_past_the_array_are_out_of_bounds():
    module = shader(
        "C z; coopMatLoad(z, two.first, 8, 8, 0); c[gl_LocalInvocationIndex] = z[start];",
        declarations="layout(binding = 1) buffer Two { float first[64], second[64]; } two;",
    )
    b = np.arange(128, dtype="f4")
    assert run(module, b=b, push=(6, 0), ignore="unused read")[0, 2][0].tolist() == [*b[56:64]]
    with pytest.raises(spirv.ExecutionError, match="the index is 64, but the length is 64"):
        run(module, b=b, push=(7, 0), ignore="unused read")


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("z = coopMatMulAdd(A(1), B(1), C(1));", []),
        ("z = coopMatMulAdd(A(1), B(1), z);", ["undefined value"]),
        ("A x; x[0] = 1; z = coopMatMulAdd(x, B(1), C(1));", ["undefined value"]),
        ("B y; coopMatLoad(y, tile, 0, 8, 0); z = coopMatMulAdd(A(1), y, C(1));",
         ["undefined value"]),
        ("z = coopMatMulAdd(A(1.0 / start), B(0), C(1));", ["nan"]),
        ("z = C(1); z[stride] = 2;", ["out of bounds"]),
        ("coopMatStore(C(1), tile, 0, 8, 0); coopMatLoad(z, tile, 0, 8, 1);", ["data race"]),
        ("coopMatStore(C(1), tile, 0, 8, 0); barrier(); coopMatLoad(z, tile, 0, 8, 1);", []),
        ("z = C(1); if (gl_LocalInvocationIndex == 3) return;", ["non-uniform"]),
        ("coopMatLoad(z, a, gl_LocalInvocationIndex / 4 * 4, 0, 0);", ["non-uniform"]),
    ],
)  # fmt: skip
def test_findings(code, kinds):
    module = shader(f"C z; {code} STORE(z);", declarations="shared float tile[64];")
    assert findings(module) == kinds


def test_an_undefined_element_spoils_only_its_row():
    code = """A x; for (int n = 1; n < x.length(); n++) x[n] = 1;
        C z = coopMatMulAdd(x, B(1), C(0)); c[gl_LocalInvocationIndex] = z[start];"""
    assert findings(shader(code), push=(0, 0)) == ["undefined value"]
    assert findings(shader(code), push=(1, 0)) == []


def test_two_subgroups_that_store_one_matrix_race():
    module = shader("coopMatStore(C(gl_SubgroupID), c, gl_SubgroupID * start, 8, 0);")
    for start, kinds in [(64, []), (32, ["data race"])]:
        assert findings(module, c=np.zeros(128, "f4"), lanes=16, push=(start, 0)) == kinds


def test_a_trace_has_the_elements_of_its_invocation():
    trace = run(shader(PRODUCT), trace=(2, 0, 0)).trace
    (entry,) = [e for e in trace if e.instruction.opcode == spirv.Op.OpCooperativeMatrixMulAddKHR]
    assert list(entry.value) == product(SQUARE, SQUARE, SQUARE)[:, 2].tolist()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"M": 3, "N": 4}, "isn't a multiple of the subgroup's"),
        ({"M": 0}, "sides aren't from 1 to 1,024"),
        ({"M": 1 << 31}, "sides aren't from 1 to 1,024"),
        ({"size": 32, "lanes": 8}, "has 8 invocations and the subgroup size is 32"),
        ({"ORDER": 4202}, "the layout RowBlockedInterleavedARM"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(spirv.ExecutionError, match=words) as raised:
        run(shader(PRODUCT), **keywords)
    assert raised.value.kind == "unsupported"


def test_other_scopes_are_refused():
    code = "coopMatStore(coopmat<float, gl_ScopeWorkgroup, 8, 8, gl_MatrixUseA>(1), c, 0, 8, 0);"
    with pytest.raises(spirv.ExecutionError, match="scope isn't the subgroup"):
        run(shader(code))


def test_an_operand_of_the_wrong_kind_is_an_error_or_harmless():
    """Each id of each matrix instruction is replaced by one of each other kind."""
    code = OPERANDS + "z = coopMatMulAdd(x, y, z) * 2.0 + C(z[1] + z.length()); STORE(z);"
    lines = spirv.disassemble(shader(code, "f2 f2 f4"), raw_ids=True).splitlines()
    rows = [line.split() for line in lines]
    others = {(row[2], *row[3:4]): row[0] for row in rows if row[1:2] == ["="]}
    samples = list({key[0]: id for key, id in others.items()}.values())
    samples += [id for key, id in others.items() if key[0] == "OpLoad"]
    messages = set()
    for number, row in enumerate(rows):
        if not any(word in lines[number] for word in ("Matrix", "OpFAdd", "Construct")):
            continue
        for at in [at for at, word in enumerate(row) if at and word[0] == "%"]:
            for sample in samples[(number + at) % 3 :: 3]:
                changed = " ".join([*row[:at], sample, *row[at + 1 :]])
                text = "\n".join([*lines[:number], changed, *lines[number + 1 :]])
                try:
                    run(spirv.assemble(text), *[bytes(1024)] * 3, K=16, check="report")
                except spirv.Error as error:
                    messages.add(str(error))
    for name in "CooperativeMatrixMulAddKHR", "CooperativeMatrixLoadKHR", "FAdd":
        assert any(f"Op{name} break the rules of cooperative" in text for text in messages)


def test_doubles_are_multiplied_with_all_their_bits():
    """glslang has no matrices of doubles, so its floats are widened."""
    declarations = """\n#extension GL_KHR_cooperative_matrix : enable
        #extension GL_KHR_memory_scope_semantics : enable
        #define M(use) coopmat<float, gl_ScopeSubgroup, 1, 1, gl_MatrixUse##use>"""
    product = "coopMatMulAdd(M(A)(data[0]), M(B)(3), M(Accumulator)(1))"
    module = glsl.compute(f"coopMatStore({product}, data, 0, 1, 0);", declarations, kind="float")
    text = str(module).replace("OpTypeFloat 32", "OpTypeFloat 64").replace("Stride 4", "Stride 8")
    result = spirv.run(text, {"D": np.array([2.0**40 + 1])}, subgroup_size=1)
    assert result["D"][0] == 3 * 2**40 + 4
