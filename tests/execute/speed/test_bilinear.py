"""The quick path of 2D lookups gives the bits of the general one, which arrays of layers take."""

import numpy as np
from glsl import fragment
from hypothesis import given
from hypothesis import strategies as st

import spirv

MODES = st.sampled_from(["repeat", "mirrored_repeat", "clamp_to_edge", "mirror_clamp_to_edge"])


@given(
    shape=st.tuples(st.integers(1, 19), st.integers(1, 19), st.integers(1, 4)),
    modes=st.tuples(MODES, MODES),
    mipmap=st.sampled_from(["nearest", "linear"]),
    seed=st.integers(0, 99),
)
def test_both_paths_agree(shape, modes, mipmap, seed):
    module = fragment(
        """color = textureOffset(plain, at.xy, ivec2(-2, 1), at.z);
        general = textureOffset(layered, vec3(at.xy, 0), ivec2(-2, 1), at.z);""",
        """layout(location = 0) in vec3 at; layout(location = 1) out vec4 general;
        layout(binding = 0) uniform sampler2D plain;
        layout(binding = 1) uniform sampler2DArray layered;""",
    )
    random, (height, width, channels) = np.random.default_rng(seed), shape
    sizes = [(height >> n or 1, width >> n or 1) for n in range(max(height, width).bit_length())]
    levels = [random.random((*size, channels), "f4") for size in sizes[: 1 + seed % 5]]
    levels[0][0, 0] = np.inf
    sampler = spirv.Sampler(address=modes, mipmap=mipmap)
    resources = {
        "plain": (spirv.Image(levels), sampler),
        "layered": (spirv.Image([np.stack([level] * 2) for level in levels]), sampler),
    }
    at = random.normal(size=(9, 11, 3)).astype("f4") * [1, 1, 2]
    at[:2, :, :2] = (np.round(at[:2, :, :2] * width) + 0.5) / width  # some texels get no weight
    outputs = spirv.run(module, resources, inputs={"at": at}, check=False).outputs
    assert outputs["color"].tobytes() == outputs["general"].tobytes()
