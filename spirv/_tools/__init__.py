"""Outside programs, such as spirv-val."""
