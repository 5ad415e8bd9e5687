"""A module and its reflection as tables, which terminals and notebooks both show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._analysis.control_flow import Function
from .._grammar.schema import Section
from .._module.module import Module
from .._reflect.interface import InterfaceVariable
from .._reflect.layout import Layout
from .._reflect.members import Member
from .._reflect.reflection import (
    Binding,
    EntryPoint,
    PushConstant,
    Reflection,
    SpecConstant,
    Variable,
)
from .._reflect.reflector import reflect
from .._spirv import Error
from .._support.escaping import label, printable
from .._support.tables import MAX_ROWS, Table, cell, format_table

if TYPE_CHECKING:
    from .._scan.scanning import Scan

_COMMONEST = 15


def _declared(module: Module, opname: str) -> str:
    try:
        return ", ".join(label(instruction.operands[0]) for instruction in module.find(opname))
    except Error as error:
        return f"unreadable: {error}"


def facts(module: Module) -> list[tuple[str, str]]:
    return [
        ("Version", "{}.{}".format(*module.version)),
        ("Generator", str(module.generator)),
        ("Size", f"{module.words.nbytes:,} bytes, {len(module):,} instructions"),
        ("Bound", str(module.bound)),
        ("Capabilities", _declared(module, "OpCapability")),
        ("Extensions", _declared(module, "OpExtension")),
    ]


def section_sizes(module: Module) -> list[tuple[str, int]]:
    sizes = zip(Section, module._section_words(), strict=False)
    return [(part.name.lower().replace("_", " "), words * 4) for part, words in sizes if words]


def entry_point_table(entry_points: list[EntryPoint]) -> Table:
    rows: list[tuple[object, ...]] = [
        (
            entry.name,
            label(entry.stage),
            " x ".join(map(str, entry.workgroup_size or ())),
            ", ".join(map(label, entry.execution_modes)),
            ", ".join(f"{a.type} {a.name}".rstrip() for a in entry.arguments),
        )
        for entry in entry_points
    ]
    return Table("Entry points", ("name", "stage", "workgroup", "modes", "arguments"), rows)


def _access(item: Binding | Member) -> str:
    if item.read_only:
        return "none" if item.write_only else "read"
    return "write" if item.write_only else "read/write"


def binding_table(bindings: list[Binding]) -> Table:
    heads = ("set", "binding", "descriptor", "count", "name", "type", "size", "access", "used")
    rows: list[tuple[object, ...]] = [
        (
            *(
                b.set,
                b.binding,
                b.descriptor_type.name,
                "unbounded" if b.count is None else b.count,
            ),
            *(b.name, b.type, b.size or None, _access(b), "yes" if b.used else "no"),
        )
        for b in bindings
    ]
    return Table("Bindings", heads, rows)


def push_table(blocks: list[PushConstant]) -> Table:
    rows: list[tuple[object, ...]] = [(p.name, p.type, p.offset, p.size) for p in blocks]
    return Table("Push constants", ("name", "type", "offset", "size"), rows)


def constant_table(constants: list[SpecConstant]) -> Table:
    rows: list[tuple[object, ...]] = [
        (c.spec_id, c.name, c.type, str(c.default)) for c in constants
    ]
    return Table("Specialization constants", ("id", "name", "type", "default"), rows)


def memory_table(variables: list[Variable]) -> Table:
    rows: list[tuple[object, ...]] = [
        (
            label(v.storage_class),
            v.name,
            v.type,
            v.size,
            v.location,
            v.binding,
            "yes" if v.used else "no",
        )
        for v in variables
    ]
    return Table(
        "Other memory", ("storage", "name", "type", "size", "location", "binding", "used"), rows
    )


def function_table(functions: list[Function]) -> Table:
    """Only the rows that a notebook shows get the column that takes work."""
    rows: list[tuple[object, ...]] = [
        (
            f"%{f.id}",
            f.plain_name,
            f._last - f._first + 1,
            ", ".join(c.plain_name or f"%{c.id}" for c in f.callees) if n < MAX_ROWS else None,
        )
        for n, f in enumerate(functions)
    ]
    return Table("Functions", ("id", "name", "instructions", "calls"), rows)


def variable_table(title: str, variables: list[InterfaceVariable]) -> Table:
    heads = ("location", "component", "built-in", "name", "type", "format", "semantic", "used")
    rows: list[tuple[object, ...]] = [
        (
            *(v.location, v.component or None, None if v.built_in is None else label(v.built_in)),
            *(v.name, v.type, v.format and v.format.name, v.semantic, "yes" if v.used else "no"),
        )
        for v in variables
    ]
    return Table(title, heads, rows)


def walk_members(members: list[Member]) -> Iterator[tuple[int, Member]]:
    """Each member with its depth, depth first."""
    pending = [(0, member) for member in reversed(members)]
    while pending:
        depth, member = pending.pop()
        yield depth, member
        pending += [(depth + 1, inner) for inner in reversed(member.members)]


def member_table(block: Layout, indent: str = "  ") -> Table:
    rows: list[tuple[object, ...]] = [
        (
            *(indent * depth + m.name, m.type, m.absolute_offset, m.size),
            ", ".join(map(str, m.array_strides)),
            m.matrix_stride and f"{m.matrix_stride}, {'row' if m.row_major else 'column'}-major",
            "yes" if m.used else "no",
        )
        for depth, m in walk_members(block.members)
    ]
    title = f"{cell(block.type)} {cell(getattr(block, 'name', ''))}".rstrip()
    heads = ("member", "type", "offset", "size", "array stride", "matrix stride", "used")
    return Table(title, heads, rows)


def resource_tables(scope: Reflection | EntryPoint) -> list[Table]:
    entry_points = scope.entry_points if isinstance(scope, Reflection) else [scope]
    constants = scope.spec_constants if isinstance(scope, Reflection) else []
    tables = [
        entry_point_table(entry_points),
        binding_table(scope.bindings),
        push_table(scope.push_constants),
        constant_table(constants),
        memory_table(scope.variables),
        variable_table("Inputs", scope.inputs),
        variable_table("Outputs", scope.outputs),
    ]
    return [table for table in tables if table.rows]


def with_pointees(blocks: list[Layout]) -> list[Layout]:
    """Those that have members, and then what their buffer references lead to, each once."""
    found, seen = [block for block in blocks if block.members], set()
    for block in found:
        for _, member in walk_members(block.members):
            if member.pointee and member.pointee.members and member.pointee.type.id not in seen:
                seen.add(member.pointee.type.id)
                found.append(member.pointee)
    return found


def blocks_of(scope: Reflection | EntryPoint) -> list[Layout]:
    return with_pointees([*scope.bindings, *scope.push_constants, *scope.variables])


def reflection_tables(reflection: Reflection) -> list[Table]:
    return resource_tables(reflection) + list(map(member_table, blocks_of(reflection)))


def describe_reflection(reflection: Reflection) -> str:
    return (
        "\n\n".join(map(format_table, reflection_tables(reflection)))
        or "No entry points or resources"
    )


def describe_module(module: Module) -> str:
    parts = ["\n".join(f"{name + ':':14}{printable(text)}" for name, text in facts(module) if text)]
    try:
        parts += map(format_table, resource_tables(reflect(module)))
    except Error as error:
        parts.append(f"No reflection: {printable(str(error))}")
    sizes: list[tuple[object, ...]] = list(section_sizes(module))
    parts += [format_table(Table("Sections", ("section", "bytes"), sizes))] if sizes else []
    return "\n\n".join(parts)


def scan_tables(scan: Scan) -> list[Table]:
    opcodes: Counter[str] = Counter()
    for name, count in zip(scan.opcodes["opname"], scan.opcodes["count"], strict=True):
        opcodes[name] += count
    modules, failures = scan.modules, list(zip(*scan.errors.values(), strict=True))
    totals = len(modules["path"]), sum(modules["size"]), sum(modules["instructions"]), len(failures)
    counted = {
        ("Generators", "generator", "modules"): Counter(modules["generator"]),
        ("Versions", "version", "modules"): Counter(modules["version"]),
        ("Commonest opcodes", "opcode", "instructions"): opcodes,
        ("Commonest capabilities", "capability", "modules"): Counter(
            scan.capabilities["capability"]
        ),
        ("Descriptors", "type", "bindings"): Counter(scan.bindings["descriptor_type"]),
    }
    tables = [
        Table("Totals", ("modules", "bytes", "instructions", "errors"), [totals]),
        *(
            Table(title, tuple(heads), [*c.most_common(_COMMONEST)])
            for (title, *heads), c in counted.items()
        ),
        Table("Errors", ("path", "error"), failures),
    ]
    return [table for table in tables if table.rows]
