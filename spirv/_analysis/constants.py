"""The types and the constants of a module, which the core reads and computes."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from threading import RLock
from typing import TYPE_CHECKING, Any

from .._spirv import Error, Reflector, Source
from .._support.escaping import printable
from .._support.public import public
from ..enums import Decoration, Op
from .types import ImageInfo, Type

if TYPE_CHECKING:
    from .context import Context


@public
class NotComputable(Error):
    """The constant is valid, but only a driver knows its value."""


def has_names(values: object) -> bool:
    return isinstance(values, Mapping) and any(isinstance(key, str) for key in values)


def by_spec_id(values: Mapping[Any, float], *modules: Context) -> list[dict[int, float]]:
    """For each module, the values by SpecId. A key is a SpecId or a constant's name.

    A name must be in one of the modules at least, and stands for the SpecId that it has there.
    """
    if not isinstance(values, Mapping) or not all(map(_is_key, values)):
        raise TypeError(
            f"expected a mapping from SpecId numbers or names to values, not {values!r}"
        )
    names = [key for key in values if isinstance(key, str)]
    tables = [_spec_ids_by_name(module) if names else {} for module in modules]
    for name in names:
        _check_name(name, tables)
    return [
        {
            spec_id: value
            for key, value in values.items()
            for spec_id in (table.get(key, ()) if isinstance(key, str) else (operator.index(key),))
        }
        for table in tables
    ]


def _is_key(key: object) -> bool:
    return isinstance(key, str) or hasattr(key, "__index__")


def _spec_ids_by_name(module: Context) -> dict[str, set[int]]:
    table: dict[str, set[int]] = {}
    for constant in module.find(Op.OpSpecConstant, Op.OpSpecConstantTrue, Op.OpSpecConstantFalse):
        id = constant.result_id or 0
        if spec_id := module.decorations(id).get(Decoration.SpecId):
            table.setdefault(module.name(id) or "", set()).add(spec_id[0])
    return table


def _check_name(name: str, tables: list[dict[str, set[int]]]) -> None:
    found = [sorted(table[name]) for table in tables if name in table]
    if not found:
        pairs = (f"{key!r} ({n})" for table in tables for key in table for n in sorted(table[key]))
        known = ", ".join(dict.fromkeys(pairs)) or "none"
        raise Error(
            printable(f"the shader has no specialization constant {name!r}; it has {known:.400}")
        )
    for spec_ids in found:
        if len(spec_ids) > 1:
            problem = f"several specialization constants are named {name!r}"
            raise Error(printable(f"{problem}; give a SpecId of {spec_ids!s:.400}"))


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
