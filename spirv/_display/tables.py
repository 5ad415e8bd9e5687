"""The objects that show themselves as tables, in a terminal and in a notebook alike."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

from .._analysis.control_flow import Function
from .._analysis.cost import Cost
from .._analysis.requirements import Requirement, Requirements
from .._binary.instruction import Instruction, safe_line
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import (
    Argument,
    Binding,
    EntryPoint,
    PushConstant,
    Reflection,
    SpecConstant,
    Variable,
)
from .._support.escaping import label
from .._support.records import NamedList
from .._support.tables import Table
from .._verify.problem import Problem, ProblemList
from .._vulkan.needs import Needs
from .._vulkan.pipelines import Pipeline
from . import summary

NOT_CYCLES = "counts of instructions, not cycles"


@singledispatch
def tables_of(value: object) -> list[Table]:
    return []


def _line(instruction: Instruction | None) -> str | None:
    return None if instruction is None else safe_line(instruction)


def _word(value: Any) -> Any:
    """An enum member's name, or those of flags."""
    return getattr(value, "name", value) if isinstance(value, int) else value


def _tuples(title: str, rows: list[Any]) -> Table:
    heads = tuple(name.replace("_", " ") for name in rows[0]._fields) if rows else ()
    return Table(title, heads, [tuple(map(_word, row)) for row in rows])


def _arguments(arguments: list[Argument]) -> Table:
    return Table("Arguments", ("name", "type"), [(own.name, own.type) for own in arguments])


@tables_of.register
def _reflection(reflection: Reflection) -> list[Table]:
    return summary.reflection_tables(reflection)


@tables_of.register(NamedList)
def _list(items: NamedList[Any]) -> list[Table]:
    makers: dict[type, Any] = {
        EntryPoint: summary.entry_point_table,
        Binding: summary.binding_table,
        PushConstant: summary.push_table,
        SpecConstant: summary.constant_table,
        Variable: summary.memory_table,
        InterfaceVariable: lambda variables: summary.variable_table("Variables", variables),
        Function: summary.function_table,
        Argument: _arguments,
    }
    kinds = set(map(type, items))
    if len(kinds) != 1:
        return []
    (kind,) = kinds
    return (
        [makers[kind](items)]
        if kind in makers
        else [_tuples(f"{kind.__name__} list", items)]
        if hasattr(kind, "_fields")
        else []
    )


@tables_of.register
def _requirements(needed: Requirements) -> list[Table]:
    def row(kind: str, name: str, own: Requirement[Any]) -> tuple[object, ...]:
        return kind, name, ", ".join(map(label, own.alternatives)), _line(own.instruction)

    rows = [row("version", "{}.{}".format(*needed.version.value), needed.version)]
    rows += [row("capability", label(own.value), own) for own in needed.capabilities.values()]
    rows += [row("extension", own.value, own) for own in needed.extensions.values()]
    return [Table("Requirements", ("kind", "name", "or else", "first needed by"), rows)]


@tables_of.register
def _needs(needs: Needs) -> list[Table]:
    rows: list[tuple[object, ...]] = [
        (
            n.kind,
            n.name,
            ", ".join(map(str, n.value)) if isinstance(n.value, tuple) else n.value,
            ", ".join(n.alternatives),
            n.cause,
        )
        for n in needs
    ]
    rows += [("not in Vulkan", None, None, None, cause) for cause in needs.unsupported]
    return [Table("Needs", ("kind", "name", "at least", "or else", "because of"), rows)]


@tables_of.register
def _problems(problems: ProblemList) -> list[Table]:
    rows: list[tuple[object, ...]] = [
        (
            p.severity,
            p.message,
            p.rule,
            p.location and f"{p.location.file}:{p.location.line}",
            (p.source_line or "").strip() or _line(p.instruction),
        )
        for p in problems
    ]
    return [Table("Problems", ("severity", "message", "rule", "place", "at"), rows, wraps=True)]


@tables_of.register
def _problem(problem: Problem) -> list[Table]:
    return _problems(ProblemList([problem]))


@tables_of.register
def _pipeline(pipeline: Pipeline) -> list[Table]:
    return [
        summary.entry_point_table(pipeline.entry_points),
        _tuples("Bindings", pipeline.bindings),
        _tuples("Push constant ranges", pipeline.push_constant_ranges),
        _tuples("Vertex inputs", pipeline.vertex_inputs),
        *_problems(pipeline.problems),
        *_needs(pipeline.needs),
    ]


@tables_of.register
def _cost(cost: Cost) -> list[Table]:
    return [
        Table(
            f"{title}: {NOT_CYCLES}",
            tuple(name.replace("_", " ") for name in columns),
            list(zip(*columns.values(), strict=True)),
        )
        for title, columns in (("Functions", cost.functions), ("Lines", cost.lines))
    ]
