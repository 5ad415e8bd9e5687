"""Where two blocks, or two whole reflections, disagree about what should be the same data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .._analysis.types import Type
from .._spirv import block_leaves
from .._support.escaping import label
from .layout import Layout

if TYPE_CHECKING:
    from .reflection import Reflection


class Leaf(NamedTuple):
    """Numbers in a block, with the axes of all arrays on the way to them."""

    path: str
    offset: int
    scalar: Type
    axes: tuple[tuple[int | None, int], ...]  # lengths and strides

    @property
    def shape(self) -> str:
        return f"{self.scalar}" + "".join(f"[{length or ''}]" for length, _ in self.axes)

    @property
    def strides(self) -> list[int]:
        return [stride for _, stride in self.axes]


def leaves_of(block: Layout) -> list[Leaf]:
    return [Leaf(".".join(leaf[0]), *leaf[1:]) for leaf in block_leaves(block)]


def block_differences(a: Layout, b: Layout, sides: tuple[str, str], whole: bool) -> Iterator[str]:
    """Members pair by name, and failing that by offset. Unless `whole`, either may lack some."""
    left, right = leaves_of(a), leaves_of(b)
    by_name = {leaf.path: leaf for leaf in right if leaf.path}
    named = {leaf.path for leaf in left} & by_name.keys()
    by_offset = {leaf.offset: leaf for leaf in right if leaf.path not in named}
    for leaf in left:
        other = by_name.get(leaf.path) or by_offset.pop(leaf.offset, None)
        subject = (
            f"the member {leaf.path!r}" if leaf.path else f"the member at offset {leaf.offset}"
        )
        if other is None:
            if whole:
                yield f"{subject} is only in {sides[0]}"
        elif leaf.offset != other.offset:
            yield (
                f"{subject} is at offset {leaf.offset} in {sides[0]}, "
                f"and at {other.offset} in {sides[1]}"
            )
        elif leaf.shape != other.shape:
            yield f"{subject} is a {leaf.shape} in {sides[0]}, and a {other.shape} in {sides[1]}"
        elif leaf.strides != other.strides:
            yield (
                f"{subject} has the strides {leaf.strides} in {sides[0]}, "
                f"and {other.strides} in {sides[1]}"
            )
    for other in by_offset.values() if whole else ():
        yield f"the member {other.path!r} at offset {other.offset} is only in {sides[1]}"


_SIDES = "the first", "the second"


def _descriptors(reflection: Reflection) -> dict[str, Any]:
    """An image and a sampler in one slot count as a combined one, which the image stands for."""
    slots: dict[str, list[Any]] = {}
    for binding in reflection.bindings:
        slots.setdefault(f"set {binding.set or 0}, binding {binding.binding}", []).append(binding)
    found = {}
    for slot, bindings in slots.items():
        main = next((binding for binding in bindings if binding.image), bindings[0])
        has_sampler = any(binding.descriptor_type.name == "SAMPLER" for binding in bindings)
        kind = "COMBINED_IMAGE_SAMPLER" if main.image and has_sampler else main.descriptor_type.name
        image = f" of {label(main.image.dim)}{' layers' * main.image.arrayed}" if main.image else ""
        found[slot] = (
            f"a {kind}{image}" + ("" if main.count == 1 else f" [{main.count or ''}]"),
            main,
        )
    return found


def _interface(side: str) -> Callable[[Reflection], dict[str, Any]]:
    return lambda reflection: {
        f"the {side[:-1]} at location {v.location}"
        + f", component {v.component}" * bool(v.component): (f"a {v.type}", None)
        for v in getattr(reflection, side)
        if v.location is not None
    }


def _push_constants(reflection: Reflection) -> dict[str, Any]:
    blocks = reflection.push_constants
    return {"the push constants": ("a block", blocks[0])} if blocks else {}


def _workgroups(reflection: Reflection) -> dict[str, Any]:
    sizes = [str(entry.workgroup_size) for entry in reflection.entry_points if entry.workgroup_size]
    return {"the workgroup size": (", ".join(sizes), None)} if sizes else {}


# Each gives, by its place, what is there in words, and its block if it has one.
_PARTS: dict[str, Callable[[Reflection], dict[str, Any]]] = {
    "bindings": _descriptors,
    "push constants": _push_constants,
    "inputs": _interface("inputs"),
    "outputs": _interface("outputs"),
    "specialization": lambda r: {
        f"SpecId {c.spec_id}": (f"a {c.type} of {c.default}", None) for c in r.spec_constants
    },
    "workgroups": _workgroups,
}


def differences(a: Reflection, b: Reflection) -> Iterator[tuple[str, str]]:
    """The part of the reflections that each is in, and its description."""
    for part, describe in _PARTS.items():
        left, right = describe(a), describe(b)
        for place in left | right:
            (first, block), (second, twin) = (
                side.get(place, ("nothing", None)) for side in (left, right)
            )
            if first != second:
                yield part, f"{place}: {first} in {_SIDES[0]}, and {second} in {_SIDES[1]}"
            elif block is not None:
                yield from (
                    (part, f"{place}: {text}")
                    for text in block_differences(block, twin, _SIDES, True)
                )
