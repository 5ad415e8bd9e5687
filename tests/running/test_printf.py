"""debugPrintfEXT prints what Khronos's validation layer prints, and says what doesn't fit."""

import ctypes
import os
import subprocess
import sys

import lavapipe
import pytest
import reference
from glsl import compute
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv._execute.printf import Printf

POINTER = (
    "\n#extension GL_EXT_buffer_reference2 : enable\nlayout(buffer_reference) buffer R { uint x; };"
)
SOUND = [
    '"%ul %lx %lu %ld %lX %lo", 0xabcdef0123ul, -1l, -2l, -3l, 0xabcdef0123ul, 0xabcdef0123ul',
    '"%v2ul %v2lu %v2ld", u64vec2(0xabcdef0123ul), u64vec2(1ul << 63), i64vec2(-5)',
    '"%020lx|%20lu|%ld|%lu", 0xabcdef0123ul, 0xabcdef0123ul, ~0ul, 5ul',
    '"%d %u %x %d %u %x", int8_t(-1), int8_t(-1), int8_t(-1), -1s, -1s, -1s',
    '"%d %d %d %i %u", uint8_t(200), 60000us, 4000000000u, true, -1',
    '"%a %A %.2a %a %a %012a %.0a %a", 1.5, 0.1, 0.1, 0.0, 0.1lf, -1.0, 1.5, 1e-310lf',
    '"%f %F %e %05f %a %f", 1.0 / 0.0, 1.0 / 0.0, -1.0 / 0.0, 1.0 / 0.0, 1.0 / 0.0, 0.1hf',
    '"%g %f %G %f", uintBitsToFloat(0x7fc00000u), uintBitsToFloat(0xffc00000u), 1e-9, -0.0',
    '"%.f %.d %05.3d %.3x %o %05d 100%%", 2.5, 0, 7, 10, 8, -3',
    '"%p %v2d %6.2v2f", R(0xabcdef0120ul), bvec2(true, false), vec2(1)',
]
MISFITS = {
    '"%d %x", 1.0, 1.0hf': "up to 32 bits, but argument 1 is of type float",
    '"%f", 1065353216': "takes a float",
    '"%u", 0xabcdef0123ul': "up to 32 bits",
    '"%d", 1, 2': "too many arguments: the format takes 1, not 2",
    '"%v3f", vec2(1)': "takes a vector of 3",
    '"%v2f", vec3(1, 2, 3)': "takes a vector of 2",
}
# The layer drops these lines. For `%lf` it drops the number, and for `%lu` it reads past the int.
DROPPED = {
    '"%lu", 5': ("5", "takes a 64-bit integer"),
    '"%d %d", 1': ("1 %d", "too few arguments"),
    '"%f", vec2(1, 2)': ("1.000000, 2.000000", "takes a scalar"),
    '"%.0v2f", 1.0': ("1, 0", "takes a vector of 2"),
    '"%p", 16': ("0x10", "takes a pointer"),
    '"%s", 1': ("%s", "'%s' is an unknown conversion"),
    '"%v5f", 1.0': ("%v5f", "'%v5f' is an unknown conversion"),
    '"100%"': ("100%", "'%' is an unknown conversion"),
    '"%-3d|%+d|%#x", 1, 2, 3': ("1  |+2|0x3", "'%-3d' is an unknown conversion"),
    '"%.1lf", 1.5lf': ("1.5", "unknown conversion"),
}


def printing(cases):
    return compute("".join(f"debugPrintfEXT({case});" for case in cases), POINTER)


def misfits(module):
    return [Printf(module, call).misfit() for call in module.find("OpExtInst")]


def printed_by_the_layer(module):
    def ask():
        if not os.environ.get("VK_LAYER_PATH"):
            reference.missing("VK_LAYER_PATH doesn't name the validation layer")
        settings = {"ONLY_PRESET": "1", "TO_STDOUT": "1", "BUFFER_SIZE": "65536"}
        environment = os.environ | {f"VK_LAYER_PRINTF_{key}": on for key, on in settings.items()}
        environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
        code = "import spirv, sys; spirv.run(sys.stdin.buffer.read(), engine='vulkan')"
        command = [sys.executable, "-P", "-c", code]
        output = subprocess.check_output(
            command, input=bytes(module), env=environment, stderr=subprocess.STDOUT
        )
        return output.decode().split("@")[1:-1]

    return lavapipe.answer(("printf", bytes(module)), ask)


@pytest.mark.thorough
def test_lines_are_those_of_the_layer():
    cases = [*SOUND, *MISFITS]
    module = printing(['"@"', *(part for case in cases for part in (case, '"@"'))])
    assert spirv.run(module).printed[1::2] == printed_by_the_layer(module)


def test_64_bits_print_whole():
    line = "abcdef0123 ffffffffffffffff 18446744073709551614 -3 ABCDEF0123 12571573600443"
    assert spirv.run(printing(SOUND[:1])).printed == [line]


def test_a_width_applies_to_ul():
    """The layer knows `%ul` only without one, and else prints the low half and an `l`."""
    assert spirv.run(printing(['"%12ul", 0xabcdef0123ul'])).printed == ["  abcdef0123"]


def test_a_line_that_the_layer_drops_is_printed():
    with pytest.warns(spirv.ShaderWarning, match="printf"):
        result = spirv.run(printing(DROPPED))
    assert result.printed == [line for line, _ in DROPPED.values()]


def test_a_misfit_has_a_reason():
    assert misfits(printing(SOUND)) == [None] * len(SOUND)
    reasons = MISFITS | {case: reason for case, (_, reason) in DROPPED.items()}
    for said, reason in zip(misfits(printing(reasons)), reasons.values(), strict=True):
        assert reason in said


@pytest.fixture(scope="module")
def printf():
    module = printing(['"", 1'])
    return Printf(module, *module.find("OpExtInst"))


@pytest.mark.skipif(sys.platform != "linux", reason="other C libraries spell %a and NaN otherwise")
@given(
    st.text("-+ #0", max_size=3),
    st.from_regex(r"([1-9][0-9]?)?(\.[0-9]?[0-9]?)?", fullmatch=True),
    st.sampled_from("diouxXaAeEfFgG"),
    st.integers(0, 2**32 - 1) | st.sampled_from([0, 0x3FC00000, 0x7F800000, 0xFFC00000]),
)
def test_numbers_are_spelt_as_in_c(printf, flags, size, letter, bits):
    printf.format = f"%{flags}{size}{letter}"
    number = ctypes.c_uint32(bits)
    if letter not in "diouxX":
        number = ctypes.c_double(ctypes.c_float.from_buffer(number).value)
    text = ctypes.create_string_buffer(256)
    ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(256), printf.format.encode(), number)
    assert printf.line(iter([bits])) == text.value.decode()
