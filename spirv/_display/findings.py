"""Findings, each beside the lines that it names. Without source, assembly."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from .._binary.instruction import Instruction, owner_of, safe_line
from .._execute.errors import Finding
from .._execute.observations import located
from .._module.module import Module
from .annotated import Place, Row, grid
from .markup import cut_note, note, text

_MAX_FINDINGS = 20
_FINDING_HEAT, _OTHER_HEAT = 0.6, 0.1

Remark = tuple[Instruction, str]


def _remarks(finding: Finding) -> list[Remark]:
    """The finding's instruction comes first."""
    if finding.instruction is None:
        return []
    return [
        (finding.instruction, finding.kind),
        *((call, "called from this line") for call in finding.calls),
        *([finding._other] if finding._other else []),
    ]


def _excerpt(remarks: list[Remark]) -> str:
    """A draw's finding may have its other place in the other stage's module."""
    groups = groupby(remarks, key=lambda remark: Module(owner_of(remark[0])))
    rows: list[Row] = []
    for module, group in groups:
        rows += _rows(module, list(group), _OTHER_HEAT if rows else _FINDING_HEAT)
    return grid([], rows)


def _rows(module: Module, remarks: list[Remark], first_heat: float) -> list[Row]:
    """Each line that has a remark, with its two neighbours."""
    lines, words = module._source_lines, dict[Place, list[str]]()
    heats: dict[Place, float] = {}
    assembly: list[Row] = []
    for at, (instruction, remark) in enumerate(remarks):
        heat, location = _OTHER_HEAT if at else first_heat, located(module, instruction)
        if location and location[:2] in lines:
            words.setdefault(location[:2], []).append(remark)
            heats.setdefault(location[:2], heat)
        else:
            label = f"{location.file}:{location.line}" if location else f"{instruction.offset:#x}"
            assembly.append(Row(heat, (label,), safe_line(instruction), remark))
    near = {(file, line + step) for file, line in words for step in (-1, 0, 1)}
    shown = sorted(place for place in near if place in lines)
    rows: list[Row] = []
    for last, place in zip([None, *shown], shown, strict=False):
        file, line = place
        if last != (file, line - 1):
            rows.append(Row(0, ("",), "..." if last and last[0] == file else file, ""))
        rows.append(
            Row(heats.get(place, 0), (line,), lines[place], "; ".join(words.get(place, ())))
        )
    return rows + assembly


def one(finding: Finding) -> str:
    remarks = _remarks(finding)
    severity = "sv-warning" if finding.severity == "warning" else "sv-error"
    headline = f"<b>{text(finding.severity)}:</b> {text(finding._headline or finding.message)}"
    notes = [f"seen in {finding.count:,} invocations"] * (finding.count > 1) + [finding._advice]
    return (
        f'<div class="sv-section sv-finding {severity}"><div>{headline}</div>'
        f"{_excerpt(remarks) if remarks else ''}{note('; '.join(filter(None, notes)))}</div>"
    )


def several(findings: Sequence[Finding]) -> str:
    shown = "".join(map(one, findings[:_MAX_FINDINGS]))
    return shown + cut_note(_MAX_FINDINGS, len(findings), "findings")
