"""The benchmark's other kernels compute what they say, and have no findings."""

import numpy as np
import pytest
import reference

import spirv

GROUPS = 3


@pytest.fixture(params=[False, "report"])
def run(request):
    def run_kernel(name, buffers, **options):
        path = reference.SHADERS / f"kernels/{name}.comp"
        binary = reference.compile_glsl(path, "--target-env", "vulkan1.1")
        result = spirv.run(binary, buffers, GROUPS, check=request.param, **options)
        assert not result.problems
        return result

    return run_kernel


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_layers_of_half_vectors(run, random):
    gains, given = (random.random((count, 4)).astype("f2") for count in (32, GROUPS * 64))
    value = given
    for gain in gains:
        value = value * gain - np.roll(value, -1, axis=1) * 0.5 + given
        value = np.maximum(value, value * 0.125)
    result = run("layers_half", {"gains": gains, "values": given})
    np.testing.assert_array_equal(result["values"], value)


def test_modular_powers_of_64_bits(run, random):
    keys = random.integers(1 << 64, size=GROUPS * 64, dtype="u8")
    mixed = (keys * np.uint64(0x9E3779B97F4A7C15)).tolist()
    powers = [pow(key ^ key >> 29, key >> 48, 4294967291) for key in mixed]
    assert run("power_long", {"keys": keys})["keys"].tolist() == powers


def test_a_divergent_hash(run, random):
    keys = random.integers(1 << 32, size=GROUPS * 64, dtype="u4")
    hashes = keys
    for rounds in range(39, 0, -1):
        stirred = hashes
        for stirs in range(3):
            stirred = np.where(stirs < hashes & 3, stirred * 33 ^ stirred >> 11, stirred)
        rotated = hashes << 7 | hashes >> 25
        choices = hashes * 2654435761 + rounds, hashes ^ hashes << 13, rotated + 40503, stirred
        hashes = np.where(rounds <= 8 + keys % 32, np.choose(hashes >> 30, choices) * 5 + 1, hashes)
    np.testing.assert_array_equal(run("hash_divergent", {"keys": keys})["keys"], hashes)


def test_a_scan(run, random):
    values = random.integers(1 << 32, size=(GROUPS, 256), dtype="u4")
    result = run("scan", {"values": values})
    np.testing.assert_array_equal(result["values"], values.cumsum(axis=1, dtype="u4"))


@pytest.mark.parametrize("subgroup_size", [8, 32])
def test_a_softmax(run, random, subgroup_size):
    # Their exponentials overflow a float unless the peak is taken off.
    scores = random.random((GROUPS, 512), "f4") * 8 + 100
    powers = np.exp(scores.astype("f8"))
    result = run("softmax", {"scores": scores}, subgroup_size=subgroup_size)
    np.testing.assert_allclose(result["scores"], powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_a_convolution(run, random):
    samples, taps = random.random(GROUPS * 256 + 15, "f4"), random.random(16, "f4")
    buffers = {"samples": samples, "taps": taps, "filtered": np.zeros(GROUPS * 256, "f4")}
    result = run("convolution", buffers)
    np.testing.assert_allclose(result["filtered"], np.correlate(samples, taps), rtol=1e-5)
