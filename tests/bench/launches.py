"""The groups and buffers with which the benchmark runs each kernel of tests/shaders/kernels."""

import numpy as np
import reference

FOLDER = reference.SHADERS / "kernels"
RANDOM = np.random.default_rng(1)


def compiled(name):
    return reference.compile_glsl(FOLDER / f"{name}.comp", "--target-env", "vulkan1.1")


def floats(*shape, dtype="f4"):
    return RANDOM.random(shape).astype(dtype)


def integers(count, dtype="u4"):
    return RANDOM.integers(np.iinfo(dtype).max, size=count, dtype=dtype, endpoint=True)


KERNELS = {
    "saxpy": ((4096, 1, 1), lambda: {"x": floats(1 << 20), "y": floats(1 << 20)}),
    "mandelbrot": ((64, 64, 1), lambda: {"steps": np.zeros(1 << 18, "u4")}),
    "matmul": ((16, 16, 1), lambda: {name: floats(256, 256) for name in "abc"}),
    "lighting": ((1024, 1, 1), lambda: {"points": floats(1 << 16, 4)}),
    "matvec_quantized": (
        (1024, 1, 1),
        lambda: {"weights": integers(1 << 20, "u1"), "x": floats(2048), "y": floats(1024)},
    ),
    "collatz": ((1024, 1, 1), lambda: {"steps": np.zeros(1 << 16, "u4")}),
    "matmul_half": ((16, 16, 1), lambda: {name: floats(256, 256, dtype="f2") for name in "abc"}),
    "gravity_double": (
        (16, 1, 1),
        lambda: {"bodies": floats(1024, 4, dtype="f8"), "pulls": np.zeros((1024, 4))},
    ),
}
OTHER_KERNELS = {
    "layers_half": (
        (256, 1, 1),
        lambda: {"gains": floats(32, 4, dtype="f2"), "values": floats(1 << 14, 4, dtype="f2")},
    ),
    "power_long": ((512, 1, 1), lambda: {"keys": integers(1 << 15, "u8")}),
    "hash_divergent": ((512, 1, 1), lambda: {"keys": integers(1 << 15)}),
    "scan": ((512, 1, 1), lambda: {"values": integers(1 << 17)}),
    "softmax": ((512, 1, 1), lambda: {"scores": floats(512, 512)}),
    "convolution": (
        (1024, 1, 1),
        lambda: {"samples": floats(262_144 + 15), "taps": floats(16), "filtered": floats(262_144)},
    ),
}
