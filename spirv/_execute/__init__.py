"""Running shaders: on the built-in engine, or on a Vulkan driver."""
