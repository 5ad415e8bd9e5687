from collections.abc import Callable
from typing import Self, final

from .._analysis.types import ImageInfo, Type
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import Binding, PushConstant
from .._reflect.vulkan_enums import DescriptorType, VkFormat
from .analysis import Source, _Usage
from .support import Record

@final
class Reflector:
    # `length` takes the ids of a constant and of the type that it is the length of.
    def __new__(
        cls,
        source: Source,
        types: Record,
        image: type[ImageInfo],
        length: Callable[[int, int], int | None],
        /,
    ) -> Self: ...
    # `user` is the id to blame for a fault.
    def type(self, id: int, user: int, /) -> Type: ...
    # Counts toward the limit on members.
    def spend(self, members: int, user: int, /) -> None: ...
    # The constant that is this built-in.
    def workgroup_size(self) -> int | None: ...
    def blocks(
        self,
        member: Record,
        layout: Record,
        binding: Record,
        push_constant: Record,
        descriptor_types: dict[int, DescriptorType],
        usage: dict[int, _Usage],
        used_only: bool,
        /,
    ) -> tuple[list[Binding], list[PushConstant]]: ...
    # The inputs and the outputs of the OpEntryPoint at this offset.
    def interface(
        self,
        variable: Record,
        formats: dict[int, VkFormat],
        usage: dict[int, _Usage],
        offset: int,
        /,
    ) -> tuple[list[InterfaceVariable], list[InterfaceVariable]]: ...
