"""Slot: what a driver is to put in one binding, as plain data that another process can take."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._reflect.reflection import Binding
from ..._reflect.vulkan_enums import DescriptorType
from ..._vulkan.layouts import PipelineBinding
from ..._vulkan.pipelines import Pipeline
from ..buffers import BoundBuffer
from ..errors import unsupported
from ..images import sampled_type
from ..lasting import Buffer, overlaps
from ..resources import BUFFERS, Resources, label_of, slot_of
from .samplers import SamplerState, state_of
from .textures import Texture, store_texels, texture_of
from .uses import Use, Uses

_SAMPLERS = (DescriptorType.SAMPLER, DescriptorType.COMBINED_IMAGE_SAMPLER)


@dataclass(eq=False)
class Contents:
    """The bytes of one VkBuffer. Bindings that overlap have the same object, in a pickle too."""

    data: bytes


class BufferRange(NamedTuple):
    contents: Contents
    offset: int
    size: int


@dataclass
class Slot:
    """Where a list is shorter than the binding's count, its last element fills the rest."""

    binding: PipelineBinding
    label: str = ""
    is_written: bool = False
    buffers: list[BufferRange] = field(default_factory=list)
    textures: list[Texture] = field(default_factory=list)
    samplers: list[SamplerState] = field(default_factory=list)

    @property
    def key(self) -> tuple[int, int]:
        return self.binding.set, self.binding.binding

    @property
    def count(self) -> int:
        given = len(self.buffers), len(self.textures), len(self.samplers)
        return self.binding.count or max(1, *given)


def fill_slots(pipeline: Pipeline, resources: Resources, values: dict[int, float]) -> list[Slot]:
    """With the resources of the last stage. A slot that is listed but not used stays empty."""
    filler = _Filler(resources, Uses(pipeline._stages[-1], values))
    slots = list(map(Slot, pipeline.bindings))
    for slot in slots:
        filler.add_memory(slot)
    for slot in slots:
        filler.add_samplers(slot)
    return slots


def store_results(slots: list[Slot], results: list[list[bytes]], resources: Resources) -> None:
    for slot, contents in zip(slots, results, strict=True):
        for at, data in enumerate(contents):
            element = resources.bound[slot.key][at]
            if slot.textures:
                store_texels(element, slot.textures[at], data)
            else:
                element.store(data)


class _Filler:
    def __init__(self, resources: Resources, uses: Uses) -> None:
        self.resources, self.uses = resources, uses
        self.variables: dict[tuple[int, int], list[Binding]] = defaultdict(list)
        for binding in resources.used:
            self.variables[slot_of(binding)].append(binding)
        # The textures that an instruction may read, by its offset.
        self.textures_at: dict[int, list[Texture]] = defaultdict(list)
        self.ranges: dict[int, BufferRange] = {}  # by the id of a Buffer
        given = (element.value for elements in resources.bound.values() for element in elements)
        for overlap in overlaps(value for value in given if isinstance(value, Buffer)):
            contents = Contents(bytes(overlap.whole))
            for view in overlap.views:
                self.ranges[id(view)] = BufferRange(contents, overlap.offset_of(view), len(view))

    def _range_of(self, buffer: BoundBuffer) -> BufferRange:
        shared = self.ranges.get(id(buffer.value))
        return shared or BufferRange(Contents(bytes(buffer.data)), 0, len(buffer.data))

    def add_memory(self, slot: Slot) -> None:
        if not (variables := self.variables[slot.key]):
            return
        slot.label, slot.is_written = label_of(variables[0]), any(v.writes for v in variables)
        if slot.binding.descriptor_type in BUFFERS:
            slot.buffers = list(map(self._range_of, self.resources.bound[slot.key]))
            strides = (m.array_strides[:1] for v in variables for m in v.members)
            if not all(part.size for part in slot.buffers) and any(
                1 in stride for stride in strides
            ):
                raise unsupported(f"a driver binds at least a byte, so {slot.label} can't be empty")
        elif images := [variable for variable in variables if variable.image]:
            self._add_textures(slot, images)

    def _add_textures(self, slot: Slot, variables: list[Binding]) -> None:
        infos = [variable.image for variable in variables if variable.image]
        views = {(info.dim, info.arrayed) for info in infos}
        formats = {info.format for info in infos if info.format}
        numbers = {(t.opcode, t.width, t.signed) for t in map(sampled_type, variables)}
        if max(len(views), len(formats), len(numbers)) > 1:
            raise unsupported(
                f"{' and '.join(map(label_of, variables)):.400} are unlike images, "
                "and a driver takes one view for each slot"
            )
        info = max(infos, key=lambda info: info.format)
        all_uses = [use for variable in variables for use in self.uses.of_image(variable)]
        images = self.resources.bound[slot.key]
        for at, image in enumerate(images):
            uses = _reaching(all_uses, at, len(images))
            slot.textures.append(texture := texture_of(image, info, uses, slot.is_written))
            for use in uses:
                self.textures_at[use.instruction.offset].append(texture)

    def add_samplers(self, slot: Slot) -> None:
        variables = [v for v in self.variables[slot.key] if v.descriptor_type in _SAMPLERS]
        if not variables:
            slot.samplers = [SamplerState()] * (slot.binding.descriptor_type in _SAMPLERS)
            return
        samplers = self.resources.samplers_of(variables[0])
        all_uses = [use for variable in variables for use in self.uses.of_sampler(variable)]
        is_combined = all(variable.image for variable in variables)
        count = len(slot.textures) if is_combined else max(len(samplers), len(slot.textures))
        for at in range(count):
            uses = _reaching(all_uses, at, count)
            textures = (
                [slot.textures[at]]
                if is_combined
                else [t for use in uses for t in self.textures_at[use.instruction.offset]]
            )
            state = state_of(samplers[min(at, len(samplers) - 1)], slot.label, uses, textures)
            slot.samplers.append(state)
            for texture in textures:
                texture.is_filtered |= state.blends_texels


def _reaching(uses: list[Use], at: int, count: int) -> list[Use]:
    """The last of the elements that were given also stands for those after it."""
    return [use for use in uses if use.element is None or min(use.element, count - 1) == at]
