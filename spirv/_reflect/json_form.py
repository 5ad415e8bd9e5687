"""A reflection as plain data. docs/reflection.md describes the schema.

Within one SCHEMA_VERSION, keys may be added but never removed or given a new meaning.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from .._spirv import Record
from .interface import InterfaceVariable
from .layout import Layout
from .members import Member

if TYPE_CHECKING:
    from .._analysis.types import ImageInfo
    from .reflection import Binding, EntryPoint, PushConstant, Reflection, Variable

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


def _record(kind: type, **converters: Callable[[Any], Any]) -> Record:
    return Record(kind, {field.name: converters.get(field.name) for field in fields(kind)})


_members = _record(Member, type=str, dims=list, array_strides=list, members=list).plain
_variables = _record(
    InterfaceVariable, id=int, type=str, built_in=_plain, format=attrgetter("_name_")
).plain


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
        "variables": [writer.variable(variable) for variable in reflection.variables],
        "buffer_references": writer.buffer_references(),
    }
    data["entry_points"] = [_entry_point(entry) for entry in reflection.entry_points]
    return data


class _Writer:
    def __init__(self) -> None:
        self.seen: set[int] = set()
        self.pointees: list[Layout] = []

    def members(self, members: list[Member]) -> list[Data]:
        rows = _members(members)
        for row in rows:
            if pointee := row["pointee"]:
                row["pointee"] = id = int(pointee.type.id)
                if id not in self.seen:
                    self.seen.add(id)
                    self.pointees.append(pointee)
            if row["members"]:
                row["members"] = self.members(row["members"])
        return rows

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
            "reads": binding.reads,
            "writes": binding.writes,
            "user_type": binding.user_type,
            "counter_id": binding.counter_id,
            "size": binding.size,
            "members": self.members(binding.members) if binding.members else [],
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

    def variable(self, variable: Variable) -> Data:
        return {
            "id": int(variable.id),
            "name": variable.name,
            "type": str(variable.type),
            "type_name": variable.type_name,
            "storage_class": _plain(variable.storage_class),
            "location": variable.location,
            "binding": variable.binding,
            "offset": variable.offset,
            "built_in": _plain(variable.built_in),
            "used": variable.used,
            "size": variable.size,
            "members": self.members(variable.members),
        }

    def buffer_references(self) -> list[Data]:
        # The list grows while it is read, as pointees lead to others.
        return [
            {
                "id": int(p.type.id),
                "type": str(p.type),
                "size": p.size,
                "stride": p.stride,
                "members": self.members(p.members),
            }
            for p in self.pointees
        ]


def _image(image: ImageInfo) -> Data:
    dim, depth, arrayed, multisampled, sampled, format = image
    return {
        "dim": _plain(dim),
        "depth": depth,
        "arrayed": arrayed,
        "multisampled": multisampled,
        "sampled": sampled,
        "format": _plain(format),
    }


def _use(block: Binding | PushConstant | Variable) -> Data:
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
        "variables": list(map(_use, entry.variables)),
        "workgroup_memory": entry.workgroup_memory,
        "inputs": _variables(entry.inputs),
        "outputs": _variables(entry.outputs),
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
