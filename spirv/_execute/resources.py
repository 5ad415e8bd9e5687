"""Matches what the caller gives with what a shader declares: buffers, images and push constants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any, Protocol

from .._analysis.types import ARRAYS
from .._reflect.reflection import Binding, EntryPoint, PushConstant
from .._reflect.vulkan_enums import DescriptorType
from .._spirv import Error
from .._support.escaping import printable
from .._support.records import names_of
from .._support.text_errors import suggestion
from .arrays import warn_if_misread
from .buffers import BoundBuffer, copy_of
from .errors import unsupported
from .images import BoundImage, Sampler, axes_of
from .lasting import Buffer, overlaps
from .launch import Memory

Key = str | int | tuple[int, int]

_UNIFORM = DescriptorType.UNIFORM_BUFFER
BUFFERS = (_UNIFORM, DescriptorType.STORAGE_BUFFER)
_DEFAULT_SAMPLER = Sampler()


def label_of(binding: Binding) -> str:
    name = binding.name or binding.type_name
    return printable(f"{name!r} (set {binding.set or 0}, binding {binding.binding})")


def slot_of(binding: Binding) -> tuple[int, int]:
    """Variables without a Binding share no slot."""
    return (binding.set or 0, binding.binding) if binding.binding is not None else (-1, binding.id)


class Declares(Protocol):
    @property
    def bindings(self) -> list[Binding]: ...


class Resources:
    """What is bound to each slot, and to each device address."""

    def __init__(
        self, reflection: Declares, used: list[Binding], given: Mapping[Key, Any] | None
    ) -> None:
        self.declared, self.used = reflection.bindings, used
        self.given: dict[Key, Any] = {}
        self.samplers: dict[Key, Any] = {}
        self.bound: dict[Key, list[Any]] = {}
        self.memories: list[Memory] = []
        self._in_place: list[tuple[Buffer, Memory]] = []
        if not isinstance(given, (dict, type(None), Mapping)):
            raise TypeError("resources is a dict, by name or by (set, binding)")
        self.apart: dict[int, str] = {}  # the names that stand in for slots, by variable
        self._index()
        if given and len(self._sharers) < len(self.declared):
            self._set_apart([key for key, value in given.items() if not _are_samplers(value)])
            self._index()
        for key, value in (given or {}).items():
            self._take(key, value)
        for binding in used:
            self._bind(binding)
        for address, value in self.given.items():
            if isinstance(address, int):
                buffer = BoundBuffer(None, value, f"the address {address:#x}")
                warn_if_misread(value, [], buffer.label)
                self.bound[address] = [buffer]
                self._add_buffer(buffer, {"id": 0, "is_written": True, "address": address})
        if self._in_place:
            self._spread_writes()

    def _index(self) -> None:
        """Lists the variables at each place, and under each name that could mean them."""
        self._sharers: dict[Key, list[Binding]] = {}
        by_name: dict[str, list[Binding]] = {}
        by_alias: dict[str, list[Binding]] = {}
        by_member: dict[str, list[Binding]] = {}
        for binding in self.declared:
            self._sharers.setdefault(self.place_of(binding), []).append(binding)
            by_name.setdefault(binding.name, []).append(binding)
            for name in set(names_of(binding)):
                by_alias.setdefault(name, []).append(binding)
            # GLSL reaches the members of a block without a name directly.
            if not binding.name and len(binding.members) == 1:
                (member,) = binding.members
                by_member.setdefault(member.name, []).append(binding)
        self._by_name = by_member | by_alias | by_name

    def _add_buffer(self, buffer: BoundBuffer, memory: Memory) -> None:
        memory |= buffer.memory()
        self.memories.append(memory)
        if isinstance(buffer.value, Buffer):
            self._in_place.append((buffer.value, memory))

    def _spread_writes(self) -> None:
        """A variable that is only read still changes if another, that overlaps it, is written."""
        written = {id(view) for view, memory in self._in_place if memory["is_written"]}
        for overlap in overlaps(view for view, _ in self._in_place):
            if not written.isdisjoint(map(id, overlap.views)):
                written.update(map(id, overlap.views))
        variables = {memory["id"] for view, memory in self._in_place if id(view) in written}
        for memory in self.memories:
            if memory["id"] in variables:
                memory["is_written"] = True

    def copy_unused(self) -> None:
        """What the shader doesn't use is given back too, as it is now."""
        for slot in self.given.keys() - self.bound.keys():
            self.given[slot] = copy_of(self.given[slot])

    def _set_apart(self, keys: list[Key]) -> None:
        """Variables of one slot share a resource, unless several are given for that slot."""
        slots = {key: self.slot(key) for key in keys}
        counts = Counter(slots.values())
        for key, slot in slots.items():
            if isinstance(key, str) and counts[slot] > 1:
                self.apart |= {b.id: key for b in self._by_name[key] if slot_of(b) == slot}

    def place_of(self, binding: Binding) -> Key:
        return self.apart.get(binding.id) or slot_of(binding)

    def slot(self, key: Key) -> Key:
        """A (set, binding), the name of a variable that is set apart, or a device address."""
        if isinstance(key, str):
            found = self._by_name.get(key, [])
        elif isinstance(key, tuple):
            found = [binding for binding in self.declared if slot_of(binding) == key]
            found = [binding for binding in found if binding.id not in self.apart] or found
        elif hasattr(key, "__index__"):
            return int(key)
        else:
            found = []
        if len(found) == 1:
            return self.place_of(found[0])
        slots = {self.place_of(b) for b in found if b.used} or set(map(self.place_of, found))
        if len(slots) == 1:
            return slots.pop()
        known = ", ".join(map(label_of, found or self.declared)) or "none"
        names = [name for binding in self.declared for name in names_of(binding)]
        hint = suggestion(key, names) if isinstance(key, str) and not found else ""
        problem = "several resources" if found else "no resource"
        raise Error(printable(f"the shader has {problem} {key!r}; it has {known:.600}{hint}"))

    def _take(self, key: Key, value: Any) -> None:
        slot = self.slot(key)
        if isinstance(slot, int) and not 0 < slot < 1 << 64:
            raise Error(
                f"a number is a device address, which {key} can't be; a slot is (set, binding)"
            )
        table = self.samplers if _are_samplers(value) else self.given
        if slot in table:
            raise Error(f"the resource {key!r} is given twice")
        table[slot] = list(value) if isinstance(value, list) else value

    def _elements(self, binding: Binding, value: Any) -> list[Any]:
        if binding.type.opcode not in ARRAYS:
            return [value]
        count = binding.count
        if not isinstance(value, list) or not value or len(value) > (count or len(value)):
            raise Error(
                f"{label_of(binding)} is an array of descriptors, "
                f"so it takes a list of {count or 'any number'}"
            )
        return value

    def _bind(self, binding: Binding) -> None:
        slot, kind = self.place_of(binding), binding.descriptor_type
        sharers = self._sharers[slot]
        if kind == DescriptorType.SAMPLER:
            if slot in self.given and all(b.descriptor_type == kind for b in sharers):
                raise Error(f"{label_of(binding)} is a sampler, so it takes a spirv.Sampler")
            self.memories += [
                {"id": binding.id, "data": b""} | s._memory() for s in self.samplers_of(binding)
            ]
            return
        if kind not in BUFFERS and binding.image is None:
            raise unsupported(
                f"the engine lacks {kind.name} descriptors, such as {label_of(binding)}"
            )
        if slot not in self.given:
            wanted = (
                f"an array of the shape ({', '.join(axes_of(binding))}, channels)"
                if binding.image
                else (
                    "bytes, "
                    f"an array or a dict of {', '.join(m.name for m in binding.members):.200}"
                )
            )
            raise Error(
                printable(
                    f"the shader needs the resource {label_of(binding)}, a {kind.name}: "
                    f"give it {wanted}"
                )
            )
        elements = self._elements(binding, self.given[slot])
        is_written = bool(binding.writes)
        if len(sharers) > 1:
            is_written = any(b.writes for b in self.used if self.place_of(b) == slot)
        if slot in self.bound:
            _require_alike(binding, self.bound[slot])
        else:
            self.bound[slot] = [self._new(binding, sharers, element) for element in elements]
        samplers = self.samplers_of(binding) if binding.image else []
        if binding.image and self.bound[slot] and not samplers:
            raise Error(printable(f"{label_of(binding)} is declared as an array of no images"))
        for at, element in enumerate(self.bound[slot]):
            memory = {"id": binding.id, "is_written": is_written}
            if isinstance(element, BoundImage):
                sampler = samplers[min(at, len(samplers) - 1)]._memory()
                self.memories.append(memory | {"data": element.data} | element.fields | sampler)
            else:
                self._add_buffer(element, memory)

    def _new(self, binding: Binding, views: list[Binding], value: Any) -> BoundBuffer | BoundImage:
        if binding.image is not None:
            return BoundImage(binding, value[0] if _is_pair(value) else value, label_of(binding))
        is_uniform = binding.descriptor_type == _UNIFORM and all(
            view.descriptor_type == _UNIFORM for view in views
        )
        buffer = BoundBuffer(binding, value, label_of(binding), is_constant=is_uniform)
        warn_if_misread(value, [view for view in views if view.members], buffer.label)
        return buffer

    def samplers_of(self, binding: Binding) -> list[Sampler]:
        """Those given for the slot, or paired with its images, or else the default."""
        slot = slot_of(binding)
        images = (b for b in self.declared if b.image and slot_of(b) == slot)
        image = binding if binding.image else next(images, binding)
        value = self.samplers.get(slot, self.given.get(self.place_of(image), _DEFAULT_SAMPLER))
        is_list = isinstance(value, list) and self._is_array(slot)
        found = list(map(_sampler_in, value if is_list else [value]))[: binding.count]
        return found * (binding.count or 1) if len(found) == 1 else found

    def _is_array(self, slot: Key) -> bool:
        return any(
            b.type.opcode in ARRAYS for b in self.used if slot in (slot_of(b), self.place_of(b))
        )

    def bind_push(self, blocks: list[PushConstant], value: Any) -> bytes:
        if not blocks:
            return b""
        if value is None:
            members = ", ".join(member.name for member in blocks[0].members)
            raise Error(
                printable(f"the shader needs push constants: pass push= with {members:.200}")
            )
        pushed = BoundBuffer(blocks[0], value, "push", is_constant=True)
        warn_if_misread(value, blocks, "push")
        # As in Vulkan, they are the values at the start, even if the run writes to their Buffer.
        data = bytes(pushed.data)
        memory = pushed.memory() | {"data": data}
        if pushed.written is not None:
            memory["written"] = bytearray(pushed.written)
        self.memories += [memory | {"id": block.id} for block in blocks]
        return data

    def result(self, key: Key) -> Any:
        slot = self.slot(key)
        if slot not in self.bound:
            if slot in self.given or slot in self.samplers:
                return self.given.get(slot, self.samplers.get(slot))
            raise KeyError(f"{key!r} wasn't given")
        given = self.given[slot]
        is_list = isinstance(given, list) and self._is_array(slot)
        results = [
            (element.result(), value[1]) if _is_pair(value) else element.result()
            for element, value in zip(self.bound[slot], given if is_list else [given], strict=True)
        ]
        return results if is_list else results[0]


def _require_alike(binding: Binding, bound: list[BoundBuffer | BoundImage]) -> None:
    """What was bound for another variable of the slot must suit this one too."""
    for other in bound:
        if not (other.serves(binding) if isinstance(other, BoundImage) else binding.image is None):
            raise Error(
                f"{label_of(binding)} shares its slot with {other.label}, "
                "and one resource can't serve both: give each its own, by name"
            )


def _are_samplers(value: object) -> bool:
    if not isinstance(value, list):
        return isinstance(value, Sampler)
    return bool(value) and all(isinstance(item, Sampler) for item in value)


def _sampler_in(value: Any) -> Sampler:
    sampler = value[1] if _is_pair(value) else value
    return sampler if isinstance(sampler, Sampler) else _DEFAULT_SAMPLER


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Sampler)


def require_supported(entry: EntryPoint) -> None:
    for variable in entry.variables:
        if getattr(variable.storage_class, "name", "") != "Workgroup":
            raise unsupported(f"the engine has no memory for {variable!r}")
