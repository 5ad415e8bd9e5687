"""Every kind of image under every kind of sampler, against the formulas of the specification.

test_images.py compares with lavapipe, whose filters are too coarse to show a small mistake.
"""

import numpy as np
import pytest
from execution.sampling import COMPARISONS, Lookups, with_four_channels
from glsl import compute, fragment

import spirv
from spirv import Image, Sampler

COUNT = 96
# The layers, the size from depth to width, the channels and the levels.
KINDS = {
    "1D": (1, (9,), 4, 3),
    "1DArray": (3, (5,), 2, 2),
    "2D": (1, (5, 12), 4, 4),
    "2DArray": (2, (6, 3), 3, 3),
    "3D": (1, (5, 2, 6), 4, 3),
    "Cube": (6, (4, 4), 4, 3),
    "CubeArray": (18, (2, 2), 1, 2),
}
EXTENSIONS = "".join(
    f"\n#extension GL_{name} : enable\n"
    for name in ("ARB_sparse_texture2", "ARB_sparse_texture_clamp")
)
INPUTS = "layout(binding = 1) readonly buffer G { vec4 ats[96], dxs[96], dys[96], mores[96]; };"


def levels_of(kind, channels=None, count=None):
    """Texels are eighths, so that depth comparisons meet equal values."""
    layers, size, usual_channels, usual_count = KINDS[kind]
    shapes = (
        (layers, *(max(side >> n, 1) for side in size), channels or usual_channels)
        for n in range(count or usual_count)
    )
    return [np.random.default_rng(shape).integers(0, 9, shape).astype("f4") / 8 for shape in shapes]


def image_of(levels):
    return Image([level if len(level) > 1 else level[0] for level in levels])


def axes_of(kind):
    return 3 if "Cube" in kind else len(KINDS[kind][1])


def coordinates_of(kind, *more):
    parts = [f"at.{'xyz'[: axes_of(kind)]}", *["at.w"] * ("Array" in kind), *more]
    count = axes_of(kind) + len(parts) - 1
    return f"{'float' if count == 1 else f'vec{count}'}({', '.join(parts)})"


def inputs_for(kind):
    """Points are exact in a float, and many lie on the edges of texels, images and faces."""
    random = np.random.default_rng(6)
    at = random.integers(-80, 112, (COUNT, 4)) / 32
    if "Cube" in kind:
        at[:, :3] = random.choice([-16, -15, -13, -8, -3, 0, 5, 8, 14, 15, 16], (COUNT, 3)) / 8
        at[np.arange(COUNT), np.arange(COUNT) % 3] = np.resize([2, -2], COUNT)
    at[:, 3] = random.integers(-4, 14, COUNT) / 4
    dx, dy = random.normal(size=(2, COUNT, 4)) * 2 ** random.uniform(-4, 0.5, (COUNT, 1))
    lod, reference = random.integers(-4, 16, COUNT) / 4, random.integers(0, 9, COUNT) / 8
    return np.array([at, dx, dy, np.c_[lod, reference, lod, lod]], "f4")


def evaluate(expressions, declarations, resources, inputs):
    """A row of vec4 for each expression."""
    body = "vec4 at = ats[i], dx = dxs[i], dy = dys[i], texel; float lod = mores[i].x, "
    body += "reference = mores[i].y;"
    body += "".join(f"data[{n} * 96 + i] = vec4({text});" for n, text in enumerate(expressions))
    module = compute(body, EXTENSIONS + INPUTS + declarations, COUNT // 2, "vec4")
    resources = resources | {"D": np.zeros((len(expressions), COUNT, 4), "f4"), "G": inputs}
    return spirv.run(module, resources, 2)["D"]


def assert_agree(table, ours):
    for (text, right), row in zip(table.items(), ours, strict=True):
        np.testing.assert_allclose(row, right, atol=2e-5, err_msg=text)


def lookups(kind, levels, sampler, at, **keywords):
    points, layers = at[:, : axes_of(kind)], at[:, 3] * ("Array" in kind)
    return Lookups(levels, sampler, points.astype("f8"), layers, "Cube" in kind, **keywords)


def check(kind, sampler, channels=None, level_count=None):
    levels, depths = levels_of(kind, channels, level_count), levels_of(kind, 1, level_count)
    at, dx, dy, more = inputs = inputs_for(kind)
    lod, reference, axes = more[:, 0], more[:, 1], axes_of(kind)
    plain = lookups(kind, levels, sampler, at)
    shadow = lookups(kind, depths, sampler, at, reference=reference)
    place, swizzle = coordinates_of(kind), "xyz"[:axes]
    steps, step_lod = f"dx.{swizzle}, dy.{swizzle}", plain.lod(dx[:, :axes], dy[:, :axes])
    table = {
        f"textureLod(t, {place}, lod)": plain.sample(lod),
        f"textureGrad(t, {place}, {steps})": plain.sample(step_lod),
        f"textureGradClampARB(t, {place}, {steps}, reference)": plain.sample(step_lod, reference),
    }
    if "Cube" not in kind:
        offset = np.array([2, -3, 1][:axes])
        spelt = f"ivec3(2, -3, 1).{swizzle}"
        moved = lookups(kind, levels, sampler, at, offset=offset)
        table[f"textureLodOffset(t, {place}, lod, {spelt})"] = moved.sample(lod)
    if kind in ("1D", "2D", "3D"):
        divided = lookups(kind, levels, sampler, at / -2)
        table[f"textureProjLod(t, {coordinates_of(kind, '-2')}, lod)"] = divided.sample(lod)
    if kind[0] in "2C":
        table |= {f"textureGather(t, {place}, {n})": plain.gather(n) for n in (0, 1, 3)}
        table[f"textureGather(s, {place}, reference)"] = shadow.gather()
    if kind == "2D":
        compared = shadow.sample(lod)[:, [0] * 4]
        table["textureLod(s, vec3(at.xy, reference), lod)"] = compared
        table["textureProjLod(s, vec4(at.xy, reference, 1) * 4, lod)"] = compared
        table["sparseTexelsResidentARB(sparseTextureLodARB(t, at.xy, lod, texel))"] = 1
        table["texel"] = plain.sample(lod)
        moved = lookups(kind, levels, sampler, at, offset=np.arange(COUNT)[:, None] % (3, 5) - 2)
        table["textureGatherOffset(t, at.xy, ivec2(i % 3, i % 5) - 2)"] = moved.gather()
    declarations = f"layout(binding = 2) uniform sampler{kind} t;"
    resources = {"t": (image_of(levels), sampler)}
    if kind[0] in "2C":
        declarations += f"layout(binding = 3) uniform sampler{kind}Shadow s;"
        resources["s"] = image_of(depths), sampler
    assert_agree(table, evaluate(table, declarations, resources, inputs))


MODES = ["repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge"]
BORDER = (0.25, 0.5, 0.75, 0.125)
SAMPLERS = [
    Sampler("linear", (MODES[0], MODES[1], MODES[3]), BORDER),
    Sampler("nearest", (MODES[3], MODES[4], MODES[1]), BORDER, "greater"),
    Sampler("linear", (MODES[4], MODES[2], MODES[0]), min_filter="nearest", lod_bias=0.25),
    Sampler("nearest", MODES[1], min_filter="linear", mipmap="linear", min_lod=-1, max_lod=1.25),
    Sampler("linear", MODES[2], mipmap="nearest", lod_bias=-0.5, min_lod=0.75),
]


@pytest.mark.parametrize("sampler", range(len(SAMPLERS)))
@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_image(kind, sampler):
    check(kind, SAMPLERS[sampler])


@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize("mode", MODES)
def test_each_address_mode_on_each_axis_of_one_level(mode, filter):
    """Four channels in one level are the commonest texture, and have a faster way."""
    for modes in (mode, "clamp_to_edge"), ("mirrored_repeat", mode):
        check("2D", Sampler(filter, modes, BORDER), level_count=1)


@pytest.mark.parametrize("kind", KINDS)
def test_one_level_still_has_two_filters(kind):
    for near, far in ("linear", "linear"), ("linear", "nearest"), ("nearest", "linear"):
        check(kind, Sampler(near, min_filter=far), 4, level_count=1)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_missing_channels_are_zero_and_alpha_is_one(channels):
    for mode in "repeat", "clamp_to_border":
        check("2D", Sampler(address=mode, border=BORDER), channels, level_count=1)


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_depth_comparisons(comparison):
    check("2D", Sampler(address="clamp_to_border", border=BORDER, compare=comparison))


@pytest.mark.parametrize("mode", ["repeat", "clamp_to_border"])
def test_integers(mode):
    sampler, table, resources = Sampler("nearest", mode, (1, 1, 1, 1)), {}, {}
    declarations = ""
    for binding, (kind, channels) in enumerate({"2D": 2, "3D": 4}.items(), 2):
        levels = [(level * 80 - 30).astype("i4") for level in levels_of(kind, channels)]
        at, _, _, more = inputs = inputs_for(kind)
        right = lookups(kind, levels, sampler, at).sample(more[:, 0])
        table[f"textureLod(t{kind}, {coordinates_of(kind)}, lod)"] = right
        declarations += f"layout(binding = {binding}) uniform isampler{kind} t{kind};"
        resources[f"t{kind}"] = image_of(levels), sampler
    assert_agree(table, evaluate(table, declarations, resources, inputs))


def test_each_lane_may_have_its_image_and_its_sampler():
    levels = levels_of("2D", count=1)
    images, samplers = [levels, [1 - levels[0]]], [Sampler(), Sampler(address="clamp_to_edge")]
    at, *_ = inputs = inputs_for("2D")
    rights = [[lookups("2D", i, s, at).sample(at[:, 3]) for s in samplers] for i in images]
    is_odd = np.arange(COUNT)[:, None] % 2
    lookup = "textureLod(nonuniformEXT(sampler2D(t[{}], s[{}])), at.xy, 0)"
    table = {
        lookup.format("i % 2", 1): np.where(is_odd, rights[1][1], rights[0][1]),
        lookup.format(1, "i % 2"): np.where(is_odd, rights[1][1], rights[1][0]),
    }
    declarations = "layout(binding = 2) uniform texture2D t[2]; "
    declarations += "layout(binding = 3) uniform sampler s[2];"
    resources = {"t": [image_of(image) for image in images], "s": samplers}
    assert_agree(table, evaluate(table, declarations, resources, inputs))


def test_fetches_and_sizes_at_every_level():
    table, declarations, resources, lanes = {}, "", {}, np.arange(COUNT)
    for binding, kind in enumerate(KINDS, 2):
        levels, name = levels_of(kind), f"t{kind}"
        declarations += f"layout(binding = {binding}) uniform sampler{kind} {name};"
        resources[name] = image_of(levels)
        table[f"textureQueryLevels({name})"] = len(levels)
        for number, level in enumerate(levels):
            layers = len(level) // (6 if "Cube" in kind else 1)
            size = [*level.shape[-2:0:-1], *[layers] * ("Array" in kind)]
            zeros = [0] * (4 - len(size))
            table[f"textureSize({name}, {number}){', 0' * len(zeros)}"] = [size + zeros] * COUNT
            if "Cube" not in kind:
                steps = np.cumprod([1, *size[:-1]])
                place = ", ".join(f"i / {a} % {b}" for a, b in zip(steps, size, strict=True))
                place = f"ivec{len(size)}({place})".replace("ivec1", "int")
                texels = level.reshape(-1, level.shape[-1])
                right = with_four_channels(texels[lanes % len(texels)])
                table[f"texelFetch({name}, {place}, {number})"] = right
    assert_agree(table, evaluate(table, declarations, resources, inputs_for("2D")))


@pytest.mark.parametrize("kind", ["1DArray", "2D", "3D", "Cube"])
def test_an_implicit_level_follows_the_quad(kind):
    """The inputs are linear within a quad, so coarse and fine derivatives agree."""
    at, dx, dy, _ = inputs_for(kind).astype("f8")
    dx[:, 3] = dy[:, 3] = 0
    pixels = np.array([[at, at + dx], [at + dy, at + dx + dy]], "f4").transpose(0, 2, 1, 3)
    axes, levels = axes_of(kind), levels_of(kind)
    module = fragment(
        f"""color = texture(t, {coordinates_of(kind)}, 0.5);
        lods = textureQueryLod(t, at.{"xyz"[:axes]});""",
        f"""layout(binding = 0) uniform sampler{kind} t;
        layout(location = 0) in vec4 at; layout(location = 1) out vec2 lods;""",
    )
    for sampler in SAMPLERS[0], SAMPLERS[4]:
        resources = {"t": (image_of(levels), sampler)}
        outputs = spirv.run(module, resources, inputs={"at": pixels.reshape(2, -1, 4)}).outputs
        model = lookups(kind, levels, sampler, at)
        lod = model.lod(dx[:, :axes], dy[:, :axes])
        np.testing.assert_allclose(outputs["color"][0, ::2], model.sample(lod + 0.5), atol=1e-3)
        right = np.c_[model.level(lod)[1], lod + sampler.lod_bias]
        np.testing.assert_allclose(outputs["lods"][0, ::2], right, atol=1e-3)


# The shape of each storage image without its channels, and the place of invocation n's texel.
STORAGE = {
    "1D": ((24,), "n"),
    "1DArray": ((4, 6), "ivec2(n % 6, n / 6)"),
    "2D": ((3, 8), "ivec2(n % 8, n / 8)"),
    "2DArray": ((2, 3, 4), "ivec3(n % 4, n / 4 % 3, n / 12)"),
    "3D": ((4, 2, 3), "ivec3(n % 3, n / 3 % 2, n / 6)"),
    "Cube": ((6, 2, 2), "ivec3(n % 2, n / 2 % 2, n / 4)"),
    "CubeArray": ((24, 1, 1), "ivec3(0, 0, n)"),
    "2DMS": ((2, 3, 4), "ivec2(n / 4 % 3, n / 12), n % 4"),
    "2DMSArray": ((2, 2, 3, 2), "ivec3(n / 2 % 3, n / 6 % 2, n / 12), n % 2"),
    "Buffer": ((24,), "n"),
}


def test_each_texel_of_a_storage_image_is_read_written_and_updated():
    body, declarations, resources = "", "", {}
    for number, (kind, (shape, place)) in enumerate(STORAGE.items()):
        declarations += f"""layout(binding = {2 * number + 1}, rg32f) uniform image{kind} f{kind};
            layout(binding = {2 * number + 2}, r32i) uniform iimage{kind} i{kind};"""
        body += f"""imageStore(f{kind}, {place}, imageLoad(f{kind}, {place}).ywxz + n);
            data[{number} * 24 + n] = imageAtomicAdd(i{kind}, {place}, 100 * n);"""
        resources[f"f{kind}"] = np.arange(48, dtype="f4").reshape(*shape, 2)
        resources[f"i{kind}"] = np.arange(24, dtype="i4").reshape(shape)
    module = compute(f"int n = int(i); {body}", declarations, 24)
    result, n = spirv.run(module, resources | {"D": np.zeros((10, 24), "u4")}), np.arange(24)
    assert (result["D"] == n).all()
    for kind in STORAGE:
        assert (result[f"f{kind}"].reshape(24, 2) == np.c_[3 * n + 1, n + 1]).all(), kind
        assert (result[f"i{kind}"].ravel() == 101 * n).all(), kind


def test_a_fetch_is_outside_just_past_each_side():
    module = fragment(
        "color = texelFetch(t, ivec3(p.x == 17.5 ? at.xyz : ivec3(0)), at.w);",
        """layout(binding = 0) uniform sampler3D t;
        layout(push_constant) uniform P { ivec4 at; };""",
    )
    levels = [level + 1 for level in levels_of("3D")]

    def fetch(at, width=18, **keywords):
        resources = {"t": image_of(levels)}
        result = spirv.run(module, resources, size=(width, 1), push={"at": at}, **keywords)
        return result.outputs[0][0, -1]

    for number, level in enumerate(levels):
        last = np.array([*level.shape[-2:0:-1], number + 1]) - 1
        assert (fetch(last) == level[0, -1, -1, -1]).all()
        for step in np.eye(4, dtype=int)[:3]:
            for outside in last + step, last * (1 - step) - step:
                with pytest.raises(spirv.ExecutionError, match="'t': the texel") as raised:
                    fetch(outside)
                assert (raised.value.kind, raised.value.invocation) == ("out of bounds", (17, 0))
                assert not fetch(outside, check=False)[:3].any()
                assert fetch(outside, width=17).all()  # only a helper is outside


@pytest.mark.parametrize(
    ("format", "dtype"), [("rgba8", "u1"), ("rgba16f", "f2"), ("rgba32f", "f4")]
)
def test_a_shader_reads_back_what_the_format_can_hold(format, dtype):
    module = compute(
        "imageStore(t, int(i), data[i]); data[i] = imageLoad(t, int(i));",
        f"layout(binding = 1, {format}) uniform image1D t;",
        size=16,
        kind="vec4",
    )
    colors = np.linspace(-0.3, 1.3, 64, dtype="f4").reshape(16, 4)
    scale = np.float32(255 if dtype == "u1" else 1)
    stored = (np.rint(colors.clip(0, 1) * scale) if dtype == "u1" else colors).astype(dtype)
    result = spirv.run(module, {"D": colors, "t": 0 * stored})
    assert (result["t"] == stored).all() and (result["D"] == stored / scale).all()
