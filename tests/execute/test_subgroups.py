"""Subgroup operations at every size, with lanes that are idle or missing, by their definitions."""

import functools

import numpy as np
import pytest
from execution.tables import Launch, Table, verdict
from glsl import compute

import spirv

# The size of a subgroup, and a launch. Most leave the last subgroup of a workgroup partly empty.
SIZES = {
    1: Launch(3, 2), 4: Launch(10, 3), 8: Launch(100, 3), 32: Launch(48, 5), 64: Launch(64, 2),
    128: Launch(230, 2),
}  # fmt: skip
EXTENSIONS = ["KHR_shader_subgroup_rotate", "ARB_shader_ballot", "ARB_shader_group_vote"]
EXTENSIONS += [f"EXT_shader_subgroup_extended_types_{t}" for t in ("int8", "int64", "float16")]
EXTENSIONS += ["EXT_shader_quad_control"]


def run(expressions, type, size, values, active):
    """A row for each expression of `a`, with a value for each invocation."""
    body = "".join(f"rows[{n} * COUNT + i] = T({text});" for n, text in enumerate(expressions))
    case = f"T a = given[i]; uint me = gl_SubgroupInvocationID; if (seen[i] != 0) {{ {body} }}"
    resources = {"Seen": active.astype("u8"), "Given": values}
    resources["Rows"] = np.zeros((len(expressions), len(values)), values.dtype)
    keywords = {"subgroup_size": size, "COUNT": len(values)}
    checked, unchecked = (
        table_of(case).run(case, SIZES[size], resources, type, check=check, **keywords)
        for check in (True, False)
    )
    assert verdict(checked) is None, checked
    assert checked["Rows"].tobytes() == unchecked["Rows"].tobytes()
    return checked["Rows"]


@functools.cache
def table_of(case):
    declarations = """layout(binding = 1) readonly buffer Given { T given[]; };
        layout(binding = 2) buffer Rows { T rows[]; };
        #define SIZE gl_SubgroupSize
        uint digest(uvec4 v) { return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }
        bool is_active(uint lane) {
            uvec4 lanes = subgroupBallot(true);
            return lane < gl_SubgroupSize && subgroupBallotBitExtract(lanes, lane);
        }"""
    return Table([case], declarations, ["COUNT"], EXTENSIONS)


def subgroups(size, values, active):
    """For each subgroup: its first invocation, and the values of its active lanes."""
    launch = SIZES[size]
    for group in range(0, launch.count, launch.size):
        for first in range(group, group + launch.size, size):
            lanes = range(first, min(first + size, group + launch.size))
            yield first, {lane - first: values[lane].item() for lane in lanes if active[lane]}


def some_lanes(size):
    """All are active in the first workgroup, and in the others about two in three."""
    launch = SIZES[size]
    active = np.random.default_rng(size).random(launch.count) < 0.65
    return active | (np.arange(launch.count) < launch.size)


def check(table, type, size, values):
    """The table's functions take the subgroup's active values by lane, and one of those lanes."""
    active = some_lanes(size)
    groups = list(subgroups(size, values, active))
    for (text, rule), row in zip(
        table.items(), run(table, type, size, values, active), strict=True
    ):
        right = [rule(lanes, me) for _, lanes in groups for me in lanes]
        assert row[active].tolist() == right, text
        assert not row[~active].any(), text


def digest(lanes):
    bits = sum(1 << lane for lane in lanes)
    return sum((2 * n + 1) * (bits >> 32 * n) for n in range(4)) % 2**32


def odd(lanes):
    return [lane for lane, value in lanes.items() if value & 1]


@pytest.mark.parametrize("size", SIZES)
def test_votes_ballots_and_masks(size):
    ballot = "subgroupBallot((a & 1) != 0)"
    table = {
        "gl_SubgroupSize": lambda v, me: size,
        "me": lambda v, me: me,
        "subgroupElect()": lambda v, me: me == min(v),
        "subgroupAll(a % 16 != 0)": lambda v, me: all(a % 16 for a in v.values()),
        "subgroupAny(a % 16 == 0)": lambda v, me: not all(a % 16 for a in v.values()),
        "allInvocationsARB(a % 16 != 0)": lambda v, me: all(a % 16 for a in v.values()),
        "anyInvocationARB(a % 16 == 0)": lambda v, me: not all(a % 16 for a in v.values()),
        "allInvocationsEqualARB(me < 8)": lambda v, me: len({n < 8 for n in v}) == 1,
        "subgroupAllEqual(uvec3(1, me / 8, 2))": lambda v, me: len({n // 8 for n in v}) == 1,
        "subgroupAllEqual(uint64_t(me / 8) << 32)": lambda v, me: len({n // 8 for n in v}) == 1,
        "subgroupAllEqual(uintBitsToFloat(a << 31))": lambda v, me: True,
        f"digest({ballot})": lambda v, me: digest(odd(v)),
        "ballotARB(a % 2 == 1) >> 16": lambda v, me: sum(1 << n for n in odd(v)) % 2**48 >> 16,
        f"subgroupBallotBitCount({ballot})": lambda v, me: len(odd(v)),
        f"subgroupBallotInclusiveBitCount({ballot})": lambda v, me: sum(n <= me for n in odd(v)),
        f"subgroupBallotExclusiveBitCount({ballot})": lambda v, me: sum(n < me for n in odd(v)),
        f"subgroupInverseBallot({ballot})": lambda v, me: v[me] & 1,
        f"subgroupBallotBitExtract({ballot}, a % SIZE)": lambda v, me: v[me] % size in odd(v),
        "subgroupBallotBitCount(uvec4(~0u))": lambda v, me: size,
        "subgroupBallotFindMSB(uvec4(~0u))": lambda v, me: size - 1,
        "subgroupBallotFindLSB(gl_SubgroupGeMask)": lambda v, me: me,
        "subgroupBallotFindMSB(gl_SubgroupLeMask)": lambda v, me: me,
        "digest(gl_SubgroupEqMask)": lambda v, me: digest([me]),
        "digest(gl_SubgroupGeMask)": lambda v, me: digest(range(me, size)),
        "digest(gl_SubgroupGtMask)": lambda v, me: digest(range(me + 1, size)),
        "digest(gl_SubgroupLeMask)": lambda v, me: digest(range(me + 1)),
        "digest(gl_SubgroupLtMask)": lambda v, me: digest(range(me)),
    }  # fmt: skip
    check(table, "uint", size, np.random.default_rng(1).integers(0, 2**32, SIZES[size].count, "u4"))


# Each with the lane that it reads, in GLSL and in Python.
SHUFFLES = {
    "subgroupShuffle(a, me * 7 % SIZE)": ("me * 7 % SIZE", lambda me, s: me * 7 % s),
    "subgroupShuffleXor(a, 3)": ("me ^ 3", lambda me, s: me ^ 3),
    "subgroupShuffleUp(a, 2)": ("me - 2", lambda me, s: me - 2),
    "subgroupShuffleDown(a, 3)": ("me + 3", lambda me, s: me + 3),
    "subgroupBroadcast(a, 2)": ("2", lambda me, s: 2),
    "subgroupRotate(a, 3)": ("(me + 3) % SIZE", lambda me, s: (me + 3) % s),
    "subgroupClusteredRotate(a, 3, 2)": ("me ^ 1", lambda me, s: me ^ 1),
    "subgroupQuadBroadcast(a, 1)": ("me / 4 * 4 + 1", lambda me, s: me // 4 * 4 + 1),
    "subgroupQuadSwapHorizontal(a)": ("me ^ 1", lambda me, s: me ^ 1),
    "subgroupQuadSwapVertical(a)": ("me ^ 2", lambda me, s: me ^ 2),
    "subgroupQuadSwapDiagonal(a)": ("me ^ 3", lambda me, s: me ^ 3),
    "subgroupShuffleXor(u64vec3(1, a, 2), 1).y": ("me ^ 1", lambda me, s: me ^ 1),
}  # fmt: skip


@pytest.mark.parametrize("size", list(SIZES)[1:])
def test_shuffles(size):
    """A lane that reads an idle one gets an undefined value, and so takes zero in its place."""
    table = {
        f"mix(T(0), {text}, is_active({lane}))": (
            lambda v, me, source=source: v.get(source(me, size), 0)
        )
        for text, (lane, source) in SHUFFLES.items()
    }
    table["subgroupBroadcastFirst(a)"] = lambda v, me: v[min(v)]
    table["readFirstInvocationARB(uint(a))"] = lambda v, me: v[min(v)] % 2**32
    table["readInvocationARB(uint(a), subgroupMax(me))"] = lambda v, me: v[max(v)] % 2**32
    values = np.random.default_rng(2).integers(0, 2**64, SIZES[size].count, "u8")
    check(table, "uint64_t", size, values)


TYPES = {
    "int8_t": "i1", "uint16_t": "u2", "int": "i4", "int64_t": "i8", "uint64_t": "u8",
    "float16_t": "f2", "double": "f8",
}  # fmt: skip


def reductions(dtype):
    """The function and the identity of each."""
    if dtype.kind == "f":
        least, most, bitwise = -np.inf, np.inf, {}
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        bitwise = {"And": (np.bitwise_and, ~dtype.type(0)), "Or": (np.bitwise_or, 0)}
        bitwise["Xor"] = np.bitwise_xor, 0
    arithmetic = {"Add": (np.add, 0), "Mul": (np.multiply, 1)}
    return arithmetic | {"Min": (np.minimum, most), "Max": (np.maximum, least)} | bitwise


def check_reductions(type, size, values, operations, operand="a"):
    forms = ["subgroup{}({})", "subgroupInclusive{}({})", "subgroupExclusive{}({})"]
    forms.append("subgroupClustered{}({}, 4)")
    texts = [form.format(name, operand) for name in operations for form in forms]
    active = some_lanes(size)
    rows = iter(zip(texts, run(texts, type, size, values, active), strict=True))
    for function, identity in operations.values():
        rights = [], [], [], []
        for _, lanes in subgroups(size, values, active):
            column = np.array([identity, *lanes.values()], values.dtype)
            scan, quads = function.accumulate(column, dtype=column.dtype), np.array([*lanes]) // 4
            clusters = [function.reduce(column[1:][quads == n], dtype=column.dtype) for n in quads]
            parts = [scan[-1]] * len(lanes), scan[1:], scan[:-1], clusters
            for right, part in zip(rights, parts, strict=True):
                right.extend(part)
        for right, (text, row) in zip(rights, rows, strict=False):
            assert (row[active] == right).all(), text


@pytest.mark.parametrize("size", [4, 32, 128])
@pytest.mark.parametrize("type", TYPES)
def test_reductions_and_scans(type, size):
    """Floats are 1 and -1 with a few 2 and -0.5, so that no order of summing rounds."""
    dtype, random, count = np.dtype(TYPES[type]), np.random.default_rng(3), SIZES[size].count
    if dtype.kind == "f":
        values = random.choice([1, -1, 2, -0.5], count, p=[0.45, 0.45, 0.05, 0.05]).astype(dtype)
    else:
        values = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    check_reductions(type, size, values, reductions(dtype))


@pytest.mark.parametrize("size", [4, 32])
def test_logical_reductions(size):
    operations = {"And": (np.bitwise_and, 1), "Or": (np.bitwise_or, 0), "Xor": (np.bitwise_xor, 0)}
    values = np.random.default_rng(4).integers(0, 2, SIZES[size].count, "u4")
    check_reductions("uint", size, values, operations, "a != 0")


@pytest.mark.parametrize("size", [4, 32])
def test_vectors_and_quads(size):
    def quad(lanes, me):
        return [value % 3 != 0 for lane, value in lanes.items() if lane // 4 == me // 4]

    table = {
        "subgroupAdd(uvec3(1, 2, a)).z": lambda v, me: sum(v.values()),
        "subgroupQuadAll(a % 3 != 0)": lambda v, me: all(quad(v, me)),
        "subgroupQuadAny(a % 3 == 0)": lambda v, me: not all(quad(v, me)),
    }
    check(table, "uint", size, np.random.default_rng(5).integers(0, 999, SIZES[size].count, "u4"))


def test_the_older_extension_reads_a_lane_too():
    extension = "\n#extension GL_ARB_shader_ballot : require\n"
    module = compute(
        "data[i] = readInvocationARB(i * 10, 3) + readFirstInvocationARB(i);", extension, 8
    )
    result = spirv.run(module, {"D": np.zeros(8, "u4")}, subgroup_size=4)
    assert result["D"].tolist() == [30] * 4 + [74] * 4
    varied = compute("data[i] = readInvocationARB(i, i % 2);", extension, 8)
    (finding,) = spirv.run(varied, {"D": bytes(32)}, check="report").problems
    assert finding.kind == "non-uniform"
