"""call: one function of a module, over arrays of arguments."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy

from ..._module.loading import Source, load
from ..._module.module import Module
from ..._reflect.reflector import reflect_function
from ..._spirv import Error
from ..._support.escaping import printable
from ..._support.text_errors import suggestion
from ..errors import unsupported
from ..launch import NONE, Check, Plan, launch, translate
from ..resources import Resources
from ..rows import Part, memory_of, new_rows
from ..running import Extent, specialized, traced_place
from ..stages import Interface
from .signatures import Signature

if TYPE_CHECKING:
    from ..._grammar.grammar import Grammar


def call(
    source: Source,
    function: str,
    *arguments: Any,
    resources: Mapping[Any, Any] | None = None,
    inputs: Mapping[Any, Any] | None = None,
    push: Any = None,
    specialization: Mapping[Any, float] | None = None,
    check: Check = True,
    ignore: str | Iterable[str] = (),
    relaxed_precision: int = 32,
    flush_denormals: bool = False,
    trace: Extent | None = None,
    subgroup_size: int = 32,
    max_steps: int | None = None,
    grammar: Grammar | None = None,
) -> Any:
    """Calls a function by its name in the source. The arguments broadcast, as NumPy's do.

    It gives the function's result and then its `out` parameters, in a tuple if there are several.
    A parameter that is only `out` needs no argument. The keywords are as for `run`.
    `trace` is an index into the broadcast arguments, and adds that call's Trace to the results.
    `check="report"` adds the list of findings, as the last.
    """
    module = load(source, grammar=grammar)._frozen()
    _, values = specialized(module, specialization)
    signature, given, shape = _choose(module, function, arguments)
    reflection, entry = reflect_function(module, signature.function.id, values)
    bound = Resources(reflection, entry.bindings, resources)
    bound.bind_push(entry.push_constants, push)
    count = math.prod(shape)
    if count >= NONE:
        raise unsupported(f"a run is limited to {NONE - 1} invocations")
    plan = Plan(
        module,
        signature.function.id,
        NONE,
        (count, 1, 1),
        lambda n: tuple(map(int, numpy.unravel_index(n, shape))),
        checks=check,
        ignore=ignore,
        relaxed_precision=relaxed_precision,
        flush_denormals=flush_denormals,
        subgroup_size=subgroup_size,
        max_steps=max_steps,
        specialization=values,
        memories=bound.memories,
    )
    if trace is not None:
        place = traced_place(trace if shape else trace or 0, shape or (1,))
        plan.traced = int(numpy.ravel_multi_index(place, shape or (1,)))
    Interface(module, entry, inputs, values).bind(shape or (1,), plan.memories)
    results = []
    for id, type, is_out in signature.values:
        rows = new_rows(shape, type)
        part = Part(rows, type, module._has_transposed_source)
        if id in given:
            part.write(given[id], signature.label(id))
        plan.memories.append(memory_of(id, rows, type, True, is_out))
        if is_out:
            results.append(part)
    outcome = launch(plan, translate(plan))
    read = tuple(part.read() for part in results)
    read += (outcome.trace,) * (trace is not None) + (outcome.problems,) * (check == "report")
    return read[0] if len(read) == 1 else read or None


def _choose(
    module: Module, name: str, arguments: tuple[Any, ...]
) -> tuple[Signature, dict[int, Any], tuple[int, ...]]:
    """Of several overloads, the one that takes the arguments with the least broadcasting."""
    functions = [f for f in module.functions if f.name == name] or [
        f for f in module.functions if f.plain_name == name
    ]
    if not functions:
        names = [f.plain_name for f in module.functions if f.plain_name]
        hint = suggestion(name, names) or f"; it has {', '.join(names) or 'no named ones':.400}"
        raise Error(printable(f"the module has no function {name!r}{hint}"))
    fitting, errors = [], []
    for signature in (Signature(module, function) for function in functions):
        try:
            fitting.append((signature, *signature.match(arguments)))
        except Error as error:
            errors.append(error)
    if not fitting:
        raise errors[0]
    least = min(len(shape) for *_, shape in fitting)
    fitting = [fit for fit in fitting if len(fit[2]) == least]
    if len(fitting) > 1:
        names = [fit[0].function.name or "" for fit in fitting]
        raise Error(printable(f"several overloads fit; name one of {', '.join(map(repr, names))}"))
    return fitting[0]
