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

_VERTICES = 32
_PIXELS = (8, 8)
_TELL_GROUPS_APART = (BuiltIn.GlobalInvocationId, BuiltIn.WorkgroupId)


def random_inputs(
    source: Source,
    seed: int = 0,
    *,
    entry_point: str | None = None,
    specialization: Mapping[Any, float] | None = None,
    grammar: Grammar | None = None,
) -> dict[str, Any]:
    """The keywords for `run`: made-up resources, push constants and inputs, and a small launch.

    One seed gives the same values everywhere. They depend on slots, locations and types, and not
    on names. This needs NumPy.
    """
    (keywords,) = inputs_for([load(source, grammar=grammar)], seed, entry_point, specialization)
    return keywords if grammar is None else keywords | {"grammar": grammar}


def inputs_for(
    modules: Sequence[Module],
    seed: int,
    entry_point: str | None = None,
    specialization: Mapping[Any, float] | None = None,
) -> list[dict[str, Any]]:
    """Keywords with the same data for each module. Where their types differ, the first's win."""
    from .input_blocks import Blocks
    from .input_resources import resources_for
    from .input_stages import Attributes

    seed = operator.index(seed) + 0
    modules = [module._frozen() for module in modules]
    entries = [
        choose_entry_point(specialized(module, specialization)[0], entry_point)
        for module in modules
    ]
    launch, reach = _launch(entries)
    blocks = Blocks(math.prod(reach))
    resources = resources_for(entries, seed, reach, blocks)
    pushed = [block for entry in entries for block in entry.push_constants]
    push = blocks.make(pushed, (seed, "push")).tobytes() if pushed else None
    targets = {address: data.tobytes() for address, data in blocks.targets.items()}
    attributes = Attributes((seed, "input"), reach[::-1])
    chosen = {"entry_point": entry_point, "specialization": specialization}
    made = []
    for module, entry, given in zip(modules, entries, resources, strict=True):
        keywords: dict[str, Any] = {"resources": given | targets}
        if entry.push_constants:
            keywords["push"] = push
        if "size" in launch:
            keywords["inputs"] = attributes.inputs_of(module, entry)
        made.append(keywords | launch | {k: v for k, v in chosen.items() if v is not None})
    return made


def _launch(entries: list[EntryPoint]) -> tuple[dict[str, Any], tuple[int, ...]]:
    """Its keyword, and its extent in invocations."""
    if entries[0].stage == ExecutionModel.Vertex:
        return {"size": _VERTICES}, (_VERTICES,)
    if entries[0].stage == ExecutionModel.Fragment:
        return {"size": _PIXELS}, _PIXELS
    width, height, depth = entries[0].workgroup_size or (1, 1, 1)
    # Workgroups that can't be told apart would write to the same places.
    differ = any(v.used and v.built_in in _TELL_GROUPS_APART for v in entries[0].inputs)
    groups = 1 if not differ else 2 if width * height * depth > 2 else 4
    return {"groups": groups}, (groups * width, height, depth)
