import builtins
from collections.abc import Callable
from typing import Any, Self, final

from .._analysis.types import ImageInfo, Type
from .._reflect.reflection import EntryPoint, Reflection
from .._reflect.vulkan_enums import DescriptorType, VkFormat
from .analysis import ModuleBase, Source

@final
class Reflector:
    def __new__(
        cls,
        source: Source | ModuleBase,
        image: builtins.type[ImageInfo],
        specialization: dict[int, float],
        /,
    ) -> Self: ...
    def type(self, id: int, /) -> Type: ...
    # It raises `unknown` for a value that only a driver knows.
    def constant(self, id: int, unknown: builtins.type[Exception], /) -> Any: ...
    # The only call that a Reflector gets, since the result goes on reading its rows and its
    # source. `merge` gives the "inputs" or the "outputs" of all entry points.
    def reflect(
        self,
        lists: builtins.type[list[Any]],
        descriptor_types: dict[int, DescriptorType],
        formats: dict[int, VkFormat],
        merge: Callable[[list[EntryPoint], str], list[Any]],
        /,
    ) -> Reflection: ...

# In bytes. Zero for an opcode that is no number, bool or pointer.
def scalar_size(opcode: int, width: int, /) -> int: ...
