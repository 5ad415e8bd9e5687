"""Harnesses: inputs from reflection, and the comparison of two shaders."""
