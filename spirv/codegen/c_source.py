"""Writes the C files of src/_spirv/generated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from typing import Any

from .._grammar import schema
from .._grammar.model import EnumerantInfo, Kind, Model
from .._grammar.schema import ROW_TYPES, Tables

NOTICE = "Written by `python -m spirv.codegen` from the SPIR-V grammar of The Khronos Group."
# The extended sets whose instructions the hand-written C names.
_SETS = ("GLSLstd450", "NonSemanticDebugPrintf", "NonSemanticShaderDebugInfo100")
# The word of an OpExtInst at which the extended instruction's own operands start.
_EXTENDED_OPERANDS = 5
_ANY_LENGTH = ("LiteralString", "LiteralContextDependentNumber")
_ENUM_PREFIXES: dict[type[Enum], str] = {
    schema.Form: "FORM",
    schema.Quantifier: "QUANTIFIER",
    schema.Tail: "TAIL",
    schema.Section: "SECTION",
    schema.KindFlag: "KIND",
    schema.EntryFlag: "ENTRY",
}


def files(model: Model, tables: Tables) -> dict[str, str]:
    parts = {
        "schema.h": _guarded("SCHEMA", "The layout of a grammar's tables.", _schema()),
        "constants.h": _guarded("CONSTANTS", "Opcodes and enumerants.", _constants(model)),
        "positions.h": _guarded("POSITIONS", "The word of each operand.", _positions(model)),
        "tables.c": _tables(tables),
    }
    return {name: "\n".join(lines) + "\n" for name, lines in parts.items()}


def _guarded(guard: str, purpose: str, lines: Iterator[str]) -> Iterator[str]:
    yield f"/* {purpose}\n * {NOTICE} */\n#ifndef SV_{guard}_H\n#define SV_{guard}_H"
    yield from lines
    yield "\n#endif"


def _c_type(table: str) -> str:
    if table in ROW_TYPES:
        return f"sv_{ROW_TYPES[table].__name__.removesuffix('Row').lower()}_row"
    return "char" if table == "strings" else "uint32_t"


def _schema() -> Iterator[str]:
    yield "\n#include <stdint.h>"
    for enum, prefix in _ENUM_PREFIXES.items():
        yield f"\n/* {enum.__doc__} */\nenum {{"
        yield from (f"    SV_{prefix}_{member.name} = {member.value}," for member in enum)
        yield "};"
    row: Any
    for table, row in ROW_TYPES.items():
        yield f"\n/* {row.__doc__} */\ntypedef struct {{"
        yield from (f"    uint32_t {field};" for field in row._fields)
        yield f"}} {_c_type(table)};"
    yield "\n#define SV_TABLES(X) \\"
    yield " \\\n".join(f"    X({_c_type(table)}, {table})" for table in Tables._fields)
    yield "\ntypedef struct {"
    for table in Tables._fields:
        yield f"    const {_c_type(table)} *{table};\n    uint32_t {table}_count;"
    yield "} sv_grammar;\n\nextern const sv_grammar sv_builtin_grammar;"


def _constants(model: Model) -> Iterator[str]:
    for kind in model.kinds.values():
        is_named = kind.name in _SETS if kind.category == "Set" else not kind.local
        names = [*kind.names(), *sorted(kind.withdrawn.items())]
        if is_named and names:
            yield "\nenum {"
            # An enumerator is an int, which a mask's top bit overflows.
            yield from (
                f"    {_prefix(kind)}{n} = {value}," for n, value in names if value < 1 << 31
            )
            yield "};"


def _prefix(kind: Kind) -> str:
    return "SV_" if kind.name == "Op" else f"SV_{kind.name}_"


def _positions(model: Model) -> Iterator[str]:
    """Names such as SV_OpLoad_Pointer, for the operands whose word is always the same."""
    yield "\nenum {"
    for kind in (model.kinds[name] for name in ("Op", *_SETS) if name in model.kinds):
        for entry in kind.sorted_entries():
            words = _fixed_words(model, entry, 1 if kind.name == "Op" else _EXTENDED_OPERANDS)
            if words:
                prefix = _prefix(kind) + entry.name
                yield "    " + " ".join(f"{prefix}_{name} = {at}," for name, at in words.items())
    yield "};"


def _fixed_words(model: Model, entry: EnumerantInfo, first: int) -> dict[str, int]:
    words: dict[str, int] = {}
    for at, operand in enumerate(entry.operands, first):
        # A list is named for its first item, as in "Member 0 type, member 1 type, ...".
        phrase = (operand.name or operand.kind.removeprefix("Id")).partition(",")[0]
        name = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", phrase))
        words.setdefault(name, at)
        has_parameters = any(e.operands for e in model.kinds[operand.kind].entries.values())
        if operand.kind in _ANY_LENGTH or operand.quantifier == "*" or has_parameters:
            break
    return words


def _tables(tables: Tables) -> Iterator[str]:
    yield f'/* The built-in grammar.\n * {NOTICE} */\n#include "schema.h"'
    # Characters, not a string literal: MSVC limits those to 64 KiB.
    yield "\nstatic const char strings[] = {"
    for text in tables.strings.split(b"\0")[:-1]:
        plain = (32 <= byte < 127 and byte not in b"'\\" for byte in text)
        spelt = (
            f"'{chr(b)}'," if ok else f"'\\x{b:x}'," for b, ok in zip(text, plain, strict=True)
        )
        yield "".join(spelt) + "0,"
    yield "};"
    for table in Tables._fields[1:]:
        rows = getattr(tables, table)
        yield f"\nstatic const {_c_type(table)} {table}[] = {{"
        if table in ROW_TYPES:
            yield from ("{" + _numbers(row) + "}," for row in rows)
        else:
            yield from (_numbers(rows[at : at + 16]) + "," for at in range(0, len(rows), 16))
        yield "};"
    yield "\nconst sv_grammar sv_builtin_grammar = {"
    yield from (f"    {table}, {len(getattr(tables, table))}," for table in Tables._fields)
    yield "};"


def _numbers(values: list[int]) -> str:
    return ",".join("~0u" if value == schema.NONE else str(int(value)) for value in values)
