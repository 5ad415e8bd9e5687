"""Khronos's assembly syntax and glslang's listing, in both directions."""
