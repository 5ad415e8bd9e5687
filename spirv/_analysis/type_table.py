"""Sets the extension up to make a module's types."""

from __future__ import annotations

from functools import partial
from threading import RLock

from .._spirv import Error, Record, Reflector, Source
from .blame import error_about
from .constants import Evaluator, NotComputable
from .types import ImageInfo, Type

_TYPE = Record(Type, dict.fromkeys(Type.__slots__))


def new_reflector(constants: Evaluator) -> Reflector:
    """One that takes its array lengths from these constants."""
    return Reflector(constants.source, _TYPE, ImageInfo, partial(_length, constants))


def _length(constants: Evaluator, id: int, type_id: int) -> int | None:
    try:
        value = constants.constant(id, type_id)
    except NotComputable:
        return None
    if type(value) is not int or not 0 <= value < 1 << 64:
        raise error_about(constants.source, type_id, f"its length %{id} isn't a count")
    return value


class TypeTable:
    """A module's types, for any thread."""

    def __init__(self, source: Source) -> None:
        self.source, self.lock = source, RLock()
        self.reflector = new_reflector(Evaluator(source, {}))

    def type_of(self, id: int) -> Type:
        instruction = self.source.definition(id)
        if instruction is None:
            raise Error(f"%{id} is not defined")
        with self.lock:
            return self.reflector.type(instruction.type_id or id, id)
