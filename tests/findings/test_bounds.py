"""An index past the end is a fault in every kind of memory, and harmless without checks."""

import itertools

import numpy as np
import pytest
from execution.tables import LANES, WIDTHS, Launch, Table, verdict

LENGTH, ADDRESS = 4, 0x7_0000_1000
VALUES = [11, 12, 13, 14]
DECLARATIONS = (
    """
layout(binding = 1) buffer Open { T before; T open[]; };
layout(binding = 2) buffer Fixed { T before; T slots[4]; T after; } sized;
layout(binding = 3, scalar) uniform Uniform { T before; T slots[4]; T after; } uniforms;
layout(binding = 4) buffer Many { T slot; } many[4];
layout(push_constant) uniform Push { T before; T slots[4]; T after; } pushed;
layout(buffer_reference, buffer_reference_align = 8) buffer Far { T slots[]; };
layout(buffer_reference, buffer_reference_align = 8) buffer Near { T slots[4]; };
struct Nested { T before; T slots[4]; T after; };
shared T tile[4];
T private_slots[4];"""
    + f"uint64_t address = {ADDRESS}ul;"
)
FILL = "for (uint n = 0; n < 4; n++) {} = T(11 + n);"
# How an element is spelt, and what fills the memory.
MEMORIES = {
    "runtime array": ("open[{}]", ""),
    "array in a buffer": ("sized.slots[{}]", ""),
    "descriptor array": ("many[nonuniformEXT({})].slot", ""),
    "address": ("Far(address).slots[{}]", ""),
    "array at an address": ("Near(address).slots[{}]", ""),
    "workgroup": ("tile[{}]", "if (local == 0) FILL barrier();"),
    "private": ("private_slots[{}]", "FILL"),
    "function": ("slots[{}]", "T slots[4]; FILL"),
    "inner array": ("nested[1].slots[{}]", "Nested nested[3]; FILL"),
    "uniform": ("uniforms.slots[{}]", ""),
    "push constant": ("pushed.slots[{}]", ""),
}
WRITABLE = list(MEMORIES)[:-2]
PAST_THE_END = [LENGTH, 2**32 - 1, 2**31, 2**30, 2**29]


def case(memory, access):
    element, filling = MEMORIES[memory]
    start = filling.replace("FILL", FILL.format(element.format("n")))
    chosen, all_of_them = element.format("index"), [element.format(n) for n in range(LENGTH)]
    total = " + ".join(f"(uint({text}) << {8 * n})" for n, text in enumerate(all_of_them))
    return start + {
        "read": f"uint index = i == LANE ? INDEX : i % 4; seen[i] = {chosen};",
        "uniform read": f"uint index = 0; while (index != INDEX % 8) index++; seen[i] = {chosen};",
        # The other lanes hold a wild index, but don't use it.
        "write": f"""uint index = i == LANE ? INDEX : 77;
            if (i == LANE) {{ {chosen} = T(99); seen[i] = {total}; }}""",
    }[access]  # fmt: skip


CASES = [case(memory, access) for memory in MEMORIES for access in ("read", "uniform read")]
TABLE = Table(CASES + [case(m, "write") for m in WRITABLE], DECLARATIONS, ["LANE", "INDEX"])


def run(memory, access, type, launch, lane, index, check=True):
    closed, open = (np.array([1, *VALUES, *end], WIDTHS[type]) for end in ([2], []))
    resources = {"Open": open, "sized": closed, "uniforms": closed, ADDRESS: open[1:]}
    resources["many"] = [np.array([value], WIDTHS[type]) for value in VALUES]
    keywords = {"push": closed, "check": check, "LANE": lane, "INDEX": index}
    return TABLE.run(case(memory, access), launch, resources, type, **keywords)


def lanes_and_indices(type):
    """The widths share the lanes out between them."""
    return list(zip(LANES, itertools.cycle(PAST_THE_END)))[list(WIDTHS).index(type) :: len(WIDTHS)]


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("type", WIDTHS)
def test_reads(type, memory):
    for (launch, lane), index in lanes_and_indices(type):
        fault = run(memory, "read", type, launch, lane, index)
        assert verdict(fault) == ("out of bounds", lane), (launch, index)
        if memory != "address":
            assert f"the index is {np.uint32(index).view('i4')}, but the length is 4" in str(fault)
        right = np.resize(VALUES, launch.count)
        right[lane] = VALUES[-1]
        assert (run(memory, "read", type, launch, lane, LENGTH - 1)["Seen"] == right).all()
        right[lane] = 0
        assert (run(memory, "read", type, launch, lane, index, False)["Seen"] == right).all()


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("type", ["uint8_t", "uint"])
def test_reads_by_all_lanes_at_one_index(type, memory):
    def read(index, check=True):
        return run(memory, "uniform read", type, Launch(7, 3), 0, index, check)

    assert verdict(read(LENGTH)) == ("out of bounds", 0)
    assert set(read(LENGTH - 1)["Seen"]) == {VALUES[-1]}
    assert set(read(LENGTH, check=False)["Seen"]) == {0}


@pytest.mark.parametrize("memory", WRITABLE)
@pytest.mark.parametrize("type", WIDTHS)
def test_writes(type, memory):
    def elements(result):
        return list(int(result["Seen"][lane]).to_bytes(LENGTH, "little"))

    for (launch, lane), index in lanes_and_indices(type):
        fault = run(memory, "write", type, launch, lane, index)
        assert verdict(fault) == ("out of bounds", lane), (launch, index)
        assert elements(run(memory, "write", type, launch, lane, LENGTH - 1)) == [*VALUES[:-1], 99]
        dropped = run(memory, "write", type, launch, lane, index, check=False)
        assert elements(dropped) == VALUES
        assert dropped["sized"].tolist() == [1, *VALUES, 2]


PEEK, POKE = "seen[i] = Far(BASE).value;", "Far(BASE).value = T(5);"
ADDRESSES = Table(
    [PEEK, POKE],
    """layout(buffer_reference, buffer_reference_align = 1) buffer Far { T value; };
    layout(push_constant) uniform Push { uint64_t BASE; };""",
)


@pytest.mark.parametrize("case", [PEEK, POKE])
@pytest.mark.parametrize("type", WIDTHS)
def test_a_value_must_lie_wholly_in_one_buffer(type, case):
    width = np.dtype(WIDTHS[type]).itemsize
    buffers = {ADDRESS: bytes(3 * width - 1), ADDRESS + 64: bytes(width), ADDRESS - 64: bytes(8)}

    def use(address):
        return ADDRESSES.run(case, Launch(1, 1), buffers, type, push={"BASE": address})

    assert [verdict(use(ADDRESS + offset)) for offset in (0, width, 64)] == [None] * 3
    message = f"{width} bytes at offset {2 * width} are outside its {3 * width - 1} bytes"
    assert message in str(use(ADDRESS + 2 * width))
    assert "null, or leads to no buffer" in str(use(0))
    for address in ADDRESS - width, ADDRESS + 2**32, ADDRESS % 2**32:
        assert verdict(use(address)) == ("out of bounds", 0)


INDEXED = {
    type: f"seen[i] = slots[indices[i].as_{type}];" for type in ("int8_t", "int16_t", "int64_t")
}
ATOMIC = "seen[i] = atomicAdd(slots[indices[i].as_int], 1);"
ODD_INDICES = Table(
    [*INDEXED.values(), ATOMIC],
    """struct Index { int64_t as_int64_t; int as_int; int16_t as_int16_t; int8_t as_int8_t; };
    layout(binding = 1) readonly buffer Indices { Index indices[]; };
    layout(binding = 2) buffer Slots { uint slots[]; };""",
    extensions=["EXT_shader_64bit_indexing"],
)


def run_with_index(case, index, check=True):
    rows = np.zeros(2, np.dtype("i8, i4, i2, i1", align=True))
    rows[1] = tuple(np.array(index).astype(rows.dtype[n]) for n in range(4))
    resources = {"Indices": rows, "Slots": np.arange(70_000, dtype="u4") + 1}
    return ODD_INDICES.run(case, Launch(2, 1), resources, check=check)


@pytest.mark.parametrize("case", [*INDEXED.values(), ATOMIC])
def test_a_negative_index_of_any_width_is_outside(case):
    assert run_with_index(case, 100)["Seen"][1] == 101
    assert verdict(run_with_index(case, -1)) == ("out of bounds", 1)
    assert run_with_index(case, -1, check=False)["Seen"][1] == 0
