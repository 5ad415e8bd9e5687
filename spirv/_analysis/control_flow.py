"""Functions, their blocks and the calls between them."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast
from weakref import WeakValueDictionary

from .._binary.instruction import Instruction, InstructionList, error_at, number_of
from .._spirv import Id, Source
from .._support.display_hook import Displayable, displayed
from .._support.escaping import printable
from .._support.public import public
from .._support.records import record
from ..enums import Decoration, Op
from .context import Context

if TYPE_CHECKING:
    from .types import Type


@record
@dataclass(slots=True)
class BlockRow:
    """What the core says of a block. It counts instructions and blocks from zero."""

    first: int
    end: int
    terminator: int
    merge: int | None
    continue_target: int | None
    dominator: int | None
    loop_depth: int
    successors: list[int]


@public
class Block(Displayable):
    """A basic block. `id` is its label's.

    `merge` and `continue_target` come from its merge instruction. `dominator` is the immediate
    one: None for the entry block and for unreachable blocks. `loop_depth` counts the loops that
    it is in, its own included if it is a header.
    """

    id: Id
    function: Function
    successors: list[Block]
    predecessors: list[Block]
    merge: Block | None
    continue_target: Block | None
    dominator: Block | None
    loop_depth: int

    def __init__(self, function: Function, first: int, end: int, terminator: int) -> None:
        self.function = function
        self.id = function._module._at(first).result_id or Id(0)
        self.predecessors = []
        self._span, self._terminator = slice(first, end), terminator

    @property
    def instructions(self) -> InstructionList:
        """Its instructions, from the label on."""
        return self.function._module[self._span]

    @property
    def terminator(self) -> Instruction:
        """The instruction that ends it."""
        return self.function._module[self._terminator]

    def dominates(self, other: Block) -> bool:
        """Whether every path from the entry to `other` passes this block, or ends in it."""
        spans = self.function._dominator_spans
        if self not in spans or other not in spans:
            return self is other
        return spans[other].start in spans[self]

    def __repr__(self) -> str:
        targets = ", ".join(f"%{block.id}" for block in self.successors)
        return f"<Block %{self.id}{' -> ' if targets else ''}{targets}>"


@public
class Function(Displayable):
    """A function. One that is only declared has no blocks."""

    id: Id

    def __init__(self, graph: CallGraph, start: Instruction, end: Instruction) -> None:
        self._graph, self._module = graph, graph._module
        self.id = start.result_id or Id(0)
        self._first, self._last = number_of(start), number_of(end)

    @property
    def name(self) -> str | None:
        """Its debug name, else its name as an entry point or for linking, else None."""
        return self._module.name(self.id) or self._graph._other_name(self.id)

    @property
    def plain_name(self) -> str | None:
        """Its name in the source: without the parameters that glslang adds, as in `f(vf3;`."""
        return self.name and self.name.partition("(")[0]

    @property
    def return_type(self) -> Type:
        """The type of its result."""
        return self._module.type(self.id)

    @property
    def instructions(self) -> InstructionList:
        """Its instructions, from OpFunction to OpFunctionEnd."""
        return self._module[self._first : self._last + 1]

    @cached_property
    def parameters(self) -> InstructionList:
        """Its OpFunctionParameter instructions."""
        found = InstructionList()
        for number in range(self._first + 1, self._last):
            instruction = self._module[number]
            if instruction.opcode == Op.OpLabel:
                break
            if instruction.opcode == Op.OpFunctionParameter:
                found.append(instruction)
        return found

    @cached_property
    def blocks(self) -> list[Block]:
        """Its blocks in module order, the entry block first."""
        rows = self._module._source.blocks(self._first)
        blocks = [Block(self, row.first, row.end, row.terminator) for row in rows]
        for block, row in zip(blocks, rows, strict=True):
            block.merge, block.continue_target, block.dominator = (
                None if index is None else blocks[index]
                for index in (row.merge, row.continue_target, row.dominator)
            )
            block.loop_depth = row.loop_depth
            block.successors = [blocks[index] for index in dict.fromkeys(row.successors)]
            for successor in block.successors:
                successor.predecessors.append(block)
        # Blocks compare by identity, so threads that race here must all get the first one's.
        return cast("list[Block]", vars(self).setdefault("blocks", blocks))

    @cached_property
    def callees(self) -> list[Function]:
        """The functions that it calls or hands to an instruction, each once."""
        by_id = self._graph._by_id
        return [by_id[id] for id in self._module._source.callees(self._first) if id in by_id]

    @property
    def callers(self) -> list[Function]:
        """The functions whose `callees` have this one."""
        return self._graph._callers[self]

    def to_dot(self) -> str:
        """Its control-flow graph in Graphviz's language."""
        return str(displayed(self, "dot"))

    def _block_at(self, number: int) -> Block | None:
        at = bisect_right(self.blocks, number, key=lambda block: block._span.start)
        return self.blocks[at - 1] if at and number < self._last else None

    @cached_property
    def _dominator_spans(self) -> dict[Block, range]:
        """Each reachable block's subtree of the dominator tree, as a range of preorder ranks."""
        children: dict[Block | None, list[Block]] = {}
        for block in self.blocks:
            children.setdefault(block.dominator, []).append(block)
        order, pending = [], self.blocks[:1]
        while pending:
            order.append(pending.pop())
            pending += children.get(order[-1], ())
        sizes = dict.fromkeys(order, 1)
        for block in reversed(order):
            if block.dominator:
                sizes[block.dominator] += sizes[block]
        return {block: range(rank, rank + sizes[block]) for rank, block in enumerate(order)}

    def __str__(self) -> str:
        return str(self.instructions)

    def __repr__(self) -> str:
        name = f" {printable(self.name)}" if self.name else ""
        return f"<Function %{self.id}{name}: {self._last - self._first + 1:,} instructions>"


@public
class CallGraph(Displayable):
    """A module's `functions`, linked by their `callees` and `callers`."""

    functions: list[Function]

    def __init__(self, module: Context) -> None:
        self._module = module
        marks = module.find(Op.OpFunction, Op.OpFunctionEnd)
        for number, mark in enumerate(marks):
            if (mark.opcode == Op.OpFunction) == (number % 2 == 1):
                raise error_at(mark, "OpFunction and OpFunctionEnd must alternate")
        if len(marks) % 2:
            raise error_at(marks[-1], "it has no OpFunctionEnd")
        self.functions = [Function(self, *marks[n : n + 2]) for n in range(0, len(marks), 2)]
        self._by_id: dict[int, Function] = {function.id: function for function in self.functions}

    def to_dot(self) -> str:
        """The graph in Graphviz's language."""
        return str(displayed(self, "dot"))

    def _function_at(self, number: int) -> Function | None:
        at = bisect_right(self.functions, number, key=lambda function: function._first)
        return self.functions[at - 1] if at and number <= self.functions[at - 1]._last else None

    @cached_property
    def _callers(self) -> dict[Function, list[Function]]:
        callers: dict[Function, list[Function]] = {function: [] for function in self.functions}
        for function in self.functions:
            for callee in function.callees:
                callers[callee].append(function)
        return callers

    @cached_property
    def _entry_names(self) -> dict[int, str]:
        entries = [entry.operands for entry in self._module.find(Op.OpEntryPoint)]
        return {operands[1]: operands[2] for operands in reversed(entries)}

    def _other_name(self, id: int) -> str | None:
        linkage = self._module.decorations(id).get(Decoration.LinkageAttributes, (None,))
        return self._entry_names.get(id, linkage[0])

    def __repr__(self) -> str:
        return f"<CallGraph: {len(self.functions):,} functions>"


# By the identity of their source, which each keeps alive.
_GRAPHS: WeakValueDictionary[int, CallGraph] = WeakValueDictionary()


def call_graph_of(source: Source, kind: type[Context]) -> CallGraph:
    """The same one for a module and all its instructions, for as long as anything holds it."""
    return _GRAPHS.get(id(source)) or _GRAPHS.setdefault(id(source), CallGraph(kind(source)))
