"""The state of a driver's sampler, which must suit the instructions and images that it serves."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import unsupported
from ..images import Sampler
from .textures import Texture
from .uses import Use

NEAREST, CLAMP_TO_BORDER, MIRROR_CLAMP_TO_EDGE = 0, 3, 4
_NO_LOD_CLAMP = 1000.0
_BORDERS = {
    "TRANSPARENT_BLACK": (0, 0, 0, 0),
    "OPAQUE_BLACK": (0, 0, 0, 1),
    "OPAQUE_WHITE": (1, 1, 1, 1),
}
_MISSING_CHANNELS = (0, 0, 0, 1)


class SamplerState(NamedTuple):
    """The default suits any image, so it stands in for a sampler that nothing samples with."""

    filters: tuple[int, ...] = (NEAREST,) * 3  # to magnify, to minify, and between levels
    address_modes: tuple[int, ...] = (0, 0, 0)
    border: str = "FLOAT_TRANSPARENT_BLACK"
    comparison: int | None = None
    lod_bias: float = 0.0
    min_lod: float = 0.0
    max_lod: float = 0.0

    @property
    def blends_texels(self) -> bool:
        return self.comparison is None and set(self.filters) != {NEAREST}


def state_of(
    sampler: Sampler, label: str, uses: list[Use], textures: list[Texture]
) -> SamplerState:
    if not uses:
        return SamplerState()
    fields = sampler._memory()
    compares = {use.compares for use in uses if use.samples}
    if len(compares) > 1:
        raise unsupported(
            f"{label} samples both with and without a depth comparison, "
            "and a driver's sampler does only one"
        )
    filters = fields["mag_filter"], fields["min_filter"], fields["mipmap_mode"]
    are_integers = {texture.is_integer for texture in textures}
    has_border = CLAMP_TO_BORDER in fields["address_modes"]
    if len(are_integers) > 1 and (has_border or set(filters) != {NEAREST}):
        raise unsupported(
            f"{label} samples both integers and floats, "
            'so on a driver it must be "nearest" and have no border'
        )
    if not sampler.min_lod <= sampler.max_lod:
        raise unsupported(f"on a driver, the min_lod of {label} can't be above its max_lod")
    color = _border(sampler, label, textures) if has_border else "TRANSPARENT_BLACK"
    return SamplerState(
        (NEAREST,) * 3 if True in are_integers else filters,
        fields["address_modes"],
        f"{'INT' if True in are_integers else 'FLOAT'}_{color}",
        fields["compare"] if True in compares else None,
        float(sampler.lod_bias),
        float(min(sampler.min_lod, _NO_LOD_CLAMP)),
        float(min(sampler.max_lod, _NO_LOD_CLAMP)),
    )


def _border(sampler: Sampler, label: str, textures: list[Texture]) -> str:
    """A channel that an array lacks has its default at the border too, even if a format adds it."""

    def suits(color: tuple[int, ...], texture: Texture) -> bool:
        given, stored = texture.given_channels, texture.channels
        return color[:stored] == (*sampler.border[:given], *_MISSING_CHANNELS[given:])[:stored]

    for name, color in _BORDERS.items():
        if all(suits(color, texture) for texture in textures):
            return name
    raise unsupported(
        "on a driver, a border is transparent black, black or white, "
        f"and none of those is {tuple(sampler.border)} for every image of {label}"
    )
