"""Module: an immutable sequence of instructions, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from .._analysis.context import Context
from .._binary.instruction import Instruction
from .._spirv import print_text
from .._support.display_hook import Displayable
from .._support.public import public
from .._text.printing import print_options

if TYPE_CHECKING:
    from os import PathLike

    from .._analysis.control_flow import CallGraph, Function
    from .._analysis.debug_info import SourceLocation
    from .._analysis.requirements import Requirements
    from .._grammar.grammar import Grammar
    from .._support.records import NamedList


@public
class Module(Context, Displayable):
    """A SPIR-V binary as an immutable sequence of instructions.

    `Module(buffer, *, grammar=None)` takes any contiguous buffer and doesn't copy it. It checks
    the header and the word counts; operands are decoded when they are read.
    """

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
        from .._analysis.control_flow import CallGraph

        return self._cached("_call_graph", lambda: CallGraph(Module(self._source)))

    def location(self, instruction: Instruction) -> SourceLocation | None:
        """The source file, line and column that an instruction came from, if the module says."""
        from .._analysis.debug_info import locate

        marks = self._cached("_lines", lambda: memoryview(self._source.line_marks()).cast("I"))
        mark = marks[self.index(instruction)]
        return locate(self, self._at(mark)) if mark < len(self) else None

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
    def _source_lines(self) -> dict[tuple[str, int], str]:
        from .._analysis.debug_info import logical_lines

        return self._cached("_logical_lines", lambda: logical_lines(self.sources))


@public
def _restore_module(data: bytes, grammar: Grammar | None) -> Module:
    return Module(data, grammar=grammar)


cast("Any", Sequence).register(Module)
