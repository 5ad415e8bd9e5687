"""run: a compute, vertex or fragment shader on the caller's data."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._analysis.constants import by_spec_id
from .._module.loading import Source, load
from .._module.module import Module
from .._reflect.reflection import EntryPoint, Reflection
from .._reflect.reflector import choose_entry_point, reflect
from .._spirv import Error
from .._support.escaping import label
from ..enums import ExecutionModel
from .errors import Invocation, unsupported
from .launch import NONE, Check, Plan, launch, translate
from .resources import Resources, require_supported
from .result import Result

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

Extent = int | Sequence[int]

_MAX_INVOCATIONS = NONE - 1


def run(
    source: Source,
    resources: Mapping[Any, Any] | None = None,
    groups: Extent = 1,
    *,
    inputs: Mapping[Any, Any] | None = None,
    size: Extent | None = None,
    push: Any = None,
    specialization: Mapping[Any, float] | None = None,
    entry_point: str | None = None,
    check: Check = True,
    ignore: str | Iterable[str] = (),
    relaxed_precision: int = 32,
    flush_denormals: bool = False,
    trace: Extent | None = None,
    subgroup_size: int = 32,
    max_steps: int | None = None,
    engine: str = "builtin",
    grammar: Grammar | None = None,
) -> Result:
    """Runs a shader. Of its arguments, it changes only a Buffer.

    `resources` go by name or by (set, binding). A buffer is bytes, an array or a dict for `pack`,
    and so is `push`. A compute shader runs `groups` workgroups, a vertex shader once for each row
    of `inputs`, and a fragment shader over `size=(width, height)`. `trace` names an invocation
    to record. `engine="vulkan"` sends a compute shader to a driver instead.

    With `check=True`, the first error raises ExecutionError, and a warning is a ShaderWarning.
    `check="report"` goes on, and lists all in `problems`. `ignore` takes kinds, rules and
    "FILE:LINE" places. `relaxed_precision=16` and `flush_denormals=True` compute as some GPUs do.
    """
    prepared = PreparedRun(
        load(source, grammar=grammar)._frozen(),
        resources,
        groups,
        inputs=inputs,
        size=size,
        push=push,
        specialization=specialization,
        entry_point=entry_point,
        trace=trace,
        engine=engine,
        checks=check,
        ignore=ignore,
        relaxed_precision=relaxed_precision,
        flush_denormals=flush_denormals,
        subgroup_size=subgroup_size,
        max_steps=max_steps,
    )
    return prepared.run()


class PreparedRun:
    """All that comes before a run. `options` are the fields of its Plan."""

    def __init__(
        self,
        module: Module,
        resources: Mapping[Any, Any] | None = None,
        groups: Extent = 1,
        *,
        inputs: Mapping[Any, Any] | None = None,
        size: Extent | None = None,
        push: Any = None,
        specialization: Mapping[Any, float] | None = None,
        entry_point: str | None = None,
        trace: Extent | None = None,
        engine: str = "builtin",
        **options: Any,
    ) -> None:
        if engine not in ("builtin", "vulkan"):
            raise Error(f'engine is "builtin" or "vulkan", not {engine!r}')
        self.reflection, values = specialized(module, specialization)
        self.entry = entry = choose_entry_point(self.reflection, entry_point)
        is_compute, self.is_on_driver = entry.stage == ExecutionModel.GLCompute, engine == "vulkan"
        if not is_compute and (
            self.is_on_driver or entry.stage not in (ExecutionModel.Vertex, ExecutionModel.Fragment)
        ):
            stage = "graph" if entry.stage is None else label(entry.stage)
            raise unsupported(f"the engine {engine!r} doesn't run {stage} shaders")
        counts = read_extent(groups, 3, "groups")
        if (size is not None) if is_compute else counts != (1, 1, 1):
            raise Error("a compute shader takes groups=, and the other stages size=")
        require_supported(entry)
        self.bound = Resources(self.reflection, entry.bindings, resources)
        self.pushed = self.bound.bind_push(entry.push_constants, push)
        self.plan = plan = Plan(
            module, entry.id, entry.stage or 0, counts, lambda number: (number,),
            memories=self.bound.memories, specialization=values, **options,
        )  # fmt: skip
        self.result = Result(self.bound)
        self._finish: Callable[[], None] | None = None
        if self.is_on_driver:
            self._require_no_engine(trace is not None or bool(inputs))
        elif not is_compute:
            self._finish = _plan_stage(plan, entry, inputs, size, trace, self.result)
        elif inputs:
            raise Error("a compute shader has no inputs: its data are resources")
        else:
            _plan_compute(plan, entry, counts, trace)

    def _require_no_engine(self, has_trace_or_inputs: bool) -> None:
        if self.bound.apart:
            raise unsupported("a driver takes one resource for each slot")
        if has_trace_or_inputs:
            raise Error("trace= and inputs= need the built-in engine")
        plan = self.plan
        if plan.checks == "report" or plan.relaxed_precision != 32 or plan.flush_denormals:
            raise Error("a driver has no findings to report, and chooses its own precision")

    def run(self) -> Result:
        plan, result = self.plan, self.result
        if self.is_on_driver:
            from .._vulkan.stages import Stage
            from .driver.dispatching import dispatch

            stage = Stage(plan.module, self.reflection, self.entry)
            dispatch(stage, self.bound, plan.counts, self.pushed, plan.specialization)
            return result
        result._program = translate(plan)
        outcome = launch(plan, result._program)
        result.counts, result.trace, result.printed, result.problems, _ = outcome
        if self._finish is not None:
            self._finish()
        return result


def specialized(
    module: Module, given: Mapping[Any, float] | None
) -> tuple[Reflection, dict[int, float]]:
    """The reflection with these values, and the values by SpecId, for which a name may stand."""
    if not given:
        return reflect(module), {}
    (values,) = by_spec_id(given, module)
    return reflect(module, values), values


def read_extent(value: Extent, axes: int, name: str, fill: int = 1) -> tuple[int, ...]:
    if type(value) is int and 0 <= value <= _MAX_INVOCATIONS:
        return (value,) + (fill,) * (axes - 1)
    given: Any = value if isinstance(value, Sequence) or getattr(value, "shape", None) else [value]
    try:
        numbers = tuple(map(operator.index, given))
    except TypeError:
        raise TypeError(f"{name} takes up to {axes} integers, not {value!r}") from None
    if not 1 <= len(numbers) <= axes or not all(
        0 <= number <= _MAX_INVOCATIONS for number in numbers
    ):
        raise Error(f"{name} takes up to {axes} numbers from 0 to 2**32 - 2, not {value!r}")
    return numbers + (fill,) * (axes - len(numbers))


def traced_place(trace: Extent, extent: Sequence[int]) -> tuple[int, ...]:
    place = read_extent(trace, len(extent), "trace", 0)
    if any(map(operator.ge, place, extent)):
        raise Error(f"trace={trace!r} is outside the run, whose size is {tuple(extent)}")
    return place


def _flat(place: Sequence[int], extent: Sequence[int]) -> int:
    return sum(at * math.prod(extent[:axis]) for axis, at in enumerate(place))


def _unflat(number: int, extent: Sequence[int]) -> Invocation:
    return tuple(number // math.prod(extent[:axis]) % length for axis, length in enumerate(extent))


def _plan_compute(
    plan: Plan, entry: EntryPoint, groups: tuple[int, ...], trace: Extent | None
) -> None:
    size = entry.workgroup_size
    if size is None or max(size) > NONE:
        raise unsupported("the engine can't tell the size of the shader's workgroups")

    def locate(number: int) -> Invocation:
        group, local = divmod(number, math.prod(size))
        return tuple(
            g * n + within
            for g, n, within in zip(_unflat(group, groups), size, _unflat(local, size), strict=True)
        )

    plan.counts, plan.workgroup_size, plan.locate = groups, size, locate
    if trace is not None:
        place = traced_place(trace, list(map(operator.mul, groups, size)))
        group, local = zip(*map(divmod, place, size), strict=True)
        plan.traced = _flat(group, groups) * math.prod(size) + _flat(local, size)


def _plan_stage(
    plan: Plan,
    entry: EntryPoint,
    inputs: Mapping[Any, Any] | None,
    size: Extent | None,
    trace: Extent | None,
    result: Result,
) -> Callable[[], None]:
    """Gives what fills the result's outputs afterwards."""
    import numpy

    from .stages import Interface, Outputs

    axes = 2 if entry.stage == ExecutionModel.Fragment else 1
    interface = Interface(plan.module, entry, inputs, plan.specialization)
    if size is None:
        shapes = [shape for shape in interface.rows_given().values() if len(shape) == axes]
        if not shapes and axes == 2:
            raise Error("a fragment shader needs size=(width, height)")
        size = [max(lengths) for lengths in zip(*shapes, strict=True)][::-1] or 1
    extent = read_extent(size, axes, "size")
    if math.prod(extent) > _MAX_INVOCATIONS:
        raise unsupported(f"a run is limited to {_MAX_INVOCATIONS} invocations")
    plan.counts, plan.locate = (*extent, 1, 1)[:3], lambda number: _unflat(number, extent)
    if trace is not None:
        plan.traced = _flat(traced_place(trace, extent), extent)
    outputs = interface.bind(extent[::-1], plan.memories)
    if axes == 2:
        plan.discarded = bytearray(math.prod(extent))
        result.discarded = numpy.frombuffer(plan.discarded, bool).reshape(extent[::-1])
        plan.blamed = bytearray(math.prod(extent) if plan.checks else 0)
        if plan.checks:
            result._blamed = numpy.frombuffer(plan.blamed, "u1").reshape(extent[::-1])
            plan.costs = bytearray(4 * math.prod(extent))
            result._costs = numpy.frombuffer(plan.costs, "u4").reshape(extent[::-1])

    def finish() -> None:
        result.outputs = Outputs([(variable, part.read()) for variable, part in outputs])

    return finish
