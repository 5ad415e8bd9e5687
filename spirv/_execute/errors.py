"""ExecutionError: a fault that the engine found, in the words of the shader's source."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._analysis.types import STRUCT
from .._binary.instruction import Instruction, safe_line
from .._module.module import Module
from .._spirv import Error, opcodes_of
from .._support.escaping import printable
from .._support.public import public
from ..enums import Op

if TYPE_CHECKING:
    from .observations import Trace

Invocation = tuple[int, ...]
_CHAINS = opcodes_of("access_chain")


@public
class ExecutionError(Error):
    """A shader did something undefined, or needs what the engine lacks.

    `kind` is "out of bounds", "undefined value", "data race", "divergent barrier", "unreachable",
    "step limit" or "unsupported". `invocation` is a global invocation id (x, y, z), a pixel (x, y)
    or a row (n,). It and `instruction` are None where none is at fault. `trace` is what `trace=`
    had recorded by then.
    """

    kind: str = "unsupported"
    instruction: Instruction | None = None
    invocation: Invocation | None = None
    trace: Trace | None = None


def unsupported(cause: str, instruction: Instruction | None = None) -> ExecutionError:
    error = ExecutionError(printable(f"unsupported: {cause}"))
    error.instruction = instruction
    return error


def _source_name(module: Module, id: int) -> str:
    """Slang keeps a copy of each local for debuggers, under the local's name with a prefix."""
    return (module.name(id) or "").removeprefix("_dbgvar_")


def variable_name(module: Module, id: int) -> str:
    """A block without a name goes by its type's, and by its member's if it has only one."""
    name = _source_name(module, id)
    with suppress(Error):
        block = module.type(id).element
        if not name and block is not None:
            lone = block.member_names[0] if len(block.member_names) == 1 else ""
            name = f"{block.name}.{lone}" if block.name and lone else block.name or ""
    return name or f"%{id}"


def path_of(module: Module, pointer: int) -> str:
    """A variable's name, with the members and constant indices that lead on from it."""
    chain = module.definition(pointer)
    if chain is None or chain.opcode not in _CHAINS:
        return variable_name(module, pointer)
    base, *indices = chain.operands
    # Slang takes one step with each chain. A chain's base is defined before it.
    while (outer := module.definition(base)) and outer.offset < chain.offset:
        if not {outer.opcode, chain.opcode} <= {Op.OpAccessChain, Op.OpInBoundsAccessChain}:
            break
        chain, (base, *steps) = outer, outer.operands
        indices = steps + indices
    path, type = _source_name(module, base), module.type(base).element
    for index in indices:
        definition = module.definition(index)
        at = module.constant(index) if definition and definition.opcode == Op.OpConstant else None
        if type is not None and type.opcode == STRUCT and at is not None:
            if type.member_names[at] or len(type.members) > 1:
                path = f"{path}.{type.member_names[at] or at}"
            type = type.members[at]
        else:
            path, type = f"{path}[{'...' if at is None else at}]", type and type.element
    return path.removeprefix(".")


def describe_place(module: Module, instruction: Instruction) -> str:
    """Its source line, or else its assembly."""
    with suppress(Error):
        if location := module.location(instruction):
            line = (module.source_line(instruction) or safe_line(instruction)).strip()
            return f"{location.file or 'the source'}:{location.line}: {line}"
    return f"byte {instruction.offset:#x}: {safe_line(instruction)}"


def error_of(
    module: Module, fault: dict[str, Any], locate: Callable[[int], Invocation]
) -> ExecutionError:
    """`locate` turns the engine's number of an invocation into its place."""

    def invocation(number: int) -> str:
        return "invocation ({})".format(", ".join(map(str, locate(number))))

    (number, culprit), (other_number, other_culprit) = fault["event"], fault["other"]
    instruction = None if number is None else module[number]
    subject = variable_name(module, fault["variable"]) if fault["variable"] else ""
    if instruction and instruction.opcode in _CHAINS and not fault["path"]:
        subject = path_of(module, instruction.result_id or 0).removesuffix("[...]") or subject
    if fault["path"] and "." in subject and not module.name(fault["variable"]):
        subject = subject.partition(".")[0]
    subject = f"'{subject}{fault['path']}': " if subject else ""
    reached = f" '{variable_name(module, fault['reached'])}'" if fault["reached"] else ""
    who = "" if culprit is None else f" in {invocation(culprit)}"
    lines = [f"{fault['kind']}{who}: {subject}{fault['detail']}{reached}"]
    if instruction is not None:
        lines.append(f"  at {describe_place(module, instruction)}")
    other = None if other_number is None else module[other_number]
    if other_culprit is not None:
        where = f", at {describe_place(module, other)}" if other else ""
        lines.append(f"  the other is {invocation(other_culprit)}{where}")
    elif other is not None:
        lines.append(f"  it comes from {describe_place(module, other)}")
    error = ExecutionError("\n".join(map(printable, lines)))
    error.kind, error.instruction = fault["kind"], instruction
    error.invocation = None if culprit is None else locate(culprit)
    return error
