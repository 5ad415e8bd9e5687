"""Made-up inputs of vertex and fragment shaders."""

from __future__ import annotations

from typing import Any

import numpy

from .._analysis.types import ARRAYS, FLOAT, MATRIX, STRUCT, VECTORS, Type, scalar_of
from .._execute.rows import row_dtype
from .._module.module import Module
from .._reflect.interface import InterfaceVariable
from .._reflect.reflection import EntryPoint
from ..enums import BuiltIn
from .input_numbers import Array, Place, fractions, numbers

_BARYCENTRIC = {member for member in BuiltIn if member.name.startswith("BaryCoord")}


class Attributes:
    """The numbers at each location and component, which all modules of one run share."""

    def __init__(self, place: Place, rows: tuple[int, ...]) -> None:
        self.place, self.rows = place, rows
        self._columns: dict[Place, Array] = {}

    def inputs_of(self, module: Module, entry: EntryPoint) -> dict[Any, Any]:
        inputs: dict[Any, Any] = {}
        for variable in entry.inputs:
            if variable.built_in is None:
                value = self._variable(module, variable)
            elif variable.built_in in _BARYCENTRIC:
                value = self._weights(variable)
            else:
                continue
            inputs[_key(variable, entry)] = value
        return inputs

    def _weights(self, variable: InterfaceVariable) -> Array:
        parts = [0.125 + self._smooth((*self.place, "weight", n)) for n in range(3)]
        weights = numpy.stack(parts, -1) / (parts[0] + parts[1] + parts[2])[..., None]
        return weights[..., : variable.type.count].astype("f4")

    def _variable(self, module: Module, variable: InterfaceVariable) -> Any:
        type = variable.type
        row_dtype(type)  # refuses what is too large
        walk = _Walk(self, variable, module._has_transposed_source)
        if not variable.arrayed:
            return walk.value(type)
        whole = module.type(variable.id).element
        count = whole and whole.count
        return walk.stacked(
            [_Walk(self, variable, walk.transposed, n).value(type) for n in range(count or 3)]
        )

    def column(self, scalar: Type, at: Place, is_flat: bool, on_diagonal: bool | None) -> Array:
        """One number for each invocation. `on_diagonal` is None outside a matrix."""
        key = (
            *at,
            "float" if scalar.opcode == FLOAT and scalar._detail is None else str(scalar)[-3:],
        )
        if key not in self._columns:
            place = (*self.place, *at)
            if len(self.rows) == 1:
                drawn = fractions(place, self.rows)
            elif is_flat or scalar.opcode != FLOAT:
                quads = fractions(place, tuple(n // 2 for n in self.rows))
                drawn = quads.repeat(2, 0).repeat(2, 1)
            else:
                drawn = self._smooth(place)
            if on_diagonal is None:
                self._columns[key] = numbers(scalar, drawn)
            else:
                self._columns[key] = (on_diagonal + 0.125 * drawn).astype("f4")
        return self._columns[key].astype(row_dtype(scalar))

    def _smooth(self, place: Place) -> Array:
        """Bilinear between four corners."""
        if len(self.rows) == 1:
            return fractions(place, self.rows)
        a, b, c, d = fractions(place, (4,))
        y, x = numpy.ogrid[: self.rows[0], : self.rows[1]]
        y, x = (y + 0.5) / self.rows[0], (x + 0.5) / self.rows[1]
        smooth: Array = (a + (b - a) * x) * (1 - y) + (c + (d - c) * x) * y
        return smooth


class _Walk:
    """Goes through one variable's locations."""

    def __init__(
        self, table: Attributes, variable: InterfaceVariable, transposed: bool, vertex: int = 0
    ) -> None:
        self.table, self.variable, self.transposed, self.vertex = (
            table,
            variable,
            transposed,
            vertex,
        )
        self.location = variable.location or 0

    def value(self, type: Type) -> Any:
        if type.opcode == STRUCT:
            members = enumerate(zip(type.member_names, type.members, strict=True))
            return {name or f"member{n}": self.value(member) for n, (name, member) in members}
        if type.element is None or type.opcode not in (*ARRAYS, MATRIX):
            return self._vector(type, None)
        if type.opcode in ARRAYS:
            return self.stacked([self.value(type.element) for _ in range(type.count or 1)])
        columns = [self._vector(type.element, n) for n in range(type.count or 1)]
        return numpy.stack(columns, -2 if self.transposed else -1)

    def stacked(self, values: list[Any]) -> Any:
        if isinstance(values[0], dict):
            return {name: self.stacked([value[name] for value in values]) for name in values[0]}
        return numpy.stack(values, len(self.table.rows))

    def _vector(self, type: Type, diagonal: int | None) -> Array:
        scalar, variable = scalar_of(type), self.variable
        is_flat = variable.flat or variable.arrayed or variable.per_primitive
        parts = [
            self.table.column(
                scalar,
                (self.location, variable.component + n, self.vertex),
                is_flat,
                None if diagonal is None else n == diagonal,
            )
            for n in range(type.count or 1)
        ]
        self.location += 2 if scalar.width == 64 and len(parts) > 2 else 1
        return numpy.stack(parts, -1) if type.opcode in VECTORS else parts[0]


def _key(variable: InterfaceVariable, entry: EntryPoint) -> Any:
    if variable.built_in is not None:
        return BuiltIn(variable.built_in)
    if variable.location is None:
        return variable.name
    return (variable.location, variable.component) if variable.component else variable.location
