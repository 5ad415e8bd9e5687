"""compare: two modules on the same inputs."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..._analysis.constants import by_spec_id
from ..._execute.errors import ExecutionError, Invocation
from ..._execute.naming import describe_place
from ..._execute.observations import Trace
from ..._execute.running import PreparedRun, run
from ..._module.loading import Source, load
from ..._module.module import Module
from ..._reflect.reflector import choose_entry_point, reflect
from ..._spirv import Error
from ..._support.escaping import label, printable
from ..._support.warning import warn_caller
from ..._verify.problem import Problem, ProblemList, problem_at
from ..inputs import inputs_for
from . import differences
from .causes import Writer, first_divergence, last_store, spell, writer_of
from .differences import Mismatch
from .given import Shader, for_each
from .scalars import Tolerance
from .sides import Side

if TYPE_CHECKING:
    from ..._grammar.grammar import Grammar

_SEEDS = 4
_DATA = ("resources", "inputs", "push")
_KEYWORDS = inspect.signature(run).parameters.keys() - {"source", "trace"}


def compare(
    a: Source,
    b: Source,
    *,
    rtol: float = 1e-4,
    atol: float = 1e-5,
    seed: int = 0,
    grammar: Grammar | None = None,
    **keywords: Any,
) -> ProblemList:
    """Runs two modules on the same inputs, and gives a problem for each result that differs.

    `keywords` are those of `run`. Without `resources`, `inputs` and `push`, it tries the random
    inputs of four seeds, from `seed` on. Floats may differ by `atol` plus `rtol` of the larger. A
    NaN equals a NaN, and what is undefined isn't compared. If a side can't run, that is an error.
    """
    if unknown := keywords.keys() - _KEYWORDS:
        raise TypeError(f"compare() got an unexpected keyword argument {min(unknown)!r}")
    if not (rtol >= 0 and atol >= 0):
        raise Error(f"rtol and atol can't be negative or NaN, as {rtol} and {atol} are")
    modules = [load(source, grammar=grammar)._frozen() for source in (a, b)]
    if specialization := keywords.pop("specialization", None):
        first, second = by_spec_id(specialization, *modules)
        keywords["specialization"] = specialization = second | first
    shaders = [_shader(module, keywords.get("entry_point"), specialization) for module in modules]
    if shaders[0].entry.stage != shaders[1].entry.stage:
        stages = (label(shader.entry.stage) for shader in shaders)
        raise Error("a is a {} shader, but b is a {} shader".format(*stages))
    if not isinstance(ignore := keywords.get("ignore", ()), str):
        keywords["ignore"] = tuple(ignore)
    data, tolerance = [keywords.pop(name, None) for name in _DATA], Tolerance(rtol, atol)
    if any(part is not None for part in data):
        given = [side | keywords for side in for_each(shaders, *data)]
        _agree_on_size(modules, given)
        left, right = Side("a", modules[0], given[0]), Side("b", modules[1], given[1])
        return _problems(left, right, tolerance, "")
    errors = []
    for number in range(seed, seed + _SEEDS):
        made = inputs_for(modules, number, keywords.get("entry_point"), specialization)
        try:
            left = Side("a", modules[0], made[0] | keywords)
        except ExecutionError as error:  # other inputs may suit it
            if error.kind in ("unsupported", "step limit"):
                raise
            errors.append(error)
            continue
        right = Side("b", modules[1], made[1] | keywords)
        if problems := _problems(left, right, tolerance, f"with the seed {number}, "):
            return problems
    if len(errors) == _SEEDS:
        raise errors[0]
    return ProblemList()


def _shader(module: Module, entry_point: str | None, specialization: Any) -> Shader:
    reflection = reflect(module, specialization)
    return Shader(reflection, choose_entry_point(reflection, entry_point))


def _agree_on_size(modules: list[Module], given: list[dict[str, Any]]) -> None:
    """One side may have dropped the input whose array gives the size."""
    if given[0].get("size") is not None or not (given[0]["inputs"] or given[1]["inputs"]):
        return
    sizes = []
    for module, keywords in zip(modules, given, strict=True):
        with suppress(Error):  # the run will say what is wrong
            chosen = {
                key: keywords[key]
                for key in keywords.keys() & {*_DATA, "entry_point", "specialization"}
            }
            prepared = PreparedRun(module, **chosen)
            sizes.append(prepared.plan.counts[: 1 if prepared.result.discarded is None else 2])
    for keywords in given:
        keywords["size"] = max(sizes, default=None)


def _problems(a: Side, b: Side, tolerance: Tolerance, prefix: str) -> ProblemList:
    mismatches = [
        *differences.in_resources(a, b, tolerance),
        *differences.in_discards(a, b),
        *differences.in_outputs(a, b, tolerance),
    ]
    if not mismatches:
        for lost in differences.lost_definitions(a, b):
            warn_caller(
                f"b leaves parts of {lost} undefined that a defines, and those aren't compared"
            )
    watches = {m.place: m.offset for m in mismatches if m.place is not None}
    if watches and not a.prepared.is_on_driver:
        a, b = a.again(watches), b.again(watches)
    return ProblemList(_explained(m, (a, b), tolerance, prefix) for m in mismatches)


def _explained(
    mismatch: Mismatch, sides: tuple[Side, Side], tolerance: Tolerance, prefix: str
) -> Problem:
    words = prefix + mismatch.words
    if mismatch.values:
        words += ": {} in a, and {} in b".format(*map(spell, mismatch.values))
    parts = [words + f" ({mismatch.total:,} differ in all)" * (mismatch.total > 1)]
    writers = [writer_of(side, mismatch) for side in sides]
    invocation = writers[0].invocation or writers[1].invocation
    if invocation is None:
        return Problem("difference", "error", printable(parts[0]))
    traces = [
        _trace(side, writer.invocation or invocation)
        for side, writer in zip(sides, writers, strict=True)
    ]
    for at, (column, value) in enumerate(zip(mismatch.outputs, mismatch.values, strict=False)):
        writers[at] = writers[at]._replace(instruction=last_store(traces[at], column, value))
    if mismatch.values:
        parts += map(_authorship, sides, writers)
    parts += filter(None, [first_divergence(traces[0], traces[1], tolerance)])
    blamed = 0 if writers[1].instruction is None else 1
    message = printable("; ".join(part.removesuffix(";") for part in parts))
    return problem_at(
        sides[blamed].module, writers[blamed].instruction, "difference", "error", message
    )


def _trace(side: Side, invocation: Invocation) -> Trace:
    """It is empty if that side has no such invocation."""
    with suppress(Error):
        trace = side.again(trace=invocation).result.trace
        assert trace is not None
        return trace
    return Trace()


def _authorship(side: Side, writer: Writer) -> str:
    if writer.invocation is None:
        return f"{side.name} never writes it"
    who = f"in {side.name}, invocation ({', '.join(map(str, writer.invocation))}) wrote it"
    return (
        f"{who} at {describe_place(side.module, writer.instruction)}" if writer.instruction else who
    )
