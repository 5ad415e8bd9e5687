"""What a draw draws on: an array for each output, the depth, and which pixels are covered."""

from __future__ import annotations

import numpy

from ..._reflect.interface import InterfaceVariable
from ..._spirv import Error
from ..._vulkan.stages import Stage
from ..errors import unsupported
from ..launch import Plan
from ..result import Result
from ..rows import Part, memory_of, new_rows
from ..stages import Outputs, describe, grouped_by_id, rows_of, type_of
from .state import State


def _place(output: InterfaceVariable) -> tuple[int | None, int, int]:
    return output.location, output.component, output.index


class Attachments:
    """They start as copies of an earlier result's, if there is one."""

    def __init__(self, stage: Stage, plan: Plan, onto: Result | None, needs_alpha: bool) -> None:
        shape = plan.counts[1], plan.counts[0]
        self.depth, self.covered = numpy.ones(shape, "f4"), numpy.zeros(shape, bool)
        self.earlier = {} if onto is None else self._start_from(onto)
        self.parts: list[tuple[InterfaceVariable, Part]] = []
        colors = [output for output in stage.entry.outputs if output.built_in is None]
        for id, outputs in grouped_by_id(colors).items():
            type = type_of(plan.module, outputs[0], plan.specialization)
            rows = new_rows(shape, type)
            if any(output.used for output in outputs):
                plan.memories.append(memory_of(id, rows, type, True, True))
            for output in outputs:
                if needs_alpha and (output.component or output._path):
                    raise unsupported(
                        f"blending by alpha needs whole outputs, unlike {describe(output)}"
                    )
                part = Part(rows_of(rows, output), output.type, plan.module._has_transposed_source)
                self.parts.append((output, part))
                if _place(output) in self.earlier:
                    self._copy_earlier(output, part)

    def start_as(self, state: State) -> None:
        if state.depths is not None:
            self.depth[...] = state.depths
        if state.fill:
            for output, part in self.parts:
                state.fill(output, part.view)

    def _start_from(self, onto: Result) -> dict[object, tuple[InterfaceVariable, numpy.ndarray]]:
        if not isinstance(onto, Result) or onto.discarded is None:
            raise TypeError("onto takes the result of an earlier draw")
        if onto.discarded.shape != self.depth.shape:
            sizes = onto.discarded.shape[::-1], self.depth.shape[::-1]
            raise Error("onto has the size {}, but this draw has {}".format(*sizes))
        self.covered[...] = ~onto.discarded if onto.covered is None else onto.covered
        if onto.depth is not None:
            self.depth[...] = onto.depth
        assert isinstance(onto.outputs, Outputs)
        return {_place(v): (v, array) for v, array in onto.outputs.arrays if v.built_in is None}

    def _copy_earlier(self, output: InterfaceVariable, part: Part) -> None:
        earlier, array = self.earlier[_place(output)]
        if not isinstance(array, numpy.ndarray) or (array.dtype, array.shape) != (
            part.view.dtype,
            part.view.shape,
        ):
            raise Error(f"the output {describe(output)} can't be drawn onto {describe(earlier)}")
        part.view[...] = array
        del self.earlier[_place(output)]

    def outputs(self) -> Outputs:
        """An earlier output that this shader lacks stays as it was."""
        kept = [(output, array.copy()) for output, array in self.earlier.values()]
        return Outputs([(output, part.read()) for output, part in self.parts] + kept)
