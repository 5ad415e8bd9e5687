"""Module: an immutable sequence of instructions, and the questions that it answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeVar, cast, overload

from ._spirv import Error, ModuleBase
from .instruction import Instruction, safe_line
from .showing import Displayable

if TYPE_CHECKING:
    from os import PathLike

    from .datatypes import Type
    from .debug_info import SourceLocation
    from .flow import CallGraph, Function
    from .grammar import Grammar
    from .requirements import Requirements

COLUMNS = ("opcode", "offset", "word_count", "result_id", "type_id", "function", "block")
_REPR_LINES = 1500
_T = TypeVar("_T")


class Generator(NamedTuple):
    """The tool that wrote a module. An unregistered one has the vendor "Unknown"."""

    vendor: str
    tool: str
    number: int
    version: int

    def __str__(self) -> str:
        name = f"Unknown({self.number})" if self.vendor == "Unknown" else self.vendor
        return f"{name} {self.tool}".rstrip() + f"; {self.version}"


class InstructionList(list[Instruction], Displayable):
    """A list of instructions that prints as assembly, and is highlighted in a notebook."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        lines = list(map(safe_line, self[:_REPR_LINES]))
        if len(self) > _REPR_LINES:
            lines.append(f"... and {len(self) - _REPR_LINES:,} more: str() gives all")
        return "\n".join(lines) or "[]"


class Module(ModuleBase, Displayable):
    """A SPIR-V binary as an immutable sequence of instructions.

    `Module(buffer, *, grammar=None)` takes any contiguous buffer and doesn't copy it. It checks
    the header and the word counts; operands are decoded when they are read.
    """

    @property
    def version(self) -> tuple[int, int]:
        """The SPIR-V version, such as (1, 5)."""
        word = self._source.header[0]
        return word >> 16 & 0xFF, word >> 8 & 0xFF

    @property
    def generator(self) -> Generator:
        """The tool that wrote the module."""
        number, version = divmod(self._source.header[1], 0x10000)
        return Generator(*(self._source.tables.vendor(number) or ("Unknown", "")), number, version)

    @property
    def bound(self) -> int:
        """The header's bound on ids."""
        return self._source.header[2]

    @property
    def schema(self) -> int:
        """The header's reserved word."""
        return self._source.header[3]

    @property
    def words(self) -> memoryview:
        """A read-only view of all words, the header's included."""
        return memoryview(self._source).cast("I")

    @property
    def grammar(self) -> Grammar:
        """The grammar that decodes this module."""
        from .grammar import Grammar

        return self._source.grammar or Grammar.default()

    @overload
    def __getitem__(self, index: SupportsIndex) -> Instruction: ...
    @overload
    def __getitem__(self, index: slice) -> InstructionList: ...
    def __getitem__(self, index: Any) -> Instruction | InstructionList:
        if isinstance(index, slice):
            return InstructionList(map(self._at, range(len(self))[index]))
        return self._at(index)

    def __eq__(self, other: object) -> bool:
        return self._same_words(other)

    def __hash__(self) -> int:
        return hash(bytes(self._source) if self._source.big_endian else bytes(self))

    def __bytes__(self) -> bytes:
        buffer = self._source.buffer
        return buffer if type(buffer) is bytes else memoryview(self).tobytes()

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (bytes(self), self._source.grammar)

    def __str__(self) -> str:
        from .text import disassemble

        return disassemble(self)

    def __repr__(self) -> str:
        version, size = "{}.{}".format(*self.version), self.words.nbytes
        return f"<spirv.Module: SPIR-V {version}, {len(self):,} instructions, {size:,} bytes>"

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the binary. If that fails, an existing file is left as it was."""
        from .files import write_atomically

        write_atomically(path, self)

    def index(self, instruction: Instruction) -> int:
        """The position of one of the module's instructions."""
        if not isinstance(instruction, Instruction):
            raise TypeError(f"expected an Instruction, such as definition(id), not {instruction!r}")
        number = self._source.number_of(instruction.offset)
        if number is None or self._at(number) != instruction:
            raise Error(f"{instruction!r} isn't an instruction of this module")
        return number

    def count(self, *opcodes: int | str) -> int:
        """How many instructions `find` would give."""
        return cast("int", self._source.find(tuple(map(self._query, opcodes)), True))

    def find(self, *opcodes: int | str) -> InstructionList:
        """The instructions that have any of the opcodes, in module order.

        Each is an `Op`, a name, a member of an extended set, or one such as "GLSL.std.450.Pow".
        """
        return InstructionList(self._source.find(tuple(map(self._query, opcodes)), False))

    def histogram(self) -> Counter[int]:
        """How often each opcode occurs."""
        return Counter(self._source.histogram())

    def columns(self) -> dict[str, memoryview]:
        """A column of 32-bit numbers for each field, with a row for each instruction.

        `function` and `block` hold the ids of the enclosing ones. Zero stands for no id.
        """
        rows = len(self)
        cells = memoryview(self._source.columns(rows)).cast("I")
        return {name: cells[n * rows : (n + 1) * rows] for n, name in enumerate(COLUMNS)}

    def definition(self, id: int) -> Instruction | None:
        """The instruction that defines an id, or None."""
        return self._source.definition(id)

    def uses(self, id: int) -> InstructionList:
        """The instructions that refer to an id, names and decorations included."""
        return InstructionList(self._source.users(id))

    def name(self, id: int, member: int | None = None) -> str | None:
        """The debug name of an id or of a struct's member, or None."""
        return self._notes(id).get(member, {}).get(None)

    def decorations(self, id: int, member: int | None = None) -> dict[int, tuple[Any, ...]]:
        """Each `Decoration` of an id or of a struct's member, with its operands.

        Decoration groups are expanded. A repeated decoration's operands follow each other.
        """
        notes = self._notes(id).get(member, {})
        return {key: tuple(operands) for key, operands in notes.items() if key is not None}

    def type(self, id: int) -> Type:
        """The type that an id declares, or the type of the value that it names."""
        from .type_table import TypeTable

        return self._cached("_types", lambda: TypeTable(self._source)).type_of(id)

    def constant(self, id: int, specialization: Mapping[int, float] | None = None) -> Any:
        """A constant's value: a bool, an int, a float, a tuple, or None for a null pointer.

        `specialization` maps SpecId numbers to values that replace their defaults.
        """
        from .constants import Evaluator, checked_specialization

        if not specialization:
            return self._cached("_constants", lambda: Evaluator(self._source, {})).constant(id)
        # A loop over constants passes the same values each time. Their text tells 1 from 1.0.
        values = checked_specialization(specialization)
        last: Evaluator | None = vars(self).get("_specialized")
        if last is None or repr(last.specialization) != repr(values):
            last = vars(self)["_specialized"] = Evaluator(self._source, values)
        return last.constant(id)

    @property
    def capabilities(self) -> list[int]:
        """The declared capabilities."""
        return [instruction.operands[0] for instruction in self.find("OpCapability")]

    @property
    def extensions(self) -> list[str]:
        """The declared extensions."""
        return [instruction.operands[0] for instruction in self.find("OpExtension")]

    def requirements(self) -> Requirements:
        """The capabilities, extensions and version that the grammar says the module calls for."""
        from .requirements import find_requirements

        return find_requirements(self)

    @property
    def functions(self) -> list[Function]:
        """The functions, in module order."""
        return list(self.call_graph.functions)

    @property
    def call_graph(self) -> CallGraph:
        """Which function calls which."""
        from .flow import CallGraph

        return self._cached("_call_graph", lambda: CallGraph(Module(self._source)))

    def location(self, instruction: Instruction) -> SourceLocation | None:
        """The source file, line and column that an instruction came from, if the module says."""
        from .debug_info import locate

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
        from .debug_info import embedded_sources

        return dict(self._cached("_sources", lambda: embedded_sources(self)))

    @property
    def _source_lines(self) -> dict[tuple[str, int], str]:
        from .debug_info import logical_lines

        return self._cached("_logical_lines", lambda: logical_lines(self.sources))

    def _cached(self, key: str, make: Callable[[], _T]) -> _T:
        # Nothing cached refers back to the module, so dropping it frees the buffer at once.
        cache = vars(self)
        return cast("_T", cache[key] if key in cache else cache.setdefault(key, make()))

    def _notes(self, id: int) -> dict[int | None, dict[Any, Any]]:
        # A loop over a struct's members asks for the same id again and again.
        last_id, notes = vars(self).get("_last_notes", (None, {}))
        if last_id != id:
            notes = self._source.notes(id)
            vars(self)["_last_notes"] = id, notes
        return cast("dict[int | None, dict[Any, Any]]", notes)

    def _query(self, opcode: int | str) -> tuple[int, int]:
        tables = self._source.tables
        if isinstance(opcode, str):
            import_name, _, name = opcode.rpartition(".")
            kind = tables.find_set(import_name) or tables.find_set(f"{import_name}.")
            kind = kind if import_name else "Op"
            value = None if kind is None else tables.look_up(kind, name)
            if kind is None or value is None:
                raise Error(
                    f"the grammar has no instruction {opcode!r}{self.grammar._hint(opcode)}"
                )
        else:
            kind, value = opcode.__class__.__name__ if hasattr(opcode, "name") else "Op", opcode
        if kind == "Op":
            return 0, value
        # An import selects a versioned set's newest grammar, so a query must too.
        own = tables.set_info(kind)
        newest = own and tables.set_info(tables.find_set(own[1]) or kind)
        if not newest:
            raise TypeError(f"{opcode!r} isn't an instruction")
        return newest[0], value


def _restore(data: bytes, grammar: Grammar | None) -> Module:
    """Pickles name this function, so it keeps its place and its arguments."""
    return Module(data, grammar=grammar)


cast("Any", Sequence).register(Module)
