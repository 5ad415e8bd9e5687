"""Runs a job in the core, on as many threads as pay."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from .._module.module import Module
from .._spirv import Error, Program
from .errors import Invocation, error_of
from .observations import Counts, Trace, read_printed, read_trace

# The keys of python/execute/memories.c.
Memory = dict[str, Any]

NONE = 0xFFFFFFFF
MAX_BUFFER_SIZE = (1 << 31) - 1


@dataclass
class Job:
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


def launch(job: Job) -> tuple[Counts, Trace | None, list[str]]:
    if job.max_steps is not None and job.max_steps < 1:
        raise Error(f"max_steps must be at least 1, not {job.max_steps}")
    if not 0 < job.subgroup_size <= 128:
        raise Error("a subgroup's size is a power of two, up to 128")
    arguments: dict[str, Any] = vars(job) | {
        "memories": tuple(job.memories),
        "max_steps": min(job.max_steps or 0, 1 << 63),
    }
    del arguments["locate"]
    findings = _work(Program(**arguments), spreads=not job.checks)
    module = job.module
    trace = None
    if job.traced != NONE:
        traced = max(findings, key=itemgetter("trace_count"))
        trace = read_trace(module, traced["trace"], traced["trace_count"])
    for found in findings:
        if found["fault"]:
            error = error_of(module, found["fault"], job.locate)
            error.trace = trace
            raise error
    counts = [Counts(module, array("Q", f["runs"]), array("Q", f["divergences"])) for f in findings]
    return sum(counts[1:], counts[0]), trace, _printed(module, findings)


def _printed(module: Module, findings: list[dict[str, Any]]) -> list[str]:
    records = [record for found in findings for record in read_printed(module, found["printed"])]
    lines = [line for _, line in sorted(records, key=itemgetter(0))]
    if omitted := sum(found["printed_count"] for found in findings) - len(lines):
        lines.append(f"... and at least {omitted:,} more lines, which weren't kept")
    return lines


def _work(program: Program, spreads: bool) -> list[dict[str, Any]]:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if not spreads or cores == 1:
        return [program.work(None)]
    helpers: list[Future[dict[str, Any]]] = []
    with ThreadPoolExecutor(cores - 1) as pool:
        try:
            own = program.work(
                lambda: helpers.extend(pool.submit(program.work, None) for _ in range(cores - 1))
            )
            if own["fault"]:
                program.stop()
            return [own, *(helper.result() for helper in helpers)]
        finally:
            program.stop()
