"""Texel formats, against Vulkan's registry, its formulas in NumPy, and lavapipe."""

import re

import lavapipe
import numpy as np
import pytest
import reference
from glsl import compute
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv._spirv import TEXEL_KINDS, decode_texels, encode_texels, image_format, round_texel
from spirv.enums import ImageFormat

FLOAT, UNORM, SNORM, UINT, SINT = map(TEXEL_KINDS.get, ("FLOAT", "UNORM", "SNORM", "UINT", "SINT"))
NAMES = [name for name in ImageFormat.__members__ if name != "Unknown"]
FORMATS = {name: image_format(ImageFormat[name]) for name in NAMES if "64" not in name} | {
    "three bytes": (UNORM, (8, 8, 8, 0), False),
    "packed and signed": (SNORM, (10, 10, 10, 2), False),
}
SRGB = [(UNORM, bits, True) for bits in [(8, 8, 8, 8), (8, 0, 0, 0), (16, 16, 16, 0)]]
EDGES = [0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 1e-30, 65504, 65519.9, 65520, 1e30, np.inf, -np.inf]


def widths(format):
    return [bits for bits in format[1] if bits]


def decode(format, stored):
    """From the integer of each stored channel."""
    shifts = np.cumsum([0, *widths(format)]).tolist()
    texels = (
        sum(n << shift for n, shift in zip(row, shifts, strict=False)) for row in stored.tolist()
    )
    data = b"".join(texel.to_bytes(shifts[-1] // 8, "little") for texel in texels)
    decode_texels(format, data, words := np.empty(stored.shape, "u4"))
    return words


def encode(format, words):
    """To the integer of each stored channel."""
    data = np.empty((len(words), sum(format[1]) // 8), "u1")
    encode_texels(format, np.ascontiguousarray(words), data)
    bits = np.unpackbits(data, axis=1, bitorder="little").astype("i8")
    channels = np.split(bits, np.cumsum(widths(format))[:-1], axis=1)
    return np.stack([part @ (1 << np.arange(part.shape[1])) for part in channels], 1)


def meaning(kind, bits, stored):
    """By the specification. A float of 10 or 11 bits is the top of a half, after its sign."""
    signed = np.where(stored >> bits - 1, stored - (1 << bits), stored)
    if kind == FLOAT and bits == 32:
        return stored.astype("u4").view("f4")
    if kind == FLOAT:
        return (stored << max(15 - bits, 0)).astype("u2").view("f2").astype("f4")
    if kind == UNORM:
        return (stored / (2**bits - 1)).astype("f4")
    if kind == SNORM:
        return np.maximum(signed / (2 ** (bits - 1) - 1), -1).astype("f4")
    return (signed if kind == SINT else stored).astype("u4")


def stored_samples(format, count=600):
    """More than two blocks of texels, with each channel's extremes."""
    rng = np.random.default_rng(format[1])
    tops = [1 << bits for bits in widths(format)]
    columns = [[0, top - 1, top // 2, top // 2 - 1, *rng.integers(0, top, count)] for top in tops]
    return np.array(columns).T


@pytest.mark.parametrize("name", NAMES)
def test_an_image_format_is_what_its_name_says(name):
    parts = re.findall(r"([rgba]+)(\d+)", name.lower())
    ending = re.search(r"\d(\D*)$", name)[1]
    kind = {"f": FLOAT, "": UNORM, "Snorm": SNORM, "ui": UINT, "i": SINT}[ending]
    bits = [int(bits) for channels, bits in parts for _ in channels]
    assert image_format(ImageFormat[name]) == (kind, (*bits, 0, 0, 0)[:4], False)


def test_image_formats_are_those_of_vulkans_registry():
    registry = reference.package("vulkan_object").get_vulkan_object().formats.values()
    expected = {}
    for format in (format for format in registry if format.spirvImageFormat):
        # A packed format's name starts at its highest bits.
        channels = format.components[:: -1 if format.packed else 1]
        assert "RGBA".startswith("".join(channel.type for channel in channels))
        kind = TEXEL_KINDS[re.sub(".FLOAT", "FLOAT", channels[0].numericFormat)]
        bits = [int(channel.bits) for channel in channels]
        expected[format.spirvImageFormat] = kind, (*bits, 0, 0, 0)[:4], False
    assert {name: image_format(ImageFormat[name]) for name in NAMES} == expected


@pytest.mark.parametrize("value", [ImageFormat.Unknown, max(ImageFormat) + 1, 0xFFFFFFFF])
def test_an_unknown_image_format_has_none(value):
    assert image_format(value) is None


@pytest.mark.parametrize("name", FORMATS)
def test_decoding_follows_the_formulas_and_encoding_undoes_it(name):
    kind, _, _ = format = FORMATS[name]
    stored = stored_samples(format)
    words = decode(format, stored)
    for channel, bits in enumerate(widths(format)):
        expected = meaning(kind, bits, stored[:, channel])
        np.testing.assert_array_equal(words[:, channel].view(expected.dtype), expected)
        if kind == SNORM:  # the least integer is a second -1.0
            stored[:, channel] += stored[:, channel] == 1 << bits - 1
    np.testing.assert_array_equal(encode(format, words), stored)


def test_halves_are_numpys_at_and_around_every_tie():
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype("f4")
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    values = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    values = np.concatenate([values, -values, np.array(EDGES, "f4")])
    encode_texels(FORMATS["R16f"], values, ours := np.empty(len(values), "u2"))
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(ours, values.astype("f2").view("u2"))


@pytest.mark.parametrize(("channel", "bits"), [(0, 11), (1, 11), (2, 10)])
def test_unsigned_floats_round_to_the_nearest(channel, bits):
    def encoded(values):
        texels = np.repeat(np.array(values, "f4")[:, None], 3, axis=1)
        return encode(FORMATS["R11fG11fB10f"], texels)[:, channel]

    infinity = 31 << bits - 5
    below = np.arange(infinity - 1)
    ties = (meaning(FLOAT, bits, below) + meaning(FLOAT, bits, below + 1)) / 2
    assert (encoded(np.nextafter(ties, 0)) == below).all()
    assert (encoded(np.nextafter(ties, np.inf)) == below + 1).all()
    assert (encoded(ties) == below + below % 2).all()
    assert encoded([-1, -np.inf, -0.0, 1e9, np.inf]).tolist() == [0, 0, 0, infinity, infinity]
    nans = np.array([0x7FC00000, 0xFFC00000, 0x7F800001], "u4").view("f4")
    assert (encoded(nans) > infinity).all()


@pytest.mark.parametrize("name", [n for n in FORMATS if FORMATS[n][0] in (UNORM, SNORM)])
def test_normalized_values_are_clamped_and_rounded(name):
    kind, _, _ = format = FORMATS[name]
    values = np.array([*EDGES, np.nan, *np.linspace(-1.1, 1.1, 700)], "f4")
    stored = encode(format, np.repeat(values[:, None], len(widths(format)), axis=1))
    clamped = np.nan_to_num(values).clip(-(kind == SNORM), 1)
    for channel, bits in enumerate(widths(format)):
        expected = np.rint(clamped * (2 ** (bits - (kind == SNORM)) - 1)).astype("i8")
        np.testing.assert_array_equal(stored[:, channel], expected % 2**bits)


def test_an_integer_that_doesnt_fit_keeps_its_low_bits():
    """Vulkan leaves its value undefined, but it must not reach another channel."""
    words = np.array([[0x401, 0, 0xFFFFFFFF, 0]], "u4")
    assert encode(FORMATS["Rgb10a2ui"], words).tolist() == [[1, 0, 1023, 0]]


@pytest.mark.parametrize("count", [10, 600])
@pytest.mark.parametrize("format", SRGB, ids=str)
def test_srgb_is_for_colours_and_not_for_alpha(format, count):
    stored = stored_samples(format, count)
    expected = stored / (2 ** format[1][0] - 1)
    colors = expected[:, :3]
    colors[...] = np.where(colors <= 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4)
    words = decode(format, stored)
    np.testing.assert_allclose(words.view("f4"), expected, rtol=1e-6)
    np.testing.assert_array_equal(encode(format, words), stored)


def test_a_64_bit_integer_keeps_its_two_words():
    format, stored = image_format(ImageFormat.R64i), np.arange(-300, 300) << 29
    decode_texels(format, stored, words := np.empty((600, 2), "u4"))
    encode_texels(format, words, back := np.empty_like(stored))
    assert words.tobytes() == stored.tobytes() == back.tobytes()


WORDS = st.integers(0, 2**32 - 1) | st.floats(-2, 2, width=32).map(
    lambda value: int(np.float32(value).view("u4"))
)


@given(st.tuples(WORDS, WORDS, WORDS, WORDS))
def test_rounding_is_encoding_and_decoding(texel):
    for format in [*FORMATS.values(), *SRGB]:
        count = len(widths(format))
        words = np.array(texel, "u4")
        encode_texels(format, words[:count], stored := bytearray(sum(format[1]) // 8))
        decode_texels(format, stored, words[:count])
        assert list(round_texel(format, texel)) == words.tolist()


@pytest.mark.parametrize(
    "format",
    [
        (UNORM, (0, 0, 0, 0), False),
        (UNORM, (8, 0, 8, 0), False),
        (UNORM, (32, 0, 0, 0), False),
        (UNORM, (5, 6, 5, 0), False),
        (SNORM, (15, 16, 1, 0), False),
        (FLOAT, (8, 0, 0, 0), False),
        (UINT, (64, 64, 0, 0), False),
        (UINT, (8, 0, 0, 0), True),
        (9, (8, 0, 0, 0), False),
    ],
    ids=str,
)
def test_other_formats_are_refused(format):
    with pytest.raises(ValueError, match="is no texel format"):
        decode_texels(format, b"", bytearray())


@pytest.mark.parametrize(("stored", "decoded"), [(4, 12), (4, 20), (5, 16), (0, 16)])
def test_buffers_must_match(stored, decoded):
    with pytest.raises(ValueError, match="same number of texels"):
        decode_texels(FORMATS["Rgba8"], bytes(stored), bytearray(decoded))
    with pytest.raises(ValueError, match="same number of texels"):
        encode_texels(FORMATS["Rgba8"], bytes(decoded), bytearray(stored))


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in NAMES if name in FORMATS])
def test_a_driver_reads_and_writes_the_same_values(name):
    lavapipe.require()
    kind, _, _ = format = FORMATS[name]
    prefix, dtype = {UINT: ("u", "u4"), SINT: ("i", "i4")}.get(kind, ("", "f4"))
    spelt = {"R11fG11fB10f": "r11f_g11f_b10f"}.get(name, name.lower())
    spelt = re.sub("(a2|snorm)", r"_\1", spelt)
    module = compute(
        "data[i] = imageLoad(a, ivec2(i, 0)); imageStore(b, ivec2(i, 0), data[i]);",
        f"""layout(binding = 1, {spelt}) uniform {prefix}image2D a;
        layout(binding = 2, {spelt}) uniform {prefix}image2D b;""",
        size=64,
        kind=f"{prefix}vec4",
    )
    values = decode(format, stored_samples(format, 60)).view(dtype)[None]
    values[~np.isfinite(values)] = 1
    resources = {"D": np.zeros((64, 4), dtype), "a": values, "b": 0 * values}
    result = spirv.run(module, resources, engine="vulkan")
    # Lavapipe multiplies by a reciprocal, where the specification divides.
    rtol = 2e-7 * (kind in (UNORM, SNORM))
    np.testing.assert_allclose(result["D"][:, : values.shape[2]], values[0], rtol=rtol)
    np.testing.assert_array_equal(result["b"], values)
