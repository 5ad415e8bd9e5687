"""The caller's inputs, under keys and in forms that suit each of two modules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._execute.buffers import BoundBuffer
from ..._execute.lasting import Buffer
from ..._execute.resources import BUFFERS, Key, Resources, label_of, slot_of
from ..._execute.stages import find_variable
from ..._reflect.interface import InterfaceVariable
from ..._reflect.layout import Layout
from ..._reflect.reflection import Binding, EntryPoint, Reflection
from ..._spirv import Error


class Shader(NamedTuple):
    reflection: Reflection
    entry: EntryPoint


class _Declared(NamedTuple):
    bindings: list[Binding]


def for_each(
    shaders: Sequence[Shader], resources: Any, inputs: Any, push: Any
) -> list[dict[str, Any]]:
    """A name from either module stands for its slot or its location in both."""
    if not isinstance(resources, Mapping | None) or not isinstance(inputs, Mapping | None):
        raise TypeError("resources and inputs are dicts")
    declared = [binding for shader in shaders for binding in shader.reflection.bindings]
    blocks = [block for shader in shaders for block in shader.entry.push_constants]
    pushed = _packed(blocks, push, "push") if blocks and push is not None else None
    sides: list[dict[str, Any]] = [{"resources": {}, "inputs": {}, "push": pushed} for _ in shaders]
    finder = Resources(_Declared(declared), [], None)
    for key, value in (resources or {}).items():
        slot = finder.slot(key)
        users = [binding for binding in declared if slot_of(binding) == slot]
        if layouts := [binding for binding in users if binding.descriptor_type in BUFFERS]:
            is_array = isinstance(value, list) and any(b.count != 1 for b in layouts)
            label = label_of(layouts[0])
            value = (
                [_packed(layouts, part, label) for part in value]
                if is_array
                else _packed(layouts, value, label)
            )
        for shader, side in zip(shaders, sides, strict=True):
            if (place := _key_in(shader, key, slot, side["resources"])) is not None:
                side["resources"][place] = value
    for key, value in (inputs or {}).items():
        wanted = _find_input(shaders, key)
        for shader, side in zip(shaders, sides, strict=True):
            for input in shader.entry.inputs:
                if _place_of(input) == _place_of(wanted):
                    side["inputs"][_key_of(input)] = value
    return sides


def _packed(layouts: Sequence[Layout], value: Any, label: str) -> Any:
    """Both get the same bytes, as from a host. The first layout that takes a dict makes them."""
    if isinstance(value, Buffer) or not isinstance(value, Mapping | list | tuple):
        return value
    errors = []
    for layout in layouts:
        try:
            return bytes(BoundBuffer(layout, value, label).data)
        except Error as error:
            errors.append(error)
    raise errors[0]


def _key_in(shader: Shader, key: Key, slot: Key, taken: Mapping[Key, Any]) -> Key | None:
    """An image and its sampler may be given apart for one slot, and then keep their names."""
    if not isinstance(slot, int) and all(slot_of(b) != slot for b in shader.reflection.bindings):
        return None
    return key if slot in taken else slot


def _find_input(shaders: Sequence[Shader], key: object) -> InterfaceVariable:
    errors = []
    for shader in shaders:
        try:
            return find_variable(shader.entry.inputs, key, "input")
        except Error as error:
            errors.append(error)
    raise errors[0]


def _place_of(input: InterfaceVariable) -> tuple[int | None, int | None, int]:
    return input.built_in, input.location, input.component


def _key_of(input: InterfaceVariable) -> object:
    if input.built_in is not None:
        return input.built_in
    return input.location, input.component
