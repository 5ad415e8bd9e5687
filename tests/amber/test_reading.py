"""Scripts without shaders: data, layouts, expectations, and what is wrong with a script."""

import struct

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from scripts import PIPELINE, amber, played, problems

from spirv._amber.player import read_script
from spirv._amber.playing import is_script, play
from spirv._amber.tokens import ScriptError

SCALARS = {
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "int64": "q", "uint64": "Q", "float16": "e", "float": "f", "double": "d",
}  # fmt: skip


def bytes_of(text):
    """Those of the buffer b."""
    script = read_script(f"#!amber\n{text}\nEXPECT b EQ_BUFFER b", "test.amber")
    return bytes(script.commands[0][1].storage.data)


@pytest.mark.parametrize(
    ("declaration", "layout", "numbers"),
    [
        ("vec3<float> DATA 1 2 3 4 5 6 END", "3f4x3f4x", range(1, 7)),
        ("R32G32B32_SFLOAT DATA 1 2 3 4 5 6 END", "6f", range(1, 7)),
        ("mat2x2<float> DATA 1 2 3 4 END", "4f", range(1, 5)),
        ("mat2x2<float> STD140 DATA 1 2 3 4 END", "2f8x2f8x", range(1, 5)),
        ("mat2x3<double> SIZE 1 FILL 2", "3d8x3d8x", [2] * 6),
        ("int32 STD140 DATA 1 2 END", "2i", [1, 2]),
        ("int32[] STD140 DATA 1 2 END", "i12xi12x", [1, 2]),
        ("uint8 SIZE 3 SERIES_FROM 254 INC_BY 1", "3B", [254, 255, 0]),
        ("int16 SIZE 3 SERIES_FROM 1 INC_BY -2", "3h", [1, -1, -3]),
        ("float SIZE 3 SERIES_FROM .5 INC_BY 0.25", "3f", [0.5, 0.75, 1]),
        ("float16 DATA 1.0009 -1.0009 END", "2e", [1, -1]),  # Amber truncates
        ("A2B10G10R10_UNORM_PACK32 WIDTH 2 HEIGHT 1 FILL 0xc00003ff", "2I", [0xC00003FF] * 2),
        ("S DATA 1 2 3 4 5 6 7 END", "f12x3ff2f8x", range(1, 8)),
        ("S STD140 DATA 1 2 3 4 5 6 7 END", "f12x3fff12xf12x", range(1, 8)),
        ("T DATA 1 2 3 END", "4xIB3xB11x", [1, 2, 3]),
    ],
)
def test_data_lies_where_the_layout_says(declaration, layout, numbers):
    structs = """STRUCT S\n float a\n vec3<float> b\n float c\n float[2] d\n END
        STRUCT T STRIDE 24\n uint32 a OFFSET 4\n uint8[2] b ARRAY_STRIDE 4\n END"""
    data = bytes_of(f"{structs}\nBUFFER b DATA_TYPE {declaration}")
    assert data == struct.pack(f"<{layout}", *numbers)


@settings(max_examples=60)
@given(st.sampled_from(sorted(SCALARS)), st.data())
def test_numbers_are_read_back_however_they_are_spaced(name, data):
    dtype = np.dtype(SCALARS[name])
    if dtype.kind == "f":
        numbers = st.floats(width=8 * dtype.itemsize, allow_nan=False)
    else:
        numbers = st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max)
    values = data.draw(st.lists(numbers, min_size=1, max_size=6))
    gaps = st.sampled_from([" ", "\t", "\n", " \\\n", " # 1 END\n", "\n\n  "])
    text = "".join(repr(value) + data.draw(gaps) for value in values)
    expected = struct.pack(f"<{len(values)}{SCALARS[name]}", *values)
    assert bytes_of(f"BUFFER b DATA_TYPE {name} DATA {text} END") == expected


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ("f IDX 0 EQ 1 2 3 4", "f IDX 0 EQ 1 2 3 4.00001"),
        ("f IDX 16 EQ 4 5", "f IDX 16 EQ 5"),
        ("f IDX 16 EQ 4 5 nan", "f IDX 16 TOLERANCE 99 EQ 4 5 6"),
        ("f IDX 0 TOLERANCE 0.5 EQ 1.5 2.5", "f IDX 0 TOLERANCE 0.5 EQ 1.6"),
        ("f IDX 0 TOLERANCE 50% EQ 2", "f IDX 0 TOLERANCE 49% EQ 2"),
        ("f IDX 0 TOLERANCE 0 1 EQ 1 3", "f IDX 0 TOLERANCE 0 1 EQ 2 2"),
        ("i IDX 0 EQ -1 0x7fffffffffffffff", "i IDX 8 EQ 0x7ffffffffffffffe"),
        ("i IDX 0 NE 0 0", "i IDX 0 NE -1 0"),
        ("i IDX 0 LT 0", "i IDX 0 LT -1"),
        ("i IDX 0 LE -1", "i IDX 0 LE -2"),
        ("i IDX 0 GT -2", "i IDX 0 GT -1"),
        ("i IDX 0 GE -1", "i IDX 0 GE 0"),
        ("p IDX 0 0 SIZE 1 1 EQ_RGBA 30 20 10 40", "p IDX 0 0 SIZE 1 1 EQ_RGBA 30 20 10 41"),
        ("p IDX 1 0 SIZE 1 1 EQ_RGB 0 0 0", "p IDX 0 0 SIZE 2 1 EQ_RGB 0 0 0"),
        (
            "p IDX 1 0 SIZE 1 1 EQ_RGB 9 0 0 TOLERANCE 0.04",
            "p IDX 1 0 SIZE 1 1 EQ_RGB 9 0 0 TOLERANCE 0.03",
        ),
        ("p EQ_BUFFER copy", "p EQ_BUFFER q"),
        ("p RMSE_BUFFER q TOLERANCE 1.42", "p RMSE_BUFFER q TOLERANCE 1.41"),  # the root of 16 / 8
        (  # half of one channel moves by 4 of 256 bins
            "p EQ_HISTOGRAM_EMD_BUFFER q TOLERANCE 0.0079",
            "p EQ_HISTOGRAM_EMD_BUFFER q TOLERANCE 0.0078",
        ),
    ],
)
def test_each_comparison_can_hold_and_fail(holds, fails):
    found = amber(f"""BUFFER f DATA_TYPE vec3<float> DATA 1 2 3 4 5 nan END
        BUFFER i DATA_TYPE int64 DATA -1 9223372036854775807 END
        IMAGE p FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 30 40 0 0 0 0 END
        IMAGE q FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 30 40 0 0 0 4 END
        BUFFER copy FORMAT B8G8R8A8_UNORM
        COPY p TO copy
        REPEAT 2\n EXPECT {fails}\n EXPECT {holds}\n END""")
    assert [problem[:2] for problem in found] == [("expectation", f"EXPECT {fails}")]


def test_a_failure_gives_the_first_wrong_value_and_the_script_goes_on():
    found = amber("""BUFFER b DATA_TYPE vec2<int32> DATA 1 2 3 4 END
        EXPECT b IDX 0 EQ 1 7 8 4\n EXPECT b IDX 12 LT 4""")
    assert [message for *_, message in found] == [
        "'b' has 2 at byte 4, but 7 is expected (2 of 4 values are wrong)",
        "'b' has 4 at byte 12, but a value < 4 is expected",
    ]


def test_data_comes_from_files_beside_the_script(tmp_path):
    reference.package("PIL.Image").new("RGBA", (2, 1), (1, 2, 3, 4)).save(tmp_path / "p.png")
    files = {"t": b"1 2\r\n3", "b": b"\1\0\2\0", "p": (tmp_path / "p.png").read_bytes()}
    text = """BUFFER t DATA_TYPE float SIZE 3 FILE TEXT t\n EXPECT t IDX 0 EQ 1 2 3
        BUFFER b DATA_TYPE uint16 SIZE 2 FILE BINARY b\n EXPECT b IDX 0 EQ 1 2
        BUFFER p FORMAT R8G8B8A8_UNORM FILE PNG p\n EXPECT p IDX 0 0 SIZE 2 1 EQ_RGBA 1 2 3 4"""
    assert amber(text, files=files) == []
    assert "can't read" in amber(text, files=files | {"p": b"no picture"})[0][2]


VK_SCRIPT = """[require]
shaderInt64
[test]
ssbo 0:1 subdata vec3 16 1 2 3
ssbo 0:1 3
uniform ubo 2 mat2 0 1 2 3 4
probe ssbo float 2 16 == 3 4
probe ssbo float 1 16 == 1 2 3 0 0 0 0 0
tolerance 10%
probe ssbo vec3 1 16 ~= 1.1 2 3
probe ssbo vec3 1 16 == 1.1 2 3
"""


def test_vk_script_sizes_a_buffer_in_elements_and_keeps_tolerances_for_fuzzy_probes():
    assert [p[:2] for p in problems(VK_SCRIPT)] == [("expectation", VK_SCRIPT.splitlines()[-1])]
    for drawing in "draw rect 0 0 1 1", "[vertex shader passthrough]", "probe all rgb 0 0 0":
        assert [p[:2] for p in problems(VK_SCRIPT + drawing)] == [("unsupported", drawing)]


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \t\n"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_line_ends_and_a_byte_order_mark_change_nothing(start, ending):
    for text in VK_SCRIPT, "#!amber\nBUFFER b DATA_TYPE \\\nint8 DATA\n1\nEND\nEXPECT b IDX 0 EQ 2":
        (saved,), (clean,) = (
            played(t).problems for t in (start + text.replace("\n", ending), text)
        )
        assert (saved.message, saved.location.line) == (clean.message, clean.location.line)


def test_a_file_that_is_no_script_is_a_problem_too(tmp_path):
    assert [p.rule for p in play(tmp_path / "absent.amber").problems] == ["script"]
    assert "starts with #!amber" in problems("")[0][2]
    assert "UTF-16" in problems("#\0!\0")[0][2]
    assert is_script("a.amber") and is_script(tmp_path / "a.vkscript") and not is_script("a.spv")


EVERYTHING = f"""#!amber
STRUCT S STRIDE 64\n mat2x2<float> m OFFSET 0 MATRIX_STRIDE 16\n int8[2] a ARRAY_STRIDE 4\n END
BUFFER s DATA_TYPE S STD140 SIZE 2 FILL 1
BUFFER b DATA_TYPE vec2<float> DATA -1 -1 3 -1 -1 3 END
BUFFER i DATA_TYPE uint8 SIZE 3 SERIES_FROM 0 INC_BY 1
IMAGE c FORMAT R8G8B8A8_UNORM MIP_LEVELS 2 DIM_2D WIDTH 2 HEIGHT 2 FILL 0
BUFFER d FORMAT D32_SFLOAT_S8_UINT\n BUFFER e FORMAT R8G8B8A8_UNORM
SAMPLER t MAG_FILTER linear MAX_LOD 2
{PIPELINE} VERTEX_DATA b LOCATION 0 RATE vertex OFFSET 0 STRIDE 8\n INDEX_DATA i
BIND BUFFER c AS color LOCATION 0 BASE_MIP_LEVEL 1\n BIND BUFFER d AS depth_stencil
BIND BUFFER_ARRAY s b AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 0 0
DEPTH\n TEST on\n WRITE on\n END\n FRAMEBUFFER_SIZE 1 1\n VIEWPORT 0 0 SIZE 1 1\n END
DERIVE_PIPELINE q FROM p\n END\n CLEAR_DEPTH q 0.5\n CLEAR q\n COPY c TO e
REPEAT 2\n RUN p DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3 INSTANCE_COUNT 1\n END
RUN q DRAW_GRID POS 0 0 SIZE 1 1 CELLS 1 2
EXPECT c IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0\n EXPECT c RMSE_BUFFER e TOLERANCE 1\n EXPECT d IDX 0 EQ 0
"""
ODD_WORDS = "", "\n", "0", "-1", "7", "1e999", "nan", "4294967295", "END", "b", "s", "d", "\\", '"'


def test_the_script_that_is_mangled_below_is_sound():
    assert problems(EVERYTHING) == []


@settings(max_examples=200)
@given(st.sampled_from([EVERYTHING, VK_SCRIPT]), st.data())
def test_a_mangled_script_gives_problems_at_its_lines_and_never_raises(text, data):
    words = text.replace("\n", " \n ").split(" ")
    for _ in range(data.draw(st.integers(1, 2))):
        at = data.draw(st.sampled_from(range(len(words))))
        words[at] = data.draw(st.sampled_from(ODD_WORDS) | st.sampled_from(words))
    text = " ".join(words)
    for problem in played(text).problems:
        assert 1 <= problem.location.line <= text.count("\n") + 1


@given(st.sampled_from(["#!amber\n", "[test]\n"]), st.text('ab1 .-#"\\\n\x85[]%,', max_size=40))
def test_any_text_is_read_or_refused_at_a_line(start, text):
    try:
        line = max([1, *dict(read_script(start + text, "test.amber").commands)])
    except ScriptError as error:
        line = error.line
    assert 1 <= line <= text.count("\n") + 2
