"""Variables and places, as the shader's source names them."""

from __future__ import annotations

from contextlib import suppress

from .._analysis.types import STRUCT
from .._binary.instruction import Instruction, safe_line
from .._module.module import Module
from .._spirv import Error, opcodes_of
from ..enums import Op

_CHAINS = opcodes_of("access_chain")
_DEBUG_PREFIX = "_dbgvar_"


def _source_name(module: Module, id: int) -> str:
    """Slang keeps a copy of each local for debuggers, under the local's name with a prefix."""
    return (module.name(id) or "").removeprefix(_DEBUG_PREFIX)


def is_debug_copy(module: Module, id: int) -> bool:
    return (module.name(id) or "").startswith(_DEBUG_PREFIX)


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
    # The first index of these picks among the pointee's neighbours, and not among its parts.
    to_neighbour = chain.opcode in (Op.OpPtrAccessChain, Op.OpInBoundsPtrAccessChain)
    for index in indices:
        definition = module.definition(index)
        at = module.constant(index) if definition and definition.opcode == Op.OpConstant else None
        members = type.members if type and type.opcode == STRUCT and not to_neighbour else ()
        if type and isinstance(at, int) and 0 <= at < len(members):
            if type.member_names[at] or len(members) > 1:
                path = f"{path}.{type.member_names[at] or at}"
            type = members[at]
        else:
            path = f"{path}[{'...' if at is None else at}]"
            type, to_neighbour = type if to_neighbour else type and type.element, False
    return path.removeprefix(".")


def describe_place(module: Module, instruction: Instruction) -> str:
    """Its source line, or else its assembly."""
    with suppress(Error):
        if location := module.location(instruction):
            line = (module.source_line(instruction) or safe_line(instruction)).strip()
            return f"{location.file or 'the source'}:{location.line}: {line}"
    return f"byte {instruction.offset:#x}: {safe_line(instruction)}"


def part_loaded(module: Module, load: Instruction, variable: int) -> str:
    """The path of what it reads, which starts with the block's name if the variable has none."""
    path = path_of(module, load.operands[0])
    block = "" if module.name(variable) else variable_name(module, variable).partition(".")[0]
    return path if path.partition(".")[0] == block or not block else f"{block}.{path}"


def subject_of(module: Module, instruction: Instruction | None, variable: int, path: str) -> str:
    """What a finding is about, in quotes and with a colon, or nothing."""
    subject = variable_name(module, variable) if variable else ""
    if instruction and instruction.opcode in _CHAINS and not path:
        subject = path_of(module, instruction.result_id or 0).removesuffix("[...]") or subject
    if path and "." in subject and not module.name(variable):
        subject = subject.partition(".")[0]
    return f"'{subject}{path}': " if subject else ""
