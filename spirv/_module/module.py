"""Module: an immutable sequence of instructions, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from .._analysis.context import Context
from .._binary.instruction import Instruction, _restore_instruction, instructions, number_of
from .._spirv import Error, Id, print_text
from .._support.display_hook import Displayable
from .._support.public import public
from .._text.printing import print_options

if TYPE_CHECKING:
    from os import PathLike

    from .._analysis.control_flow import Block, CallGraph, Function
    from .._analysis.cost import Cost
    from .._analysis.debug_info import SourceLocation
    from .._analysis.requirements import Requirements
    from .._grammar.grammar import Grammar
    from .._support.records import NamedList


# Instruction is complete only once this module has run, so it goes by this home.
__all__ = ["Instruction", "Module", "_restore_instruction", "instructions"]


@public
class Module(Context, Displayable):
    """A SPIR-V binary as an immutable sequence of instructions.

    `Module(buffer, *, grammar=None)` takes any contiguous buffer and doesn't copy it. It checks
    the header and the word counts; operands are decoded when they are read.
    """

    # What `assemble` made it of: the text, and whether its ids were preserved.
    _text: tuple[str | bytes, bool] = "", False

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_module, (bytes(self), self._source.grammar)

    def __str__(self) -> str:
        return print_text(self, print_options())

    def __repr__(self) -> str:
        version, size = "{}.{}".format(*self.version), self.words.nbytes
        return f"<spirv.Module: SPIR-V {version}, {len(self):,} instructions, {size:,} bytes>"

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the binary. If that fails, an existing file is left as it was."""
        from .._support.files import write_atomically

        write_atomically(path, self)

    def fingerprint(self) -> str:
        """A hash of its meaning. Id numbers, debug data and declarations' order don't count."""
        from .canonical import fingerprint

        return fingerprint(self)

    def id(self, name: str) -> Id:
        """The id that the assembled text wrote as `%name`, or else the one with this debug name."""
        from .._text.assembling import named_ids

        names = self._cached("_names", lambda: named_ids(*self._text, self._source.grammar))
        if name.removeprefix("%") in names:
            return Id(names[name.removeprefix("%")])
        found = {own.operands[0] for own in self.find("OpName") if own.operands[1] == name}
        if len(found) != 1:
            raise Error(f"{len(found) or 'no'} ids are named {name!r}")
        return Id(found.pop())

    def cost(self) -> Cost:
        """Its instructions by class and their loop depth, by function and by source line."""
        from .._analysis.cost import measure
        from .._analysis.debug_info import locate

        return measure(
            self.call_graph, self._line_marks, lambda mark: locate(self, mark), self._source_lines
        )

    def dependencies(self, id: int) -> list[Id]:
        """The inputs, descriptors and push constants that can affect a value or an output."""
        return list(map(Id, self._source.dependencies(id)))

    def requirements(self) -> Requirements:
        """The capabilities, extensions and version that the grammar says the module calls for."""
        from .._analysis.requirements import find_requirements

        return find_requirements(self)

    @property
    def functions(self) -> NamedList[Function]:
        """The functions, in module order. A name also serves as an index."""
        from .._support.records import NamedList

        return NamedList(self.call_graph.functions)

    @property
    def call_graph(self) -> CallGraph:
        """Which function calls which."""
        from .._analysis.control_flow import call_graph_of

        return self._cached("_call_graph", lambda: call_graph_of(self._source, Module))

    def location(self, instruction: Instruction) -> SourceLocation | None:
        """The source file, line and column that an instruction came from, if the module says."""
        mark = self._line_marks[self.index(instruction)]
        if mark >= len(self):
            return None
        from .._analysis.debug_info import locate

        return locate(self, self._at(mark))

    def source_line(self, instruction: Instruction) -> str | None:
        """The text at an instruction's `location`, if it is embedded. It follows #line."""
        location = self.location(instruction)
        return None if location is None else self._source_lines.get(location[:2])

    @property
    def sources(self) -> dict[str, str]:
        """The embedded source text, by file name."""
        from .._analysis.debug_info import embedded_sources

        return dict(self._cached("_sources", lambda: embedded_sources(self)))

    @property
    def _line_marks(self) -> memoryview:
        return self._cached("_lines", lambda: memoryview(self._source.line_marks()).cast("I"))

    @property
    def _source_lines(self) -> dict[tuple[str, int], str]:
        from .._analysis.line_directives import logical_lines

        return self._cached("_logical_lines", lambda: logical_lines(self.sources))


@public
def _restore_module(data: bytes, grammar: Grammar | None) -> Module:
    return Module(data, grammar=grammar)


cast("Any", Sequence).register(Module)


def _function_of(self: Instruction) -> Function | None:
    """The Function that it is in, or None."""
    from .._analysis.control_flow import call_graph_of

    return call_graph_of(self._source, Module)._function_at(number_of(self))


def _block_of(self: Instruction) -> Block | None:
    """The Block that it is in, or None."""
    function = _function_of(self)
    return None if function is None else function._block_at(number_of(self))


for _name, _getter in {"function": _function_of, "block": _block_of}.items():
    setattr(Instruction, _name, property(_getter))
