"""The `vulkan` package, which is an extra."""

from ..._spirv import Error

try:
    import vulkan as vk
except (ImportError, OSError) as error:
    raise Error(
        f'engine="vulkan" needs `pip install spirv[vulkan]` and a Vulkan loader: {error}'
    ) from None

__all__ = ["vk"]
