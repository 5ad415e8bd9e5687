"""Where a traced fragment came from."""

from __future__ import annotations

from dataclasses import replace

from ..._spirv import Program
from ..launch import CHANGING_KEYS, Memory, Plan, run_for_trace
from ..observations import Trace
from .vertices import Vertices


def _copied(memory: Memory) -> Memory:
    changing = memory.keys() & CHANGING_KEYS if memory.get("is_written") else ()
    return memory | {key: bytearray(memory[key]) for key in changing}


class VertexTracer:
    """Only the draw shows which vertices matter, so their stage runs again from its start."""

    def __init__(self, plan: Plan, program: Program, vertices: Vertices) -> None:
        self.plan = replace(plan, memories=list(map(_copied, plan.memories)))
        self.program, self.vertices = program, vertices

    def explain(self, trace: Trace, primitive: int, rows: tuple[int, ...]) -> None:
        numbers, instances = zip(*map(self.vertices.place_of, rows), strict=True)
        trace.primitive, trace.instance, trace.vertices = primitive, instances[0], numbers
        trace.vertex_traces = tuple(map(self._trace, rows))

    def _trace(self, row: int) -> Trace:
        memories = list(map(_copied, self.plan.memories))
        return run_for_trace(replace(self.plan, memories=memories, traced=row), self.program)
