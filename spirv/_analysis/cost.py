"""Cost: the instructions of each function and source line, by class and by depth in loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .._binary.binary import InstructionClass
from .._binary.instruction import Instruction
from .._support.display_hook import Displayable, displayed
from .._support.public import public
from ..enums import Op
from .context import Context
from .control_flow import CallGraph, Function
from .debug_info import SourceLocation

Columns = dict[str, list[Any]]
CLASSES = [own for own in InstructionClass if own != InstructionClass.OTHER]
_COUNTS = [own.name.lower() for own in CLASSES]


@public
@dataclass(repr=False)
class Cost(Displayable):
    """Two tables, each a dict of columns that `pandas.DataFrame` takes. They count instructions,
    each once, and not cycles.

    `functions` has a row for each function, and `lines` one for each source line with code.
    `loop_depth` is the most loops that any of a row's instructions is in, its callers' included.
    """

    functions: Columns
    lines: Columns
    _module: Context = field(compare=False)
    _depths: list[int] = field(compare=False)

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))


def loop_depths(graph: CallGraph) -> list[int]:
    """For each instruction. A function is as deep as its deepest call, unless that is recursive."""
    module = graph._module
    depths, calls = [0] * len(module), {function: [] for function in graph.functions}  # type: ignore[var-annotated]
    owners = module._columns()["function"]
    for call in module.find(Op.OpFunctionCall):
        number = module.index(call)
        if owners[number] in graph._by_id and call.operands[0] in graph._by_id:
            calls[graph._by_id[call.operands[0]]].append(number)
    for function in _callers_first(graph):
        base = max((depths[number] for number in calls[function]), default=0)
        for block in function.blocks:
            depths[block._span] = [base + block.loop_depth] * (block._span.stop - block._span.start)
    return depths


def _callers_first(graph: CallGraph) -> list[Function]:
    waiting = {function: len(set(function.callers)) for function in graph.functions}
    order = [function for function, count in waiting.items() if count == 0]
    for function in order:
        for callee in function.callees:
            waiting[callee] -= 1
            if waiting[callee] == 0:
                order.append(callee)
    return order + [function for function, count in waiting.items() if count > 0]


def _table(
    heads: tuple[str, ...], rows: dict[tuple[Any, ...], Counter[tuple[int, int]]]
) -> Columns:
    """A row counts pairs of a class and a depth."""
    table: Columns = {name: [] for name in (*heads, *_COUNTS, "loop_depth")}
    for key, pairs in rows.items():
        counts = [
            sum(count for (kind, _), count in pairs.items() if kind == own) for own in CLASSES
        ]
        deepest = max((depth for kind, depth in pairs if kind != InstructionClass.OTHER), default=0)
        for column, value in zip(table.values(), (*key, *counts, deepest), strict=True):
            column.append(value)
    return table


def measure(
    graph: CallGraph,
    marks: memoryview,
    locate: Callable[[Instruction], SourceLocation],
    text: dict[tuple[str, int], str],
) -> Cost:
    """`marks` has the number of the line instruction that is in effect at each instruction."""
    module, depths = graph._module, loop_depths(graph)
    classes = module.columns()["class"]
    functions: dict[tuple[Any, ...], Counter[tuple[int, int]]] = {}
    for function in graph.functions:
        span = slice(function._first, function._last)
        functions[function.id, function.plain_name] = Counter(
            zip(classes[span], depths[span], strict=True)
        )
    lines: dict[tuple[Any, ...], Counter[tuple[int, int]]] = {}
    for (mark, kind, depth), count in Counter(zip(marks, classes, depths, strict=True)).items():
        if mark < len(module) and kind != InstructionClass.OTHER:
            place = locate(module[mark])[:2]
            lines.setdefault((*place, text.get(place)), Counter())[kind, depth] += count
    lines = dict(sorted(lines.items(), key=lambda row: row[0][:2]))
    return Cost(
        _table(("id", "function"), functions),
        _table(("file", "line", "source"), lines),
        module,
        depths,
    )
