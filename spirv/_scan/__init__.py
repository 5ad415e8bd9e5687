"""Folders of modules as tables."""
