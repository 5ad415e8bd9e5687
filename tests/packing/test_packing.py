"""pack and unpack, against NumPy's conversions and against offsets that the tests choose."""

import array
import ctypes
import pickle
import re
import struct
from collections import OrderedDict, deque
from fractions import Fraction
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import spirv

INTEGERS = [f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = ["f2", "f4", "f8"]
TYPES = "\n".join(
    [f"%{name} = OpTypeInt {8 * int(name[1])} {int(name[0] == 'i')}" for name in [*INTEGERS, "u3"]]
    + [f"%{name} = OpTypeFloat {8 * int(name[1])}" for name in FLOATS]
    + ["%bf = OpTypeFloat 16 BFloat16KHR", "%two = OpConstant %u4 2"]
    + ["%vec3 = OpTypeVector %f4 3", "%mat2x3 = OpTypeMatrix %vec3 2"]
)


def structure(id, *members, name="S"):
    """Each member is a name, a type, an offset, and any decorations."""
    lines = [f'OpName {id} "{name}"']
    for index, (member, _, offset, *decorations) in enumerate(members):
        lines.append(f'OpMemberName {id} {index} "{member}"')
        lines += [f"OpMemberDecorate {id} {index} {d}" for d in (f"Offset {offset}", *decorations)]
    return "\n".join([*lines, f"{id} = OpTypeStruct {' '.join(m[1] for m in members)}\n"])


def repeated(id, element, stride, length="%two"):
    kind = f"OpTypeArray {element} {length}" if length else f"OpTypeRuntimeArray {element}"
    return f"OpDecorate {id} ArrayStride {stride}\n{id} = {kind}\n"


def block(*members, types=""):
    text = f"""{TYPES}\n{types}{structure("%block", *members)}
        OpDecorate %block Block
        OpDecorate %b Binding 0
        %pointer = OpTypePointer StorageBuffer %block
        %b = OpVariable %pointer StorageBuffer"""
    lines = sorted(map(str.strip, text.splitlines()), key=lambda line: line.startswith("%"))
    header = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
    return spirv.reflect(spirv.assemble(header + "\n".join(lines))).bindings[0]


def numbers(dtype, stride=None):
    return block(("x", "%a", 0), types=repeated("%a", f"%{dtype}", stride or dtype[1], None))


def floats(data):
    return np.frombuffer(data, "f4").tolist()


NUMBERS = {dtype: numbers(dtype) for dtype in INTEGERS + FLOATS}
SCENE = block(
    ("count", "%u1", 0),
    ("bits", "%bf", 2),
    ("m", "%mat2x3", 16, "MatrixStride 16", "ColMajor"),
    ("pair", "%pair", 48),
    ("lights", "%lights", 80),
    types=repeated("%pair", "%vec3", 16)
    + structure("%light", ("color", "%vec3", 0), ("id", "%i4", 12))
    + repeated("%lights", "%light", 16, None),
)


@pytest.mark.parametrize("to", FLOATS)
@given(st.sampled_from(INTEGERS + FLOATS).flatmap(lambda dtype: arrays(dtype, 5)))
def test_floats_are_rounded_as_numpy_rounds_them(to, values):
    with np.errstate(all="ignore"):
        expected = values.astype(to)
    for form in values, values.tolist():
        np.testing.assert_array_equal(np.frombuffer(NUMBERS[to].pack(form), to), expected)


def test_a_double_is_rounded_to_a_half_only_once():
    halves = np.arange(0x7BFF, dtype="u2").view("f2").astype("f8")
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    assert NUMBERS["f2"].pack(values) == values.astype("f2").tobytes()


@pytest.mark.parametrize("to", INTEGERS)
def test_an_integer_must_fit_exactly(to):
    least, most = np.iinfo(to).min, np.iinfo(to).max
    for value in least - 1, least, -1, 0, most, most + 1, 2.0, 2.5, -0.5, float(least), most + 1.0:
        forms = [[value]] + [
            np.array([value], dtype)
            for dtype in (["f8"] if isinstance(value, float) else INTEGERS)
            if dtype == "f8" or np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
        ]
        for form in forms:
            if least <= value <= most and value == int(value):
                assert NUMBERS[to].pack(form) == np.array(int(value), to).tobytes()
            else:
                with pytest.raises(spirv.Error, match=re.escape(f": {value} doesn't fit")):
                    NUMBERS[to].pack(form)


@pytest.mark.parametrize("form", [list, deque])
def test_large_and_small_integers_mix(form):
    assert NUMBERS["u8"].pack(form([2**64 - 1, 1.0])) == struct.pack("<2Q", 2**64 - 1, 1)


@pytest.mark.parametrize(
    "value",
    [
        (True, 2, 3.0),
        range(1, 4),
        bytearray([1, 2, 3]),
        array.array("h", [1, 2, 3]),
        (ctypes.c_double * 3)(1, 2, 3),
        [np.float16(1), np.array(2), np.longdouble(3)],
        [Fraction(1), spirv.enums.Dim.Dim3D, np.array(3, object)],
        *(np.array([1, 2, 3], dtype) for dtype in (">f4", ">i2", "g", object)),
        np.array([3, 0, 2, 0, 1], "f4")[::-2],
        SimpleNamespace(__array__=lambda dtype=None, copy=None: np.arange(1, 4)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_whatever_numpy_takes_for_numbers(value):
    assert floats(NUMBERS["f4"].pack({"x": value})) == [1, 2, 3]
    assert NUMBERS["i1"].pack({"x": value}) == b"\1\2\3"


LIGHTS = [{"id": -1}, {"color": (1, 2, 3), "id": 7}]
RECORDS = np.array([(-1, 0), (7, (1, 2, 3))], [("id", "i8"), ("color", "f8", 3)])


@pytest.mark.parametrize(
    "lights",
    [LIGHTS, deque(LIGHTS), tuple(map(MappingProxyType, LIGHTS)), np.array(LIGHTS), RECORDS],
    ids=["list", "deque", "mappings", "objects", "records"],
)
def test_an_array_of_structs(lights):
    data = SCENE.pack(OrderedDict(lights=lights))
    assert data == bytes(80) + struct.pack("<3fi3fi", 0, 0, 0, -1, 1, 2, 3, 7)
    back = SCENE.unpack(data + b"part of a third")["lights"]
    assert [(light["color"].tolist(), light["id"]) for light in back] == [
        ([0, 0, 0], -1),
        ([1, 2, 3], 7),
    ]
    assert type(back[0]["id"]) is np.int32


@pytest.mark.parametrize("form", [list, np.array])
def test_what_is_left_out_is_zero(form):
    data = SCENE.pack({"pair": form([[1, 2, 3]]), "bits": 0x3F80})
    assert data == struct.pack("<2xH44x3f20x", 0x3F80, 1, 2, 3)
    assert SCENE.pack({"pair": form([])}) == bytes(80)


@pytest.mark.parametrize("form", [list, np.array, np.asfortranarray])
@pytest.mark.parametrize(
    ("order", "transposed", "matrix", "stored"),
    [
        ("ColMajor", False, [[1, 2], [3, 4], [5, 6]], [1, 3, 5, 0, 2, 4, 6, 0]),
        ("RowMajor", False, [[1, 2], [3, 4], [5, 6]], [1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0]),
        ("ColMajor", True, [[1, 2, 3], [4, 5, 6]], [1, 2, 3, 0, 4, 5, 6, 0]),
        ("RowMajor", True, [[1, 2, 3], [4, 5, 6]], [1, 4, 0, 0, 2, 5, 0, 0, 3, 6, 0, 0]),
    ],
)
def test_a_matrix_is_rows_of_the_source(order, transposed, matrix, stored, form):
    layout = block(("m", "%mat2x3", 0, "MatrixStride 16", order))
    layout.transposed = transposed
    data = layout.pack({"m": form(matrix)})
    assert floats(data) == stored
    assert layout.unpack(data)["m"].tolist() == matrix


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("_Array_std140_float3", [[1, 2, 3], [4, 5, 6]]),
        ("_MatrixStorage_float2x3", [[1, 2, 3], [4, 5, 6]]),
        ("_MatrixStorage_float3x2_ColMajor", [[1, 4], [2, 5], [3, 6]]),
    ],
)
def test_slangs_wrappers_are_seen_through(name, value):
    def holding(name):
        wrapper = structure("%wrapper", ("data", "%a", 4), name=name)
        types = repeated("%a", "%vec3", 12) + wrapper
        return block(("first", "%f4", 0), ("m", "%wrapper", 4), types=types)

    data = holding(name).pack({"m": value})
    assert floats(data) == [0, 0, 1, 2, 3, 4, 5, 6]
    assert holding(name).unpack(data)["m"].tolist() == value
    assert list(holding("Plain").unpack(data)["m"]) == ["data"]


def test_a_blocks_only_struct_needs_no_name():
    layout = block(("s", "%s", 4), types=structure("%s", ("a", "%f4", 0), ("b", "%f4", 4)))
    assert floats(layout.pack({"b": 1})) == floats(layout.pack({"s": {"b": 1}})) == [0, 0, 1]


@pytest.mark.parametrize("name", ["", "@data", "__member0"])
def test_a_structured_buffers_member_takes_any_key(name):
    layout = block((name, "%a", 0), types=repeated("%a", "%u1", 1, None))
    assert layout.pack([1, 2]) == layout.pack({"any": [1, 2]}) == b"\1\2"
    assert list(layout.unpack(b"\1\2")) == ["data"]
    with pytest.raises(spirv.Error, match="no member is named 'any'"):
        NUMBERS["u1"].pack({"any": [1, 2]})


def test_members_that_lack_or_share_a_name_get_keys():
    layout = block(*((name, "%u1", at) for at, name in enumerate(["member2", "a", "", "a"])))
    values = {"member2": 1, "a": 2, "member2_": 3, "member3": 4}
    assert layout.pack(values) == b"\1\2\3\4"
    assert layout.unpack(b"\1\2\3\4") == values
    assert layout.dtype().names == tuple(values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "the block: expected a dict of members, not []"),
        ({"cuont": 1}, "the block: no member is named 'cuont'; did you mean 'count'?"),
        ({"lights": [{}, {5: 1}]}, "lights[1]: no member is named 5; it has color, id"),
        ({"lights": {}}, "lights: expected a list, not {}"),
        ({"lights": "ab"}, "lights: expected a list, not 'ab'"),
        ({"lights": [{"id": np.nan}]}, "lights[0].id: nan doesn't fit int"),
        ({"lights": range(2**28)}, "lights: a packed block is limited to 4 GiB"),
        ({"count": [1]}, "count: expected one number, not the shape (1,)"),
        ({"count": "1"}, "count: expected numbers that fit uint8_t, not '1'"),
        ({"count": b"1"}, "count: expected numbers that fit uint8_t, not b'1'"),
        ({"count": 1j}, "count: expected numbers that fit uint8_t, not 1j"),
        ({"bits": 1.0}, "bits: expected the bits of bfloat16_t, not 1.0"),
        ({"m": 1}, "m: expected the shape (3, 2), not one number"),
        ({"m": np.eye(3)}, "m: expected the shape (3, 2), not the shape (3, 3)"),
        ({"m": np.ones((2, 2))}, "m: expected the shape (3, 2), not the shape (2, 2)"),
        ({"pair": [[1, 2]]}, "pair: expected the shape (2, 3), not the shape (1, 2)"),
        ({"m": [[1, 2], [3]]}, "m: its rows differ in length"),
        ({"m": [[1, 2], [3], [5, 6]]}, "m[1]: expected the shape (2,), not the shape (1,)"),
        ({"pair": np.ones((3, 3))}, "pair: it has room for 2 elements, not 3"),
        ({"pair": [[1, None, 3]]}, "pair[0][1]: expected numbers that fit float, not None"),
        ({"pair": [[1, 2, 10**400]]}, f"pair[0][2]: {10**59} doesn't fit float"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_wrong_value_is_named(values, message):
    with pytest.raises(spirv.Error) as caught:
        SCENE.pack(values)
    assert str(caught.value) == message


def test_a_layout_that_makes_no_sense_is_refused():
    with pytest.raises(spirv.Error, match="x: the host can't hold a uint24_t"):
        numbers("u3").pack([1])
    with pytest.raises(spirv.Error, match="x: the host can't hold a uint24_t"):
        numbers("u3").unpack(bytes(6))
    with pytest.raises(spirv.Error, match="x: its layout doesn't fit inside the block"):
        numbers("f4", stride=2).pack([1, 2])
    stacked = block(("x", "%a", 0), ("y", "%f4", 0), types=repeated("%a", "%f4", 0))
    with pytest.raises(spirv.Error, match="x: its strides make its elements overlap"):
        stacked.unpack(bytes(4))
    with pytest.raises(spirv.Error, match="takes 80 bytes, but the data has 79"):
        SCENE.unpack(bytes(79))


@given(st.data())
def test_no_offset_or_stride_leads_outside_the_block(data):
    layout = pickle.loads(pickle.dumps(SCENE))
    values = SCENE.unpack(bytes(range(112)))
    member = data.draw(st.sampled_from([*layout.members, *layout.members[-1].members]))
    number = data.draw(st.integers(0, 120) | st.sampled_from([2**32, 2**63, 2**64 - 1]))
    field = data.draw(st.sampled_from(["offset", "matrix_stride", "array_strides"]))
    setattr(member, field, (number,) if field == "array_strides" else number)
    try:
        packed = layout.pack(values)
        assert list(layout.unpack(packed)) == list(values)
    except spirv.Error as error:
        assert re.search("inside the block|overlap|4 GiB", str(error))


def test_a_value_that_changes_its_container_does_no_harm():
    def emptying(container):
        def convert(dtype=None, copy=None):
            container.clear()
            return np.array(1)

        return SimpleNamespace(__array__=convert)

    values, items = {}, []
    values |= {"count": emptying(values), "bits": 2}
    assert SCENE.pack(values) == b"\1" + bytes(79)
    items += [emptying(items), 2]
    with pytest.raises(IndexError):
        NUMBERS["f4"].pack(items)


def test_unpacked_arrays_are_copies_of_any_buffer():
    data = np.arange(8, dtype="u1")
    assert NUMBERS["u1"].unpack(data[::2])["x"].tolist() == [0, 2, 4, 6]
    NUMBERS["u1"].unpack(data)["x"][0] = 9
    assert data[0] == 0
