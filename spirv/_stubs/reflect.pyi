from typing import Any, Self, final

from .._analysis.types import ImageInfo, Type
from .._reflect.reflection import Reflection
from .._reflect.vulkan_enums import DescriptorType, VkFormat
from .analysis import ModuleBase, Source

_Class = type

@final
class Reflector:
    def __new__(
        cls,
        source: Source | ModuleBase,
        image: _Class[ImageInfo],
        specialization: dict[int, float],
        /,
    ) -> Self: ...
    def type(self, id: int, /) -> Type: ...
    # It raises `unknown` for a value that only a driver knows.
    def constant(self, id: int, unknown: _Class[Exception], /) -> Any: ...
    # The result's `inputs` and `outputs` are empty.
    def reflect(
        self,
        lists: _Class[list[Any]],
        descriptor_types: dict[int, DescriptorType],
        formats: dict[int, VkFormat],
        /,
    ) -> Reflection: ...
