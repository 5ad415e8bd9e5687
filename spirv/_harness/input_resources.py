"""A made-up resource for each slot that some modules use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._analysis.types import ARRAYS
from .._execute.images import Sampler, _channel_type, axes_of
from .._execute.resources import BUFFERS, Key, slot_of
from .._reflect.reflection import Binding, EntryPoint
from .._reflect.vulkan_enums import DescriptorType
from .input_blocks import Block, Blocks
from .input_images import image
from .input_numbers import Place
from .input_roles import Roles

_UNBOUNDED_COUNT = 16
_MAX_COUNT = 64
_DISTINCT_IMAGES = 7


def resources_for(
    entries: Sequence[EntryPoint],
    roles: Sequence[Roles],
    seed: int,
    reach: Sequence[int],
    blocks: Blocks,
) -> list[dict[Key, Any]]:
    places = [_places(entry) for entry in entries]
    sharers: dict[Place, list[Binding]] = {}
    layouts: dict[Place, list[Block]] = {}
    for found, its_roles in zip(places, roles, strict=True):
        for place, bindings in found.items():
            layouts.setdefault(place, []).extend(Block(b, its_roles) for b in bindings)
            sharers.setdefault(place, []).extend(bindings)
    made: dict[Place, list[Any]] = {}
    for place, bindings in sharers.items():
        each = [(seed, *place[:2], n) for n in range(max(map(_count, bindings)))]
        if bindings[0].image:
            images = [
                image(bindings[0], at, reach, blocks.ranges) for at in each[:_DISTINCT_IMAGES]
            ]
            made[place] = [images[n % len(images)] for n in range(len(each))]
        elif bindings[0].descriptor_type in BUFFERS:
            made[place] = [blocks.make(layouts[place], at) for at in each]
        else:
            made[place] = [Sampler() for _ in each]
    return [_keyed(found, made) for found in places]


def _places(entry: EntryPoint) -> dict[Place, list[Binding]]:
    """The variables that one resource can serve, by their set, their binding and its kind."""
    places: dict[Place, list[Binding]] = {}
    for number, binding in enumerate(entry.bindings):
        if binding.image:
            kind = f"{axes_of(binding)} {_channel_type(binding)}"
        elif binding.descriptor_type in BUFFERS:
            kind = "buffer"
        elif binding.descriptor_type == DescriptorType.SAMPLER:
            kind = "sampler"
        else:
            continue  # `run` refuses it by name
        slot = (-1, number) if binding.binding is None else slot_of(binding)
        places.setdefault((*slot, kind), []).append(binding)
    return places


def _count(binding: Binding) -> int:
    if binding.type.opcode not in ARRAYS:
        return 1
    return min(binding.count or _UNBOUNDED_COUNT, _MAX_COUNT)


def _keyed(places: dict[Place, list[Binding]], made: dict[Place, list[Any]]) -> dict[Key, Any]:
    """By slot. Unlike resources in one slot go by name, and a sampler there keeps its default."""
    kinds: dict[Place, list[int | str]] = {}
    for place in places:
        kinds.setdefault(place[:2], []).append(place[2])
    resources: dict[Key, Any] = {}
    for place, bindings in places.items():
        others = set(kinds[place[:2]]) - {place[2], "sampler"}
        if others and place[2] == "sampler":
            continue
        is_mixed = others or len({b.type.opcode in ARRAYS for b in bindings}) > 1
        for binding in bindings:
            name = binding.name or binding.type_name
            key = name if name and (is_mixed or binding.binding is None) else slot_of(binding)
            elements = made[place][: _count(binding)]
            resources.setdefault(key, elements if binding.type.opcode in ARRAYS else elements[0])
    return resources
