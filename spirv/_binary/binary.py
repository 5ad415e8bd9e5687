"""The first layer of Module: a header, and a sequence of instructions that can be searched."""

from __future__ import annotations

from collections import Counter
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Self, SupportsIndex, cast, overload

from .._spirv import WORK_CLASSES, Error, ModuleBase, Tables
from .._support.public import public
from .instruction import Instruction, InstructionList

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar
    from .rows import DescriptorRow

MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
COLUMNS = ("opcode", "offset", "word_count", "result_id", "type_id", "function", "block")


@public
class Generator(NamedTuple):
    """The tool that wrote a module. An unregistered one has the vendor "Unknown"."""

    vendor: str
    tool: str
    number: int
    version: int

    def __str__(self) -> str:
        name = f"Unknown({self.number})" if self.vendor == "Unknown" else self.vendor
        return f"{name} {self.tool}".rstrip() + f"; {self.version}"


@public
class InstructionClass(IntEnum):
    """A kind of work. OTHER is for declarations, debug data, addresses, swizzles, and the
    loads and stores of locals, inputs and outputs.
    """

    OTHER = WORK_CLASSES["OTHER"]
    ARITHMETIC = WORK_CLASSES["ARITHMETIC"]
    TRANSCENDENTAL = WORK_CLASSES["TRANSCENDENTAL"]
    TEXTURE = WORK_CLASSES["TEXTURE"]
    MEMORY = WORK_CLASSES["MEMORY"]
    CONTROL = WORK_CLASSES["CONTROL"]


def _is_loose(query: object) -> bool:
    """Whether it is a class or a pattern, and so stands for many opcodes."""
    if isinstance(query, str):
        return (
            (query.lower() == query and query.upper() in WORK_CLASSES)
            or "*" in query
            or "?" in query
        )
    return type(query) is InstructionClass


class Binary(ModuleBase):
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
        from .._grammar.grammar import Grammar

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
        if any(map(_is_loose, opcodes)):
            return len(self.find(*opcodes))
        return cast("int", self._source.find(tuple(map(self._query, opcodes)), True))

    def find(self, *opcodes: int | str) -> InstructionList:
        """The instructions that have any of the opcodes, in module order.

        Each is an `Op`, a name, a member of an extended set, or one such as "GLSL.std.450.Pow".
        It may also be a pattern such as "OpImageSample*", or a class such as "texture".
        """
        if not any(map(_is_loose, opcodes)):
            return InstructionList(self._source.find(tuple(map(self._query, opcodes)), False))
        found = {own.offset: own for query in opcodes for own in self._find_loosely(query)}
        return InstructionList(found[offset] for offset in sorted(found))

    def _find_loosely(self, query: int | str) -> list[Instruction]:
        from fnmatch import fnmatchcase
        from itertools import compress

        if not _is_loose(query):
            return self.find(query)
        if not isinstance(query, str) or query.upper() in WORK_CLASSES:
            wanted = WORK_CLASSES[query.upper()] if isinstance(query, str) else query
            return list(
                map(
                    self._at,
                    compress(range(len(self)), map(wanted.__eq__, self.columns()["class"])),
                )
            )
        import_name, _, pattern = query.rpartition(".")
        kind = self._tables.find_set(import_name) if import_name else "Op"
        names = [name for name, _ in self.grammar._kind(kind).names()] if kind else []
        matches = [
            f"{import_name}.{name}".lstrip(".") for name in names if fnmatchcase(name, pattern)
        ]
        if not matches:
            raise Error(f"no instruction of the grammar matches {query!r}")
        return self.find(*matches)

    def histogram(self) -> Counter[int]:
        """How often each opcode occurs."""
        return Counter(self._source.histogram())

    def columns(self) -> dict[str, memoryview]:
        """A column of 32-bit numbers for each field, with a row for each instruction.

        `function` and `block` hold the ids of the enclosing ones. `line` is the source line, and
        `class` an `InstructionClass`. Zero stands for no id and no line.
        """
        cells, rows = memoryview(self._source.work_columns()).cast("I"), len(self)
        return self._columns() | {"line": cells[:rows], "class": cells[rows:]}

    def _columns(self) -> dict[str, memoryview]:
        """Those that need no index."""
        rows = len(self)
        cells = memoryview(self._source.columns(rows)).cast("I")
        return {name: cells[n * rows : (n + 1) * rows] for n, name in enumerate(COLUMNS)}

    @property
    def capabilities(self) -> list[int]:
        """The declared capabilities."""
        return [instruction.operands[0] for instruction in self.find("OpCapability")]

    @property
    def extensions(self) -> list[str]:
        """The declared extensions."""
        return [instruction.operands[0] for instruction in self.find("OpExtension")]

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

    @property
    def _tables(self) -> Tables:
        return self._source.tables

    @property
    def _header(self) -> tuple[int, int, int, int]:
        """The words of the version, the generator, the bound and the schema."""
        return self._source.header

    def _summary(self) -> tuple[list[int], list[int], list[str], list[str], list[DescriptorRow]]:
        """Opcodes and their counts; the names of capabilities and of stages; the descriptors."""
        return self._source.summary()

    def _section_words(self) -> list[int]:
        return self._source.sections()

    @property
    def _is_big_endian(self) -> bool:
        return self._source.big_endian

    def _like(self, binary: bytes) -> Self:
        """Another module, with this one's grammar."""
        return type(self)(binary, grammar=self._source.grammar)

    def _frozen(self) -> Self:
        """The same words in a buffer that can't change, for work that takes several passes."""
        return self if type(self._source.buffer) is bytes else self._like(bytes(self))
