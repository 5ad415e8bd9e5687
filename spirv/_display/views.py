"""What each kind of object shows."""

from __future__ import annotations

from contextlib import suppress
from functools import singledispatch

from .._analysis.control_flow import Block, CallGraph, Function
from .._analysis.cost import Cost
from .._binary.instruction import Instruction, InstructionList
from .._diff.diff import Diff
from .._execute.counts import Counts
from .._execute.errors import Finding
from .._execute.images import Image
from .._execute.observations import Trace
from .._execute.result import Result
from .._grammar.model import EnumerantInfo, InstructionInfo
from .._module.module import Module
from .._reflect.layout import Layout
from .._reflect.reflection import Binding, EntryPoint, Reflection
from .._reflect.reflector import reflect
from .._scan.scanning import Scan
from .._spirv import Error
from .._support.escaping import label
from .._support.tables import Table
from .._verify.problem import ProblemList
from . import annotated, code, findings, graphs, markup, outline, pictures, results, summary, traces
from .byte_map import byte_map
from .tables import tables_of

_COMMONEST = 10
_MAX_BLOCKS = 12
_QUANTIFIERS = {"": "one", "?": "optional", "*": "any number"}


@singledispatch
def view(value: object) -> str | None:
    tables = [table for table in tables_of(value) if table.rows]
    return markup.side_by_side(map(markup.table, tables)) if tables else None


view.register(Cost, annotated.cost)
view.register(Counts, annotated.counts)
view.register(Trace, traces.html)
view.register(Finding, findings.one)
view.register(Image, pictures.image)


@view.register
def _problems(problems: ProblemList) -> str:
    if not problems:
        return markup.note("No problems.")
    found = [problem for problem in problems if isinstance(problem, Finding)]
    if len(found) == len(problems):
        return findings.several(found)
    return markup.side_by_side(map(markup.table, tables_of(problems)))


@view.register
def _result(run: Result) -> str:
    return results.result(run) + (_problems(run.problems) if run.problems else "")


@view.register
def _module(module: Module) -> str:
    parts = [markup.section("SPIR-V module", markup.facts(summary.facts(module)))]
    try:
        reflection = reflect(module)
        tables = (
            summary.entry_point_table(reflection.entry_points),
            summary.binding_table(reflection.bindings),
        )
        parts += [markup.table(table) for table in tables if table.rows]
    except Error as error:
        parts.append(markup.note(f"No reflection: {error}"))
    opcodes = [
        (label(opcode), count) for opcode, count in module.histogram().most_common(_COMMONEST)
    ]
    charts = (
        markup.bars("Bytes by section", summary.section_sizes(module)),
        markup.bars("Commonest opcodes", opcodes),
    )
    text = code.brief(module)
    rows = markup.side_by_side(parts) + (markup.side_by_side(charts) if opcodes else "")
    with suppress(Error):
        if len(module.functions) > 1:
            largest = sorted(module.functions, key=lambda f: f._first - f._last)[:_COMMONEST]
            title = (
                f"The largest of {len(module.functions):,} functions"
                if len(module.functions) > _COMMONEST
                else None
            )
            rows += markup.table(summary.function_table(largest), title)
    return rows + markup.folded("Disassembly", text)


@view.register
def _instruction(instruction: Instruction) -> str:
    return code.instructions([instruction])


@view.register
def _instructions(instructions: InstructionList) -> str:
    return code.instructions(instructions)


@view.register
def _block(block: Block) -> str:
    return code.instructions(block.instructions)


def _picture(graph: graphs.Graph) -> list[str]:
    svg = graphs.to_svg(graph)
    return [f'<div class="sv-scroll">{svg}</div>'] if svg else []


@view.register
def _function(function: Function) -> str:
    title = f"Function {function.name or f'%{function.id}'}"
    if not function.blocks:
        return markup.section(title, markup.note("Only declared."))
    parts = [f'<div class="sv-wide">{outline.outline(function)}</div>']
    if 1 < len(function.blocks) <= graphs.MAX_NODES:
        parts += _picture(graphs.of_function(function))
    return markup.section(title, markup.side_by_side(parts))


@view.register
def _calls(graph: CallGraph) -> str:
    if not graph.functions:
        return markup.section("Call graph", markup.note("No functions."))
    pictures = _picture(graphs.of_calls(graph)) if len(graph.functions) <= graphs.MAX_NODES else []
    return markup.section("Call graph", outline.call_list(graph) + "".join(pictures))


@view.register
def _layout(block: Layout) -> str:
    head = (
        markup.table(summary.binding_table([block]), "Binding")
        if isinstance(block, Binding)
        else ""
    )
    return head + "".join(
        map(_members, summary.with_pointees([block])[:_MAX_BLOCKS])
    ) or markup.note("No members.")


def _members(block: Layout) -> str:
    return markup.side_by_side(
        [markup.table(summary.member_table(block, "· ")), markup.section("Bytes", byte_map(block))]
    )


@view.register
def _reflection(scope: Reflection | EntryPoint) -> str:
    blocks = summary.blocks_of(scope)
    if not (resources := summary.resource_tables(scope)):
        return markup.note("No entry points or resources.")
    tables = markup.side_by_side(map(markup.table, resources))
    layouts = "".join(map(_members, blocks[:_MAX_BLOCKS]))
    return tables + layouts + markup.cut_note(_MAX_BLOCKS, len(blocks), "blocks")


@view.register
def _diff(difference: Diff) -> str:
    return code.diff(difference)


@view.register
def _scan(scan: Scan) -> str:
    return markup.side_by_side(map(markup.table, summary.scan_tables(scan)))


@view.register
def _grammar_entry(info: EnumerantInfo) -> str:
    versions = "only by extension" if info.version is None else "from {}.{}".format(*info.version)
    facts = [
        ("Number", str(info.value)),
        ("Class", info.class_ if isinstance(info, InstructionInfo) else ""),
        ("Aliases", ", ".join(info.aliases)),
        (
            "Version",
            versions + (" to {}.{}".format(*info.last_version) if info.last_version else ""),
        ),
        ("Implies" if info.kind == "Capability" else "Capabilities", ", ".join(info.capabilities)),
        ("Extensions", ", ".join(info.extensions)),
    ]
    rows: list[tuple[object, ...]] = [
        (o.kind, o.name, _QUANTIFIERS[o.quantifier]) for o in info.operands
    ]
    operands = markup.table(Table("Operands", ("kind", "name", "how many"), rows)) if rows else ""
    title = info.name if info.kind == "Op" else f"{info.kind}.{info.name}"
    return markup.side_by_side([markup.section(title, markup.facts(facts)), operands])
