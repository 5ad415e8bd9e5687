"""Running compute shaders on a Vulkan driver, through the `vulkan` package."""
