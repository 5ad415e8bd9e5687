"""The types and the constants of a module, which the core reads and computes."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from threading import RLock
from typing import Any

from .._spirv import Error, Reflector, Source
from .._support.public import public
from .types import ImageInfo, Type


@public
class NotComputable(Error):
    """The constant is valid, but only a driver knows its value."""


def checked_specialization(values: Mapping[int, float]) -> dict[int, float]:
    if not isinstance(values, Mapping) or not all(hasattr(key, "__index__") for key in values):
        raise TypeError(f"expected a mapping from SpecId numbers to values, not {values!r}")
    return {operator.index(key): value for key, value in values.items()}


class Evaluator:
    """Answers for one specialization, on any thread."""

    def __init__(self, source: Source, specialization: dict[int, float]) -> None:
        self.source, self.specialization = source, specialization
        self.lock = RLock()
        self.core = Reflector(source, ImageInfo, specialization)

    def type(self, id: int) -> Type:
        with self.lock:
            return self.core.type(id)

    def constant(self, id: int) -> Any:
        with self.lock:
            return self.core.constant(id, NotComputable)
