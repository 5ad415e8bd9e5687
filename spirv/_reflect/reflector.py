"""reflect: a module's resources, for all entry points together and for each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._analysis.constants import by_spec_id
from .._analysis.types import ImageInfo
from .._grammar.schema import Section
from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import Draft, Error, Reflector
from .._support.escaping import label, printable
from .._support.records import NamedList
from ..enums import ExecutionModel, Op, StorageClass
from .interface import InterfaceVariable
from .reflection import EntryPoint, Reflection
from .vulkan_enums import DescriptorType, VkFormat

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_DESCRIPTOR_TYPES = {int(member): member for member in DescriptorType}
_FORMATS = {int(member): member for member in VkFormat}


def reflect(
    source: Source,
    specialization: Mapping[Any, float] | None = None,
    *,
    grammar: Grammar | None = None,
) -> Reflection:
    """The entry points, resources and layouts of a module.

    `specialization` maps SpecId numbers or names to values, for array lengths and workgroup sizes.
    """
    module = load(source, grammar=grammar)._frozen()
    values = {} if specialization is None else by_spec_id(specialization, module)[0]
    reflector = Reflector(module, ImageInfo, values)
    return reflector.reflect(NamedList, _DESCRIPTOR_TYPES, _FORMATS, _merged)


def _merged(entries: list[EntryPoint], side: str) -> NamedList[InterfaceVariable]:
    """All "inputs" or "outputs": each once, and used if any entry point uses it."""
    if len(entries) == 1:
        return NamedList(getattr(entries[0], side))
    merged: dict[tuple[object, ...], InterfaceVariable] = {}
    for entry in entries:
        for v in getattr(entry, side):
            key = v.id, v.name, v.location, v.component, v.built_in
            if key not in merged or v.used:
                merged[key] = v
    return NamedList(sorted(merged.values(), key=_place))


def _place(variable: InterfaceVariable) -> tuple[int, ...]:
    """Built-ins come last."""
    return variable.location is None, variable.location or 0, variable.component, variable.index


def choose_entry_point(reflection: Reflection, name: str | None) -> EntryPoint:
    """The one of that name, or the only one."""
    found = [entry for entry in reflection.entry_points if name in (None, entry.name)]
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{e.name!r} ({label(e.stage)})" for e in reflection.entry_points) or "none"
    problem = "name one entry point" if found else f"no entry point is named {name!r}"
    raise Error(printable(f"{problem}; the module has {known:.400}"))


def reflect_function(
    module: Module, id: int, values: dict[int, float]
) -> tuple[Reflection, EntryPoint]:
    """As if a function were the module's only entry point, with all its inputs and outputs."""
    stages = (StorageClass.Input, StorageClass.Output)
    variables = [v.result_id for v in module.find(Op.OpVariable) if v.operands[0] in stages]
    draft = Draft(module)
    for node, _ in draft.in_section(Section.ENTRY_POINTS):
        draft.discard(node)
    words = draft.encode(Op.OpEntryPoint, 0, 0, (ExecutionModel.Vertex, id, "", *variables))
    draft.append(Section.ENTRY_POINTS, words)
    reflection = reflect(module._like(draft.build()), values)
    return reflection, reflection.entry_points[0]
