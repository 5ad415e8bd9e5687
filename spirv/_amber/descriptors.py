"""A pipeline's buffers and images as the resources of a run, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._analysis.types import ARRAYS
from .._execute.images import Image, axes_of
from .._execute.lasting import Buffer
from .._execute.resources import BUFFERS, label_of, slot_of
from .._execute.result import Result
from .._execute.rows import Array
from .._reflect.reflection import Binding, EntryPoint
from .._reflect.vulkan_enums import DescriptorType
from .script import Descriptors, Pipeline, Slot, Storage, View
from .tokens import ScriptError, at_line

_ONE_LEVEL = "storage_image", "uniform_texel_buffer", "storage_texel_buffer"


class Bound:
    """`resources` has what the entry points use. Views of one buffer share their memory."""

    def __init__(self, pipeline: Pipeline, entries: Iterable[EntryPoint]) -> None:
        self.resources: dict[Slot, Any] = {}
        self.push = bytes(pipeline.push.data) if pipeline.push else None
        self._buffers: dict[Storage, Buffer] = {}
        self._written: dict[Slot, list[View]] = {}
        for binding in (binding for entry in entries for binding in entry.bindings):
            slot = slot_of(binding)
            descriptors = pipeline.descriptors.get(slot)
            if binding.descriptor_type == DescriptorType.SAMPLER and slot in pipeline.samplers:
                self.resources[slot] = _as_declared(binding, pipeline.samplers[slot])
            elif descriptors is None:
                raise ScriptError(
                    f"the shader uses {label_of(binding)}, but nothing is bound there"
                )
            elif binding.descriptor_type == DescriptorType.SAMPLER:
                samplers = [view.sampler for view in descriptors.views]
                if not all(samplers):
                    raise ScriptError(f"{label_of(binding)} needs a sampler", descriptors.line)
                self.resources.setdefault(slot, _as_declared(binding, samplers))
            else:
                with at_line(descriptors.line):
                    self._bind(binding, descriptors)

    def _bind(self, binding: Binding, descriptors: Descriptors) -> None:
        kind, views, _ = descriptors
        is_image = "image" in kind or "texel" in kind
        if binding.image is None if is_image else binding.descriptor_type not in BUFFERS:
            raise ScriptError(
                f"{label_of(binding)} is a {binding.descriptor_type.name}, but is bound as {kind}"
            )
        values = [_image(binding, kind, view) if is_image else self._view(view) for view in views]
        self.resources[slot_of(binding)] = _as_declared(binding, values)
        if is_image and binding.writes:
            self._written[slot_of(binding)] = views

    def _view(self, view: View) -> Buffer:
        storage, size = view.storage, len(view.storage.data)
        end = size if view.size is None else view.offset + view.size
        if not view.offset < end <= size:
            raise ScriptError(
                f"{storage.name!r} has {size:,} bytes, so it can't be bound "
                f"from byte {view.offset:,} to {end:,}"
            )
        if storage not in self._buffers:
            self._buffers[storage] = Buffer(storage.data)
        return self._buffers[storage][view.offset : end]

    def keep(self, result: Result) -> None:
        """Stores what the run has written."""
        for storage, buffer in self._buffers.items():
            storage.data[:] = memoryview(buffer)
        for slot, views in self._written.items():
            for view, old, new in zip(
                views, _levels(self.resources[slot]), _levels(result[slot]), strict=False
            ):
                stored = view.storage.texels(view.level)
                store_changes(view, old.reshape(*stored.shape[:3], -1), new, stored)


def store_changes(view: View, old: Array, new: Array, stored: Array) -> None:
    """The other texels keep their bits, which decoding and encoding might change."""
    format, new = view.storage.format, new.reshape(old.shape)
    bits = f"u{old.itemsize}"
    changed = (old.view(bits) != new.view(bits)).any(axis=-1)
    stored[changed, : format.size] = format.encode(new[changed])


def _levels(value: Any) -> list[Array]:
    """The first of each image."""
    images = value if isinstance(value, list) else [value]
    return [(image[0] if isinstance(image, tuple) else image).levels[0] for image in images]


def _as_declared(binding: Binding, values: list[Any]) -> Any:
    return values[: binding.count] if binding.type.opcode in ARRAYS else values[0]


def _image(binding: Binding, kind: str, view: View) -> Any:
    storage, axes = view.storage, axes_of(binding)
    last = view.level if kind in _ONE_LEVEL else max(len(storage.levels) - 1, view.level)
    levels = []
    for level in range(view.level, last + 1):
        texels = storage.format.decode(storage.texels(level))
        if "texel" in kind:
            texels = texels.reshape(1, 1, -1, texels.shape[-1])
        unused = texels.shape[: max(3 - len(axes), 0)]
        if "samples" in axes or any(side > 1 for side in unused):
            raise ScriptError(
                f"{label_of(binding)} has a {', '.join(axes)}, which doesn't suit {storage.name!r}"
            )
        levels.append(texels.reshape(texels.shape[len(unused) :]))
    return (Image(levels), view.sampler) if view.sampler else Image(levels)
