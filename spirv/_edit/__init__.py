"""Changing modules."""
