"""Source files, lines and text, from OpLine and OpSource or from the debug instruction sets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .._binary.instruction import Instruction, error_at
from .._spirv import Id
from .._support import files
from .._support.public import public
from ..enums import Op

if TYPE_CHECKING:
    from .context import Context

_DEBUG_INFO = "NonSemantic.Shader.DebugInfo.100"
_DEBUG_SOURCE, _DEBUG_SOURCE_CONTINUED = 35, 102


@public
class SourceLocation(NamedTuple):
    """A place in a source file. The column is 0 if the compiler gave none."""

    file: str
    line: int
    column: int


def _string(module: Context, user: Instruction, id: Any) -> str:
    definition = module.definition(id) if type(id) is Id else None
    if definition is None or definition.opcode != Op.OpString:
        raise error_at(user, f"%{id} isn't an OpString")
    return str(definition.operands[0])


def locate(module: Context, mark: Instruction) -> SourceLocation:
    """The place that an OpLine or a DebugLine names."""
    if mark.opcode == Op.OpLine:
        file, line, column = mark.operands[:3]
        return SourceLocation(_string(module, mark, file), line, column)
    if len(mark.operands) < 6:
        raise error_at(mark, "a DebugLine has a source, two lines and two columns")
    _, _, source_id, line, _, column = mark.operands[:6]
    source = module.definition(source_id)
    if source is None or source.operands[1:2] != (_DEBUG_SOURCE,) or len(source.operands) < 3:
        raise error_at(mark, f"%{source_id} isn't a DebugSource")
    numbers = module.constant(line), module.constant(column)
    if any(type(number) is not int for number in numbers):
        raise error_at(mark, "its line and column must be integer constants")
    return SourceLocation(_string(module, source, source.operands[2]), *numbers)


def embedded_sources(module: Context) -> dict[str, str]:
    queries = ["OpSource", "OpSourceContinued"]
    for import_name, names in {
        _DEBUG_INFO: ("DebugSource", "DebugSourceContinued"),
        "OpenCL.DebugInfo.100": ("DebugSource",),
    }.items():
        if module._tables.find_set(import_name):
            queries += [f"{import_name}.{name}" for name in names]
    pieces: dict[str, list[str]] = {}
    current: list[str] = []
    size = 0
    for instruction in module.find(*queries):
        operands = instruction.operands
        if instruction.opcode == Op.OpSourceContinued:
            current.append(operands[0])
        elif instruction.opcode != Op.OpSource and operands[1] == _DEBUG_SOURCE_CONTINUED:
            current.append(_string(module, instruction, operands[2]))
        else:
            current = []
            if len(operands) > 3:
                inline = instruction.opcode == Op.OpSource
                current.append(operands[3] if inline else _string(module, instruction, operands[3]))
                pieces.setdefault(_string(module, instruction, operands[2]), current)
        size += len(current[-1]) if current else 0
        if size > 16 * module.words.nbytes:
            raise error_at(instruction, "embedded source is limited to 16 times the module's size")
    # A continuation can cut a character in two, so the pieces are joined as bytes.
    return {
        file: files.encode("".join(text)).decode("utf-8", "surrogateescape")
        for file, text in pieces.items()
    }
