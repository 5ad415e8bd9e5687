"""A reflection as plain data. docs/reflection.md describes the schema.

Within one SCHEMA_VERSION, keys may be added but never removed or given a new meaning.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .datatypes import ImageInfo
    from .interface import InterfaceVariable
    from .layout import Layout, Member
    from .reflection import Binding, EntryPoint, PushConstant, Reflection

SCHEMA_VERSION = 1
Data = dict[str, Any]
_AS_THEY_ARE = {int, str, bool, type(None)}


def _plain(value: Any) -> Any:
    """An enum member's name, an id's number, and a string for what JSON has no number for."""
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is float:
        return value if math.isfinite(value) else str(value)
    return getattr(value, "_name_", None) or int(value)


def to_dict(reflection: Reflection) -> Data:
    writer = _Writer()
    data = {
        "schema_version": SCHEMA_VERSION,
        "entry_points": None,
        "bindings": [writer.binding(binding) for binding in reflection.bindings],
        "push_constants": [writer.push_constant(block) for block in reflection.push_constants],
        "spec_constants": [
            {
                "id": int(constant.id),
                "name": constant.name,
                "spec_id": constant.spec_id,
                "type": str(constant.type),
                "default": _plain(constant.default),
            }
            for constant in reflection.spec_constants
        ],
        "buffer_references": writer.buffer_references(),
    }
    data["entry_points"] = [_entry_point(entry) for entry in reflection.entry_points]
    return data


class _Writer:
    def __init__(self) -> None:
        self.seen: set[int] = set()
        self.pointees: list[Layout] = []

    def members(self, members: list[Member]) -> list[Data]:
        found = []
        for member in members:
            pointee = member.pointee
            if pointee and pointee.type.id not in self.seen:
                self.seen.add(pointee.type.id)
                self.pointees.append(pointee)
            found.append(
                {
                    "name": member.name,
                    "type": member.type._text or str(member.type),
                    "offset": member.offset,
                    "absolute_offset": member.absolute_offset,
                    "size": member.size,
                    "dims": list(member.dims),
                    "array_strides": list(member.array_strides),
                    "matrix_stride": member.matrix_stride,
                    "row_major": member.row_major,
                    "read_only": member.read_only,
                    "write_only": member.write_only,
                    "used": member.used,
                    "members": self.members(member.members) if member.members else [],
                    "pointee": int(pointee.type.id) if pointee else None,
                }
            )
        return found

    def binding(self, binding: Binding) -> Data:
        image = binding.image
        return {
            "id": int(binding.id),
            "name": binding.name,
            "type": str(binding.type),
            "type_name": binding.type_name,
            "set": binding.set,
            "binding": binding.binding,
            "descriptor_type": binding.descriptor_type._name_,
            "count": binding.count,
            "used": binding.used,
            "read_only": binding.read_only,
            "write_only": binding.write_only,
            "image": image and _image(image),
            "input_attachment_index": binding.input_attachment_index,
            "size": binding.size,
            "members": self.members(binding.members),
        }

    def push_constant(self, block: PushConstant) -> Data:
        return {
            "id": int(block.id),
            "name": block.name,
            "type_name": block.type_name,
            "offset": block.offset,
            "size": block.size,
            "used": block.used,
            "members": self.members(block.members),
        }

    def buffer_references(self) -> list[Data]:
        # The list grows while it is read, as pointees lead to others.
        return [
            {
                "id": int(p.type.id),
                "type": str(p.type),
                "size": p.size,
                "members": self.members(p.members),
            }
            for p in self.pointees
        ]


def _image(image: ImageInfo) -> Data:
    return dict(zip(image._fields, map(_plain, image), strict=True))


def _variable(variable: InterfaceVariable) -> Data:
    return {
        "id": int(variable.id),
        "name": variable.name,
        "type": variable.type._text or str(variable.type),
        "location": variable.location,
        "locations": variable.locations,
        "component": variable.component,
        "index": variable.index,
        "built_in": None if variable.built_in is None else _plain(variable.built_in),
        "format": None if variable.format is None else variable.format._name_,
        "semantic": variable.semantic,
        "flat": variable.flat,
        "patch": variable.patch,
        "arrayed": variable.arrayed,
        "used": variable.used,
    }


def _use(block: Binding | PushConstant) -> Data:
    used = [index for index, member in enumerate(block.members) if member.used]
    return {"id": int(block.id), "name": block.name, "used_members": used}


def _entry_point(entry: EntryPoint) -> Data:
    size, spec_ids = entry.workgroup_size, entry.workgroup_size_spec_ids
    return {
        "id": int(entry.id),
        "name": entry.name,
        "stage": _plain(entry.stage),
        "execution_modes": {
            str(_plain(mode)): list(map(_plain, operands))
            for mode, operands in entry.execution_modes.items()
        },
        "workgroup_size": None if size is None else list(size),
        "workgroup_size_spec_ids": None if spec_ids is None else list(spec_ids),
        "bindings": [_use(b) | {"set": b.set, "binding": b.binding} for b in entry.bindings],
        "push_constants": list(map(_use, entry.push_constants)),
        "inputs": list(map(_variable, entry.inputs)),
        "outputs": list(map(_variable, entry.outputs)),
        "arguments": [
            {
                "id": int(a.id),
                "name": a.name,
                "type": str(a.type),
                "storage_class": _plain(a.type.storage_class),
            }
            for a in entry.arguments
        ],
    }
