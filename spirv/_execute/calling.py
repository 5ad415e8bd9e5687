"""call: one function of a module, over arrays of arguments."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy

from .._analysis.control_flow import Function
from .._analysis.types import Type
from .._module.loading import Source, load
from .._module.module import Module
from .._reflect.reflector import reflect_function
from .._spirv import Error, opcodes_of
from .._support.escaping import printable
from .._support.text_errors import suggestion
from ..enums import Op
from .errors import unsupported
from .launch import NONE, Plan, launch, translate
from .resources import Resources
from .rows import Part, memory_of, new_rows
from .running import specialized
from .stages import Interface

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_CHAINS = opcodes_of("access_chain")


def call(
    source: Source,
    function: str,
    *arguments: Any,
    resources: Mapping[Any, Any] | None = None,
    inputs: Mapping[Any, Any] | None = None,
    push: Any = None,
    specialization: Mapping[Any, float] | None = None,
    check: bool = True,
    max_steps: int | None = None,
    grammar: Grammar | None = None,
) -> Any:
    """Calls a function by its name in the source. The arguments broadcast, as NumPy's do.

    It gives the function's result and then its `out` parameters, in a tuple if there are several.
    A parameter that is only `out` needs no argument. The keywords are those of `run`.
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
        max_steps=max_steps,
        specialization=values,
        memories=bound.memories,
    )
    Interface(module, entry, inputs or {}, values).bind(shape or (1,), plan.memories)
    results = []
    for id, type, is_out in signature.values:
        rows = new_rows(shape, type)
        part = Part(rows, type, module._has_transposed_source)
        if id in given:
            part.write(given[id], signature.label(id))
        plan.memories.append(memory_of(id, rows, type, True, is_out))
        if is_out:
            results.append(part)
    launch(plan, translate(plan))
    read = tuple(part.read() for part in results)
    return read[0] if len(read) == 1 else read or None


class _Signature:
    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function = module, function
        self.parameters: list[int] = [parameter.result_id or 0 for parameter in function.parameters]
        self.outs = set(filter(self._is_out, self.parameters))
        # The result and each parameter: its id, its type, and whether the caller gets it back.
        self.values = [(id, self._type(id), id in self.outs) for id in self.parameters]
        if function.return_type.opcode != Op.OpTypeVoid:
            self.values.insert(0, (function.id, function.return_type, True))

    def label(self, id: int) -> str:
        return f"the argument {self.module.name(id) or self.parameters.index(id)!r}"

    def _type(self, id: int) -> Type:
        type = self.module.type(id)
        return type.element if type.opcode == Op.OpTypePointer and type.element else type

    def _accesses(self, pointer: int) -> set[int]:
        """OpLoad and OpStore, as far as they are done through a pointer, also in callees."""
        found: set[int] = set()
        pointers = [pointer]
        for own in pointers:
            for user in self.module.uses(own):
                if user.opcode in _CHAINS and user.result_id not in pointers:
                    pointers.append(user.result_id or 0)
                elif user.opcode == Op.OpFunctionCall:
                    callee = self.module.call_graph._by_id[user.operands[0]]
                    pairs = zip(callee.parameters, user.operands[1:], strict=False)
                    pointers += [
                        p.result_id or 0
                        for p, a in pairs
                        if a == own and p.result_id not in pointers
                    ]
                elif user.opcode == Op.OpExtInst and not self.module._is_debug(
                    self.module.index(user)
                ):
                    found.add(Op.OpStore)  # modf and frexp
                elif user.opcode in (Op.OpLoad, Op.OpStore):
                    found.add(user.opcode)
        return found

    def _callers_do(self, id: int, access: int) -> bool:
        """Whether a caller may load or store the variable that it passes for a parameter.

        Compilers pass a copy, which they fill only for `in`, and read back only for `out`.
        """
        users = self.module.uses(self.function.id)
        at = self.parameters.index(id) + 1
        copies = [own.operands[at] for own in users if own.opcode == Op.OpFunctionCall]
        return not copies or any(
            not (self.module.name(copy) or "").startswith("param")
            or any(user.opcode == access for user in self.module.uses(copy))
            for copy in copies
        )

    def _is_out(self, id: int) -> bool:
        is_pointer = self.module.type(id).opcode == Op.OpTypePointer
        return is_pointer and Op.OpStore in self._accesses(id) and self._callers_do(id, Op.OpLoad)

    def _is_in(self, id: int) -> bool:
        return id not in self.outs or (
            Op.OpLoad in self._accesses(id) and self._callers_do(id, Op.OpStore)
        )

    def match(self, arguments: tuple[Any, ...]) -> tuple[dict[int, Any], tuple[int, ...]]:
        """The arguments by parameter, and the shape that they broadcast to."""
        inputs = [id for id in self.parameters if id not in self.outs]
        read = list(filter(self._is_in, self.parameters))
        ids = next(
            (ids for ids in (self.parameters, read, inputs) if len(ids) == len(arguments)), None
        )
        if ids is None:
            raise Error(printable(f"{self} takes {len(read)} arguments, not {len(arguments)}"))
        given = dict(zip(ids, arguments, strict=True))
        transposed = self.module._has_transposed_source
        shapes = [
            Part(new_rows((), self._type(id)), self._type(id), transposed).rows_in(
                value, self.label(id)
            )
            for id, value in given.items()
        ]
        try:
            return given, tuple(numpy.broadcast_shapes(*shapes))
        except ValueError:
            raise Error(printable(f"the arguments of {self} don't broadcast: {shapes}")) from None

    def __str__(self) -> str:
        parameters = (
            f"{'out ' * (id in self.outs)}{self._type(id)} {self.module.name(id) or ''}".strip()
            for id in self.parameters
        )
        return f"{self.function.plain_name}({', '.join(parameters)})"


def _choose(
    module: Module, name: str, arguments: tuple[Any, ...]
) -> tuple[_Signature, dict[int, Any], tuple[int, ...]]:
    """Of several overloads, the one that takes the arguments with the least broadcasting."""
    functions = [f for f in module.functions if f.name == name] or [
        f for f in module.functions if f.plain_name == name
    ]
    if not functions:
        names = [f.plain_name for f in module.functions if f.plain_name]
        hint = suggestion(name, names) or f"; it has {', '.join(names) or 'no named ones':.400}"
        raise Error(printable(f"the module has no function {name!r}{hint}"))
    fitting, errors = [], []
    for signature in (_Signature(module, function) for function in functions):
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
