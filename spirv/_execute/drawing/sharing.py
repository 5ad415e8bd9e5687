"""One dict of resources, and one of push constants, for the variables of two stages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..._reflect.layout import Layout
from ..._reflect.reflection import Binding
from ..._reflect.vulkan_enums import DescriptorType
from ..._spirv import Id
from ..._vulkan.stages import Stage
from ..launch import Memory
from ..resources import Key, Resources

# The ids of the second stage's variables are raised by this, to keep them apart from the first's.
_SECOND = 1 << 32


class _Declared(NamedTuple):
    bindings: list[Binding]


def _raised(bindings: list[Binding]) -> list[Binding]:
    return [replace(binding, id=Id(binding.id + _SECOND)) for binding in bindings]


class SharedResources(Resources):
    """`by_stage` has each stage's memories. Those of one slot are the same bytes."""

    def __init__(self, stages: Sequence[Stage], given: Mapping[Key, Any] | None, push: Any) -> None:
        first, second = stages
        used = first.entry.bindings + _raised(second.entry.bindings)
        used.sort(key=lambda binding: -len(binding.members))  # the first packs a dict
        declared = first.reflection.bindings + _raised(second.reflection.bindings)
        super().__init__(_Declared(declared), used, given)
        shared, self.by_stage = self.memories, list[list[Memory]]()
        blocks = [block for stage in stages for block in stage.reflection.push_constants]
        for number, stage in enumerate(stages):
            self.memories = [
                memory | {"id": memory["id"] % _SECOND}
                for memory in shared
                if memory["id"] == 0 or memory["id"] // _SECOND == number
            ]
            if pushed := stage.entry.push_constants:
                self.bind_push(pushed, _part_for(pushed[0], blocks, push))
            self.by_stage.append(self.memories)

    def _bind(self, binding: Binding) -> None:
        slot = self.place_of(binding)
        whole = self.given.get(slot)
        if binding.descriptor_type != DescriptorType.UNIFORM_BUFFER or not isinstance(
            whole, Mapping
        ):
            return super()._bind(binding)
        earlier = self.bound.pop(slot, None)
        self.given[slot] = _part_for(binding, self._sharers[slot], whole)
        super()._bind(binding)
        self.given[slot], self.bound[slot] = whole, earlier or self.bound[slot]
        return None


def _part_for(block: Layout, blocks: Sequence[Layout], value: Any) -> Any:
    """A stage may declare only some members of a block, or give them other names."""
    if not isinstance(value, Mapping):
        return value
    names = {(member.offset, member.size): member.name for member in block.members}
    others = {m.name: (m.offset, m.size) for other in blocks for m in other.members}
    kept = {
        name: part for name, part in value.items() if name in names.values() or name not in others
    }
    renamed = {names.get(others[name]): part for name, part in value.items() if name not in kept}
    return {name: part for name, part in renamed.items() if name} | kept
