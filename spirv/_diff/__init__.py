"""Comparing modules."""
