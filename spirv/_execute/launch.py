"""Runs a job in the core, on as many threads as pay."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from threading import Thread
from typing import Any

from .._module.module import Module
from .._spirv import Error, Job, Program
from .errors import Invocation, error_of
from .observations import Counts, Trace, read_printed, read_trace

# The keys of python/execute/memories.c.
Memory = dict[str, Any]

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
    checks: bool = True
    traced: int = NONE
    max_steps: int | None = None
    specialization: dict[int, float] = field(default_factory=dict)
    memories: list[Memory] = field(default_factory=list)
    discarded: bytearray = field(default_factory=bytearray)

    def __post_init__(self) -> None:
        """Checks the keywords that every kind of run takes."""
        if not isinstance(self.checks, Hashable) or self.checks not in (True, False):
            raise TypeError(f"check is True or False, not {self.checks!r}")
        if not hasattr(self.subgroup_size, "__index__"):
            raise TypeError(f"subgroup_size is an integer, not {self.subgroup_size!r}")
        self.checks, self.subgroup_size = bool(self.checks), int(self.subgroup_size)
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
        checks=plan.checks,
        traces=plan.traced != NONE,
        specialization=plan.specialization,
        slots=tuple(
            (m["id"], bool(m.get("row_size")), m.get("is_written", False), len(m["data"]))
            for m in plan.memories
        ),
    )


def launch(plan: Plan, program: Program) -> tuple[Counts, Trace | None, list[str]]:
    """`program` may be that of another plan with the same slots."""
    job = Job(
        program=program,
        counts=plan.counts,
        traced=plan.traced,
        max_steps=plan.max_steps or 0,
        memories=tuple(plan.memories),
        discarded=plan.discarded,
    )
    reports, module = _work(job, spreads=not plan.checks), plan.module
    trace = None
    if plan.traced != NONE:
        trace = read_trace(module, *max((r["trace"] for r in reports), key=itemgetter(1)))
    for report in reports:
        for finding in report["findings"]:
            error = error_of(module, finding, plan.locate)
            error.trace = trace
            raise error
    counts = [Counts(module, array("Q", r["runs"]), array("Q", r["divergences"])) for r in reports]
    return sum(counts[1:], counts[0]), trace, _printed(module, [r["printed"] for r in reports])


def _printed(module: Module, parts: list[tuple[bytes, int]]) -> list[str]:
    records = [record for data, _ in parts for record in read_printed(module, data)]
    lines = [line for _, line in sorted(records, key=itemgetter(0))]
    if omitted := sum(count for _, count in parts) - len(lines):
        lines.append(f"... and at least {omitted:,} more lines, which weren't kept")
    return lines


def _work(job: Job, spreads: bool) -> list[dict[str, Any]]:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if not spreads or cores == 1:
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
