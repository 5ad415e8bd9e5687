"""Plays Amber scripts, the format of the Vulkan conformance tests, for `spirv run`."""
