"""What the host creates for a pipeline: descriptor bindings, push ranges and vertex attributes."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import Binding
from .._reflect.vulkan_enums import DescriptorType, ShaderStage, VkFormat
from .._spirv import Error
from .._support.escaping import printable
from .._support.public import public
from .stages import Stage

Slots = dict[tuple[int, int], list[tuple[Stage, Binding]]]

_COMBINABLE = {
    DescriptorType.SAMPLER,
    DescriptorType.SAMPLED_IMAGE,
    DescriptorType.COMBINED_IMAGE_SAMPLER,
}
_FORMAT_NAME = re.compile(r"R(\d+)(?:[GBA]\d+)*_(\w+)")


@public
class PipelineBinding(NamedTuple):
    """A VkDescriptorSetLayoutBinding, with its set. `count` is None if the host chooses it."""

    set: int
    binding: int
    descriptor_type: DescriptorType
    count: int | None  # type: ignore[assignment]
    stages: ShaderStage
    name: str


@public
class PushConstantRange(NamedTuple):
    """A VkPushConstantRange."""

    stages: ShaderStage
    offset: int
    size: int


@public
class VertexInput(NamedTuple):
    """A VkVertexInputAttributeDescription, for one buffer that packs all attributes."""

    location: int
    format: VkFormat
    offset: int
    size: int
    name: str


def slots_of(stages: list[Stage]) -> Slots:
    """A variable without a set is in set 0. One without a binding is left for `problems`."""
    slots: Slots = {}
    for stage in stages:
        for binding in stage.bindings:
            if binding.binding is not None:
                slots.setdefault((binding.set or 0, binding.binding), []).append((stage, binding))
    return dict(sorted(slots.items()))


def shared_type(users: list[tuple[Stage, Binding]]) -> DescriptorType | None:
    """The descriptor type that suits all variables of a slot, if one does."""
    kinds = {binding.descriptor_type for _, binding in users}
    if len(kinds) == 1:
        return kinds.pop()
    return DescriptorType.COMBINED_IMAGE_SAMPLER if kinds <= _COMBINABLE else None


def merged_binding(slot: tuple[int, int], users: list[tuple[Stage, Binding]]) -> PipelineBinding:
    stage, first = users[0]
    if len(users) == 1:
        return PipelineBinding(
            *slot, first.descriptor_type, first.count, stage.flag, first.name or first.type_name
        )
    kind = shared_type(users)
    counts = [binding.count for _, binding in users]
    named = next((binding for _, binding in users if binding.image), first)
    return PipelineBinding(
        *slot,
        first.descriptor_type if kind is None else kind,
        None if None in counts else max(count or 0 for count in counts),
        ShaderStage(sum({stage.flag for stage, _ in users})),
        named.name or named.type_name,
    )


def push_ranges(stages: list[Stage]) -> list[PushConstantRange]:
    """No stage may be in two ranges, so each has one. Stages with equal ranges share it."""
    spans: dict[ShaderStage, tuple[int, int]] = {}
    for stage in stages:
        for block in stage.push_constants:
            start, end = spans.get(stage.flag, (block.offset, 0))
            if block.size:
                spans[stage.flag] = min(start, block.offset), max(end, block.offset + block.size)
    sharers: dict[tuple[int, int], ShaderStage] = {}
    for flag, span in spans.items():
        sharers[span] = sharers.get(span, flag) | flag
    return [
        PushConstantRange(flags, start, end - start)
        for (start, end), flags in sorted(sharers.items())
    ]


def vertex_inputs(variables: list[InterfaceVariable]) -> list[VertexInput]:
    """A matrix's columns and an array's elements are attributes of their own."""
    widest: dict[int, tuple[int, int, str, str]] = {}
    for variable in variables:
        if variable.location is None:
            continue
        parsed = variable.format and _FORMAT_NAME.fullmatch(variable.format.name)
        if not variable.format or not parsed:
            raise Error(
                printable(f"no vertex format suits the input {variable.name!r}, a {variable.type}")
            )
        bits = int(parsed[1])
        count = variable.format.name.count(parsed[1]) + variable.component // (
            2 if bits == 64 else 1
        )
        step = 2 if bits * count > 128 else 1
        for number, location in enumerate(
            range(variable.location, variable.location + min(variable.locations, 4096), step)
        ):
            name = f"{variable.name}[{number}]" if variable.locations > step else variable.name
            attribute = min(count, 4), bits, parsed[2], name
            widest[location] = max(widest.get(location, attribute), attribute)
    attributes, offset = [], 0
    for location, (count, bits, kind, name) in sorted(widest.items()):
        format = VkFormat["".join(f"{channel}{bits}" for channel in "RGBA"[:count]) + f"_{kind}"]
        offset += -offset % (bits // 8)
        attributes.append(VertexInput(location, format, offset, count * bits // 8, name))
        offset += attributes[-1].size
    return attributes
