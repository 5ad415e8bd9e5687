"""The one way up: objects of every layer ask `_display` for their looks here."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def displayed(value: object, form: str) -> Any:
    """The result of the function named `form` in _display/forms.py, which loads on first use."""
    return getattr(import_module("spirv._display.forms"), form)(value)


class Displayable:
    """Gives notebooks an object's rich forms."""

    __slots__ = ()

    def _repr_html_(self) -> Any:
        return displayed(self, "html")
