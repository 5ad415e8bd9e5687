"""What a draw takes besides its shaders and their resources."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from ..._reflect.interface import InterfaceVariable
from ..result import Result
from ..rows import Array


class Mesh(NamedTuple):
    """The keywords of `draw` that have these names."""

    inputs: Mapping[Any, Any] | None
    indices: Any
    instances: int
    topology: str
    vertices: int | None = None


class Viewport(NamedTuple):
    """As Vulkan's, with depths from 0 to 1."""

    x: float
    y: float
    width: float
    height: float
    min_depth: float
    max_depth: float

    def apply(self, positions: Array, size: tuple[int, int]) -> tuple[Array, Array]:
        """Positions for a viewport of the whole picture, and clip distances to this one's sides."""
        xyz, w = positions[:, :3].astype("f8"), positions[:, 3:]
        scale = self.width / size[0], self.height / size[1], self.max_depth - self.min_depth
        centre = (2 * self.x + self.width) / size[0] - 1, (2 * self.y + self.height) / size[1] - 1
        with numpy.errstate(all="ignore"):
            moved = numpy.hstack([xyz * scale + w * (*centre, self.min_depth), w])
            distances = numpy.hstack([w - xyz, xyz + w * (1, 1, 0)])
            return moved.astype("f4"), distances.astype("f4")


class State(NamedTuple):
    """The first five are the keywords of `draw`, which has none for the others.

    `depths` and `fill` give what the depth and each output start as. `specializations` has one for
    each stage, by SpecId.
    """

    size: int | Sequence[int]
    cull: str
    depth: str | None
    blend: str | None
    onto: Result | None = None
    depths: Array | None = None
    fill: Callable[[InterfaceVariable, Array], None] | None = None
    writes_depth: bool = True
    viewport: Viewport | None = None
    specializations: list[dict[int, float]] | None = None
