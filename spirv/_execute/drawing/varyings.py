"""The vertex shader's outputs, laid out for the rasteriser and for the fragment shader."""

from __future__ import annotations

import math
from typing import Any

import numpy

from ..._reflect.interface import InterfaceVariable
from ..._spirv import Error
from ..._support.escaping import label
from ..._vulkan.matching import cells_of, connections
from ..._vulkan.stages import Stage
from ...enums import BuiltIn
from ..errors import unsupported
from ..launch import Memory, Plan
from ..rows import Array, bytes_of_rows, memory_of, new_rows
from ..stages import describe, grouped_by_id, rows_of, type_of
from .state import Viewport

_DISTANCES = (BuiltIn.ClipDistance, BuiltIn.CullDistance)
_UNSUPPORTED_OUTPUTS: dict[int | None, str] = {
    BuiltIn.Layer: "layers",
    BuiltIn.ViewportIndex: "several viewports",
    BuiltIn.PrimitiveShadingRateKHR: "shading rates",
    BuiltIn.FragStencilRefEXT: "a stencil buffer",
}
_PLANES = ("data", "carried")


def require_supported_outputs(stage: Stage) -> None:
    for output in stage.entry.outputs:
        if output.used and (lack := _UNSUPPORTED_OUTPUTS.get(output.built_in)):
            raise unsupported(f"{stage} writes {label(output.built_in)}, but a draw lacks {lack}")


class Varyings:
    """Each output has its rows of "data". With checks, rows of "carried" mark its bad values."""

    def __init__(self, stage: Stage, plan: Plan, count: int) -> None:
        self.stage, self.count = stage, count
        self.planes: dict[str, dict[int, Array]] = {plane: {} for plane in _PLANES}
        self.built_ins = {v.built_in: v for v in stage.entry.outputs if v.used}
        if BuiltIn.Position not in self.built_ins:
            raise Error(f"{stage} never writes its Position, so there is nothing to draw")
        for id, variables in grouped_by_id(stage.entry.outputs).items():
            type = type_of(plan.module, variables[0], plan.specialization)
            rows = self.planes["data"][id] = new_rows((count,), type)
            plan.memories.append(memory_of(id, rows, type, True, True))
            if plan.checks and variables[0].built_in is None:
                marks = self.planes["carried"][id] = numpy.zeros_like(rows)
                plan.memories[-1]["carried"] = bytes_of_rows(marks)

    def geometry(self, viewport: Viewport | None, size: tuple[int, int]) -> dict[str, Any]:
        """What the rasteriser needs of the vertices."""
        positions, clips, culls = map(self._floats_of, (BuiltIn.Position, *_DISTANCES))
        if viewport:
            positions, sides = viewport.apply(positions, size)
            clips = numpy.hstack([clips, sides])
        rows = {"positions": positions, "clip_distances": clips, "cull_distances": culls}
        return {name: bytes_of_rows(floats) for name, floats in rows.items()}

    def _floats_of(self, built_in: BuiltIn) -> Array:
        if (output := self.built_ins.get(built_in)) is None:
            return numpy.empty((self.count, 0), "f4")
        return numpy.ascontiguousarray(self._rows("data", output), "f4")

    def bind(self, fragment: Stage, plan: Plan, carries: bool) -> None:
        """Gives the fragment shader's inputs a row for each vertex."""
        writers = {id(input): outputs for input, outputs in connections(self.stage, fragment)}
        for inputs in grouped_by_id(fragment.entry.inputs).values():
            first = inputs[0]
            if first.built_in not in (None, *_DISTANCES) or not any(v.used for v in inputs):
                continue
            type = type_of(plan.module, first, plan.specialization)
            type = type.element if first.arrayed and type.element else type
            planes = _PLANES if carries and first.built_in is None else _PLANES[:1]
            memory: Memory = {}
            for plane in planes:
                rows = new_rows((self.count,), type)
                for input in inputs:
                    self._fill(plane, rows_of(rows, input), input, writers.get(id(input)))
                memory = memory or memory_of(first.id, rows, type, True, False)
                memory[plane] = bytes_of_rows(rows)
            plan.memories.append(memory)

    def _rows(self, plane: str, output: InterfaceVariable) -> Array:
        return rows_of(self.planes[plane][output.id], output)

    def _fill(
        self, plane: str, rows: Array, input: InterfaceVariable, writers: list[Any] | None
    ) -> None:
        """The pipeline has made sure that each of the input's components has a writer."""
        if writers is None:
            output = self.built_ins.get(input.built_in)
            if output is None or (output.type.count or 0) < (input.type.count or 0):
                raise Error(f"{self.stage} doesn't write all of the input {describe(input)}")
            rows[...] = self._rows(plane, output)[:, : rows.shape[1]]
        elif writers[0].type == input.type and cells_of(writers[0]) == cells_of(input):
            rows[...] = self._rows(plane, writers[0])
        else:
            components, width = rows if rows.ndim > 1 else rows[:, None], -(-rows.itemsize // 4)
            for at, (cell, output) in enumerate(
                list(zip(cells_of(input), writers, strict=True))[::width]
            ):
                source = self._rows(plane, output)
                if source.dtype != rows.dtype:
                    raise Error(f"the input {describe(input)} has a part of {describe(output)}")
                place = cells_of(output).index(cell) // width
                components[:, at] = source.reshape(self.count, math.prod(source.shape[1:]))[
                    :, place
                ]
