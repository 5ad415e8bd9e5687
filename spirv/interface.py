"""The inputs and outputs of a stage, with blocks and structs taken apart."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ._spirv import Id
from .datatypes import ARRAYS, MATRIX, STRUCT, Type, without_arrays
from .definitions import literal
from .enums import BuiltIn, Decoration, ExecutionModel
from .layout import Usage
from .vulkan import VkFormat

_LOCATION, _COMPONENT, _INDEX = Decoration.Location, Decoration.Component, Decoration.Index
_BUILT_IN, _SEMANTIC = Decoration.BuiltIn, Decoration.UserSemantic
_FLAT, _PATCH = Decoration.Flat, Decoration.Patch
_MESHES = {ExecutionModel.MeshEXT, ExecutionModel.MeshNV}
_ARRAYED_OUTPUTS = {ExecutionModel.TessellationControl, *_MESHES}
_ARRAYED_INPUTS = {
    ExecutionModel.TessellationControl,
    ExecutionModel.TessellationEvaluation,
    ExecutionModel.Geometry,
}
# Arrays that are one value, and not a value for each vertex.
_ARRAY_BUILT_INS = {BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner, BuiltIn.PrimitiveIndicesNV}


@dataclass(slots=True)
class InterfaceVariable:
    """An input or an output. Each member of a block or struct is one, named `block.member`.

    It takes `locations` locations from `location` on; a built-in has none. `format` is that of a
    matrix's column or an array's element. If `arrayed`, the stage has one for each vertex or
    primitive, and `type` leaves that array out. `index` is for dual-source blending.
    """

    id: Id
    name: str
    type: Type
    location: int | None
    locations: int
    component: int
    index: int
    built_in: int | None
    format: VkFormat | None
    semantic: str | None
    flat: bool
    patch: bool
    arrayed: bool
    used: bool


@lru_cache(maxsize=256)
def _format(scalar_text: str, width: int, count: int) -> tuple[VkFormat | None, int]:
    """The format of a number or a vector, and the locations that it takes."""
    locations = (count * max(width, 32) + 127) // 128
    if count > 4 or scalar_text == "bfloat16_t":
        return None, locations
    kind = "SFLOAT" if scalar_text[0] in "fd" else "SINT" if scalar_text[0] == "i" else "UINT"
    name = "".join(f"{channel}{width}" for channel in "RGBA"[:count]) + f"_{kind}"
    return VkFormat.__members__.get(name), locations


def _format_and_locations(type: Type) -> tuple[VkFormat | None, int]:
    if type._size:  # a number or a vector of numbers
        scalar = type.element or type
        return _format(scalar._text, scalar.width or 0, type.count or 1)
    repeats = 1
    while (type.opcode in ARRAYS or type.opcode == MATRIX) and type.element:
        repeats *= type.count or 1
        type = type.element
    if type.opcode == STRUCT:
        locations = 0
        for member in type.members:
            locations += _format_and_locations(member)[1]
        return None, repeats * locations
    format, locations = _format_and_locations(type) if type._size else (None, 1)
    return format, repeats * locations


def _is_arrayed(type: Type, notes: dict[Any, Any], stage: int, is_input: bool) -> bool:
    if Decoration.PerVertexKHR in notes:
        return True
    members = without_arrays(type)._notes.values()
    if _PATCH in notes or Decoration.PerTaskNV in notes or any(_PATCH in n for n in members):
        return False
    stages = _ARRAYED_INPUTS if is_input else _ARRAYED_OUTPUTS
    return stage in stages and literal(notes, _BUILT_IN) not in _ARRAY_BUILT_INS


def interface_variables(
    id: Id, type: Type, notes: dict[Any, Any], usage: Usage | None, stage: int, is_input: bool
) -> list[InterfaceVariable]:
    arrayed = type.opcode in ARRAYS and _is_arrayed(type, notes, stage, is_input)
    found: list[InterfaceVariable] = []
    location = None
    pending = [
        (notes.get(None, ""), type.element if arrayed and type.element else type, notes, usage)
    ]
    while pending:
        name, type, notes, usage = pending.pop()
        if _LOCATION in notes:
            location = notes[_LOCATION][0]
        if type.opcode == STRUCT:
            inherited = {key: notes[key] for key in (_FLAT, _PATCH) if key in notes}
            for index in reversed(range(len(type.members))):
                own = type.member_names[index]
                # A path is cut short, since names can be long and structs deep.
                path = f"{name[:1024]}.{own or index}" if name else own
                used = usage if usage is None or None in usage else usage.get(index)
                pending.append(
                    (path, type.members[index], inherited | type._notes.get(index, {}), used)
                )
            continue
        if location is None and type.opcode in ARRAYS:  # an array of blocks
            location = literal(without_arrays(type)._notes.get(0, {}), _LOCATION)
        built_in = notes[_BUILT_IN][0] if _BUILT_IN in notes else None
        format, locations = _format_and_locations(type)
        found.append(
            InterfaceVariable(
                id, name, type,
                location if built_in is None else None,
                locations if built_in is None else 0,
                notes[_COMPONENT][0] if _COMPONENT in notes else 0,
                notes[_INDEX][0] if _INDEX in notes else 0,
                built_in, format,
                notes[_SEMANTIC][0] if _SEMANTIC in notes else None,
                _FLAT in notes, _PATCH in notes, arrayed, usage is not None,
            )
        )  # fmt: skip
        if location is not None and built_in is None:
            location += locations
    return found
