"""What a host program must know to use a shader: the results of `reflect`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._analysis.types import ImageInfo, Type
from .._spirv import Id
from .._support.display_hook import Displayable, displayed
from .._support.escaping import declaration, label, printable
from .._support.public import public
from . import json_form
from .interface import InterfaceVariable
from .layout import Layout
from .vulkan_enums import DescriptorType


@public
@dataclass(slots=True)
class Binding(Layout):
    """A descriptor. `type` includes any arrays, while `size` and `members` are one buffer's.

    `name` is the variable's and `type_name` its block's; either may be empty. `count` is None if
    unbounded, and `set` and `binding` are None if undecorated.
    """

    id: Id
    name: str
    type_name: str
    set: int | None
    binding: int | None
    descriptor_type: DescriptorType
    count: int | None
    used: bool
    read_only: bool
    write_only: bool
    image: ImageInfo | None
    input_attachment_index: int | None

    def __repr__(self) -> str:
        slot = f"set {self.set}, binding {self.binding}, {self.descriptor_type.name}"
        return f"<Binding {declaration(self.type, self.name)}: {slot}>"


@public
@dataclass(slots=True)
class PushConstant(Layout):
    """A push-constant block. `offset` and `size` are its VkPushConstantRange."""

    id: Id
    name: str
    type_name: str
    offset: int
    used: bool

    def __repr__(self) -> str:
        place = f"offset {self.offset}, {self.size:,} bytes"
        return f"<PushConstant {declaration(self.type, self.name)}: {place}>"


@public
@dataclass(slots=True)
class SpecConstant:
    """A specialization constant. `spec_id` is the number that a host sets it by."""

    id: Id
    name: str
    spec_id: int
    type: Type
    default: bool | int | float


@public
@dataclass(slots=True)
class Argument:
    """An argument of an OpenCL kernel."""

    id: Id
    name: str
    type: Type


@public
@dataclass(slots=True)
class EntryPoint(Displayable):
    """An entry point, with the bindings and push constants that it uses.

    `stage` is an ExecutionModel, and `execution_modes` maps each ExecutionMode to its operands.
    `workgroup_size_spec_ids` gives the SpecId that sets each dimension, or None.
    """

    id: Id
    name: str
    stage: int
    execution_modes: dict[int, tuple[Any, ...]]
    workgroup_size: tuple[int, ...] | None
    workgroup_size_spec_ids: tuple[int | None, ...] | None
    bindings: list[Binding]
    push_constants: list[PushConstant]
    inputs: list[InterfaceVariable]
    outputs: list[InterfaceVariable]
    arguments: list[Argument]

    def __repr__(self) -> str:
        return f"<EntryPoint {printable(self.name)}: {label(self.stage)}>"


@public
@dataclass(slots=True)
class Reflection(Displayable):
    """All that a module declares. `used` says whether any entry point uses it.

    Bindings are in order of set and binding. `inputs` and `outputs` are those of all entry points.
    """

    entry_points: list[EntryPoint]
    bindings: list[Binding]
    push_constants: list[PushConstant]
    spec_constants: list[SpecConstant]
    inputs: list[InterfaceVariable]
    outputs: list[InterfaceVariable]

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in the schema of docs/reflection.md."""
        return json_form.to_dict(self)

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))
