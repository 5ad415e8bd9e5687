"""Counts in the terms of the source, and their form for lcov."""
