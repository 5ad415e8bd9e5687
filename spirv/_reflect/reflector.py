"""reflect: a module's resources, for all entry points together and for each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from .._analysis.constants import checked_specialization
from .._analysis.types import ImageInfo
from .._module.loading import Source, load
from .._spirv import Reflector
from .._support.records import NamedList
from .interface import InterfaceVariable
from .reflection import Reflection
from .vulkan_enums import DescriptorType, VkFormat

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_DESCRIPTOR_TYPES = {int(member): member for member in DescriptorType}
_FORMATS = {int(member): member for member in VkFormat}


def reflect(
    source: Source,
    specialization: Mapping[int, float] | None = None,
    *,
    grammar: Grammar | None = None,
) -> Reflection:
    """The entry points, resources and layouts of a module.

    `specialization` maps SpecId numbers to values, for array lengths and workgroup sizes.
    """
    module = load(source, grammar=grammar)._frozen()
    values = {} if specialization is None else checked_specialization(specialization)
    found = Reflector(module, ImageInfo, values).reflect(NamedList, _DESCRIPTOR_TYPES, _FORMATS)
    entries = found.entry_points
    if len(entries) == 1:
        (entry,) = entries
        found.inputs += entry.inputs
        found.outputs += entry.outputs
    else:
        found.inputs += _merged([entry.inputs for entry in entries])
        found.outputs += _merged([entry.outputs for entry in entries])
    return found


def _merged(lists: list[NamedList[InterfaceVariable]]) -> list[InterfaceVariable]:
    """Each variable once, and used if any entry point uses it. Built-ins come last."""
    merged: dict[tuple[object, ...], InterfaceVariable] = {}
    for variables in lists:
        for v in variables:
            key = v.id, v.name, v.location, v.component, v.built_in
            if key not in merged or v.used:
                merged[key] = v
    return sorted(
        merged.values(), key=lambda v: (v.location is None, v.location or 0, v.component, v.index)
    )
