"""`spirv.compare`: whether two modules compute the same."""
