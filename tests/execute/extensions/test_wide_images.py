"""Images of 64-bit integers."""

import lavapipe
import numpy as np
import pytest
from glsl import compute

import spirv

TEXELS = np.random.default_rng(25).integers(0, 1 << 64, (2, 4), "u8")


def with_image(body, kind="u", format="r64ui", size=8):
    declarations = f"""\n#extension GL_EXT_shader_image_int64 : enable
        layout(binding = 1, {format}) uniform {kind}64image2D t;"""
    number = "uint64_t" if kind == "u" else "int64_t"
    return compute(f"ivec2 at = ivec2(i % 4, i / 4); {body}", declarations, size, number)


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(("kind", "format"), [("u", "r64ui"), ("i", "r64i")])
def test_reads_and_writes_keep_all_bits(kind, format, check):
    body = f"""{kind}64vec4 texel = imageLoad(t, at); imageStore(t, at, texel >> 7);
        for (int n = 0; n < 4; n++) data[i * 4 + n] = texel[n];"""
    texels = TEXELS.view(f"{kind}8")
    given = {"D": np.zeros((8, 4), texels.dtype), "t": texels}
    result = spirv.run(with_image(body, kind, format), given, check=check)
    assert result["D"].tolist() == [[texel, 0, 0, 1] for texel in texels.flat]
    assert result["t"].dtype == texels.dtype and (result["t"] == texels >> 7).all()


@pytest.mark.parametrize(("kind", "format"), [("u", "r64ui"), ("i", "r64i")])
def test_atomics_agree_with_numpy(kind, format):
    functions = {"Add": np.add, "Min": np.minimum, "Max": np.maximum, "Xor": np.bitwise_xor}
    body = "".join(f"imageAtomic{n}(t, ivec2({x}, 1), data[i]);" for x, n in enumerate(functions))
    body += "if (i < 4) imageAtomicCompSwap(t, at, data[1], data[7]);"
    texels = TEXELS.view(f"{kind}8")
    wanted = texels.copy()
    wanted[0, 1] = texels[1, 3]
    wanted[1] = [
        f.reduce(texels, None, initial=texels[1, x]) for x, f in enumerate(functions.values())
    ]
    result = spirv.run(with_image(body, kind, format), {"D": texels.ravel(), "t": texels})
    assert (result["t"] == wanted).all()


@pytest.mark.parametrize(("kind", "format"), [("u", "r64ui"), ("i", "r64i")])
def test_lavapipe_agrees(kind, format):
    body = """if (i < 4) imageStore(t, at, imageLoad(t, at) >> 9);
        else data[i] = imageAtomicMin(t, at, data[i - 4]);"""
    texels = TEXELS.view(f"{kind}8")
    module, given = with_image(body, kind, format), {"D": texels.ravel(), "t": texels}
    lavapipe.require()
    ours, theirs = spirv.run(module, given), spirv.run(module, given, engine="vulkan")
    assert all((ours[key] == theirs[key]).all() for key in given)


def test_a_narrow_array_is_widened_and_the_size_is_in_texels():
    module = with_image("data[i] = imageLoad(t, at).x * imageSize(t).x;", "i", "r64i")
    result = spirv.run(module, {"D": np.zeros(8, "i8"), "t": np.full((2, 4, 1), -3, "i2")})
    assert result["D"].tolist() == [-12] * 8


@pytest.mark.parametrize(
    ("faulty", "harmless", "body", "kind"),
    [
        ("at + 1", "at", "data[i] = imageLoad(t, {}).x;", "out of bounds"),
        ("at + 1", "at", "imageAtomicAdd(t, {}, 1ul);", "out of bounds"),
        ("at / 2", "at", "imageStore(t, {}, u64vec4(uint64_t(i) << 32));", "data race"),
        ("y", "x", "u64vec4 v; v.{} = 1; imageStore(t, at, v);", "undefined value"),
    ],
)
def test_the_checks_see_them(faulty, harmless, body, kind):
    def kinds(choice):
        module = with_image(f"data[i] = 0; {body.format(choice)}")
        result = spirv.run(module, {"D": bytes(64), "t": TEXELS}, check="report")
        return {finding.kind for finding in result.problems}

    assert (kinds(faulty), kinds(harmless)) == ({kind}, set())


def test_what_doesnt_fit_is_named():
    module = with_image("data[i] = imageLoad(t, at).x;")
    with pytest.raises(spirv.Error, match="64-bit image, which has one channel; not 2"):
        spirv.run(module, {"D": bytes(64), "t": np.zeros((2, 4, 2), "u8")})
    narrow = spirv.assemble(spirv.disassemble(module).replace("R64ui", "R32ui"))
    with pytest.raises(spirv.ExecutionError, match="must have the format R64i or R64ui"):
        spirv.run(narrow, {"D": bytes(64), "t": TEXELS})
