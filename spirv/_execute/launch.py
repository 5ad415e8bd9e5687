"""Runs a job in the core, on as many threads as pay."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add, itemgetter
from threading import Thread
from typing import Any, Literal, NamedTuple

from .._module.module import Module
from .._spirv import RULES, Error, Job, Program
from .._support.warning import warn_caller
from .._verify.problem import Problem, ProblemList
from .counts import Counts, read_counts
from .errors import Finding, Invocation, error_of, warning_of
from .findings import Carried, Ignored, finding_of, read_ignored
from .observations import Trace, find_misfits, read_printed, read_trace

# The keys of python/execute/memories.c.
Memory = dict[str, Any]
Check = bool | Literal["report"]

CHANGING_KEYS = ("data", "written", "carried")
NONE = 0xFFFFFFFF
MAX_BUFFER_SIZE = (1 << 31) - 1


@dataclass
class Plan:
    module: Module
    function: int
    stage: int
    counts: tuple[int, ...]
    locate: Callable[[int], Invocation]
    workgroup_size: tuple[int, ...] = (1, 1, 1)
    subgroup_size: int = 32
    checks: Check = True
    ignore: str | Iterable[str] = ()
    relaxed_precision: int = 32
    flush_denormals: bool = False
    traced: int = NONE
    max_steps: int | None = None
    specialization: dict[int, float] = field(default_factory=dict)
    memories: list[Memory] = field(default_factory=list)
    # For a fragment shader, a byte for each pixel.
    discarded: bytearray = field(default_factory=bytearray)
    blamed: bytearray = field(default_factory=bytearray)
    costs: bytearray = field(default_factory=bytearray)  # and a word, with checks
    keeps_undefined: bool = False
    traces: bool = False  # its program can trace, even if this run doesn't
    # For a draw's fragment shader. python/execute/draw.c has the keys.
    draw: dict[str, Any] | None = None
    blend: int = -1
    carried: Carried | None = None
    explain_trace: Callable[[Trace, int, tuple[int, ...]], None] | None = None
    ignored: Ignored = field(init=False)

    def __post_init__(self) -> None:
        """Checks the keywords that every kind of run takes."""
        if not isinstance(self.checks, Hashable) or self.checks not in (True, False, "report"):
            raise TypeError(f'check is True, False or "report", not {self.checks!r}')
        if self.relaxed_precision not in (16, 32):
            raise Error(f"relaxed_precision is 16 or 32, not {self.relaxed_precision!r}")
        if self.flush_denormals not in (True, False):
            raise TypeError(f"flush_denormals is True or False, not {self.flush_denormals!r}")
        self.ignored = read_ignored(self.module, self.ignore)
        if not hasattr(self.subgroup_size, "__index__"):
            raise TypeError(f"subgroup_size is an integer, not {self.subgroup_size!r}")
        self.subgroup_size = int(self.subgroup_size)
        if self.max_steps is not None:
            if not hasattr(self.max_steps, "__float__"):
                raise TypeError(f"max_steps is a number, not {self.max_steps!r}")
            if not self.max_steps >= 1:
                raise Error(f"max_steps must be at least 1, not {self.max_steps}")
            self.max_steps = int(min(self.max_steps, 1 << 63))


def translate(plan: Plan) -> Program:
    if not 0 < plan.subgroup_size <= 128:
        raise Error("a subgroup's size is a power of two, up to 128")
    return Program(
        module=plan.module,
        function=plan.function,
        stage=plan.stage,
        workgroup_size=plan.workgroup_size,
        subgroup_size=plan.subgroup_size,
        checks=bool(plan.checks),
        traces=plan.traces or plan.traced != NONE,
        relaxes_to_halves=plan.relaxed_precision == 16,
        flushes_denormals=plan.flush_denormals,
        specialization=plan.specialization,
        slots=tuple(
            (
                m["id"],
                bool(m.get("row_size")),
                m.get("is_written", False),
                "carried" in m,
                len(m["data"]),
            )
            for m in plan.memories
        ),
        blend=plan.blend,
    )


class Outcome(NamedTuple):
    counts: Counts
    trace: Trace | None
    printed: list[str]
    problems: ProblemList
    carried: Carried


def launch(plan: Plan, program: Program, known: Iterable[Problem] = ()) -> Outcome:
    """`program` may be that of another plan with the same slots. `known` aren't found again."""
    reports, module = _reports(plan, program), plan.module
    trace = None if plan.traced == NONE else _trace(plan, reports)
    printed, found, counts = [], [], []
    for report in reports:
        found += report["findings"]
        counts.append(read_counts(module, report))
        if any(report["printed"]):
            printed.append(report["printed"])
    if printed and plan.checks:
        misfits = find_misfits(module, printed[0][0])
        found += [
            facts for facts in misfits if not plan.ignored.covers("printf", facts["event"][0])
        ]
    problems = _findings(plan, program, found, known) if found else []
    # An error comes before any warning, which a filter might turn into an exception.
    endings = ("fatal",) if plan.checks == "report" else ("fatal", "error")
    for at, finding in enumerate(problems):
        if RULES[finding.rule][1] in endings:
            error = error_of(finding)
            error.trace = trace
            if plan.checks == "report" and (earlier := [*known, *problems[:at]]):
                error.add_note(f"Before that, the run found:\n{ProblemList(earlier)}")
            raise error
    for finding in problems if plan.checks != "report" else ():
        warn_caller(warning_of(finding))
    lines = _printed(module, printed) if printed else []
    made, causes = reports[0]["carried"], reports[0]["carried_causes"]
    carried = Carried(module, plan.function, program.calls, made, causes)
    return Outcome(reduce(add, counts), trace, lines, ProblemList(problems), carried)


def run_for_trace(plan: Plan, program: Program) -> Trace:
    """On one thread, and past any finding."""
    return _trace(plan, _reports(replace(plan, checks="report"), program))


def _trace(plan: Plan, reports: list[dict[str, Any]]) -> Trace:
    report = max(reports, key=lambda report: report["trace"][1])
    trace = read_trace(plan.module, *report["trace"])
    if plan.explain_trace and report["triangle"]:
        plan.explain_trace(trace, *report["triangle"])
    return trace


def _findings(
    plan: Plan, program: Program, found: list[dict[str, Any]], known: Iterable[Problem]
) -> list[Finding]:
    """Several values that one instruction of the stage before has made are one finding."""
    findings, seen = [], {(problem.rule, problem.instruction) for problem in known}
    for facts in found:
        if not (plan.carried and facts.get("carried")):
            findings.append(finding_of(plan.module, facts, plan.locate, program.calls))
            continue
        finding = plan.carried.finding_of(plan.module, facts, plan.locate, program.calls)
        if (key := (finding.rule, finding.instruction)) not in seen:
            findings.append(finding)
        seen.add(key)
    return findings


def _reports(plan: Plan, program: Program) -> list[dict[str, Any]]:
    """Suspects take a second run from the same start: see core/execute/memory/conflicts.c."""

    def run(suspects: bytes) -> list[dict[str, Any]]:
        job = Job(
            program=program,
            counts=plan.counts,
            traced=plan.traced,
            max_steps=plan.max_steps or 0,
            memories=tuple(plan.memories),
            discarded=plan.discarded,
            blamed=plan.blamed,
            costs=plan.costs,
            goes_on=plan.checks == "report",
            allows_unused_reads=plan.ignored.unused_reads,
            keeps_undefined=plan.keeps_undefined,
            ignored_rules=plan.ignored.rules,
            ignored_instructions=plan.ignored.instructions,
            suspects=bytearray(suspects),
            draw=plan.draw,
        )
        return _work(job, spreads=not plan.checks)

    if not (plan.checks and plan.ignored.unused_reads):
        return run(b"")
    changing = [m for m in plan.memories if m.get("is_written")]
    views = [memoryview(m[key]) for m in changing for key in CHANGING_KEYS if key in m]
    views += [memoryview(plan.draw[key]) for key in ("depths", "covered")] if plan.draw else []
    start = [view.tobytes() for view in views]
    reports = run(b"")
    if not reports[0]["suspects"]:
        return reports
    for view, data in zip(views, start, strict=True):
        view.cast("B")[:] = data
    plan.costs[:] = bytes(len(plan.costs))
    return run(reports[0]["suspects"])


def _printed(module: Module, parts: list[tuple[bytes, int]]) -> list[str]:
    records = [record for data, _ in parts for record in read_printed(module, data)]
    lines = [line for _, line in sorted(records, key=itemgetter(0))]
    if omitted := sum(count for _, count in parts) - len(lines):
        lines.append(f"... and at least {omitted:,} more lines, which weren't kept")
    return lines


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _work(job: Job, spreads: bool) -> list[dict[str, Any]]:
    cores = count_cores() if spreads else 1
    if cores == 1:
        return [job.work(None)]
    # Plain threads, since an executor takes no work once the main thread has ended.
    helpers: list[Thread] = []
    reports: list[dict[str, Any]] = []
    errors: list[Exception] = []

    def assist() -> None:
        try:
            reports.append(job.work(None))
        except Exception as error:
            errors.append(error)

    def start_helpers() -> None:
        with suppress(RuntimeError):  # where no thread can start, this one does all the work
            for _ in range(cores - 1):
                (helper := Thread(target=assist)).start()
                helpers.append(helper)

    try:
        first = job.work(start_helpers)
        if not first["findings"]:
            for helper in helpers:
                helper.join()
    finally:
        job.stop()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[0]
    return [first, *reports]
