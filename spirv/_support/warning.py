"""Warnings that name the user's line."""

from __future__ import annotations

import sys
import warnings
from types import FrameType


def warn_caller(warning: str | Warning) -> None:
    """Warns at the first frame outside the package, however deep the call is."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("spirv."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
