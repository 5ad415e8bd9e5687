"""Names that users store."""

from __future__ import annotations

import sys
from typing import Any, TypeVar

_T = TypeVar("_T")


def public(definition: _T) -> _T:
    """Makes a class or a function go by `spirv.NAME`, so that no pickle names a private module.

    The name must also be in the package's table of homes.
    """
    named: Any = definition
    named.__module__ = "spirv"
    # `typing.get_type_hints` looks a class's forward references up in the module that it names.
    setattr(sys.modules["spirv"], named.__name__, named)
    return definition
