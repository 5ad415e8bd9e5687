"""Grammar: what is known of instructions and enumerants, built in or loaded from JSON."""

from __future__ import annotations

import zlib
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, cast

from .._spirv import Error, Tables, builtin
from .._support.display_hook import Displayable
from .._support.escaping import printable
from .._support.public import public
from . import packing, parser, tables
from .model import EnumerantInfo, GrammarError, InstructionInfo, Kind, Model, OperandInfo

__all__ = ["EnumerantInfo", "Grammar", "InstructionInfo", "OperandInfo"]

# Each file's path and compressed bytes. Pickles hold this, so it keeps its shape.
_Files = tuple[tuple[str, bytes], ...]


@public
class Grammar:
    """A SPIR-V grammar. Get one from `Grammar.default()` or `Grammar.load()`."""

    _tables: Tables
    _recipe: tuple[bool, _Files]

    def __init__(self) -> None:
        raise TypeError("use Grammar.default() or Grammar.load()")

    @staticmethod
    def default() -> Grammar:
        """The built-in grammar."""
        return _default()

    @staticmethod
    def load(folder: str | PathLike[str] | None, *fragments: str | PathLike[str]) -> Grammar:
        """The grammar of a SPIRV-Headers folder, or the built-in one for None, with fragments.

        A fragment is a JSON file in Khronos's schema. One named extinst.NAME.grammar.json, or with
        a top-level "name", is an extended instruction set; any other adds to the core grammar.
        """
        try:
            documents = [] if folder is None else parser.folder_documents(Path(folder))
            documents += [parser.read_document(Path(fragment)) for fragment in fragments]
        except GrammarError as error:
            raise Error(str(error)) from None
        files = tuple((path, zlib.compress(data, 1)) for path, data in documents)
        return _restore_grammar(folder is None, files)

    @property
    def version(self) -> tuple[int, int]:
        """The newest SPIR-V version that the grammar describes."""
        return self._model.version

    @property
    def kinds(self) -> list[str]:
        """The names that `enum` and `enumerants` take: "Op", the enum kinds and the sets."""
        return list(self._tables.enum_names())

    def instruction(self, opcode: int | str) -> InstructionInfo:
        """Looks up an `Op`, a name, a member of an extended set, or "GLSL.std.450.Pow".

        Raises KeyError if the grammar lacks it.
        """
        kind = type(opcode).__name__ if isinstance(opcode, IntEnum) else "Op"
        if isinstance(opcode, str) and "." in opcode:
            import_name, _, opcode = opcode.rpartition(".")
            find_set = self._tables.find_set
            kind = find_set(import_name) or find_set(f"{import_name}.") or import_name
        info = self.enumerant(kind, opcode)
        if not isinstance(info, InstructionInfo):
            raise KeyError(f"{opcode!r} isn't an instruction")
        return info

    def enumerant(self, kind: str | type[int], value: int | str) -> EnumerantInfo:
        """Looks up a value or a name in a kind, such as `("Capability", "Shader")`.

        Raises KeyError if the grammar lacks it.
        """
        known = self._kind(kind)
        number: int | None = value if isinstance(value, int) else None
        if isinstance(value, str):
            spelt = "None" if value == "MaskNone" else value.removeprefix(known.name)
            number = self._tables.look_up(known.name, value)
            number = self._tables.look_up(known.name, spelt) if number is None else number
        if number not in known.entries:
            raise KeyError(f"{known.name} has no {value!r}")
        return known.entries[number]

    def enumerants(self, kind: str | type[int]) -> list[EnumerantInfo]:
        """All entries of a kind, by value. The kind "Op" lists the instructions."""
        return self._kind(kind).sorted_entries()

    def enum(self, kind: str) -> type[IntEnum]:
        """The IntEnum or IntFlag of a kind, with this grammar's own members."""
        return self._tables.enum(self._tables.enum_names()[kind])

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_grammar, self._recipe

    def __repr__(self) -> str:
        instructions = len(self._model.kinds["Op"].entries)
        return "<spirv.Grammar: SPIR-V {}.{}, {} instructions>".format(*self.version, instructions)

    @cached_property
    def _model(self) -> Model:
        return _unpacked(self._tables)

    def _kind(self, kind: str | type[int]) -> Kind:
        return self._model.kinds[kind if isinstance(kind, str) else kind.__name__]

    def _hint(self, word: str, kind: str = "Op") -> str:
        """The end of a message that offers the nearest name, in an extended set if it is there."""
        from .._support.text_errors import NEWER_GRAMMAR, suggestion

        for import_name in ("GLSL.std.450", "OpenCL.std") if kind == "Op" else ():
            extended = self._tables.find_set(import_name)
            if extended and self._tables.look_up(extended, word) is not None:
                return f"; did you mean '{import_name}.{word}'?"
        return suggestion(word, (name for name, _ in self._kind(kind).names())) + NEWER_GRAMMAR

    def _adopt(self, enum: Any) -> None:
        """Makes the members of one of this grammar's own classes pickle along with it."""
        enum.__reduce_ex__ = lambda member, _: (_restore_member, (self, enum.__name__, int(member)))


def _unpacked(packed: Tables) -> Model:
    return packing.to_model(packing.unpack(packed.pack()))


@cache
def _default() -> Grammar:
    grammar = object.__new__(Grammar)
    grammar._tables, grammar._recipe = builtin, (True, ())
    return grammar


@public
@lru_cache(maxsize=8)
def _restore_grammar(extends_builtin: bool, files: _Files) -> Grammar:
    if extends_builtin and not files:
        return _default()
    model = _unpacked(builtin) if extends_builtin else Model(vendors=_default()._model.vendors)
    try:
        parser.extend(model, (parser.Document(path, zlib.decompress(data)) for path, data in files))
        for kind in _default()._model.kinds.values():
            if kind.withdrawn and kind.name in model.kinds:
                model.keep_names(kind.name, kind.category, kind.withdrawn)
        packed = packing.pack(tables.build(model))
    except GrammarError as error:
        raise Error(printable(str(error))) from None
    grammar = object.__new__(Grammar)
    grammar._tables, grammar._recipe = Tables(packed, grammar), (extends_builtin, files)
    return grammar


@public
def _restore_member(grammar: Grammar, kind: str, value: int) -> int:
    return grammar.enum(kind)(value)


cast("Any", EnumerantInfo)._repr_html_ = Displayable._repr_html_
