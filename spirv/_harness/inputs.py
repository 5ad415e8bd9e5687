"""random_inputs: the keywords of `run`, made up from reflection."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._execute.running import specialized
from .._module.loading import Source, load
from .._module.module import Module
from .._reflect.reflection import EntryPoint
from .._reflect.reflector import choose_entry_point
from ..enums import BuiltIn, ExecutionModel

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

_MAX_WORKGROUP = 4096
_VERTICES = 32
_PIXELS = (8, 8)


def random_inputs(
    source: Source,
    seed: int = 0,
    *,
    entry_point: str | None = None,
    specialization: Mapping[Any, float] | None = None,
    grammar: Grammar | None = None,
) -> dict[str, Any]:
    """The keywords for `run`: made-up resources, push constants and inputs, and a small launch.

    One seed gives the same values everywhere. They don't depend on names. A buffer is an array of
    uint8. This needs NumPy.
    """
    (keywords,) = inputs_for([load(source, grammar=grammar)], seed, entry_point, specialization)
    keywords["resources"] = {key: _editable(value) for key, value in keywords["resources"].items()}
    if "push" in keywords:
        keywords["push"] = _editable(keywords["push"])
    return keywords if grammar is None else keywords | {"grammar": grammar}


def _editable(resource: Any) -> Any:
    """Unlike bytes, an array can be changed through a view, and prints in a few lines."""
    import numpy

    if isinstance(resource, list):
        return list(map(_editable, resource))
    return numpy.frombuffer(resource, "u1").copy() if isinstance(resource, bytes) else resource


def inputs_for(
    modules: Sequence[Module],
    seed: int,
    entry_point: str | None = None,
    specialization: Mapping[Any, float] | None = None,
) -> list[dict[str, Any]]:
    """Keywords with the same data for each module. Where their types differ, the first's win."""
    from .input_blocks import Block, Blocks
    from .input_ranges import ranges_for
    from .input_resources import resources_for
    from .input_roles import roles_in
    from .input_stages import Attributes

    seed = int(operator.index(seed))
    modules = [module._frozen() for module in modules]
    entries = [
        choose_entry_point(specialized(module, specialization)[0], entry_point)
        for module in modules
    ]
    launch, reach = _launch(entries)
    ranges, roles = ranges_for(modules, entries, seed), list(map(roles_in, modules))
    blocks = Blocks(ranges, math.prod(reach))
    resources = resources_for(entries, roles, seed, reach, blocks)
    pushed = [
        Block(layout, its_roles)
        for entry, its_roles in zip(entries, roles, strict=True)
        for layout in entry.push_constants
    ]
    push = blocks.make(pushed, (seed, "push")) if pushed else None
    attributes = Attributes((seed, "input"), reach[::-1], ranges)
    chosen = {"entry_point": entry_point, "specialization": specialization}
    made = []
    for module, entry, given in zip(modules, entries, resources, strict=True):
        keywords: dict[str, Any] = {"resources": given | blocks.targets}
        if entry.push_constants:
            keywords["push"] = push
        if "size" in launch:
            keywords["inputs"] = attributes.inputs_of(module, entry)
        made.append(keywords | launch | {k: v for k, v in chosen.items() if v is not None})
    return made


def _launch(entries: list[EntryPoint]) -> tuple[dict[str, Any], tuple[int, ...]]:
    """Its keyword, and its extent in invocations."""
    if entries[0].stage == ExecutionModel.Vertex:
        # The index often picks a corner of one triangle from a table.
        count = 3 if _uses(entries, BuiltIn.VertexIndex, BuiltIn.VertexId) else _VERTICES
        return {"size": count}, (count,)
    if entries[0].stage == ExecutionModel.Fragment:
        return {"size": _PIXELS}, _PIXELS
    width, height, depth = entries[0].workgroup_size or (1, 1, 1)
    if width * height * depth > _MAX_WORKGROUP:
        width = height = depth = 1  # `run` refuses it
    # Workgroups that can't be told apart would write to the same places.
    differ = _uses(entries, BuiltIn.GlobalInvocationId, BuiltIn.WorkgroupId)
    groups = 1 if not differ else 2 if width * height * depth > 2 else 4
    return {"groups": groups}, (groups * width, height, depth)


def _uses(entries: list[EntryPoint], *built_ins: BuiltIn) -> bool:
    return any(v.used and v.built_in in built_ins for entry in entries for v in entry.inputs)
