"""What a host program must know to use a shader: the results of `reflect`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._analysis.types import ImageInfo, Type
from .._spirv import Id
from .._support.display_hook import Displayable, displayed
from .._support.escaping import declaration, label, printable
from .._support.public import public
from .._support.records import NamedList, Stored, deferred, record
from . import json_form
from .interface import InterfaceVariable
from .layout import Layout
from .vulkan_enums import DescriptorType

if TYPE_CHECKING:
    from .._verify.problem import ProblemList


@public
@record
@deferred("image")
@dataclass(slots=True)
class Binding(Layout):
    """A descriptor. `type` includes any arrays, while `size` and `members` are one buffer's.

    `name` is the variable's and `type_name` its block's; either may be empty. `count` is None if
    unbounded, and `set` and `binding` are None if undecorated.
    `read_only` and `write_only` are what the shader declares, and `reads` and `writes` what its
    code does. `user_type` is the HLSL type that DXC or Slang noted, and `counter_id` the `id` of
    the binding that holds its counter.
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
    reads: bool | None = field(default=None, compare=False, kw_only=True)
    writes: bool | None = field(default=None, compare=False, kw_only=True)
    user_type: str | None = field(default=None, compare=False, kw_only=True)
    counter_id: int | None = field(default=None, compare=False, kw_only=True)

    def __repr__(self) -> str:
        slot = f"set {self.set}, binding {self.binding}, {self.descriptor_type.name}"
        return f"<Binding {declaration(self.type, self.name)}: {slot}>"


@public
@record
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

    @property
    def _extent(self) -> int:
        return self.offset + self.size


@public
@record
@dataclass(slots=True)
class Variable(Layout):
    """Shared memory that is no descriptor, push constant, input or output.

    Its `storage_class` tells which: a shader record, a ray or task payload, a hit attribute,
    callable data, workgroup memory, or one of OpenGL's plain uniforms and atomic counters. A
    descriptor heap has a `built_in`. The decorations that it lacks are None.
    """

    id: Id
    name: str
    type_name: str
    storage_class: int
    location: int | None
    binding: int | None
    offset: int | None
    built_in: int | None
    used: bool

    def __repr__(self) -> str:
        place = f"{label(self.storage_class)}, {self.size:,} bytes"
        return f"<Variable {declaration(self.type, self.name)}: {place}>"


@public
@record
@dataclass(slots=True)
class SpecConstant:
    """A specialization constant. `spec_id` is the number that a host sets it by."""

    id: Id
    name: str
    spec_id: int
    type: Type
    default: bool | int | float


@public
@record
@dataclass(slots=True)
class Argument:
    """An argument of an OpenCL kernel."""

    id: Id
    name: str
    type: Type


@public
@record
@dataclass(slots=True)
class EntryPoint(Stored, Displayable):
    """An entry point, with the bindings and push constants that it uses.

    `stage` is an ExecutionModel, or None for a graph. `execution_modes` maps each ExecutionMode to
    its operands. `workgroup_size_spec_ids` gives the SpecId that sets each dimension, or None.
    `workgroup_memory` is the bytes of the workgroup variables that it uses, without padding.
    """

    id: Id
    name: str
    stage: int | None
    execution_modes: dict[int, tuple[Any, ...]]
    workgroup_size: tuple[int, ...] | None
    workgroup_size_spec_ids: tuple[int | None, ...] | None
    bindings: NamedList[Binding]
    push_constants: NamedList[PushConstant]
    inputs: NamedList[InterfaceVariable]
    outputs: NamedList[InterfaceVariable]
    arguments: NamedList[Argument]
    variables: NamedList[Variable] = field(default_factory=NamedList, compare=False)
    workgroup_memory: int | None = field(default=None, compare=False, kw_only=True)

    def __repr__(self) -> str:
        stage = "graph" if self.stage is None else label(self.stage)
        return f"<EntryPoint {printable(self.name)}: {stage}>"


@public
@record
@deferred("entry_points", "spec_constants", "inputs", "outputs")
@dataclass(slots=True)
class Reflection(Stored, Displayable):
    """All that a module declares. `used` says whether any entry point uses it.

    Bindings are in order of set and binding. `inputs` and `outputs` are those of all entry points.
    """

    entry_points: NamedList[EntryPoint]
    bindings: NamedList[Binding]
    push_constants: NamedList[PushConstant]
    spec_constants: NamedList[SpecConstant]
    inputs: NamedList[InterfaceVariable]
    outputs: NamedList[InterfaceVariable]
    variables: NamedList[Variable] = field(default_factory=NamedList, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in the schema of docs/reflection.md."""
        return json_form.to_dict(self)

    def compare(self, other: Reflection) -> ProblemList:
        """What a host would have to do differently for another build or port of this shader."""
        from .._verify.problem import Problem, ProblemList
        from .comparing import differences

        return ProblemList(Problem(part, "error", text) for part, text in differences(self, other))

    def __repr__(self) -> str:
        return str(displayed(self, "plain"))
